"""The AMR corpora and word lists."""
