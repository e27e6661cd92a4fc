r"""A factored lexicon, read and printed in Cornell SPF's syntax.

An entry is a lexeme (tokens, a filler and an attribute) in a template (a category and a form
with the slot `#1`). Any lexeme fits any template whose slot has its filler's type.

>>> entry = parse_entry("marsh :- N[sg] : lake:<e,t>")
>>> print(entry.template)
N[#] : (lambda $0:e (#1:<e,t> $0))
>>> print(Entry(Lexeme(("foxes",), parse_term("fox:<e,t>"), "pl"), entry.template))
foxes :- N[pl] : (lambda $0:e (fox:<e,t> $0))
"""

from __future__ import annotations

import collections
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from typing import Any, NamedTuple

from ccg.categories import VARIABLES, Atom, Category, map_atoms, parse_category
from ccg.errors import FormatError
from ccg.semantics.reduction import evaluate, read_back
from ccg.terms import (
    PREDICATE,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    declared_type,
    literal,
    map_constants,
    operands,
    parse_term,
    subterms,
    type_of,
)

SLOT = "#1"
ATTRIBUTE_SLOT = "#"
_NONE = "none"  # The filler of a function word whose template has a content constant.
FILLER_TYPES = (PREDICATE, "e", "i", "txt")


class Lexeme(NamedTuple):
    """What an entry takes from its word.

    Attributes:
      filler: A constant, or a closed predicate such as that of a name. None for a function word.
    """

    tokens: tuple[str, ...]
    filler: Term | None = None
    attribute: str = ""


class Template(NamedTuple):
    """What an entry shares with other words. Punctuation has no `form`."""

    category: Category
    form: Term | None

    @property
    def slot_type(self) -> Type | None:
        """The type of filler that the template takes, if it takes one."""
        parts = () if self.form is None else subterms(self.form)
        return next((p.type for p in parts if isinstance(p, Constant) and p.name == SLOT), None)

    def __str__(self) -> str:
        return str(self.category) if self.form is None else f"{self.category} : {self.form}"


class Entry(NamedTuple):
    lexeme: Lexeme
    template: Template

    @property
    def category(self) -> Category:
        return with_attribute(self.template.category, self.lexeme.attribute)

    @property
    def form(self) -> Term | None:
        form, filler = self.template.form, self.lexeme.filler
        if form is None or filler is None:
            return form
        return _normalize(map_constants(form, lambda c: filler if c.name == SLOT else c))

    def __str__(self) -> str:
        return f"{' '.join(self.lexeme.tokens)} :- {Template(self.category, self.form)}"


def _normalize(form: Term) -> Term:
    """The normal form of a term that may have subtypes."""
    return read_back(evaluate(form), declared_type(form))


@functools.cache
def with_attribute(category: Category, attribute: str) -> Category:
    """A template's category with its attribute slot filled."""
    return map_atoms(
        category, lambda a: Atom(a.name, attribute) if a.attribute == ATTRIBUTE_SLOT else a
    )


def factor(tokens: tuple[str, ...], whole: Template, filler: Term | None) -> Entry:
    """Splits `tokens :- whole` into a lexeme with this filler and a template."""
    category, form = whole
    attribute = ""
    if isinstance(category, Atom) and category.attribute not in {"", *VARIABLES}:
        attribute, category = category.attribute, Atom(category.name, ATTRIBUTE_SLOT)
    if form is not None and filler is not None:
        form = _abstract(form, filler)
    entry = Entry(Lexeme(tokens, filler, attribute), Template(category, form))
    if filler is not None and entry.template.slot_type is None:
        raise FormatError(f"the form does not hold {filler}")
    return entry


def _abstract(form: Term, filler: Term) -> Term:
    slot = Constant(SLOT, type_of(filler))
    if not isinstance(filler, Lambda):
        return map_constants(form, lambda constant: slot if constant == filler else constant)

    def said(conjunct: Term) -> tuple:  # What a conjunct says of its first argument.
        return (conjunct.predicate, conjunct.arguments[1:]) if isinstance(conjunct, Literal) else ()

    wanted = {said(conjunct) for conjunct in operands(filler.body)}

    def visit(term: Term) -> Term:
        if isinstance(term, Lambda):
            return Lambda(term.type, visit(term.body))
        if not isinstance(term, Literal):
            return term
        found = [c for c in operands(term) if isinstance(c, Literal) and said(c) in wanted]
        if {said(conjunct) for conjunct in found} == wanted:
            rest = [conjunct for conjunct in operands(term) if conjunct not in found]
            return literal(term.predicate, [Literal(slot, found[0].arguments[:1]), *rest])
        return literal(term.predicate, [visit(argument) for argument in term.arguments])

    return visit(form)


