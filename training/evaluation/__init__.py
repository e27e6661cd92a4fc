"""Scores a model, or any parser's output, against a gold file."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import penman
from penman.models.amr import model

from ccg.errors import CcgError
from ccg.formats.penman import read_amr
from ccg.result import Parse
from training.amr.metrics.breakdown import breakdown
from training.amr.metrics.smatch import score


def report(
    gold: str,
    parser: Any = None,
    predictions: Sequence[str] = (),
    beam: int | None = None,
    format: str = "json",
) -> Iterator[str]:
    """What the `evaluate` command writes, in pieces."""
    if format != "json":
        raise CcgError(f"evaluate has no format {format!r}; choose from json")
    if parser is None:
        found, wanted = ([e.graph for e in read_amr(p, wiki=False)] for p in (*predictions, gold))
        scores = smatch(found, wanted)
    elif parser.kind == "amr":
        from training.amr.metrics.evaluate import evaluate as evaluate_amr

        scores = evaluate_amr(parser, gold, beam=beam)
    else:
        from training.syntax.evaluate import evaluate as evaluate_syntax

        scores = evaluate_syntax(parser, gold, beam=beam)
    yield json.dumps(scores, sort_keys=True) + "\n"


def smatch(predicted: Iterable[Any], gold: Iterable[Any]) -> dict[str, Any]:
    """The scores of parses, graphs or PENMAN strings against gold ones, paired by order."""

    def graph(item: Any) -> Any:
        if isinstance(item, str):
            return penman.decode(item, model=model)
        return item.amr if isinstance(item, Parse) else item

    found, wanted = list(map(graph, predicted)), list(map(graph, gold))
    return score(found, wanted) | {"sentences": len(wanted), "breakdown": breakdown(found, wanted)}
