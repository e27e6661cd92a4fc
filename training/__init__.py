"""Corpora, induction, losses and training loops."""
