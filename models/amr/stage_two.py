"""Stage two settles the roles, references and name types that stage one leaves open.

Given an underspecified graph, each decision is scored alone, so `p(z | u, x)` is their product.
Labels that the rules of `ccg.amr.constraints` forbid are masked. What is left is not normalised
again, so that a form which needs a forbidden role loses to one which does not.

Axes: R rows of `models.amr.places`, L labels, C choices.
"""

import abc
import copy
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ccg.amr.constraints.agreement import PEOPLE, name_traits
from ccg.amr.constraints.name_types import BIOMEDICAL_TYPES, is_biomedical
from ccg.amr.constraints.roles import End, Ledger, RoleRules, allows
from ccg.amr.fillers import FRAME
from ccg.amr.graph import Node, nodes
from ccg.amr.logical_form import REL_OF
from ccg.amr.resolution import Resolution
from ccg.amr.results.confidence import DEFAULT_WEIGHTS, Weights
from ccg.amr.words.table import WordTable
from ccg.result import Sentence
from ccg.semantics.task import Hypothesis
from models.amr.decisions import IMPOSSIBLE, Choice, best_first
from models.amr.placeholders import PlaceholderFinder, Placeholders
from models.amr.places import name_of

CALIBRATION = "calibration.json"
CHOICES = 4  # The best labels of a placeholder, among which one is found that is still free.
MASKED = 10 * IMPOSSIBLE
# Priors, as log odds, for what the training graphs teach badly.
_OUT_OF_DOMAIN = -6.0  # A biomedical type, in a sentence without a word of biology.
_FIRST_NAME = 2.0  # The type `person`, for a name that starts with a first name or a title.
_SURE_PERSON = math.log(0.99)  # Above this, "Jordan" is a person although it is a country's name.
# For "she", by the kind of a candidate, where a woman is a candidate too.
_BESIDE_A_PERSON = {"noun": -6.0, "group": -6.0, "function": -3.0, "person": -3.0}
_BESIDE_A_PERSON |= dict.fromkeys(("name", "named person"), -6.0)  # Of unknown gender.
_ANOTHER = -4.0  # That "she" or "the girl" is someone new, although a girl came before.
_REPEATED = PEOPLE | {"person"}


class Scores(NamedTuple):
    """What a scorer gives all the placeholders of some graphs, in their order, as logits.

    Attributes:
      roles: [R, L] For each edge, each of its `labels`.
      links: [R] For each option.
      types: [R, L] For each name, each of its `types`.
    """

    roles: np.ndarray
    links: np.ndarray
    types: np.ndarray = np.zeros((0, 0))


