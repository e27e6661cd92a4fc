"""Smatch (Cai and Knight 2013): the F1 of two graphs' triples under the best mapping of variables.

The triples are the smatch package's, except that a repeated triple counts once, the constant in
`:mod 1` counts, and `:wiki` links are left out. A failed parse has no triples.

>>> gold = penman.decode("(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))")
>>> found = penman.decode("(x / want-01 :ARG0 (y / boy))")
>>> match(found, gold)
Counts(matched=4, predicted=4, gold=7)
>>> score([found], [gold])
{'smatch': 72.73, 'precision': 100.0, 'recall': 57.14}
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import penman

from ccg.amr.graph import EMPTY
from ccg.errors import FormatError
from training.amr.metrics.mapping import Triples, best_mapping
from training.core.scores import Counts, total

MAX_TRIPLES = 2500  # In one graph. Time and memory grow with the square of their number.
TOP = ":top"


class Fact(NamedTuple):
    """A triple as Smatch compares it: in lower case, without quotes, and never inverted.

    Attributes:
      target: A variable if `relation` is true, and otherwise a concept or a constant.
    """

    source: str
    role: str
    target: str
    relation: bool = False


class Alignment(NamedTuple):
    """The gold variable of each predicted one that has any, and the triples that match."""

    mapping: dict[str, str]
    counts: Counts


def fact(source: str, role: str, target: object, *, relation: bool) -> Fact:
    """One spelling for all the ways to write a triple. AMR calls the inverse of `mod` `domain`."""
    role, target = role.lower(), str(target)
    if not relation:
        return Fact(source, role, target.strip('"').lower().rstrip("_"))
    while role.endswith("-of") or role == ":mod":
        role, source, target = ":domain" if role == ":mod" else role[:-3], target, source
    return Fact(source, role, target, True)


def facts(graph: penman.Graph, *, labelled: bool = True) -> list[Fact]:
    """The graph's distinct triples, starting with the one that marks its top."""
    concepts = {source: target for source, role, target in graph.triples if role == ":instance"}

    def found() -> Iterator[Fact]:
        yield Fact(graph.top or "", TOP, "")
        for source, role, target in graph.triples:
            if role == ":instance":
                yield fact(source, role, target, relation=False)
            elif role.lower() != ":wiki":
                yield fact(source, role if labelled else ":r", target, relation=target in concepts)

    return list(dict.fromkeys(found()))


def check_size(graph: penman.Graph) -> None:
    """Refuses a graph that is too large to score."""
    if len(graph.triples) > MAX_TRIPLES:
        raise FormatError(f"a graph of more than {MAX_TRIPLES} triples is too large to score")


def without_failures(
    predicted: penman.Graph | None, gold: penman.Graph | None
) -> tuple[penman.Graph | None, penman.Graph | None]:
    """The two graphs, with None for a failed parse.

    Parsers write a failure as `(a / amr-empty)`, but annotators also give that graph to a sentence
    such as "uh". It is a real graph only where the gold has it, together with its sentence.
    """

    def empty(graph: penman.Graph) -> bool:
        return len(graph.triples) == 1 and graph.triples[0][2] == EMPTY

    predicted, gold = (
        graph if graph and graph.triples and graph.metadata.get("status") != "failed" else None
        for graph in (predicted, gold)
    )
    if gold and empty(gold):
        if gold.metadata.keys() & {"snt", "tok"}:
            return predicted, gold
        gold = None
    return None if predicted and empty(predicted) else predicted, gold


def _numbered(graph: penman.Graph, labelled: bool) -> tuple[dict[str, int], Triples]:
    """Each variable's number, and the triples over those numbers."""
    check_size(graph)
    numbers: dict[str, int] = {}
    labels: list[tuple[int, Hashable]] = []
    relations = []
    for source, role, target, relation in facts(graph, labelled=labelled):
        at = numbers.setdefault(source, len(numbers))
        if relation and source != target:
            relations.append((role, at, numbers.setdefault(target, len(numbers))))
        else:
            labels.append((at, role if relation else (role, target)))
    return numbers, Triples(len(numbers), labels, relations)


def align(
    predicted: penman.Graph | None,
    gold: penman.Graph | None,
    *,
    labelled: bool = True,
    start: dict[str, str] | None = None,
) -> Alignment:
    """The mapping of variables under which two graphs share the most triples.

    Args:
      predicted: A graph, or None for a failure.
      gold: The same.
      labelled: If false, all roles count as the same.
      start: A mapping for the search to improve on.
    """
    predicted, gold = without_failures(predicted, gold)
    if predicted is None or gold is None:
        a, b = (0 if g is None else len(facts(g, labelled=labelled)) for g in (predicted, gold))
        return Alignment({}, Counts(0, a, b))
    (our_numbers, ours), (numbers, theirs) = (_numbered(g, labelled) for g in (predicted, gold))
    first = [numbers[start[v]] if v in start else -1 for v in our_numbers] if start else None
    # With one role for all, every relation can match every other, and a full search is slow.
    found, matched = best_mapping(ours, theirs, first, quick=not labelled)
    names = list(numbers)
    mapping = {name: names[at] for name, at in zip(our_numbers, found, strict=True) if at >= 0}
    return Alignment(mapping, Counts(matched, ours.total, theirs.total))


def match(predicted: penman.Graph | None, gold: penman.Graph | None) -> Counts:
    """How many triples two graphs have, and share."""
    return align(predicted, gold).counts


def summarise(counts: Counts) -> dict[str, float]:
    """`smatch`, `precision` and `recall`, in percent."""
    scores = {"smatch": counts.f1, "precision": counts.precision, "recall": counts.recall}
    return {name: round(value, 2) for name, value in scores.items()}


def score(
    predicted: Iterable[penman.Graph | None], gold: Iterable[penman.Graph | None]
) -> dict[str, float]:
    """The corpus-level scores of paired graphs."""
    return summarise(total(match(*pair) for pair in zip(predicted, gold, strict=True)))
