"""Training and evaluation of the AMR parser."""