def normalize_groups(scores: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """The log softmax [R] within consecutive groups of the given sizes."""
    firsts = np.cumsum([0, *sizes], dtype=int)[:-1]
    return scores - np.repeat(np.logaddexp.reduceat(scores, firsts), sizes)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Log probabilities [R, L]."""
    shifted = logits - logits.max(axis=1, keepdims=True, initial=MASKED)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _ranked(scores: np.ndarray, labels: Sequence[str]) -> Iterator[tuple[list[str], list[float]]]:
    """Each row's `CHOICES` best labels and their scores. It overwrites `scores` [R, L]."""
    rows = np.arange(len(scores))
    best, values = np.zeros((len(scores), CHOICES), int), np.zeros((len(scores), CHOICES))
    for rank in range(CHOICES if len(scores) else 0):
        best[:, rank] = found = scores.argmax(axis=1)
        values[:, rank], scores[rows, found] = scores[rows, found], -np.inf
    return zip(np.array(labels, object)[best].tolist(), values.tolist(), strict=True)


def _link_priors(asked: Placeholders) -> Iterator[float]:
    """For each option of each link: a person who is at hand is likelier than training suggests."""
    for query, options in asked.links:
        kinds = [asked.traits[option].kind for option in options]
        if getattr(query, "concept", "") in ("he", "she") and not PEOPLE.isdisjoint(kinds):
            pairs = zip(options, kinds, strict=True)
            yield from (_ANOTHER if o is query else _BESIDE_A_PERSON.get(k, 0.0) for o, k in pairs)
        else:
            is_again = options[-1] is query and kinds[-1] in _REPEATED
            yield from [0.0] * (len(options) - 1) + [_ANOTHER * is_again]


class AmrStageTwo(abc.ABC):
    """Chooses among `labels` for each role, among `types` for each name, and a node for each link.

    Args:
      table: The word lists, which know the roles of frames and the types of some names.
      joint: Whether it completes a joint model.

    Attributes:
      calibration: Turns the evidence of both stages into the confidence of each triple.
    """

    calibration: Weights = DEFAULT_WEIGHTS

    def __init__(
        self, labels: Sequence[str], types: Sequence[str], table: WordTable, *, joint: bool
    ):
        self.labels, self.types, self._name_type = list(labels), list(types), table.name_type
        self.find = PlaceholderFinder(table.frames, joint=joint, name_type=table.name_type)
        self._rules = RoleRules(table.frames)
        self._allowed = functools.lru_cache(maxsize=1 << 12)(self._allowed_labels)
        self._type_priors = np.array(
            [
                [MASKED * bool(FRAME.fullmatch(kind) or kind == "and") for kind in types],
                [_OUT_OF_DOMAIN * (kind in BIOMEDICAL_TYPES) for kind in types],
                [_FIRST_NAME * (kind == "person") for kind in types],
            ],
            np.float32,
        )

    @abc.abstractmethod
    def scores(self, asked: Sequence[Placeholders], states: Sequence[Any]) -> Scores:
        """`states` has, for each graph, the vectors that stage one made of its tokens, if any."""

    def files(self) -> dict[str, Any]:
        """What to save beside the first stage."""
        return {} if self.calibration is DEFAULT_WEIGHTS else {CALIBRATION: dict(self.calibration)}

    def calibrated(self, weights: Weights) -> Self:
        """The same scorer, for a model whose confidence has these weights."""
        own = copy.copy(self)
        own.calibration = weights
        return own

    def resolve(self, graphs: Sequence[tuple[Node, Sentence, Hypothesis]]) -> list[Resolution]:
        """The best well-formed resolution of each graph."""
        return [next(own) for own in self.resolutions(graphs)]

    def resolutions(
        self, graphs: Sequence[tuple[Node, Sentence, Hypothesis]]
    ) -> list[Iterator[Resolution]]:
        """For each graph, that resolution and then the less probable ones, in order."""
        ledgers = [Ledger(self._rules) for _ in graphs]
        asked = [
            self.find(root, sentence.tokens, reopened=ledger.add_given(nodes(root)))
            for (root, sentence, _), ledger in zip(graphs, ledgers, strict=True)
        ]
        found = self.scores(asked, [tree.states for *_, tree in graphs])
        roles, links = self._roles(asked, found.roles), self._links(asked, found.links)
        types = self._types(asked, [sentence.tokens for _, sentence, _ in graphs], found.types)
        return [
            best_first(
                own,
                ledger,
                [*itertools.islice(roles, len(own.edges))],
                [*itertools.islice(links, len(own.links))],
                [*itertools.islice(types, len(own.names))],
            )
            for own, ledger in zip(asked, ledgers, strict=True)
        ]

    def _allowed_labels(self, source: End, target: End) -> bytes:
        # A list numbers its own members, so nothing joins it by `op1-of`.
        is_listed = [label[:2] == "op" and label[-3:] == "-of" for label in self.labels]
        pairs = zip(self.labels, is_listed, strict=True)
        return bytes([allows(source, label, target) and not no for label, no in pairs])

    def _roles(self, asked: Sequence[Placeholders], logits: np.ndarray) -> Iterator[Choice]:
        edges, end = [place for own in asked for place in own.edges], self._rules.end
        masks = b"".join([self._allowed(end(node), end(edge.target)) for node, edge in edges])
        scores = log_softmax(logits)
        best = scores.max(axis=1, initial=MASKED).tolist()
        scores[~np.frombuffer(masks, bool).reshape(scores.shape)] = MASKED
        ranked = _ranked(scores, self.labels)
        for place, top, (labels, own) in zip(edges, best, ranked, strict=True):
            if own[0] < top - 1 or place[1].role[:3] == "ARG":
                labels, own = self._with_substitutes(*place, top - 1, labels, own)
            yield Choice(place, labels, own)

    def _with_substitutes(
        self, node: Node, edge: Any, score: float, labels: list[str], scores: list[float]
    ) -> tuple[Any, ...]:
        """Adds the roles that say much the same as a forbidden one, but that the scorer lacks.

        A modifier that is no frame is a `mod` and not an `ARG1-of`. A scorer that never chooses
        `ARG0` or `ARG1` cannot offer one in place of the other.
        """
        extra = []
        if edge.role == REL_OF and not self._rules.end(edge.target).arguments:
            extra = ["mod"]
        elif edge.role in ("ARG0", "ARG1") and "ARG0" not in self.labels:
            extra = ["ARG1", "ARG0", "ARG2"] if self._rules.end(node).arguments else []
            score += 1
        pairs = [*zip([score] * len(extra), extra, strict=True), *zip(scores, labels, strict=True)]
        return tuple(zip(*sorted(pairs, key=lambda pair: -pair[0]), strict=True))[::-1]

    def _links(self, asked: Sequence[Placeholders], logits: np.ndarray) -> Iterator[Choice]:
        links = [link for own in asked for link in own.links]
        priors = np.fromiter(itertools.chain(*map(_link_priors, asked)), float, len(logits))
        scores = iter(normalize_groups(logits + priors, [len(own) for _, own in links]).tolist())
        for query, options in links:
            own = [*itertools.islice(scores, len(options))]
            order = sorted(range(len(own)), key=own.__getitem__, reverse=True)
            yield Choice(query, [options[n] for n in order], [own[n] for n in order])

    def _said_type(self, node: Node, asked: Placeholders, tokens: Sequence[str]) -> str:
        """The "hotel" of "the Grand Palm hotel", if that word has made no node of its own."""
        beside = [at for at in (node.end, node.start - 1) if 0 <= at < len(tokens)]
        said = (tokens[at] for at in beside if at not in asked.starts)
        return next((word for word in said if word in self.types and word != "and"), "")

    def _types(
        self, asked: Sequence[Placeholders], tokens: Sequence[Sequence[str]], logits: np.ndarray
    ) -> Iterator[Choice]:
        names, cases = [], []
        for own, words in zip(asked, tokens, strict=True):
            is_ordinary = bool(own.names) and not is_biomedical(words)
            for node in own.names:
                parts, before = name_of(node), words[node.start - 1].lower() if node.start else ""
                is_person = bool(parts) and name_traits(parts, "", before).kind in PEOPLE
                names.append((node, self._said_type(node, own, words), parts, is_person))
                cases.append((1, is_ordinary, is_person))
        if not names:
            return
        scores = log_softmax(logits + np.array(cases, np.float32) @ self._type_priors)
        for (node, said, parts, is_person), (types, best) in zip(
            names, _ranked(scores, self.types), strict=True
        ):
            overrules = types[0] == "person" and (is_person or best[0] > _SURE_PERSON)
            known = said or ("" if overrules else self._name_type(parts))
            if known and known != types[0]:
                types, best = [known, *types], [best[0], *(score - 2 for score in best)]
            yield Choice(node, types, best)
