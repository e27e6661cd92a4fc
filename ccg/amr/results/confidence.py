"""How likely each triple of a graph is to be right, as Smatch would judge it.

The networks' own probabilities are too sure, and each covers only one way of being wrong. So a
small logistic regression for each kind of triple weighs them together. Nodes are rated first,
since an edge is seldom right unless both of its ends are. `training.amr.metrics.calibration` fits
the weights on dev graphs.

Axes: T tokens of the sentence as it was parsed, W the `WORD_FEATURES`.
"""

import bisect
import math
from collections.abc import Mapping, Sequence
from operator import mul
from typing import Any, NamedTuple

from ccg.amr.graph import Edge, Node, Reference, nodes
from ccg.amr.resolution import Resolution
from ccg.amr.results.draft import Draft
from ccg.amr.values.stand_ins import phrases_of
from ccg.english.morphology import PRONOUN_CONCEPTS

# What `Hypothesis.certainty` gives for each token, and typical values for a search that has none.
WORD_FEATURES = {"lexeme": 3.0, "entry": -0.7, "seen": 1.0, "share": 0.7, "frequency": 0.7}
# A node's features, in order: bias, fragments, score, those of its word, frame, pronoun, several,
# decision. An edge's: bias, fragments, score, source, target, given, role, link, arc, lexeme,
# entry, siblings, core, listed.

# A named entity's node has its type; a `name` node holds its words; a value is read by rule.
NODE_KINDS = ("concept", "entity", "name", "value")
# An inner edge joins two nodes that one word has made; a part is a word of a name.
EDGE_KINDS = ("role", "reference", "inner", "constant", "part")

Weights = Mapping[str, Sequence[float]]  # For each kind of triple, one for each of its features.
Row = tuple[str, tuple[float, ...]]  # A triple's kind and its features.

