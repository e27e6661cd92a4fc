"""Every search against the enumeration of all derivations, under random scores."""

import dataclasses
import functools
import itertools
import zlib

import numpy as np
import pytest

from ccg.categories import parse_category
from ccg.derivation import FRAGMENT, branch, leaf
from ccg.errors import CcgError
from ccg.search.astar.agenda import SCALE, prune
from ccg.search.astar.constraints import allowed_spans, restrict
from ccg.search.astar.forest import Limits, Nodes
from ccg.search.astar.global_search import GlobalSearch
from ccg.search.astar.local import local_search
from ccg.search.astar.rerank import rerank
from ccg.search.astar.rule_table import RuleTable
from ccg.search.astar.violations import ViolationSearch, forgive
from ccg.search.tables import steps_of
from ccg.syntax.grammar import (
    CCGBANK,
    RULE_CLASSES,
    normal_form,
    rule_class,
    unary_normal_form,
)
from training.astar.oracle import gold_steps

TEXTS = r"N NP NP/N N/N S[dcl]\NP (S[dcl]\NP)/NP (S\NP)\(S\NP) (NP\NP)/NP S[ng]\NP conj ,"
TAGS = [parse_category(text) for text in TEXTS.split()]
LENGTHS = np.array([1, 2, 3, 4, 4, 5, 5, 5, 5, 6, 6, 6])
SEEDS = range(3)
unary, binary = functools.cache(CCGBANK.unary), functools.cache(CCGBANK.binary)


@pytest.fixture(scope="module")
def table():
    return RuleTable(CCGBANK, TAGS)


def kind(tree):
    return rule_class(tree.rule, tree.category)


def enumerate_spans(tags, sentence):
    """Every normal-form subtree of every span, from the grammar itself."""
    first, end = tags.starts[sentence : sentence + 2]
    spans = {}
    for width in range(1, end - first + 1):
        for start in range(end - first - width + 1):
            own = tags.ids[first + start, : tags.counts[first + start]] if width == 1 else ()
            trees = spans[start, start + width] = [leaf(TAGS[tag], "w", start) for tag in own]
            for split in range(start + 1, start + width):
                for a, b in itertools.product(spans[start, split], spans[split, start + width]):
                    trees += [
                        branch(step.category, step.rule, a, b, head=step.head)
                        for step in binary(a.category, b.category)
                        if normal_form(step.kind, kind(a), kind(b))
                        and not (step.kind == "lp" and start)
                    ]
            for tree in trees:  # The list grows, so unary rules chain.
                trees += [
                    branch(step.category, step.rule, tree)
                    for step in unary(tree.category)
                    if unary_normal_form(step.kind, kind(tree))
                ]
    return spans


@functools.cache
def problem(seed):
    """Random supertags, and all the parses of each sentence."""
    scores = np.random.default_rng(seed).normal(size=(LENGTHS.sum(), len(TAGS)))
    tags = prune(scores, LENGTHS, beta=0, limit=5)
    trees = [enumerate_spans(tags, at)[0, size] for at, size in enumerate(LENGTHS)]
    return tags, [[tree for tree in found if CCGBANK.is_root(tree.category)] for found in trees]


def tag_cost(tags, sentence, tree):
    tokens = [(tags.starts[sentence] + s.start, TAGS.index(s.category)) for s in tree.leaves()]
    return sum(int(tags.costs[at, tags.ids[at].tolist().index(tag)]) for at, tag in tokens)


def mix(*values):
    return zlib.crc32(repr([int(value) for value in values]).encode())


def penalty(digest):
    """Up to 4 nats for some subtrees, and for all a trifle that breaks ties."""
    return max(digest % 4096 - 3072, 0) / 256 + (digest >> 12) % 9973 / SCALE


class ToyScorer:
    """Scores a hash of the whole subtree, which no dynamic program could."""

    def __init__(self):
        self.digests, self.calls = [], 0

    def __call__(self, table):
        self.calls += 1
        known = [*self.digests, 0]
        for node in map(Nodes._make, table):
            assert max(node.left, node.right) < len(known) - 1
            own = node.kind, node.category, node.first, node.head
            self.digests.append(mix(*own, known[node.left], known[node.right]))
        return -np.array([penalty(digest) for digest in self.digests[len(known) - 1 :]])


