r"""The training search of global A*: where does a wrong subtree outrank the best gold one?

A subtree is gold if it is part of the sentence's one oracle tree. Each time a wrong subtree is
explored while a gold one waits, the two are a *violation*, as large as their priorities differ.
Search needs no gradient: the loss is a weighted sum of the scores of the nodes that it records.

Here the oracle tree of "Time flies" is its two best tags and their step. A scorer that penalises
every node lets wrong leaves come first, so there is something to learn:

>>> from ccg.categories import parse_category as c
>>> from ccg.search.astar import agenda, rule_table
>>> from ccg.syntax.grammar import CCGBANK
>>> table = rule_table.RuleTable(CCGBANK, [c("NP"), c(r"S[dcl]\NP")])
>>> tags = agenda.prune(np.log([[0.9, 0.1], [0.4, 0.6]]), np.array([2]), beta=0, limit=2)
>>> step = table.rules.tables.steps[table.rules.tables.first[0, 1], 1]
>>> gold = np.array([(~0, 2, 0), (~1, 2, 1), (step, NONE, NONE)], GOLD)
>>> found = ViolationSearch()(table.rules, tags, lambda nodes: -np.ones(len(nodes)), [gold], [0])
>>> bool(found.loss > 0)
True
"""

import dataclasses
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from ccg.errors import CcgError
from ccg.search.astar.agenda import INFINITE, SCALE, Supertags, kernel
from ccg.search.astar.forest import (
    DONE,
    MAX_REQUESTS,
    NEEDS_ROOM,
    SPECULATION,
    WAITING,
    Forest,
    Frontier,
    Limits,
    Nodes,
    Requests,
    Scorer,
    drop,
    enlarge,
    explore,
    peek,
    plant,
    priority,
    receive,
    request,
    schedule,
    tighten,
    with_chart,
)
from ccg.search.astar.outside import Workspace, build_chart, workspace
from ccg.search.astar.rule_table import NONE, UNKNOWN_CODE, Rules

UPDATES = ("all", "max", "greedy")
PAST_FIRST_PARSE = round(np.log(1000) * SCALE)  # How far search goes on after a wrong parse.
_LOOKAHEAD = 16  # Wrong items that may be explored while others wait for their scores.

# One step of an oracle tree. `parent` is a step's index, and `token` is NONE except at a leaf.
GOLD = np.dtype([("code", "i4"), ("parent", "i4"), ("token", "i4")])
_VIOLATION = np.dtype([("wrong", "i8"), ("gold", "i8"), ("size", "i8")])
_PROGRESS = np.dtype(
    [(name, "i8") for name in ("seen", "waiting", "streak", "stop_at", "margin", "patience")]
)


class Violations(NamedTuple):
    """A batch's loss, which is a constant plus `weights` times the nodes' log scores.

    Attributes:
      nodes: [K, NODE_FIELDS] Every node that was scored.
      weights: [K] How often each is in a wrong subtree, less how often in a gold one.
      loss: The summed sizes of the violations, in nats.
      count: How many violations there were.
      explored: How many items were explored.
    """

    nodes: np.ndarray
    weights: np.ndarray
    loss: float
    count: int  # type: ignore[assignment]
    explored: int


