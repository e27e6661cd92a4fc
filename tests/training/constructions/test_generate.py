import itertools

import pytest

from ccg.syntax.dependencies import dependencies
from ccg.syntax.grammar import LONG_RANGE, Grammar
from training.astar.oracle import Oracle
from training.constructions import statements
from training.constructions.bank import Bank
from training.constructions.clauses import Writer
from training.constructions.generate import KINDS, generate
from training.constructions.phrases import finish
from training.constructions.suite import read_suite
from training.syntax.corpora import load_corpus


@pytest.fixture(scope="module")
def bank():
    corpus = load_corpus("sample")
    return Bank(example.derivation for example in corpus.train + corpus.dev)


def test_a_seed_gives_the_same_sentences_and_the_grammar_derives_them(bank):
    examples, again = (list(itertools.islice(generate(bank, 1), 300)) for _ in range(2))
    assert examples == again
    assert len({example.tokens for example in examples}) > 290
    oracle = Oracle(Grammar.induce([example.derivation for example in examples], min_count=1))
    for example in examples[:100]:
        steps = [step for step in example.derivation.steps() if len(step.children) == 2]
        assert all(map(LONG_RANGE.licenses, steps))
        assert oracle(example.derivation), example.tokens


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_every_gap_is_filled(bank, kind):
    writer = Writer(bank, 0)
    for _ in range(40):
        tree = finish(kind(writer))
        filled = {(d.predicate, d.slot) for d in dependencies(tree)}
        for word in tree.leaves():
            takes_object = word.category.text.endswith("/NP") and word.pos[:2] in ("VB", "IN")
            assert not takes_object or (word.start, word.category.arity) in filled


def test_a_shared_object_depends_on_both_conjuncts(bank):
    writer = Writer(bank, 0)
    for _ in range(20):
        tree = finish(statements.right_node_raising(writer))
        coordination = max(
            (s for s in tree.steps() if s.rule == "coord"), key=lambda s: s.end - s.start
        )
        first, second = coordination.children
        seekers = [
            d.predicate for d in dependencies(tree) if d.argument >= second.end > d.predicate
        ]
        assert min(seekers) < first.end <= max(seekers)


def test_the_suite_names_only_words_of_its_sentences():
    cases = read_suite()
    assert len({case.text for case in cases}) == len(cases) >= 200
    for case in cases:
        for fact in case.required:
            left, _, right = fact.partition(":")[0].partition("=")
            words = {left.rpartition(".")[0], right} if right else {left}
            assert not left or words <= set(case.tokens), fact
