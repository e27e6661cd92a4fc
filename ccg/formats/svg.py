"""Draws derivations and AMR graphs as SVG. The font is fixed-width, so no text needs measuring."""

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

    def __init__(self, tree: penman.Tree, words: Mapping[str, str]):
        self.words = words
        self.variables = {variable for variable, _ in tree.nodes()}
        self.places: dict[str, _Place] = {}
        self.shared: list[tuple[float, float, str]] = []  # Where each re-entrant edge starts.
        self.parts: list[str] = []
        self.width, self.rows = 0.0, 0
        self._node(tree.node, 0)

    def _box(self, label: str, note: str, left: float, fill: str) -> _Place:
        y, size = (self.rows + 0.5) * ROW, width_of(label) * CELL + 12
        extra = (width_of(note) + 1) * CELL if note else 0
        self.parts += [
            f'<rect x="{left:.1f}" y="{y - 10}" width="{size + extra:.1f}" height="20" rx="6" '
            f'fill="{fill}" stroke="{FAINT}"/>',
            _text(label, left + size / 2, y + 4),
        ]
        if note:
            x = left + size + extra / 2 - 3
            self.parts.append(_text(note, x, y + 4, FAINT, ' font-style="italic"'))
        self.width = max(self.width, left + size + extra)
        return _Place(left, left + size + extra, y)

    def _node(self, node: Node, left: float) -> None:
        variable, ((_, concept), *branches) = node
        label, note = f"{variable} / {concept}", self.words.get(variable, "")
        place = self.places[variable] = self._box(label, note, left, "#e8f0fe")
        self.rows += 1
        for role, target in branches:
            y, start = (self.rows + 0.5) * ROW, left + 14
            end = start + width_of(role) * CELL + 22
            self.parts.append(_path(f"M{start:.1f} {place.y + 10}V{y}H{end:.1f}", FAINT))
            self.parts.append(_text(role, (start + end) / 2 - 3, y - 4, ROLE))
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


def draw_graph(tree: penman.Tree, words: Mapping[str, str] | None = None) -> str:
    """The graph, with each variable's `words` in its node. Re-entrant edges are dashed."""
    return _GraphDrawing(tree, words or {}).svg()
