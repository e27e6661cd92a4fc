"""Splits an AMR score into its parts, after Damonte et al. (2017).

`unlabelled` is Smatch with one role for all. The others are F1 over bags of facts about concepts,
so they need no mapping of variables.

>>> gold = penman.decode("(w / want-01 :polarity - :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))")
>>> found = penman.decode("(w / want-01 :polarity - :ARG0 (b / boy) :ARG2 (g / go-01))")
>>> scores = breakdown([found], [gold])
>>> scores["concepts"], scores["senses"], scores["negation"], scores["roles"], scores["names"]
(100.0, 50.0, 100.0, 40.0, None)
"""

import collections
from collections.abc import Sequence

import penman

from ccg.amr.proposals import FRAME
from training.amr.metrics import smatch


def _facts(graph: penman.Graph) -> dict[str, collections.Counter]:
    concept = {variable: str(name) for variable, _, name in graph.instances()}
    lemma = {
        v: match[1] if (match := FRAME.fullmatch(name)) else name for v, name in concept.items()
    }
    edges, attributes = graph.edges(), graph.attributes()
    parents = collections.Counter(target for _, _, target in edges)
    facts = {
        "concepts": list(lemma.values()),
        "senses": [name for variable, name in concept.items() if name != lemma[variable]],
        "names": [
            (concept[s], *sorted((r, str(v).lower()) for owner, r, v in attributes if owner == t))
            for s, role, t in edges
            if role == ":name"
        ],
        "negation": [lemma[s] for s, *rest in attributes if rest == [":polarity", "-"]],
        "reentrancies": [(lemma[s], role, lemma[t]) for s, role, t in edges if parents[t] > 1],
        "roles": [(lemma[s], role, lemma[t]) for s, role, t in edges if role.startswith(":ARG")],
    }
    return {name: collections.Counter(bag) for name, bag in facts.items()}  # type: ignore[call-overload]


def _unlabelled(graph: penman.Graph) -> penman.Graph:
    triples = [(s, role if role == ":instance" else ":role", t) for s, role, t in graph.triples]
    return penman.Graph(triples, graph.top)


def breakdown(
    found: Sequence[penman.Graph], gold: Sequence[penman.Graph]
) -> dict[str, float | None]:
    """Each part's score in percent; None if neither side has any such fact."""
    pairs = [(_facts(a), _facts(b)) for a, b in zip(found, gold, strict=True)]
    scores: dict[str, float | None] = {}
    for name in pairs[0][0]:
        sizes = [((a[name] & b[name]).total(), a[name].total(), b[name].total()) for a, b in pairs]
        counts = smatch.Counts(*map(sum, zip(*sizes, strict=True)))
        scores[name] = round(counts.f1, 2) if counts.predicted + counts.gold else None
    return scores | {
        "unlabelled": smatch.score(map(_unlabelled, found), map(_unlabelled, gold))["smatch"]
    }