def parse_template(text: str, *, is_normal: bool = False) -> Template:
    """Reads `syntax : form`, or the bare syntax of punctuation.

    A form that `is_normal`, such as a saved one, is neither checked nor normalised again.
    """
    syntax, colon, form = text.partition(" : ")
    category = parse_category(syntax.strip())
    term = parse_term(form, declared_type if is_normal else type_of) if colon else None
    return Template(category, term if is_normal or term is None else _normalize(term))


def _content(form: Term | None) -> Constant | None:
    """A form's first constant that could be a filler."""
    constants = (part for part in subterms(form) if isinstance(part, Constant)) if form else ()
    return next((constant for constant in constants if constant.type in FILLER_TYPES), None)


def parse_entry(text: str, filler: str = "") -> Entry:
    """Reads `tokens :- syntax : form`.

    Its `filler` is a term, or `none`. By default it is the form's first content constant.
    """
    words, separator, rest = text.rpartition(" :- ")
    if not separator or not words.split():
        raise FormatError("an entry is written `tokens :- syntax : form`")
    whole = parse_template(rest)
    own = None if filler == _NONE else parse_term(filler) if filler else _content(whole.form)
    return factor(tuple(words.split()), whole, own)


_COMMENT = re.compile(r'((?:"(?:[^"\\]|\\.)*"|(?!\s//).)*)(?:\s//\s*(?:(\d+)x(?: (.*))?$)?.*)?')


class Lexicon:
    """Entries, each with the number of times that training used it."""

    def __init__(self, counts: Mapping[Entry, int] | Iterable[Entry] = ()):
        self.counts: collections.Counter[Entry] = collections.Counter(counts)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def templates(self) -> list[Template]:
        return list(dict.fromkeys(entry.template for entry in self))

    def __str__(self) -> str:
        """An entry a line. Its comment holds its count and its lexeme's filler."""
        lines = []
        for entry, count in self.counts.items():
            filler = entry.lexeme.filler or (_NONE if _content(entry.template.form) else "")
            lines.append(f"{entry} // {count}x {filler}".rstrip())
        return "".join(f"{line}\n" for line in sorted(lines, key=str.casefold))

    @classmethod
    def parse(
        cls,
        lines: Iterable[str],
        path: str | PathLike | None = None,
        check_fn: Callable[[Entry], object] = id,
    ) -> Lexicon:
        """Reads what `str` prints, or plain SPF entries. `//` starts a comment.

        A `FormatError`, from reading an entry or from `check_fn`, gets its file and line.
        """
        lexicon = cls()
        for number, line in enumerate(lines, start=1):
            words, separator, rest = " ".join(line.split()).partition(" :- ")
            if not words or words.startswith("//"):
                continue
            match = _COMMENT.match(rest)
            assert match is not None  # Every part of the pattern is optional.
            try:
                entry = parse_entry(words + separator + match[1], match[3] or "")
                check_fn(entry)
            except FormatError as error:
                raise FormatError(error.reason, path, number) from None
            lexicon.counts[entry] += int(match[2] or 1)
        return lexicon

    def to_json(self) -> dict[str, Any]:
        """The factored form, which loads much faster than the text."""
        templates = {template: index for index, template in enumerate(self.templates)}
        entries = [
            [" ".join(lexeme.tokens), str(lexeme.filler or ""), lexeme.attribute, templates[t], n]
            for (lexeme, t), n in self.counts.items()
        ]
        return {"templates": [str(template) for template in templates], "entries": entries}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Lexicon:
        templates = [parse_template(text, is_normal=True) for text in data["templates"]]
        texts = {row[1] for row in data["entries"]}
        fillers = {text: parse_term(text, declared_type) for text in texts if text}
        return cls(
            {
                Entry(Lexeme(tuple(words.split()), fillers.get(filler), attribute), templates[t]): n
                for words, filler, attribute, t, n in data["entries"]
            }
        )
