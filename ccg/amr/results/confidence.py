"""How likely each triple of a graph is to be right, as Smatch would judge it.

The networks' own probabilities are too sure, and each covers only one way of being wrong. So a
small logistic regression for each kind of triple weighs them together. Nodes are rated first,
since an edge is seldom right unless both of its ends are. `training.amr.metrics.calibration` fits
the weights on dev graphs.

Axes: T tokens of the sentence as it was parsed, W the `WORD_FEATURES`.
"""

import bisect
import functools
import math
from collections.abc import Mapping, Sequence
from operator import mul
from typing import Any, NamedTuple

from ccg.amr.graph import Node, Reference, nodes
from ccg.amr.logical_form import NAMED
from ccg.amr.resolution import Resolution
from ccg.amr.results.draft import Draft
from ccg.amr.values.stand_ins import phrases_of
from ccg.english.morphology import PRONOUN_CONCEPTS

# What `Hypothesis.certainty` gives for each token, and typical values for a search that has none.
WORD_FEATURES = {"lexeme": 3.0, "entry": -0.7, "seen": 1.0, "share": 0.7, "frequency": 0.7}
_SENTENCE_FEATURES = ("bias", "fragments", "length", "score")
NODE_FEATURES = (*_SENTENCE_FEATURES, *WORD_FEATURES, "frame", "pronoun", "several", "decision")
EDGE_FEATURES = (
    *_SENTENCE_FEATURES,
    *("source", "target", "given", "role", "link", "arc", "entry", "distance", "core"),
    *("agent", "listed", "inverse", "plain", "siblings", "lexeme"),
)
# A named entity's node has its type; a `name` node holds its words; a value is read by rule.
NODE_KINDS = ("concept", "entity", "name", "value")
# An inner edge joins two nodes that one word has made; a part is a word of a name.
EDGE_KINDS = ("role", "reference", "inner", "constant", "part")

Weights = Mapping[str, Sequence[float]]  # For each kind of triple, one for each of its features.
Row = tuple[str, tuple[float, ...]]  # A triple's kind and its features.

# For a model that has none of its own. They were fitted for the bundled model of format 2.
DEFAULT_WEIGHTS: Weights = {
    "concept": (0.17, -0.05, 0.12, 1.08, 0.38, 0.27, -0.21, 0.34, 0.23, 0.41, 0.26, -0.24, 0.16),
    "entity": (0.87, -0.01, 0.03, -0.02, 0.04, -0.01, 0.42, 0.71, -0.13, 0, 0, -0.13, 0.46),
    "name": (1.18, -0.12, 0.17, -0.18, 0.27, 0.26, -0.03, 0.28, 0.18, 0, 0, 0.18, 0),
    "value": (0.97, 0.24, -0.33, 0.55, 0.11, 0.17, -0.09, -0.09, 0.34, 0.07, 0, 0.15, -0.19),
    "role": (-0.94, -0.1, -0.01, 0.57, 0.2, 0.07, 1.33, 0.36, 0.2, 0.18,
        0.03, -0.1, 0.88, 0.16, 0.84, -0.29, 0, -0.23, 0.08),
    "reference": (0.69, 0.19, 0.03, 0.2, 1.03, 0.16, 0.37, 0.33, 0.26, 0.14,
        0.27, 0.01, 0.71, 0.28, 0, 0.43, 0, -0.2, -0.17),
    "inner": (1.64, -0.33, -0.13, -0.03, 0.65, 1.02, 1.03, 0.18, 0.2, 0.1,
        0.45, 0, -0.68, -0.3, 0.07, 0.35, 0, -0.42, 0.05),
    "constant": (0.37, 0.07, -0.29, 0.56, 1.37, 1, 2.18, 0.43, 0.2, 0.1,
        0.73, 0, 0.09, 0, -0.38, 0, -0.47, -0.62, -0.12),
    "part": (0.8, -0.04, -0.18, 0.1, 1.05, 1, -0.2, 0.2, 0.2, 0.1,
        0.11, 0, 0, 0, -0.2, 0, -0.04, -0.25, 0.37),
}  # fmt: skip


class Evidence(NamedTuple):
    """What stage one knew of the derivation that it chose.

    Attributes:
      words: [T, W] Of the entry that covers each token; None if the search does not tell.
      arcs: [T, T] As in `Hypothesis`.
      score: The derivation's log score.
      is_recovered: Whether it skipped words or left fragments.
      weights: The model's calibration.
    """

    words: Any = None
    arcs: Any = None
    score: float = 0.0
    is_recovered: bool = False
    weights: Weights = DEFAULT_WEIGHTS


def _odds(log_probability: float) -> float:
    """Log odds, kept between -6.2 and 6.2."""
    chance = math.exp(log_probability) if log_probability < 0 else 1.0
    return math.log((chance + 0.002) / (1.002 - chance))


