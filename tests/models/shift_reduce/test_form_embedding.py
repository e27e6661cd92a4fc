import numpy as np
import pytest

from ccg.amr.proposals import WordTable
from ccg.amr.task import AmrTask
from ccg.lexicon import Entry
from ccg.semantics.combination import FIRST_UNARY
from ccg.semantics.grammar import replay
from ccg.semantics.reduction import evaluate, read_back
from ccg.terms import AND, Constant, Lambda, Variable
from models.shift_reduce.form_embedding import (
    FIRST_NAME,
    MeaningGraph,
    MeaningVectors,
    Weights,
    embed,
)
from training.amr.corpora.named import SAMPLE, read_pairs
from training.amr.induction.derive import derive
from training.shift_reduce.examples import build_inventory

SIZE = 4


@pytest.fixture(scope="module")
def embedded():
    """A graph, weights, and each step's node and logical form in some derivations."""
    derived = derive(read_pairs(SAMPLE)[::9], WordTable(), 2)
    inventory = build_inventory(AmrTask(WordTable()), [one.as_example() for one in derived])
    grammar, names = inventory.grammar, inventory.vocabularies.symbols
    graph, steps = MeaningGraph(grammar, names), []
    for one in derived:
        actions = grammar.actions(*one.as_example().trees)
        stack, signs = [], [sign for sign, _ in grammar.signs(actions)]
        values = grammar.meanings(replay(actions), signs)
        for action, sign, value in zip(actions, signs, values, strict=True):
            if isinstance(action, Entry):
                stack.append(graph.shift(action))
            else:
                right = stack.pop()
                stack.append(
                    graph.reduce(action, sign, stack.pop() if action < FIRST_UNARY else 0, right)
                )
            if stack[-1]:
                value = grammar.close(value, sign, evaluate) if isinstance(value, tuple) else value
                form = read_back(value, grammar.semantic_type(sign.category))
                steps.append((graph.meanings[stack[-1]].node, form))
    rng = np.random.default_rng(0)
    shapes = (graph.rows, SIZE), (2 * SIZE, SIZE), (SIZE,)
    return graph, names, Weights(*(0.6 * rng.normal(size=shape) for shape in shapes)), steps


def test_a_node_is_the_recursive_embedding_of_its_real_logical_form(embedded):
    graph, names, weights, steps = embedded

    def row(name):  # A vector, and the key that orders conjuncts.
        number = FIRST_NAME + names.index(name) if name in names else 0
        return weights.table[number] * (number > 0), number

    def g(u, v):
        return np.tanh(np.concatenate([u[0], v[0]]) @ weights.matrix + weights.bias), hash(
            (u[1], v[1])
        )

    def psi(term, scope=()):
        if isinstance(term, Constant):
            return g(row(term.name), row(f":{term.type}"))
        if isinstance(term, Variable):
            return row(f":{scope[term.distance]}")
        if isinstance(term, Lambda):
            return g(row(f":{term.type}"), psi(term.body, (term.type, *scope)))
        parts = [psi(argument, scope) for argument in term.arguments]
        *parts, folded = sorted(parts, key=lambda part: part[1]) if term.predicate == AND else parts
        for part in reversed(parts):
            folded = g(part, folded)
        return g(psi(term.predicate, scope), folded)

    nodes, expected = (
        np.array([node for node, _ in steps]),
        np.array([psi(form)[0] for _, form in steps]),
    )
    assert len(set(nodes)) > 100
    assert MeaningVectors(graph, weights)(nodes) == pytest.approx(expected, abs=1e-6)
    assert embed(graph, weights, nodes)[0] == pytest.approx(expected, abs=1e-6)


def test_the_gradient_matches_finite_differences(embedded):
    graph, _, weights, steps = embedded
    rng, nodes = np.random.default_rng(1), np.array([node for node, _ in steps])
    probe = rng.normal(size=(len(nodes), SIZE))
    gradient = embed(graph, weights, nodes)[1](probe)
    for field, array in weights._asdict().items():
        step = 1e-6 * rng.normal(size=array.shape)
        up, down = (
            (MeaningVectors(graph, weights._replace(**{field: array + s}))(nodes) * probe).sum()
            for s in (step, -step)
        )
        assert (np.asarray(getattr(gradient, field)) * step).sum() == pytest.approx(
            (up - down) / 2, rel=1e-5
        )
