"""What the two first stages, the shift-reduce parser and the CKY teacher, have in common."""

import abc
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from ml_collections import ConfigDict

from ccg.amr.proposals import Proposer
from ccg.english import morphology as english
from ccg.lexicon import Entry, Lexeme
from ccg.result import Sentence
from ccg.search.cky.loglinear import atom
from ccg.search.shift_reduce.beam import Path
from ccg.search.shift_reduce.transitions import SHIFT
from ccg.semantics.grammar import Action, Sign
from ccg.semantics.inventory import SKIP_TEMPLATE, Inventory
from ccg.semantics.proposals import SEEN_EVIDENCE, Fields, Proposal
from models.amr.stage_two import StageTwo


class Reading(NamedTuple):
    """What a network made of a sentence: `states` [T, D] for stage two, and its `arcs` [T, T]."""

    states: np.ndarray
    arcs: np.ndarray


class Hypothesis(NamedTuple):
    """A derivation, or a stack of fragments, with its log score and each action's sign."""

    score: float
    actions: list[Action]
    signs: list[Sign]
    reading: Reading | None = None


class Proposed(NamedTuple):
    """A sentence with each token's proposals, their fields [T, M, F], and each token's tag.

    A tag is a part of speech if a tagger has given them, or else the token's `word_class`.
    `vectors` [T + 1, H] are those of a pretrained encoder's frozen layers, if there is one.
    """

    tokens: tuple[str, ...]
    proposals: list[Sequence[Proposal]]
    fields: np.ndarray
    tags: Sequence[int]
    vectors: np.ndarray | None = None

    @classmethod
    def of(cls, sentence: Sentence, proposer: Proposer) -> "Proposed":
        return cls(sentence.tokens, *proposer(sentence), list(map(word_class, sentence.tokens)))


@functools.lru_cache(maxsize=1 << 16)
def word_class(token: str) -> int:
    """A hash, never 0, of the parts of speech that a token may have."""
    return atom(" ".join(english.word_features(token)[1:])) >> 1 | 1


class StageOne(abc.ABC):
    """Finds underspecified logical forms.

    Attributes:
      operations: If it is a list, each pass over a sentence appends how many times it applied a
        rule or added an entry.
      stage_two: The second stage, if it is part of the same network.
    """

    stage_two: StageTwo | None = None
    operations: list[int] | None = None

    def __init__(self, inventory: Inventory, config: ConfigDict):
        self.inventory, self.config = inventory, config

    @abc.abstractmethod
    def search(
        self, sentences: Sequence[Sentence], beam: int | None, count: int, margin: float
    ) -> list[list[Hypothesis]]:
        """For each sentence, its derivations within `margin` of the best, or else fragments."""

    @abc.abstractmethod
    def files(self) -> dict[str, Any]:
        """What to save, as `save_model` takes it."""

    @abc.abstractmethod
    def with_inventory(self, inventory: Inventory) -> "StageOne":
        """The same weights over an extended inventory."""

    def propose(self, sentence: Sentence) -> Proposed:
        """The sentence's proposals. Only the second pass may drop an unfamiliar content word."""
        found = Proposed.of(sentence, self.inventory.proposer)
        if self.config.search.silent_new_words:
            return found
        first, fields = Fields(*found.fields[:, 0].T), found.fields.copy()
        never_silent = (
            (first.slot_type == 0) & (first.word_evidence < SEEN_EVIDENCE) & (first.forced == 0)
        )
        fields[
            np.array([english.is_content_word(t) for t in sentence.tokens]) & never_silent, 0
        ] = 0
        return found._replace(fields=fields)

    def from_path(
        self, path: Path, entry_fn: Callable[[int, int], Entry], reading: Reading | None = None
    ) -> Hypothesis:
        """The hypothesis of a beam's path. `entry_fn` maps a token and a choice to an entry."""
        actions: list[Action] = list(path.rules)
        at = 0
        for step, rule in enumerate(path.rules):
            if rule == SHIFT:
                actions[step] = entry = entry_fn(at, path.choices[step])
                at += len(entry.lexeme.tokens)
        signs = self.inventory.signs
        return Hypothesis(path.score, actions, [signs[number] for number in path.signs], reading)

    def entry(self, sentence: Proposed, at: int, proposal: int, template: int) -> Entry:
        if template == SKIP_TEMPLATE:
            return Entry(Lexeme((sentence.tokens[at],)), self.inventory.templates[template])
        return Entry(sentence.proposals[at][proposal].lexeme, self.inventory.templates[template])
