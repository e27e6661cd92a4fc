"""The result that both parsers return."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ccg.derivation import Derivation
from ccg.errors import CcgError

if TYPE_CHECKING:
    import penman

Status = Literal["complete", "partial", "failed"]


class Sentence(NamedTuple):
    """A text, its tokens, and each token's start and end in `text`."""

    text: str
    tokens: tuple[str, ...]
    offsets: tuple[tuple[int, int], ...]


class Analysis:
    """What a search found. Each parser subclasses it, and builds the parts when they are read."""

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
    def alignments(self) -> dict[str, tuple[int, int]] | None:
        return None


@dataclasses.dataclass(frozen=True)
class Parse:
    """The analysis of one sentence.

    Attributes:
      status: `complete` if one derivation covers every word, `partial` if words were skipped or
        fragments joined, `failed` if there is no analysis.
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
        """The graph of a semantic parse; `(a / amr-empty)` for a failure."""
        return self.analysis.amr

    @property
    def alignments(self) -> dict[str, tuple[int, int]] | None:
        """For each variable of `amr`, the start and end (exclusive) of its tokens."""
        return self.analysis.alignments

    @property
    def offsets(self) -> dict[str, tuple[int, int]]:
        """For each variable of `amr`, the start and end (exclusive) of its characters in `text`."""
        at, spans = self.sentence.offsets, self.alignments or {}
        return {node: (at[start][0], at[end - 1][1]) for node, (start, end) in spans.items()}

    def derivation_svg(self, *, semantics: bool = True) -> str:
        """The derivation as a CCG proof in SVG, with or without its logical forms."""
        from ccg.formats.svg import draw_derivation

        if self.derivation is None:
            raise CcgError(f"a failed parse has no derivation to draw ({self.reason})")
        return draw_derivation(self.sentence.tokens, self.derivation, semantics=semantics)

    def graph_svg(self) -> str:
        """The AMR graph in SVG, with each node's words."""
        from ccg.formats.svg import draw_graph

        if self.analysis.amr_tree is None:
            raise CcgError("only a semantic parse has a graph to draw")
        words = {node: self.text[start:end] for node, (start, end) in self.offsets.items()}
        return draw_graph(self.analysis.amr_tree, words)

    def _repr_html_(self) -> str:
        from ccg.formats.page import format_html

        return format_html(self)
