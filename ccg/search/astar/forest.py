"""The agenda and forest of whole subtrees that global A* searches, in decoding and in training.

Scoring a subtree takes a step of the tree-LSTM, so it is put off for as long as possible. An item
joins the agenda without its own global term, which is an upper bound on its score. When it reaches
the top it becomes a *node* on the frontier, which many sentences share; the scorer scores the
whole frontier in one call, and the item joins the agenda again with its true score. Only when a
scored item reaches the top is it *explored*: added to the forest and combined with its neighbours.

`ccg.search.astar.global_search` has a worked example.
"""

from collections.abc import Callable, Generator, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ccg.search.astar.agenda import (
    INDEX_BITS,
    INDEX_MASK,
    INFINITE,
    SCALE,
    Supertags,
    compiled,
    kernel,
    pop,
    push,
    signature,
)
from ccg.search.astar.outside import Chart, inside_costs, no_chart, outside_costs
from ccg.search.astar.rule_table import LEAF_FORM, LEAF_KIND, NONE, Rules
from ccg.search.tables import END, HEAD, RESULT, RULE

Array = TypeVar("Array")


class Nodes(NamedTuple, Generic[Array]):
    """The columns of a table of nodes, int32 [K, NODE_FIELDS]. Tokens are numbered end to end.

    Attributes:
      kind: The rule's index in RULE_CLASSES.
      category: The category's id.
      left: The left child's number; NONE at a leaf and under a unary rule.
      right: The right or only child's number; NONE at a leaf.
      first: The first token.
      last: The last token.
      split: The first token of the right or only child, or the leaf's token.
      head: The head word.
      dependent: The other child's head word; the head word if there is no other child.
      tag_cost: A leaf's cost under the tagger; 0 elsewhere.
    """

    kind: Array
    category: Array
    left: Array
    right: Array
    first: Array
    last: Array
    split: Array
    head: Array
    dependent: Array
    tag_cost: Array


NODE_FIELDS = len(Nodes._fields)

# Gives the log scores [K], none positive, of a table of nodes. Nodes are numbered from 0 in the
# order that a scorer sees them, and children are in earlier calls than their parents.
Scorer = Callable[[np.ndarray], np.ndarray]

MAX_PENALTY = 100.0  # Nats for one node, so that no sum overflows a heap key.
MAX_REQUESTS = 256  # Nodes that one sentence may put on one frontier.
SPECULATION = SCALE  # A node this close to the top is scored now: it will probably be needed.
WIDTH_COST = 1 << 30  # In beam search, narrower spans come first.

# Why a compiled search returns.
DONE, WAITING, NEEDS_ROOM, NEEDS_BOUNDS, EXHAUSTED, AT_LIMIT = range(6)

# `cost` has the global terms that are known and `local` has none. `node` is NONE until the item is
# on a frontier. `explored` is 0 until it is in the forest, then its place there, from 1.
# `after` and `before` link the forest's items that start and end where this one does.
ITEM = np.dtype(
    [
        *((name, "i8") for name in ("cost", "local")),
        *(
            (name, "i4")
            for name in ("left", "right", "code", "node", "signature", "after", "before")
        ),
        *((name, "i2") for name in ("start", "end", "head", "category", "gold")),
        *(("form", "i1"), ("kind", "i1"), ("explored", "i4")),
    ],
    align=True,
)
_COUNTERS = "offset made size explored scored found first_pending pending bound refresh_at"
_OPTIONS = "max_forest max_nodes beam"
_STATE = np.dtype([(name, "i8") for name in f"{_COUNTERS} {_OPTIONS}".split()])


class Limits(NamedTuple):
    """When the search of one sentence gives up: items in the forest, made in all, and scored."""

    forest: int = 100_000
    agenda: int = 2_000_000
    nodes: int = 200_000


class Forest(NamedTuple):
    """One sentence's search.

    Attributes:
      state: One record of counters and options.
      items: ITEM records; `state.made` are in use.
      heap: The agenda; `state.size` keys are in use.
      lists: [tokens + 1, 2] The forest's latest item that starts, and that ends, at each place.
      chart: The heuristic's chart. It holds every parse whose tags cost at most `state.bound`.
      outside: [G] A lower bound on the cost of each signature's context in that chart.
    """

    state: np.ndarray
    items: np.ndarray
    heap: np.ndarray
    lists: np.ndarray
    chart: Chart
    outside: np.ndarray


class Requests(NamedTuple):
    """The frontier's arrays.

    Attributes:
      sizes: [2] How many nodes are scored, and how many there are.
      nodes: [room, NODE_FIELDS + 1] Each node's fields, then its item.
      costs: [room] The scored nodes' costs.
    """

    sizes: np.ndarray
    nodes: np.ndarray
    costs: np.ndarray


