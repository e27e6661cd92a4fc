"""A lexicon and its grammar in the integer form that searches and scorers share.

Axes: P templates, Q parts of a template, S signs.
"""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.categories import atoms, parse_category, strip
from ccg.lexicon import Entry, Lexeme, Lexicon, Template, parse_template
from ccg.result import Sentence
from ccg.search.cky.loglinear import atom
from ccg.search.tables import steps_of
from ccg.semantics.combination import FIRST_UNARY, Sign
from ccg.semantics.grammar import SKIP, Step, UnaryRule
from ccg.semantics.proposals import FIELD_LIMITS, Proposed, Proposer
from ccg.semantics.signs import ATTRIBUTES, RULES_PER_PAIR, compile_rules
from ccg.semantics.task import Task
from ccg.terms import Constant, Lambda, subterms

MAX_PARTS = 12
SKIP_TEMPLATE = 0


class Vocabularies(NamedTuple):
    """The names that have weights, numbered from 1. Any other name is 0 and has none."""

    concepts: list[str]
    parts: list[str]
    syntax: list[str]
    attributes: list[str]
    symbols: list[str]  # The names of constants, and their types after a colon.


def _syntax(sign: Sign) -> str:
    return f"{strip(sign.category)} {sign.passes}{' gap' * sign.gap}"


def _attributes(sign: Sign) -> str:
    return " ".join(sorted({atom.attribute for atom in atoms(sign.category)} - {""}))


def _numbers(names: Iterable[str], vocabulary: Sequence[str]) -> list[int]:
    index = {name: number for number, name in enumerate(vocabulary, start=1)}
    return [index.get(name, 0) for name in names]


def count_lexemes(entries: Mapping[Entry, int]) -> collections.Counter[Lexeme]:
    counts = collections.Counter[Lexeme]()
    for entry, count in entries.items():
        counts[entry.lexeme] += count
    return counts


