import jax
import jax.numpy as jnp
import numpy as np
import pytest

from ccg.search.astar.agenda import prune
from ccg.search.astar.forest import Limits, Nodes
from ccg.search.astar.local import local_search
from ccg.search.astar.rule_table import RuleTable
from ccg.search.astar.violations import ViolationSearch
from ccg.syntax.grammar import Grammar
from configs.astar_ccg import get_config
from models.astar.global_model import GlobalModel
from models.astar.tagger import Tagging
from models.astar.tree_lstm import node_inputs, unit
from models.astar.words import fit_featurizer
from models.layers.biaffine import REACH
from training.astar.oracle import Oracle, gold_steps
from training.astar.replay import gradients, record
from training.syntax.corpora import load_corpus
from training.syntax.tagger import inventory


@pytest.mark.parametrize(("preset", "context"), [("", "sentence"), ("paper", "word")])
def test_the_replay_gives_the_gradient_of_the_scores_that_the_search_saw(preset, context):
    train, config = load_corpus("sample").train[:3], get_config(preset).global_model
    config.context, config.input_size, config.encoder.hidden_size = context, 4, 4
    table = RuleTable(
        Grammar.induce((e.derivation for e in train), min_count=1), inventory(train, 1)
    )
    words, rng = [example.tokens for example in train], np.random.default_rng(0)
    lengths = np.array([len(sentence) for sentence in words])
    tags = prune(rng.normal(size=(lengths.sum(), len(table.tags))), lengths, beta=0, limit=50)
    heads = -rng.random((lengths.sum(), 2 * REACH + 1)).astype(np.float16)
    model = GlobalModel.create(config, fit_featurizer(config.words, words), table)
    scorer, seen = model.scorer(words, Tagging(tags, np.zeros(lengths.sum(), int), heads)), []
    found = ViolationSearch(limits=Limits(forest=80), patience=3, outside=2.0)(
        table.rules,
        tags,
        lambda nodes: seen.append(scorer(nodes)) or seen[-1],
        [gold_steps(table, Oracle(table.grammar)(example.derivation)) for example in train],
        [result.costs[0] for result in local_search(table.rules, tags)],
    )
    nodes = Nodes(*found.nodes.T)
    assert found.weights[nodes.left >= 0].any() and (np.concatenate(seen) <= 0).all()

    def loss(weights, context):
        """Every node again and again, until the tallest has heard from its leaves."""
        x, states, inherited = node_inputs(weights, context, found.nodes, True)

        def sweep(state, _):
            children = jnp.where(inherited, state[np.stack([nodes.left, nodes.right], 1)], states)
            return unit(weights, nodes.kind, x, children)

        scores = jax.lax.scan(sweep, jnp.zeros_like(states[:, 0]), length=20)[1][-1]
        return scores @ found.weights, scores

    wanted, scores = jax.jit(jax.grad(loss, (0, 1), has_aux=True))(scorer.weights, scorer.context)
    np.testing.assert_allclose(scores, np.concatenate(seen), atol=1e-5)
    replay = record(scorer, found.nodes, found.weights)
    got = gradients(scorer.weights, scorer.context, replay, True)
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(wanted), strict=True):
        tolerance = 1e-2 if a.dtype == np.float16 else 1e-3
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)
