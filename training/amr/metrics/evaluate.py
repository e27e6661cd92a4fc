"""Scores an AMR parser against gold graphs."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from ccg.formats.penman import AmrExample
from models.parser import Parser
from training.amr.corpora.named import read_pairs
from training.amr.metrics import smatch
from training.amr.metrics.breakdown import breakdown


def score(
    parser: Parser, examples: Sequence[AmrExample], beam: int | None = None, *, parts: bool = False
) -> dict[str, Any]:
    """Smatch, the share of each status and, with `parts`, a breakdown; all in percent."""
    parses = parser.parse([example.text for example in examples], beam=beam)
    graphs = [graph for parse in parses if (graph := parse.amr) is not None]
    statuses = [parse.status for parse in parses]
    shares = {
        s: round(100 * statuses.count(s) / len(parses), 2)
        for s in ("complete", "partial", "failed")
    }
    gold = [example.graph for example in examples]
    scores = smatch.score(graphs, gold) | shares | {"sentences": len(parses)}
    return scores | {"breakdown": breakdown(graphs, gold)} if parts else scores


def evaluate(parser: Parser, path: str | PathLike, beam: int | None = None) -> dict[str, Any]:
    """The parser's scores on a PENMAN file."""
    return score(parser, read_pairs(path), beam, parts=True)
