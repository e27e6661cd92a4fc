"""Generates training sentences for the rare constructions, and sets them in ordinary contexts."""

from collections.abc import Callable, Iterator

from ccg.derivation import Derivation
from ccg.syntax.treebank import rebuild
from training.constructions import questions, statements
from training.constructions.bank import Bank
from training.constructions.clauses import BRIDGE, Writer
from training.constructions.phrases import extend, finish, join, word
from training.distillation.styles import title_case
from training.syntax.corpora import Example

MAX_WORDS = 30

Kinds = dict[Callable[[Writer], Derivation], float]

# How often each kind of sentence is drawn.
KINDS: Kinds = {
    questions.question: 24,
    questions.embedded_question: 2.5,
    statements.relative: 19,
    statements.right_node_raising: 8,
    statements.tough: 7,
    statements.topicalisation: 4.5,
    statements.argument_clusters: 7.5,
    statements.free_relative: 3.5,
    statements.cleft: 4,
    statements.comparative: 4,
    statements.garden_path: 2,
    statements.compound_subject: 3,
    statements.request: 2,
    statements.headline: 5,
    statements.plain_statement: 6.5,
}
# For a last round of training: more of the kinds that most resemble ordinary sentences.
AMBIGUOUS = KINDS | {
    statements.compound_subject: 45,
    statements.argument_clusters: 15,
    statements.topicalisation: 9,
    statements.headline: 10,
}


def _in_context(w: Writer, clause: Derivation) -> Derivation:
    """The statement, often as part of a longer one whose other words are a real sentence's."""
    comma, real = word(",", ","), w.phrase("clause")
    subordinator = w.one_of("because although when if while since before after")
    match w.weighted({"alone": 13, "opener": 1.5, "said": 1, "and": 1, "after": 1, "before": 1}):
        case "opener":
            return join(extend(w.phrase("opener"), comma), clause)
        case "said":
            subject, number = w.subject()
            verb = w.verb(w.one_of(BRIDGE), "VP[b]/S[em]", "dcl", number)
            return join(subject, verb, word("that", "S[em]/S[dcl]"), clause)
        case "and":
            first, second = w.rng.sample([clause, real], 2)
            return join(extend(first, comma), w.conjunction(), second)
        case "before":
            return join(extend(word(subordinator, "(S/S)/S[dcl]", "IN"), real, comma), clause)
        case "after":
            return join(extend(word(subordinator, "(S/S)/S[dcl]", "IN"), clause, comma), real)
    return clause


def _sentence(w: Writer, kinds: Kinds) -> Derivation:
    kind = w.weighted(kinds)
    tree = kind(w)
    if kind is statements.headline:
        tree = finish(tree)
        words = [leaf.word for leaf in tree.leaves()]
        words = title_case(words) if w.chance(0.55) else words
        return rebuild(tree, lambda s: s if s.children else s._replace(word=words[s.start]))
    if tree.category.text == "S[dcl]":
        tree = _in_context(w, tree)
    return finish(extend(tree, word("?" if kind is questions.question else ".", ".")))


def generate(bank: Bank, seed: int, kinds: Kinds = KINDS) -> Iterator[Example]:
    """Endless sentences with their derivations. A seed always gives the same ones."""
    writer, count = Writer(bank, seed), 0
    while True:
        if (tree := _sentence(writer, kinds)).end <= MAX_WORDS:
            count += 1
            yield Example(f"constructed.{count}", tree)
