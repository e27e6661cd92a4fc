"""The AMR parsers: their scorers, and the assembly that takes text to graphs."""
