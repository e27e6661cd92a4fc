"""The network of Misra and Artzi (2016), which scores shift-reduce actions for any task."""
