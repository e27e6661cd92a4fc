r"""A task: what the shift-reduce parser must be told to map sentences to some kind of meaning.

The searches, the networks and the trainers know nothing of AMR or of English. They ask a `Task`
for its grammar, for the lexemes at each token, and for the meaning of a finished tree. Only
`grammar` has no default. To be trained, a task also subclasses `training.task.TrainableTask`.

>>> from ccg.categories import Atom
>>> from ccg.lexicon import parse_entry
>>> class Logic(Grammar):
...     root, atom_types = Atom("A", ""), {"S": "t", "A": "t"}
>>> class Weather(Task):
...     name = "weather"
...     def grammar(self, unary_rules):
...         return Logic([UnaryRule.parse("S => A : (lambda $0:t $0)"), *unary_rules])
>>> grammar = Weather().grammar([])
>>> actions = grammar.actions([parse_entry("rain :- S : raining:t"), grammar.unary_rules[0]])
>>> tree = Hypothesis(0.0, actions, [sign for sign, _ in grammar.signs(actions)])
>>> print(Weather().read_out(grammar, tree, {}))
raining:t
"""

from __future__ import annotations

import abc
import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Self

from ccg.categories import strip
from ccg.derivation import Derivation
from ccg.errors import CcgError
from ccg.lexicon import Entry, Lexeme, Lexicon, Template
from ccg.result import Analysis
from ccg.semantics.combination import Sign, innermost
from ccg.semantics.grammar import Action, Grammar, UnaryRule
from ccg.semantics.proposals import LexiconProposer, Proposer
from ccg.terms import Term, Type
from ccg.textio import read_lines


class Hypothesis(NamedTuple):
    """What a search found: a derivation, or a stack of fragments.

    Attributes:
      score: Its log score.
      signs: The sign that each action makes.
      states: [T, D] The network's vectors of the sentence's tokens, if it has a stage two.
      arcs: [T, T] The log probability that each token attaches to each other, if it scores arcs.
      certainty: A function that gives [T, W] how sure the search was of each token's entry.
    """

    score: float
    actions: list[Action]
    signs: list[Sign]
    states: Any = None
    arcs: Any = None
    certainty: Any = None


Source = tuple[Grammar, Sequence[Action], Sequence[str]]  # A derivation's grammar, actions, tokens.


class SemanticAnalysis(Analysis):
    """A logical form. Its derivation is built from the `source` when it is first read."""

    def __init__(self, form: Term | None, source: Source | None = None):
        self._form, self._source = form, source

    @functools.cached_property
    def derivation(self) -> Derivation | None:  # type: ignore[override]
        return self._source[0].derivation(*self._source[1:]) if self._source else None

    @property
    def logical_form(self) -> Term | None:
        return self._form


class Task(abc.ABC):
    """A kind of meaning, and the grammar and lexemes that build it.

    Attributes:
      name: The config's `parser` field, and the kind of a saved model.
      no_analysis: What a failed parse holds.
      no_meaning: Its reason, when `read_out` accepted none of the search's trees.
    """

    name: ClassVar[str]
    no_analysis: ClassVar[Analysis] = Analysis()
    no_meaning: ClassVar[str] = "no derivation spans the sentence"

    @classmethod
    def named(cls, name: str) -> type[Self]:
        """The class of this name, among those that have been imported."""
        classes = [cls]
        for own in classes:
            if getattr(own, "name", None) == name:
                return own
            classes += own.__subclasses__()
        raise CcgError(
            f"{name!r} is an unknown kind of parser; if it is yours, import its Task first"
        )

    def to_json(self) -> dict[str, Any]:
        """What a saved model must keep of the task."""
        return {}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Task:
        """The task that `to_json` described. `data` may have other keys too."""
        return cls()

    @abc.abstractmethod
    def grammar(self, unary_rules: Sequence[UnaryRule]) -> Grammar:
        """The grammar, with the unary rules that training found after any of its own."""

    def slot_types(self, templates: Iterable[Template]) -> Sequence[Type | None]:
        """The types that a lexeme's filler may have. The first is None, for no filler."""
        return list(dict.fromkeys([None, *(template.slot_type for template in templates)]))

    def proposer(
        self,
        counts: Mapping[Lexeme, int],
        concepts: Sequence[str],
        slot_types: Sequence[Type | None],
        added: Iterable[tuple[Lexeme, int]] = (),
    ) -> Proposer:
        """What gives the lexemes at each token. The arguments are those of `LexiconProposer`."""
        return LexiconProposer(counts, concepts, slot_types, added)

    def concept(self, filler: Term | None) -> str:
        """The name under which scorers learn weights for a filler. The proposer must agree."""
        return str(filler)

    def template_parts(self, template: Template) -> list[str]:
        """Names for what a template shares with others, so that rare templates learn too.

        The first names the template alone, and the second its category.
        """
        category = template.category
        return [
            f"template {template}",
            f"category {strip(category)}",
            f"result {innermost(category)} {template.slot_type}",
            f"form {template.form}",
        ]

    def template_size(self, template: Template) -> int:
        """How much meaning a template writes, which `search.size_bonus` rewards."""
        return int(template.slot_type is not None)

    def swap_class(self, entry: Entry) -> Hashable:
        """What the head entries of two subtrees must share for training to swap them."""
        return entry.template

    def word_features(self, token: str) -> tuple[str, str, str]:
        """A token's lemma, the Universal Dependencies tags it may have, and any other class."""
        return token.lower(), "", ""

    def is_content_word(self, token: str) -> bool:
        """Whether a word must have a meaning, unless training saw it without one."""
        return False

    def read_entries(self, path: str | PathLike, grammar: Grammar) -> Lexicon:
        """The entries that a user adds to a trained model."""
        return Lexicon.parse(read_lines(path), path, lambda entry: grammar.sign(entry.template))

    def read_out(self, grammar: Grammar, tree: Hypothesis, search: Mapping[str, Any]) -> Any:
        """The meaning of a search's result under the config's `search` section, or None."""
        is_whole = tree.signs and tree.signs[-1].category is grammar.root
        return grammar.logical_form(tree.actions, tree.signs) if is_whole else None

    def identity(self, meaning: Any) -> Hashable:
        """A value that equal meanings share, so that their trees' probabilities are added."""
        return meaning

    def analysis(self, meaning: Any, resolution: Any, source: Source) -> Analysis:
        """What a `Parse` holds, given what stage two decided, if the model has one.

        Raises:
          FormatError: The meaning cannot be written, so the parse fails.
        """
        return SemanticAnalysis(meaning, source)
