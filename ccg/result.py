"""The result that both parsers return."""

from __future__ import annotations

import copy
import dataclasses
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ccg.derivation import Derivation
from ccg.errors import CcgError

if TYPE_CHECKING:
    import penman

Status = Literal["complete", "partial", "failed"]
Span = tuple[int, int]  # A start, and an end that is excluded.


@dataclasses.dataclass(frozen=True, slots=True)
class Sentence:
    """A tokenized text. It unpacks as `text, tokens, offsets`.

    Attributes:
      offsets: Each token's characters in `text`.
      id: The id of the `ccg.Input` that it came from.
      start: Where `text` starts in its document, or None if it was not cut out of one.
      mark: The number or letter of the list item that it opens, such as `2` or `a`.
      names, supertags, brackets: What its parse must obey, as in `ccg.Input`.
    """

    text: str
    tokens: tuple[str, ...]
    offsets: tuple[Span, ...]
    id: Any = None
    start: int | None = None
    mark: str = ""
    names: tuple[tuple, ...] = ()
    supertags: Mapping[int, str] = dataclasses.field(default_factory=dict, hash=False)
    brackets: tuple[Span, ...] = ()

    def __iter__(self) -> Iterator[Any]:
        return iter((self.text, self.tokens, self.offsets))

    def characters(self, tokens: Span) -> Span:
        """The characters of `text` that a span of tokens covers."""
        return self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1]


class Analysis:
    """What a search found. Each parser subclasses it, and builds the parts when they are read."""

    @property
    def is_semantic(self) -> bool:
        """Whether its parser gives logical forms, even if this sentence has none."""
        return type(self).logical_form is not Analysis.logical_form

    @property
    def derivation(self) -> Derivation | None:
        return None

    @property
    def dependencies(self) -> Sequence[Any] | None:
        return None

    @property
    def logical_form(self) -> Any:
        return None

    @property
    def amr_tree(self) -> penman.Tree | None:
        return None

    @property
    def amr(self) -> penman.Graph | None:
        return None

    @property
    def alignments(self) -> dict[str, Span] | None:
        """For each variable of the graph, the tokens that gave it."""
        return None

    @property
    def mentions(self) -> dict[str, list[Span]] | None:
        """For each variable of the graph, the tokens of each mention, pronouns included."""
        return None

    @property
    def phrases(self) -> dict[str, Span] | None:
        """For each variable of the graph, the tokens of the whole phrase that it heads."""
        return None

    @property
    def confidence(self) -> float | None:
        return None

    @property
    def confidences(self) -> list[list] | None:
        return None

    def __reduce__(self) -> tuple:
        """A pickle holds the finished parts, and not the grammar that builds them."""
        names = [name for name, member in vars(Analysis).items() if isinstance(member, property)]
        parts = {name: getattr(self, name) for name in names}
        # Pickle recurses, and a derivation may be hundreds of steps deep, so it is stored flat.
        steps = tree.steps() if (tree := parts.pop("derivation")) else ()
        return _unpickled, (parts, [(s._replace(children=()), len(s.children)) for s in steps])


def _unpickled(parts: dict[str, Any], steps: list[tuple[Derivation, int]]) -> Any:
    stack: list[Derivation] = []
    for step, count in steps:
        first = len(stack) - count
        stack[first:] = [step._replace(children=tuple(stack[first:]))]
    return _Finished(**parts, derivation=stack[0] if stack else None)


class _Finished(types.SimpleNamespace):
    """Stands for an `Analysis` that has been through a pickle."""

    __reduce__ = Analysis.__reduce__  # type: ignore[assignment]


