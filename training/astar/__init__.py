"""Trains the global model of Lee, Lewis and Zettlemoyer (2016) on the violations of A*."""
