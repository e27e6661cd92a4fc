"""Scores an AMR parser against gold graphs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import penman

from ccg.formats.penman import AmrExample
from training.amr.metrics import smatch
from training.amr.metrics.breakdown import count_parts
from training.core.scores import Tally, percent, shares, totals

if TYPE_CHECKING:
    from models.parser import Parser


def count(
    predicted: penman.Graph | None, gold: penman.Graph | None, *, parts: bool = False
) -> Tally:
    """One sentence's counts for `smatch` and, with `parts`, for each part of the breakdown."""
    mapping, counts = smatch.align(predicted, gold)
    return {"smatch": counts} | (count_parts(predicted, gold, mapping) if parts else {})


def summarise(tallies: Sequence[Tally]) -> dict[str, Any]:
    """The scores of a corpus, in percent. A part is None if neither side has any such fact."""
    counts = totals(tallies)
    scores: dict[str, Any] = smatch.summarise(counts.pop("smatch"))
    return scores | {"breakdown": {n: percent(c) for n, c in counts.items()}} if counts else scores


def score(
    parser: Parser, examples: Sequence[AmrExample], beam: int | None = None, *, parts: bool = False
) -> dict[str, Any]:
    """Smatch, the share of each status and, with `parts`, a breakdown; all in percent."""
    parses = parser.parse([example.text for example in examples], beam=beam)
    tallies = [
        count(None if parse.status == "failed" else parse.amr, example.graph, parts=parts)
        for parse, example in zip(parses, examples, strict=True)
    ]
    return summarise(tallies) | shares([parse.status for parse in parses])
