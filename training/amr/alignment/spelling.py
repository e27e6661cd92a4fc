"""Which tokens spell which graph nodes: the aligner's evidence before any learning."""

import functools
import os
from collections.abc import Iterator

from ccg.amr.fillers import FRAME, numeral_fillers
from ccg.amr.logical_form import head_of
from ccg.amr.names import letters_of
from ccg.amr.proposals import Proposer
from ccg.amr.values.stand_ins import VALUE
from ccg.english import morphology as english
from ccg.semantics.proposals import Origin
from ccg.terms import Constant, Term, subterms
from training.amr.alignment.gold import Gold

MAX_ENTRY_TOKENS = 3  # Names may be longer.

Match = tuple[int, int, float]  # A start, a length, and a strength up to 1.


def _lemma(name: str) -> str:
    return match[1] if (match := FRAME.fullmatch(name)) else name


def _similarity(a: str, b: str) -> float:
    shared = len(os.path.commonprefix([a, b]))
    return (
        0.1 * shared / max(len(a), len(b)) if shared >= min(4, max(3, min(len(a), len(b)))) else 0
    )


class Speller:
    """Matches nodes to tokens by spelling, lemmas and the word lists."""

    def __init__(self, proposer: Proposer):
        @functools.cache
        def suggestions(word: str) -> dict[str, float]:
            found: dict[str, float] = {}
            for filler, origin in proposer.senses.of_word(word):
                weak = origin in (Origin.STEM, Origin.STEM_FRAME) or word in english.WEAK_CUES
                name = _lemma(head_of(filler))
                found[name] = max(found.get(name, 0), 0.3 if weak else 1.0)
            return found | ({"ever": 1.0} if word == english.NEVER else {})

        self._suggestions = suggestions

    def matches(self, gold: Gold) -> list[list[Match]]:
        """For each node, the spans that may spell it."""
        words = [token.lower() for token in gold.sentence.tokens]
        for at in gold.values.values():  # A stand-in spells nothing but its own value.
            words[at] = VALUE
        # A question mark spells only the unknown polarity of a yes-no question.
        asks = {relation.target for relation in gold.relations if relation.role == "polarity"}
        return [
            [m for m in self._match(filler, words) if words[m[0]] != "?" or node in asks]
            for node, filler in enumerate(gold.fillers)
        ]

    def _match(self, filler: Term, words: list[str]) -> Iterator[Match]:
        constants = [part for part in subterms(filler) if isinstance(part, Constant)]
        numbers = {c.name for c in constants if c.type == "i"}
        is_date = head_of(filler) == "date-entity" and len(constants) > 1
        if is_date and (spans := list(_dates(filler, words))):
            yield from spans
        elif text := letters_of("".join(c.name for c in constants if c.type == "txt")):
            yield from _spellings(text, words)
        elif numbers:
            for at, word in enumerate(words):
                own = [f.name for f, _ in numeral_fillers(word) if isinstance(f, Constant)]
                if numbers.intersection(own):
                    yield at, 1, 1.0 if isinstance(filler, Constant) else 0.1
                elif word in numbers:
                    yield at, 1, 0.1
        else:
            yield from self._concept(_lemma(head_of(filler)), words)

    def _concept(self, lemma: str, words: list[str]) -> Iterator[Match]:
        parts = lemma.split("-")
        abstract = parts[0] in ("have", "be", "amr") or parts[-1] in ("entity", "quantity")
        for at, word in enumerate(words):
            if strength := self._suggestions(word).get(lemma) or _similarity(word, lemma) * (
                len(parts) == 1
            ):
                yield at, 1, strength
            elif len(parts) > 1 and not abstract and parts[0] in self._suggestions(word):
                rest, end = parts[1:], at + 1
                while rest and end < min(len(words), at + MAX_ENTRY_TOKENS):
                    if rest[0] in (
                        words[end],
                        *english.analyze(words[end]).lemmas,
                        words[end][:-1],
                    ):
                        rest = rest[1:]
                    elif words[end] != "-":
                        break
                    end += 1
                yield (at, 1, 0.3) if rest else (at, end - at, 1.0)


def _dates(filler: Term, words: list[str]) -> Iterator[Match]:
    for at, word in enumerate(words):
        if any(own == filler for own, _ in numeral_fillers(word.capitalize())):
            yield at, 1, 1.0


def _spellings(text: str, words: list[str]) -> Iterator[Match]:
    """The spans whose letters and digits are `text`, and the words that resemble it."""
    letters = [letters_of(word) if word[0] != "<" else "" for word in words]
    for start, first in enumerate(letters):
        spelled, end = first, start + 1
        while first and spelled != text and text.startswith(spelled) and end < len(words):
            spelled, end = spelled + letters[end], end + 1
        if spelled == text:
            yield start, end - start, 1.0
        elif len(first) > 2 and (first in text or text in first):
            yield start, 1, 0.05
        elif similarity := _similarity(first, text):
            yield start, 1, similarity
