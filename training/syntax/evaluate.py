"""Scores a syntactic parser against a treebank, beside the same tagger's local parser."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ccg.derivation import Derivation
from ccg.english.tokenizer import MAX_TOKENS
from ccg.errors import CcgError
from ccg.search.astar.local import Result
from models.astar.parser import SyntaxParser
from models.astar.tagger import Tagging
from training.core.scores import Tally
from training.syntax.corpora import Example
from training.syntax.metrics import count, gain, summarise
from training.syntax.tagger import accuracy

_TOO_LONG = Result([], [], 0, complete=False, reason="too long")


def decode(
    parser: SyntaxParser, examples: Sequence[Example], tagging: Tagging, beam: int | None = None
) -> tuple[list[Result], list[Derivation | None]]:
    """Each tagged example's search result and best derivation; None if it is too long to parse."""
    fitting = np.flatnonzero(tagging.supertags.lengths <= MAX_TOKENS).tolist()
    results = [_TOO_LONG] * len(examples)
    found = parser.search(
        [examples[at].tokens for at in fitting], tagging.select(fitting), beam=beam
    )
    for at, result in zip(fitting, found, strict=True):
        results[at] = result
    return results, [
        parser.table.derivation(result.trees[0], example.tokens) if result.trees else None
        for result, example in zip(results, examples, strict=True)
    ]


def measure(
    examples: Sequence[Example], results: Sequence[Result], derivations: Sequence[Derivation | None]
) -> tuple[dict[str, Any], list[Tally]]:
    """The scores of what `decode` gave, and each sentence's counts."""

    def mean(values: Sequence[float]) -> float:
        return round(float(np.mean(values)), 2)

    counts = [count(*pair) for pair in zip(examples, derivations, strict=True)]
    return summarise(counts) | {
        "sentences": len(examples),
        "coverage": mean([100 * result.complete for result in results]),
        "certified_optimal": mean([100 * (not result.reason) for result in results]),
        "mean_explored": mean([result.explored for result in results]),
        "mean_scored": mean([result.scored for result in results]),
        "mean_heuristic_chart": mean([result.chart for result in results]),
    }, counts


def parse_and_score(
    parser: SyntaxParser, examples: Sequence[Example], beam: int | None = None
) -> tuple[dict[str, Any], list[Derivation | None]]:
    """The scores of `evaluate_examples`, with each sentence's derivation."""
    if not examples:
        raise CcgError("there is no sentence to evaluate on")
    tagging = parser.tag([example.tokens for example in examples])
    results, derivations = decode(parser, examples, tagging, beam)
    scores, counts = measure(examples, results, derivations)
    scores["tagger_accuracy"] = accuracy(parser.tagger.tags, tagging.supertags, examples)
    if parser.model and parser.config.search.decoder != "local":
        local = parser.with_search(decoder="local")
        scores["local"], baseline = measure(examples, *decode(local, examples, tagging))
        scores["gain"] = gain(baseline, counts)
    return scores, derivations


def evaluate_examples(
    parser: SyntaxParser, examples: Sequence[Example], beam: int | None = None
) -> dict[str, Any]:
    """The parser's scores. With a global model, also the `local` parser's and the `gain` on it.

    `supertag_accuracy` is that of the derivations, and `tagger_accuracy` that of the tagger alone.
    """
    return parse_and_score(parser, examples, beam)[0]
