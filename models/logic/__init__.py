"""The assembled parser from sentences to lambda-calculus terms."""
