r"""Supertag-factored A* (Lewis and Steedman 2014): exact, with a dynamic program, and n-best.

A *signature* is a span, a category and a form. Subtrees of one signature are interchangeable, so
the chart keeps only the `nbest` cheapest of each.

>>> from ccg.categories import parse_category as c
>>> from ccg.search.astar.agenda import prune
>>> from ccg.search.astar.rule_table import RuleTable
>>> from ccg.syntax.grammar import CCGBANK
>>> table = RuleTable(CCGBANK, [c("NP"), c(r"S[dcl]\NP")])
>>> tags = prune(np.log([[0.9, 0.1], [0.6, 0.4]]), np.array([2]), beta=0, limit=2)
>>> [result] = local_search(table.rules, tags)
>>> [leaf.category for leaf in table.derivation(result.trees[0], ["Time", "flies"]).leaves()]
[NP, S[dcl]\NP]
"""

from typing import NamedTuple

import numpy as np

from ccg.search.astar.agenda import (
    INDEX_MASK,
    INFINITE,
    SCALE,
    Supertags,
    compiled,
    kernel,
    pop,
    push,
    signature,
    spell,
)
from ccg.search.astar.rule_table import JOIN, LEAF_FORM, NONE, Rules
from ccg.search.tables import END, HEAD, RESULT, RULE

FRAGMENT_COST = 10 * SCALE  # What each further piece of a partial analysis costs.
CLITIC_FACTOR = 10

FOUND, NO_PARSE, FULL = 0, 1, 2
REASONS = {FOUND: "", NO_PARSE: "the grammar derives no parse", FULL: "the chart is full"}

# `after` links the chart's items that start where this one does, and `before` those that end
# where it does. `rank` is a leaf's place among its word's tags until the item enters the chart,
# and then its place, from 1, among the items of its signature.
_ITEM = np.dtype(
    [
        ("cost", "i8"),
        *((name, "i4") for name in ("left", "right", "code", "slot", "after", "before", "rank")),
        *((name, "i2") for name in ("start", "end", "head", "category", "form")),
    ],
    align=True,
)
_SLOT = np.dtype([("key", "i8"), ("cost", "i8"), ("count", "i4")], align=True)


class Result(NamedTuple):
    """What a search found for one sentence.

    Attributes:
      trees: Each parse's codes, best first.
      costs: Their costs.
      explored: How many items entered the chart or forest.
      complete: False if the one tree only joins fragments.
      reason: Why the search gave up; empty if its best tree is certified optimal.
      scored: How many subtrees the global model scored.
      chart: How many signatures the global search built for its heuristic.
    """

    trees: list[list[int]]
    costs: list[int]
    explored: int
    complete: bool = True
    reason: str = ""
    scored: int = 0
    chart: int = 0


def local_search(
    rules: Rules,
    tags: Supertags,
    *,
    nbest: int = 1,
    unary_penalty: float = 0.1,
    attachment_penalty: float = 1e-5,
    clitics: np.ndarray | None = None,
    max_items: int = 2_000_000,
) -> list[Result]:
    """The best parses of each sentence, or a partial analysis where there is none.

    Args:
      rules: The compiled grammar.
      tags: The sentences' supertags.
      nbest: How many parses to find.
      unary_penalty: What each unary rule costs, in nats.
      attachment_penalty: What a binary rule costs for each token between its children's heads.
        It breaks ties in favour of low attachment. Heads are not part of a signature, so this
        term alone is minimised greedily.
      clitics: bool [N] The tokens that start with an apostrophe, which attach still lower.
      max_items: The most items on the agenda and chart of one sentence.
    """
    clitics = np.zeros(len(tags.counts), bool) if clitics is None else clitics
    penalties = round(unary_penalty * SCALE), round(attachment_penalty * SCALE)
    found = _search_all(rules, tags, clitics, nbest, *penalties, min(max_items, INDEX_MASK))
    codes, ends, costs, summary = (array.tolist() for array in found)
    results, first = [], 0
    for last, explored, outcome in summary:
        trees = [codes[ends[tree] : ends[tree + 1]] for tree in range(first, last)]
        results.append(Result(trees, costs[first:last], explored, not outcome, REASONS[outcome]))
        first = last
    return results


