"""One or two systems' predictions beside the gold, with their counts and scores."""

import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from training.core.scores import Tally, paired_bootstrap, shares
from training.evaluation.kind import Entry, Kind

_MAX_WARNINGS = 20  # For one file. The `jsonl` and `html` formats give every one.


class System(NamedTuple):
    """A file's or a model's predictions, and their counts, in the order of the gold entries."""

    name: str
    entries: Sequence[Entry]
    tallies: list[Tally]
    scores: dict[str, Any]


class Comparison:
    """Gold entries, and the systems that are scored against them."""

    def __init__(self, kind: Kind, gold: Sequence[Entry], name: str):
        self.kind, self.gold, self.name = kind, gold, name
        self.systems: list[System] = []

    def add(self, name: str, entries: Sequence[Entry], extra: dict[str, Any] | None = None) -> None:
        """Scores a system that has an entry for each gold one, and reports the unreadable ones.

        A model comes with the `extra` scores that `Kind.predict` gave.
        """
        problems = [entry.problem for entry in entries if entry.problem]
        for problem in problems[:_MAX_WARNINGS]:
            print(f"warning: {problem}; this prediction counts as empty", file=sys.stderr)
        if (more := len(problems) - _MAX_WARNINGS) > 0:
            print(f"warning: {name} has {more} more unreadable predictions", file=sys.stderr)
        pairs = zip(entries, self.gold, strict=True)
        tallies = [self.kind.count(found.value, wanted.value) for found, wanted in pairs]
        scores = self.kind.summarise(tallies) | shares([entry.status for entry in entries])
        scores |= {"unreadable": len(problems)}
        scores |= self.kind.file_scores(scores) if extra is None else extra
        self.systems.append(System(name, entries, tallies, scores))

    @functools.cached_property
    def gains(self) -> dict[str, dict[str, float]]:
        """For each metric, the second system's gain on the first. Empty for a single system."""
        tallies = [system.tallies for system in self.systems]
        return paired_bootstrap(*tallies) if len(tallies) == 2 else {}

    def scores(self) -> dict[str, Any]:
        """One system's scores, or two systems' with the gain in the main metric and in each."""
        scores = self._side_by_side([system.scores for system in self.systems])
        if self.gains:
            return scores | {"gain": self.gains[self.kind.metric], "gains": self.gains}
        return scores

    def sentences(self) -> Iterator[dict[str, Any]]:
        """Each sentence's scores, with the counts of the main metric."""
        for at, gold in enumerate(self.gold):
            records = []
            for _, entries, tallies, _ in self.systems:
                record = self.kind.summarise([tallies[at]])
                record["counts"] = tallies[at][self.kind.metric]._asdict()
                records.append(
                    record | {"status": entries[at].status, "problem": entries[at].problem}
                )
            yield {"id": gold.id or str(at + 1), "text": gold.text} | self._side_by_side(records)

    def _side_by_side(self, records: list[dict[str, Any]]) -> dict[str, Any]:
        if len(records) == 1:
            return records[0]
        named = zip(self.systems, records, strict=True)
        return {"systems": [{"name": system.name} | record for system, record in named]}
