"""Proposals: the lexemes that may start at each token, and the integers that describe them.

A parser's entry is a proposed lexeme in any template that takes its filler. A task's `Proposer`
decides what is proposed. The plain `LexiconProposer` offers what training saw for the same words,
after the empty lexeme of a function word:

>>> from ccg.terms import Constant
>>> counts = {Lexeme(("new", "york"), Constant("nyc", "e")): 3}
>>> proposer = LexiconProposer(counts, ["nyc:e"], [None, "e"])
>>> proposals, fields = proposer(Sentence("New York", ("New", "York"), ((0, 3), (4, 8))))
>>> [str(proposal.lexeme.filler) for proposal in proposals[0]], fields.shape
(['None', 'nyc:e'], (2, 12, 10))

Axes: T tokens, M proposals at a token, F fields.
"""

import bisect
import collections
import enum
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ccg.lexicon import FILLER_TYPES, Lexeme
from ccg.result import Sentence
from ccg.semantics.signs import ATTRIBUTES
from ccg.terms import Term, Type, type_of

MAX_PROPOSALS = 12  # At one token.
MAX_NAME_TOKENS = 8
SEEN_EVIDENCE = 4  # The least evidence of a lexeme that training has seen.
SLOT_TYPES = (None, *FILLER_TYPES)


class Origin(enum.IntEnum):
    """Why a lexeme is proposed, the most specific reason first."""

    NONE = 0  # A function word.
    CUE = enum.auto()
    LEMMA = enum.auto()
    SURFACE = enum.auto()
    FIRST_FRAME = enum.auto()
    OTHER_FRAME = enum.auto()
    GUESSED_FRAME = enum.auto()
    LISTED = enum.auto()
    STEM = enum.auto()
    STEM_FRAME = enum.auto()
    PHRASAL = enum.auto()
    COMPOUND = enum.auto()
    NUMBER = enum.auto()
    ORDINAL = enum.auto()
    DATE = enum.auto()
    NAME = enum.auto()
    PART_OF_NAME = enum.auto()
    STRING = enum.auto()
    SEEN = enum.auto()
    BORROWED = enum.auto()  # From another form of the word.
    GIVEN = enum.auto()  # By a training sentence's own graph.
    NEGATED = enum.auto()  # The stem of a word such as "unsafe", whose template must negate it.

    @property
    def field(self) -> int:
        """Its value in `Fields`.

        Saved weights have no row for `NEGATED`, so it uses that of `STRING`, whose fillers are
        of other kinds.
        """
        return Origin.STRING if self is Origin.NEGATED else self


class Fields(NamedTuple):
    """The integers that scorers see of a proposal. All are 0 where there is no proposal."""

    length: int
    slot_type: int
    attribute: int
    concept: int
    kind: int
    origin: int
    word_evidence: int
    lemma_evidence: int
    frequency: int
    forced: int = 0  # The only template that a user's entry may take.


FIELD_LIMITS = Fields(MAX_NAME_TOKENS + 1, len(SLOT_TYPES), 3, 0, 24, 21, 20, 20, 6, 1)
packed_row = struct.Struct(f"{len(FIELD_LIMITS)}i").pack  # `Fields` as int32.


class Proposal(NamedTuple):
    lexeme: Lexeme
    origin: Origin
    row: bytes  # Its `Fields`, as int32.


class Proposed(NamedTuple):
    """A sentence as the scorers read it.

    Attributes:
      proposals: Those of each token.
      fields: [T, M, F] Their `Fields`.
      tags: Each token's part of speech if a tagger has given them, or else its word class.
      vectors: [T + 1, H] From a pretrained encoder's frozen layers, if there is one.
    """

    tokens: tuple[str, ...]
    proposals: list[Sequence[Proposal]]
    fields: np.ndarray
    tags: Sequence[int]
    vectors: np.ndarray | None = None

    def find(self, at: int, lexeme: Lexeme) -> int | None:
        """The number of the proposal at a token that has the lexeme's length and filler."""
        for number, (proposed, _, _) in enumerate(self.proposals[at]):
            if (len(proposed.tokens), proposed.filler) == (len(lexeme.tokens), lexeme.filler):
                return number
        return None


