"""The speed benchmark. Run it with `python -m experiments.benchmark`."""
