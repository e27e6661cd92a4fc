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
MAX_WIDTH, MAX_HEIGHT = 130, 56  # A larger proof is drawn in parts, each of about this size.
_SUMMARY_WIDTH = 24  # Of the words that stand for a part in the part above it.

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


class Part(NamedTuple):
    """A piece of a large proof. Its label, such as `(2)`, is empty in the piece with the root."""

    label: str
    tokens: list[str]
    derivation: Derivation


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


def _form(step: Derivation, semantics: bool) -> str:
    return (
        printable(pretty_term(step.semantics)) if semantics and step.semantics is not None else ""
    )


def _needed(step: Derivation, form: str) -> int:
    """The least width for a step's rule, category and logical form."""
    longest_piece = max(map(width_of, form.split()), default=0)
    return max(
        width_of(step.category.text),
        len(rule_symbol(step.rule)) + 2,
        min(width_of(form), FORM_WIDTH),
        min(longest_piece, 2 * FORM_WIDTH),
        min(width_of(form) // 6, 100),  # A long form takes a wide block, not a tall one.
    )


def _summary(words: Sequence[str]) -> str:
    """A phrase, with its middle left out if it is long."""
    text = " ".join(words)
    if len(text) <= _SUMMARY_WIDTH:
        return text
    start = textwrap.wrap(text, max(_SUMMARY_WIDTH - len(words[-1]) - 5, 8))[0]
    return f"{start} ... {words[-1][:_SUMMARY_WIDTH]}"


def _choose_parts(tokens: Sequence[str], derivation: Derivation, semantics: bool) -> set[int]:
    """The `id` of each step that is drawn apart, because the step above would be too large."""
    lefts = list(itertools.accumulate((width_of(token) + GAP for token in tokens), initial=0))
    sizes: dict[int, tuple[int, int]] = {}  # A step's width and height, less the parts cut off.
    apart: set[int] = set()
    for step in derivation.steps():
        form = _form(step, semantics)
        start, end = (0, len(tokens)) if step is derivation else (step.start, step.end)
        own = lefts[end] - lefts[start] - GAP  # The words that are under no child.
        own -= sum(lefts[child.end] - lefts[child.start] - GAP for child in step.children)
        while True:
            below = [sizes[id(child)] for child in step.children]
            width = max(own + sum(w for w, _ in below), _needed(step, form))
            height = max((h for _, h in below), default=1) + 2 - len(form) // -width
            whole = [c for c in step.children if c.end - c.start > 1 and c.children]
            whole = [child for child in whole if id(child) not in apart]
            if not whole or (width <= MAX_WIDTH and height <= MAX_HEIGHT):
                break
            largest = max(whole, key=lambda child: sizes[id(child)][width <= MAX_WIDTH])
            apart.add(id(largest))
            summary = _summary(tokens[largest.start : largest.end])
            sizes[id(largest)] = max(width_of(summary), width_of(largest.category.text), 7), 3
        sizes[id(step)] = width, height
    return apart


def split_proof(
    tokens: Sequence[str], derivation: Derivation, *, semantics: bool = True
) -> list[Part]:
    """The proof in parts that fit a page, as papers print a long derivation.

    The first part has the root. A phrase that is derived in a later part stands in it as one
    column, with that part's label in the place of a rule. A small proof is one part.
    """
    apart = _choose_parts(tokens, derivation, semantics)
    later = [step for step in derivation.steps() if id(step) in apart]
    later.sort(key=lambda step: (step.start, -step.end))
    labels = {id(step): f"({number})" for number, step in enumerate(later, 1)}
    parts = []
    for root in derivation, *later:
        pending, steps = [root], []
        while pending:
            step = pending.pop()
            if step is not root and id(step) in apart:
                step = step._replace(rule=labels[id(step)], children=(), semantics=None)
            steps.append(step)
            pending += step.children
        at, end = (0, len(tokens)) if root is derivation else (root.start, root.end)
        words: list[str] = []
        built: list[Derivation] = []
        for step in reversed(steps):
            if count := len(step.children):
                children = tuple(built[-count:])
                first, last = children[0].start, children[-1].end
                built[-count:] = [step._replace(children=children, start=first, end=last)]
                continue
            phrase = tokens[step.start : step.end]
            words += tokens[at : step.start]
            first, at = len(words), step.end
            words += [_summary(phrase)] if step.rule.startswith("(") else phrase
            built.append(step._replace(start=first, end=len(words)))
        parts.append(Part(labels.get(id(root), ""), [*words, *tokens[at:end]], built[0]))
    return parts


def lay_out(tokens: Sequence[str], derivation: Derivation, *, semantics: bool = True) -> Proof:
    """Gives each token a column wide enough for the steps over it. A skipped word has no step."""
    words = [printable(token) for token in tokens]
    widths = [max(width_of(word), 1) for word in words]
    steps = list(derivation.steps())
    forms = [_form(step, semantics) for step in steps]
    for step, form in zip(steps, forms, strict=True):
        needed = _needed(step, form)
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
