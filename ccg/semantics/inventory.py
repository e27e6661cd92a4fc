"""A lexicon and its grammar in the integer form that searches and scorers share.

Axes: P templates, Q parts of a template, S signs.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.amr.grammar import AmrGrammar, describe
from ccg.amr.logical_form import head_of
from ccg.amr.proposals import Proposer, WordTable
from ccg.categories import atoms, parse_category, strip
from ccg.lexicon import Entry, Lexeme, Lexicon, Template
from ccg.semantics.grammar import SKIP, Sign, UnaryRule, innermost
from ccg.semantics.proposals import SLOT_TYPES
from ccg.semantics.signs import compile_rules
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


def template_parts(template: Template) -> list[str]:
    """What a template shares with others. Scorers add these up, so rare templates learn too."""
    passes, arguments, references, rest, _ = describe(template)
    roles = sorted(argument[0] + argument.split()[1] for argument in arguments)
    names = [
        f"template {template}",
        f"category {strip(template.category)} {passes}",
        f"result {innermost(template.category)} {passes > 0} {template.slot_type}",
        f"fragment {template.slot_type} {' '.join(rest)}",
        f"roles {' '.join(roles)}",
        f"references {' '.join(references)}",
        f"valency {' '.join(sorted([role[1:] for role in roles] + list(references)))}",
        *(f"argument {argument}" for argument in arguments),
        *(f"says {part}" for part in rest if "=" in part and "#" not in part),
    ]
    return list(dict.fromkeys(names))[:MAX_PARTS]


def _size(template: Template) -> int:
    return min(sum(not part.startswith("below ") for part in describe(template).rest), 2)


def _syntax(sign: Sign) -> str:
    return f"{strip(sign.category)} {sign.passes}"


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
    """Everything symbolic that a trained AMR parser needs.

    Attributes:
      added: The entries that a user has added.
      composed: Signs that only composition makes, and that training needed.
      templates: The lexicon's templates, after the one for a skipped word.
      slot_types: [P] The index in `SLOT_TYPES` of the filler that each takes; -1 for the skip.
      parts: [P, Q] Its parts, padded with 0.
      sizes: [P] How many nodes and constants it writes, counted up to two.
      syntax: [S] Each sign's category without attributes.
      attributes: [S] Its set of attributes.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        unary_rules: Sequence[UnaryRule],
        word_table: WordTable,
        vocabularies: Vocabularies | None = None,
        added: Lexicon | None = None,
        composed: Sequence[Sign] = (),
    ):
        self.composed = composed
        self.lexicon, self.word_table, self.added = lexicon, word_table, added or Lexicon()
        self.grammar = AmrGrammar(unary_rules)
        self.templates = list(dict.fromkeys([SKIP, *lexicon.templates, *self.added.templates]))
        self.template_ids = {template: number for number, template in enumerate(self.templates)}
        self.tables, self.signs = compile_rules(self.grammar, self.templates, composed)
        parts = {template: template_parts(template) for template in self.templates}
        self.vocabularies = names = vocabularies or self._read_vocabularies(parts)
        forced = [(entry.lexeme, self.template_ids[entry.template]) for entry in self.added]
        self.proposer = Proposer(count_lexemes(lexicon.counts), word_table, names.concepts, forced)
        slot_types = [SLOT_TYPES.index(template.slot_type) for template in self.templates[1:]]
        self.slot_types = np.array([-1, *slot_types], np.int32)
        self.sizes = np.array([_size(template) for template in self.templates], np.float32)
        padded = [name for own in parts.values() for name in (own + [""] * MAX_PARTS)[:MAX_PARTS]]
        self.parts = np.array(_numbers(padded, names.parts), np.int32).reshape(-1, MAX_PARTS)
        self.syntax = np.array(_numbers(map(_syntax, self.signs), names.syntax), np.int32)
        self.attributes = np.array(
            _numbers(map(_attributes, self.signs), names.attributes), np.int32
        )

    def _read_vocabularies(self, parts: Mapping[Template, list[str]]) -> Vocabularies:
        concepts, seen = collections.Counter[str](), collections.Counter[str]()
        for (lexeme, template), count in self.lexicon.counts.items():
            concepts[head_of(lexeme.filler)] += count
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

    def commonest(self, count: int) -> np.ndarray:
        """The numbers, in order, of the templates that training used most and of a user's."""
        uses = np.zeros(len(self.templates))
        for entry, seen in self.lexicon.counts.items():
            uses[self.template_ids[entry.template]] += seen
        added = [self.template_ids[template] for template in self.added.templates]
        return np.unique([*np.argsort(-uses, kind="stable")[:count], *added]).astype(np.int32)

    def extended(self, entries: Lexicon) -> Inventory:
        """With more entries. The vocabularies stay, so that trained weights still fit."""
        added, rules = Lexicon(self.added.counts + entries.counts), self.grammar.unary_rules
        return Inventory(
            self.lexicon, rules, self.word_table, self.vocabularies, added, self.composed
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "lexicon": self.lexicon.to_json(),
            "added": self.added.to_json(),
            "unary_rules": [str(rule) for rule in self.grammar.unary_rules],
            "word_table": self.word_table._asdict(),
            "vocabularies": self.vocabularies._asdict(),
            "composed": [(str(category), passes) for category, passes in self.composed],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Inventory:
        return cls(
            Lexicon.from_json(data["lexicon"]),
            [UnaryRule.parse(text) for text in data["unary_rules"]],
            WordTable(**data["word_table"]),
            Vocabularies(**data["vocabularies"]),
            Lexicon.from_json(data["added"]),
            [Sign(parse_category(text), passes) for text, passes in data.get("composed", ())],
        )
