r"""Lays a derivation out as a CCG proof, on a grid of characters. Text, SVG and LaTeX share it.

>>> from ccg.formats.auto import parse_auto
>>> tree = parse_auto(r"(<T S 1 2> (<L NP X X Dogs NP>) (<L S\NP X X bark S\NP>) )")
>>> print(format_text(["Dogs", "bark"], tree))
Dogs  bark
----  ----
 NP   S\NP
---------<
    S
"""

import collections
import itertools
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ccg import rules
from ccg.derivation import Derivation
from ccg.terms import AND, OR, Constant, Lambda, Term, Variable

GAP = 2  # Between columns.
FORM_WIDTH = 24  # A logical form widens its columns to at most this; then it wraps.

_SYMBOLS = {
    "fa": ">", "ba": "<", "fc": ">B", "bc": "<B", "fx": ">Bx", "bx": "<Bx",
    "gfc": ">Bn", "gbc": "<Bn", "gfx": ">Bxn", "gbx": "<Bxn",
    rules.LEXICAL: "", rules.TYPE_RAISING: "T",
}  # fmt: skip
_CONNECTIVES: dict[Term, str] = {AND: " ∧ ", OR: " ∨ "}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Box(NamedTuple):
    """A step's place: its rule line is at `top`, and its category and form lie below."""

    step: Derivation
    symbol: str
    form: list[str]
    left: int
    width: int
    top: int

    @property
    def bottom(self) -> int:
        return self.top + 2 + len(self.form)


class Proof(NamedTuple):
    """The words, each with its column's left edge and width, on line 0; and the steps below."""

    words: list[tuple[str, int, int]]
    boxes: list[Box]


def printable(text: str) -> str:
    """The text without the characters that XML, TeX or a terminal would not take as text."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def width_of(text: str) -> int:
    """How many cells the text takes in a fixed-width font."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def rule_symbol(rule: str) -> str:
    """A rule's usual label, such as `>B`."""
    return _SYMBOLS.get(rule, rule)


def pretty_term(term: Term, names: tuple[str, ...] = ()) -> str:
    """A term in the usual notation, without its types.

    >>> from ccg.terms import parse_term
    >>> pretty_term(parse_term("(lambda $0:<e,t> (lambda $1:e (and:<t*,t> ($0 $1) (p:<e,t> $1))))"))
    'λf.λx.p(x) ∧ f(x)'
    """
    if isinstance(term, Constant):
        return term.name
    if isinstance(term, Variable):
        return names[-1 - term.distance]
    if isinstance(term, Lambda):
        letters = "xyz" if isinstance(term.type, str) else "fgh"
        turn, at = divmod(sum(name[0] in letters for name in names), len(letters))
        name = f"{letters[at]}{turn or ''}"
        return f"λ{name}.{pretty_term(term.body, (*names, name))}"
    parts = [pretty_term(argument, names) for argument in term.arguments]
    if term.predicate in _CONNECTIVES:
        joined = _CONNECTIVES[term.predicate].join(parts)
        return f"({joined})" if term.predicate == OR else joined
    return f"{pretty_term(term.predicate, names)}({', '.join(parts)})"


def lay_out(tokens: Sequence[str], derivation: Derivation, *, semantics: bool = True) -> Proof:
    """Gives each token a column wide enough for the steps over it. A skipped word has no step."""
    words = [printable(token) for token in tokens]
    widths = [max(width_of(word), 1) for word in words]
    steps = list(derivation.steps())
    forms = [
        printable(pretty_term(step.semantics)) if semantics and step.semantics is not None else ""
        for step in steps
    ]
    for step, form in zip(steps, forms, strict=True):
        longest_piece = max(map(width_of, form.split()), default=0)
        needed = max(
            width_of(step.category.text),
            len(rule_symbol(step.rule)) + 2,
            min(width_of(form), FORM_WIDTH),
            min(longest_piece, 2 * FORM_WIDTH),
        )
        count = step.end - step.start
        lacking = max(needed - sum(widths[step.start : step.end]) - GAP * (count - 1), 0)
        for at in range(count):
            widths[step.start + at] += (lacking + at) // count
    lefts = list(itertools.accumulate((width + GAP for width in widths), initial=0))
    filled = [1] * len(words)  # The first free line of each column.
    boxes = []
    for step, form in zip(steps, forms, strict=True):
        left, width = lefts[step.start], lefts[step.end] - lefts[step.start] - GAP
        room = max(width - (width_of(form) - len(form)), width // 2)
        lines = textwrap.wrap(form, room, break_on_hyphens=False)
        top = max(filled[step.start : step.end])
        boxes.append(Box(step, rule_symbol(step.rule), lines, left, width, top))
        filled[step.start : step.end] = [boxes[-1].bottom] * (step.end - step.start)
    return Proof(list(zip(words, lefts, widths, strict=False)), boxes)


def format_text(tokens: Sequence[str], derivation: Derivation) -> str:
    """The proof as lines of plain text."""
    words, boxes = lay_out(tokens, derivation)
    cells = collections.defaultdict(list, {0: words})
    for box in boxes:
        texts = [box.symbol.rjust(box.width, "-"), box.step.category.text, *box.form]
        for line, text in enumerate(texts, box.top):
            cells[line].append((text, box.left, box.width))
    lines = []
    for number in range(len(cells)):
        written, at = "", 0
        for text, left, width in sorted(cells[number], key=lambda cell: cell[1]):
            start = left + (width - width_of(text)) // 2
            written, at = written + " " * (start - at) + text, start + width_of(text)
        lines.append(written)
    return "\n".join(lines)
