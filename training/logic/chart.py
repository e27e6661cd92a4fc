"""The gold-constrained chart: all the derivations of one sentence that give its own form.

An item is a phrase of the form over a span of tokens. A *step* makes an item from a word, or from a
unary rule's source, and the items of its arguments: first those on its right, then those on its
left. An *anchor* is a place for a step's word. A token that no anchor covers is silent, and has the
weight 1.

Axes: R steps, L anchors, P phrases.
"""

from typing import NamedTuple

import numba
import numpy as np

# Columns of steps. SOURCE is -1 unless the step is a unary rule. RIGHT counts arguments.
PHRASE, SOURCE, RIGHT, COUNT, ARGUMENTS = range(5)
STEP, START, END = range(3)  # Columns of anchors. A unary rule has one anchor, over no tokens.
_UNCHANGED, _ANY = range(2)  # Whether an item may have come straight from a unary rule.


class Chart(NamedTuple):
    """A step comes after those of its arguments, and the last one makes the whole form.

    Attributes:
      steps: [R, ARGUMENTS + 3]
      anchors: [L, 3] In the order of their steps.
      length: How many tokens the sentence has.
    """

    steps: np.ndarray
    anchors: np.ndarray
    length: int

    def keeping(self, kept: np.ndarray) -> "Chart":
        """The chart with the anchors of a mask [L] only, and with the steps that have one."""
        anchors = self.anchors[kept]
        used, anchors[:, STEP] = np.unique(anchors[:, STEP], return_inverse=True)
        return Chart(self.steps[used], anchors, self.length)


@numba.njit(cache=True)
def _take(
    before: np.ndarray, argument: np.ndarray, after: np.ndarray, is_right: bool, outside: tuple
) -> None:
    """Adds to `after` the items that take one more argument. With `outside` weights for the three
    tables, it passes those of `after` back to the other two instead."""
    size = len(before)
    for start in range(size):
        for end in range(start + 1, size):
            if before[start, end] == 0:
                continue
            for far in range(end + 1, size) if is_right else range(0, start):
                taken, made = ((end, far), (start, far)) if is_right else ((far, start), (far, end))
                if len(outside[0]):
                    outside[0][start, end] += outside[2][made] * argument[taken]
                    outside[1][taken] += outside[2][made] * before[start, end]
                else:
                    after[made] += before[start, end] * argument[taken]


@numba.njit(cache=True)
def _run(
    step: np.ndarray, anchors: np.ndarray, weights: np.ndarray, items: np.ndarray, made: np.ndarray
) -> None:
    """Fills `made` with a step's inside weights after each number of arguments."""
    made.fill(0.0)
    for number in range(len(anchors)):
        if step[SOURCE] >= 0:
            made[0] += weights[number] * items[_UNCHANGED, step[SOURCE]]
        else:  # Silent words join the anchor that follows them.
            for start in range(anchors[number, START] + 1):
                made[0, start, anchors[number, END]] += weights[number]
    none = made[0, :0]
    for at in range(step[COUNT]):
        argument = items[_ANY, step[ARGUMENTS + at]]
        _take(made[at], argument, made[at + 1], at < step[RIGHT], (none, none, none))


@numba.njit(cache=True)
def posteriors(chart: Chart, weights: np.ndarray) -> np.ndarray:
    """[L] The probability of each anchor among the derivations, by inside-outside."""
    steps, anchors, size = chart.steps, chart.anchors, chart.length + 1
    shares = np.zeros(len(anchors))
    if not len(steps):
        return shares
    whole, firsts = steps[-1, PHRASE], np.zeros(len(steps) + 1, np.int64)
    for number in range(len(anchors)):
        firsts[anchors[number, STEP] + 1] = number + 1
    items, outer = np.zeros((2, whole + 1, size, size)), np.zeros((2, whole + 1, size, size))
    made, back = np.zeros((4, size, size)), np.zeros((4, size, size))
    for number in range(len(steps)):
        step, first, last = steps[number], firsts[number], firsts[number + 1]
        _run(step, anchors[first:last], weights[first:last], items, made)
        for layer in range(step[SOURCE] >= 0 and step[COUNT] == 0, 2):
            items[layer, step[PHRASE]] += made[step[COUNT]]
    total = items[_UNCHANGED, whole, 0].sum()  # The root is a unary rule too.
    if total == 0:
        return shares
    outer[_UNCHANGED, whole, 0].fill(1 / total)
    for number in range(len(steps) - 1, -1, -1):
        step, first, last = steps[number], firsts[number], firsts[number + 1]
        _run(step, anchors[first:last], weights[first:last], items, made)
        back.fill(0.0)
        for layer in range(step[SOURCE] >= 0 and step[COUNT] == 0, 2):
            back[step[COUNT]] += outer[layer, step[PHRASE]]
        for at in range(step[COUNT] - 1, -1, -1):
            phrase = step[ARGUMENTS + at]
            outside = back[at], outer[_ANY, phrase], back[at + 1]
            _take(made[at], items[_ANY, phrase], made[at + 1], at < step[RIGHT], outside)
        for at in range(first, last):
            if step[SOURCE] >= 0:
                outer[_UNCHANGED, step[SOURCE]] += weights[at] * back[0]
                shares[at] = (made[0] * back[0]).sum()
            else:
                shares[at] = weights[at] * back[0, : anchors[at, START] + 1, anchors[at, END]].sum()
    return shares


class Tree(NamedTuple):
    """An anchor with its step's subtrees: a unary rule's source, if any, then its arguments."""

    score: float
    anchor: int
    children: tuple["Tree", ...]


def best_tree(chart: Chart, weights: np.ndarray) -> Tree | None:
    """The best derivation. Of two that tie, it is the one that branches to the left.

    This is plain Python, and meant for a chart that has been pruned.
    """
    items: dict[tuple[int, int], dict[tuple[int, int], Tree]] = {}

    def keep(table: dict[tuple[int, int], Tree], span: tuple[int, int], tree: Tree) -> None:
        if span not in table or tree.score > table[span].score:
            table[span] = tree

    scores, steps = np.log(weights).tolist(), chart.steps.tolist()
    for anchor, (number, *place) in enumerate(chart.anchors.tolist()):
        phrase, source, right, count, *arguments = steps[number]
        made = {tuple(place): Tree(scores[anchor], anchor, ())}
        if source >= 0:
            sources = items.get((_UNCHANGED, source), {}).items()
            made = {span: Tree(scores[anchor] + t.score, anchor, (t,)) for span, t in sources}
        for at, argument in enumerate(arguments[:count]):
            before, made = made, {}
            for span, tree in before.items():
                for other, child in items.get((_ANY, argument), {}).items():
                    first, second = (span, other) if at < right else (other, span)
                    if first[1] <= second[0]:
                        score = tree.score + child.score - 1e-6 * (second[1] - second[0])
                        keep(
                            made,
                            (first[0], second[1]),
                            Tree(score, anchor, (*tree.children, child)),
                        )
        for layer in range(source >= 0 and count == 0, 2):
            for span, tree in made.items():
                keep(items.setdefault((layer, phrase), {}), span, tree)
    return max(items.get((_UNCHANGED, steps[-1][PHRASE]), {}).values(), default=None)