@dataclasses.dataclass(frozen=True)
class Parse:
    """The analysis of one sentence.

    Attributes:
      status: `complete` if one derivation covers every word, `partial` if words were skipped or
        fragments joined or an AMR lacks a content word, `failed` if there is no analysis.
      score: The model's log score; None for a failure.
      reason: Why the parse is not complete, or why its search backed off.
      optimal: Whether A* certified that no derivation scores higher.
      explored: How many subtrees A* added to its forest.
      alternatives: The next best parses, when `nbest` is above 1.
    """

    sentence: Sentence
    status: Status
    score: float | None = None
    analysis: Analysis = dataclasses.field(default=Analysis(), repr=False)
    reason: str = ""
    optimal: bool | None = None
    explored: int | None = None
    alternatives: tuple[Parse, ...] = dataclasses.field(default=(), repr=False)

    @property
    def text(self) -> str:
        return self.sentence.text

    @property
    def id(self) -> Any:
        """The id of the text that it came from, if that had one."""
        return self.sentence.id

    @property
    def span(self) -> Span:
        """The characters of its document or field that `text` is."""
        start = self.sentence.start or 0
        return start, start + len(self.text)

    @property
    def tokens(self) -> list[str]:
        return list(self.sentence.tokens)

    @property
    def derivation(self) -> Derivation | None:
        return self.analysis.derivation

    @property
    def dependencies(self) -> Sequence[Any] | None:
        """The predicate-argument dependencies of a syntactic parse."""
        return self.analysis.dependencies

    @property
    def logical_form(self) -> Any:
        """The lambda term of a semantic parse, with its relations and references resolved."""
        return self.analysis.logical_form

    @property
    def amr(self) -> penman.Graph | None:
        """The graph, with `id` and `snt` as metadata. A failure has `(a / amr-empty)`."""
        from ccg.formats.penman import _comment

        if (graph := copy.copy(self.analysis.amr)) is not None:
            known = {"id": self.id, "snt": self.text}
            graph.metadata = {key: _comment(str(v)) for key, v in known.items() if v is not None}
        return graph

    @property
    def alignments(self) -> dict[str, tuple[int, int]] | None:
        """For each variable of `amr`, the start and end (exclusive) of its tokens."""
        return self.analysis.alignments

    @property
    def offsets(self) -> dict[str, tuple[int, int]]:
        """For each variable of `amr`, the start and end (exclusive) of its characters in `text`."""
        return {node: self.sentence.characters(at) for node, at in (self.alignments or {}).items()}

    @property
    def mentions(self) -> dict[str, list[Span]]:
        """For each variable of `amr`, the characters of every mention, pronouns included."""
        if (mentions := self.analysis.mentions) is None:
            return {node: [span] for node, span in self.offsets.items()}
        return {node: [*map(self.sentence.characters, own)] for node, own in mentions.items()}

    @property
    def phrases(self) -> dict[str, Span]:
        """For each variable of `amr`, the characters of the whole phrase that it heads."""
        if (phrases := self.analysis.phrases) is None:
            return self.offsets
        return {node: self.sentence.characters(span) for node, span in phrases.items()}

    @property
    def confidence(self) -> float | None:
        """The expected share of the triples of `amr` that are right. A failure has 0."""
        return self.analysis.confidence

    @property
    def confidences(self) -> list[list] | None:
        """For each of `amr.triples`: its source, role and target, and its chance of being right."""
        return self.analysis.confidences

    def arguments(self) -> list[dict[str, Any]]:
        """A plain record for each role of each predicate of `amr`, with their texts and spans."""
        from ccg.amr.arguments import records

        return records(self)

    def derivation_svg(self, *, semantics: bool = True) -> str:
        """The derivation as a CCG proof in SVG, with or without its logical forms."""
        from ccg.formats.svg import draw_derivation

        if self.derivation is None:
            raise CcgError(f"a failed parse has no derivation to draw ({self.reason})")
        return draw_derivation(self.sentence.tokens, self.derivation, semantics=semantics)

    def graph_svg(self) -> str:
        """The AMR graph in SVG, with each node's words. Doubtful nodes and edges are marked."""
        from ccg.formats.svg import draw_graph

        if self.analysis.amr_tree is None:
            raise CcgError("only a semantic parse has a graph to draw")
        words = {node: self.text[start:end] for node, (start, end) in self.offsets.items()}
        return draw_graph(
            self.analysis.amr_tree, words, [own[-1] for own in self.confidences or ()]
        )

    def _repr_html_(self) -> str:
        from ccg.formats.page import format_html

        return format_html(self)
