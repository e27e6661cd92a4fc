"""What the parsers know of English: tokens, sentences, morphology, values and word lists."""
