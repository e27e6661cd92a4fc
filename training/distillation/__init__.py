"""Builds the bundled `syntax` model: a pretrained encoder teaches the small tagger."""
