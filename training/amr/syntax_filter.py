"""Keeps the partial derivations that a syntax model agrees with (Misra and Artzi, 2016, 4.1)."""

from collections.abc import Sequence

from ccg.categories import FORWARD, Atom, Category, Conjunct, Functor, is_modifier, strip
from ccg.derivation import Derivation
from ccg.semantics.combination import SILENT
from models.parser import Parser
from training.shift_reduce.examples import Example, Piece

SYNTAX_PARSES = 5  # How many of the syntax model's parses a piece may agree with.


def coarse(category: Category) -> str:
    r"""What must agree between our categories and CCGbank's. Subjects and attributes need not.

    >>> from ccg.categories import parse_category
    >>> [coarse(parse_category(text)) for text in (r"(S[dcl]\NP)/NP", "S/N", "PP", r"N\N")]
    ['S/NP', 'S/NP', 'modifier', 'modifier']
    """
    category = strip(category)
    if isinstance(category, Conjunct):
        return f"{coarse(category.category)}[conj]"
    if isinstance(category, Atom):
        return {"N": "NP", "I": "NP", "PP": "modifier", "C": "conj"}.get(
            category.name, category.name
        )
    if is_modifier(category):
        return "modifier"
    assert isinstance(category, Functor)
    rest = f"/{coarse(category.argument)}" if category.slash == FORWARD else ""
    return coarse(category.result) + rest


def agreeing(pieces: Sequence[Piece], parses: Sequence[Derivation]) -> list[Piece]:
    """The pieces that agree with a constituent of some parse, and those with no meaning."""
    found = {(s.start, s.end, coarse(s.category)) for parse in parses for s in parse.steps()}
    return [
        p for p in pieces if p.category in SILENT or (p.start, p.end, coarse(p.category)) in found
    ]


def filter_pieces(examples: Sequence[Example], syntax: Parser) -> list[Example]:
    """The examples, with only those pieces that agree with one of a syntax model's best parses."""
    sentences = [example.sentence for example in examples if example.pieces]
    parses = iter(syntax.parse_sentences(sentences, nbest=SYNTAX_PARSES))

    def filtered(example: Example) -> Example:
        best = next(parses)
        trees = [tree for parse in (best, *best.alternatives) if (tree := parse.derivation)]
        return example._replace(pieces=agreeing(example.pieces, trees))

    return [filtered(example) if example.pieces else example for example in examples]
