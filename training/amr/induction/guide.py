"""What the `syntax` model says of a training sentence, as a guide to its semantic derivation.

The graph says which word depends on which. It does not say whether a word is a verb or a noun,
whether a preposition is stranded, or whether a phrase is an argument. The syntactic derivation
does. Where the two disagree, induction follows the graph.

>>> guide = Guide([parse_category(tag) for tag in ("NP", r"(S[dcl]\\NP)/NP", "NP")], ["", "VB", ""])
>>> guide.has_subject(1), guide.objects(1), guide.is_nominal(2)
(True, 1, True)
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccg.categories import FORWARD, Atom, Category, Functor, is_modifier, parse_category, strip
from ccg.result import Parse, Sentence
from ccg.semantics.combination import MARKED, NOUN_PHRASE, VERB_PHRASE
from models.astar.parser import SyntaxParser
from models.runtime.loading import find_model

_UNKNOWN = Atom("?", "")
_DETERMINER = parse_category("NP/N")
_CHUNK = 2048


@functools.cache
def _results(category: Category) -> tuple[Category, ...]:
    """The category without attributes, and what is left after each of its arguments."""
    rest = _results(category.result) if isinstance(category, Functor) else ()
    return strip(category), *rest


class Guide(NamedTuple):
    """Each token's supertag and Penn tag, and the prepositions that have no object after them."""

    tags: Sequence[Category]
    pos: Sequence[str]
    stranded: frozenset[int] = frozenset()

    def is_verb(self, at: int) -> bool:
        return self.pos[at].startswith(("VB", "MD")) and _results(self.tags[at])[-1].text == "S"

    def has_subject(self, at: int) -> bool:
        """Whether a word heads a verb phrase, as a verb or a predicative adjective does."""
        is_predicate = self.is_verb(at) or self.tags[at].text.lstrip("(").startswith("S[adj]")
        return is_predicate and VERB_PHRASE in _results(self.tags[at])

    def is_passive(self, at: int) -> bool:
        return self.tags[at].text.lstrip("(").startswith("S[pss]")

    def is_nominal(self, at: int) -> bool:
        """Whether a word is a noun, or modifies one from its left."""
        is_noun = self.pos[at].startswith("NN") and not self.has_subject(at)
        return is_noun or strip(self.tags[at]).text in ("N", "NP", "N/N", "NP/N")

    def is_determiner(self, at: int) -> bool:
        return strip(self.tags[at]) is _DETERMINER

    def modifies(self, at: int) -> bool:
        """Whether a word and its arguments make a modifier, as a preposition and its object do."""
        return not self.is_verb(at) and any(map(is_modifier, _results(self.tags[at])))

    def marks_argument(self, at: int) -> bool:
        """Whether a word is the preposition of a verb's argument."""
        return _results(self.tags[at])[-1] is MARKED

    def objects(self, at: int) -> int:
        """How many noun phrases a word takes on its right."""
        layers = [own for own in _results(self.tags[at]) if isinstance(own, Functor)]
        return sum(own.slash == FORWARD and own.argument is NOUN_PHRASE for own in layers)


def _guide(parse: Parse) -> Guide:
    if (tree := parse.derivation) is None:
        return Guide([_UNKNOWN] * len(parse.tokens), [""] * len(parse.tokens))
    leaves = tree.leaves()
    functors = {
        step.start for step in tree.steps() if step.children[1:] and step.rule in ("fa", "fc")
    }
    stranded = frozenset(
        leaf.start
        for leaf in leaves
        if leaf.pos in ("IN", "TO") and leaf.category.text.endswith("/NP")
        if leaf.start not in functors
    )
    return Guide([leaf.category for leaf in leaves], [leaf.pos for leaf in leaves], stranded)


@functools.cache
def _parser() -> SyntaxParser:
    return SyntaxParser.restore(find_model("syntax")).with_search(decoder="local")


def guides(sentences: Sequence[Sentence]) -> Iterator[Guide]:
    """The guide to each sentence."""
    for first in range(0, len(sentences), _CHUNK):
        yield from map(_guide, _parser().parse_sentences(sentences[first : first + _CHUNK]))