@dataclasses.dataclass(frozen=True)
class ViolationSearch:
    """The options of the search. The defaults are the paper's.

    Attributes:
      update: Learn from `all` violations, the largest (`max`), or the first (`greedy`).
      limits: When to stop.
      margin: By how many nats a gold subtree must win.
      patience: If not 0, the best gold subtree is explored after this many violations in a row,
        so that one hard word cannot use up the limit.
      outside: If not 0, rank by the heuristic of `astar_outside`, from a chart this many nats deep.
      gold_weight: Adds this multiple of the gold nodes' costs to the loss, since whatever the best
        parse costs, decoding must explore every subtree that costs less.
      power: A sentence's violations are divided by their number to this power.
    """

    update: str = "all"
    limits: Limits = Limits(forest=2000)
    margin: float = 0.0
    patience: int = 0
    outside: float = 0.0
    gold_weight: float = 0.0
    power: float = 0.0

    def __post_init__(self) -> None:
        if self.update not in UPDATES:
            raise CcgError(f"unknown update {self.update!r}; choose from {', '.join(UPDATES)}")

    def __call__(
        self,
        rules: Rules,
        tags: Supertags,
        scorer: Scorer,
        gold: Sequence[np.ndarray],
        floors: Sequence[int],
    ) -> Violations:
        """Searches a batch.

        Args:
          rules: The compiled grammar.
          tags: The sentences' supertags.
          scorer: The global model, over the same sentences.
          gold: Each sentence's oracle tree, as GOLD records.
          floors: The cost of each sentence's best local parse.
        """
        frontier, space = Frontier(scorer), workspace(rules, self.limits.agenda)
        found = frontier.run(
            self._search(rules, tags, sentence, frontier, space, gold[sentence], floors[sentence])
            for sentence in range(len(gold))
        )
        nodes = frontier.nodes
        weights, loss, count = np.zeros(len(nodes)), 0, 0
        for violations, _, _ in found:
            if self.update == "max" and len(violations):
                violations = violations[[violations["size"].argmax()]]
            share = max(len(violations), 1) ** -self.power
            np.add.at(weights, violations["wrong"], share)
            np.add.at(weights, violations["gold"], -share)
            loss, count = loss + violations["size"].sum(), count + len(violations)
        columns = Nodes(*nodes.T)
        _hand_down(weights, columns.left, columns.right)
        weights[np.abs(weights) < 1e-9] = 0  # Shared subtrees cancel.
        for _, gold_nodes, _ in found:
            weights[gold_nodes] -= self.gold_weight
        return Violations(nodes, weights, loss / SCALE, count, sum(each[2] for each in found))

    def _search(
        self,
        rules: Rules,
        tags: Supertags,
        sentence: int,
        frontier: Frontier,
        space: Workspace,
        gold: np.ndarray,
        floor: int,
    ) -> Generator[None, None, tuple[np.ndarray, np.ndarray, int]]:
        """The violations, the gold nodes and the number of items explored."""
        forest = plant(tags, sentence, self.limits, 0)
        bound = floor + round(self.outside * SCALE)
        if self.outside and (chart := build_chart(rules, tags, sentence, bound, space)).entries:
            forest = with_chart(forest, chart, bound)
        tighten(forest)
        leaves = np.flatnonzero(gold["token"] != NONE)
        waiting = np.empty(len(gold), np.int32)
        violations = np.empty(1 if self.update == "greedy" else self.limits.forest, _VIOLATION)
        options = (
            0,
            0,
            0,
            INFINITE,
            round(self.margin * SCALE),
            self.patience or INFINITE,
        )
        progress = np.array([options], _PROGRESS)
        own = (gold, leaves, waiting, violations, progress)
        while (outcome := _advance(rules, forest, frontier.requests, *own)) != DONE:
            if outcome == WAITING:
                yield
                continue
            forest, has_room = enlarge(forest, self.limits)
            if not has_room:
                break
        state = forest.state[0]
        items = forest.items[: state["made"]]
        gold_nodes = items["node"][(items["gold"] != NONE) & (items["node"] != NONE)]
        return violations[: state["found"]], gold_nodes, int(state["explored"])


def forgive(tags: Supertags, gold: Sequence[np.ndarray], reach: float) -> Supertags:
    """The tags, where a word whose gold tag costs over `reach` nats has that tag alone.

    The global model cannot mend such errors, and their violations would drown those it can.
    """
    leaves = [
        steps["code"][steps["token"] != NONE] if len(steps) else np.full(length, UNKNOWN_CODE)
        for steps, length in zip(gold, tags.lengths, strict=True)
    ]
    codes = np.concatenate(leaves)
    listed = np.arange(tags.ids.shape[1]) < tags.counts[:, None]
    near = (listed & (tags.ids == ~codes[:, None]) & (tags.costs <= reach * SCALE)).any(axis=1)
    given, ids = ~near & (codes != UNKNOWN_CODE), tags.ids.copy()
    ids[given, 0] = ~codes[given]
    return tags._replace(ids=ids, counts=np.where(given, 1, tags.counts).astype(np.int32))


