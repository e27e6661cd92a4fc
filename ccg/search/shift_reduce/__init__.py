"""The shift-reduce search of Misra and Artzi (2016): its transitions and its beam."""
