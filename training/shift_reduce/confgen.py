"""CONFGEN: the configurations and actions of a sentence's correct trees, and batches of them.

Axes: N decisions, each a row of integers.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccg.lexicon import Entry
from ccg.search.shift_reduce.transitions import SHIFT, TREE_FIELDS, VISIBLE, Frontier
from ccg.search.tables import steps_of
from ccg.semantics.grammar import FIRST_UNARY, Action
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import Fields
from ccg.semantics.signs import NONE, RULES_PER_PAIR
from models.shift_reduce.form_embedding import NO_MEANING, MeaningGraph
from models.stage_one import Proposed
from training.amr.answers import NO_ANSWERS
from training.amr.induction.derive import find_proposal

_TREES = len(TREE_FIELDS) + 1  # The frontier's fields of a tree, then its meaning's node.
_ACTION = _TREES * VISIBLE + 3
_IS_TOKEN = np.array(
    [name in ("head", "start") for name in (*TREE_FIELDS, "node") for _ in range(VISIBLE)]
    + [True]
    + [False] * 5
)


class Decisions(NamedTuple):
    """Configurations and what to do in each; every field is [N].

    Attributes:
      nodes: [N, VISIBLE] The trees' logical forms, in a `MeaningGraph`.
      action: `SHIFT`, or the action's number less the number of shifts.
      proposal, template: What to shift.
    """

    frontier: Frontier
    nodes: np.ndarray
    action: np.ndarray
    proposal: np.ndarray
    template: np.ndarray

    @classmethod
    def unpack(cls, rows: np.ndarray) -> "Decisions":
        *trees, nodes = (rows[:, n * VISIBLE : (n + 1) * VISIBLE] for n in range(_TREES))
        position, remaining, after_unary, *chosen = rows[:, _TREES * VISIBLE :].T
        return cls(Frontier(*trees, position, remaining, after_unary > 0), nodes, *chosen)  # type: ignore[call-arg]


class Forest(NamedTuple):
    """A sentence's distinct decisions [N, columns], and each of its trees as indices of them.

    `actions` has the same trees as they were given. `answers` are a joint model's, for stage two.
    """

    sentence: Proposed
    actions: Sequence[Sequence[Action]]
    decisions: np.ndarray
    trees: list[np.ndarray]
    answers: np.ndarray = NO_ANSWERS


class _Tree(NamedTuple):
    sign: int = NONE
    head: int = 0
    concept: int = 0
    attached: int = 0
    start: int = 0
    node: int = NO_MEANING
    meaning: int = 0


def generate(
    sentence: Proposed,
    trees: Sequence[Sequence[Action]],
    inventory: Inventory,
    graph: MeaningGraph | None = None,
) -> Forest:
    """The decisions that build each tree. Trees share those that a scorer cannot tell apart."""
    tables, numbers, found = inventory.tables, dict[tuple[int, ...], int](), []
    for actions in trees:
        stack, at, after_unary, own = [_Tree()] * VISIBLE, 0, False, []
        for action in actions:
            columns = list(zip(*stack[: -VISIBLE - 1 : -1], strict=True))[:_TREES]
            seen = *itertools.chain(*columns), at, len(sentence.tokens) - at, after_unary
            after_unary = not isinstance(action, Entry) and action >= FIRST_UNARY
            if isinstance(action, Entry):
                proposal = find_proposal(sentence, at, action.lexeme)
                assert proposal is not None
                fields = Fields(*sentence.fields[at, proposal].tolist())
                chosen = SHIFT, proposal, inventory.template_ids[action.template]
                new = _Tree(
                    tables.lexical.item(chosen[2], fields.attribute), at, fields.concept, 0, at
                )
                at += fields.length
            elif after_unary:
                left, right = _Tree(), stack.pop()
                chosen = RULES_PER_PAIR + action - FIRST_UNARY, 0, 0
                new = right._replace(sign=tables.unary.item(right.sign, action - FIRST_UNARY))
            else:
                right, left = stack.pop(), stack.pop()
                steps = steps_of(tables.rules, left.sign, right.sign)
                chosen = [rule for _, rule, _ in steps].index(action), 0, 0
                sign, _, from_right = steps[chosen[0]]
                head, other = (right, left) if from_right else (left, right)
                new = _Tree(sign, head.head, head.concept, other.concept, left.start)
            if graph is not None:
                if isinstance(action, Entry):
                    meaning = graph.shift(action)
                else:
                    meaning = graph.reduce(
                        action, inventory.signs[new.sign], left.meaning, right.meaning
                    )
                new = new._replace(node=graph.meanings[meaning].node, meaning=meaning)
            stack.append(new)
            own.append(numbers.setdefault((*seen, *chosen), len(numbers)))
        found.append(np.array(own))
    return Forest(sentence, trees, np.array(list(numbers), np.int32), found)


def join(decisions: Sequence[np.ndarray], origins: Sequence[int]) -> np.ndarray:
    """The decisions of sentences that start at the tokens `origins`, as one array."""
    return np.vstack([own + at * _IS_TOKEN for own, at in zip(decisions, origins, strict=True)])


def arrange(
    decisions: Sequence[np.ndarray], origins: Sequence[int], tokens: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some sentences' decisions as arrays of one shape: `tokens` rows for shifts, then the rest.

    Yields the rows, and for each its index among all the decisions, or -1 for padding.
    """
    rows = join(decisions, origins)
    sizes = tokens, tokens * 5 // 4
    groups = np.flatnonzero(rows[:, _ACTION] == SHIFT), np.flatnonzero(rows[:, _ACTION] != SHIFT)
    for part in range(
        max(-(-len(group) // size) for group, size in zip(groups, sizes, strict=True))
    ):
        slices = [
            (group[part * size :][:size], size) for group, size in zip(groups, sizes, strict=True)
        ]
        index = np.concatenate(
            [np.pad(s, (0, size - len(s)), constant_values=-1) for s, size in slices]
        )
        yield rows[index].astype(np.int32), index
