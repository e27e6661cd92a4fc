"""Converts Universal Dependencies trees to CCG derivations."""
