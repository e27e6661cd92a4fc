"""Reads the lexical entries that a user adds to an AMR model."""

import re
from os import PathLike

from ccg.english.tokenizer import tokenize
from ccg.errors import FormatError
from ccg.lexicon import Entry, Lexicon
from ccg.search.tables import ATTRIBUTES
from ccg.semantics.grammar import Grammar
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


def read_entries(path: str | PathLike, grammar: Grammar) -> Lexicon:
    """The entries in a lexicon file. One that the parser cannot use is an error with its line."""
    lines = list(read_lines(path))
    return Lexicon.parse(lines, path, check_fn=lambda entry: check_entry(grammar, entry))