@compiled
def _search_all(
    rules: Rules,
    tags: Supertags,
    clitics: np.ndarray,
    nbest: int,
    unary: int,
    attachment: int,
    max_items: int,
) -> tuple:
    """All trees' codes end to end, where each ends, their costs, and a row for each sentence."""
    codes, ends, costs = [np.int32(0) for _ in range(0)], [0], [0 for _ in range(0)]
    summary = np.zeros((len(tags.starts) - 1, 3), np.int64)
    goals = np.empty(nbest, np.int32)
    items, heap, slots = np.empty(0, _ITEM), np.empty(0, np.int64), np.empty(0, _SLOT)
    for sentence in range(len(summary)):
        offset = tags.starts[sentence]
        length = tags.starts[sentence + 1] - offset
        room, limit = 64, max(max_items, 2 * length)
        while room < 8 * length * length:
            room *= 2
        while True:  # A small table stays in the cache. If it fills, start again with a larger.
            if len(items) < room:
                items, heap = np.empty(room, _ITEM), np.empty(room, np.int64)
                slots = np.zeros(2 * room, _SLOT)
            lists = np.full((length + 1, 2), NONE, np.int32)
            space = (items[: min(room, limit)], heap, slots[: 2 * room], lists, goals)
            found, made, explored, outcome = _search(
                rules, tags, clitics, offset, unary, attachment, *space
            )
            for index in range(made):
                slots[items[index].slot].key = 0
            if outcome != FULL or room >= limit:
                break
            room *= 4
        pieces, cost = (goals[:found], 0) if found else _cover(items, lists)
        for at, piece in enumerate(pieces):
            for code in spell(items, piece):
                codes.append(code)
            if at and not found:
                codes.append(np.int32(JOIN))
            if found or at == len(pieces) - 1:
                ends.append(len(codes))
                costs.append(items[piece].cost if found else cost)
        summary[sentence, 0], summary[sentence, 1] = len(costs), explored
        summary[sentence, 2] = FOUND if found else outcome
    return np.array(codes), np.array(ends), np.array(costs), summary


@kernel
def _claim(
    slots: np.ndarray, start: int, end: int, category: int, form: int, cost: int, nbest: int
) -> int:
    """The hash slot of a signature, or NONE if an item of this cost cannot be among its best."""
    key = signature(start, end, category, form)
    at = (key * 0x2545F4914F6CDD1D >> 36) & (len(slots) - 1)
    while slots[at].key != key:
        if not slots[at].key:
            slots[at].key, slots[at].cost, slots[at].count = key, cost, 0
            return at
        at = (at + 1) & (len(slots) - 1)
    if slots[at].count >= nbest or (nbest == 1 and slots[at].cost <= cost):
        return NONE
    slots[at].cost = cost
    return at


@kernel
def _add_leaf(
    tags: Supertags, offset: int, token: int, rank: int, item: np.record, slots: np.ndarray
) -> None:
    tag, cost = tags.ids[offset + token, rank], tags.costs[offset + token, rank]
    item.cost, item.left, item.right, item.code, item.rank = cost, NONE, NONE, ~tag, rank
    item.start, item.end, item.head = token, token + 1, token
    item.category, item.form = tag, LEAF_FORM
    item.slot = _claim(slots, token, token + 1, tag, LEAF_FORM, cost, 2)


