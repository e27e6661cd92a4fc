import random

import penman
import pytest

from ccg.formats.penman import parse_amr
from training.amr.corpora.draft import Draft
from training.amr.corpora.modernize import modernize
from training.amr.corpora.repair import Repair, Repairer, frames_used

FRAMES = {"eat-01": 0b11, "jump-01": 0b110, "comb-01": 0b11, "brown-01": 0b11, "cut-up-06": 0b11}


def triples(tree):
    """The graph's edges between concepts, so that variables and their order do not matter."""
    graph = penman.interpret(tree)
    names = {variable: concept for variable, _, concept in graph.instances()}
    edges = graph.edges() + graph.attributes()
    return names[graph.top], sorted((names[s], role, names.get(t, t)) for s, role, t in edges)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (
            "Did he go?",
            "(g / go-02 :mode interrogative)",
            "(g / go-02 :polarity (u / amr-unknown))",
        ),
        (
            "See whether he went.",
            "(s / see-01 :ARG1 (g / go-02 :mode interrogative))",
            "(s / see-01 :ARG1 (t / truth-value :polarity-of (g / go-02)))",
        ),
        (
            "the best plan",
            "(p / plan :ARG1-of (g / good-02 :degree (m / most)))",
            "(p / plan :ARG1-of (h / have-degree-91 :ARG2 (g / good-02 :ARG1 p) :ARG3 (m / most)))",
        ),
        (
            "It is not bigger.",
            "(b / big :domain (i / it) :degree (m / more) :polarity -)",
            "(h / have-degree-91 :ARG1 (i / it) :ARG2 (b / big) :ARG3 (m / more) :polarity -)",
        ),
        (
            "It hit, harming us.",
            "(h / hit-01 :cause-of (a / harm-01))",
            "(h / hit-01 :ARG0-of (c / cause-01 :ARG1 (a / harm-01)))",
        ),
        (
            "Not -.",
            '(s / string-entity :value "-" :polarity "-")',
            '(s / string-entity :value "-" :polarity -)',
        ),
    ],
)
def test_old_conventions_become_those_of_amr_3(text, old, new):
    modernize(draft := Draft(penman.parse(old)), text)
    assert triples(draft.tree()) == triples(penman.parse(new))


@pytest.mark.parametrize(
    ("faulty", "mended", "repair"),
    [
        ("(e / eat-01 :ARG0 (b / boy))", "(e / eat-01 :ARG0 (b / boy))", Repair.NONE),
        ("(e / eat-01 :ARG0 e)", "(e / eat-01)", Repair.OBVIOUS),
        ("(c / combing-01)", "(c / comb-01)", Repair.OBVIOUS),
        ("(c / cut-up-04)", "(c / cut-up-06)", Repair.OBVIOUS),
        ("(z / zorch-01 :ARG0 (b / boy))", "(z / zorch-00 :ARG0 (b / boy))", Repair.OBVIOUS),
        ("(b / brown-02 :ARG1 (d / dog))", "(b / brown :domain (d / dog))", Repair.OBVIOUS),
        ("(e / eat-01 :ARG4 (b / boy))", "(e / eat-01 :mod (b / boy))", Repair.GUESSED),
        ("(b / boy :ARG2 (d / dog))", "(b / boy :mod (d / dog))", Repair.GUESSED),
        ("(a / and :op1 1 :op1 2)", "(a / and :op1 1 :op2 2)", Repair.GUESSED),
        ("(d / date-entity :day 1 :day 2)", "(d / date-entity :day 1)", Repair.GUESSED),
        (
            "(e / eat-01 :ARG1 (p / pie) :ARG1 (b / bun))",
            "(e / eat-01 :ARG1 (a / and :op1 (p / pie) :op2 (b / bun)))",
            Repair.GUESSED,
        ),
    ],
)
def test_each_kind_of_fault(faulty, mended, repair):
    assert Repairer(FRAMES).mend(draft := Draft(penman.parse(faulty))) is repair
    assert triples(draft.tree()) == triples(penman.parse(mended))


def random_tree(rng):
    concepts = *FRAMES, "eat-07", "zorch-01", "boy", "and", "tall", "more", "most"
    roles = "ARG0", "ARG1", "ARG1", "ARG4", "op1", "unit", "degree", "compared-to", "cause", "mod"
    nodes = [(f"v{n}", [("/", rng.choice(concepts))]) for n in range(rng.randint(1, 7))]
    targets = [(rng.choice(nodes[:n]), nodes[n]) for n in range(1, len(nodes))]
    targets += [(rng.choice(nodes), rng.choice(nodes)[0]) for _ in range(rng.randint(0, 2))]
    for (_, branches), target in targets:
        branches.append((f":{rng.choice(roles)}{rng.choice(['', '', '-of'])}", target))
    return penman.Tree(nodes[0])


def test_any_graph_comes_out_well_formed():
    frames = FRAMES | {"have-degree-91": 0b1111110, "cause-01": 0b11, "compare-01": 0b111}
    for seed in range(1000):
        modernize(draft := Draft(random_tree(random.Random(seed))), "")
        Repairer(frames).mend(draft)
        (example,) = parse_amr([penman.format(draft.tree(), indent=None)], "mended")
        concepts = {variable: concept for variable, _, concept in example.graph.instances()}
        edges = [edge for edge in example.graph.triples if edge[1] != ":instance"]
        single = [(s, role) for s, role, _ in edges if role.startswith((":ARG", ":op", ":unit"))]
        assert len(single) == len(set(single)), seed
        for source, role, target in edges:
            assert source != target and target in concepts, seed
            roles = frames.get(concepts[source], 0b111 * concepts[source].endswith("-00"))
            assert not role.startswith(":ARG") or roles >> int(role[4]) & 1, seed


def test_the_frames_of_a_corpus():
    examples = parse_amr(["(b / boy :ARG3-of (e / eat-01 :ARG0 (z / zorch-00)))"], "own")
    assert frames_used(examples) == {"eat-01": 0b1001, "zorch-00": 0b111}
