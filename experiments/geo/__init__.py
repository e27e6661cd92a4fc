"""Cross-validation and test scores on Geo880: `python -m experiments.geo --help`."""
