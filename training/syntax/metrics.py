"""Dependency F1 and supertag accuracy, in percent, and the paired bootstrap.

A labelled dependency is right if its two words, the predicate's category and the slot are. An
unlabelled one is right if its predicate and argument are. A sentence with no parse loses recall.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.derivation import Derivation
from ccg.errors import CcgError
from ccg.syntax.dependencies import dependencies
from training.syntax.corpora import Example


class Counts(NamedTuple):
    """One sentence's matched, predicted and gold dependencies, and its words."""

    labelled: int
    predicted: int
    gold: int
    unlabelled: int
    predicted_pairs: int
    gold_pairs: int
    supertags: int
    tokens: int


def count(example: Example, derivation: Derivation | None) -> Counts:
    """Compares a parse, or None for a failure, with the gold standard."""
    gold = set(example.dependencies)
    predicted = set(dependencies(derivation)) if derivation else set()
    gold_pairs, pairs = ({(d.predicate, d.argument) for d in found} for found in (gold, predicted))
    leaves = derivation.leaves() if derivation else []
    right = sum(step.category is tag for step, tag in zip(leaves, example.supertags, strict=False))
    return Counts(
        *(len(gold & predicted), len(predicted), len(gold)),
        *(len(gold_pairs & pairs), len(pairs), len(gold_pairs)),
        *(right, len(example.tokens)),
    )


def _f1(totals: np.ndarray) -> np.ndarray:
    """F1 [...] from matched, predicted and gold counts [..., 3]."""
    return 200 * totals[..., 0] / np.maximum(totals[..., 1] + totals[..., 2], 1)


def _table(counts: Sequence[Counts]) -> np.ndarray:
    """The counts as [sentence, field]."""
    return np.array(counts, dtype=np.int64).reshape(-1, len(Counts._fields))


def summarise(counts: Sequence[Counts]) -> dict[str, float]:
    """The scores of a corpus."""
    totals = _table(counts).sum(0)
    total = Counts(*totals.tolist())
    scores: dict[str, Any] = {
        "labelled_f1": _f1(totals[:3]),
        "labelled_precision": 100 * total.labelled / max(total.predicted, 1),
        "labelled_recall": 100 * total.labelled / max(total.gold, 1),
        "unlabelled_f1": _f1(totals[3:6]),
        "supertag_accuracy": 100 * total.supertags / max(total.tokens, 1),
    }
    return {name: round(float(score), 2) for name, score in scores.items()}


def paired_bootstrap(
    baseline: Sequence[Counts], system: Sequence[Counts], *, samples: int = 10_000, seed: int = 0
) -> dict[str, float]:
    """The `gain` in labelled F1 of `system`, its 95% interval `low` to `high`, and `p`.

    Sentences are resampled with replacement. `p` is the share of samples with no gain.
    """
    if not baseline or len(baseline) != len(system):
        raise CcgError("a paired bootstrap needs both systems' counts on the same sentences")
    both = np.stack([_table(baseline)[:, :3], _table(system)[:, :3]], 1)  # [sentence, system, 3]
    random, size = np.random.default_rng(seed), len(both)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(samples))
    totals = np.array([weights @ both.reshape(size, 6) for weights in draws]).reshape(-1, 2, 3)
    gains = np.diff(_f1(totals))[:, 0]  # [sample]
    low, high = np.percentile(gains, [2.5, 97.5])
    found = {"gain": np.diff(_f1(both.sum(0)))[0], "low": low, "high": high}
    return {name: round(float(value), 2) for name, value in found.items()} | {
        "p": float(np.mean(gains <= 0))
    }
