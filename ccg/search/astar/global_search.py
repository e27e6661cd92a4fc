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
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from ccg.search.astar.agenda import INFINITE, SCALE, Supertags, kernel, spell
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
)
from ccg.search.astar.local import Result
from ccg.search.astar.outside import NO_CHART, build_chart
from ccg.search.astar.rule_table import NONE, Rules

BEAM = "beam search is not exact"
_EVERYTHING = INFINITE // 2  # The bound of a chart that holds every parse.
_LOOKAHEAD = 32  # While it waits, a search of this many explored items may explore one more.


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
        frontier = Frontier(scorer)
        return frontier.run(
            self._search(rules, tags, sentence, frontier, fallback, trace)
            for sentence, fallback in enumerate(local)
        )

    def _search(
        self,
        rules: Rules,
        tags: Supertags,
        sentence: int,
        frontier: Frontier,
        fallback: Result,
        trace: list[np.ndarray] | None,
    ) -> Generator[None, None, Result]:
        if not fallback.complete:
            return fallback._replace(explored=0)
        forest = plant(tags, sentence, self.limits, beam=self.beam, lookahead=not self.beam)
        length, state = len(forest.lists) - 1, forest.state[0]
        goals = np.empty(self.nbest, np.int32)
        kept = np.zeros((length + 1, length + 1) if self.beam else (0, 0), np.int32)
        chart, bound, built = NO_CHART, 0, 0
        deepens = self.outside and not self.beam
        reach = floor = fallback.costs[0]
        dearest = int(tags.costs[slice(*tags.starts[sentence : sentence + 2])].max(axis=1).sum())
        outcome = NEEDS_BOUNDS
        while outcome not in (DONE, EXHAUSTED, AT_LIMIT):
            if outcome == WAITING:
                yield
            elif outcome == NEEDS_ROOM:
                if (larger := enlarge(forest, self.limits)) is None:
                    break
                forest = larger
            else:
                if reach >= _EVERYTHING:
                    break  # What is left on the agenda is part of no parse.
                if deepens and reach >= bound:
                    wanted = reach + max(round(self.depth * SCALE), (bound - floor) // 2, 1)
                    wanted = _EVERYTHING if wanted >= dearest else wanted
                    deeper = build_chart(rules, tags, sentence, wanted, self.max_edges)
                    deepens = deeper is not None
                    if deeper is not None:
                        chart, bound, built = deeper, wanted, built + deeper.entries
                forest = tighten(forest, chart, bound)
                again = state["explored"] + max(length, state["explored"] // 8)
                state["refresh_at"] = again if bound else INFINITE
            ceiling = bound if deepens else INFINITE
            outcome, reach = _advance(rules, forest, frontier.requests, goals, kept, ceiling)
        if trace is not None:
            items = forest.items[: state["made"]]
            trace.append(np.sort(items[items["explored"] > 0], order="explored"))
        effort: dict[str, Any] = {
            "explored": int(state["explored"]),
            "scored": int(state["scored"]),
            "chart": built,
        }
        if not state["found"]:
            cause = (
                "the beam held no parse" if outcome == EXHAUSTED else "a search limit was reached"
            )
            return fallback._replace(reason=f"{cause}; this is the local parse", **effort)
        goals = goals[: state["found"]]
        trees = [spell(forest.items, goal).tolist() for goal in goals.tolist()]
        costs = forest.items["cost"][goals].tolist()
        return Result(trees, costs, reason=BEAM if self.beam else "", **effort)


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
    ahead, horizon = state.lookahead * state.explored // _LOOKAHEAD, 0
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
