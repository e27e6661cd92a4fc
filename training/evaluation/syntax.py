"""CCG derivations as a kind of analysis to score: how they are read, counted and contrasted."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ccg.derivation import FRAGMENT, Derivation
from ccg.errors import FormatError
from ccg.formats.auto import as_written, parse_auto, split_entries
from ccg.formats.proof import width_of
from ccg.formats.svg import draw_derivation
from ccg.syntax.dependencies import Dependency, dependencies
from ccg.syntax.treebank import mark_coordination
from training.core.scores import Tally
from training.evaluation.kind import Confusion, Difference, Entry, Kind, Marked
from training.evaluation.pairing import same_text
from training.syntax import metrics
from training.syntax.corpora import Example, parse_examples, read_examples

# What only a model can report. For a file, these are None.
_MODEL_SCORES = (
    "tagger_accuracy",
    "certified_optimal",
    "mean_explored",
    "mean_scored",
    "mean_heuristic_chart",
)


def _words(derivation: Derivation) -> list[str]:
    return [step.word for step in derivation.leaves()]


def _entry(value: Any, derivation: Derivation, name: str = "", place: str = "") -> Entry:
    words = _words(derivation)
    status = "partial" if derivation.category is FRAGMENT else "complete"
    draw = functools.partial(draw_derivation, words, derivation)
    return Entry(value, " ".join(words), name, place, status, draw=draw)


def _written(
    words: Sequence[str], tags: Sequence[str], found: set[Dependency], wrong: set
) -> Marked:
    """A line for each word, with its supertag and the word in each of its slots.

    `wrong` holds the dependencies to mark, and the positions of the supertags to mark.
    """
    slots: list[Marked] = [[] for _ in tags]
    for d in sorted(found, key=lambda d: (d.slot, d.argument)):
        if max(d.predicate, d.argument) < len(tags):
            filler = f"{d.slot}:{words[d.argument]}\u00b7{d.argument + 1}"
            slots[d.predicate] += [(" ", False), (filler, d in wrong)]
    pieces: Marked = []
    width = min(max(map(width_of, words)), 14)
    for at, (word, tag) in enumerate(zip(words, tags, strict=False)):
        pieces += [(f"{at + 1:>3} {word:<{width}} ", False), (tag, at in wrong), (" ", False)]
        pieces += [*slots[at], ("\n", False)]
    return pieces


class SyntaxKind(Kind):
    """Derivations in AUTO, scored by their dependencies.

    A gold entry's value is an `Example`, and a prediction's is a `Derivation`.
    """

    name, notation, metric = "syntax", "AUTO derivation", "labelled_f1"
    signature = re.compile(r"\s*(?:ID=|\(<[TL] )")

    def read_gold(self, lines: Sequence[str], path: str) -> Iterator[Entry]:
        if os.path.isdir(path):
            for example in read_examples(path):
                yield _entry(example, example.derivation, example.id, path)
            return
        headers = [(number, header) for number, header, line in split_entries(lines) if line]
        for example, (number, header) in zip(parse_examples(lines, path), headers, strict=True):
            yield _entry(example, example.derivation, header.get("ID", ""), f"{path}:{number}")

    def read_predictions(self, lines: Sequence[str], path: str) -> Iterator[Entry]:
        for number, header, line in split_entries(lines):
            failure = Entry(None, "", header.get("ID", ""), f"{path}:{number}", "failed")
            try:
                derivation = mark_coordination(parse_auto(line)) if line else None
            except FormatError as error:
                yield failure._replace(problem=f"{failure.place}: {error.reason}")
                continue
            # We write a failure as one FRAG leaf, and depccg as one leaf with the word FAILED.
            if (
                derivation is None
                or derivation.word == "FAILED"
                or header.get("STATUS") == "failed"
            ):
                yield failure
            else:
                yield _entry(derivation, derivation, failure.id, failure.place)

    def predict(
        self, parser: Any, gold: Sequence[Entry], beam: int | None
    ) -> tuple[list[Entry], dict[str, Any]]:
        from training.syntax.evaluate import parse_and_score  # It imports JAX.

        scores, derivations = parse_and_score(parser, [entry.value for entry in gold], beam)
        failure = Entry(None, status="failed")
        return [_entry(found, found) if found else failure for found in derivations], scores

    def file_scores(self, scores: dict[str, Any]) -> dict[str, Any]:
        return {"coverage": scores["complete"]} | dict.fromkeys(_MODEL_SCORES)

    def count(self, predicted: Derivation | None, gold: Example) -> Tally:
        return metrics.count(gold, predicted, parts=True)

    def summarise(self, tallies: Sequence[Tally]) -> dict[str, Any]:
        return metrics.summarise(tallies)

    def mismatch(self, predicted: Entry, gold: Entry) -> str:
        if predicted.value is None:
            return ""
        ours, theirs = _words(predicted.value), gold.value.tokens
        for at, (a, b) in enumerate(zip([*ours, ""], [*theirs, ""], strict=False), 1):
            if a != b and (len(ours) != len(theirs) or not same_text(a, b)):
                return f"token {at} is {a!r}, not {b!r}; parse the gold tokens, with --tokenized"
        return ""

    def difference(self, predicted: Derivation | None, gold: Example) -> Difference:
        leaves = predicted.leaves() if predicted else []
        tags = [as_written(step.category).text for step in leaves]
        gold_tags = [as_written(tag).text for tag in gold.supertags]
        ours = metrics.comparable(dependencies(predicted) if predicted else ())
        theirs = metrics.comparable(gold.dependencies)
        mistagged = [at for at, tag in enumerate(gold_tags) if tags[at : at + 1] != [tag]]
        wrong = {*mistagged, *(ours ^ theirs)}
        confusions = []
        if predicted:
            confusions = [Confusion("Supertags", gold_tags[at], tags[at]) for at in mistagged]
            for d in sorted(theirs - ours, key=lambda d: (d.predicate, d.slot)):
                if d.predicate not in mistagged:
                    slot = f"{d.category} slot {d.slot}"
                    confusions.append(Confusion("Attachments, with the right supertag", slot, ""))
        return Difference(
            _written(gold.tokens, gold_tags, theirs, wrong),
            _written(gold.tokens, tags, ours, wrong),
            confusions,
        )
