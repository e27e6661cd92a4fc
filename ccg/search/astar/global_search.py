r"""Global A* (Lee, Lewis and Zettlemoyer 2016): exact search under a model of whole subtrees.

A parse scores the sum of its tags' log probabilities and of a term for each subtree. No term is
positive, so a bound on the local score bounds the whole, and the first parse explored is optimal.

Here every subtree loses one nat. "Time flies" has three, and both its words have their best tag:

>>> from ccg.categories import parse_category as c
>>> from ccg.search.astar import agenda, local, rule_table
>>> from ccg.syntax.grammar import CCGBANK
>>> table = rule_table.RuleTable(CCGBANK, [c("NP"), c(r"S[dcl]\NP")])
>>> tags = agenda.prune(np.log([[0.9, 0.1], [0.4, 0.6]]), np.array([2]), beta=0, limit=2)
>>> def scorer(nodes):
...     return -np.ones(len(nodes))
>>> [result] = GlobalSearch()(table.rules, tags, scorer, local.local_search(table.rules, tags))
>>> result.costs[0] / SCALE, result.reason
(3.0, '')
"""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import typed

from ccg.search.astar.agenda import INFINITE, SCALE, Supertags, compiled, kernel, spell
from ccg.search.astar.forest import (
    AT_LIMIT,
    DONE,
    EXHAUSTED,
    MAX_REQUESTS,
    NEEDS_BOUNDS,
    NEEDS_ROOM,
    SPECULATION,
    WAITING,
    Forest,
    Frontier,
    Limits,
    Requests,
    Scorer,
    drop,
    enlarge,
    explore,
    peek,
    plant,
    receive,
    request,
    schedule,
    tighten,
    with_chart,
)
from ccg.search.astar.local import Result
from ccg.search.astar.outside import Workspace, build_chart, workspace
from ccg.search.astar.rule_table import NONE, Rules

BEAM = "beam search is not exact"
_EVERYTHING = INFINITE // 2  # The bound of a chart that holds every parse.
_LOOKAHEAD = 32  # While it waits, a search of this many explored items may explore one more.

# Where each sentence's search stands. `outcome` is why it last stopped. Its best local parse costs
# `floor`, and the dearest row of its tags `dearest`. `deepens` is whether its chart may still grow,
# and `built` counts the signatures that its charts took.
_PROGRESS = np.dtype([(name, "i8") for name in ("outcome", "floor", "dearest", "deepens", "built")])


class _Batch(NamedTuple):
    """The searches of S sentences, but for their forests.

    Attributes:
      progress: [S] _PROGRESS records.
      goals: [S, nbest] The items that are whole parses, best first.
      kept: [S, T + 1, T + 1] How many subtrees of each span a beam holds; empty without a beam.
      limits: `GlobalSearch.limits`.
      depth: `GlobalSearch.depth`, as a cost.
      space: Where the charts are built.
    """

    progress: np.ndarray
    goals: np.ndarray
    kept: np.ndarray
    limits: Limits
    depth: int
    space: Workspace


@dataclasses.dataclass(frozen=True)
class GlobalSearch:
    """The options of the search.

    Attributes:
      limits: When to give up.
      outside: Use the heuristic of `ccg.search.astar.outside`; otherwise the paper's.
      depth: By how many nats that heuristic's chart reaches beyond the best open priority.
      max_edges: The chart stops growing at this size.
      nbest: How many parses to find.
      beam: If not 0, search as CKY does instead, and keep this many subtrees of each span.
    """

    limits: Limits = Limits()
    outside: bool = True
    depth: float = 3.0
    max_edges: int = 2_000_000
    nbest: int = 1
    beam: int = 0

    def __call__(
        self,
        rules: Rules,
        tags: Supertags,
        scorer: Scorer,
        local: Sequence[Result],
        trace: list[np.ndarray] | None = None,
    ) -> list[Result]:
        """The best parses of each sentence.

        Args:
          rules: The compiled grammar.
          tags: The sentences' supertags.
          scorer: The global model, over the same sentences.
          local: The local parser's results. Where this search gives up they are the answer, with
            the reason.
          trace: Receives the ITEM records of each search's forest, in the order explored.
        """
        batch, frontier = self._start(rules, tags, local), Frontier(scorer)
        forests, waiting = _plant_all(tags, self.limits, self.beam), len(local)
        while waiting := _resume_all(rules, tags, batch, forests, frontier.make_room(waiting)):
            frontier.score()
        results = []
        for sentence, fallback in enumerate(local):
            [state], items = _contents(forests, sentence)
            if trace is not None and fallback.complete:
                made = items[: state["made"]]
                trace.append(np.sort(made[made["explored"] > 0], order="explored"))
            goals = batch.goals[sentence, : state["found"]].tolist()
            results.append(self._result(items, goals, state, batch.progress[sentence], fallback))
        return results

    def _start(self, rules: Rules, tags: Supertags, local: Sequence[Result]) -> _Batch:
        progress = np.zeros(len(local), _PROGRESS)
        progress["outcome"] = [NEEDS_BOUNDS if result.complete else DONE for result in local]
        progress["floor"] = [result.costs[0] for result in local]
        dearest = tags.costs.max(axis=1).astype(np.int64)
        progress["dearest"] = np.add.reduceat(dearest, tags.starts[:-1])
        progress["deepens"] = self.outside and not self.beam
        places = tags.lengths.max(initial=0) + 1 if self.beam else 0
        kept = np.zeros((len(local), places, places), np.int32)
        goals, depth = np.empty((len(local), self.nbest), np.int32), round(self.depth * SCALE)
        return _Batch(progress, goals, kept, self.limits, depth, workspace(rules, self.max_edges))

    def _result(
        self, items: np.ndarray, goals: list[int], state: Any, progress: Any, fallback: Result
    ) -> Result:
        if not fallback.complete:
            return fallback._replace(explored=0)
        effort: dict[str, Any] = {
            "explored": int(state["explored"]),
            "scored": int(state["scored"]),
            "chart": int(progress["built"]),
        }
        if not goals:
            is_exhausted = progress["outcome"] == EXHAUSTED
            cause = "the beam held no parse" if is_exhausted else "a search limit was reached"
            return fallback._replace(reason=f"{cause}; this is the local parse", **effort)
        trees = [spell(items, goal).tolist() for goal in goals]
        costs = [int(items[goal]["cost"]) for goal in goals]
        return Result(trees, costs, reason=BEAM if self.beam else "", **effort)


