"""Smatch, its breakdown, and how much of it the grammar can reach."""
