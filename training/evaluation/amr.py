"""AMR graphs as a kind of analysis to score: how they are read, counted and contrasted."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import penman
from penman.models.amr import model
from penman.tree import Node

from ccg.amr.graph import is_inverse
from ccg.errors import CcgError, FormatError
from ccg.formats.penman import AmrExample, parse_amr, split_entries
from ccg.result import Parse
from training.amr.metrics import evaluate, smatch
from training.amr.metrics.smatch import Fact
from training.core.scores import Tally
from training.evaluation.kind import Confusion, Difference, Entry, Kind, Marked, drawing


class Amr(NamedTuple):
    """A graph, and the tree that it was written as, which only the error page needs."""

    graph: penman.Graph
    tree: penman.Tree | None = None


def _entry(amr: Amr, text: str, place: str) -> Entry:
    metadata = amr.graph.metadata
    try:
        smatch.check_size(amr.graph)
    except FormatError as error:
        raise FormatError(error.reason, place) from None
    status = metadata.get("status")
    status = status if status in ("partial", "failed") else "complete"
    return Entry(amr, text, metadata.get("id", ""), place, status)


def _from_example(example: AmrExample) -> Entry:
    return _entry(Amr(example.graph, example.tree), example.text, f"{example.path}:{example.line}")


def _is_best(metadata: dict[str, str]) -> bool:
    """Whether a graph is the first of its n-best list, if it is in one."""
    return metadata.get("rank", "1") == "1"


def _read_alone(path: str, line: int, metadata: dict[str, str], lines: list[str]) -> list[Entry]:
    """One of `split_entries`, as a failure if it cannot be read."""
    try:
        return list(map(_from_example, parse_amr(lines, path, wiki=False, first_line=line)))
    except FormatError as error:
        # The reader took the end of these lines for the end of the file.
        problem = str(error).replace("the file ends inside this graph", "this graph is not closed")
        problem = re.sub(r"; is (it|the file) truncated\?$", "", problem)
        text, name = metadata.get("snt", ""), metadata.get("id", "")
        return [Entry(None, text, name, f"{path}:{line}", "failed", problem)]


def _from_parse(parse: Parse, place: str = "") -> Entry:
    if parse.amr is None:
        raise CcgError(f"{place} is a parse with no AMR graph")
    value = None if parse.status == "failed" else Amr(parse.amr, parse.analysis.amr_tree)
    return Entry(value, parse.text, place=place, status=parse.status)


def from_object(item: Any, place: str) -> Entry:
    """The entry of a parse, a graph, a tree or a PENMAN string. None is a failure.

    Raises:
      FormatError: The item is not one well-formed graph.
    """
    if item is None:
        return Entry(None, place=place, status="failed")
    if isinstance(item, Parse):
        return _from_parse(item, place)
    if isinstance(item, AmrExample):
        return _from_example(item)
    if isinstance(item, str):
        lines = re.split(r"\r\n?|\n", item.removeprefix("\ufeff"))
        if len(examples := list(parse_amr(lines, place, wiki=False))) != 1:
            raise FormatError(f"expected one PENMAN graph, and found {len(examples)}", place)
        return _from_example(examples[0])._replace(place=place)
    graph = penman.interpret(item, model) if isinstance(item, penman.Tree) else item
    if not isinstance(graph, penman.Graph):
        raise CcgError(f"{place} is of type {type(item).__name__}, not a parse, graph or string")
    # Without its AMR model, penman takes `:consist-of` for the inverse of a role `:consist`.
    triples = [
        (source, role, target) if is_inverse(f"{role[1:]}-of") else (target, f"{role}-of", source)
        for source, role, target in graph.triples
    ]
    graph = penman.Graph(triples, graph.top, metadata=graph.metadata)
    return _entry(Amr(graph), graph.metadata.get("snt", ""), place)


def _renamed(fact: Fact, mapping: dict[str, str]) -> Fact:
    """A predicted triple in the gold's variables. No gold variable has a space in its name."""
    source, target = (mapping.get(v) or f"no {v}" for v in (fact.source, fact.target))
    return Fact(source, fact.role, target if fact.relation else fact.target, fact.relation)


def _readable(mapping: dict[str, str], ours: list[Fact], theirs: set[Fact]) -> dict[str, str]:
    """A mapping with the same score that is nearer to a reader's.

    It pairs equal concepts where that costs nothing, and drops pairs that have nothing in common.
    """

    def right(tried: dict[str, str]) -> list[Fact]:
        return [fact for fact in ours if _renamed(fact, tried) in theirs]

    found = right(mapping)
    spare = sorted(theirs.difference(_renamed(fact, mapping) for fact in found))
    for concept in [fact for fact in ours if fact.role == ":instance" and fact not in found]:
        for twin in (fact for fact in spare if fact[1:] == concept[1:]):
            # The variable that had the twin takes the one that this concept gives up.
            old = mapping.get(concept.source, "")
            tried = {v: old if to == twin.source else to for v, to in mapping.items()}
            tried[concept.source] = twin.source
            if len(now := right(tried)) >= len(found):
                mapping, found = tried, now
                spare.remove(twin)
                break
    used = {fact.source for fact in found} | {fact.target for fact in found if fact.relation}
    return {variable: to for variable, to in mapping.items() if variable in used}


