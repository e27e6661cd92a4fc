"""Scores a model, or any parser's output, against a gold file.

`pairing` finds each gold entry's prediction, `comparison` counts, adds up and compares, and `page`
shows the errors. All that they know of graphs or derivations comes from a `Kind`. Nothing here
imports JAX unless a model is scored.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ccg.errors import CcgError, FormatError
from ccg.formats.penman import format_graph
from ccg.textio import read_lines
from training.amr.corpora.named import DEV_SETS
from training.evaluation.amr import AmrKind, from_object
from training.evaluation.comparison import Comparison
from training.evaluation.kind import Entry, Kind
from training.evaluation.logic import LambdaKind
from training.evaluation.pairing import pair
from training.evaluation.syntax import SyntaxKind

# A lambda term starts with a bracket as a graph does, so its stricter signature is tried first.
KINDS: dict[str, Kind] = {kind.name: kind for kind in (LambdaKind(), AmrKind(), SyntaxKind())}
FORMATS = "json", "jsonl", "html"


def _kind_of(lines: Sequence[str]) -> Kind | None:
    """The kind of the first line that shows one."""
    return next((k for line in lines for k in KINDS.values() if k.signature.match(line)), None)


def _gold_lines(path: str) -> list[str]:
    """The lines of a file, or else of the public AMR dev set of that name."""
    if path not in DEV_SETS or os.path.isfile(path):
        return list(read_lines(path))
    entries = (f"# ::snt {e.text}\n{format_graph(e.tree)}\n" for e in DEV_SETS[path]())
    return "\n".join(entries).split("\n")


def _read_gold(path: str, parser: Any) -> Comparison:
    if os.path.isdir(path) and (parser is None or parser.kind == "syntax"):
        lines, kind = [], KINDS["syntax"]  # Only a treebank comes as a folder.
    else:
        lines = _gold_lines(path)
        if not (found := KINDS[parser.kind] if parser else _kind_of(lines)):
            notations = " or ".join(kind.notation for kind in KINDS.values())
            raise FormatError(f"there is no {notations} in this file", path)
        kind = found
    if not (entries := list(kind.read_gold(lines, path))):
        raise FormatError(f"there is no {kind.notation} in this file", path)
    return Comparison(kind, entries, path)


def compare(
    gold: str, parser: Any = None, predictions: Sequence[str] = (), beam: int | None = None
) -> Comparison:
    """Scores files of predictions, and then a parser, against a gold file: one or two in all."""
    if not 1 <= len(predictions) + (parser is not None) <= 2:
        raise CcgError("evaluate scores a model or a file of predictions, or compares two of them")
    comparison = _read_gold(os.fspath(gold), parser)
    kind, paired = comparison.kind, []
    for path in map(os.fspath, predictions):
        lines = list(read_lines(path))
        if _kind_of(lines) is not kind:
            raise FormatError(f"there is no {kind.notation} in this file, as in the gold", path)
        entries = list(kind.read_predictions(lines, path))
        paired.append((path, pair(kind, entries, comparison.gold, path)))
    for path, entries in paired:
        comparison.add(path, entries)
    if parser is not None:
        comparison.add("model", *kind.predict(parser, comparison.gold, beam))
    return comparison


def report(
    gold: str,
    parser: Any = None,
    predictions: Sequence[str] = (),
    beam: int | None = None,
    format: str = "json",
) -> Iterator[str]:
    """What the `evaluate` command writes, in pieces.

    Args:
      gold: The gold file.
      parser: A model to score.
      predictions: Files to score. Of two systems, the first is the baseline, and a model is last.
      beam: The model's beam size.
      format: `json` for the corpus's scores, `jsonl` for each sentence's, `html` for a page.
    """
    if format not in FORMATS:
        raise CcgError(f"evaluate has no format {format!r}; choose from {', '.join(FORMATS)}")
    comparison = compare(gold, parser, predictions, beam)
    if format == "html":
        from training.evaluation.page import write_page

        yield from write_page(comparison)
    elif format == "jsonl":
        yield from (json.dumps(record) + "\n" for record in comparison.sentences())
    else:
        yield json.dumps(comparison.scores(), sort_keys=True) + "\n"


def smatch(predicted: Iterable[Any], gold: Iterable[Any]) -> dict[str, Any]:
    """What `evaluate` prints, for lists of parses, penman graphs or PENMAN strings.

    >>> smatch(["(b / boy :quant 2)"], ["(x / boy :quant 3)"])["smatch"]
    66.67
    """
    if not all(
        isinstance(items, Iterable) and type(items) is not str for items in (predicted, gold)
    ):
        raise CcgError("smatch takes two lists: write smatch([predicted], [gold])")
    wanted = [from_object(item, f"gold[{at}]") for at, item in enumerate(gold)]
    if not wanted:
        raise CcgError("there is no gold graph to score against")
    found = []
    for at, item in enumerate(predicted):
        place = f"predicted[{at}]"
        try:
            found.append(from_object(item, place))
        except FormatError as error:
            found.append(Entry(None, place=place, status="failed", problem=str(error)))
    comparison = Comparison(KINDS["amr"], wanted, "gold")
    comparison.add("predicted", pair(comparison.kind, found, wanted, "predicted"))
    return comparison.scores()