def grown(array: np.ndarray, size: int) -> np.ndarray:
    """A copy of `array` with `size` rows. The new rows are not set."""
    larger = np.empty((size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def costs_of(scores: np.ndarray) -> np.ndarray:
    """A scorer's log scores as costs. What is not a number costs the most."""
    return (np.fmin(-scores, MAX_PENALTY, dtype=np.float64) * SCALE + 0.5).astype(np.int64)


Outcome = TypeVar("Outcome")


class Frontier:
    """Runs many sentences' searches side by side, and scores what they all wait for at once."""

    def __init__(self, scorer: Scorer):
        self.scorer = scorer
        nodes = np.empty((0, NODE_FIELDS + 1), np.int32)
        self.requests = Requests(np.zeros(2, np.int64), nodes, np.empty(0, np.int64))

    @property
    def nodes(self) -> np.ndarray:
        """Every node so far, [K, NODE_FIELDS]."""
        return self.requests.nodes[: self.requests.sizes[1], :NODE_FIELDS]

    def make_room(self, searches: int) -> Requests:
        """The frontier's arrays, with room for the next requests of this many searches."""
        sizes, nodes, costs = self.requests
        if len(nodes) < (needed := (used := int(sizes[1])) + 2 * MAX_REQUESTS * searches):
            nodes, costs = grown(nodes[:used], 2 * needed), grown(costs[:used], 2 * needed)
            self.requests = Requests(sizes, nodes, costs)
        return self.requests

    def score(self) -> None:
        """Scores the nodes that have been requested."""
        sizes, nodes, costs = self.requests
        first, last = sizes.tolist()
        if last > first:
            costs[first:last] = costs_of(self.scorer(nodes[first:last, :NODE_FIELDS]))
            sizes[0] = last

    def run(self, searches: Iterable[Generator[None, None, Outcome]]) -> list[Outcome]:
        """The results of searches that yield whenever they wait for scores."""
        active, results = dict(enumerate(searches)), {}
        while active:
            self.make_room(len(active))
            for number, search in list(active.items()):
                try:
                    next(search)
                except StopIteration as finished:
                    results[number] = finished.value
                    del active[number]
            self.score()
        return [results[number] for number in range(len(results))]


@compiled
def plant(tags: Supertags, sentence: int, limits: Limits, beam: int) -> Forest:
    """A search that has every leaf as an item, and none on its agenda until `tighten`."""
    offset, end, leaves = tags.starts[sentence], tags.starts[sentence + 1], 0
    for token in range(offset, end):
        leaves += tags.counts[token]
    room = max(leaves, min(limits.agenda, 4 * leaves + 256))
    items, heap = np.empty(room, ITEM), np.empty(room, np.int64)
    lists = np.full((end - offset + 1, 2), NONE, np.int32)
    forest = Forest(np.zeros(1, _STATE), items, heap, lists, no_chart(), np.empty(0, np.int64))
    state = forest.state[0]
    state.offset, state.beam = offset, beam
    state.max_forest, state.max_nodes = limits.forest, limits.nodes
    _add_leaves(forest, tags)
    return forest


@compiled
def enlarge(forest: Forest, limits: Limits) -> tuple[Forest, bool]:
    """The forest with room for more items, and whether the limit allowed that."""
    room = min(4 * len(forest.items), limits.agenda, INDEX_MASK)
    if room <= len(forest.items):
        return forest, False
    items, heap = np.empty(room, ITEM), np.empty(room, np.int64)
    for index in range(len(forest.items)):
        items[index], heap[index] = forest.items[index], forest.heap[index]
    return Forest(forest.state, items, heap, forest.lists, forest.chart, forest.outside), True


@compiled
def with_chart(forest: Forest, chart: Chart, bound: int) -> Forest:
    """The forest with a new chart for its heuristic. `tighten` must follow."""
    forest.state[0].bound = bound
    for index in range(forest.state[0].made):
        forest.items[index].signature = _find(chart, forest.items[index])
    outside = np.empty(len(chart.keys), np.int64)
    return Forest(forest.state, forest.items, forest.heap, forest.lists, chart, outside)


@compiled
def tighten(forest: Forest) -> None:
    """Finds the best heuristic that the chart gives now, and puts the agenda in its order."""
    state, chart = forest.state[0], forest.chart
    inside = np.full(len(chart.keys), INFINITE, np.int64)
    unexplored = inside.copy()
    for index in range(state.made):
        item = forest.items[index]
        if item.signature != NONE:
            inside[item.signature] = min(inside[item.signature], item.cost)
            if not item.explored:
                unexplored[item.signature] = min(unexplored[item.signature], item.cost)
    inside_costs(chart.edges, inside, unexplored)
    outside_costs(chart.edges, chart.roots, inside, forest.outside)
    _schedule_all(forest)


@kernel
def _add_leaves(forest: Forest, tags: Supertags) -> None:
    state = forest.state[0]
    for token in range(len(forest.lists) - 1):
        for rank in range(tags.counts[state.offset + token]):
            item, tag = forest.items[state.made], tags.ids[state.offset + token, rank]
            item.cost = item.local = tags.costs[state.offset + token, rank]
            item.left = item.right = item.node = item.signature = item.gold = NONE
            item.start, item.end, item.head, item.explored = token, token + 1, token, 0
            item.code, item.category, item.form, item.kind = ~tag, tag, LEAF_FORM, LEAF_KIND
            state.made += 1


@kernel
def _find(chart: Chart, item: np.record) -> int:
    """The index of the item's signature in the chart, or NONE."""
    if len(chart.keys):
        key = signature(item.start, item.end, item.category, item.form)
        for at in range(chart.cells[item.start, item.end, 0], chart.cells[item.start, item.end, 1]):
            if chart.keys[at] == key:
                return at
    return NONE


@kernel
def _schedule_all(forest: Forest) -> None:
    state = forest.state[0]
    state.size = 0
    for index in range(state.made):
        if not forest.items[index].explored:
            schedule(forest, index)


@kernel
def priority(forest: Forest, index: int) -> int:
    """A lower bound on the cost of any parse that holds the item."""
    state, item = forest.state[0], forest.items[index]
    if state.beam:
        return min(item.cost, WIDTH_COST - 1) + (item.end - item.start) * WIDTH_COST
    outside = max(state.bound - item.local, 0)  # For the parses that the chart does not hold.
    if item.signature != NONE:
        outside = min(outside, forest.outside[item.signature])
    return item.cost + outside


@kernel
def schedule(forest: Forest, index: int) -> None:
    """Puts an item on the agenda."""
    state = forest.state[0]
    state.size = push(forest.heap, state.size, priority(forest, index), index)


@kernel
def peek(forest: Forest) -> tuple[int, int]:
    """The priority and index of the agenda's best item."""
    return forest.heap[0] >> INDEX_BITS, forest.heap[0] & INDEX_MASK


@kernel
def drop(forest: Forest) -> None:
    """Takes the best item off the agenda."""
    forest.state[0].size = pop(forest.heap, forest.state[0].size)


@kernel
def request(forest: Forest, requests: Requests, index: int) -> None:
    """Puts an item on the frontier."""
    state, items, item = forest.state[0], forest.items, forest.items[index]
    left = right = NONE
    split, dependent, tag_cost = item.start, item.head, 0
    if item.right != NONE:
        left, right, split = items[item.left].node, items[item.right].node, items[item.right].start
        dependent = items[item.left].head + items[item.right].head - item.head
    elif item.left != NONE:
        right = items[item.left].node
    else:
        tag_cost = item.local
    item.node = requests.sizes[1]
    row, offset = requests.nodes[item.node], state.offset
    row[0], row[1], row[2], row[3] = item.kind, item.category, left, right
    row[4], row[5], row[6] = offset + item.start, offset + item.end - 1, offset + split
    row[7], row[8], row[9], row[10] = offset + item.head, offset + dependent, tag_cost, index
    if not state.pending:
        state.first_pending = item.node
    state.pending += 1
    state.scored += 1
    requests.sizes[1] += 1


@kernel
def receive(forest: Forest, requests: Requests) -> None:
    """Adds the scores that have come to their items, which join the agenda again."""
    state = forest.state[0]
    if state.pending and state.first_pending < requests.sizes[0]:
        for node in range(state.first_pending, state.first_pending + state.pending):
            index = requests.nodes[node, NODE_FIELDS]
            forest.items[index].cost += requests.costs[node]
            schedule(forest, index)
        state.pending = 0


@kernel
def explore(rules: Rules, forest: Forest, index: int) -> bool:
    """Adds an item to the forest and makes its parents, which the caller schedules.

    Returns False, with nothing changed, if there is no room for them.
    """
    (first, made_by), kinds, forms, allowed, _, spans = rules
    state, items, lists = forest.state[0], forest.items, forest.lists
    item, made = items[index], state.made
    for side in range(3):  # Alone, with what follows, with what precedes.
        other = index if side == 0 else lists[item.end, 0] if side == 1 else lists[item.start, 1]
        while other != NONE:
            a, b = (other, index) if side == 2 else (index, other)
            left, right = items[a], items[b]
            other = NONE if side == 0 else right.after if side == 1 else left.before
            if len(spans) and not spans[left.start, right.end]:
                continue
            row = first[left.category, right.category if side else len(first)]
            while made_by[row, RULE] != END:
                category, code = made_by[row, RESULT], made_by[row, RULE]
                from_right = made_by[row, HEAD]
                row += 1
                if allowed[kinds[code], left.form, right.form] <= min(left.start, 1):
                    continue
                if made == len(items):
                    return False
                new, made = items[made], made + 1
                new.cost = left.cost + (right.cost if side else 0)
                new.local = left.local + (right.local if side else 0)
                new.left, new.right, new.node, new.gold = a, b if side else NONE, NONE, NONE
                new.code, new.category = code, category
                new.form, new.kind, new.explored = forms[code], kinds[code], 0
                new.start, new.end = left.start, right.end
                new.head = right.head if from_right else left.head
                new.signature = _find(forest.chart, new)
    item.after, item.before = lists[item.start, 0], lists[item.end, 1]
    lists[item.start, 0] = lists[item.end, 1] = index
    state.explored += 1
    item.explored, state.made = state.explored, made
    return True
