"""CKY parsing over rule tables, with a log-linear scorer and a beam in each cell.

The chart is a packed forest. An *item* is a span with a sign and a head leaf; the scorer sees no
more of a tree, so all such trees share it. An *edge* is one way to make an item: a lexical entry,
or a rule over one or two earlier items. Under a `Constraint` the chart holds only the derivations
of one dependency tree: each item then carries the head words that its arguments must have.

Here signs 2 and 3 combine into the root. Two leaves and that step make three items:

>>> from ccg.search.tables import tabulate
>>> rules = tabulate({(2, 3): [(ROOT, 0, 0)]}, 4)
>>> tables = SignTables(rules, *np.zeros((2, 4, 0), np.int32), np.zeros(4, bool))
>>> items, zeros = np.array([[0, 1, 2, 0, 0], [1, 2, 3, 0, 0]]), np.zeros(3, np.int64)
>>> scores, syntax = np.array([-1.0, -2.0]), np.zeros(4, np.int32)
>>> leaves = Leaves(items, scores, items[:, :1].copy(), zeros, syntax)
>>> scorer = LogLinear.create(EDGE_COLUMNS, "rule", bits=4)
>>> chart = parse(tables, leaves, scorer, Constraint.free(2, tables), 10, np.inf)
>>> len(chart.items), chart.best[chart.roots].tolist()
(3, [-3.0])

Axes: T tokens, L leaves, I items, E edges, U unary rules, H atoms of a leaf.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from ccg.search import tables as rule_tables
from ccg.search.cky.loglinear import LogLinear, inner_loop, score_row
from ccg.semantics.combination import ABSORB_RIGHT, FIRST_UNARY, OPEN
from ccg.semantics.signs import ROOT, SignTables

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
      atomic: [S] Whether a sign takes no argument, so that it composes only by being raised.
    """

    unary: np.ndarray
    coordinator: np.ndarray
    bonus: np.ndarray
    atomic: np.ndarray

    @classmethod
    def free(cls, length: int, tables: SignTables) -> "Constraint":
        unary = np.zeros((length, tables.unary.shape[1]), np.int64)
        bonus, atomic = np.zeros((length + 1, length + 1)), np.zeros(len(tables.unary), np.bool_)
        return cls(unary, np.full(length, -2), bonus, atomic)


class Chart(NamedTuple):
    """A forest. An item's edges come after those of its children.

    Attributes:
      items: [I, 5]
      best: [I] The score of each item's best tree.
      edges: [E, 4] PARENT, RULE, LEFT and RIGHT; a missing child is -1. A LEAF's LEFT is a leaf.
      scores: [E] Each edge's own score.
      operations: How many entries were added, and how many times a rule made a tree.
    """

    items: np.ndarray
    best: np.ndarray
    edges: np.ndarray
    scores: np.ndarray
    operations: int = 0

    @property
    def roots(self) -> np.ndarray:
        return np.flatnonzero(self.items[:, SIGN] == ROOT)


@numba.njit(cache=True)
def _bucket(size: int) -> int:
    return size if size < 4 else 4 if size < 7 else 5 if size < 12 else 6


@inner_loop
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


@inner_loop
def _wants(
    leaves: Leaves, constraint: Constraint, items: np.ndarray, rule: int, left: int, right: int
) -> int:
    """The WANTS of a binary rule's result, or -1 if the rule breaks the constraint."""
    if rule >= ABSORB_RIGHT:
        return items[left if rule == ABSORB_RIGHT else right, WANTS]
    main, other = (right, left) if (rule & 1 if rule < OPEN else rule > OPEN) else (left, right)
    word = leaves.items[items[other, HEAD], START]
    if rule >= OPEN:
        allowed = constraint.coordinator[word]
        return 0 if allowed == -2 or allowed == leaves.items[items[main, HEAD], START] else -1
    passed = 8 * (rule >> 1)  # The bits of the arguments that composition passes on.
    kept = items[other, WANTS] & (1 << passed) - 1
    if constraint.atomic[items[main, SIGN]]:
        wanted, word = items[other, WANTS] >> passed, leaves.items[items[main, HEAD], START]
    else:
        wanted, kept = items[main, WANTS] & 255, items[main, WANTS] >> 8 << passed | kept
    return -1 if wanted and wanted != word + 1 else kept


@numba.njit(cache=True)
def _grown(array: np.ndarray, size: int) -> np.ndarray:
    while len(array) < size:
        array = np.concatenate((array, array))
    return array


class _Task(NamedTuple):
    tables: SignTables
    leaves: Leaves
    scorer: LogLinear
    constraint: Constraint


# A candidate for a cell: its score with and without its children's; its SIGN, HEAD and WANTS; and
# its RULE, LEFT and RIGHT.
_Candidate = tuple[Any, ...]


