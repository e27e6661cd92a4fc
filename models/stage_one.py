"""What the two first stages, the shift-reduce parser and the CKY teacher, have in common.

A first stage finds a sentence's best derivations. Their meanings may have placeholders, which a
second stage then fills in.
"""

import abc
import copy
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from ml_collections import ConfigDict

from ccg.lexicon import Entry, Lexeme
from ccg.result import Sentence
from ccg.search.shift_reduce import beam
from ccg.search.shift_reduce.transitions import SHIFT
from ccg.semantics.grammar import Action
from ccg.semantics.inventory import SKIP_TEMPLATE, Inventory
from ccg.semantics.proposals import SEEN_EVIDENCE, Fields, Origin, Proposed
from ccg.semantics.task import Hypothesis


class StageTwo(Protocol):
    """Fills in the placeholders of a task's meanings."""

    def resolve(self, found: Sequence[tuple[Any, Sentence, Hypothesis]]) -> Sequence[Any]:
        """Its decisions, with their `log_probability`, for meanings and where they came from."""

    def files(self) -> dict[str, Any]:
        """What to save beside the first stage, as `save_model` takes it."""


class StageOne(abc.ABC):
    """Finds derivations.

    Attributes:
      stage_two: What completes their meanings, if the task leaves anything open.
      half_precision: Whether its network is saved as float16.
      operations: If it is a list, each pass over a sentence appends how many times it applied a
        rule or added an entry.
    """

    stage_two: StageTwo | None = None
    half_precision = False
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

    def save_parts(self, folder: Path) -> ConfigDict:
        """Saves any other models that it holds, and returns the config that finds them again."""
        return self.config

    def changed(self, **attributes: Any) -> Self:
        """The same weights with another `config`, `stage_two`, or an extended `inventory`."""
        stage = copy.copy(self)
        vars(stage).update(attributes)
        return stage

    def propose(self, sentence: Sentence) -> Proposed:
        """The sentence's proposals. Only the second pass may drop an unfamiliar content word."""
        found = self.inventory.propose(sentence)
        if self.config.search.silent_new_words:
            return found
        first, fields = Fields(*found.fields[:, 0].T), found.fields.copy()
        never_silent = (
            (first.slot_type == 0) & (first.word_evidence < SEEN_EVIDENCE) & (first.forced == 0)
        )
        is_content = np.array([*map(self.inventory.task.is_content_word, sentence.tokens)])
        # A word such as "not" has a concept by rule, yet it says nothing in "whether or not".
        is_content &= np.all(Fields(*fields.T).origin != Origin.CUE, axis=0)
        fields[is_content & never_silent, 0] = 0
        return found._replace(fields=fields)

    def from_path(
        self,
        path: beam.Path,
        entry_fn: Callable[[int, int], Entry],
        states: Any = None,
        arcs: Any = None,
        certainty_fn: Callable[[list[Action], list[int]], Any] | None = None,
    ) -> Hypothesis:
        """The hypothesis of a beam's path. `entry_fn` maps a token and a choice to an entry."""
        actions: list[Action] = list(path.rules)
        at = 0
        for step, rule in enumerate(path.rules):
            if rule == SHIFT:
                actions[step] = entry = entry_fn(at, path.choices[step])
                at += len(entry.lexeme.tokens)
        signs = [*map(self.inventory.signs.__getitem__, path.signs)]
        certainty = certainty_fn and functools.partial(certainty_fn, actions, path.choices)
        return Hypothesis(path.score, actions, signs, states, arcs, certainty)

    def entry(self, sentence: Proposed, at: int, proposal: int, template: int) -> Entry:
        """The entry that a token's proposal makes in a template."""
        if template == SKIP_TEMPLATE:
            return Entry(Lexeme((sentence.tokens[at],)), self.inventory.templates[template])
        return Entry(sentence.proposals[at][proposal].lexeme, self.inventory.templates[template])
