import functools
import json
import random

import pytest

from ccg.categories import parse_category as c
from ccg.errors import CcgError
from ccg.formats.auto import parse_auto
from ccg.syntax.grammar import CCGBANK, Grammar, normal_form, unary_normal_form
from ccg.syntax.treebank import mark_coordination


@pytest.mark.parametrize(
    ("left", "right", "made"),
    [
        ("NP[nb]/N", "N", {("NP", "fa", 1)}),
        ("NP", r"S[dcl]\NP", {("S[dcl]", "ba", 1)}),
        (r"(S[dcl]\NP)/(S[b]\NP)", r"S[ng]\NP", set()),
        (r"S[b]\NP", r"(S\NP)\(S\NP)", {(r"S[b]\NP", "ba", 0)}),
        (r"(S[dcl]\NP)/NP", r"(S\NP)\(S\NP)", {(r"(S[dcl]\NP)/NP", "bx", 0)}),
        (r"((S[b]\NP)/PP)/NP", r"(S\NP)\(S\NP)", {(r"((S[b]\NP)/PP)/NP", "gbx", 0)}),
        (r"(S[dcl]\NP)/(S[b]\NP)", r"(S[b]\NP)/NP", {(r"(S[dcl]\NP)/NP", "fc", 0)}),
        ("NP/N", r"NP\NP", set()),
        ("conj", "N/N", {("N/N[conj]", "conj", 1), ("N/N", "lp", 1)}),
        ("NP", "NP[conj]", {("NP", "coord", 0)}),
        ("S[dcl]", "S[q][conj]", set()),
        ("NP", "NP", set()),
        ("S[dcl]", ".", {("S[dcl]", "rp", 0)}),
    ],
)
def test_binary_rules(left, right, made):
    assert {(s.category.text, s.rule, s.head) for s in CCGBANK.binary(c(left), c(right))} == made


def test_unary_rules_and_roots():
    assert {step.kind for step in CCGBANK.unary(c("NP[nb]"))} == {"ftr", "btr"}
    assert CCGBANK.is_root(c("S[wq]"))
    assert not CCGBANK.is_root(c("N"))


def derivations(tags, constrained=True):
    """The number of derivations of each category and class."""

    @functools.cache
    def span(start, end):
        found = [(c(tags[start]), "lex")] if end == start + 1 else []
        for middle in range(start + 1, end):
            for left, a in span(start, middle):
                for right, b in span(middle, end):
                    found += [
                        (step.category, step.kind)
                        for step in CCGBANK.binary(left, right)
                        if not constrained or normal_form(step.kind, a, b)
                    ]
        for category, kind in found:
            found += [
                (step.category, step.kind)
                for step in CCGBANK.unary(category)
                if unary_normal_form(step.kind, kind)
            ]
        return found

    return sum(CCGBANK.is_root(category) for category, _ in span(0, len(tags)))


@pytest.mark.parametrize(
    "tags",
    [
        r"NP (S[dcl]\NP)/(S[b]\NP) (S[b]\NP)/NP NP/N N/N N .",
        r"LQU NP/N N S[dcl]\NP . RQU",
        r"S/S , NP S[dcl]\NP .",
        r"NP/N N (NP\NP)/(S[dcl]/NP) NP (S[dcl]\NP)/(S[b]\NP) (S[b]\NP)/NP",
        r"NP , NP conj NP",
    ],
)
def test_the_normal_form_leaves_one_derivation_of_a_reading(tags):
    assert derivations(tags.split(), constrained=False) > 1
    assert derivations(tags.split()) == 1


def test_the_normal_form_keeps_every_chain_of_forward_functors():
    rng = random.Random(0)
    for _ in range(20):
        atoms = ["NP", *rng.choices(["PP", "N", "S[em]"], k=rng.randint(1, 5))]
        tags = [f"{a}/{b}" for a, b in zip(atoms, atoms[1:], strict=False)] + atoms[-1:]
        assert derivations(tags) == 1


def word(category):
    return f"(<L {category} X X w {category}>)"


def test_other_treebanks_coordination_is_marked():
    for opened in ("NP", r"NP\NP"):
        tree = parse_auto(
            f"(<T NP 0 2> {word('NP')} (<T {opened} 0 2> {word('conj')} {word('NP')} ) )"
        )
        marked = mark_coordination(tree)
        assert (marked.rule, marked.children[1].category) == ("coord", c("NP[conj]"))
        assert all(map(CCGBANK.licenses, marked.steps()))


def test_a_treebanks_own_rules_are_read_and_saved():
    common = parse_auto(f"(<T S/S 0 2> (<T NP 0 1> {word('N')} ) {word(',')} )")
    rare = parse_auto(f"(<T PP 0 1> {word('N')} )")
    raised = parse_auto(rf"(<T S/(S\NP) 0 1> {word('NP')} )")
    grammar = Grammar.induce([common, common, rare, raised, raised])
    assert grammar.binary_rules == ((c("NP"), c(","), c("S/S")),)
    assert set(grammar.unary_rules) == {(c("N"), c("NP")), (c("NP"), c(r"S[X]/(S[X]\NP)"))}
    assert grammar.licenses(common)
    assert not grammar.licenses(rare)
    assert not grammar.binary(c("N/N"), c("N/PP"))  # The trees never compose these.
    assert Grammar.induce([common], seen="none").binary(c("N/N"), c("N/PP"))
    assert not Grammar.induce([common], seen="all").binary(c("N/N"), c("N"))
    assert Grammar.from_json(json.loads(json.dumps(grammar.to_json()))) == grammar


@pytest.mark.parametrize("data", [{}, CCGBANK.to_json() | {"unary_rules": ["N"]}, []])
def test_a_damaged_grammar_is_refused(data):
    with pytest.raises(CcgError):
        Grammar.from_json(data)


def test_clusters_compose_only_in_a_grammar_saved_with_them():
    pair = c(r"((S[X]\NP)/NP)\(((S[X]\NP)/NP)/NP)"), c(r"(S[X]\NP)\((S[X]\NP)/NP)")
    (step,) = CCGBANK.binary(*pair)
    assert (step.rule, step.category) == ("bc", c(r"(S[X]\NP)\(((S[X]\NP)/NP)/NP)"))
    older = {key: value for key, value in CCGBANK.to_json().items() if key != "clusters"}
    assert not Grammar.from_json(older).binary(*pair)