class Proposer(Protocol):
    """Offers at most `MAX_PROPOSALS` lexemes at each token."""

    def __call__(self, sentence: Sentence) -> tuple[list[Sequence[Proposal]], np.ndarray]:
        """The proposals at each token, and their fields [T, M, F]."""

    def proposal(
        self, words: tuple[str, ...], filler: Term | None, origin: Origin, attribute: str = ""
    ) -> Proposal:
        """Any lexeme of these lower-cased words, as it would be proposed."""


def evidence(counts: Mapping[Term | None, int], filler: Term | None) -> int:
    """How well some words' `counts` of fillers support one of them, from 0 to 19."""
    if not counts:
        return 0
    count, total = counts.get(filler, 0), sum(counts.values())
    if not count:
        return min(total.bit_length(), 3)
    share = bisect.bisect_left((0.15, 0.5, 0.85), count / total)
    return SEEN_EVIDENCE * min(count.bit_length(), 4) + share


def padded_rows(proposals: Sequence[Proposal]) -> bytes:
    """The fields [M, F] of one token's proposals, as int32."""
    return b"".join([p.row for p in proposals]).ljust(4 * MAX_PROPOSALS * len(FIELD_LIMITS), b"\0")


class LexiconProposer:
    """Proposes the lexicon's lexemes, the commonest first. It knows no language.

    Args:
      counts: How often training used each lexeme.
      concepts: The fillers, as text, that have an id of their own, from 1.
      slot_types: The types that fillers may have.
      added: A user's lexemes, each with its template's number. Where one fits, no other does.
    """

    def __init__(
        self,
        counts: Mapping[Lexeme, int],
        concepts: Sequence[str],
        slot_types: Sequence[Type | None],
        added: Iterable[tuple[Lexeme, int]] = (),
    ):
        self._concepts = {name: number for number, name in enumerate(concepts, start=1)}
        self._slot_types = slot_types
        self._fillers = collections.defaultdict[tuple, collections.Counter](collections.Counter)
        for (words, filler, _), count in counts.items():
            self._fillers[words][filler] += count
        self._seen, self._added = (collections.defaultdict[str, list](list) for _ in range(2))
        for words, filler, attribute in sorted(counts, key=lambda lexeme: -counts[lexeme]):
            if filler is not None or words[1:]:
                self._seen[words[0]].append(self.proposal(words, filler, Origin.SEEN, attribute))
        for (tokens, filler, attribute), template in added:
            words = tuple(map(str.lower, tokens))
            own = self.proposal(words, filler, Origin.SEEN, attribute, template)
            self._added[words[0]].append(own)

    def proposal(
        self,
        words: tuple[str, ...],
        filler: Term | None,
        origin: Origin,
        attribute: str = "",
        forced: int = 0,
    ) -> Proposal:
        fields = Fields(*[0] * len(FIELD_LIMITS))._replace(
            length=len(words),
            slot_type=self._slot_types.index(filler and type_of(filler)),
            attribute=ATTRIBUTES.index(attribute),
            concept=self._concepts.get(str(filler), 0),
            origin=origin,
            word_evidence=evidence(self._fillers.get(words, {}), filler),
            forced=forced,
        )
        return Proposal(Lexeme(words, filler, attribute), origin, packed_row(*fields))

    def __call__(self, sentence: Sentence) -> tuple[list[Sequence[Proposal]], np.ndarray]:
        words, found = tuple(map(str.lower, sentence.tokens)), list[Sequence[Proposal]]()
        for at, word in enumerate(words):
            added, seen = (
                [p for p in own if words[at : at + len(p.lexeme.tokens)] == p.lexeme.tokens]
                for own in (self._added.get(word, ()), self._seen.get(word, ()))
            )
            empty = self.proposal((word,), None, Origin.NONE)
            found.append((added or [empty, *seen])[:MAX_PROPOSALS])
        fields = np.frombuffer(b"".join(map(padded_rows, found)), np.int32)
        return found, fields.reshape(len(words), MAX_PROPOSALS, -1)
