"""Stage two settles the roles, references and name types that stage one leaves open.

Given an underspecified graph, its decisions are independent, so `p(z | u, x)` is their product.

Axes: R rows of `models.amr.placeholders`, C choices.
"""

import abc
import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.amr.graph import Edge, Node, invert
from ccg.amr.resolution import Resolution
from ccg.result import Sentence
from ccg.semantics.task import Hypothesis
from models.amr.placeholders import PlaceholderFinder, Placeholders

CHOICES = 3  # The best roles of an edge, among which one is found that its frame lacks.
_IMPOSSIBLE = -1e8  # A lower score is that of a masked label.
_MAX_TRIES = 2000  # Of the combinations of choices that an n-best list looks through.

_Choice = tuple[Any, tuple[list, list[float]]]  # A placeholder, with its options and their scores.


class Scores(NamedTuple):
    """A scorer's best choices for all the placeholders of some graphs, in their order.

    Attributes:
      roles, role_scores: [R, C] Each edge's best labels, and their log probabilities.
      links: [R] Each option's score, before it is normalised.
      types, type_scores: [R, C] The same for each name's type.
    """

    roles: np.ndarray
    role_scores: np.ndarray
    links: np.ndarray
    types: np.ndarray = np.zeros((0, CHOICES), int)
    type_scores: np.ndarray = np.zeros((0, CHOICES))


def normalize_groups(scores: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """The log softmax [R] within consecutive groups of the given sizes."""
    firsts = np.cumsum([0, *sizes], dtype=int)[:-1]
    return scores - np.repeat(np.logaddexp.reduceat(scores, firsts), sizes)


class AmrStageTwo(abc.ABC):
    """Chooses among `labels` for each placeholder, and a node for each reference and mention."""

    labels: list[str]
    find: PlaceholderFinder

    @abc.abstractmethod
    def scores(self, asked: Sequence[Placeholders], states: Sequence[Any]) -> Scores:
        """`states` has, for each graph, the vectors that stage one made of its tokens, if any."""

    def files(self) -> dict[str, Any]:
        """What to save beside the first stage."""
        return {}

    def resolve(self, graphs: Sequence[tuple[Node, Sentence, Hypothesis]]) -> list[Resolution]:
        """The best resolution of each graph in which no node has a core role twice."""
        return [next(own) for own in self.resolutions(graphs)]

    def resolutions(
        self, graphs: Sequence[tuple[Node, Sentence, Hypothesis]]
    ) -> list[Iterator[Resolution]]:
        """For each graph, that resolution and then the less probable ones, in order."""
        asked = [self.find(root, sentence.tokens) for root, sentence, _ in graphs]
        found = self.scores(asked, [tree.states for *_, tree in graphs])
        sizes = [len(options) for q in asked for _, options in q.links]
        links = iter(normalize_groups(found.links, sizes).tolist())
        roles = zip(found.roles.tolist(), found.role_scores.tolist(), strict=True)
        types = zip(found.types.tolist(), found.type_scores.tolist(), strict=True)
        return [
            _best_first(
                self.labels,
                sorted(zip(own.edges, roles, strict=False), key=lambda choice: -choice[1][1][0]),
                [(q, (nodes, [*itertools.islice(links, len(nodes))])) for q, nodes in own.links],
                [*zip(own.names, types, strict=False)],
            )
            for own in asked
        ]


def _best_first(
    labels: Sequence[str], roles: list[_Choice], links: list[_Choice], types: list[_Choice]
) -> Iterator[Resolution]:
    """One graph's resolutions. The first gives the surest edges their roles first."""
    used, picks = set[tuple[object, str]](), []
    for (node, edge), (numbers, scores) in roles:
        free = (
            n
            for n, x in enumerate(numbers)
            if scores[n] > _IMPOSSIBLE and _claim(node, edge, labels[x], used)
        )
        picks.append(next(free, 0))
    picks += [scores.index(max(scores)) for _, (_, scores) in links] + [0] * len(types)
    choices = roles + links + types

    def resolution(picks: Sequence[int]) -> Resolution:
        found = Resolution()
        for number, ((place, (options, scores)), pick) in enumerate(
            zip(choices, picks, strict=True)
        ):
            found.log_probability += scores[pick]
            if number < len(roles):
                found.roles[place[1]] = labels[options[pick]]
            elif number >= len(roles) + len(links):
                found.types[place] = labels[options[pick]]
            elif isinstance(place, Edge):
                found.referents[place] = options[pick]
            elif options[pick] is not place:
                found.mentions[place] = options[pick]
        return found

    def clashes(picks: Sequence[int]) -> int:
        used, own = set[tuple[object, str]](), zip(roles, picks, strict=False)
        return sum(not _claim(at[0], at[1], labels[xs[n]], used) for (at, (xs, _)), n in own)

    yield (best := resolution(picks))
    allowed = clashes(picks)
    for other in itertools.islice(_in_order([scores for _, (_, scores) in choices]), _MAX_TRIES):
        is_new = other != picks and clashes(other) <= allowed
        if is_new and (found := resolution(other)).log_probability <= best.log_probability:
            yield found


def _in_order(scores: Sequence[Sequence[float]]) -> Iterator[list[int]]:
    """Every way to pick one option of each choice, by falling total score.

    >>> list(_in_order([[-2.0, -0.1], [-0.2, -1.0]]))
    [[1, 0], [1, 1], [0, 0], [0, 1]]
    """
    ranked = [sorted(range(len(own)), key=own.__getitem__, reverse=True) for own in scores]
    heap = [(0.0, (0,) * len(scores), 0)]  # Its loss, its ranks, and the first that may still rise.
    while heap:
        loss, ranks, first = heapq.heappop(heap)
        yield [order[rank] for order, rank in zip(ranked, ranks, strict=True)]
        for at in range(first, len(ranks)):
            values = [scores[at][option] for option in ranked[at][ranks[at] : ranks[at] + 2]]
            if len(values) == 2 and values[1] > _IMPOSSIBLE:
                raised = *ranks[:at], ranks[at] + 1, *ranks[at + 1 :]
                heapq.heappush(heap, (loss + values[0] - values[1], raised, at))


def _claim(node: Node, edge: Edge, role: str, used: set[tuple[object, str]]) -> bool:
    """Takes a core role for its frame, unless the frame has it already."""
    if not role.startswith("ARG"):
        return True
    frame, role = (edge.target, invert(role)) if role.endswith("-of") else (node, role)
    if (frame, role) in used or any(e.role == role for e in getattr(frame, "edges", ())):
        return False
    used.add((frame, role))
    return True
