"""Flax scorers and the parsers assembled from them."""
