"""Makes the choices of one graph together, so that the result is well formed.

A scorer rates each placeholder alone. Its best options may clash: two edges may both want to be a
frame's `ARG0`, or "he" and "she" may both want the doctor. So the choices are made in turn, and
each takes its best option that the earlier ones leave: first the referents of references, then the
roles, and then the mentions. Within a turn, the choice with most to lose goes first.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ccg.amr.constraints.agreement import THIRD_PERSON
from ccg.amr.constraints.roles import Ledger, plain_role
from ccg.amr.graph import Edge, Node
from ccg.amr.resolution import Resolution
from models.amr.placeholders import Placeholders

IMPOSSIBLE = -1e8  # A lower score is that of a masked label.
_LAST_RESORT = -8.0  # The log probability of a role that no scorer chose.
_MAX_TRIES = 2000  # Of the combinations of choices that an n-best list looks through.


class Choice(NamedTuple):
    """A placeholder, with its options and their log probabilities, the best first."""

    place: Any
    options: Sequence[Any]
    scores: Sequence[float]


def _regret(choice: Choice) -> float:
    return choice.scores[1] - choice.scores[0] if len(choice.scores) > 1 else IMPOSSIBLE


class _Decisions:
    """A resolution in the making. Each method takes an option, unless it would break a rule."""

    def __init__(self, asked: Placeholders, ledger: Ledger):
        self.resolution, self._asked, self._ledger = Resolution(), asked, ledger
        self._leaders: dict[Any, Node] = {}
        self._pronouns: dict[Node, int] = {}  # Those that agree with all of an entity's mentions.

    def _entity(self, node: Any) -> Any:
        while node in self._leaders:
            node = self._leaders[node]
        return node

    def _agreeing(self, entity: Node) -> int:
        own = self._asked.traits[entity].pronouns & THIRD_PERSON
        return self._pronouns.get(entity, own or THIRD_PERSON)

    def refer(self, edge: Edge, referent: Node, score: float) -> bool:
        self.resolution.referents[edge], self.resolution.link_scores[edge] = referent, score
        self._leaders[edge.target] = referent
        return True

    def label(self, place: tuple[Node, Edge], role: str, score: float) -> bool:
        node, edge = place
        target = self.resolution.referents.get(edge, edge.target)
        if is_allowed := self._ledger.add(node, role, target):
            self.resolution.roles[edge], self.resolution.role_scores[edge] = role, score
        return is_allowed

    def merge(self, mention: Node, other: Node, score: float) -> bool:
        pair = one, two = self._entity(mention), self._entity(other)
        if one is not two:
            pronouns = self._agreeing(one) & self._agreeing(two)
            are_apart = any({*map(self._entity, own)} == {*pair} for own in self._asked.apart)
            if are_apart or not pronouns or not self._ledger.may_merge(one, two, self._entity):
                return False
            self._leaders[one], self._pronouns[two] = two, pronouns
        if other is not mention:
            self.resolution.mentions[mention] = other
        self.resolution.link_scores[mention] = score
        return True

    def name(self, node: Node, concept: str, score: float) -> bool:
        self.resolution.types[node], self.resolution.type_scores[node] = concept, score
        return True

    def give_up(self, place: Any) -> None:
        """Settles a choice none of whose options is left."""
        if type(place) is Node:
            self.merge(place, place, _LAST_RESORT)
        elif not self.label(place, plain_role(place[1].target), _LAST_RESORT):
            self.resolution.roles[place[1]] = ""  # A second mode has no role at all.

    def finished(self) -> Resolution:
        found = self.resolution
        parts = found.role_scores, found.link_scores, found.type_scores
        found.log_probability = sum([sum(part.values()) for part in parts])
        return found


def best_first(
    asked: Placeholders,
    ledger: Ledger,
    roles: list[Choice],
    links: list[Choice],
    types: list[Choice],
) -> Iterator[Resolution]:
    """One graph's well-formed resolutions. `ledger` has the edges whose roles are given."""
    references = [choice for choice in links if type(choice.place) is Edge]
    mentions = [choice for choice in links if type(choice.place) is Node]
    turns: list[tuple[Any, Choice]] = [
        (take, choice)
        for take, choices in (
            (_Decisions.refer, references),
            (_Decisions.label, roles),
            (_Decisions.merge, mentions),
            (_Decisions.name, types),
        )
        for choice in sorted(choices, key=_regret)
    ]
    first, picks = _Decisions(asked, ledger.copy()), []
    for take, (place, options, scores) in turns:
        for pick, score in enumerate(scores):
            if score > IMPOSSIBLE and take(first, place, options[pick], score):
                picks.append(pick)
                break
        else:
            first.give_up(place)
            picks.append(-1)
    yield (best := first.finished())

    lists = [[0.0] if n < 0 else own.scores for n, (_, own) in zip(picks, turns, strict=True)]
    for other in itertools.islice(_in_order(lists), _MAX_TRIES):
        other = [-1 if old < 0 else new for old, new in zip(picks, other, strict=True)]
        own = _Decisions(asked, ledger.copy())
        for pick, (take, (place, options, scores)) in zip(other, turns, strict=True):
            if pick < 0:
                own.give_up(place)
            elif not take(own, place, options[pick], scores[pick]):
                break
        else:
            if other != picks and own.finished().log_probability <= best.log_probability:
                yield own.resolution


def _in_order(scores: Sequence[Sequence[float]]) -> Iterator[list[int]]:
    """Every way to pick one option of each choice, whose scores fall, by falling total score.

    >>> list(_in_order([[-0.1, -2.0], [-0.2, -1.0]]))
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    heap = [(0.0, (0,) * len(scores), 0)]  # Its loss, its picks, and the first that may still rise.
    while heap:
        loss, picks, first = heapq.heappop(heap)
        yield list(picks)
        for at in range(first, len(picks)):
            values = scores[at][picks[at] : picks[at] + 2]
            if len(values) == 2 and values[1] > IMPOSSIBLE:
                raised = *picks[:at], picks[at] + 1, *picks[at + 1 :]
                heapq.heappush(heap, (loss + values[0] - values[1], raised, at))
