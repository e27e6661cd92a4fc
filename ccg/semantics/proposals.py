"""A proposed lexeme, and the integers that describe it to a scorer."""

import enum
from typing import NamedTuple

from ccg.lexicon import FILLER_TYPES, Lexeme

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


FIELD_LIMITS = Fields(MAX_NAME_TOKENS + 1, len(SLOT_TYPES), 3, 0, 24, len(Origin), 20, 20, 6, 1)


class Proposal(NamedTuple):
    lexeme: Lexeme
    origin: Origin
    row: bytes  # Its `Fields`, as int32.