class Inventory:
    """Everything symbolic that a trained semantic parser needs: its task, lexicon and grammar.

    Attributes:
      added: The entries that a user has added.
      composed: Signs that only composition makes, and that training needed.
      raising: Whether its searches raise and modify noun phrases. A model that was trained without
        those rules has no weights for them.
      favoured: The templates that fine-tuning used. A search tries them, however rare they are.
      templates: The lexicon's templates, after the one for a skipped word.
      filler_types: The types that fillers may have.
      slot_types: [P] The index in `filler_types` of the filler that each takes; -1 for the skip.
      parts: [P, Q] Its parts, padded with 0.
      sizes: [P] How much meaning it writes.
      syntax: [S] Each sign's category without attributes.
      attributes: [S] Its set of attributes.
    """

    def __init__(
        self,
        task: Task,
        lexicon: Lexicon,
        unary_rules: Sequence[UnaryRule],
        vocabularies: Vocabularies | None = None,
        added: Lexicon | None = None,
        composed: Sequence[Sign] = (),
        favoured: Sequence[Template] = (),
        *,
        grows: bool = False,
        raising: bool = True,
    ):
        self.composed, self.favoured, self.raising = composed, favoured, raising
        self.task, self.lexicon, self.added = task, lexicon, added or Lexicon()
        self.grammar = task.grammar(unary_rules)
        self.templates = list(dict.fromkeys([SKIP, *lexicon.templates, *self.added.templates]))
        self.template_ids = {template: number for number, template in enumerate(self.templates)}
        self.tables, self.signs = compile_rules(
            self.grammar, self.templates, composed, raising=raising
        )
        parts = {template: task.template_parts(template)[:MAX_PARTS] for template in self.templates}
        names = vocabularies or self._read_vocabularies(parts)
        if grows:
            pairs = zip(names, self._read_vocabularies(parts), strict=True)
            names = Vocabularies(*([*dict.fromkeys(old + new)] for old, new in pairs))
        self.vocabularies = names
        forced = [(entry.lexeme, self.template_ids[entry.template]) for entry in self.added]
        self.filler_types = types = task.slot_types(self.templates)
        self.proposer = task.proposer(count_lexemes(lexicon.counts), names.concepts, types, forced)
        self.field_limits = FIELD_LIMITS._replace(
            slot_type=len(types), concept=len(names.concepts) + 1
        )
        self.word_class = functools.lru_cache(maxsize=1 << 16)(self._word_class)
        slot_types = [types.index(template.slot_type) for template in self.templates[1:]]
        self.slot_types = np.array([-1, *slot_types], np.int32)
        self.sizes = np.array([*map(task.template_size, self.templates)], np.float32)
        padded = [name for own in parts.values() for name in (own + [""] * MAX_PARTS)[:MAX_PARTS]]
        self.parts = np.array(_numbers(padded, names.parts), np.int32).reshape(-1, MAX_PARTS)
        self.syntax = np.array(_numbers(map(_syntax, self.signs), names.syntax), np.int32)
        self.attributes = np.array(
            _numbers(map(_attributes, self.signs), names.attributes), np.int32
        )

    def _read_vocabularies(self, parts: Mapping[Template, list[str]]) -> Vocabularies:
        concepts, seen = collections.Counter[str](), collections.Counter[str]()
        for (lexeme, template), count in self.lexicon.counts.items():
            concepts[self.task.concept(lexeme.filler)] += count
            seen.update(dict.fromkeys(parts[template], count))
        return Vocabularies(
            concepts=sorted(name for name, count in concepts.items() if count > 2),
            parts=sorted(name for name, count in seen.items() if count > 1),
            syntax=sorted(set(map(_syntax, self.signs))),
            attributes=sorted(set(map(_attributes, self.signs))),
            symbols=sorted(self._symbols()),
        )

    def _symbols(self) -> set[str]:
        forms = [template.form for template in self.templates]
        forms += [entry.lexeme.filler for entry in self.lexicon]
        forms += [rule.form for rule in self.grammar.unary_rules]
        parts = {part for form in set(forms) if form is not None for part in subterms(form)}
        types = {f":{part.type}" for part in parts if isinstance(part, Constant | Lambda)}
        return types | {part.name for part in parts if isinstance(part, Constant)}

    def _word_class(self, token: str) -> int:
        """A hash, never 0, of the parts of speech that a token may have."""
        return atom(" ".join(self.task.word_features(token)[1:])) >> 1 | 1

    def propose(self, sentence: Sentence, proposer: Proposer | None = None) -> Proposed:
        """The sentence with its lexemes, by this lexicon's proposer or by another."""
        tags = list(map(self.word_class, sentence.tokens))
        return Proposed(sentence.tokens, *(proposer or self.proposer)(sentence), tags)

    def look_up(self, steps: Sequence[Step]) -> list[tuple[int, int, int]] | None:
        """A replayed tree as the searches see it; None if the tables lack one of its steps.

        Each step gives its sign; its template, or its place among the rules that a search could
        take there (the binary ones first); and 1 if its right or only child has the head word.
        """
        tables, found = self.tables, list[tuple[int, int, int]]()
        for action, _, _, left, right, _ in steps:
            if right < 0:
                template = self.template_ids.get(action.template, -1)
                sign = tables.lexical.item(template, ATTRIBUTES.index(action.lexeme.attribute))
                made = [(sign, template, 0)] if template >= 0 else []
            elif left < 0:
                sign = tables.unary.item(found[right][0], action - FIRST_UNARY)
                made = [(sign, RULES_PER_PAIR + action - FIRST_UNARY, 1)] if sign else []
            else:
                options = enumerate(steps_of(tables.rules, found[left][0], found[right][0]))
                made = [(sign, n, head) for n, (sign, rule, head) in options if rule == action]
            if not made:
                return None
            found.append(made[0])
        return found

    def commonest(self, count: int) -> np.ndarray:
        """The numbers, in order, of the templates that training used most, favoured or added."""
        uses = np.zeros(len(self.templates))
        for entry, seen in self.lexicon.counts.items():
            uses[self.template_ids[entry.template]] += seen
        added = [
            self.template_ids[template] for template in (*self.added.templates, *self.favoured)
        ]
        return np.unique([*np.argsort(-uses, kind="stable")[:count], *added]).astype(np.int32)

    def extended(self, entries: Lexicon) -> Inventory:
        """With more entries. The vocabularies stay, so that trained weights still fit."""
        added, rules = Lexicon(self.added.counts + entries.counts), self.grammar.unary_rules
        rest = self.vocabularies, added, self.composed, self.favoured
        return Inventory(self.task, self.lexicon, rules, *rest, raising=self.raising)

    def grown(
        self,
        task: Task,
        entries: Lexicon,
        rules: Sequence[UnaryRule],
        composed: Sequence[Sign] = (),
    ) -> Inventory:
        """With what fine-tuning has found. New names join the ends of the vocabularies."""
        return Inventory(
            task,
            Lexicon(self.lexicon.counts + entries.counts),
            [*self.grammar.unary_rules, *rules],
            self.vocabularies,
            self.added,
            [*self.composed, *composed],
            [*dict.fromkeys([*self.favoured, *entries.templates])],
            grows=True,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "lexicon": self.lexicon.to_json(),
            "added": self.added.to_json(),
            "unary_rules": [str(rule) for rule in self.grammar.unary_rules],
            **self.task.to_json(),
            "vocabularies": self.vocabularies._asdict(),
            "composed": [(str(category), *rest) for category, *rest in self.composed],
            "raising": self.raising,
            "favoured": [str(template) for template in self.favoured],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], task: Task) -> Inventory:
        return cls(
            task,
            Lexicon.from_json(data["lexicon"]),
            [UnaryRule.parse(text) for text in data["unary_rules"]],
            Vocabularies(**data["vocabularies"]),
            Lexicon.from_json(data["added"]),
            [Sign(parse_category(text), *rest) for text, *rest in data.get("composed", ())],
            [parse_template(text, is_normal=True) for text in data.get("favoured", ())],
            raising=data.get("raising", False),
        )
