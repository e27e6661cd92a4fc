"""What a word or a name can mean, from word lists and spelling, before any context is seen."""