# For a model that has none of its own. They were fitted for the bundled model of format 2.
DEFAULT_WEIGHTS: Weights = {
    "concept": (0.17, 0.01, 0.99, 0.38, 0.28, -0.27, 0.38, 0.27, 0.43, 0.24, -0.26, 0.18),
    "entity": (0.88, 0, -0.09, 0.04, -0.01, 0.39, 0.81, -0.12, 0, 0, -0.12, 0.47),
    "name": (1.23, -0.11, -0.34, 0.25, 0.27, -0.08, 0.33, 0.23, 0, 0, 0.23, 0),
    "value": (0.97, 0.26, 1.06, 0.1, 0.29, -0.1, -0.1, 0.69, 0.12, 0, 0.21, -0.35),
    "role": (-1.1, -0.13, 0.53, 0.36, 0, 1.45, 0.36, 0.2, 0.21, 0.11, 0.02, -0.14, 0.84, 0.65),
    "reference": (0.64, 0.31, 0.26, 1.25, 0.09, 0.65, 0.39, 0.26,
        0.13, -0.19, 0.36, -0.11, 1.03, 0.21),
    "inner": (1.84, -0.49, 0.06, 1.41, 0.99, 1.16, 0.21, 0.2, 0.1, 0.08, 0.42, -0.26, -0.92, 0.13),
    "constant": (-0.11, -0.09, 0.96, 1.93, 1, 3.56, 0.49, 0.2, 0.1, -0.06, 0.68, -0.2, 0.21, -0.69),
    "part": (0.8, -0.1, 0.28, 1.07, 1, -0.2, 0.2, 0.2, 0.1, 0.38, 0.1, -0.14, 0, -0.2),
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


class Rater(NamedTuple):
    """Rates the triples of a resolved graph. Every written parse is rated, so it is kept quick."""

    root: Node
    draft: Draft
    resolution: Resolution

    def _node_rows(
        self, words: list[list[float]], fragments: bool, score: float
    ) -> dict[Node, Row]:
        resolution, order, found = self.resolution, nodes(self.root), {}
        values, tokens = phrases_of(resolution.sentence), [node.start for node in order]
        if values:  # The graph now counts the tokens of the whole sentence.
            starts = resolution.sentence.starts  # type: ignore[union-attr]
            tokens = [bisect.bisect_right(starts, token) - 1 for token in tokens]
        typed = {self.draft.nodes[node][0]: own for node, own in resolution.type_scores.items()}
        for node, at in zip(order, tokens, strict=True):
            concept, decision = node.concept, resolution.link_scores.get(node)
            kind, several = "value" if at in values else "concept", tokens.count(at) > 1
            if concept == "name":
                kind = "name"
            elif several and "name" in [edge.role for edge in node.edges]:
                kind, decision = "entity", typed.get(at)
            odds = 0.0 if decision is None else _odds(decision) - 4
            is_frame, is_pronoun = concept[-1].isdigit(), concept in PRONOUN_CONCEPTS
            found[node] = (
                kind,
                (1, fragments, score, *words[at], is_frame, is_pronoun, several, odds),
            )
        return found

    def _original(self, node: Node, far: Any) -> Edge | None:
        """The edge that a relative clause has turned round, or that a list has renumbered."""
        for edge, (source, _, target) in self.draft.edges.items():
            if (source, getattr(target, "node", target)) in ((node, far), (far, node)):
                return edge
        return None

    def __call__(self, weights: Weights | None = None, rows: list | None = None) -> list[float]:
        """Each triple's probability, in the order of PENMAN. It appends each `Row` to `rows`."""
        (placed, drafted), resolution = self.draft, self.resolution
        table, arcs, score, fragments, own_weights = resolution.evidence
        count, typical = len(resolution.sentence.tokens), [*WORD_FEATURES.values()]  # type: ignore[union-attr]
        words = [typical] * count if table is None else table.tolist()
        words.append(typical)  # For the token -1 of what a rule has made.
        weights, score = weights or own_weights, max(score / count, -1.0)
        node_rows, found = self._node_rows(words, fragments, score), list[float]()
        chances = {node: _chance(weights[kind], own) for node, (kind, own) in node_rows.items()}

        def visit(node: Node) -> None:
            found.append(chance := chances[node])
            if rows is not None:
                rows.append(node_rows[node])
            for edge in node.edges:
                far = target = edge.target
                if type(target) is Reference:
                    far = target.node
                made = edge if edge in drafted else self._original(node, far)
                source, _, first = drafted[made] if made else (node, "", far)
                arc = link = other = 0.0
                if type(far) is str:
                    kind = "part" if node.concept == "name" else "constant"
                else:
                    kind, other = "inner" if node.start == far.start else "role", chances[far] - 1
                    if far is not target:
                        chosen = resolution.link_scores.get(first if type(first) is Node else made)  # type: ignore[arg-type]
                        kind, link = "reference", 0.0 if chosen is None else _odds(chosen) - 4
                        first = getattr(first, "node", first)
                    if (
                        arcs is not None
                        and kind != "inner"
                        and first in placed
                        and source in placed
                    ):
                        head, child = placed[source][0], placed[first][0]
                        arc = _odds(max(arcs.item(head, child), arcs.item(child, head))) - 2
                role, word = resolution.role_scores.get(made), words[made.token if made else -1]  # type: ignore[arg-type]
                features = (
                    1, fragments, score, chance - 1, other, role is None,
                    0.0 if role is None else _odds(role), link, arc, word[0], word[1],
                    min(len(node.edges), 6), edge.role[0] == "A", edge.role[:2] == "op",
                )  # fmt: skip
                found.append(_chance(weights[kind], features))
                if rows is not None:
                    rows.append((kind, features))
                if type(target) is Node:
                    visit(target)

        visit(self.root)
        return found


def _chance(weights: Sequence[float], features: Sequence[float]) -> float:
    return 0.5 + 0.5 * math.tanh(0.5 * sum(map(mul, weights, features)))
