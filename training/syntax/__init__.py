"""Training and evaluation of the syntactic parser."""
