"""Splits an AMR score into its parts, after Damonte et al. (2017).

`unlabelled` is Smatch with one role for all. The others are F1 over bags of facts about concepts,
so they need no mapping of variables.

>>> gold = penman.decode("(w / want-01 :polarity - :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))")
>>> found = penman.decode("(w / want-01 :polarity - :ARG0 (b / boy) :ARG2 (g / go-01))")
>>> parts = count_parts(found, gold)
>>> [parts[name].f1 for name in ("concepts", "senses", "negation", "roles")]
[100.0, 50.0, 100.0, 40.0]
"""

import collections

import penman

from ccg.amr.fillers import FRAME
from training.amr.metrics.smatch import align, without_failures
from training.core.scores import Counts


def _facts(graph: penman.Graph) -> dict[str, collections.Counter]:
    concept = dict.fromkeys(graph.variables(), "")
    concept |= {variable: str(name) for variable, _, name in graph.instances()}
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


def count_parts(
    predicted: penman.Graph | None, gold: penman.Graph | None, mapping: dict[str, str] | None = None
) -> dict[str, Counts]:
    """One sentence's counts for each part. Smatch's `mapping` speeds up `unlabelled`."""
    predicted, gold = without_failures(predicted, gold)
    ours, theirs = (_facts(graph or penman.Graph()) for graph in (predicted, gold))
    parts = {
        name: Counts((ours[name] & theirs[name]).total(), ours[name].total(), theirs[name].total())
        for name in ours
    }
    return parts | {"unlabelled": align(predicted, gold, labelled=False, start=mapping).counts}
