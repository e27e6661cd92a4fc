import random

import penman
import smatch

from ccg.formats.penman import format_graph
from training.amr.corpora.named import SAMPLE, read_pairs
from training.amr.metrics.smatch import match, score


def test_counts_agree_with_the_package():
    examples = read_pairs(SAMPLE)[::4]
    for ours, theirs in zip(examples, examples[1:], strict=False):
        smatch.match_triple_dict.clear()
        lines = [" ".join(format_graph(example.tree).split()) for example in (ours, theirs)]
        matched, *sizes = smatch.get_amr_match(*lines)
        found = match(ours.graph, theirs.graph)
        assert [found.predicted, found.gold] == sizes
        assert abs(found.matched - matched) <= 1  # The package's own search is not seeded.


def test_a_repeated_triple_counts_once():
    gold = penman.decode("(a / go-02 :polarity - :ARG0 (b / boy))")
    repeated = penman.decode("(a / go-02 :polarity - :polarity - :ARG0 (b / boy) :ARG0 b)")
    assert score([repeated], [gold]) == {"smatch": 100, "precision": 100, "recall": 100}


def test_inverses_wiki_and_case_do_not_matter():
    gold = penman.decode('(a / x :mod (b / y) :wiki "Q1" :op1 "Ab" :ARG0-of (c / z))')
    found = penman.decode('(p / x :domain-of (q / y) :op1 "ab" :ARG0-of (r / z))')
    assert match(found, gold).f1 == 100


def test_the_score_is_repeatable_and_leaves_the_global_generator_alone():
    def tangle(seed):
        rng = random.Random(seed)
        nodes = [(f"v{at}", ":instance", "thing") for at in range(12)]
        edges = [(f"v{rng.randrange(12)}", ":ARG0", f"v{rng.randrange(12)}") for _ in range(25)]
        return penman.Graph(nodes + edges)

    state = random.getstate()
    assert len({match(tangle(1), tangle(2)) for _ in range(6)}) == 1
    assert random.getstate() == state
