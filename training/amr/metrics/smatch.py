"""Smatch (Cai and Knight 2013), from the smatch package's search and under its conventions.

Unlike the package on its own, the score is repeatable, and a repeated triple counts once, so it is
never above 100. `:wiki` links are left out.

>>> gold = penman.decode("(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))")
>>> found = penman.decode("(x / want-01 :ARG0 (y / boy))")
>>> match(found, gold)
Counts(matched=4, predicted=4, gold=7)
>>> score([found], [gold])
{'smatch': 72.73, 'precision': 100.0, 'recall': 57.14}
"""

import random
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

import penman
import smatch

Triple = tuple[str, str, str]  # A role, its source and its target, as the package orders them.

_PACKAGE = threading.Lock()  # The package keeps its state in globals.


class Counts(NamedTuple):
    """Numbers of triples."""

    matched: int
    predicted: int
    gold: int

    @property
    def f1(self) -> float:
        """Smatch, in percent."""
        return 200 * self.matched / max(self.predicted + self.gold, 1)


class _Repeatable(random.Random):
    """Stands in for the package's `random`, which it reseeds from the clock at every restart."""

    def seed(self, a: Any = None, version: int = 2) -> None:
        if a is not None:
            super().seed(a, version)


def _triples(graph: penman.Graph, prefix: str) -> tuple[list[Triple], ...]:
    """The graph's distinct instances, attributes and relations."""
    concepts = {variable: concept for variable, _, concept in graph.instances()}
    names = {variable: f"{prefix}{at}" for at, variable in enumerate(concepts)}
    instances = [("instance", names[v], str(concept).strip('"')) for v, concept in concepts.items()]
    attributes, relations = [("top", names[graph.top or ""], "top")], []
    for source, label, target in graph.triples:
        role = label[1:].lower()
        if role in ("instance", "wiki"):
            continue
        if target not in names:
            if role != "mod":  # The package ignores the constant in `:mod 1`.
                attributes.append((role, names[source], str(target).strip('"').lower().rstrip("_")))
            continue
        ends = names[source], names[str(target)]
        while role.endswith("-of") or role == "mod":
            role, ends = "domain" if role == "mod" else role[:-3], ends[::-1]
        relations.append((role, *ends))
    return instances, list(dict.fromkeys(attributes)), list(dict.fromkeys(relations))


def match(predicted: penman.Graph, gold: penman.Graph) -> Counts:
    """The triples that two graphs share under the best mapping of variables that is found."""
    ours, theirs = _triples(predicted, "a"), _triples(gold, "b")
    with _PACKAGE:
        smatch.random = _Repeatable(0)
        try:
            _, matched = smatch.get_best_match(*ours, *theirs, "a", "b")
        finally:
            smatch.random = random
            smatch.match_triple_dict.clear()
    return Counts(matched, sum(map(len, ours)), sum(map(len, theirs)))


def score(predicted: Iterable[penman.Graph], gold: Iterable[penman.Graph]) -> dict[str, float]:
    """Corpus-level `smatch`, `precision` and `recall` of paired graphs, in percent."""
    counts = [match(ours, theirs) for ours, theirs in zip(predicted, gold, strict=True)]
    total = Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))
    return {
        "smatch": round(total.f1, 2),
        "precision": round(100 * total.matched / max(total.predicted, 1), 2),
        "recall": round(100 * total.matched / max(total.gold, 1), 2),
    }
