"""Draws derivations, graphs and curves as SVG, in a fixed-width font that needs no measuring."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import penman
from penman.tree import Node

from ccg.derivation import Derivation
from ccg.formats.proof import lay_out, printable, split_proof, width_of

CELL, LINE, MARGIN = 7.3, 16, 10  # In pixels, for a 12-pixel font.
ROW = 28  # The height of a graph's row.
INK, FAINT, FORM, ROLE, SHARED = "#1a1a1a", "#6b6b6b", "#1f4e9c", "#7a3e00", "#b3261e"
DOUBT, DOUBT_FILL = "#c25e00", "#fff1d6"
DOUBTFUL = 0.5  # A triple that is less likely than this is marked.


def _text(text: str, x: float, y: float, colour: str = INK, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}"{style}>{escape(printable(text))}</text>'


def _path(path: str, colour: str = INK, style: str = "") -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}"{style}/>'


def _picture(parts: Sequence[str], width: float, height: float) -> str:
    width, height = round(width + 2 * MARGIN), round(height + 2 * MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{-MARGIN} {-MARGIN} {width} {height}" font-size="12" '
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" text-anchor="middle">'
        f'<rect x="{-MARGIN}" y="{-MARGIN}" width="{width}" height="{height}" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )


def draw_derivation(
    tokens: Sequence[str], derivation: Derivation, *, semantics: bool = True
) -> str:
    """The derivation as a CCG proof, in numbered parts if it is long. Skipped words are grey."""
    pieces, width, top = [], 0.0, 0.0
    for label, words, tree in split_proof(tokens, derivation, semantics=semantics):
        drawn, right, height = _draw_proof(words, tree, semantics)
        if label:
            top, indent = top + 1.5 * LINE, 5 * CELL
            pieces.append(_text(label, 2 * CELL, top + 12, SHARED, ' font-weight="bold"'))
            drawn = [f'<g transform="translate({indent:.1f} {top:.1f})">', *drawn, "</g>"]
            right += indent
        pieces += drawn
        width, top = max(width, right), top + height
    return _picture(pieces, width, top)


def _draw_proof(
    tokens: Sequence[str], derivation: Derivation, semantics: bool
) -> tuple[list[str], float, float]:
    """The SVG elements of one proof, its width and its height."""
    words, boxes = lay_out(tokens, derivation, semantics=semantics)
    covered = {at for step in derivation.leaves() for at in range(step.start, step.end)}
    parts = [
        _text(
            word,
            (left + width / 2) * CELL,
            12,
            INK if at in covered else FAINT,
            ' font-weight="bold"',
        )
        for at, (word, left, width) in enumerate(words)
    ]
    for box in boxes:
        left, right, y = box.left * CELL, (box.left + box.width) * CELL, (box.top + 0.5) * LINE
        label = len(box.symbol) * CELL
        parts.append(_path(f"M{left:.1f} {y + 0.5}H{right - label:.1f}"))
        if box.symbol:
            colour = SHARED if box.symbol.startswith("(") else FAINT
            parts.append(_text(box.symbol, right - label / 2, y + 4, colour))
        parts.append(_text(box.step.category.text, (left + right) / 2, y + LINE))
        for number, line in enumerate(box.form, 2):
            parts.append(_text(line, (left + right) / 2, y + number * LINE, FORM))
    _, left, width = words[-1]
    return parts, (left + width) * CELL, max(box.bottom for box in boxes) * LINE


class _Place(NamedTuple):
    left: float
    right: float
    y: float


class _GraphDrawing:
    """An indented tree with one node in each row, so that no labels overlap."""

    def __init__(self, tree: penman.Tree, words: Mapping[str, str], chances: Sequence[float]):
        self.words, self.chances = words, iter(chances)
        self.variables = {variable for variable, _ in tree.nodes()}
        self.places: dict[str, _Place] = {}
        self.shared: list[tuple[float, float, str]] = []  # Where each re-entrant edge starts.
        self.parts: list[str] = []
        self.width, self.rows = 0.0, 0
        self._node(tree.node, 0)

    def _doubt(self) -> str:
        """The mark of the next triple, such as "?0.31"; nothing unless it is doubtful."""
        chance = next(self.chances, 1.0)
        return f" ?{chance:.2f}" if chance < DOUBTFUL else ""

    def _box(self, label: str, note: str, left: float, fill: str) -> _Place:
        y, size = (self.rows + 0.5) * ROW, width_of(label) * CELL + 12
        extra = (width_of(note) + 1) * CELL if note else 0
        self.parts += [
            f'<rect x="{left:.1f}" y="{y - 10}" width="{size + extra:.1f}" height="20" rx="6" '
            f'fill="{fill}" stroke="{DOUBT if fill == DOUBT_FILL else FAINT}"/>',
            _text(label, left + size / 2, y + 4),
        ]
        if note:
            x = left + size + extra / 2 - 3
            self.parts.append(_text(note, x, y + 4, FAINT, ' font-style="italic"'))
        self.width = max(self.width, left + size + extra)
        return _Place(left, left + size + extra, y)

    def _node(self, node: Node, left: float) -> None:
        variable, ((_, concept), *branches) = node
        doubt, note = self._doubt(), self.words.get(variable, "")
        label, fill = f"{variable} / {concept}{doubt}", DOUBT_FILL if doubt else "#e8f0fe"
        place = self.places[variable] = self._box(label, note, left, fill)
        self.rows += 1
        for role, target in branches:
            y, start = (self.rows + 0.5) * ROW, left + 14
            doubt = self._doubt()
            end = start + width_of(role + doubt) * CELL + 22
            self.parts.append(_path(f"M{start:.1f} {place.y + 10}V{y}H{end:.1f}", FAINT))
            if doubt:
                self.parts.append(_path(f"M{start:.1f} {y}H{end:.1f}", DOUBT, ' stroke-width="2"'))
            self.parts.append(_text(role, start + width_of(role) * CELL / 2 + 8, y - 4, ROLE))
            if doubt:
                self.parts.append(_text(doubt[1:], end - len(doubt) * CELL / 2 - 10, y - 4, DOUBT))
            if isinstance(target, tuple) or target not in self.variables:
                self.parts.append(_arrowhead(end, y, -1, FAINT))
            if isinstance(target, tuple):
                self._node(target, end)
                continue
            if target in self.variables:
                self.parts.append(
                    _text(target, end + width_of(target) * CELL / 2 + 4, y + 4, SHARED)
                )
                self.shared.append((end + width_of(target) * CELL + 8, y, target))
            else:
                self._box(str(target), "", end, "white")
            self.rows += 1

    def svg(self) -> str:
        curves, width = [], self.width
        for x, y, variable in self.shared:
            target = self.places[variable]
            bend = max(x, target.right) + 30 + abs(y - target.y) / 3
            curve = (
                f"M{x:.1f} {y}C{bend:.1f} {y} {bend:.1f} {target.y} {target.right:.1f} {target.y}"
            )
            curves.append(_path(curve, SHARED, ' stroke-dasharray="4 3"'))
            curves.append(_arrowhead(target.right, target.y, 1, SHARED))
            width = max(width, bend)
        return _picture(curves + self.parts, width, self.rows * ROW)


def _arrowhead(x: float, y: float, tail: int, colour: str) -> str:
    return f'<path d="M{x:.1f} {y}l{7 * tail} -3.5v7z" fill="{colour}"/>'


def draw_graph(
    tree: penman.Tree, words: Mapping[str, str] | None = None, chances: Sequence[float] = ()
) -> str:
    """The graph, with each variable's `words` in its node. Re-entrant edges are dashed.

    `chances` has each triple's chance of being right, in the tree's order. Low ones are shown.
    """
    return _GraphDrawing(tree, words or {}, chances).svg()


def draw_reliability(bins: Sequence[tuple[float, float, float]]) -> str:
    """A reliability curve. A bin has its mean confidence, its share right and its share of all."""
    size, left = 300, 50

    def place(x: float, y: float) -> str:
        return f"{left + size * x:.1f} {size * (1 - y):.1f}"

    parts = [
        _path(f"M{place(0, 1)}L{place(0, 0)}L{place(1, 0)}"),
        _path(f"M{place(0, 0)}L{place(1, 1)}", FAINT, ' stroke-dasharray="4 3"'),
        *(
            _path(f"M{place(x, 0)}L{place(x, n)}", "#c9d7f0", ' stroke-width="12"')
            for x, _, n in bins
        ),
        _path("M" + "L".join(place(x, y) for x, y, _ in bins), FORM, ' stroke-width="2"'),
        _text("confidence", left + size / 2, size + 2.5 * LINE),
        _text("share that is right", left + 85, LINE, FORM),
        _text("share of all (bars)", left + 85, 2 * LINE, FAINT),
    ]
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        parts.append(_text(f"{tick:.1f}", left + size * tick, size + LINE))
        parts.append(_text(f"{tick:.1f}", left - 20, size * (1 - tick) + 4))
    return _picture(parts, left + size + 10, size + 3 * LINE)