@kernel
def _hand_down(weights: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Adds each subtree's weight to all its nodes."""
    for node in range(len(weights) - 1, -1, -1):
        for child in (left[node], right[node]):
            if child != NONE:
                weights[child] += weights[node]


@kernel
def _gold_step(items: np.ndarray, index: int, gold: np.ndarray, leaves: np.ndarray) -> int:
    """The step of the oracle tree that an item is, or NONE."""
    item = items[index]
    if item.left == NONE:
        step = leaves[item.start]
    else:
        left = items[item.left].gold
        right = left if item.right == NONE else items[item.right].gold
        if left == NONE or right == NONE or gold[left].parent != gold[right].parent:
            return NONE
        step = gold[left].parent
    return step if step != NONE and gold[step].code == item.code else NONE


@kernel
def _advance(
    rules: Rules,
    forest: Forest,
    requests: Requests,
    gold: np.ndarray,
    leaves: np.ndarray,
    waiting: np.ndarray,
    violations: np.ndarray,
    counters: np.ndarray,
) -> int:
    """Searches until something is needed. Gold items are scored at once and kept in `waiting`."""
    receive(forest, requests)
    state, progress, items = forest.state[0], counters[0], forest.items
    horizon, gold_pending, ahead = 0, False, _LOOKAHEAD * (len(violations) > 1)
    while True:
        for index in range(progress.seen, state.made):
            items[index].gold = _gold_step(items, index, gold, leaves)
            if items[index].gold != NONE:
                waiting[progress.waiting], gold_pending = index, True
                progress.waiting += 1
                request(forest, requests, index)
        progress.seen = state.made
        full = state.explored >= state.max_forest or state.scored >= state.max_nodes
        if not progress.waiting or full or state.found == len(violations):
            return DONE
        rival, place = INFINITE, 0
        for at in range(progress.waiting):
            if priority(forest, waiting[at]) < rival:
                rival, place = priority(forest, waiting[at]), at
        rival += progress.margin
        best, index = INFINITE, NONE
        while state.size:  # Until the best wrong item is known to be scored, or to lose.
            best, index = peek(forest)
            if items[index].gold == NONE:
                if not state.pending:
                    horizon = best + SPECULATION
                if items[index].node != NONE or best > rival + gold_pending * SPECULATION:
                    break
                if state.pending >= MAX_REQUESTS or (best > horizon and not gold_pending):
                    break
                request(forest, requests, index)
            drop(forest)
            best = INFINITE
        wrong = best <= rival and progress.streak < progress.patience
        if state.pending:
            # Every wrong item that outranks the gold one is explored before it, in whatever order.
            if gold_pending or not (ahead and wrong) or items[index].node == NONE:
                return WAITING
            ahead -= 1
        if min(best, rival) > progress.stop_at:
            return WAITING if state.pending else DONE
        chosen, made = index if wrong else waiting[place], state.made
        if not explore(rules, forest, chosen):
            return NEEDS_ROOM
        if wrong:
            drop(forest)
            violation, item = violations[state.found], items[index]
            violation.wrong, violation.gold = item.node, items[waiting[place]].node
            violation.size = rival - best
            state.found += 1
            progress.streak += 1
            if item.end - item.start == len(leaves) and rules.roots[item.category, item.form]:
                progress.stop_at = min(progress.stop_at, best + PAST_FIRST_PARSE)
        else:
            progress.waiting, progress.streak = progress.waiting - 1, 0
            waiting[place] = waiting[progress.waiting]
        for parent in range(made, state.made):
            schedule(forest, parent)
