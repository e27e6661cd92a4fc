"""Continues a trained tagger on lessons, with new supertags and new words if need be.

Shapes: B rows of T words, K values of a label.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict

from ccg.categories import Category
from ccg.errors import CcgError
from models.astar.tagger import Logits, Tagger, TaggerNetwork
from models.layers.batching import ROW, pack
from models.layers.encoder import Featurizer
from models.runtime.devices import shard
from training.core.loop import make_optimizer, progress, run_epochs
from training.core.workdir import Workdir
from training.distillation.lessons import HEAD, POS, TAG, Lesson
from training.fine_tuning.growth import embedding_rows
from training.syntax.tagger import Labelled, accuracy

_NEW_TAG_BIAS = -4.0  # A new supertag starts out unlikely, so that the others keep their scores.


def tagging_accuracy(tagger: Tagger, sentences: Sequence[Labelled]) -> float:
    """How often the tagger's best supertag is right, in percent."""
    found = tagger([sentence.tokens for sentence in sentences], beta=1.0, limit=1)
    return accuracy(tagger.tags, found.supertags, sentences)


def copy_embeddings(old: Tagger, new: Tagger) -> None:
    """Gives `new` the embeddings of `old`. What `old` lacks starts as its unknown entry."""
    for name, rows in embedding_rows(old.featurizer, new.featurizer).items():
        source, target = (getattr(tagger.network.encoder, name) for tagger in (old, new))
        target[...] = source[...][np.array(rows)]


def grow(old: Tagger, config: ConfigDict, tags: Sequence[Category], more: Featurizer) -> Tagger:
    """A tagger that scores as `old` does, but has these supertags and also the words of `more`."""
    known = old.featurizer
    featurizer = Featurizer(
        [*known.words | more.words],
        [*known.features | more.features],
        affix_length=known.affix_length,
        shape=known.shape,
        extra_fn=known.extra_fn,
    )
    new = Tagger.create(config, featurizer, tags, old.pos)
    copy_embeddings(old, new)
    source, target = jax.tree.map(jnp.copy, old.network), new.network
    target.encoder.cells = source.encoder.cells
    for name in ("attention", "hidden", "pos"):
        setattr(target, name, getattr(source, name))
    target.attention.rate = config.encoder.hidden_dropout  # type: ignore[union-attr]
    number = {tag: at for at, tag in enumerate(old.tags)}
    columns = np.array([number.get(tag, -1) for tag in tags])
    target.tags.kernel[...] = source.tag_kernel()[:, columns] * (columns >= 0)
    bias = source.tags.bias[...][columns]  # type: ignore[index]
    target.tags.bias[...] = jnp.where(columns >= 0, bias, _NEW_TAG_BIAS)  # type: ignore[index]
    return new


def lesson_loss(
    logits: Logits, config: ConfigDict, values: jax.Array, weights: jax.Array
) -> jax.Array:
    """The mean cross-entropy against the `values` and `weights` [B, T, 3, K] of packed lessons."""
    length = values.shape[1]
    places = (values[:, :, HEAD] + jnp.arange(length)[:, None]).clip(0, length - 1)
    assert logits.heads is not None
    chosen = [
        jnp.take_along_axis(jax.nn.log_softmax(logits.tags), values[:, :, TAG], axis=-1),
        jnp.take_along_axis(jax.nn.log_softmax(logits.pos), values[:, :, POS], axis=-1),
        # A head that a change of style removed is masked, and would swamp the sum.
        jnp.take_along_axis(logits.heads, places, axis=-1).clip(-50),
    ]
    scales = jnp.array([1.0, config.pos_weight, config.head_weight])[:, None]
    return -(jnp.stack(chosen, axis=2) * weights * scales).sum((2, 3)).mean()


def learn(
    tagger: Tagger,
    options: ConfigDict,
    draw_fn: Callable[[int, np.random.Generator], Sequence[Lesson]],
    dev: Mapping[str, Sequence[Labelled]],
    *,
    name: str,
    seed: int,
    workdir: Workdir,
    folder: Path,
) -> Tagger:
    """The tagger after `options.epochs` epochs, with a checkpoint in `folder` after each.

    Args:
      tagger: Where it starts.
      options: The optimiser's section, with `epochs` and `batch_rows`.
      draw_fn: Gives an epoch's lessons, about as many each time.
      dev: Sets to report accuracy on.
      name: Names the loop in its reports.
      seed: The config's seed.
      workdir: Receives the metrics.
      folder: Receives the checkpoints.
    """
    rows = options.batch_rows
    sample = draw_fn(0, np.random.default_rng(seed))
    steps = -(-sum(len(lesson.words) + 2 for lesson in sample) // (ROW * rows))
    optimizer = make_optimizer(options, options.epochs * steps)

    def loss(network: TaggerNetwork, ids: jax.Array, *labels: Any, seed: int) -> jax.Array:
        return lesson_loss(network(ids, jax.random.key(seed)), tagger.config, *labels)

    @jax.jit(donate_argnums=0)
    def step(state: Any, batch: tuple, seed: int) -> tuple[Any, jax.Array]:
        network, moments = state
        value, gradients = jax.value_and_grad(loss)(network, *batch, seed=seed)
        updates, moments = optimizer.update(gradients, moments, network)
        return (optax.apply_updates(network, updates), moments), value

    def epoch(state: Any, number: int, rng: np.random.Generator) -> tuple[Any, dict[str, Any]]:
        words, values, weights = zip(*draw_fn(number, rng), strict=True)
        layout = pack([*map(len, words)], ROW, rng)
        ids = tagger.featurizer([word for sentence in words for word in sentence])
        grids = [*map(layout.spread, (ids, np.concatenate(values), np.concatenate(weights)))]
        losses = []
        for batch in progress(np.resize(rng.permutation(layout.rows), (steps, rows)), name):
            arrays = shard(tuple(grid[batch] for grid in grids))
            state, value = step(state, arrays, rng.integers(1 << 31))
            losses.append(value)
        if not np.isfinite(mean := float(np.mean(jax.device_get(losses)))):
            raise CcgError(f"the {name} tagger's training diverged; lower its learning rate")
        current = dataclasses.replace(tagger, network=state[0])
        return state, {"loss": mean} | {n: tagging_accuracy(current, x) for n, x in dev.items()}

    first = jax.jit(lambda network: (network, optimizer.init(network)))(tagger.network)
    (network, _), _ = run_epochs(
        first, epoch, name=name, epochs=options.epochs, seed=seed, workdir=workdir, folder=folder
    )
    return dataclasses.replace(tagger, network=network)
