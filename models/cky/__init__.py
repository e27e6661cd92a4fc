"""The log-linear CKY parser that teaches the shift-reduce parser, for any task."""
