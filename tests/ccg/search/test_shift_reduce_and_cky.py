"""The beam search and CKY against enumeration with real lambda terms, under random scores."""

import collections
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ccg.amr.grammar import AmrGrammar
from ccg.categories import Atom, parse_category
from ccg.lexicon import parse_entry
from ccg.search.cky import chart as cky
from ccg.search.cky import loglinear
from ccg.search.cky.trees import BestTrees
from ccg.search.shift_reduce import beam
from ccg.search.shift_reduce.transitions import SHIFT, Candidates, binary_options, log_probabilities
from ccg.semantics.combination import FIRST_UNARY, Sign, combine
from ccg.semantics.grammar import Grammar, UnaryRule
from ccg.semantics.signs import ATTRIBUTES, ROOT, compile_rules

ROLE, A = ":<e,<e,t>>", "a:<id,<<e,t>,e>> na:id"
X, F = "(lambda $9:e (and:<t*,t>", "(lambda $0:<e,t>"
ENTRIES = [
    parse_entry(line)
    for line in (
        "fish :- N[pl] : fish:<e,t>",
        rf"fish :- S\NP : (lambda $0:e {X} (fish-01:<e,t> $9) (c_ARG0{ROLE} $9 $0))))",
        rf"fish :- (S\NP)/NP : (lambda $0:e (lambda $1:e {X} (fish-01:<e,t> $9) (c_ARG0{ROLE} $9 $1) (c_ARG1{ROLE} $9 $0)))))",  # noqa: E501
        "can :- N[sg] : can:<e,t>",
        "can :- X/X",
        f"can :- S/S : {F} {X} (possible-01:<e,t> $9) (c_ARG1{ROLE} $9 ({A} $0)))))",
        f"still :- P/P : {F} {X} ($0 $9) (c_REL{ROLE} $9 ({A} still:<e,t>)))))",
        rf"here :- P\P : {F} {X} ($0 $9) (c_REL{ROLE} $9 ({A} here:<e,t>)))))",
        rf"in :- (P\P)/NP : (lambda $1:e {F} {X} ($0 $9) (c_REL{ROLE} $9 $1)))))",
        "and :- C : and:<e,t>",
        ", :- PUNCT",
        f"we :- NP : ({A} we:<e,t>)",
        f"what :- S/(S/NP) : (lambda $0:<e,<e,t>> ($0 ({A} amr-unknown:<e,t>)))",
        rf"say :- (S\NP)/S : {F} (lambda $1:e {X} (say-01:<e,t> $9) (c_ARG0{ROLE} $9 $1) (c_ARG1{ROLE} $9 ({A} $0))))))",  # noqa: E501
        rf"give :- ((S\NP)/NP)/NP : (lambda $0:e (lambda $1:e (lambda $2:e {X} (give-01:<e,t> $9) (c_ARG0{ROLE} $9 $2) (c_ARG1{ROLE} $9 $1) (c_ARG2{ROLE} $9 $0))))))",  # noqa: E501
        f"can fish :- NP : ({A} tuna:<e,t>)",
    )
]
GRAMMAR = AmrGrammar(
    [UnaryRule.parse(f"N => P/P : (lambda $1:<e,t> {F} {X} ($0 $9) (c_REL{ROLE} $9 ({A} $1))))))")]
)
CLUSTER = r"(S\NP)\(((S\NP)/NP)/NP)"
COMPOSED = [
    Sign(parse_category(text), *rest)
    for text, *rest in [
        ("S/NP", 0, True),
        (r"(S\NP)/NP", 0, True),
        (r"(S\NP)\NP",),
        ("S/NP[conj]",),
        (r"S\NP[conj]",),
        (CLUSTER, 1, True),
        (f"{CLUSTER}[conj]", 1),
    ]
]
TABLES, SIGNS = compile_rules(GRAMMAR, [entry.template for entry in ENTRIES], COMPOSED)
RULES = FIRST_UNARY + len(GRAMMAR.unary_rules)
SENTENCES = [
    "fish",
    "fish can fish",
    "still fish here ,",
    "fish still fish here",
    "fish and can fish",
    "fish in can here",
    "what we say we fish",
    "we say we fish here",
    "we fish and we fish we",
    "we fish and fish",
    "we give we we and we we",
    "and ,",
]
CHOICES = 4


def offered(words, at):
    return [e for e in ENTRIES if list(e.lexeme.tokens) == words[at : at + len(e.lexeme.tokens)]]


def sign_of(entry):
    return TABLES.lexical[ENTRIES.index(entry), ATTRIBUTES.index(entry.lexeme.attribute)]


