"""Checks of an AMR parser that Smatch does not make: suites of sentences, and well-formedness."""
