"""CKY parsing with a log-linear scorer, after Artzi, Lee and Zettlemoyer (2015)."""