def moves(words, stack, at, last):
    """The legal actions by the rule engine, each with the stack of (sign, head) that it leaves."""
    for entry in offered(words, at):
        yield entry, (*stack, (Sign(entry.category, GRAMMAR.sign(entry.template).passes), at))
    for rule in range(FIRST_UNARY if len(stack) > 1 else 0):
        made = combine(rule, stack[-2][0], stack[-1][0])
        if made and made[0] in SIGNS:
            yield rule, (*stack[:-2], (made[0], stack[-2 + made[1]][1]))
    for rule in range(
        FIRST_UNARY, RULES if stack and not (isinstance(last, int) and last >= FIRST_UNARY) else 0
    ):
        sign = GRAMMAR.change(rule, stack[-1][0])
        if sign and (sign != SIGNS[ROOT] or (len(stack), at) == (1, len(words))):
            yield rule, (*stack[:-1], (sign, stack[-1][1]))


def enumerate_trees(words, score_fn, stack=(), at=0, actions=(), score=0.0):
    if stack and stack[-1][0] == SIGNS[ROOT]:
        yield actions, score
    options = list(moves(words, stack, at, actions[-1] if actions else None))
    for (action, after), own in zip(options, score_fn(stack, at, options), strict=True):
        step = 0 if isinstance(action, int) else len(action.lexeme.tokens)
        yield from enumerate_trees(
            words, score_fn, after, at + step, (*actions, action), score + own
        )


def by_form(words, trees):
    totals = collections.defaultdict(float)
    for actions, score in trees:
        totals[GRAMMAR.derivation(actions, words).semantics] += math.exp(score)
    return totals


WEIGHTS = np.random.default_rng(0).normal(size=(len(SIGNS), 8, RULES + CHOICES)).astype(np.float32)


@functools.cache
def beam_search(sentences, size):
    """Each sentence's paths, from one batch with a gap between sentences."""
    tokens = " _ ".join(sentences).split() + ["_"]
    origins = np.cumsum([0] + [len(s.split()) + 1 for s in sentences])
    sign, length = np.zeros((2, len(tokens), CHOICES), np.int32)
    for at in range(len(tokens)):
        for choice, entry in enumerate(offered(tokens, at)):
            sign[at, choice], length[at, choice] = sign_of(entry), len(entry.lexeme.tokens)
    tables, candidates = jax.tree.map(jnp.asarray, (TABLES, Candidates(sign, length, 0 * sign)))

    def score_fn(frontier, legal):
        head = jnp.where(frontier.sign[..., 1] > 0, frontier.position - frontier.head[..., 1], 0)
        row = jnp.asarray(WEIGHTS)[frontier.sign[..., 0], head]
        binary = jnp.take_along_axis(row, binary_options(tables, frontier).rule, axis=-1)
        return log_probabilities(
            jnp.concatenate([row[..., RULES:], binary, row[..., FIRST_UNARY:RULES]], -1), legal
        )

    stops = origins[1:] - 1
    state = beam.search(tables, candidates, origins[:-1], stops, score_fn, beam=size, max_length=7)
    return beam.best_paths(state, stops, beam=size, count=10**6, margin=np.inf, fragment_cost=5.0)


def actions_of(words, path):
    at, actions = 0, list(path.rules)
    for step, rule in enumerate(path.rules):
        if rule == SHIFT:
            actions[step] = offered(words, at)[path.choices[step]]
            at += len(actions[step].lexeme.tokens)
    return actions


@pytest.mark.parametrize("commutes", [False, True])
def test_the_beam_merges_two_orders_of_modifiers_only_if_they_commute(commutes):
    class Logic(Grammar):
        root, atom_types = Atom("A", ""), {"S": "t", "A": "t"}

        def commutes(self, sign):
            return commutes

        def passes(self, template):
            return template.category.arity

    lines = "not :- S/S : not:<t,t>", "rain :- S : rain:t", r"always :- S\S : always:<t,t>"
    entries = [parse_entry(line) for line in lines]
    grammar = Logic([UnaryRule.parse("S => A : (lambda $0:t $0)")])
    tables, signs = compile_rules(grammar, [entry.template for entry in entries])
    sign = np.append(tables.lexical[:, 0], 0)[:, None]
    problem = jax.tree.map(jnp.asarray, (tables, Candidates(sign, np.sign(sign), 0 * sign)))
    spans = np.array([[0], [3]])
    state = beam.search(*problem, *spans, lambda _, legal: 0.0 * legal, beam=8, max_length=3)
    (paths,) = beam.best_paths(state, spans[1], beam=8, count=9, margin=np.inf, fragment_cost=5.0)
    forms = set()
    for path in paths:
        shifted = iter(entries)
        actions = [next(shifted) if rule == SHIFT else rule for rule in path.rules]
        forms.add(str(grammar.logical_form(actions, [signs[n] for n in path.signs])))
    both = {"(not:<t,t> (always:<t,t> rain:t))", "(always:<t,t> (not:<t,t> rain:t))"}
    assert forms <= both and len(forms) == len(paths) == (1 if commutes else 2)


