"""Trains the global model with the violation loss. The tagger is frozen."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from ccg.errors import CcgError
from ccg.search.astar.forest import Limits
from ccg.search.astar.local import local_search
from ccg.search.astar.violations import ViolationSearch, forgive
from models.astar.global_model import GlobalModel, TreeScorer
from models.astar.parser import SyntaxParser
from models.astar.tagger import Tagging
from models.astar.tree_lstm import Tokens, TreeNetwork
from models.astar.words import fit_featurizer
from models.layers.batching import ROW, split
from models.runtime.devices import device_count, replicate
from training.astar.replay import gradients, record
from training.core.loop import make_optimizer, progress, run_epochs
from training.core.workdir import Workdir
from training.syntax.corpora import Example
from training.syntax.evaluate import decode, measure

DEV_FOREST = 2000  # The search limit for the dev score of each epoch: early models search widely.


@jax.jit
def _encode(network: TreeNetwork, tokens: Tokens, seed: int) -> tuple[Any, Any]:
    """The tree unit's weights and the context under dropout, and their backward pass."""
    return jax.vjp(lambda net: (net.weights, net(tokens, jax.random.key(seed))), network)


def train_global(
    parser: SyntaxParser,
    sentences: Sequence[Sequence[str]],
    tagging: Tagging,
    gold: Sequence[np.ndarray],
    dev: Sequence[Example],
    *,
    workdir: Workdir,
    folder: Path | None = None,
    vectors: Mapping[str, np.ndarray] | None = None,
) -> SyntaxParser:
    """The parser with a global model, after its best epoch on `dev`.

    Args:
      parser: The local parser, with the whole config.
      sentences: The training sentences.
      tagging: Their held-out tag scores.
      gold: Their oracle trees, from `gold_steps`; empty where there is none.
      dev: Chooses the epoch.
      workdir: Receives the metrics and checkpoints.
      folder: Another place for the checkpoints.
      vectors: Word embeddings to start from.
    """
    config, options, rules = parser.config, parser.config.train, parser.table.rules
    search = ViolationSearch(
        options.violations,
        Limits(options.max_forest, config.search.max_agenda, config.search.max_nodes),
        *(options.margin, options.patience, options.depth, options.gold_weight, options.power),
    )
    lengths = tagging.supertags.lengths
    usable = np.flatnonzero((lengths <= options.max_length) & [len(steps) > 0 for steps in gold])
    if not len(usable):
        raise CcgError("no training sentence has an oracle tree under this grammar")
    tags = forgive(tagging.supertags, gold, options.reach) if options.reach else tagging.supertags
    floors = np.zeros(len(gold), int)
    if options.depth:
        floors[:] = [r.costs[0] for r in local_search(rules, tags, unary_penalty=0)]
    featurizer = fit_featurizer(config.global_model.words, sentences, vectors or ())
    model = GlobalModel.create(config.global_model, featurizer, parser.table, config.seed)
    if vectors:
        model.network.encoder.set_word_vectors(featurizer, vectors)
    steps = options.epochs * len(split(usable, lengths + 1, options.batch_tokens))
    optimizer = make_optimizer(options, steps)
    rows = -(-options.batch_tokens // ROW)
    shape = max(ROW + 8, options.max_length), rows + -rows % device_count()
    dev_tagging = parser.tag([example.tokens for example in dev])

    @jax.jit(donate_argnums=0)
    def update(state: Any, gradient: TreeNetwork) -> Any:
        network, moments, average = state
        updates, moments = optimizer.update(gradient, moments, network)
        network = optax.apply_updates(network, updates)
        return network, moments, optax.incremental_update(network, average, 1 - options.average)

    encoder_back = jax.jit(lambda back, cotangent: back(cotangent)[0])

    def with_network(network: TreeNetwork) -> SyntaxParser:
        trained = dataclasses.replace(model, network=network)
        return SyntaxParser(config, parser.tagger, parser.table, trained)

    def epoch(state: Any, _: int, rng: np.random.Generator) -> tuple[Any, dict[str, Any]]:
        totals = np.zeros(3)
        for batch in progress(
            split(rng.permutation(usable), lengths + 1, options.batch_tokens), "global"
        ):
            part = tagging.select(batch)
            tokens = model.tokens([sentences[at] for at in batch], part, *shape)
            (weights, context), back = _encode(state[0], tokens, rng.integers(1 << 31))
            scorer = TreeScorer(weights, context, model.recursive)
            trees = [gold[at] for at in batch]
            found = search(rules, tags.select(batch), scorer, trees, floors[batch].tolist())
            totals += found.loss, found.count, found.explored
            if found.weights.any():
                replay = record(scorer, found.nodes, found.weights)
                cotangent = gradients(scorer.weights, scorer.context, replay, model.recursive)
                state = update(state, encoder_back(back, cotangent))
        current = with_network(state[2]).with_search(max_forest=DEV_FOREST, decoder="global")
        scores = measure(dev, *decode(current, dev, dev_tagging))[0]
        metrics = dict(zip(("loss", "violations", "explored"), totals / len(usable), strict=True))
        shown = ("labelled_f1", "supertag_accuracy", "certified_optimal", "mean_explored")
        return state, metrics | {"dev": {name: scores[name] for name in shown}}

    start = jax.jit(lambda net: (net, optimizer.init(net), jax.tree.map(jax.numpy.copy, net)))
    (_, _, network), _ = run_epochs(
        replicate(start(model.network)),
        epoch,
        name="global",
        epochs=options.epochs,
        seed=config.seed,
        workdir=workdir,
        folder=folder,
        keep_best="dev.labelled_f1",
    )
    return with_network(network)