@functools.lru_cache(maxsize=1 << 10)
def _role_features(role: str) -> tuple[bool, ...]:
    """Whether a role is numbered, is `ARG0`, is of a list, and is inverse."""
    return role[:3] == "ARG", role[:4] == "ARG0", role[:2] == "op", role.endswith("-of")


def _chance(weights: Sequence[float], features: Sequence[float]) -> float:
    return 0.5 + 0.4999 * math.tanh(0.5 * sum(map(mul, weights, features)))


class Rater:
    """Rates the triples of one resolved graph."""

    def __init__(self, root: Node, draft: Draft, resolution: Resolution):
        assert resolution.sentence is not None
        self._root, self._draft, self._resolution = root, draft, resolution
        evidence = self._evidence = resolution.evidence
        count, words = len(resolution.sentence.tokens), evidence.words
        self._words = [[*WORD_FEATURES.values()]] * count if words is None else words.tolist()
        score = max(evidence.score / count, -1.0)
        self._sentence = 1.0, float(evidence.is_recovered), math.log(count / 15), score

    def _node_rows(self) -> dict[Node, Row]:
        resolution, order, found = self._resolution, nodes(self._root), {}
        values, tokens = phrases_of(resolution.sentence), [node.start for node in order]
        if values:  # The graph now counts the tokens of the whole sentence.
            starts = resolution.sentence.starts  # type: ignore[union-attr]
            tokens = [bisect.bisect_right(starts, token) - 1 for token in tokens]
        typed = {at: resolution.type_scores.get(n) for n, at, c in self._draft.nodes if c == NAMED}
        named = {at for node, at in zip(order, tokens, strict=True) if node.concept == "name"}
        for node, at in zip(order, tokens, strict=True):
            concept, decision = node.concept, resolution.link_scores.get(node)
            if concept == "name":
                kind = "name"
            elif at in named and any(edge.role == "name" for edge in node.edges):
                kind, decision = "entity", typed.get(at)
            else:
                kind = "value" if at in values else "concept"
            found[node] = kind, (
                *self._sentence,
                *self._words[at],
                concept[-1].isdigit(),
                concept in PRONOUN_CONCEPTS,
                tokens.count(at) > 1,
                0.0 if decision is None else _odds(decision) - 4,
            )  # fmt: skip
        return found

    def __call__(self, weights: Weights | None = None, rows: list | None = None) -> list[float]:
        """Each triple's probability, in the order of PENMAN. It appends each `Row` to `rows`."""
        weights, resolution = weights or self._evidence.weights, self._resolution
        arcs, words, sentence = self._evidence.arcs, self._words, self._sentence
        node_rows, starts = self._node_rows(), {node: at for node, at, _ in self._draft.nodes}
        chances = {node: _chance(weights[kind], own) for node, (kind, own) in node_rows.items()}
        drafted = {edge: (source, target) for edge, source, _, target in self._draft.edges}
        found: list[float] = []

        def original(node: Node, far: Any) -> Any:
            """The edge that a relative clause has turned round, or that a list has renumbered."""
            ends = ((e, (s, getattr(t, "node", t))) for e, (s, t) in drafted.items())
            return next((edge for edge, own in ends if own in ((node, far), (far, node))), None)

        def visit(node: Node) -> None:
            found.append(chances[node])
            if rows is not None:
                rows.append(node_rows[node])
            doubt, siblings = math.log(chances[node]), math.log(len(node.edges) or 1)
            for edge in node.edges:
                target = edge.target
                far = target.node if type(target) is Reference else target
                made = edge if edge in drafted else original(node, far)
                source, first = drafted[made] if made else (node, far)
                role, link = resolution.role_scores.get(made), None
                arc = distance = other = 0.0
                at = made.token if made and made.token >= 0 else None
                if type(far) is str:
                    kind = "part" if node.concept == "name" else "constant"
                else:
                    other, kind = math.log(chances[far]), "role"
                    if far is not target:
                        link = resolution.link_scores.get(first if type(first) is Node else made)
                        kind = "reference"
                    elif node.start == far.start:
                        kind = "inner"
                    head, child = starts.get(source), starts.get(getattr(first, "node", first))
                    if head is not None and child is not None and head != child:
                        distance = math.log(abs(head - child))
                        if arcs is not None:
                            arc = _odds(max(arcs.item(head, child), arcs.item(child, head))) - 2
                features = (
                    *sentence,
                    doubt,
                    other,
                    role is None,
                    0.0 if role is None else _odds(role),
                    0.0 if link is None else _odds(link) - 4,
                    arc,
                    words[at][1] if at is not None else 0.0,
                    distance,
                    *_role_features(edge.role),
                    type(far) is str and far.strip('"').isalpha(),
                    siblings,
                    words[at][0] if at is not None else 0.0,
                )
                found.append(_chance(weights[kind], features))
                if rows is not None:
                    rows.append((kind, features))
                if type(target) is Node:
                    visit(target)

        visit(self._root)
        return found
