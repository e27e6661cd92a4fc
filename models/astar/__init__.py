"""The networks of the syntactic parser, and the parser that joins them to A* search."""
