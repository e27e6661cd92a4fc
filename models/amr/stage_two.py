"""Stage two settles the roles, references and name types that stage one leaves open.

Given an underspecified graph, its decisions are independent, so `p(z | u, x)` is their product.

Axes: R rows of `models.amr.placeholders`, C choices.
"""

import abc
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.amr.graph import Edge, Node, invert
from ccg.amr.resolution import Resolution
from ccg.result import Sentence
from ccg.semantics.task import Hypothesis
from models.amr.placeholders import PlaceholderFinder, Placeholders

CHOICES = 3  # The best roles of an edge, among which one is found that its frame lacks.


class Scores(NamedTuple):
    """A scorer's best choices for all the placeholders of some graphs, in their order.

    Attributes:
      roles, role_scores: [R, C] Each edge's best labels, and their log probabilities.
      links: [R] Each option's score, before it is normalised.
      types, type_scores: [R] Each name's best label, and its log probability.
    """

    roles: np.ndarray
    role_scores: np.ndarray
    links: np.ndarray
    types: np.ndarray = np.zeros(0, int)
    type_scores: np.ndarray = np.zeros(0)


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
        asked = [self.find(root, sentence.tokens) for root, sentence, _ in graphs]
        found, labels = self.scores(asked, [tree.states for *_, tree in graphs]), self.labels
        sizes = [len(options) for q in asked for _, options in q.links]
        links = iter(normalize_groups(found.links, sizes).tolist())
        roles = zip(found.roles.tolist(), found.role_scores.tolist(), strict=True)
        types = zip(found.types.tolist(), found.type_scores.tolist(), strict=True)
        resolutions = []
        for placeholders in asked:
            resolution, used, total = Resolution(), set[tuple[object, str]](), 0.0
            choices = zip(placeholders.edges, roles, strict=False)
            for (node, edge), (numbers, scores) in sorted(choices, key=lambda c: -c[1][1][0]):
                for number, score in zip(numbers, scores, strict=True):
                    if score > -1e8 and _claim(node, edge, labels[number], used):
                        break
                else:
                    number, score = numbers[0], scores[0]
                resolution.roles[edge] = labels[number]
                total += score
            for query, options in placeholders.links:
                scores = list(itertools.islice(links, len(options)))
                choice = options[scores.index(top := max(scores))]
                total += top
                if isinstance(query, Edge):
                    resolution.referents[query] = choice
                elif choice is not query:
                    resolution.mentions[query] = choice
            for node, (number, score) in zip(placeholders.names, types, strict=False):
                resolution.types[node] = labels[number]
                total += score
            resolution.log_probability = total
            resolutions.append(resolution)
        return resolutions


def _claim(node: Node, edge: Edge, role: str, used: set[tuple[object, str]]) -> bool:
    """Takes a core role for its frame, unless the frame has it already."""
    if not role.startswith("ARG"):
        return True
    frame, role = (edge.target, invert(role)) if role.endswith("-of") else (node, role)
    if (frame, role) in used or any(e.role == role for e in getattr(frame, "edges", ())):
        return False
    used.add((frame, role))
    return True