def _written(node: Node, wrong: set[Fact], variables: set[str], indent: str) -> Marked:
    """A node in PENMAN, with its `wrong` triples marked."""
    variable, branches = node
    pieces = [("(", False), (variable, Fact(variable, smatch.TOP, "") in wrong)]
    for role, target in branches:
        if role == "/":
            concept = smatch.fact(variable, ":instance", target, relation=False)
            pieces += [(" / ", False), (str(target), concept in wrong)]
            continue
        name = target[0] if isinstance(target, tuple) else target
        marked = smatch.fact(variable, role, name, relation=name in variables) in wrong
        if isinstance(target, tuple):
            pieces += [(indent, False), (role, marked), (" ", False)]
            pieces += _written(target, wrong, variables, indent + "  ")
        else:
            pieces += [(indent, False), (f"{role} {target}", marked)]
    return [*pieces, (")", False)]


def _confusions(missed: Iterable[Fact], extra: Iterable[Fact]) -> list[Confusion]:
    """Pairs the wrong triples that are about the same nodes. Both use the gold's variables."""

    def subject(fact: Fact) -> tuple:
        if fact.relation:
            return "Roles", frozenset((fact.source, fact.target))
        return "Concepts" if fact.role == ":instance" else "Attributes", fact.source, fact.role

    def label(fact: Fact | None) -> str:
        if fact is None or fact.role == ":instance":
            return fact.target if fact else ""
        role = fact.role.replace(":arg", ":ARG")
        if fact.relation:  # Smatch turns `:mod` into `:domain`, which is far rarer as written.
            return ":mod" if role == ":domain" else role
        return f"{role} {fact.target}"

    waiting: dict[tuple, list[Fact]] = {}
    for fact in sorted(extra):
        waiting.setdefault(subject(fact), []).append(fact)
    pairs: list[tuple[Any, Any]] = [
        (fact, rivals.pop() if (rivals := waiting.get(subject(fact))) else None)
        for fact in sorted(missed)
    ]
    pairs += [(None, fact) for rivals in waiting.values() for fact in rivals]
    confusions = []
    for wanted, found in pairs:
        if (wanted or found).role == smatch.TOP:
            continue
        gold, predicted = label(wanted), label(found)
        if wanted and found and wanted.relation:
            turned = (wanted.source != found.source) ^ (gold == ":mod") ^ (predicted == ":mod")
            predicted += "-of" * turned
        confusions.append(Confusion(subject(wanted or found)[0], gold, predicted))
    return confusions


class AmrKind(Kind):
    """Graphs in PENMAN notation, scored by Smatch. An entry's value is an `Amr`."""

    name, notation, metric = "amr", "PENMAN graph", "smatch"
    signature = re.compile(r"\s*(?:\(\s*[^\s/()<]+\s*/|#.*::snt\b)")

    def read_gold(self, lines: Sequence[str], path: str) -> Iterable[Entry]:
        return map(_from_example, parse_amr(lines, path, wiki=False))

    def read_predictions(self, lines: Sequence[str], path: str) -> list[Entry]:
        try:
            examples = parse_amr(lines, path, wiki=False)
            return [_from_example(e) for e in examples if _is_best(e.graph.metadata)]
        except FormatError:
            blocks = (block for block in split_entries(lines) if _is_best(block[1]))
            return [entry for block in blocks for entry in _read_alone(path, *block)]

    def predict(
        self, parser: Any, gold: Sequence[Entry], beam: int | None
    ) -> tuple[list[Entry], dict[str, Any]]:
        if bare := next((entry for entry in gold if not entry.text.strip()), None):
            raise FormatError("this graph has no `# ::snt` sentence above it", bare.place)
        parses = parser.parse([entry.text for entry in gold], beam=beam)
        return [_from_parse(parse)._replace(draw=drawing(parse)) for parse in parses], {}

    def count(self, predicted: Amr | None, gold: Amr | None) -> Tally:
        return evaluate.count(predicted and predicted.graph, gold and gold.graph, parts=True)

    def summarise(self, tallies: Sequence[Tally]) -> dict[str, Any]:
        return evaluate.summarise(tallies)

    def difference(self, predicted: Amr | None, gold: Amr) -> Difference:
        graphs = smatch.without_failures(predicted and predicted.graph, gold.graph)
        ours, theirs = (smatch.facts(graph) if graph else [] for graph in graphs)
        mapping = _readable(smatch.align(*graphs).mapping, ours, set(theirs))

        def written(amr: Amr | None, wrong: set[Fact]) -> Marked:
            if amr is None or amr.tree is None:
                return []
            return _written(amr.tree.node, wrong, amr.graph.variables(), "\n  ")

        renamed = {fact: _renamed(fact, mapping) for fact in ours}
        missed, wanted = set(theirs).difference(renamed.values()), set(theirs)
        extra = {fact for fact in ours if renamed[fact] not in wanted}
        confusions = _confusions(missed, (renamed[fact] for fact in extra)) if ours else []
        return Difference(written(gold, missed), written(predicted, extra), confusions)
