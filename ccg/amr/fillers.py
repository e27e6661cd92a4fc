"""Makes and tells apart AMR's fillers: the terms that a word puts into a lexical template."""

import functools
import re
from collections.abc import Mapping

from ccg.amr.logical_form import head_of, predicate
from ccg.amr.values.graphs import date_entity
from ccg.english import morphology as english
from ccg.english.dates import YEAR, read_month, read_stamp
from ccg.english.numerals import is_number_word, read_number
from ccg.semantics.proposals import (
    Origin,
)
from ccg.terms import PREDICATE, Constant, Lambda, Term

FRAME = re.compile(r"(.+)-\d\d")  # A PropBank frame, such as `teach-01`.


def concept(name: str) -> Constant:
    """The filler of a concept, such as `fox` or `teach-01`."""
    return Constant(name, PREDICATE)


def date_filler(fields: Mapping[str, int | str]) -> Term:
    """The filler of a `date-entity` with these fields, such as `year`."""
    return predicate(date_entity(dict(fields)))


@functools.lru_cache(maxsize=1 << 14)
def numeral_fillers(token: str) -> tuple[tuple[Term, Origin], ...]:
    """The number and the date that one token can be, as "1984" is both and "May" is a date."""
    word, found = token.lower(), list[tuple[Term, Origin]]()
    if YEAR.fullmatch(word):
        found.append((date_filler({"year": int(word)}), Origin.DATE))
    elif fields := read_stamp(word) or (token != word and read_month(word)):
        found.append((date_filler(fields), Origin.DATE))
    if word in english.TIMES:
        found.append((Constant(english.TIMES[word], "i"), Origin.NUMBER))
    elif is_number_word(word) and (number := read_number([word], 0)):
        origin = Origin.ORDINAL if number.is_ordinal else Origin.NUMBER
        found.append((Constant(number.text, "i"), origin))
    return tuple(found)


def is_name(filler: Term | None) -> bool:
    """Whether a filler is a named entity."""
    return isinstance(filler, Lambda) and not head_of(filler).endswith("-entity")


def is_literal(filler: Term | None) -> bool:
    """Whether a filler is a name, a date, a number or a string, which no other word can borrow."""
    return isinstance(filler, Lambda) or head_of(filler) in ("<i>", "<txt>")
