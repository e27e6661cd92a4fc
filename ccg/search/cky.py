"""CKY parsing over rule tables, with a log-linear scorer and a beam in each cell.

The chart is a packed forest. Trees with the same sign and head leaf share an item, since the
scorer sees no more of them. Under a `Constraint` the chart holds only the derivations of one
dependency tree: each item carries the head words that its arguments must have.

Axes: T tokens, L leaves, I items, E edges, U unary rules, H atoms of a leaf.
"""

from typing import NamedTuple

import numba
import numpy as np

from ccg.search.loglinear import LogLinear, score_row
from ccg.search.tables import ROOT, RuleTables
from ccg.semantic_grammar import ABSORB_LEFT, ABSORB_RIGHT, FIRST_UNARY, OPEN

LEAF = -1  # The rule of an edge that is a lexical entry.
# What the scorer sees of an edge. The H atoms of the head leaf and of the other leaf follow.
EDGE_COLUMNS = ("rule", "left", "right", "distance", "width", "opener", "before", "after")

START, END, SIGN, HEAD, WANTS = range(5)  # Columns of leaves (HEAD is unused) and of items.
PARENT, RULE, LEFT, RIGHT = range(4)  # Columns of edges.
_FIXED = len(EDGE_COLUMNS)


class Leaves(NamedTuple):
    """A sentence's lexical candidates.

    Attributes:
      items: [L, 5] START, END, SIGN, HEAD and WANTS. WANTS holds a byte for each argument, the
        outermost lowest: 0 for any head word, or else 1 + that word's first token.
      scores: [L]
      atoms: [L, H]
      words: [T + 1] An atom for each token, then one for the edge of the sentence.
      syntax: [S] An atom for each sign.
    """

    items: np.ndarray
    scores: np.ndarray
    atoms: np.ndarray
    words: np.ndarray
    syntax: np.ndarray


class Constraint(NamedTuple):
    """What rules may do with the phrase whose head word starts at each token.

    Attributes:
      unary: [T, U] The WANTS of each unary rule's result, or -1 if it may not apply.
      coordinator: [T] The token whose conjunct the phrase is, -1 if none, -2 if it is free.
      bonus: [T + 1, T + 1] Added to the score of a binary rule over each span.
    """

    unary: np.ndarray
    coordinator: np.ndarray
    bonus: np.ndarray

    @classmethod
    def free(cls, length: int, tables: RuleTables) -> "Constraint":
        unary = np.zeros((length, tables.unary.shape[1]), np.int64)
        return cls(unary, np.full(length, -2), np.zeros((length + 1, length + 1)))


class Chart(NamedTuple):
    """A forest. An item's edges come after those of its children.

    Attributes:
      items: [I, 5]
      best: [I] The score of each item's best tree.
      edges: [E, 4] PARENT, RULE, LEFT and RIGHT; a missing child is -1, and a LEAF's LEFT is a leaf.
      scores: [E] Each edge's own score.
      operations: How many times a rule was tried or an entry added.
    """

    items: np.ndarray
    best: np.ndarray
    edges: np.ndarray
    scores: np.ndarray
    operations: int

    @property
    def roots(self) -> np.ndarray:
        return np.flatnonzero(self.items[:, SIGN] == ROOT)


@numba.njit(cache=True)
def _bucket(size: int) -> int:
    return size if size < 4 else 4 if size < 7 else 5 if size < 12 else 6


@numba.njit(cache=True)
def _describe(
    row: np.ndarray, leaves: Leaves, items: np.ndarray, rule: int, left: int, right: int, head: int
) -> None:
    """Writes the atoms of an edge whose result has the head leaf `head`."""
    last = left if right < 0 else right
    dependent = last if items[left, HEAD] == head else left
    other, start, end = items[dependent, HEAD], items[left, START], items[last, END]
    row[0] = rule
    row[1] = leaves.syntax[items[left, SIGN]]
    row[2] = 0 if right < 0 else leaves.syntax[items[right, SIGN]]
    row[3] = _bucket(abs(leaves.items[head, START] - leaves.items[other, START]))
    row[4] = _bucket(items[dependent, END] - items[dependent, START])
    row[5] = leaves.words[items[dependent, START]]
    row[6] = leaves.words[start - 1]
    row[7] = leaves.words[end]
    size = leaves.atoms.shape[1]
    for column in range(size):
        row[_FIXED + column] = leaves.atoms[head, column]
        row[_FIXED + size + column] = leaves.atoms[other, column]


