"""Trains the CKY teacher, and asks it for the trees that the shift-reduce parser learns from."""
