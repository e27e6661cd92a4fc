"""Semantic parsing for any task: reduction, rules with their meanings, entries and the `Task`."""
