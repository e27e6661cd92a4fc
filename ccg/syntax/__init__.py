"""Treebank grammars and predicate-argument dependencies."""
