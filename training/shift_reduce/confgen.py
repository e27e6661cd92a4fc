"""CONFGEN (Misra and Artzi, 2016, section 4): the configurations that build a correct tree.

A *decision* is a configuration, as the scorer sees it, with the action to take there. Each is a row
of integers, and a tree is a list of such rows.

Axes: N decisions.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccg.search.shift_reduce.transitions import SHIFT, TREE_FIELDS, VISIBLE, Frontier
from ccg.semantics.grammar import Action, replay
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import Fields, Proposed
from ccg.semantics.signs import NONE
from models.shift_reduce.form_embedding import NO_MEANING, MeaningGraph
from training.shift_reduce.examples import NO_TARGETS, place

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


class Configurations(NamedTuple):
    """A sentence's correct trees as decisions.

    Attributes:
      actions: The trees as they were given.
      decisions: [N, columns] The distinct decisions of all of them.
      trees: For each tree, the indices of its decisions.
      targets: As in `Example`.
    """

    sentence: Proposed
    actions: Sequence[Sequence[Action]]
    decisions: np.ndarray
    trees: list[np.ndarray]
    targets: np.ndarray = NO_TARGETS


class _Tree(NamedTuple):
    sign: int = NONE
    head: int = 0
    concept: int = 0
    attached: int = 0
    start: int = 0
    node: int = NO_MEANING
    meaning: int = 0


def confgen(
    sentence: Proposed,
    trees: Sequence[Sequence[Action]],
    inventory: Inventory,
    graph: MeaningGraph | None = None,
) -> Configurations:
    """The decisions that build each tree. Trees share those that a scorer cannot tell apart.

    Given a `graph`, each decision also names the logical forms of its trees there.
    """
    numbers, found = dict[tuple[int, ...], int](), []
    for actions in trees:
        steps, proposals = zip(*place(replay(actions), sentence), strict=True)
        numbered = inventory.look_up(steps)
        assert numbered is not None, "a correct tree must be one that the search can find"
        made, own = [_Tree()] * (len(steps) + 1), []  # The last stands for no tree.
        top = second = third = -1
        at, after_unary = 0, False
        for (action, start, end, left, right, below), proposal, (sign, choice, from_right) in zip(
            steps, proposals, numbered, strict=True
        ):
            columns = list(zip(made[top], made[second], made[third], strict=True))[:_TREES]
            seen = *itertools.chain(*columns), at, len(sentence.tokens) - at, after_unary
            chosen = (SHIFT, proposal, choice) if right < 0 else (choice, 0, 0)
            own.append(numbers.setdefault((*seen, *chosen), len(numbers)))
            if right < 0:
                concept = Fields(*sentence.fields[start, proposal].tolist()).concept
                new = _Tree(sign, start, concept, 0, start)
            elif left < 0:
                new = made[right]._replace(sign=sign)
            else:
                head, other = (made[right], made[left]) if from_right else (made[left], made[right])
                new = _Tree(sign, head.head, head.concept, other.concept, start)
            if graph is not None:
                children = inventory.signs[sign], made[left].meaning, made[right].meaning
                meaning = graph.shift(action) if right < 0 else graph.reduce(action, *children)
                new = new._replace(node=graph.meanings[meaning].node, meaning=meaning)
            top, second, third = top + 1, below, steps[below].below if below >= 0 else -1
            made[top], at, after_unary = new, end, left < 0 <= right
        found.append(np.array(own))
    return Configurations(sentence, trees, np.array(list(numbers), np.int32), found)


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
