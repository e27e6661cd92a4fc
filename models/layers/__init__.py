"""The layers that both parsers' networks are made of, and their batches."""
