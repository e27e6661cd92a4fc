"""Finds the mapping between two graphs' variables under which they share the most triples.

A *cell* is one of our variables with one of theirs. A concept or an attribute matches if one cell
is in the mapping, so these alone would be an assignment problem. A relation needs two cells, one
at each end. Lagrangian relaxation (Klau 2009) splits each relation's point between its two cells
and solves the assignment problem, which gives a mapping and a bound that no mapping can exceed. It
then moves credit towards the ends that were left out, and repeats until a mapping meets the bound.
Where none does, the smatch package's hill climbing goes on from the best one.

Here only the relations tell the two `boy` nodes apart:

>>> concepts = [(0, "see"), (1, "boy"), (2, "boy")]
>>> ours = Triples(3, concepts, [("arg0", 0, 1), ("arg1", 0, 2)])
>>> theirs = Triples(3, concepts, [("arg0", 0, 2), ("arg1", 0, 1)])
>>> best_mapping(ours, theirs)
([0, 2, 1], 5)

Axes: N our variables, M theirs, C = N * M cells, R a graph's relations, P pairs of relations
with the same role, E = 2 * P ends of those pairs, G groups of ends.
"""

import collections
import threading
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import smatch
from scipy.optimize import linear_sum_assignment

ROUNDS, QUICK_ROUNDS = 100, 20  # Of the relaxation.
MAX_WORK = 20_000_000  # Rounds times cells and ends, which leaves a huge graph fewer rounds.
MAX_CLIMB = 250  # Variables. A step of the package's search takes time cubic in their number.

_PACKAGE = threading.Lock()  # The package keeps a cache in a global.


class Triples(NamedTuple):
    """A graph whose variables are numbered from 0 to `size`.

    Attributes:
      labels: The distinct triples about one variable, such as its concept: (variable, what).
      relations: The distinct triples about two different variables: (role, source, target).
    """

    size: int
    labels: list[tuple[int, Hashable]]
    relations: list[tuple[str, int, int]]

    @property
    def total(self) -> int:
        return len(self.labels) + len(self.relations)


