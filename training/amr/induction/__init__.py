"""Reads a derivation, and so lexical entries, off an aligned graph."""