def toy_cost(table, tags, sentence, tree):
    """The tagger's and ToyScorer's cost of a tree, by plain recursion."""
    offset = tags.starts[sentence]

    def visit(step):
        below = [visit(child) for child in step.children]
        head = below[step.head][1] if below else offset + step.start
        digests = [0, 0, *(digest for digest, _, _ in below)][-2:]
        own = RULE_CLASSES.index(kind(step)), table.ids[step.category], offset + step.start, head
        digest = mix(*own, *digests)
        return digest, head, penalty(digest) + sum(cost for _, _, cost in below)

    return tag_cost(tags, sentence, tree) + visit(tree)[2] * SCALE


def check(table, results, parses, cost_fn, nbest):
    """The results are the cheapest parses: valid, distinct, in order and rightly costed."""
    for sentence, (result, every) in enumerate(zip(results, parses, strict=True)):
        assert result.complete == bool(every)
        if every:
            trees = [table.derivation(codes, "w" * 9) for codes in result.trees]
            assert len(set(trees)) == len(trees) and set(trees) <= set(every)
            best = sorted(cost_fn(sentence, tree) for tree in every)[:nbest]
            assert result.costs == pytest.approx(best, abs=20)
            assert result.costs == pytest.approx([cost_fn(sentence, t) for t in trees], abs=20)


def test_the_random_problems_are_hard_enough():
    parses = [found for seed in SEEDS for found in problem(seed)[1]]
    kinds = {kind(step) for found in parses for tree in found for step in tree.steps()}
    assert {"fc", "bx", "conj", "coord", "lp", "rp", "ftr", "un"} <= kinds
    assert sum(len(found) > 20 for found in parses) > 8


def test_the_table_holds_what_the_grammar_gives(table):
    common = list(enumerate(table.categories[:120]))
    for (a, left), (b, right) in itertools.product(common, repeat=2):
        found = [table.steps[code] for _, code, _ in steps_of(table.rules.tables, a, b)]
        assert found == [s for s in CCGBANK.binary(left, right) if s.category in table.ids]


@pytest.mark.parametrize(("seed", "nbest"), list(itertools.product(SEEDS, (1, 12))))
def test_local_search_matches_enumeration(table, seed, nbest):
    tags, parses = problem(seed)

    def cost(sentence, tree):
        changes = sum(len(step.children) == 1 for step in tree.steps())
        return tag_cost(tags, sentence, tree) + 0.3 * SCALE * changes

    found = local_search(table.rules, tags, nbest=nbest, unary_penalty=0.3, attachment_penalty=0)
    check(table, found, parses, cost, nbest)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "search",
    [
        GlobalSearch(outside=False),
        GlobalSearch(outside=False, nbest=7),
        GlobalSearch(),
        GlobalSearch(nbest=7, depth=0.2),
        GlobalSearch(nbest=3, max_edges=150),
        GlobalSearch(nbest=3, beam=100_000),
    ],
)
def test_global_search_matches_enumeration(table, seed, search):
    tags, parses = problem(seed)
    scorer = ToyScorer()
    found = search(table.rules, tags, scorer, local_search(table.rules, tags))
    check(table, found, parses, functools.partial(toy_cost, table, tags), search.nbest)
    assert all(bool(result.reason) == bool(search.beam) for result in found if result.complete)
    assert scorer.calls < len(scorer.digests) / 3  # Frontiers are shared.


