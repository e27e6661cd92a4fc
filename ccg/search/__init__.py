"""Search algorithms. Each takes its scorer as an argument and runs on integers."""
