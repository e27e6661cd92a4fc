import itertools
import os
from pathlib import Path

import penman
import pytest

from ccg.amr.binding import from_term
from ccg.amr.graph import Node, Reference, from_tree, nodes, to_tree
from ccg.amr.logical_form import to_term, underspecify
from ccg.formats.penman import iter_amr
from ccg.terms import parse_term
from training.amr.corpora.named import BIO_TRAIN_GRAPHS, SAMPLE

ODD = [
    "(i / i :ARG0-of (s / see-01 :ARG1 i))",
    '(a / and :op2 (n / name :op1 "C++" :op2 "a (b): c") :mod 1 :consist-of a)',
    '(c / city :wiki "Q1" :name (n / name :op1 "Port" :op2 "Ellen") :polarity - :quant 2.50)',
    '(p / person :name (n / name :op "Superman") :ARG1-of (l / like-01 :ARG0 n))',
    "(w / want-01 :ARG0 b :ARG1 (g / go-02 :ARG0 (b / boy)))",
]


def canonical(root):
    """The tree with sorted edges, where a reference is the position of its node."""

    def shape(node):
        return node.concept, sorted(
            (
                e.role,
                str(
                    shape(e.target)
                    if isinstance(e.target, Node)
                    else getattr(getattr(e.target, "node", None), "concept", e.target)
                ),
            )
            for e in node.edges
        )

    paths = {root: ()}
    for node in nodes(root):
        for edge in node.edges:
            if isinstance(edge.target, Node):
                paths[edge.target] = (*paths[node], edge.role, str(shape(edge.target)))
    links = [
        (paths[n], e.role, paths[e.target.node])
        for n in paths
        for e in n.edges
        if isinstance(e.target, Reference)
    ]
    return shape(root), sorted(links)


def assert_round_trip(tree):
    form = to_term(from_tree(tree))
    back = to_tree(from_term(parse_term(str(form))))[0]
    assert canonical(from_tree(penman.parse(penman.format(back)))) == canonical(from_tree(tree))


def test_the_sample_and_odd_graphs_lose_nothing():
    for tree in [*map(penman.parse, ODD), *(example.tree for example in iter_amr(SAMPLE))]:
        assert_round_trip(tree)


@pytest.mark.skipif("CCG_DATA" not in os.environ, reason="needs the corpora")
def test_every_gold_graph_loses_nothing():
    count = 0
    for path in Path(os.environ["CCG_DATA"], "amr").iterdir():
        if path.suffix != ".json":
            limit = BIO_TRAIN_GRAPHS if "training-bio" in path.name else None
            for example in itertools.islice(iter_amr(path), limit):
                assert_round_trip(example.tree)
                count += 1
    assert count >= 4308


def test_underspecification_hides_identifiers_and_most_roles():
    def hidden(text):
        return underspecify(to_term(from_tree(penman.parse(text))))

    late = "(c / conclude-02 :ARG0 (l / lawyer) :ARG1 (a / argument :poss l) :time (t / late))"
    assert hidden(late) == hidden(late.replace(":time", ":manner").replace(":poss l", ":topic c"))
    assert hidden(late) != hidden(late.replace(":ARG0", ":ARG2"))
    assert hidden(late) != hidden(late.replace(":time", ":time-of"))