@pytest.mark.parametrize("seed", SEEDS)
def test_constrained_searches_match_the_enumeration_of_the_parses_that_obey(table, seed):
    (every, parses), rng, outcomes = problem(seed), np.random.default_rng(seed), set()
    for sentence in [*range(3, len(LENGTHS))] * 3:
        tags, length = every.select([sentence]), LENGTHS[sentence]
        bracket = tuple(sorted(rng.choice(length + 1, 2, replace=False)))
        tag = tags.ids[token := rng.integers(length), rng.integers(5)]
        obeying = [
            tree
            for tree in parses[sentence]
            if tree.leaves()[token].category is TAGS[tag]
            and bracket in {(step.start, step.end) for step in tree.steps()}
        ]
        rules = table.rules._replace(spans=allowed_spans([bracket], length))
        kept = restrict(tags, tags.counts, {token: [tag]})
        local = local_search(rules, kept, nbest=4, unary_penalty=0, attachment_penalty=0)
        check(table, local, [obeying], functools.partial(tag_cost, tags), 4)
        for search in GlobalSearch(nbest=4, depth=0.2), GlobalSearch(nbest=4, outside=False):
            found = search(rules, kept, ToyScorer(), local)
            check(table, found, [obeying], functools.partial(toy_cost, table, tags), 4)
        outcomes.add(bool(obeying))
    assert outcomes == {False, True}


def test_reranking_every_parse_is_exact(table):
    tags, parses = problem(0)
    found = rerank(table, tags, ToyScorer(), local_search(table.rules, tags, nbest=5000))
    check(table, found, parses, functools.partial(toy_cost, table, tags), 5000)


def test_the_outside_heuristic_explores_less_and_the_trace_counts_every_item(table):
    tags, _ = problem(1)
    local, trace = local_search(table.rules, tags), []
    tight = GlobalSearch()(table.rules, tags, ToyScorer(), local, trace)
    loose = GlobalSearch(outside=False)(table.rules, tags, ToyScorer(), local)
    assert 2 * sum(r.explored for r in tight) < sum(r.explored for r in loose)
    assert sorted(map(len, trace)) == sorted(r.explored for r in tight if r.complete)
    assert all(r.explored >= len(r.trees[0]) for r in tight if r.complete)


@pytest.mark.parametrize("limits", [Limits(forest=6), Limits(agenda=1), Limits(nodes=6)])
def test_a_search_at_its_limit_backs_off_and_says_so(table, limits):
    tags = problem(1)[0].select([9, 10, 11])
    local = local_search(table.rules, tags)
    found = GlobalSearch(limits)(table.rules, tags, ToyScorer(), local)
    assert [r.trees for r in found] == [r.trees for r in local]
    assert all("limit" in r.reason and r.complete for r in found)


def fixed(*rows):
    """One sentence whose words have these tags, with these penalties."""
    scores = np.full((len(rows), len(TAGS)), -np.inf)
    for at, row in enumerate(rows):
        for text, loss in ({row: 0} if isinstance(row, str) else row).items():
            scores[at, TEXTS.split().index(text)] = -loss
    return prune(scores, np.array([len(rows)]), beta=1e-9, limit=4)


def test_ties_attach_low(table):
    [found] = local_search(table.rules, fixed("NP", r"(NP\NP)/NP", "NP", r"(NP\NP)/NP", "NP"))
    assert table.derivation(found.trees[0], "abcde").children[0].end == 1


def test_roots_can_be_chosen(table):
    tags = fixed({"NP": 0, "NP/N": 2}, {r"S[dcl]\NP": 0, "N": 2})
    for root, cost in ("S[dcl]", 0), ("NP", 4):
        [found] = local_search(table.with_roots([parse_category(root)]), tags)
        assert table.derivation(found.trees[0], "ab").category is parse_category(root)
        assert found.costs[0] == pytest.approx(cost * SCALE, abs=100)
    with pytest.raises(CcgError, match="root"):
        table.with_roots([parse_category("Q")])


def test_no_parse_and_a_full_chart_give_fragments(table):
    [found] = local_search(table.rules, fixed("NP/N", "N", "conj", "conj"))
    tree = table.derivation(found.trees[0], "abcd")
    assert not found.complete and tree.category is FRAGMENT
    assert any((s.start, s.end, s.rule) == (0, 2, "fa") for s in tree.steps())
    [found] = local_search(table.rules, problem(0)[0].select([11]), max_items=1)
    assert "full" in found.reason and len(table.derivation(found.trees[0], "w" * 6).leaves()) == 6


