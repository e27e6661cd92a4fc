"""Learns a parser from sentences with lambda-calculus terms: alignment, induction, scores."""
