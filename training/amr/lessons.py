"""What a joint model learns from: one derivation of each sentence, with stage two's answers."""

import collections
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from ccg.amr.grammar import AmrGrammar
from ccg.amr.proposals import WordTable
from ccg.errors import CcgError, FormatError
from ccg.lexicon import Entry, Lexeme, Lexicon
from ccg.search.tables import steps_of
from ccg.semantics.grammar import FIRST_UNARY, Action, UnaryRule
from ccg.semantics.inventory import Inventory, count_lexemes
from ccg.semantics.signs import ATTRIBUTES
from ccg.textio import write_atomically
from models.amr.neural_stage_two import Labels
from training.amr.alignment.oracle import gold_resolution
from training.amr.answers import Answerer
from training.amr.induction.derive import Derived
from training.amr.induction.phrases import Change, Leaf

_TREES, _ANSWERS = "lessons.json", "answers.safetensors"


class Lesson(NamedTuple):
    """A sentence. Its `steps` are actions, with unary rules in place of their numbers."""

    text: str
    steps: Sequence[Entry | UnaryRule | int]
    answers: np.ndarray

    @property
    def entries(self) -> list[Entry]:
        return [step for step in self.steps if isinstance(step, Entry)]

    @property
    def rules(self) -> list[UnaryRule]:
        return [step for step in self.steps if isinstance(step, UnaryRule)]

    @property
    def lexemes(self) -> dict[int, Lexeme]:
        """By their first tokens."""
        starts = np.cumsum([0] + [len(entry.lexeme.tokens) for entry in self.entries]).tolist()
        return {at: entry.lexeme for at, entry in zip(starts, self.entries, strict=False)}

    def actions(self, grammar: AmrGrammar) -> list[Action]:
        rules = grammar.unary_rules
        return [FIRST_UNARY + rules.index(s) if isinstance(s, UnaryRule) else s for s in self.steps]


def induced_lesson(derived: Derived, answerer: Answerer) -> Lesson | None:
    """The lesson of an induced derivation; None if it needs a step that the rules forbid."""
    steps = [
        step.entry if isinstance(step, Leaf) else step.rule if isinstance(step, Change) else step
        for step in derived.steps
    ]
    lesson = Lesson(derived.example.text, steps, np.zeros(0))
    actions = lesson.actions(grammar := AmrGrammar(lesson.rules))
    try:
        (tree,) = grammar.graphs(actions, [sign for sign, _ in grammar.signs(actions)])
    except FormatError:
        return None
    resolution = gold_resolution(tree.value, derived.gold)
    return lesson._replace(answers=answerer(tree.value, derived.gold.sentence.tokens, resolution))


def _searchable(lessons: Iterable[Lesson], inventory: Inventory) -> Iterator[Lesson]:
    """Those whose every step is in the search's tables."""
    tables = inventory.tables
    for lesson in lessons:
        if not (
            all(entry.template in inventory.template_ids for entry in lesson.entries)
            and all(rule in inventory.grammar.unary_rules for rule in lesson.rules)
        ):
            continue
        stack: list[int] = []
        for action in lesson.actions(inventory.grammar):
            if isinstance(action, Entry):
                attribute = ATTRIBUTES.index(action.lexeme.attribute)
                sign = tables.lexical.item(inventory.template_ids[action.template], attribute)
            elif action >= FIRST_UNARY:
                sign = tables.unary.item(stack.pop(), action - FIRST_UNARY)
            else:
                right, left = stack.pop(), stack.pop()
                steps = steps_of(tables.rules, left, right)
                sign = next((made for made, rule, _ in steps if rule == action), 0)
            stack.append(sign)
        if stack[-1]:
            yield lesson


class Course(NamedTuple):
    """Gold and silver lessons, and the lexicon and labels that a model of them has."""

    gold: list[Lesson]
    silver: list[Lesson]
    inventory: Inventory
    labels: Labels

    @classmethod
    def of(
        cls, gold: list[Lesson], silver: list[Lesson], table: WordTable, labels: Labels, least: int
    ) -> "Course":
        """A template or a rule that only silver lessons use must be used `least` times, and such
        a lexeme twice."""
        sure, every = (
            Lexicon(e for one in part for e in one.entries) for part in (gold, gold + silver)
        )
        if not sure:
            raise CcgError(
                "no training sentence has a derivation, so there is nothing to learn from"
            )
        uses = collections.Counter[object](rule for one in silver for rule in one.rules)
        for entry, count in every.counts.items():
            uses[entry.template] += count
        templates, lexemes = set(sure.templates), count_lexemes(every.counts)
        kept = {
            entry: count
            for entry, count in every.counts.items()
            if entry in sure.counts
            or (
                lexemes[entry.lexeme] > 1
                and (entry.template in templates or uses[entry.template] >= least)
            )
        }
        rules = [rule for one in gold for rule in one.rules]
        rules += [rule for one in silver for rule in one.rules if uses[rule] >= least]
        grammar = AmrGrammar(rules)
        made = (sign for lesson in gold for sign, _ in grammar.signs(lesson.actions(grammar)))
        inventory = Inventory(Lexicon(kept), rules, table)
        known = set(inventory.signs)
        composed = [sign for sign in dict.fromkeys(made) if sign not in known]
        inventory = Inventory(Lexicon(kept), rules, table, composed=composed)
        gold, silver = (list(_searchable(part, inventory)) for part in (gold, silver))
        return cls(gold, silver, inventory, labels)

    def save(self, folder: Path) -> None:
        """A shift is written as `[entry]`."""
        lessons, grammar = self.gold + self.silver, self.inventory.grammar
        lexicon = Lexicon(entry for lesson in lessons for entry in lesson.entries)
        numbers = {entry: number for number, entry in enumerate(lexicon)}
        rows = [
            [
                one.text,
                [[numbers[a]] if isinstance(a, Entry) else a for a in one.actions(grammar)],
                len(one.answers),
            ]
            for one in lessons
        ]
        parts = rows, len(self.gold), lexicon.to_json(), self.inventory.to_json(), self.labels
        write_atomically(folder / _TREES, json.dumps(parts))
        answers = {"answers": np.vstack([lesson.answers for lesson in lessons])}
        write_atomically(folder / _ANSWERS, safetensors.numpy.save(answers))

    @classmethod
    def load(cls, folder: Path) -> "Course":
        rows, gold, lexicon, inventory, labels = json.loads((folder / _TREES).read_bytes())
        entries, inventory = list(Lexicon.from_json(lexicon)), Inventory.from_json(inventory)
        rules = dict(enumerate(inventory.grammar.unary_rules, start=FIRST_UNARY))
        answers = safetensors.numpy.load_file(folder / _ANSWERS)["answers"]
        lessons = [
            Lesson(
                text,
                [entries[s[0]] if isinstance(s, list) else rules.get(s, s) for s in steps],
                own,
            )
            for (text, steps, _), own in zip(
                rows, np.split(answers, np.cumsum([row[2] for row in rows])), strict=False
            )
        ]
        return cls(lessons[:gold], lessons[gold:], inventory, Labels(*labels))