@numba.njit(cache=True)
def _from_below(
    task: _Task, items: np.ndarray, best: np.ndarray, cells: np.ndarray, span: tuple, margin: float
) -> list[_Candidate]:
    """The entries over a span, and the results of binary rules."""
    (tables, leaves, scorer, constraint), (start, end) = task, span
    found: list[_Candidate] = [
        (leaves.scores[n], leaves.scores[n], leaf[SIGN], n, leaf[WANTS], LEAF, n, -1)
        for n, leaf in enumerate(leaves.items)
        if leaf[START] == start and leaf[END] == end
    ]
    row = np.zeros(_FIXED + 2 * leaves.atoms.shape[1], np.int64)
    (first, steps), bonus, top = tables.rules, constraint.bonus[start, end], -np.inf
    for split in range(start + 1, end):
        for left in range(cells[start, split, 0], cells[start, split, 1]):
            for right in range(cells[split, end, 0], cells[split, end, 1]):
                below = best[left] + best[right]
                at = first[items[left, SIGN], items[right, SIGN]] if below > top - margin else 0
                while steps[at, 1] != rule_tables.END:
                    sign, rule = np.int64(steps[at, 0]), np.int64(steps[at, 1])
                    head, at = items[right if steps[at, 2] else left, HEAD], at + 1
                    wants = _wants(leaves, constraint, items, rule, left, right)
                    if wants >= 0:
                        _describe(row, leaves, items, rule, left, right, head)
                        own = score_row(scorer, row) + bonus
                        found.append((below + own, own, sign, head, wants, rule, left, right))
                        top = max(top, below + own)
    return found


@numba.njit(cache=True)
def _from_unary(
    task: _Task, items: np.ndarray, best: np.ndarray, cell: np.ndarray, is_whole: bool
) -> list[_Candidate]:
    """The results of unary rules on a cell's items."""
    tables, leaves, scorer, constraint = task
    row = np.zeros(_FIXED + 2 * leaves.atoms.shape[1], np.int64)
    found: list[_Candidate] = []
    for child in range(cell[0], cell[1]):
        head = items[child, HEAD]
        for number in range(tables.unary.shape[1]):
            sign, rule = np.int64(tables.unary[items[child, SIGN], number]), FIRST_UNARY + number
            wants = constraint.unary[leaves.items[head, START], number]
            if sign and wants >= 0 and (is_whole or sign != ROOT):
                _describe(row, leaves, items, rule, child, -1, head)
                own = score_row(scorer, row)
                found.append((best[child] + own, own, sign, head, wants, rule, child, -1))
    return found


@numba.njit(cache=True)
def _group(found: list[_Candidate], beam: int) -> tuple[list[int], np.ndarray]:
    """The best candidate of each of the `beam` best items, and each candidate's item or -1."""
    leaders, groups = [0][:0], np.full(len(found), -1)
    for at in np.argsort(np.array([-candidate[0] for candidate in found]), kind="mergesort"):
        for group, leader in enumerate(leaders):
            if found[leader][2:5] == found[at][2:5]:
                groups[at] = group
                break
        if groups[at] < 0 and len(leaders) < beam:
            groups[at] = len(leaders)
            leaders.append(at)
    return leaders, groups


@numba.njit(cache=True, nogil=True)
def parse(
    tables: SignTables,
    leaves: Leaves,
    scorer: LogLinear,
    constraint: Constraint,
    beam: int,
    margin: float,
) -> Chart:
    """Fills the chart.

    Each cell but the last keeps its `beam` best items, and as many more from unary rules. A pair of
    children is not tried if their scores sum to more than `margin` below the cell's best so far,
    and an edge that far below its item's best is dropped.
    """
    task, length = _Task(tables, leaves, scorer, constraint), len(leaves.words) - 1
    items, best = np.zeros((256, 5), np.int64), np.zeros(256)
    edges, scores = np.zeros((256, 4), np.int64), np.zeros(256)
    cells = np.zeros((length + 1, length + 1, 2), np.int64)  # Each cell's range of items.
    item_count = edge_count = operations = 0
    for width in range(1, length + 1):
        for start in range(length + 1 - width):
            end, is_whole = start + width, width == length
            _fill(cells[start, end], (item_count, item_count))
            for is_unary in (False, True):
                if is_unary:
                    found = _from_unary(task, items, best, cells[start, end], is_whole)
                else:
                    found = _from_below(
                        task, items, best, cells, (start, end), np.inf if is_whole else margin
                    )
                operations += len(found)
                leaders, groups = _group(found, len(found) if is_whole else beam)
                if len(items) < item_count + len(leaders):
                    items, best = (
                        _grown(items, len(items) + len(leaders)),
                        _grown(best, len(items) + len(leaders)),
                    )
                if len(edges) < edge_count + len(found):
                    edges, scores = (
                        _grown(edges, len(edges) + len(found)),
                        _grown(scores, len(edges) + len(found)),
                    )
                for at, (total, own, _, _, _, rule, left, right) in enumerate(found):
                    if groups[at] >= 0 and total >= found[leaders[groups[at]]][0] - margin:
                        _fill(edges[edge_count], (item_count + groups[at], rule, left, right))
                        scores[edge_count] = own
                        edge_count += 1
                for leader in leaders:
                    best[item_count], _, sign, head, wants, _, _, _ = found[leader]
                    _fill(items[item_count], (start, end, sign, head, wants))
                    item_count += 1
                cells[start, end, 1] = item_count
    return Chart(
        items[:item_count], best[:item_count], edges[:edge_count], scores[:edge_count], operations
    )


@numba.njit(cache=True)
def _fill(row: np.ndarray, values: tuple) -> None:
    for column, value in enumerate(values):  # A slice assignment would take seconds to compile.
        row[column] = value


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
