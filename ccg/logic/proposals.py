"""The lexemes that may start at each token of a sentence, in any language.

Every token may be silent. Words that training saw, or that a user's lexicon lists, bring their own
constants, and a listed name may have an ending. A new or rare word also gets guesses: the constants
of words that begin like it, a constant that it spells, a listed name that it is part of, a number,
and the constants that rare words most often have.

Axes: T tokens, M proposals at a token, F fields.
"""

import collections
import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ccg.lexicon import Lexeme
from ccg.logic.forms import is_name, spelling
from ccg.logic.types import erase
from ccg.result import Sentence
from ccg.search.cky.loglinear import atom
from ccg.semantics.proposals import (
    FIELD_LIMITS,
    MAX_PROPOSALS,
    Fields,
    Origin,
    Proposal,
    evidence,
    padded_rows,
)
from ccg.terms import Arrow, Constant, Term, Type

STEM = 4  # Two words may be forms of one if they begin with this many like letters.
_ENDING = 5  # The most letters that may follow the stem of a name.
_RARE = 2  # A word with at most this many uses gets guesses.
_GUESSES = 5
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
# How a proposal stands to the longest name that covers its token. Scorers see it as `frequency`.
_NO_NAME, _LONGEST, _STARTS_LONGER, _INSIDE = range(4)
SKIPPED, GUESSED = "skipped", "guessed"
Words = tuple[str, ...]


def concept(filler: Term | None) -> str:
    """The name under which scorers learn a filler's weights. All names of one type share theirs."""
    return f":{filler.type}" if is_name(filler) else str(filler)


def subject_type(filler: Term | None) -> str:
    """The type of a name, or of the first entity that a function takes."""
    found = getattr(filler, "type", "")
    found = found.argument if isinstance(found, Arrow) else found
    return found if isinstance(found, str) else ""


class Listing:
    """The lexemes of a user's lexicons, indexed once for all the proposers that share them."""

    def __init__(self, lexemes: Iterable[Lexeme]):
        self.lexemes = list(dict.fromkeys(lexemes))
        self.fillers = collections.defaultdict[Words, list](list)
        self.starts, parts = set[Words](), collections.defaultdict[str, dict](dict)
        self._stems = collections.defaultdict[Words, list](list)
        for words, filler, _ in self.lexemes:
            self.fillers[words].append(filler)
            stems = {words[-1], words[-1][: max(len(words[-1]) - 1, STEM)]}  # A vowel may change.
            for stem in stems if is_name(filler) else ():
                self._stems[*words[:-1], stem].append(filler)
            self.starts.update(words[:end] for end in range(1, len(words) + 1))
            for word in words if is_name(filler) and words[1:] else ():
                parts[word][filler] = None
        # A word of a few names only, such as a surname, may stand for them.
        self.parts = {word: list(names) for word, names in parts.items() if len(names) <= 2}

    def inflected(self, words: Words) -> list[Constant]:
        """The listed names that some unlisted words may be, with an ending on the last one.

        >>> listing = Listing([Lexeme(("nova", "scotia"), Constant("ns", "e"))])
        >>> print(*listing.inflected(("nova", "scotiassa")), *listing.inflected(("nova", "scotii")))
        ns:e ns:e
        """
        *first, last = words
        sizes = range(len(last) - 1, max(len(last) - _ENDING, STEM - 1) - 1, -1)
        stems = (self._stems.get((*first, last[:size])) for size in sizes)
        return [] if words in self.fillers else next(filter(None, stems), [])


