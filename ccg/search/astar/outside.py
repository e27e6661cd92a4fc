r"""A tighter admissible heuristic for global A*, from the packed chart of the local model.

The paper's heuristic gives each word outside a subtree its best tag, whether or not those tags
fit together. Global terms only add cost, so the cheapest *grammatical* context is a lower bound
too. It is tighter still if each sibling in that context costs what the search so far has shown
that any subtree of its signature must.

The chart holds just the parses whose tags cost at most a `bound`. Any other parse costs more than
that, which keeps the heuristic admissible however small the chart is.

With a bound of 0, only the best tags count. The one parse of "Time flies" has one step:

>>> from ccg.categories import parse_category as c
>>> from ccg.search.astar import agenda, rule_table
>>> from ccg.syntax.grammar import CCGBANK
>>> table = rule_table.RuleTable(CCGBANK, [c("NP"), c(r"S[dcl]\NP")])
>>> tags = agenda.prune(np.log([[0.9, 0.1], [0.4, 0.6]]), np.array([2]), beta=0, limit=2)
>>> chart = build_chart(table.rules, tags, sentence=0, bound=0, space=workspace(table.rules, 100))
>>> len(chart.keys), len(chart.edges), int(chart.roots.sum())
(3, 1, 1)
"""

from typing import NamedTuple

import numpy as np

from ccg.search.astar.agenda import INFINITE, Supertags, compiled, kernel, signature
from ccg.search.astar.rule_table import LEAF_FORM, NONE, Rules
from ccg.search.tables import END, RESULT, RULE
from ccg.syntax.grammar import RULE_CLASSES

_TYPE_CHANGE = RULE_CLASSES.index("un")
_STEPS_PER_EDGE = 50  # How many pairs of items may be tried for each edge that there is room for.

# `rank[i]` is not about entry i: in a cell's range, it lists the cell's entries cheapest first.
_ENTRY = np.dtype(
    [("cost", "i8"), ("key", "i8"), ("rank", "i4"), ("category", "i2"), ("form", "i2")], align=True
)


class Chart(NamedTuple):
    """The G signatures and E steps of all parses within a bound.

    Attributes:
      keys: int64 [G] The signatures, span by span.
      cells: int32 [T + 1, T + 1, 2] Where the keys of each start and end begin and stop.
      edges: int32 [E, 3] Parent, left or only child, and right child or NONE. Children come first.
      roots: bool [G] Which signatures are whole parses.
      entries: How many signatures were built to find these.
    """

    keys: np.ndarray
    cells: np.ndarray
    edges: np.ndarray
    roots: np.ndarray
    entries: int


class Workspace(NamedTuple):
    """The arrays in which `build_chart` works. One chart after another uses them.

    Attributes:
      entries: [room] Every signature that has been built.
      edges: [room, 3] Every step, as in a `Chart`.
      places: [C, F] The entry of each category and form in the span that is being filled, or NONE.
    """

    entries: np.ndarray
    edges: np.ndarray
    places: np.ndarray


def workspace(rules: Rules, max_edges: int) -> Workspace:
    """Room for a chart of `max_edges` steps. What is never touched takes no memory."""
    places = np.full(rules.roots.shape, NONE, np.int32)
    return Workspace(np.empty(max_edges, _ENTRY), np.empty((max_edges, 3), np.int32), places)


@compiled
def no_chart() -> Chart:
    """The chart that holds nothing, with which the heuristic is the paper's."""
    cells, edges = np.empty((0, 0, 2), np.int32), np.empty((0, 3), np.int32)
    return Chart(np.empty(0, np.int64), cells, edges, np.empty(0, np.bool_), 0)


@compiled
def build_chart(
    rules: Rules, tags: Supertags, sentence: int, bound: int, space: Workspace
) -> Chart:
    """The chart of one sentence. If it does not fit in the workspace, it has no `entries`."""
    offset, length = tags.starts[sentence], tags.starts[sentence + 1] - tags.starts[sentence]
    cells, entries = np.zeros((length + 1, length + 1, 2), np.int32), space.entries
    size, count = _fill(rules, tags, offset, bound, cells, space.places, entries, space.edges)
    if size == NONE:
        space.places.fill(NONE)
        return no_chart()
    edges, roots = space.edges[:count], np.empty(size, np.bool_)
    keys, inside = np.empty(size, np.int64), np.empty(size, np.int64)
    for at in range(size):
        entry, is_whole = entries[at], at >= cells[0, length, 0]
        inside[at], roots[at] = entry.cost, is_whole and rules.roots[entry.category, entry.form]
    outside, renumbered, kept = np.empty(size, np.int64), np.empty(size + 1, np.int32), 0
    outside_costs(edges, roots, inside, outside)
    for at in range(size):  # Keep the signatures that are part of a parse within the bound.
        renumbered[at], keys[kept], roots[kept] = kept, entries[at].key, roots[at]
        kept += inside[at] + outside[at] <= bound
    renumbered[size], limits = kept, cells.ravel()
    for at in range(len(limits)):
        limits[at] = renumbered[limits[at]]
    count = _keep_useful(edges, inside, outside, bound, renumbered)
    return Chart(keys[:kept].copy(), cells, edges[:count].copy(), roots[:kept].copy(), size)


