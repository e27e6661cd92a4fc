"""Reads Cornell SPF's files: sentences with logical forms, type hierarchies and lexicons.

In all of them `//` starts a comment. Every error names its file and line.
"""

import collections
import contextlib
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import NamedTuple

from ccg.categories import Category, parse_category
from ccg.errors import FormatError
from ccg.logic.tokens import tokenize
from ccg.logic.types import ENTITY, TRUTH, Types
from ccg.terms import Term, parse_term
from ccg.textio import read_lines

_COMMENT = re.compile(r"(?:^|\s)//.*")
_PROPERTY = re.compile(r"[\w.-]+=.*")  # SPF allows lines of these after a sentence.
_CONSTANT = re.compile(r"[^\s:]+:[\w<>,*]+")
_REST_OF_FORM = re.compile(r"[()$]|" + _CONSTANT.pattern)
_ENTRY = re.compile(r"(.+?)\s*:-\s*(\S+?)\s*:\s*(.+?)(?:\s+(?:\[[^\]]*\]|\{[^}]*\}))*")


class Pair(NamedTuple):
    """A sentence, its logical form, and the form's line in its file."""

    text: str
    form: Term
    line: int = 0


class Listed(NamedTuple):
    """An entry of a user's lexicon, with its own category and form."""

    tokens: tuple[str, ...]
    category: Category
    form: Term


@contextlib.contextmanager
def located(path: str | PathLike, line: int) -> Iterator[None]:
    """Gives a `FormatError` its file and line."""
    try:
        yield
    except FormatError as error:
        raise FormatError(error.reason, path, line) from None


def _content(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines that hold more than a comment, without their comments."""
    for number, line in enumerate(lines, start=1):
        if text := _COMMENT.sub("", line).strip():
            yield number, text


def is_form(line: str) -> bool:
    """Whether a line looks like the start of a logical form, and not like a sentence."""
    return bool(_CONSTANT.fullmatch(line) or line[:1] == "(" and _CONSTANT.search(line))


def split_pairs(lines: Iterable[str], path: str | PathLike) -> Iterator[tuple[str, str, int]]:
    """Each sentence, the text of the form below it, and that form's first line.

    A form may take several lines. A sentence that has none gets an empty one, and its own line.
    """
    content = collections.deque(_content(lines))
    while content:
        number, text = content.popleft()
        if text.startswith("(") and is_form(text):
            raise FormatError("this form has no sentence above it", path, number)
        while content and _PROPERTY.fullmatch(content[0][1]):
            content.popleft()
        number, form = content.popleft() if content and is_form(content[0][1]) else (number, "")
        unclosed = form.count("(") - form.count(")")
        while unclosed > 0 and content and _REST_OF_FORM.match(rest := content[0][1]):
            form += " " + content.popleft()[1]
            unclosed += rest.count("(") - rest.count(")")
        yield text, form, number


def parse_pairs(lines: Iterable[str], path: str | PathLike, types: Types) -> Iterator[Pair]:
    """The sentences of a file's lines, with their well-typed forms."""
    for text, form, number in split_pairs(lines, path):
        with located(path, number):
            if not form:
                raise FormatError("this sentence has no logical form below it")
            yield Pair(text, parse_term(form, types.check), number)


def read_pairs(path: str | PathLike, types: Types) -> list[Pair]:
    """Reads sentences, each on a line with its form below."""
    if not (pairs := list(parse_pairs(read_lines(path), path, types))):
        raise FormatError("the file holds no sentence with a logical form", path)
    return pairs


def read_types(path: str | PathLike) -> Types:
    """Reads a list of `(subtype supertype)`. A type that stands alone is a kind of entity."""
    parents, lines = dict[str, str](), dict[str, int]()
    for number, text in _content(read_lines(path)):
        for pair, name in re.findall(r"\(([^()]*\w[^()]*)\)|([^\s()]+)", text):
            child, *rest = (pair or name).split()
            if len(rest) > 1 or not all(re.fullmatch(r"\w+", word) for word in (child, *rest)):
                raise FormatError("a type is declared as `(subtype supertype)`", path, number)
            if child in (ENTITY, TRUTH) and not rest:
                continue
            parent = rest[0] if rest else ENTITY
            if TRUTH in (child, parent) or child == ENTITY:
                raise FormatError("only e and its subtypes can have subtypes", path, number)
            if parents.setdefault(child, parent) != parent:
                raise FormatError(f"the type {child} has two supertypes", path, number)
            lines[child] = number
    types = Types(parents)
    for name, number in lines.items():
        with located(path, number):
            types.lineage(name)
    return types


def parse_listed(text: str, types: Types) -> Listed:
    """Reads `words :- category : form`. Like SPF, it forgives wrong closing brackets at the end.

    A silent word, as our own lexicons print it, has the category `X/X` or `X\\X` and no form.
    """
    text = _COMMENT.sub("", text).strip()
    match = _ENTRY.fullmatch(text + " : (lambda $0:e $0)" * text.endswith((" X/X", " X\\X")))
    if match is None or not (tokens := tokenize(match[1]).tokens or tuple(match[1].split())):
        raise FormatError("an entry is written `words :- category : form`")
    form = match[3].rstrip(") ")
    form += ")" * (form.count("(") - form.count(")"))
    return Listed(tokens, parse_category(match[2]), parse_term(form, types.check))


def read_lexicon(path: str | PathLike, types: Types) -> list[Listed]:
    """Reads an entry from each line."""
    entries = []
    for number, text in _content(read_lines(path)):
        with located(path, number):
            entries.append(parse_listed(text, types))
    return entries