# Python only passes the list of forests on: to index it there would compile code in every process.
@compiled
def _plant_all(tags: Supertags, limits: Limits, beam: int) -> list[Forest]:
    forests: Any = typed.List()
    for sentence in range(len(tags.starts) - 1):
        forests.append(plant(tags, sentence, limits, beam))
    return forests


@compiled
def _contents(forests: list[Forest], sentence: int) -> tuple[np.ndarray, np.ndarray]:
    return forests[sentence].state, forests[sentence].items


@compiled
def _resume_all(
    rules: Rules, tags: Supertags, batch: _Batch, forests: list[Forest], requests: Requests
) -> int:
    """Runs each search until it ends or waits for scores. Returns how many wait."""
    waiting = 0
    for sentence in range(len(forests)):
        progress = batch.progress[sentence]
        if progress.outcome == WAITING or progress.outcome == NEEDS_BOUNDS:
            forests[sentence] = _resume(rules, tags, batch, sentence, forests[sentence], requests)
            waiting += progress.outcome == WAITING
    return waiting


@compiled
def _resume(
    rules: Rules, tags: Supertags, batch: _Batch, sentence: int, forest: Forest, requests: Requests
) -> Forest:
    """Runs one search, and gives it the room and the bounds that it asks for."""
    progress, state = batch.progress[sentence], forest.state[0]
    goals, kept = batch.goals[sentence], batch.kept[sentence]
    reach = progress.floor  # The best priority that the search saw last.
    while True:
        if progress.outcome == NEEDS_ROOM:
            forest, has_room = enlarge(forest, batch.limits)
            if not has_room:
                break
        elif progress.outcome == NEEDS_BOUNDS:
            if reach >= _EVERYTHING:
                break  # What is left on the agenda is part of no parse.
            if progress.deepens and reach >= state.bound:
                bound = reach + max(batch.depth, (state.bound - progress.floor) // 2, 1)
                bound = _EVERYTHING if bound >= progress.dearest else bound
                chart = build_chart(rules, tags, sentence, bound, batch.space)
                progress.deepens, progress.built = chart.entries > 0, progress.built + chart.entries
                if progress.deepens:
                    forest = with_chart(forest, chart, bound)
            tighten(forest)
            again = state.explored + max(len(forest.lists) - 1, state.explored // 8)
            state.refresh_at = again if state.bound else INFINITE
        ceiling = state.bound if progress.deepens else INFINITE
        progress.outcome, reach = _advance(rules, forest, requests, goals, kept, ceiling)
        if progress.outcome != NEEDS_ROOM and progress.outcome != NEEDS_BOUNDS:
            return forest
    progress.outcome = AT_LIMIT
    return forest


@kernel
def _advance(
    rules: Rules,
    forest: Forest,
    requests: Requests,
    goals: np.ndarray,
    kept: np.ndarray,
    ceiling: int,
) -> tuple[int, int]:
    """Searches until something is needed. Returns what, and the best priority that it saw last."""
    receive(forest, requests)
    state, length = forest.state[0], len(forest.lists) - 1
    ahead, horizon = 0 if state.beam else state.explored // _LOOKAHEAD, 0
    while state.size:
        best, index = peek(forest)
        item = forest.items[index]
        whole = item.end - item.start == length
        if state.beam and not whole and kept[item.start, item.end] >= state.beam:
            drop(forest)
            continue
        goal = whole and rules.roots[item.category, item.form]
        if not state.pending:
            horizon = min(best + SPECULATION, ceiling)
            if (best >= ceiling or state.explored >= state.refresh_at) and not goal:
                return NEEDS_BOUNDS, best
        elif best >= horizon or state.pending >= MAX_REQUESTS:
            break
        if item.node == NONE:
            if state.scored >= state.max_nodes:
                return AT_LIMIT, best
            drop(forest)
            request(forest, requests, index)
            continue
        if state.pending:  # A pending item may outrank this one, which then cannot be the answer.
            if goal or not ahead:
                break
            ahead -= 1
        if state.explored >= state.max_forest:
            return AT_LIMIT, best
        made = state.made
        if not explore(rules, forest, index):
            return NEEDS_ROOM, best
        drop(forest)
        for parent in range(made, state.made):
            schedule(forest, parent)
        if state.beam:
            kept[item.start, item.end] += 1
        if goal:
            goals[state.found] = index
            state.found += 1
            if state.found == len(goals):
                return DONE, best
    return (WAITING if state.pending else EXHAUSTED), 0
