"""Reads the lexical entries that a user adds to an AMR model."""

import re
import unicodedata
from os import PathLike

from ccg.english.cleaning import clean
from ccg.english.tokenizer import tokenize
from ccg.errors import FormatError
from ccg.lexicon import Entry, Lexicon
from ccg.semantics.grammar import Grammar
from ccg.semantics.signs import ATTRIBUTES
from ccg.terms import Constant, subterms
from ccg.textio import read_lines


def check_entry(grammar: Grammar, entry: Entry) -> None:
    """Raises `FormatError` unless the parser can use the entry and PENMAN can write its graph."""
    grammar.sign(entry.template)
    if entry.lexeme.attribute not in ATTRIBUTES:
        raise FormatError(
            f"an attribute is {' or '.join(ATTRIBUTES[1:])}, not {entry.lexeme.attribute}"
        )
    if tokenize(" ".join(entry.lexeme.tokens)).tokens != entry.lexeme.tokens:
        raise FormatError(
            f"write its words as tokens: {' '.join(tokenize(' '.join(entry.lexeme.tokens)).tokens)}"
        )
    for part in subterms(entry.form) if entry.form else ():
        if isinstance(part, Constant) and re.search(
            r'["\\]' if part.type == "txt" else r'^$|[\s"\\():/~#]', part.name
        ):
            raise FormatError(f"PENMAN cannot write the name {part.name!r}")


def _cleaned(line: str) -> str:
    """A line whose words are cleaned as a sentence's are, so that they match its tokens."""
    words, separator, rest = " ".join(line.split()).partition(" :- ")
    # Only a string's own quotation marks may be straight, so the form keeps its punctuation.
    rest = re.sub(r"[^\x00-\x7f“”„‟«»＂]+", lambda m: clean(m[0]).text, rest)
    return clean(words).text + separator + unicodedata.normalize("NFC", rest)


def read_entries(path: str | PathLike, grammar: Grammar) -> Lexicon:
    """The entries in a lexicon file. One that the parser cannot use is an error with its line."""
    lines = [_cleaned(line) for line in read_lines(path)]
    return Lexicon.parse(lines, path, check_fn=lambda entry: check_entry(grammar, entry))
