"""Lambda-calculus terms as a kind of analysis to score: how they are read and compared."""

import collections
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ccg.errors import FormatError
from ccg.logic.files import is_form, parse_pairs, split_pairs
from ccg.logic.forms import constants_of, same_form
from ccg.logic.types import Types
from ccg.terms import Term, parse_term
from training.core.scores import Counts, Tally, percent, totals
from training.evaluation.kind import Confusion, Difference, Entry, Kind, Marked, drawing

_ANY_TYPES = Types()  # A file of forms comes without its hierarchy.
_RANKED = re.compile(r"(\d+)\t(\d+)\t\S*\t")  # Starts a line of an n-best list.


def _constants(form: Term | None) -> collections.Counter[str]:
    return collections.Counter(map(str, constants_of(form)) if form else ())


def _predicted(form: str | None, place: str, text: str = "", status: str = "complete") -> Entry:
    failure = Entry(None, text, "", place, "failed")
    try:
        return (
            Entry(parse_term(form, _ANY_TYPES.check), text, "", place, status) if form else failure
        )
    except FormatError as error:
        return failure._replace(problem=f"{place}: {error.reason}")


def _from_record(line: str, place: str) -> Entry:
    try:
        record = json.loads(line)
        form, text = record["logical_form"], record.get("text", "")
        return _predicted(form and str(form), place, str(text), record.get("status", "complete"))
    except (json.JSONDecodeError, KeyError, TypeError):
        problem = f"{place}: this is not a JSON object with a logical_form"
        return Entry(None, place=place, status="failed", problem=problem)


class LambdaKind(Kind):
    """Logical forms in SPF's syntax, scored by exact match.

    Predictions are what `parse` writes as `lf` or `jsonl`, or sentences with their forms below.
    """

    name, notation, metric = "lambda", "lambda term", "exact_match"
    signature = re.compile(
        rf"(?:{_RANKED.pattern})?\s*(?:\(+\s*(?:lambda\s+\$|[^\s/()]+:[<\w])|[\w.'-]+:\w+\s*$)"
        r'|\{(?!.*"amr":).*"logical_form":'
    )

    def read_gold(self, lines: Sequence[str], path: str) -> Iterator[Entry]:
        for text, form, line in parse_pairs(lines, path, _ANY_TYPES):
            yield Entry(form, text, place=f"{path}:{line}")

    def read_predictions(self, lines: Sequence[str], path: str) -> Iterator[Entry]:
        placed = [(line, f"{path}:{number}") for number, line in enumerate(lines, start=1)]
        first = next(line.strip() for line in lines if line.strip())
        if first.startswith("{"):
            yield from (_from_record(line, place) for line, place in placed if line.strip())
        elif _RANKED.match(first + "\t\t"):
            for line, place in placed:
                if (ranked := _RANKED.match(line)) and ranked[2] == "1":
                    yield _predicted(line[ranked.end() :].strip(), place)
        elif first.startswith("(") or is_form(first):  # A blank line is a failure.
            yield from (_predicted(line.strip(), place) for line, place in placed)
        else:
            for text, form, number in split_pairs(lines, path):
                yield _predicted(form, f"{path}:{number}", text)

    def predict(
        self, parser: Any, gold: Sequence[Entry], beam: int | None
    ) -> tuple[list[Entry], dict[str, Any]]:
        parses = parser.parse([entry.text for entry in gold], beam=beam)
        return [Entry(p.logical_form, p.text, status=p.status, draw=drawing(p)) for p in parses], {}

    def count(self, predicted: Term | None, gold: Term) -> Tally:
        ours, theirs, is_right = _constants(predicted), _constants(gold), same_form(predicted, gold)
        return {
            "exact_match": Counts(int(is_right), 1, 1),
            "answers": Counts(int(is_right), int(predicted is not None), 1),
            "constants": Counts((ours & theirs).total(), ours.total(), theirs.total()),
        }

    def summarise(self, tallies: Sequence[Tally]) -> dict[str, Any]:
        counts = totals(tallies)
        return {
            "exact_match": percent(counts["exact_match"]),
            "precision": round(counts["answers"].precision, 2),
            "constants": percent(counts["constants"]),
        }

    def difference(self, predicted: Term | None, gold: Term) -> Difference:
        ours, theirs = _constants(predicted), _constants(gold)
        missed, extra = sorted(theirs - ours), sorted(ours - theirs)

        def written(form: Term | None, wrong: list[str]) -> Marked:
            return [(piece, piece in wrong) for piece in re.split(r"([\s()]+)", str(form or ""))]

        confusions = []
        if predicted is not None and not same_form(predicted, gold):
            topic = "Constants" if missed or extra else "The right constants, in another structure"
            confusions = [
                Confusion(topic, " ".join(missed if missed or extra else theirs), " ".join(extra))
            ]
        return Difference(written(gold, missed), written(predicted, extra), confusions)
