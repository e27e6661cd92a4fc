"""Abstract Meaning Representation: graphs, their logical forms and their lexical entries."""
