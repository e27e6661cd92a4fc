import collections
import itertools
import math

import numpy as np
import pytest

from ccg.lexicon import Entry
from ccg.logic.files import read_lexicon, read_pairs, read_types
from ccg.logic.forms import normal_form
from ccg.logic.grammar import LambdaGrammar
from ccg.logic.tokens import tokenize
from ccg.logic.types import Types
from ccg.semantics.grammar import UnaryRule
from ccg.terms import Literal, parse_term
from training.logic import chart as charts
from training.logic.alignment import align
from training.logic.candidates import propose
from training.logic.corpora import SAMPLE
from training.logic.induction import MAX_TOKENS, induce
from training.logic.splitting import Splitter

TYPES = read_types(SAMPLE / "films.types")
NAMES = read_lexicon(SAMPLE / "names.lex", TYPES)
PAIRS = [(tokenize(p.text).tokens, p.form) for p in read_pairs(SAMPLE / "train.ccg", TYPES)]


def meaning(steps, tokens):
    grammar = LambdaGrammar(step for step in steps if isinstance(step, UnaryRule))
    tree = grammar.derivation(grammar.actions(steps), tokens)
    assert (tree.start, tree.end) == (0, len(tokens))
    return tree.semantics


def said(derivations):
    entries = (step for steps in derivations for step in steps if isinstance(step, Entry))
    return {(frozenset(e.lexeme.tokens), e.lexeme.filler.name) for e in entries if e.lexeme.filler}


def test_every_split_applied_to_its_holes_gives_its_phrase_back():
    checked = 0
    for form in {form for _, form in PAIRS[::3]}:
        splitter = Splitter(form)
        assert splitter.function(splitter.whole, ()) == form
        for phrase in {
            splitter.whole,
            *(h for s in splitter.splits(splitter.whole) for h in s.holes),
        }:
            for holes in (split.holes[::-1] for split in splitter.splits(phrase) if split.holes):
                arguments = tuple(splitter.function(hole, ()) for hole in holes)
                applied = Literal(splitter.function(phrase, holes), arguments)
                assert normal_form(applied) == normal_form(splitter.function(phrase, ()))
                checked += 1
    assert checked > 300


def every_tree(chart, phrase, may_be_changed):
    """The span and the anchors of each derivation of a phrase."""
    for anchor, (number, *span) in enumerate(chart.anchors.tolist()):
        own, source, right, count, *arguments = chart.steps[number].tolist()
        if own != phrase or (source >= 0 and not count and not may_be_changed):
            continue
        heads = every_tree(chart, source, False) if source >= 0 else [(span, [])]
        children = [list(every_tree(chart, argument, True)) for argument in arguments[:count]]
        for head, *taken in itertools.product(heads, *children):
            row = [*taken[right:][::-1], head, *taken[:right]]
            if all(a[0][1] <= b[0][0] for a, b in itertools.pairwise(row)):
                yield (row[0][0][0], row[-1][0][1]), [anchor, *(n for _, x in row for n in x)]


def test_the_chart_agrees_with_enumeration():
    form = parse_term(
        "(lambda $0:e (and:<t*,t> (a:<e,t> $0) (r:<e,<e,t>> $0 (the:<<e,t>,e> b:<e,t>))))"
    )
    chart = propose(tuple("vwxy"), normal_form(form), align([]), {}, Types(), 3).chart
    weights = np.random.default_rng(0).uniform(0.1, 2, len(chart.anchors))
    trees = [anchors for _, anchors in every_tree(chart, chart.steps[-1, charts.PHRASE], False)]
    totals, products = np.zeros(len(weights)), [weights[anchors].prod() for anchors in trees]
    for anchors, product in zip(trees, products, strict=True):
        totals[anchors] += product
    assert len(trees) > 20
    np.testing.assert_allclose(charts.posteriors(chart, weights), totals / sum(products))
    assert charts.best_tree(chart, weights).score == pytest.approx(
        math.log(max(products)), abs=1e-4
    )


@pytest.fixture(scope="module")
def derivations():
    return induce(PAIRS, NAMES, TYPES)


def test_each_derivation_gives_its_form(derivations):
    assert [meaning(d, tokens) for d, (tokens, _) in zip(derivations, PAIRS, strict=True)] == [
        form for _, form in PAIRS
    ]


def test_words_get_their_constants_in_either_word_order(derivations):
    wanted = {"star": "acted_in", "longest": "argmax", "not": "not", "from": "from", "old": "age"}
    names = [name._replace(tokens=name.tokens[::-1]) for name in NAMES]
    backwards = induce([(tokens[::-1], form) for tokens, form in PAIRS], names, TYPES)
    for found in said(derivations), said(backwards):
        assert {(frozenset([word]), constant) for word, constant in wanted.items()} <= found
        assert not any(words in ({"the"}, {"which"}) for words, _ in found)
    assert len(said(derivations) ^ said(backwards)) < len(said(derivations)) / 5


def test_a_name_that_no_list_has_is_found_by_its_spelling():
    assert (frozenset(["night", "ferry"]), "night_ferry") in said(induce(PAIRS[:30], [], TYPES))


def test_a_pair_that_cannot_be_derived_does_not_stop_the_others():
    odd = [
        (("word",) * (MAX_TOKENS + 1), PAIRS[0][1]),
        (("word",), parse_term("(lambda $0:<e,t> ($0 a:e))")),
        ((), PAIRS[0][1]),
    ]
    assert [d is None for d in induce([*odd, PAIRS[0]], NAMES, TYPES)] == [True] * 3 + [False]


def test_a_long_conjunction_is_split_in_the_order_of_its_words():
    rng, pairs = np.random.default_rng(0), []
    for size in *[2] * 30, 10:
        chosen = rng.permutation(10)[:size]
        parts = " ".join(f"(p{n}:<e,<e,t>> $0 x{n}:e)" for n in chosen)
        form = parse_term(f"(lambda $0:e (and:<t*,t> (trip:<e,t> $0) {parts}))")
        pairs.append((("trip", *(word for n in chosen for word in (f"p{n}", f"x{n}"))), form))
    steps = induce(pairs, [], Types())[-1]
    assert meaning(steps, pairs[-1][0]) == form
    assert said([steps]) == {(frozenset([word]), word) for word in pairs[-1][0]}


def test_a_trained_lexicon_guides_the_induction_of_one_new_pair(derivations):
    known = collections.Counter(s for steps in derivations for s in steps if not isinstance(s, int))
    tokens, form = next(pair for pair in PAIRS if pair[0][:3] == ("which", "films", "star"))
    tokens = tuple("feature" if token == "star" else token for token in tokens)
    (steps,) = induce([(tokens, form)], NAMES, TYPES, known)
    (new,) = [step for step in steps if not isinstance(step, int) and step not in known]
    assert new.lexeme.tokens == ("feature",)
    assert new._replace(lexeme=new.lexeme._replace(tokens=("star",))) in known
