"""AMR as a `Task`: its grammar, its English lexemes, and the graph of a finished tree."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import penman
from penman.models.amr import model as amr_model

from ccg.amr.arguments import phrases
from ccg.amr.constraints.roles import Ledger, RoleRules
from ccg.amr.entries import read_entries
from ccg.amr.grammar import AmrGrammar, describe
from ccg.amr.graph import EMPTY, Edge, Node, from_tree, identity, nodes, to_tree
from ccg.amr.logical_form import head_of, to_term
from ccg.amr.proposals import Proposer, WordTable
from ccg.amr.recovery import attach, recover
from ccg.amr.resolution import Resolution, resolve
from ccg.amr.results.confidence import Rater
from ccg.amr.results.draft import Draft
from ccg.amr.results.proof import resolved_derivation
from ccg.amr.values.stand_ins import Abridged
from ccg.categories import strip
from ccg.derivation import Derivation
from ccg.english import morphology
from ccg.formats.penman import triples_of
from ccg.lexicon import Lexeme, Template
from ccg.result import Span
from ccg.semantics.combination import innermost
from ccg.semantics.grammar import UnaryRule
from ccg.semantics.proposals import SLOT_TYPES
from ccg.semantics.task import Hypothesis, SemanticAnalysis, Source, Task
from ccg.terms import Term, Type


class GraphAnalysis(SemanticAnalysis):
    """A resolved graph. Its derivation, logical form and confidence are built when they are read.

    Args:
      merged: The tokens of every mention of each node that has several.
      history: The graph as stage one made it, and what stage two then decided.
    """

    def __init__(
        self,
        root: Node,
        source: Source | None = None,
        merged: Mapping[Node, list[Span]] | None = None,
        history: tuple[Draft, Resolution] | None = None,
    ):
        super().__init__(None, source)
        self._tree, self._spans = to_tree(root)
        named = zip(self._spans, nodes(root), strict=True) if merged else ()
        self._merged = {name: merged[node] for name, node in named if merged and node in merged}
        self._history = history and (root, *history)

    @functools.cached_property
    def derivation(self) -> Derivation | None:  # type: ignore[override]
        if not (self._source and self._history):
            return self.unresolved()
        return resolved_derivation(self._source, *self._history)

    def unresolved(self) -> Derivation | None:
        """The derivation with the placeholders of stage one, which is quicker to build."""
        return self._source[0].derivation(*self._source[1:]) if self._source else None

    @property
    def rater(self) -> Rater | None:
        """What rates its triples; None if no model made it."""
        return Rater(*self._history) if self._history and self._history[2].evidence else None

    @functools.cached_property
    def _chances(self) -> list[float]:
        return rater() if (rater := self.rater) else [0.0] * len(self.amr.triples)

    @property
    def confidence(self) -> float:
        return round(sum(self._chances) / len(self._chances), 4)

    @property
    def confidences(self) -> list[list]:
        pairs = zip(triples_of(self._tree), self._chances, strict=True)
        return [[*triple, int(chance * 1e4 + 0.5) / 1e4] for triple, chance in pairs]

    @property
    def logical_form(self) -> Term:
        return to_term(from_tree(self._tree))

    @property
    def amr_tree(self) -> penman.Tree:
        return self._tree

    @property
    def amr(self) -> penman.Graph:
        return penman.interpret(self._tree, amr_model)

    @property
    def alignments(self) -> dict[str, tuple[int, int]]:
        return self._spans if self._source else {}

    @property
    def mentions(self) -> dict[str, list[Span]]:
        found = self.alignments.items()
        return {name: sorted({span, *self._merged.get(name, ())}) for name, span in found}

    @property
    def phrases(self) -> dict[str, Span]:
        return phrases(self._source, self.mentions, self._spans) if self._source else {}


class AmrTask(Task):
    """English to AMR. A meaning is a graph's top `Node`, with placeholders for stage two."""

    name = "amr"
    no_analysis = GraphAnalysis(Node(EMPTY))
    no_meaning = "no word has a concept"

    concept = staticmethod(head_of)
    identity = staticmethod(identity)  # type: ignore[assignment]
    is_content_word = staticmethod(morphology.is_content_word)
    read_entries = staticmethod(read_entries)
    word_features = staticmethod(morphology.word_features)

    def __init__(self, word_table: WordTable):
        self.word_table, self._rules = word_table, RoleRules(word_table.frames)

    def to_json(self) -> dict[str, Any]:
        return {"word_table": self.word_table._asdict()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> AmrTask:
        return cls(WordTable(**data["word_table"]))

    def grammar(self, unary_rules: Sequence[UnaryRule]) -> AmrGrammar:
        return AmrGrammar(unary_rules)

    def slot_types(self, templates: Iterable[Template]) -> Sequence[Type | None]:
        return SLOT_TYPES

    def proposer(
        self,
        counts: Mapping[Lexeme, int],
        concepts: Sequence[str],
        slot_types: Sequence[Type | None],
        added: Iterable[tuple[Lexeme, int]] = (),
    ) -> Any:
        return Proposer(counts, self.word_table, concepts, added)

    def template_parts(self, template: Template) -> list[str]:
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
        return list(dict.fromkeys(names))

    def template_size(self, template: Template) -> int:
        """How many nodes and constants it writes, counted up to two."""
        return min(sum(not part.startswith("below ") for part in describe(template).rest), 2)

    def read_out(self, grammar: Any, tree: Hypothesis, search: Mapping[str, Any]) -> Node | None:
        """The tree's graph. Fragments are joined into one, by their arcs where those are scored."""
        pieces = grammar.graphs(tree.actions, tree.signs)
        if pieces[0].category is grammar.root:
            return pieces[0].value if isinstance(pieces[0].value, Node) else None
        if tree.arcs is None or search["conjoin_fragments"]:
            return recover(grammar, pieces, conjoin=search["conjoin_fragments"])
        return attach(grammar, pieces, tree.arcs)

    def analysis(self, meaning: Node, resolution: Resolution, source: Source) -> GraphAnalysis:
        draft = Draft.of(meaning)
        root, sentence = resolve(meaning, resolution), resolution.sentence
        merged = resolution.merged
        if isinstance(sentence, Abridged):  # Mentions are counted in the whole sentence.
            Ledger(self._rules).relabel(nodes(root))
            at, sentence = sentence.starts, sentence.whole
            merged = {node: [(at[a], at[b]) for a, b in own] for node, own in merged.items()}
        if sentence and (mark := sentence.mark):  # The number or letter of a list's item.
            root.edges.append(Edge("li", str(int(mark)) if mark.isdecimal() else f'"{mark}"'))
        return GraphAnalysis(root, source, merged, (draft, resolution))
