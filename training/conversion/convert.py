"""Converts a CoNLL-U file, and reports how well that went."""

import collections
import itertools
from collections.abc import Iterator
from os import PathLike
from typing import Any

from ccg.derivation import Derivation
from ccg.errors import CcgError, FormatError
from training.conversion.derive import Conventions, derive
from training.conversion.english.conventions import English
from training.conversion.plain import Plain
from training.conversion.recovery import attachments
from training.conversion.tree import Unconvertible, Word, read_conllu

LANGUAGES: dict[str, type[Conventions]] = {"english": English, "plain": Plain}
_COMMON_PENN_TAGS = frozenset(
    "NN NNS NNP DT IN JJ RB PRP VB VBD VBG VBN VBP VBZ MD TO CC CD . ,".split()  # noqa: SIM905
)
_SAMPLED = 50  # The sentences that are read to guess the conventions.


class Report:
    """Counts conversions, failures by cause, and the attachments that were recovered."""

    def __init__(self) -> None:
        self.language = ""
        self.converted = 0
        self.failures: collections.Counter[str] = collections.Counter()
        self.recovered = {links: collections.Counter[bool]() for links in (True, False)}

    def add(self, words: list[Word], derivation: Derivation) -> None:
        self.converted += 1
        for links, counts in self.recovered.items():
            counts.update(attachments(words, derivation, links=links).values())

    def to_json(self) -> dict[str, Any]:
        sentences = self.converted + self.failures.total()
        share = {
            links: round(100 * counts[True] / max(counts.total(), 1), 2)
            for links, counts in self.recovered.items()
        }
        return {
            "language": self.language,
            "sentences": sentences,
            "converted": self.converted,
            "converted_percent": round(100 * self.converted / max(sentences, 1), 2),
            "failures": dict(self.failures.most_common()),
            "attachments": self.recovered[True].total(),
            "attachments_recovered_percent": share[True],
            "attachments_recovered_without_links_percent": share[False],
        }


def guess_language(sentences: list[list[Word]]) -> str:
    """`english` if most words have common Penn Treebank tags, else `plain`."""
    tags = [word.xpos in _COMMON_PENN_TAGS for words in sentences for word in words]
    return "english" if 2 * sum(tags) > len(tags) else "plain"


def convert(
    path: str | PathLike, language: str = "auto", report: Report | None = None
) -> Iterator[tuple[str, Derivation]]:
    """The id and derivation of each sentence that converts. The others count in `report`."""
    if language != "auto" and language not in LANGUAGES:
        raise CcgError(f"unknown language {language!r}; use auto, {' or '.join(LANGUAGES)}")
    sentences = read_conllu(path)
    first = list(itertools.islice(sentences, _SAMPLED))
    if not first:
        raise FormatError("there is no sentence to convert", path)
    language = guess_language([words for _, words in first]) if language == "auto" else language
    conventions = LANGUAGES[language]()
    if report:
        report.language = language
    for name, words in itertools.chain(first, sentences):
        try:
            derivation = derive(words, conventions)
        except Unconvertible as cause:
            if report:
                report.failures[str(cause)] += 1
        else:
            if report:
                report.add(words, derivation)
            yield name, derivation
