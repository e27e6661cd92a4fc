"""Algorithm 1 of Misra and Artzi (2016), which trains the shift-reduce parser on any task."""