@kernel
def _search(
    rules: Rules,
    tags: Supertags,
    clitics: np.ndarray,
    offset: int,
    unary: int,
    attachment: int,
    items: np.ndarray,
    heap: np.ndarray,
    slots: np.ndarray,
    lists: np.ndarray,
    goals: np.ndarray,
) -> tuple[int, int, int, int]:
    """Fills `goals`. Returns how many it found, made and explored, and the outcome."""
    (first, made_by), kinds, forms, allowed, roots, spans = rules
    length, nbest = len(lists) - 1, len(goals)
    size = made = explored = found = 0
    for token in range(length):  # A word's next tag joins the agenda when this one leaves it.
        _add_leaf(tags, offset, token, 0, items[made], slots)
        size, made = push(heap, size, 0, made), made + 1
    while size:
        index = heap[0] & INDEX_MASK
        size = pop(heap, size)
        item = items[index]
        if slots[item.slot].count >= nbest:
            continue
        next_tag = item.rank + 1
        slots[item.slot].count += 1
        item.rank = slots[item.slot].count
        item.after, item.before = lists[item.start, 0], lists[item.end, 1]
        lists[item.start, 0] = lists[item.end, 1] = index
        explored += 1
        if item.end - item.start == length and roots[item.category, item.form]:
            goals[found] = index
            found += 1
            if found == nbest:
                return found, made, explored, FOUND
        if item.left == NONE and next_tag < tags.counts[offset + item.start]:
            if made == len(items):
                return found, made, explored, FULL
            _add_leaf(tags, offset, item.start, next_tag, items[made], slots)
            size, made = push(heap, size, items[made].cost, made), made + 1
        for side in range(3):  # Alone, with what follows, with what precedes.
            other = (
                index if side == 0 else lists[item.end, 0] if side == 1 else lists[item.start, 1]
            )
            while other != NONE:
                a, b = (other, index) if side == 2 else (index, other)
                left, right = items[a], items[b]
                other = NONE if side == 0 else right.after if side == 1 else left.before
                row = first[left.category, right.category if side else len(first)]
                # The i-th and j-th best children have i * j pairs at least as good.
                if not row or (side and left.rank * right.rank > nbest):
                    continue
                if len(spans) and not spans[left.start, right.end]:
                    continue
                cost = item.cost + unary
                if side:
                    clitic = right.end - right.start == 1 and clitics[offset + right.start]
                    cost = attachment * (right.head - left.head) * (CLITIC_FACTOR if clitic else 1)
                    cost += left.cost + right.cost
                while made_by[row, RULE] != END:
                    category, code = made_by[row, RESULT], made_by[row, RULE]
                    from_right = made_by[row, HEAD]
                    row += 1
                    if allowed[kinds[code], left.form, right.form] <= min(left.start, 1):
                        continue
                    if made == len(items):
                        return found, made, explored, FULL
                    slot = _claim(slots, left.start, right.end, category, forms[code], cost, nbest)
                    if slot == NONE:
                        continue
                    new = items[made]
                    new.cost, new.left, new.right = cost, a, b if side else NONE
                    new.code, new.category, new.form = code, category, forms[code]
                    new.start, new.end, new.slot = left.start, right.end, slot
                    new.head = right.head if from_right else left.head
                    size, made = push(heap, size, cost, made), made + 1
    return found, made, explored, NO_PARSE


@compiled
def _cover(items: np.ndarray, lists: np.ndarray) -> tuple[np.ndarray, int]:
    """The cheapest row of chart items over the sentence, and its cost."""
    length = len(lists) - 1
    costs = np.full(length + 1, INFINITE, np.int64)
    chosen = np.empty(length + 1, np.int32)
    costs[length] = -FRAGMENT_COST
    for start in range(length - 1, -1, -1):
        chosen[start] = start  # The word's best tag, which a full chart may not have reached.
        costs[start] = costs[start + 1] + FRAGMENT_COST
        index = lists[start, 0]
        while index != NONE:
            cost = items[index].cost + FRAGMENT_COST + costs[items[index].end]
            if cost < costs[start]:
                costs[start], chosen[start] = cost, index
            index = items[index].after
    count = start = 0
    while start < length:
        chosen[count], start = chosen[start], items[chosen[start]].end
        count += 1
    return chosen[:count], costs[0]
