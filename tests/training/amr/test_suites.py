"""The scorer of the AMR suites, and the check of well-formedness, on literal graphs."""

import types

import penman
import pytest

from training.amr.suites.cases import SUITES, Case, read_cases, unmet
from training.amr.suites.scoring import score_suite
from training.amr.suites.well_formed import check_parser, faults

GRAPH = penman.decode("""
(a / and
   :op1 (g / give-01 :polarity -
      :ARG0 (p / person :name (n / name :op1 "Ann" :op2 "Lee"))
      :ARG1 (b / book :mod (o / old))
      :ARG2 (p2 / person :ARG0-of (h / have-rel-role-91 :ARG1 p :ARG2 (s / son))))
   :op2 (g2 / give-01 :ARG0 p :ARG1 (m / map) :ARG2 (p3 / person :ARG0-of (t / teach-01))))""")
FRAMES = {"go-02": 0b11}


@pytest.mark.parametrize(
    "required",
    [
        "give(Ann_Lee,book,son) give#2(person/Ann_Lee,map,teach+er) only",
        "give-01.1=pen|book -give-01 negations=1",
        "old.domain=book old~book and.op1|op2=*",
        "!pen !give(_,map,son)",
    ],
)
def test_requirements_that_hold(required):
    assert unmet(required.split(), GRAPH) == []


@pytest.mark.parametrize(
    "required",
    [
        "give(book,Ann_Lee)",
        "give-02",
        "city/Ann_Lee",
        "give(_,map) -give",
        "give(_,map) give#2(_,map)",
        "give(Ann_Lee,book) only",
        "negations=0",
        "!give.1=map",
        "old~map",
        "the:NP/N",
    ],
)
def test_only_the_last_requirement_fails(required):
    assert unmet(required.split(), GRAPH) == required.split()[-1:]


def test_the_suites_are_whole_and_an_empty_graph_fails_every_case():
    suites = {name: read_cases(path) for name, path in SUITES.items()}
    sizes = {name: len({case.text for case in cases}) for name, cases in suites.items()}
    assert sizes == {"meaning": 200, "regressions": 32, "structure": 200}
    empty = penman.decode("(a / amr-empty)")
    assert all(unmet(case.required, empty) for cases in suites.values() for case in cases)


def parser_of(graph):
    def parse(text):
        return types.SimpleNamespace(text=text, tokens=[], derivation=None, amr=graph, offsets={})

    return types.SimpleNamespace(parse=lambda texts: [*map(parse, texts)])


def test_scores_by_kind_and_depth():
    cases = [Case("a", 1, "x", ("map",)), Case("a", 2, "y", ("pen",)), Case("b", 0, "z", ("old",))]
    assert score_suite(parser_of(GRAPH), cases) == {
        "sentences": 3,
        "passed": 66.7,
        "by_kind": {"a": 50.0, "b": 100.0},
        "by_depth": {1: 100.0, 2: 0.0},
        "unmet": {"y": "pen"},
    }


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("(g / go-02 :ARG0 (b / boy :mod (o / old) :mod (t / tall)) :ARG1 b)", None),
        ("(r / reboot-00 :ARG2 (b / boy))", None),
        ("(r / reboot-00 :ARG3 (b / boy))", "reboot-00 has :ARG3, which its frame lacks"),
        ("(b / boy :ARG2-of (g / go-02))", "go-02 has :ARG2, which its frame lacks"),
        ("(g / go-09 :ARG0 (b / boy))", "go-09 is not a frame, but has :ARG0"),
        ("(b / boy :ARG0-of (g / go-02 :ARG0 (i / i)))", "go-02 has :ARG0 2 times"),
        ('(n / name :op1 "A" :op1 "B")', "name has :op1 2 times"),
        ("(d / date-entity :year 1 :year 2)", "date-entity has :year 2 times"),
        ("(p / percentage-entity :value 3 :value 4)", "percentage-entity has :value 2 times"),
        ("(b / boy :poss b)", "boy is its own :poss"),
    ],
)
def test_faults(text, fault):
    graph = penman.decode(text)
    assert faults(graph, FRAMES) == ([fault] if fault else [])
    assert check_parser(parser_of(graph), ["x"], FRAMES) == ([("x", [fault])] if fault else [])
