"""The counts behind every metric, and the paired bootstrap that compares two systems on them.

Each metric is an F1 over things that are matched, predicted and gold. An accuracy is the case in
which as many things are predicted as are gold.

>>> total([Counts(matched=1, predicted=2, gold=4), Counts(2, 2, 2)]).f1
60.0
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.errors import CcgError

_DRAWS = 2_000_000  # Sentences drawn at a time, which bounds the bootstrap's memory.


class Counts(NamedTuple):
    """How many triples, dependencies or other things are right, predicted and gold."""

    matched: int
    predicted: int
    gold: int

    @classmethod
    def of(cls, predicted: Any, gold: Any) -> "Counts":
        """Compares two sets."""
        return cls(len(predicted & gold), len(predicted), len(gold))

    @property
    def f1(self) -> float:
        """In percent, like `precision` and `recall`."""
        return 200 * self.matched / max(self.predicted + self.gold, 1)

    @property
    def precision(self) -> float:
        return 100 * self.matched / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.matched / max(self.gold, 1)


Tally = Mapping[str, Counts]  # The counts of one sentence, or of a corpus, for each metric.


def total(counts: Iterable[Counts]) -> Counts:
    """The sum of some counts."""
    return Counts(*map(sum, zip(Counts(0, 0, 0), *counts, strict=True)))


def totals(tallies: Sequence[Tally]) -> dict[str, Counts]:
    """A corpus's counts for each metric that all its sentences have."""
    names = [name for name in tallies[0] if all(name in tally for tally in tallies)]
    return {name: total(tally[name] for tally in tallies) for name in names}


def percent(counts: Counts) -> float | None:
    """F1 as it is reported: to two decimals, or None if there was nothing to count."""
    return round(counts.f1, 2) if counts.predicted + counts.gold else None


def shares(statuses: Sequence[str]) -> dict[str, Any]:
    """The percentage of parses that have each status, and the number of sentences."""
    names = "complete", "partial", "failed"
    found = {name: round(100 * statuses.count(name) / len(statuses), 2) for name in names}
    return found | {"sentences": len(statuses)}


def paired_bootstrap(
    baseline: Sequence[Tally], system: Sequence[Tally], *, samples: int = 10_000, seed: int = 0
) -> dict[str, dict[str, float]]:
    """For each metric, the `gain` of `system`, its 95% interval from `low` to `high`, and `p`.

    Sentences are drawn with replacement, the same ones for both systems (Koehn 2004). The interval
    is of percentiles. `p` is two-sided: twice the share of samples on the rarer side of zero, so it
    is under 0.05 when the interval leaves zero out.
    """
    if not baseline or len(baseline) != len(system):
        raise CcgError("a paired bootstrap needs both systems' counts on the same sentences")
    names, size = list(totals([*baseline, *system])), len(baseline)
    rows = [
        [[t[name] for name in names] for t in two] for two in zip(baseline, system, strict=True)
    ]
    counts = np.array(rows, float)  # [sentence, system, metric, 3]

    def gains(weights: np.ndarray) -> np.ndarray:
        """[sample, metric] from how often each sentence is drawn, [sample, sentence]."""
        matched, predicted, gold = np.moveaxis(np.tensordot(weights, counts, 1), -1, 0)
        f1 = 200 * matched / np.maximum(predicted + gold, 1)
        return f1[:, 1] - f1[:, 0]

    random, batch, batches = np.random.default_rng(seed), max(_DRAWS // size, 1), []
    for done in range(0, samples, batch):
        draws = random.integers(size, size=(min(batch, samples - done), size))
        batches.append(gains(np.array([np.bincount(row, minlength=size) for row in draws], float)))
    found = np.concatenate(batches)  # [sample, metric]
    low, high = np.percentile(found, [2.5, 97.5], axis=0)
    rarer = np.minimum((found <= 0).sum(0), (found >= 0).sum(0))
    p = np.minimum(2 * (rarer + 1) / (samples + 1), 1)
    columns = {"gain": gains(np.ones((1, size)))[0], "low": low, "high": high}
    return {
        name: {key: round(float(column[at]), 2) for key, column in columns.items()}
        | {"p": round(float(p[at]), 4)}
        for at, name in enumerate(names)
    }
