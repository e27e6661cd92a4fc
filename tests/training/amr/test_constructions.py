"""Each long-range construction is derived exactly, by the grammar and with no open reference."""

import penman
import pytest

from ccg.amr.binding import from_term
from ccg.amr.graph import Reference, nodes
from ccg.amr.proposals import WordTable
from ccg.amr.resolution import resolve
from ccg.amr.task import GraphAnalysis
from ccg.categories import strip
from ccg.formats.penman import parse_amr
from ccg.terms import type_of
from training.amr.induction.derive import derive
from training.amr.joint import resolved_graph
from training.amr.metrics import smatch

# A sentence, its graph, and some of the categories and rules that its proof must have.
CASES = [
    (
        "The book that she said he read is long.",
        "(l / long :domain (b / book :ARG1-of (r / read-01 :ARG0 (h / he)"
        " :ARG1-of (s / say-01 :ARG0 (s2 / she)))))",
        r"The=NP/N that=(NP\NP)/(S/NP) said=(S\NP)/S read=(S\NP)/NP is=(S\NP)/(S\NP) tr fc",
    ),
    (
        "The boy who I said laughed saw the dog.",
        "(s / see-01 :ARG0 (b / boy :ARG0-of (l / laugh-01 :ARG1-of (s2 / say-01 :ARG0 (i / i))))"
        " :ARG1 (d / dog))",
        r"who=(NP\NP)/(S\NP) laughed=S\NP tr fx",
    ),
    (
        "What did she say to him?",
        "(s / say-01 :ARG0 (s2 / she) :ARG1 (a / amr-unknown) :ARG2 (h / he))",
        r"What=S/(S/NP) say=(S\NP)/NP to=((S\NP)\(S\NP))/NP",
    ),
    (
        "She asked the old man to try to swim.",
        "(a / ask-02 :ARG0 (s / she) :ARG2 (m / man :mod (o / old))"
        " :ARG1 (t / try-01 :ARG0 m :ARG1 (s2 / swim-01 :ARG0 m)))",
        r"asked=((S\NP)/(S\NP))/NP try=(S\NP)/(S\NP) swim=S\NP old=N/N",
    ),
    (
        "The girl seems to like fish.",
        "(s / seem-01 :ARG1 (l / like-01 :ARG0 (g / girl) :ARG1 (f / fish)))",
        r"seems=(S\NP)/(S\NP) like=(S\NP)/NP",
    ),
    (
        "The boy is easy to please.",
        "(e / easy-05 :ARG1 (p / please-01 :ARG1 (b / boy)))",
        r"easy=(S\NP)/((S\NP)/NP) please=(S\NP)/NP",
    ),
    (
        "The man whose dog barked left.",
        "(l / leave-11 :ARG0 (m / man :poss-of (d / dog :ARG0-of (b / bark-01))))",
        r"whose=((NP\NP)/(S\NP))/N barked=S\NP",
    ),
    (
        "Beans, I like.",
        "(l / like-01 :ARG0 (i / i) :ARG1 (b / bean))",
        r"Beans=S/(S/NP) like=(S\NP)/NP",
    ),
    (
        "The house that we live in is old.",
        "(o / old :domain (h / house :location-of (l / live-01 :ARG0 (w / we))))",
        r"live=(S\NP)/PP in=PP/NP",
    ),
    (
        "He bought and she sold the car.",
        "(a / and :op1 (b / buy-01 :ARG0 (h / he) :ARG1 (c / car))"
        " :op2 (s / sell-01 :ARG0 (s2 / she) :ARG1 c))",
        r"bought=(S\NP)/NP sold=(S\NP)/NP tr coord",
    ),
    (
        "She cooked and ate the fish.",
        "(a / and :op1 (c / cook-01 :ARG0 (s / she) :ARG1 (f / fish))"
        " :op2 (e / eat-01 :ARG0 s :ARG1 f))",
        r"cooked=(S\NP)/NP ate=(S\NP)/NP coord",
    ),
    (
        "She gave the boy a book and the girl a record.",
        "(a / and :op1 (g / give-01 :ARG0 (s / she) :ARG1 (b / book) :ARG2 (b2 / boy))"
        " :op2 (g2 / give-01 :ARG0 s :ARG1 (r / record) :ARG2 (g3 / girl)))",
        r"gave=((S\NP)/NP)/NP tr bc coord",
    ),
    (
        "The girl is a doctor.",
        "(d / doctor :domain (g / girl))",
        r"is=(S\NP)/NP a=NP/N doctor=N",
    ),
    ("It rained.", "(r / rain-01)", r"It=NP rained=S\NP"),
]


@pytest.fixture(scope="module")
def derived():
    text = "".join(f"# ::snt {sentence}\n{graph}\n\n" for sentence, graph, _ in CASES)
    return derive(list(parse_amr(text.splitlines(), None)), WordTable(), 4, joint=True)


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case[0] for case in CASES])
def test_a_construction_has_its_entries_and_its_graph(derived, number):
    one, (_, graph, wanted) = derived[number], CASES[number]
    root, resolution = resolved_graph(one)
    targets = [edge.target for node in nodes(root) for edge in node.edges]
    assert all(target.node for target in targets if isinstance(target, Reference))
    found = GraphAnalysis(resolve(root, resolution)).amr
    assert smatch.match(found, penman.decode(graph)).f1 == 100

    grammar = one.grammar
    proof = grammar.derivation(grammar.actions(one.steps), one.gold.sentence.tokens)
    shown = {f"{leaf.word}={strip(leaf.category)}" for leaf in proof.leaves()}
    assert set(wanted.split()) <= shown | {step.rule for step in proof.steps()}
    for step in proof.steps():
        if step.semantics is not None:
            assert type_of(step.semantics) == grammar.semantic_type(step.category)
    concepts = {node.concept for node in nodes(from_term(proof.semantics))}
    assert concepts == {concept for _, _, concept in found.instances()}