def _numbered(items: Iterable[Hashable]) -> list[int]:
    """A number for each item, from 0 in order of appearance; equal items get the same one."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(item, len(numbers)) for item in items]


def _equal_pairs(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> tuple[np.ndarray, ...]:
    """The indices of each pair of equal items, one from each list."""
    numbers = np.array(_numbered([*ours, *theirs]))
    return np.nonzero(numbers[: len(ours), None] == numbers[len(ours) :])


def _ends(triples: Triples) -> tuple[np.ndarray, np.ndarray]:
    """For both ends of each relation [2, R], the variable there and its number of rivals.

    Rivals are the relations with the same role that have that variable at that end.
    """
    sides = [[(r[0], r[side]) for r in triples.relations] for side in (1, 2)]
    rivals = [list(map(collections.Counter(side).__getitem__, side)) for side in sides]
    return np.array([[v for _, v in side] for side in sides], int), np.array(rivals, int)


class _Problem:
    """What each cell of two graphs can earn.

    Attributes:
      points: [N, M] The labels that a cell matches.
      cells: [E] The cell at each end of each pair of relations.
      other: [E] The other end of the same pair.
      group: [E] Ends are sorted into groups that share a cell and a relation. A relation matches
        only once, so only the best end of a group earns anything.
      starts: [G] Each group's first end.
    """

    def __init__(self, ours: Triples, theirs: Triples):
        self.shape = ours.size, theirs.size
        (a, a_labels), (b, b_labels) = (zip(*t.labels, strict=True) for t in (ours, theirs))
        x, y = _equal_pairs(a_labels, b_labels)
        self.points = self.per_cell(np.array(a)[x] * theirs.size + np.array(b)[y])

        x, y = _equal_pairs(*([r[0] for r in t.relations] for t in (ours, theirs)))  # [P]
        (a_ends, a_rivals), (b_ends, b_rivals) = _ends(ours), _ends(theirs)
        cells = a_ends[:, x] * theirs.size + b_ends[:, y]  # [2, P]
        # Grouping by the graph with fewer rival relations gives the tighter bound.
        relation = np.where(a_rivals[:, x] <= b_rivals[:, y], x, len(ours.relations) + y)
        keys = (cells * (len(ours.relations) + len(theirs.relations)) + relation).ravel()
        order = np.argsort(keys)
        self.cells, keys = cells.ravel()[order], keys[order]
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        self.other = place[order - len(x)]
        first = np.ones(len(keys), bool)
        first[1:] = keys[1:] != keys[:-1]
        self.group, self.starts = np.cumsum(first) - 1, np.flatnonzero(first)

    def per_cell(self, cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """[N, M] The sum of the weights in each cell."""
        return np.bincount(cells, weights, self.shape[0] * self.shape[1]).reshape(self.shape)

    def assign(self, worth: np.ndarray) -> np.ndarray:
        """The one-to-one choice of cells that is worth the most, as a mask [N, M]."""
        chosen = np.zeros(self.shape, bool)
        chosen[linear_sum_assignment(worth, maximize=True)] = True
        return chosen

    def matched(self, chosen: np.ndarray) -> int:
        """How many triples the chosen cells [N, M] match."""
        ends = chosen.ravel()[self.cells]
        return int(self.points[chosen].sum() + np.count_nonzero(ends & ends[self.other]) // 2)

    def improve(self, chosen: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """Chooses every cell again, as if its neighbours stayed. `worth` [N, M] settles ties."""
        partners = self.per_cell(self.cells[chosen.ravel()[self.cells][self.other]])
        return self.assign(self.points + partners + 0.5 * worth)


def _relax(
    problem: _Problem, best: np.ndarray, most: int, rounds: int
) -> tuple[np.ndarray, int, bool]:
    """The best cells found [N, M], their matches, and whether no mapping has more."""
    matched, bound = problem.matched(best), float(most)
    credit = np.full(len(problem.cells), 0.5)  # [E] The two ends of a pair always sum to 1.
    group_cells = problem.cells[problem.starts]
    for _ in range(min(rounds, MAX_WORK // (len(credit) + best.size))):
        if bound < matched + 1 - 1e-6:
            break
        earned = np.maximum(np.maximum.reduceat(credit, problem.starts), 0)  # [G]
        worth = problem.points + problem.per_cell(group_cells, earned)  # [N, M]
        chosen = problem.assign(worth)
        total = worth[chosen].sum()
        bound = min(bound, total)
        found = problem.improve(chosen, worth)
        if (count := problem.matched(found)) > matched:
            best, matched = found, count
        used = chosen.ravel()[problem.cells] & (credit == earned[problem.group])  # [E]
        share = used / np.maximum(np.add.reduceat(used, problem.starts), 1)[problem.group]
        slope = share - share[problem.other]
        if not (norm := slope @ slope):
            break
        credit -= (total - matched) / norm * slope
    return best, matched, bound < matched + 1 - 1e-6


def _isomorphism(ours: Triples, theirs: Triples) -> list[int] | None:
    """A mapping that matches every triple, if colour refinement finds one.

    Variables get one colour while their labels and their neighbours' colours are equal. Where
    symmetry leaves a choice, which the relaxation is bad at making, the first two are paired.
    """
    if (ours.size, ours.total) != (theirs.size, theirs.total):
        return None
    size = ours.size  # Their variables are numbered after ours.
    labels: list[set] = [set() for _ in range(2 * size)]
    links: list[list[tuple[str, bool, int]]] = [[] for _ in range(2 * size)]
    for shift, triples in (0, ours), (size, theirs):
        for variable, label in triples.labels:
            labels[shift + variable].add(label)
        for role, source, target in triples.relations:
            links[shift + source].append((role, True, shift + target))
            links[shift + target].append((role, False, shift + source))
    colours = _numbered(map(frozenset, labels))
    while sorted(colours[:size]) == sorted(colours[size:]):
        finer = _numbered(
            (colour, *sorted((role, outward, colours[other]) for role, outward, other in near))
            for colour, near in zip(colours, links, strict=True)
        )
        if finer == colours:
            if max(colours) == size - 1:
                return [colours.index(colour, size) - size for colour in colours[:size]]
            [(shared, _)] = collections.Counter(colours).most_common(1)
            finer[colours.index(shared)] = finer[colours.index(shared, size)] = -1
        colours = finer
    return None


class _Forgetful(dict):
    """Replaces the package's cache, which keeps every mapping tried and can fill gigabytes."""

    def __setitem__(self, key: object, value: object) -> None:
        pass


def _climb(
    ours: Triples, theirs: Triples, mapping: list[int], matched: int
) -> tuple[list[int], int]:
    """The smatch package's hill climbing, from a mapping that has `matched` triples."""
    parts = []
    for triples in ours, theirs:
        variables = [("instance", f"v{at}", "") for at in range(triples.size)]
        labels = [("label", f"v{at}", repr(label)) for at, label in triples.labels]
        parts += [variables, labels, [(r, f"v{s}", f"v{t}") for r, s, t in triples.relations]]
    candidates, weights = smatch.compute_pool(*parts, "v", "v", doinstance=False)
    with _PACKAGE:
        cache, smatch.match_triple_dict = smatch.match_triple_dict, _Forgetful()
        try:
            while True:
                gain, moved = smatch.get_best_gain(
                    mapping, candidates, weights, theirs.size, matched
                )
                if gain <= 0:
                    return mapping, matched
                mapping, matched = moved, matched + gain
        finally:
            smatch.match_triple_dict = cache


def best_mapping(
    ours: Triples, theirs: Triples, start: Sequence[int] | None = None, *, quick: bool = False
) -> tuple[list[int], int]:
    """Their variable for each of ours, or -1 for none, and how many triples that matches.

    Args:
      ours: One graph.
      theirs: The other.
      start: A mapping to improve on; by default, of the variables in order.
      quick: Run fewer rounds, and do not climb.
    """
    problem = _Problem(ours, theirs)
    first = np.array(range(ours.size) if start is None else start)[:, None] == np.arange(
        theirs.size
    )
    rounds = QUICK_ROUNDS if quick else ROUNDS
    chosen, matched, proved = _relax(problem, first, min(ours.total, theirs.total), rounds)
    mapping = np.where(chosen.any(1), chosen.argmax(1), -1).tolist()
    if not proved and (same := _isomorphism(ours, theirs)):
        return same, ours.total
    if proved or quick or max(problem.shape) > MAX_CLIMB:
        return mapping, matched
    return _climb(ours, theirs, mapping, matched)