@numba.njit(cache=True)
def edge_atoms(chart: Chart, leaves: Leaves, edges: np.ndarray) -> np.ndarray:
    """The scorer's rows for some edges that are not leaves."""
    rows = np.zeros((len(edges), _FIXED + 2 * leaves.atoms.shape[1]), np.int64)
    for number, edge in enumerate(edges):
        parent, rule, left, right = chart.edges[edge]
        _describe(rows[number], leaves, chart.items, rule, left, right, chart.items[parent, HEAD])
    return rows


@numba.njit(cache=True)
def _wants(
    leaves: Leaves, constraint: Constraint, items: np.ndarray, rule: int, left: int, right: int
) -> int:
    """The WANTS of a binary rule's result, or -1 if the rule breaks the constraint."""
    if rule == ABSORB_RIGHT or rule == ABSORB_LEFT:
        return items[left if rule == ABSORB_RIGHT else right, WANTS]
    main, other = (right, left) if (rule & 1 if rule < OPEN else rule > OPEN) else (left, right)
    word = leaves.items[items[other, HEAD], START]
    if rule >= OPEN:
        allowed = constraint.coordinator[word]
        return 0 if allowed == -2 or allowed == leaves.items[items[main, HEAD], START] else -1
    wanted = items[main, WANTS] & 255
    if wanted and wanted != word + 1:
        return -1
    return items[main, WANTS] >> 8 << 8 * (rule >> 1) | items[other, WANTS]


@numba.njit(cache=True)
def _grown(array: np.ndarray, size: int) -> np.ndarray:
    while len(array) < size:
        array = np.concatenate((array, array))
    return array


@numba.njit(cache=True, nogil=True)
def parse(
    tables: RuleTables,
    leaves: Leaves,
    scorer: LogLinear,
    constraint: Constraint,
    beam: int,
    margin: float,
) -> Chart:
    """Fills the chart.

    Each cell keeps its `beam` best items, and as many more from unary rules. A pair of children is
    not tried if their scores sum to more than `margin` below the cell's best item so far.
    """
    length = len(leaves.words) - 1
    items, best = np.zeros((256, 5), np.int64), np.zeros(256)
    edges, scores = np.zeros((256, 4), np.int64), np.zeros(256)
    cells = np.zeros((length + 1, length + 1, 2), np.int64)
    row = np.zeros(_FIXED + 2 * leaves.atoms.shape[1], np.int64)
    found, totals = np.zeros((256, 6), np.int64), np.zeros((256, 2))  # A cell's candidates.
    item_count = edge_count = operations = 0
    for width in range(1, length + 1):
        for start in range(length + 1 - width):
            end = start + width
            cells[start, end] = item_count
            for stage in range(2):
                count, top = 0, -np.inf
                first = cells[start, end, 0]
                found = _grown(found, len(leaves.items) + (item_count - first) * tables.unary.shape[1])
                totals = _grown(totals, len(found))
                for leaf in range(len(leaves.items) if stage == 0 else 0):
                    if leaves.items[leaf, START] == start and leaves.items[leaf, END] == end:
                        sign, wants = leaves.items[leaf, SIGN], leaves.items[leaf, WANTS]
                        found[count] = sign, leaf, wants, LEAF, leaf, -1
                        totals[count] = leaves.scores[leaf]
                        count += 1
                        operations += 1
                for split in range(start + 1, end if stage == 0 else 0):
                    (a, b), (c, d) = cells[start, split], cells[split, end]
                    if len(found) < count + 2 * (b - a) * (d - c):
                        found = _grown(found, count + 2 * (b - a) * (d - c))
                        totals = _grown(totals, len(found))
                    operations += (b - a) * (d - c)
                    for left in range(a, b):
                        for right in range(c, d):
                            below = best[left] + best[right] + constraint.bonus[start, end]
                            for option in range(2 if below > top - margin else 0):
                                packed = tables.binary[items[left, SIGN], items[right, SIGN], option]
                                if not packed:
                                    break
                                rule, head = packed >> 1 & 15, items[right if packed & 1 else left, HEAD]
                                wants = _wants(leaves, constraint, items, rule, left, right)
                                if wants < 0:
                                    continue
                                _describe(row, leaves, items, rule, left, right, head)
                                own = score_row(scorer, row)
                                found[count] = packed >> 5, head, wants, rule, left, right
                                totals[count] = below + own, own + constraint.bonus[start, end]
                                top = max(top, below + own)
                                count += 1
                for child in range(first, item_count):
                    head = items[child, HEAD]
                    for rule in range(tables.unary.shape[1]):
                        sign = tables.unary[items[child, SIGN], rule]
                        wants = constraint.unary[leaves.items[head, START], rule]
                        if sign and wants >= 0 and (sign != ROOT or width == length):
                            _describe(row, leaves, items, FIRST_UNARY + rule, child, -1, head)
                            own = score_row(scorer, row)
                            found[count] = sign, head, wants, FIRST_UNARY + rule, child, -1
                            totals[count] = best[child] + own, own
                            count += 1
                            operations += 1
                if len(items) < item_count + count or len(edges) < edge_count + count:
                    items, best = _grown(items, item_count + count), _grown(best, item_count + count)
                    edges, scores = _grown(edges, edge_count + count), _grown(scores, edge_count + count)
                added = _keep(found, totals, count, beam, width == length, tables, items, best, item_count)
                items[item_count : item_count + added, START] = start
                items[item_count : item_count + added, END] = end
                item_count += added
                for at in range(count):
                    if found[at, 2] >= 0:
                        edges[edge_count] = found[at, 2:]
                        scores[edge_count] = totals[at, 1]
                        edge_count += 1
            cells[start, end, 1] = item_count
    return Chart(items[:item_count], best[:item_count], edges[:edge_count], scores[:edge_count], operations)


