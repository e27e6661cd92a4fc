import itertools
import os
import random
import tracemalloc
from pathlib import Path

import penman
import pytest
import smatch

from ccg.errors import FormatError
from ccg.formats.penman import format_graph, iter_amr
from training.amr.corpora.named import BIO_TRAIN_GRAPHS, SAMPLE, read_pairs
from training.amr.metrics.smatch import MAX_TRIPLES, facts, match, score


def test_counts_agree_with_the_package():
    examples = read_pairs(SAMPLE)[::4]
    for ours, theirs in zip(examples, examples[1:], strict=False):
        smatch.match_triple_dict.clear()
        lines = [" ".join(format_graph(example.tree).split()) for example in (ours, theirs)]
        matched, *sizes = smatch.get_amr_match(*lines)
        found = match(ours.graph, theirs.graph)
        assert [found.predicted, found.gold] == sizes
        assert matched <= found.matched <= matched + 2  # The package's search can stop short.


def test_a_repeated_triple_counts_once():
    gold = penman.decode("(a / go-02 :polarity - :ARG0 (b / boy))")
    repeated = penman.decode("(a / go-02 :polarity - :polarity - :ARG0 (b / boy) :ARG0 b)")
    assert score([repeated], [gold]) == {"smatch": 100, "precision": 100, "recall": 100}


def test_inverses_wiki_and_case_do_not_matter():
    gold = penman.decode('(a / x :mod (b / y) :wiki "Q1" :op1 "Ab" :ARG0-of (c / z))')
    found = penman.decode('(p / x :domain-of (q / y) :op1 "ab" :ARG0-of (r / z))')
    assert match(found, gold).f1 == 100


def test_a_constant_under_mod_counts():
    one, two = (penman.decode(f"(c / chapter :mod {number})") for number in (1, 2))
    assert (match(one, one), match(one, two)) == ((3, 3, 3), (2, 3, 3))


def test_a_failure_matches_nothing():
    empty, boy = penman.decode("(a / amr-empty)"), penman.decode("(b / boy)")
    annotated = penman.decode("# ::snt uh\n(a / amr-empty)")
    failed = penman.decode("# ::snt uh\n# ::status failed\n(a / amr-empty)")
    for failure, gold in itertools.product([None, empty, failed], [None, empty, failed, boy]):
        assert match(failure, gold)[:2] == (0, 0)
    assert match(failed, annotated) == (0, 0, 2)
    assert match(annotated, annotated).f1 == 100


def tangle(rng, size, *, kinds=2, extra=0, parent=None):
    """A graph of few concepts and roles: a tree, and `extra` edges anywhere."""
    pairs = [(parent(at) if parent else rng.randrange(at), at) for at in range(1, size)]
    pairs += [(rng.randrange(size), rng.randrange(size)) for _ in range(extra)]
    nodes = [(f"v{at}", ":instance", f"c{rng.randrange(kinds)}") for at in range(size)]
    edges = [(f"v{a}", f":ARG{rng.randrange(kinds)}", f"v{b}") for a, b in pairs]
    return penman.Graph(nodes + edges)


def shuffled(rng, graph):
    return penman.Graph(
        rng.sample(graph.triples, len(graph.triples)), graph.top, None, graph.metadata
    )


def brute_force(ours, theirs):
    wanted, found, best = set(facts(theirs)), facts(ours), 0
    for choice in itertools.permutations(theirs.variables(), len(ours.variables())):
        to = dict(zip(ours.variables(), choice, strict=True))
        renamed = {(to[s], role, to[t] if edge else t, edge) for s, role, t, edge in found}
        best = max(best, len(renamed & wanted))
    return best


def test_the_search_agrees_with_brute_force():
    rng = random.Random(0)
    for _ in range(150):
        small, large = (
            tangle(rng, rng.randint(*n), extra=rng.randrange(4)) for n in [(1, 5), (5, 6)]
        )
        assert (
            match(small, large).matched == match(large, small).matched == brute_force(small, large)
        )


@pytest.mark.parametrize("parent", [None, lambda at: at - 1, lambda at: (at - 1) // 2, lambda _: 0])
def test_a_symmetrical_graph_matches_itself_in_any_order(parent):
    rng = random.Random(0)
    for extra in 0, 0, 0, 5, 20:
        graph = tangle(rng, 31, kinds=1, extra=extra, parent=parent)
        assert match(shuffled(rng, graph), graph).f1 == 100


def test_a_large_graph_takes_little_memory_and_a_huge_one_is_refused():
    rng = random.Random(0)
    ours, theirs = (tangle(rng, 200, extra=20) for _ in range(2))
    tracemalloc.start()
    counts, (_, peak) = match(ours, theirs), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6 and counts.f1 > 50
    with pytest.raises(FormatError, match="too large to score"):
        match(tangle(rng, MAX_TRIPLES), theirs)


def test_the_score_is_repeatable_and_leaves_the_global_generator_alone():
    ours, theirs = (tangle(random.Random(seed), 12, kinds=1, extra=14) for seed in (1, 2))
    state = random.getstate()
    assert len({match(ours, theirs) for _ in range(3)}) == 1
    assert random.getstate() == state


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="CCG_DATA is not set")
def test_every_public_gold_graph_matches_itself():
    rng, checked = random.Random(0), 0
    for path in sorted(Path(os.environ["CCG_DATA"], "amr").iterdir()):
        if path.suffix == ".json":
            continue
        examples = iter_amr(path)
        for example in itertools.islice(examples, BIO_TRAIN_GRAPHS if "bio" in path.name else None):
            assert match(shuffled(rng, example.graph), example.graph).f1 == 100, example.line
            checked += 1
    assert checked > 5000