def test_an_unbounded_beam_gives_each_form_the_probability_of_all_its_trees():
    merged = 0
    for sentence, paths in zip(SENTENCES, beam_search(tuple(SENTENCES), 512), strict=True):
        words = sentence.split()

        def score_fn(stack, at, options, words=words):
            row = WEIGHTS[
                SIGNS.index(stack[-1][0]) if stack else 0,
                at - stack[-2][1] if len(stack) > 1 else 0,
            ]
            logits = np.array(
                [
                    row[a if isinstance(a, int) else RULES + offered(words, at).index(a)]
                    for a, _ in options
                ]
            )
            return logits - np.logaddexp.reduce(logits)

        trees = list(enumerate_trees(words, score_fn))
        complete = [
            (actions_of(words, path), path.score) for path in paths if path.signs[-1] == ROOT
        ]
        assert by_form(words, complete) == pytest.approx(by_form(words, trees), rel=1e-4)
        assert bool(trees) == (sentence != "and ,") and paths
        merged += len(trees) - len(complete)
    assert merged > 0


@pytest.mark.parametrize("sentence", ["we fish we", "we say we fish we", "we give we we"])
def test_type_raising_adds_no_derivation_to_a_sentence_without_a_gap(sentence):
    trees = enumerate_trees(sentence.split(), lambda stack, at, options: [0.0] * len(options))
    raises = [
        a
        for a, _ in trees
        if "tr" in {s.rule for s in GRAMMAR.derivation(a, sentence.split()).steps()}
    ]
    assert not raises


@pytest.mark.parametrize("size", [1, 3])
def test_a_narrow_beam_does_not_depend_on_batch_mates(size):
    assert beam_search(tuple(SENTENCES), size) == beam_search(tuple(SENTENCES[::-1]), size)[::-1]


@pytest.mark.parametrize("sentence", SENTENCES[:-1])
def test_cky_lists_every_tree_in_order_with_the_right_marginals(sentence):
    words, rng = sentence.split(), np.random.default_rng(1)
    placed = [(at, entry) for at in range(len(words)) for entry in offered(words, at)]
    items = np.array(
        [(at, at + len(e.lexeme.tokens), sign_of(e), 0, 0) for at, e in placed], np.int64
    )
    leaves = cky.Leaves(
        items,
        rng.normal(size=len(items)),
        items[:, :1].copy(),
        np.zeros(len(words) + 1, np.int64),
        np.arange(len(SIGNS), dtype=np.int32),
    )
    scorer = loglinear.LogLinear.create(
        [*cky.EDGE_COLUMNS, "head", "other"], "rule left right head other", bits=12
    )
    scorer.weights[:] = rng.normal(size=len(scorer.weights))

    def score_fn(stack, at, options):
        for action, after in options:
            if not isinstance(action, int):
                yield leaves.scores[placed.index((at, action))]
                continue
            children = stack[-1:] if action >= FIRST_UNARY else stack[-2:]
            signs, head = [SIGNS.index(sign) for sign, _ in children] + [0], after[-1][1]
            other = next((word for _, word in children if word != head), head)
            yield loglinear.score(
                scorer, np.array([[action, *signs[:2], 0, 0, 0, 0, 0, head, other]]), 1
            ).item()

    expected = dict(enumerate_trees(words, score_fn))
    chart = cky.parse(
        TABLES, leaves, scorer, cky.Constraint.free(len(words), TABLES), 10**6, np.inf
    )
    found, counts = {}, np.zeros(len(chart.edges))
    for score, edges in BestTrees(chart).best(chart.roots):
        assert score <= min(found.values(), default=np.inf) + 1e-5
        found[
            tuple(
                placed[leaf][1] if rule == cky.LEAF else rule
                for _, rule, leaf, _ in chart.edges[edges].tolist()
            )
        ] = score
        counts[edges] += math.exp(score)
    assert found == pytest.approx(expected, abs=1e-4)
    assert cky.marginals(chart, chart.roots) == pytest.approx(
        counts / sum(map(math.exp, found.values())), abs=1e-4
    )