@numba.njit(cache=True)
def _keep(
    found: np.ndarray,
    totals: np.ndarray,
    count: int,
    beam: int,
    whole: bool,
    tables: RuleTables,
    items: np.ndarray,
    best: np.ndarray,
    first: int,
) -> int:
    """Makes items of the best candidates, and writes each one's item (or -1) over its WANTS.

    Over the whole sentence, an item that is a root or can become one is always kept.
    """
    added = 0
    for at in np.argsort(-totals[:count, 0], kind="mergesort"):
        sign, head, wants = found[at, :3]
        item = first
        while item < first + added and not (
            items[item, HEAD] == head and items[item, SIGN] == sign and items[item, WANTS] == wants
        ):
            item += 1
        if item == first + added:
            if added < beam or (whole and (sign == ROOT or ROOT in tables.unary[sign])):
                items[item, SIGN], items[item, HEAD], items[item, WANTS] = sign, head, wants
                best[item] = totals[at, 0]
                added += 1
            else:
                item = -1
        found[at, 2] = item
    return added


@numba.njit(cache=True)
def marginals(chart: Chart, roots: np.ndarray) -> np.ndarray:
    """[E] The probability of each edge among the trees of some items."""
    inside = np.full(len(chart.items) + 1, -np.inf)
    inside[-1] = 0.0  # A missing child.
    totals = chart.scores.copy()
    for edge, (parent, rule, left, right) in enumerate(chart.edges):
        if rule != LEAF:
            totals[edge] += inside[left] + inside[right]
        inside[parent] = np.logaddexp(inside[parent], totals[edge])
    share, result = np.zeros(len(inside)), np.zeros(len(totals))
    share[roots] = np.exp(inside[roots] - inside[roots].max())
    share /= share.sum()
    for edge in range(len(totals) - 1, -1, -1):
        parent, rule, left, right = chart.edges[edge]
        if share[parent]:
            result[edge] = share[parent] * np.exp(totals[edge] - inside[parent])
            if rule != LEAF:
                share[left] += result[edge]
                share[right] += result[edge]
    return result
