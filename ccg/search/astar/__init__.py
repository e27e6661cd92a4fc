"""The A* searches of Lee, Lewis and Zettlemoyer (2016)."""
