import numpy as np
import penman
import pytest

from ccg.amr.grammar import AmrGrammar
from ccg.amr.graph import nodes, to_tree
from ccg.amr.recovery import attach
from ccg.lexicon import parse_entry

NODE = "(a:<id,<<e,t>,e>> na:id (lambda $0:e ({}:<e,t> $0)))"
ENTRIES = {
    "I": f"NP : {NODE.format('i')}",
    "home": "N[sg] : home:<e,t>",
    "go": "S\\NP : (lambda $0:e (lambda $1:e "
    "(and:<t*,t> (go-02:<e,t> $1) (c_ARG0:<e,<e,t>> $1 $0))))",
    "not": "P/P : (lambda $0:<e,t> (lambda $1:e "
    "(and:<t*,t> ($0 $1) (c_polarity:<e,<e,t>> $1 -:e))))",
    ",": "PUNCT",
}


def attached(words, arcs):
    grammar, entries = AmrGrammar(), [parse_entry(f"{w} :- {ENTRIES[w]}") for w in words]
    trees = grammar.graphs(entries, [sign for sign, _ in grammar.signs(entries)])
    return attach(grammar, trees, arcs)


def test_fragments_fill_holes_modify_or_hang_where_their_arcs_point():
    arcs = np.zeros((5, 5))
    arcs[:, 3] = 1
    root = attached(["I", ",", "not", "go", "home"], arcs)
    expected = "(g / go-02 :ARG0 (i / i) :polarity - :ROLE (h / home))"
    assert penman.format(to_tree(root)[0], indent=None) == expected


@pytest.mark.parametrize("seed", range(40))
def test_any_arcs_keep_every_concept_once(seed):
    rng = np.random.default_rng(seed)
    words = rng.choice(list(ENTRIES), rng.integers(1, 9)).tolist()
    root = attached(words, rng.random((len(words), len(words))))
    starts = sorted(node.start for node in nodes(root)) if root else []
    assert starts == [at for at, word in enumerate(words) if word not in ("not", ",")]
