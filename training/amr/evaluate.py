"""Scores an AMR parser against gold graphs."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from ccg.formats.penman import AmrExample
from models.parser import Parser
from training.amr import smatch
from training.amr.corpora import read_pairs


def score(
    parser: Parser, examples: Sequence[AmrExample], beam: int | None = None
) -> dict[str, Any]:
    """Smatch with its precision and recall, and the share of each status, in percent."""
    parses = parser.parse([example.text for example in examples], beam=beam)
    graphs = [graph for parse in parses if (graph := parse.amr) is not None]
    statuses = [parse.status for parse in parses]
    shares = {
        s: round(100 * statuses.count(s) / len(parses), 2)
        for s in ("complete", "partial", "failed")
    }
    return smatch.score(graphs, [e.graph for e in examples]) | shares | {"sentences": len(parses)}


def evaluate(parser: Parser, path: str | PathLike, beam: int | None = None) -> dict[str, Any]:
    """The parser's scores on a PENMAN file."""
    return score(parser, read_pairs(path), beam)
