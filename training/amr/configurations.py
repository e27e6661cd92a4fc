"""CONFGEN: the configurations and actions of a sentence's correct trees, and batches of them.

Axes: N decisions, and `_COLUMNS` integers for each.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccg.amr.inventory import Inventory
from ccg.amr.proposals import Fields
from ccg.lexicon import Entry
from ccg.search.shift_reduce import SHIFT, VISIBLE, Frontier
from ccg.search.tables import NONE, RULES_PER_PAIR
from ccg.semantic_grammar import FIRST_UNARY, Action
from models.amr.stage_one import Proposed
from training.amr.induction import find_proposal

_COLUMNS = 4 * VISIBLE + 6
_ACTION = _COLUMNS - 3
# The columns that count tokens: the heads, the starts and the position.
_IS_TOKEN = np.isin(np.arange(_COLUMNS), [*range(VISIBLE, 2 * VISIBLE), *range(3 * VISIBLE, 4 * VISIBLE + 1)])


class Decisions(NamedTuple):
    """Configurations and what to do in each; every field is [N].

    Attributes:
      action: `SHIFT`, or the action's number less the number of shifts.
      proposal, template: What to shift.
    """

    frontier: Frontier
    action: np.ndarray
    proposal: np.ndarray
    template: np.ndarray

    @classmethod
    def unpack(cls, rows: np.ndarray) -> "Decisions":
        stack = (rows[:, n * VISIBLE : (n + 1) * VISIBLE] for n in range(4))
        position, remaining, after_unary, *chosen = rows[:, 4 * VISIBLE :].T
        return cls(Frontier(*stack, position, remaining, after_unary > 0), *chosen)  # type: ignore[call-arg]


class Forest(NamedTuple):
    """A sentence's distinct decisions [N, columns], and each of its trees as indices of them."""

    sentence: Proposed
    decisions: np.ndarray
    trees: list[np.ndarray]


def generate(sentence: Proposed, trees: Sequence[Sequence[Action]], inventory: Inventory) -> Forest:
    """The decisions that build each tree. Trees share the decisions that a scorer cannot tell apart."""
    tables, numbers, found = inventory.tables, dict[tuple[int, ...], int](), []
    for actions in trees:
        stack, at, after_unary, own = [(NONE, 0, 0, 0)] * VISIBLE, 0, False, []
        for action in actions:
            visible = [x for column in zip(*stack[: -VISIBLE - 1 : -1], strict=True) for x in column]
            seen = *visible, at, len(sentence.tokens) - at, after_unary
            if isinstance(action, Entry):
                proposal = find_proposal(sentence, at, action.lexeme)
                assert proposal is not None
                template, fields = inventory.template_ids[action.template], Fields(*sentence.fields[at, proposal])
                chosen = SHIFT, proposal, template
                stack.append((tables.lexical[template, fields.attribute], at, fields.concept, at))
                at += fields.length
            elif action >= FIRST_UNARY:
                sign, *rest = stack.pop()
                chosen = RULES_PER_PAIR + action - FIRST_UNARY, 0, 0
                stack.append((tables.unary[sign, action - FIRST_UNARY], *rest))  # type: ignore[arg-type]
            else:
                right, left = stack.pop(), stack.pop()
                options = tables.binary[left[0], right[0]].tolist()
                option = [packed >> 1 & 15 for packed in options].index(action)
                chosen = option, 0, 0
                _, head, concept, _ = right if options[option] & 1 else left
                stack.append((options[option] >> 5, head, concept, left[3]))
            after_unary = not isinstance(action, Entry) and action >= FIRST_UNARY
            own.append(numbers.setdefault((*seen, *chosen), len(numbers)))
        found.append(np.array(own))
    return Forest(sentence, np.array(list(numbers), np.int32), found)


def arrange(
    decisions: Sequence[np.ndarray], origins: Sequence[int], tokens: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some sentences' decisions as arrays of one shape: `tokens` rows for shifts, then the rest.

    Yields the rows, and for each its index among all the decisions, or -1 for padding.
    """
    rows = np.vstack([own + origin * _IS_TOKEN for own, origin in zip(decisions, origins, strict=True)])
    sizes = tokens, tokens * 5 // 4
    groups = np.flatnonzero(rows[:, _ACTION] == SHIFT), np.flatnonzero(rows[:, _ACTION] != SHIFT)
    for part in range(max(-(-len(group) // size) for group, size in zip(groups, sizes, strict=True))):
        slices = [(group[part * size :][:size], size) for group, size in zip(groups, sizes, strict=True)]
        index = np.concatenate([np.pad(s, (0, size - len(s)), constant_values=-1) for s, size in slices])
        yield rows[index].astype(np.int32), index
