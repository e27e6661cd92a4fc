r"""CCGbank's AUTO format: an `ID=` line, then a derivation on one line.

>>> tree = parse_auto(r"(<T S 1 2> (<L NP NNS NNS Dogs NP>) (<L S\NP VBP VBP bark S\NP>) )")
>>> tree.rule, [step.word for step in tree.leaves()]
('ba', ['Dogs', 'bark'])
>>> print(format_auto(tree))
(<T S 1 2> (<L NP NNS NNS Dogs NP>) (<L S\NP VBP VBP bark S\NP>) )

Other tools read only CCGbank's own categories, so `S[X]` is written as `S`, and a quotation mark's
`LQU` or `RQU` as a bracket's `LRB` or `RRB`. Reading gives a quotation mark its category back.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from os import PathLike

from ccg.categories import Atom, Category, map_atoms, parse_category
from ccg.derivation import Derivation, branch, leaf
from ccg.errors import FormatError
from ccg.syntax.treebank import name_step
from ccg.textio import read_lines

MAX_DEPTH = 800  # Nested steps in a derivation.
NO_POS = "XX"

# Brackets are written as in the Penn Treebank, so that no word looks like the format's own marks.
_ESCAPES = {"(": "-LRB-", ")": "-RRB-", "{": "-LCB-", "}": "-RCB-", "<": "-LAB-", ">": "-RAB-"}
_BRACKETS = {name: bracket for bracket, name in _ESCAPES.items()}
_SPECIAL = re.compile(r"[(){}<>\s]")
_ESCAPED = re.compile("|".join(_BRACKETS))
_BACKSLASH = re.compile(r"\\(?=[/*])")  # The Penn Treebank writes `1\/2` and `\*`.
_AS_BRACKET = {Atom("LQU", ""): Atom("LRB", ""), Atom("RQU", ""): Atom("RRB", "")}
_AS_QUOTE: dict[Category, Category] = {bracket: quote for quote, bracket in _AS_BRACKET.items()}
_QUOTES = "\"'`‘’‚“”„«»‹›"


@functools.lru_cache(maxsize=1 << 16)
def escape(word: str) -> str:
    """The word as one field, with no brackets or white space."""
    word = _BACKSLASH.sub(r"\\\\", word)
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0], "_"), word) or "_"


def unescape(field: str) -> str:
    """The word that a field stands for."""
    field = _BACKSLASH.sub("", field) if "\\" in field else field
    return _ESCAPED.sub(lambda match: _BRACKETS[match[0]], field) if "B-" in field else field


@functools.lru_cache(maxsize=1 << 16)
def as_written(category: Category) -> Category:
    """The category as CCGbank would spell it."""
    return map_atoms(
        category, lambda a: Atom(a.name, "") if a.attribute == "X" else _AS_BRACKET.get(a, a)
    )


def format_auto(derivation: Derivation, *, verbatim: bool = False) -> str:
    """The derivation on one line, with its categories `as_written` unless `verbatim`."""
    parts = []
    pending: list[Derivation | None] = [derivation]  # None closes a step.
    while pending:
        step = pending.pop()
        if step is None:
            parts.append(")")
            continue
        text = (step.category if verbatim else as_written(step.category)).text
        if children := step.children:
            parts.append(f"(<T {text} {step.head} {len(children)}>")
            pending.append(None)
            pending += children[::-1]
        else:
            pos = escape(step.pos or NO_POS)
            parts.append(f"(<L {text} {pos} {pos} {escape(step.word)} {text}>)")
    return " ".join(parts)


def format_entry(name: str, derivation: Derivation, parser: str = "GOLD") -> str:
    """The two lines of one sentence, each with its line break."""
    return f"ID={escape(name)} PARSER={parser} NUMPARSE=1\n{format_auto(derivation)}\n"


def _category(field: str) -> Category:
    # CCGbank has a category with a stray final slash.
    return parse_category(field.removesuffix("/") if field.endswith(")/") else field)


def parse_auto(line: str) -> Derivation:
    """Reads one derivation, and names each step by the rule that explains it."""
    fields = line.split()
    top: list[Derivation] = []
    children = top
    opened: list[tuple[Category, int, int, list[Derivation]]] = []
    at = position = 0
    while at < len(fields):
        if fields[at] == "(<L":
            if at + 5 >= len(fields) or not fields[at + 5].endswith(">)"):
                raise FormatError("a leaf is not `(<L category POS POS word category>)`")
            pos = "" if fields[at + 2] == NO_POS else fields[at + 2]
            category, word = _category(fields[at + 1]), unescape(fields[at + 4])
            if category in _AS_QUOTE and not word.strip(_QUOTES):
                category = _AS_QUOTE[category]
            children.append(leaf(category, word, position, pos))
            at, position = at + 6, position + 1
        elif fields[at] == "(<T":
            header = fields[at + 2 : at + 4]
            if len(header) < 2 or header[0] not in ("0", "1") or header[1] not in ("1>", "2>"):
                raise FormatError("a step does not start `(<T category head children>`")
            if len(opened) == MAX_DEPTH:
                raise FormatError(f"a derivation is nested more than {MAX_DEPTH} deep")
            opened.append((_category(fields[at + 1]), int(header[0]), int(header[1][0]), children))
            children, at = [], at + 4
        elif fields[at] == ")" and opened:
            category, head, count, siblings = opened.pop()
            if len(children) != count:
                raise FormatError(f"a step declares {count} children and has {len(children)}")
            if category in _AS_QUOTE:  # Marks that were joined keep the category of one of them.
                given = [child.category for child in children]
                quoted = category not in given and _AS_QUOTE[category] in given
                category = _AS_QUOTE[category] if quoted else category
            rule = name_step(category, children)
            siblings.append(branch(category, rule, *children, head=min(head, count - 1)))
            children, at = siblings, at + 1
        else:
            raise FormatError(f"expected a step, a leaf or `)`, found {fields[at][:40]!r}")
    if opened or len(top) != 1:
        raise FormatError("the line does not hold exactly one whole derivation")
    return top[0]


def split_entries(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, str], str]]:
    """Each entry's line number, the `KEY=value` fields of its `ID=` line, and its derivation.

    The derivation is empty where an `ID=` line has none, which is how some parsers fail.
    """
    header: dict[str, str] = {}
    opened = 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("ID="):
            if header:
                yield opened, header, ""
            pairs = (field.rstrip(",").partition("=") for field in line.split())
            header, opened = {key: value for key, _, value in pairs}, number
        elif line and not line.startswith("#"):
            yield number, header, line
            header = {}
    if header:
        yield opened, header, ""


def parse_entries(
    lines: Iterable[str],
    path: str | PathLike | None = None,
    on_error: Callable[[FormatError], None] | None = None,
) -> Iterator[tuple[str, Derivation]]:
    """Each derivation with its id, or with its line number where it has no `ID=` line.

    Args:
      lines: The file's text.
      path: The file's name, for errors.
      on_error: Takes the error of each bad line, which is then skipped. By default it is raised.
    """
    for number, header, line in split_entries(lines):
        if not line:
            continue
        try:
            derivation = parse_auto(line)
        except FormatError as error:
            located = FormatError(error.reason, path, number)
            if on_error is None:
                raise located from None
            on_error(located)
        else:
            yield header.get("ID") or str(number), derivation


def read_auto(
    path: str | PathLike, on_error: Callable[[FormatError], None] | None = None
) -> Iterator[tuple[str, Derivation]]:
    """The entries of an AUTO file; see `parse_entries`."""
    return parse_entries(read_lines(path), path, on_error)
