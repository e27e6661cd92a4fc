"""The lambda-calculus task, as the task-free searches and networks see it."""

from __future__ import annotations

import collections
import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Self

from ccg.categories import Functor
from ccg.errors import FormatError
from ccg.lexicon import SLOT, Entry, Lexeme, Lexicon, Template
from ccg.logic.conventions import Conventions, rebound
from ccg.logic.files import read_lexicon
from ccg.logic.forms import constants_of, is_name
from ccg.logic.grammar import ROOT, LambdaGrammar, abstracted, converted
from ccg.logic.proposals import STEM, LambdaProposer, Listing, concept, subject_type
from ccg.logic.types import Types
from ccg.semantics.combination import ABSORB_LEFT, ABSORB_RIGHT, innermost
from ccg.semantics.grammar import SKIP, Grammar, UnaryRule, replay
from ccg.semantics.reduction import Value, evaluate, read_back
from ccg.semantics.task import Hypothesis, SemanticAnalysis, Task
from ccg.terms import Term, Type, declared_type, parse_term


@functools.lru_cache(maxsize=1 << 16)
def _value(entry: Entry) -> Value:
    assert entry.form is not None
    return evaluate(entry.form)


def _entry_value(entry: Entry, _: int) -> Value:
    return _value(entry)


class LambdaTask(Task):
    """Sentences to typed lambda terms.

    Attributes:
      listing: The lexemes of the user's lexicons.
      word_constants: For each word that training saw more than once, the constant that it most
        often says, if any. Words that say the same constant share their weights through it.
    """

    name = "lambda"
    no_analysis = SemanticAnalysis(None)
    no_meaning = "no words make a well-typed form"

    def __init__(
        self,
        types: Types,
        listed: Iterable[Lexeme] = (),
        word_constants: Mapping[str, str] | None = None,
        conventions: Conventions | None = None,
    ):
        self.types, self.listing = types, Listing(listed)
        self.word_constants = dict(word_constants or {})
        self.conventions = conventions or Conventions()

    def to_json(self) -> dict[str, Any]:
        return {
            "types": self.types.parents,
            "listed": [[" ".join(x.tokens), str(x.filler or "")] for x in self.listing.lexemes],
            "word_constants": self.word_constants,
            "conventions": self.conventions._asdict(),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        read = functools.cache(lambda text: parse_term(text, declared_type) if text else None)
        listed = [Lexeme(tuple(words.split()), read(filler)) for words, filler in data["listed"]]
        conventions = Conventions(**data["conventions"])
        return cls(Types(data["types"]), listed, data["word_constants"], conventions)

    def grammar(self, unary_rules: Sequence[UnaryRule]) -> Grammar:
        return LambdaGrammar(unary_rules)

    def proposer(
        self,
        counts: Mapping[Lexeme, int],
        concepts: Sequence[str],
        slot_types: Sequence[Type | None],
        added: Iterable[tuple[Lexeme, int]] = (),
    ) -> LambdaProposer:
        return LambdaProposer(self.listing, counts, concepts, slot_types, added)

    def concept(self, filler: Term | None) -> str:
        return concept(filler)

    def template_parts(self, template: Template) -> list[str]:
        category, form = template
        parts = [f"template {template}", f"category {category}"]
        if form is None:
            return [*parts, "silent"]
        kept = sorted({str(c) for c in constants_of(form) if c.name != SLOT})
        parts += [f"form {form}", f"shape {abstracted(template).form}", f"keeps {' '.join(kept)}"]
        parts.append(f"result {innermost(category)} {template.slot_type}")
        while isinstance(category, Functor):
            parts.append(f"argument {category.slash}{category.argument}")
            category = category.result
        return list(dict.fromkeys(parts))

    @functools.cached_property
    def _name_types(self) -> dict[str, str]:
        """For each word that is a listed name by itself, the types of what it can name."""
        found = collections.defaultdict[str, set](set)
        for words, filler, _ in self.listing.lexemes:
            if is_name(filler) and not words[1:]:
                found[words[0]].add(subject_type(filler))
        return {word: " ".join(sorted(names)) for word, names in found.items()}

    def word_features(self, token: str) -> tuple[str, str, str]:
        """A word's first letters, whether it is a name, and the constant or types that it says."""
        if token in self._name_types:
            return "", "PROPN", self._name_types[token]
        return token[: STEM + 1], "", self.word_constants.get(token, "")

    def swap_class(self, entry: Entry) -> Hashable:
        """A name replaces one of its own type, and another phrase one with the same head word."""
        filler = entry.lexeme.filler
        return entry.template, concept(filler) if is_name(filler) else entry.lexeme

    def read_entries(self, path: str | PathLike, grammar: Grammar) -> Lexicon:
        return Lexicon(e for listed in read_lexicon(path, self.types) for e in converted(listed))

    def _checked(self, value: Value, of_type: Type) -> Term | None:
        try:
            self.types.check(form := read_back(value, of_type))
        except (FormatError, RecursionError):
            return None
        return rebound(form, self.conventions.binding, self.types)

    def read_out(
        self, grammar: Grammar, tree: Hypothesis, search: Mapping[str, Any]
    ) -> Term | None:
        """The form of a whole tree, unless its subtypes clash."""
        if tree.signs[-1].category is not ROOT:
            return None
        values = grammar.meanings(replay(tree.actions[:-1]), tree.signs[:-1], _entry_value)
        return self._checked(values[-1], grammar.semantic_type(tree.signs[-2].category))

    def salvage(
        self, grammar: Grammar, tree: Hypothesis, tokens: Sequence[str]
    ) -> Hypothesis | None:
        """A whole, well-typed tree made of the largest phrase that allows one, with the other
        words skipped. `tree` may be ill typed, or a stack of fragments."""
        roots = {rule.source: rule for rule in grammar.unary_rules if rule.target is ROOT}
        steps = replay(tree.actions[: len(tree.actions) - (tree.signs[-1].category is ROOT)])
        values = grammar.meanings(steps, tree.signs[: len(steps)], _entry_value)
        skips = [Entry(Lexeme((token,)), SKIP) for token in tokens]
        for last in sorted(range(len(steps)), key=lambda at: steps[at].start - steps[at].end):
            step, category = steps[last], tree.signs[last].category
            if category in roots and self._checked(values[last], grammar.semantic_type(category)):
                operations = [*skips[: step.start], *tree.actions[step.below + 1 : last + 1]]
                operations += [ABSORB_LEFT] * step.start
                operations += [own for skip in skips[step.end :] for own in (skip, ABSORB_RIGHT)]
                actions = grammar.actions([*operations, roots[category]])
                return Hypothesis(tree.score, actions, [sign for sign, _ in grammar.signs(actions)])
        return None
