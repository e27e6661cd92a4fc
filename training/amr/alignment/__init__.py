"""Aligns the nodes of a gold graph with the words of its sentence."""