@kernel
def _enter(
    entries: np.ndarray,
    size: int,
    places: np.ndarray,
    start: int,
    end: int,
    category: int,
    form: int,
    cost: int,
) -> int:
    """Adds a signature to the open cell, or lowers its cost. Returns the number of entries."""
    if places[category, form] != NONE:
        entry = entries[places[category, form]]
        entry.cost = min(entry.cost, cost)
        return size
    entry, places[category, form] = entries[size], size
    entry.cost, entry.category, entry.form = cost, category, form
    entry.key = signature(start, end, category, form)
    return size + 1


@kernel
def _fill(
    rules: Rules,
    tags: Supertags,
    offset: int,
    bound: int,
    cells: np.ndarray,
    places: np.ndarray,
    entries: np.ndarray,
    edges: np.ndarray,
) -> tuple[int, int]:
    """CKY over the subtrees that cost at most `bound`. Returns the entries and edges, or NONE."""
    (first, made_by), kinds, forms, allowed, _, spans = rules
    length, size, count, steps = len(cells) - 1, 0, 0, _STEPS_PER_EDGE * len(edges)
    for width in range(1, length + 1):
        for start in range(length - width + 1):
            end, opened = start + width, size
            for rank in range(tags.counts[offset + start] if width == 1 else 0):
                tag, cost = tags.ids[offset + start, rank], tags.costs[offset + start, rank]
                if size == len(entries):
                    return NONE, NONE
                if cost <= bound:
                    size = _enter(entries, size, places, start, end, tag, LEAF_FORM, cost)
            # Each split, then type changing, then type raising.
            is_allowed = not len(spans) or spans[start, end]
            for split in range(start + 1, end + 2 if is_allowed else 0):
                unary = split >= end
                low, high = (opened, size) if unary else _span(cells, start, split)
                others = (0, 1) if unary else _span(cells, split, end)
                for i in range(low, high if others[0] < others[1] else low):
                    a = i if unary else entries[i].rank
                    left = entries[a]
                    for j in range(others[0], others[1]):
                        b = a if unary else entries[j].rank
                        right = entries[b]
                        cost = left.cost if unary else left.cost + right.cost
                        if cost > bound:
                            break
                        steps -= 1
                        row = first[left.category, len(first) if unary else right.category]
                        while made_by[row, RULE] != END:
                            category, code = made_by[row, RESULT], made_by[row, RULE]
                            row += 1
                            if allowed[kinds[code], left.form, right.form] <= min(start, 1):
                                continue
                            if unary and (kinds[code] == _TYPE_CHANGE) != (split == end):
                                continue
                            if max(size, count) == len(edges) or steps < 0:
                                return NONE, NONE
                            form = forms[code]
                            size = _enter(entries, size, places, start, end, category, form, cost)
                            edges[count, 0], edges[count, 1] = places[category, form], a
                            edges[count, 2] = NONE if unary else b
                            count += 1
            cells[start, end, 0], cells[start, end, 1] = opened, size
            for new in range(opened, size):
                places[entries[new].category, entries[new].form], at = NONE, new
                while at > opened and entries[entries[at - 1].rank].cost > entries[new].cost:
                    entries[at].rank = entries[at - 1].rank
                    at -= 1
                entries[at].rank = new
    return size, count


@kernel
def _span(cells: np.ndarray, start: int, end: int) -> tuple[int, int]:
    return np.int64(cells[start, end, 0]), np.int64(cells[start, end, 1])  # type: ignore[return-value]


@kernel
def _keep_useful(
    edges: np.ndarray, inside: np.ndarray, outside: np.ndarray, bound: int, renumbered: np.ndarray
) -> int:
    """Moves the edges of the parses within `bound` to the front, and returns their number."""
    count = 0
    for edge in range(len(edges)):
        parent, left, right = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        if outside[parent] + inside[left] + (0 if right == NONE else inside[right]) <= bound:
            edges[count, 0], edges[count, 1] = renumbered[parent], renumbered[left]
            edges[count, 2] = NONE if right == NONE else renumbered[right]
            count += 1
    return count


@kernel
def inside_costs(edges: np.ndarray, inside: np.ndarray, unexplored: np.ndarray) -> None:
    """Lowers `inside` [G] to a bound on the cost of every subtree of each signature.

    Args:
      edges: The chart's.
      inside: The cheapest item of each signature, in the forest or on the agenda.
      unexplored: The cheapest on the agenda. A subtree in neither place has an unexplored child.
    """
    for edge in range(len(edges)):
        parent, left, right = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        cost = unexplored[left]
        if right != NONE:
            cost = min(cost + inside[right], inside[left] + unexplored[right])
        unexplored[parent] = min(unexplored[parent], cost)
        inside[parent] = min(inside[parent], cost)


@kernel
def outside_costs(
    edges: np.ndarray, roots: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> None:
    """Fills `outside` [G] with the cost of each signature's cheapest context."""
    for at in range(len(roots)):
        outside[at] = 0 if roots[at] else INFINITE
    for edge in range(len(edges) - 1, -1, -1):
        parent, left, right = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        if right == NONE:
            outside[left] = min(outside[left], outside[parent])
        else:
            outside[left] = min(outside[left], outside[parent] + inside[right])
            outside[right] = min(outside[right], outside[parent] + inside[left])
