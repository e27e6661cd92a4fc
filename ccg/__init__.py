"""CCG parsing: text to AMR graphs, and text to derivations."""
