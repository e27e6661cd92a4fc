"""The one format in which CKY, shift-reduce and A* read a grammar's rules.

Searches never look at categories. A grammar numbers its categories, applies its rules to each one
and each pair ahead of time, and lists the results here. A search then only looks them up.

With 1 for `NP`, 2 for `VP` and 3 for `S`, this table has one rule, number 7, that makes an `S` of
an `NP` and a `VP`, and takes its head word from the right:

>>> tables = tabulate({(1, 2): [(3, 7, 1)]}, size=4)
>>> steps_of(tables, 1, 2), steps_of(tables, 2, 1)
([(3, 7, 1)], [])

Axes: C categories, N rows.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

RESULT, RULE, HEAD = range(3)  # The columns of `RuleTables.steps`.
ALONE = -1  # In place of the right child, for unary rules.
END = -1  # The rule of the row that ends a list of steps.


class RuleTables(NamedTuple):
    """What the rules make of each category and of each pair.

    Attributes:
      first: [C, C + 1] For a left and a right category, the first of their rows in `steps`. The
        last column, `ALONE`, is for unary rules. It is 0 where no rule applies.
      steps: [N, 3] The category that a step makes, its rule, and 1 if the right child holds the
        head word. A pair's steps follow each other, up to a row whose rule is `END`.
    """

    first: np.ndarray
    steps: np.ndarray


def tabulate(found: Mapping[tuple[int, int], Sequence[Sequence[int]]], size: int) -> RuleTables:
    """The tables of `size` categories, given the steps of each pair that has any."""
    end = 0, END, 0
    first, rows = np.zeros((size, size + 1), np.int32), list[Sequence[int]]([end, end])
    for pair, steps in found.items():
        first[pair] = len(rows)
        rows += [*steps, end]
    return RuleTables(first, np.array(rows, np.int32))


def steps_of(tables: RuleTables, left: int, right: int) -> list[tuple[int, int, int]]:
    """The steps of one pair, for code that is not compiled."""
    row, found = tables.first.item(left, right), []
    while (step := tuple(tables.steps[row].tolist()))[RULE] != END:
        found.append(step)
        row += 1
    return found
