"""Generates derivations of the constructions that treebanks have too few of, and tests for them."""