class LambdaProposer:
    """A `Proposer`. The arguments after `listing` are those of `LexiconProposer`."""

    def __init__(
        self,
        listing: Listing,
        counts: Mapping[Lexeme, int],
        concepts: Sequence[str],
        slot_types: Sequence[Type | None],
        added: Iterable[tuple[Lexeme, int]] = (),
    ):
        self._listing, self._slot_types = listing, list(slot_types)
        self._concepts = {name: number for number, name in enumerate(concepts, start=1)}
        self._seen = collections.defaultdict[Words, collections.Counter](collections.Counter)
        self._stems = collections.defaultdict[str, list](list)
        self._added = collections.defaultdict[Words, list](list)
        self._number_types, self._spelled = (
            dict[Type, None](),
            collections.defaultdict[str, dict](dict),
        )
        for (words, filler, _), count in counts.items():
            self._seen[words][filler] += count
        for (words, filler, _), template in added:
            self._added[words].append((filler, template))
        self._starts = {
            w[:end] for w in (*self._seen, *self._added) for end in range(1, len(w) + 1)
        }
        rare = collections.Counter[Term]()
        for words, fillers in self._seen.items():
            if not words[1:]:
                self._stems[words[0][:STEM]].append(words[0])
            for filler in filter(None, fillers):
                if not is_name(filler):
                    rare[filler] += fillers.total() <= 2 * _RARE
                    for part in spelling(filler):
                        self._spelled[part[:STEM]][filler] = part
                elif _NUMBER.fullmatch(filler.name):
                    self._number_types[filler.type] = None
        self._guesses = [filler for filler, count in rare.most_common(_GUESSES) if count > 1]
        self._at = functools.lru_cache(maxsize=1 << 16)(self._proposals)
        self.doubt = functools.lru_cache(maxsize=1 << 16)(self._doubt)

    def _doubt(self, lexeme: Lexeme) -> str:
        """Whether a lexeme `skipped` a word that was never silent, or `guessed` blindly at it."""
        words, filler, _ = lexeme
        attested = [*self._seen.get(words, ()), *self._listing.fillers.get(words, ())]
        if filler in attested or words in self._added:
            return ""
        if filler is None:
            return SKIPPED
        origin = next((own for found, own in self._guessed(words[0]) if found == filler), None)
        return GUESSED if origin is Origin.GUESSED_FRAME else ""

    def knows(self, words: Words) -> bool:
        """Whether training saw some words as one lexeme, or a lexicon lists them."""
        return any(words in own for own in (self._seen, self._listing.fillers, self._added))

    def _relatives(self, word: str) -> collections.Counter:
        """The fillers of the other words that begin most like a word."""
        shared = {
            other: len(os.path.commonprefix([word, other]))
            for other in self._stems.get(word[:STEM], ())
            if other != word
        }
        longest = max(shared.values(), default=0)
        near = [other for other, size in shared.items() if size >= max(longest - 1, len(word) / 2)]
        return sum((self._seen[other,] for other in near), collections.Counter())

    def proposal(
        self,
        words: Words,
        filler: Term | None,
        origin: Origin,
        attribute: str = "",
        forced: int = 0,
        place: int = _NO_NAME,
    ) -> Proposal:
        kind = subject_type(filler)
        fields = Fields(
            length=len(words),
            slot_type=self._slot_types.index(filler and erase(filler.type)),  # type: ignore[union-attr]
            attribute=0,
            concept=self._concepts.get(concept(filler), 0),
            kind=atom(kind) % (FIELD_LIMITS.kind - 1) + 1 if kind else 0,
            origin=origin,
            word_evidence=evidence(self._seen.get(words, {}), filler),
            lemma_evidence=0 if words[1:] else evidence(self._relatives(words[0]), filler),
            frequency=place,
            forced=forced,
        )
        return Proposal(Lexeme(words, filler), origin, np.array(fields, np.int32).tobytes())

    def _guessed(self, word: str) -> Iterator[tuple[Term | None, Origin]]:
        if _NUMBER.fullmatch(word):
            yield from ((Constant(word, own), Origin.NUMBER) for own in self._number_types)
        yield from ((filler, Origin.BORROWED) for filler, _ in self._relatives(word).most_common(3))
        for filler, part in self._spelled.get(word[:STEM], {}).items():
            if len(os.path.commonprefix([word, part])) >= len(part) - 1:
                yield filler, Origin.SURFACE
        yield from ((name, Origin.PART_OF_NAME) for name in self._listing.parts.get(word, ()))
        if not self.knows((word,)):
            yield from ((filler, Origin.GUESSED_FRAME) for filler in self._guesses)

    def _proposals(self, words: Words, is_inside: bool) -> tuple[list[Proposal], bytes, int]:
        """The proposals for the words from a token on, their rows, and the longest name's size."""
        prefixes = [words[:end] for end in range(len(words), 0, -1)]
        added = next((own for own in prefixes if own in self._added), ())
        longer = prefixes[: len(words) - len(added)]
        if added and not any(own in self._listing.fillers for own in longer):
            forced = [self.proposal(added, f, Origin.SEEN, forced=t) for f, t in self._added[added]]
            return forced[:MAX_PROPOSALS], padded_rows(forced[:MAX_PROPOSALS]), 0
        found: dict[tuple[Words, Term | None], Origin] = {(words[:1], None): Origin.NONE}
        for own in prefixes:
            for filler in self._listing.fillers.get(own, ()):
                found.setdefault((own, filler), Origin.NAME if is_name(filler) else Origin.LISTED)
            for filler, _ in self._seen.get(own, collections.Counter()).most_common():
                found.setdefault((own, filler), Origin.SEEN)
            last = self._seen.get(own[-1:], collections.Counter())
            if last.total() <= _RARE or all(map(is_name, last)):  # Not a common word.
                found.update({(own, name): Origin.NAME for name in self._listing.inflected(own)})
        longest = max((len(own) for own, filler in found if is_name(filler)), default=0)
        if not longest and self._seen.get(words[:1], collections.Counter()).total() <= _RARE:
            for filler, origin in self._guessed(words[0]):
                found.setdefault((words[:1], filler), origin)
        proposals = []
        for (own, filler), origin in found.items():
            if (filler and erase(filler.type)) in self._slot_types:  # type: ignore[union-attr]
                place = _LONGEST if is_name(filler) and len(own) == longest else _STARTS_LONGER
                place = _INSIDE if is_inside else place if longest else _NO_NAME
                proposals.append(self.proposal(own, filler, origin, place=place))
        return proposals[:MAX_PROPOSALS], padded_rows(proposals[:MAX_PROPOSALS]), longest

    def _may_start(self, words: Words) -> bool:
        """Whether some lexeme begins with several words."""
        if words in self._starts or words in self._listing.starts:
            return True
        return words[:-1] in self._listing.starts and bool(self._listing.inflected(words))

    def __call__(self, sentence: Sentence) -> tuple[list[Sequence[Proposal]], np.ndarray]:
        words, found, rows, covered = sentence.tokens, list[Sequence[Proposal]](), [], 0
        for start in range(len(words)):
            end = start + 1
            while end < len(words) and self._may_start(words[start : end + 1]):
                end += 1
            proposals, row, longest = self._at(words[start:end], start < covered)
            found.append(proposals)
            rows.append(row)
            covered = max(covered, start + longest)
        return found, np.frombuffer(b"".join(rows), np.int32).reshape(len(words), MAX_PROPOSALS, -1)