def test_pruning_keeps_the_best_within_beta():
    scores = np.log(np.random.default_rng(0).dirichlet([0.3] * 40, size=30), dtype=np.float32)
    tags = prune(scores, np.array([30]), beta=0.05, limit=12)
    for row, count, ids in zip(scores, tags.counts, tags.ids, strict=True):
        wanted = [tag for tag in np.argsort(-row)[:12] if row[tag] >= row.max() + np.log(0.05)]
        assert ids[:count].tolist() == wanted


def subtree_violations(table, tags, sentence, gold, margin):
    """The paper's training search, over enumerated subtrees: the size of each violation."""
    every = {t for trees in enumerate_spans(tags, sentence).values() for t in trees}
    costs = {tree: toy_cost(table, tags, sentence, tree) / SCALE for tree in every}
    right, forest, sizes, stop = set(gold.steps()), set(), [], np.inf
    costs |= {tree: costs[tree] + margin for tree in right}
    while gold not in forest:
        agenda = [t for t in every - forest if forest.issuperset(t.children)]
        best = min(agenda, key=lambda tree: (round(costs[tree], 6), tree in right))
        if costs[best] > stop:
            break
        if best not in right:
            sizes.append(min(costs[t] for t in agenda if t in right) - costs[best])
            if best.end - best.start == gold.end and CCGBANK.is_root(best.category):
                stop = min(stop, costs[best] + np.log(1000))
        forest.add(best)
    return sizes


@pytest.mark.parametrize(
    ("update", "total"), [("all", sum), ("max", max), ("greedy", lambda sizes: sizes[0])]
)
def test_the_violation_loss_matches_its_definition(table, update, total):
    tags, parses = problem(2)
    chosen = [at for at in (2, 3, 4) if parses[at]]
    trees = [min(parses[at], key=functools.partial(tag_cost, tags, at)) for at in chosen]
    tags, scorer = tags.select(chosen), ToyScorer()
    gold = [gold_steps(table, tree) for tree in trees]
    found = ViolationSearch(update, margin=0.3)(table.rules, tags, scorer, gold, [0] * len(gold))
    sizes = [subtree_violations(table, tags, at, tree, 0.3) for at, tree in enumerate(trees)]
    assert len(chosen) > 1 and all(sizes)
    assert found.loss == pytest.approx(sum(map(total, sizes)), abs=1e-3)
    costs = Nodes(*found.nodes.T).tag_cost / SCALE + [penalty(d) for d in scorer.digests]
    assert 0.3 * found.count - found.weights @ costs == pytest.approx(found.loss, abs=1e-3)


def test_a_margin_adds_violations_and_patience_caps_them(table):
    tags, parses = problem(2)
    tree = min(parses[9], key=functools.partial(tag_cost, tags, 9))
    tags, gold = tags.select([9]), [gold_steps(table, tree)]
    plain = ViolationSearch(limits=Limits(forest=100_000))

    def count(**options):
        search = dataclasses.replace(plain, **options)
        return search(table.rules, tags, ToyScorer(), gold, [0]).count

    assert 0 < count(patience=1) <= len(gold[0]) < count() < count(margin=1.0)
    assert count(outside=8.0) < count()
    with pytest.raises(CcgError, match="unknown update"):
        ViolationSearch("some")


def test_only_gold_tags_out_of_reach_are_given(table):
    tags = fixed({"N": 0, "NP": 1}, {"N": 0, r"S[dcl]\NP": 3})
    words = leaf(TAGS[1], "a", 0), leaf(TAGS[4], "b", 1)
    gold = gold_steps(table, branch(parse_category("S[dcl]"), "ba", *words, head=1))
    given = forgive(tags, [gold], 2.0)
    assert given.counts.tolist() == [2, 1] and given.ids[:, 0].tolist() == [0, 4]
    assert np.array_equal(forgive(tags, [gold[:0]], 2.0).ids, tags.ids)
