"""Trains the supertagger, and jackknifes it for held-out scores of the training sentences."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict

from ccg.categories import Category
from ccg.derivation import Derivation
from ccg.errors import CcgError
from ccg.search.astar.agenda import Supertags, starts
from models.astar.tagger import Tagger, TaggerNetwork
from models.astar.words import fit_featurizer
from models.layers.batching import ROW, pack
from models.runtime.devices import shard
from training.core.loop import make_optimizer, progress, run_epochs
from training.core.workdir import Workdir
from training.syntax.corpora import Example, Tagged
from training.syntax.substitution import Substitution, headed_steps

MASK = -1  # A label that is not trained on.

Labelled = Example | Tagged


def inventory(sentences: Iterable[Labelled], min_count: int) -> list[Category]:
    """The supertags that are common enough, commonest first."""
    counts = collections.Counter(tag for sentence in sentences for tag in sentence.supertags)
    tags = [tag for tag, count in counts.most_common() if tag and count >= min_count]
    if not tags:
        raise CcgError(f"no supertag occurs {min_count} times; lower grammar.min_tag_count")
    return tags


def head_words(derivation: Derivation) -> list[int]:
    """The head word of each word, by the grammar's head rule. The root heads itself."""
    heads = list(range(derivation.end))
    for _, head, dependent in headed_steps(derivation):
        heads[dependent] = head
    return heads


def labelled_pieces(
    tagger: Tagger, sentences: Iterable[Labelled]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lengths [S], ids [N, F] and labels [N, 4] of the sentences, cut to fit a row.

    A token's labels are its supertag, its part of speech, its head word's place in the piece,
    and its own.
    """
    tags, pos = ({x: at for at, x in enumerate(xs)} for xs in (tagger.tags, tagger.pos))
    words: list[str] = []
    lengths, labels = [], []
    for sentence in sentences:
        size = len(sentence.tokens)
        heads = head_words(sentence.derivation) if isinstance(sentence, Example) else [MASK] * size
        lengths += [min(ROW, size - start) for start in range(0, size, ROW)]
        words += sentence.tokens
        for at, (tag, part, head) in enumerate(
            zip(sentence.supertags, sentence.pos, heads, strict=True)
        ):
            near = head % ROW if head // ROW == at // ROW else MASK
            labels.append((tags.get(tag or "", MASK), pos.get(part, MASK), near, at % ROW))
    return np.array(lengths), tagger.featurizer(words), np.array(labels, np.int32)


def tagging_loss(
    network: TaggerNetwork, config: ConfigDict, ids: jax.Array, labels: jax.Array, key: jax.Array
) -> jax.Array:
    """The cross-entropy for each place of packed rows, with labels [B, T, 4]."""

    def entropy(log_probabilities: jax.Array, gold: jax.Array) -> jax.Array:
        chosen = jax.nn.one_hot(gold, log_probabilities.shape[-1])  # Zeros for MASK.
        return -(log_probabilities * chosen).sum() / gold.size

    logits, (tags, pos, heads, places) = network(ids, key), jnp.unstack(labels, axis=-1)
    loss = entropy(jax.nn.log_softmax(logits.tags), tags)
    loss += config.pos_weight * entropy(jax.nn.log_softmax(logits.pos), pos)
    if logits.heads is not None:
        columns = jnp.where(heads == MASK, MASK, heads - places + jnp.arange(ids.shape[1]))
        loss += config.head_weight * entropy(logits.heads, columns)
    return loss


def accuracy(
    tags: Sequence[Category], supertags: Supertags, sentences: Iterable[Labelled]
) -> float:
    """How often the best tag is right, in percent. A tag outside the inventory is an error."""
    gold = (tag for sentence in sentences for tag in sentence.supertags)
    best = supertags.ids[:, 0].tolist()
    right = [tags[found] is tag for found, tag in zip(best, gold, strict=True) if tag]
    return round(100 * sum(right) / max(len(right), 1), 2)


def new_tagger(
    config: ConfigDict,
    train: Sequence[Labelled],
    tags: Sequence[Category],
    seed: int,
    vectors: Mapping[str, np.ndarray] | None = None,
) -> Tagger:
    """An untrained tagger for a corpus. The words of `vectors` start from them."""
    featurizer = fit_featurizer(config.words, (s.tokens for s in train), vectors or ())
    pos = sorted({tag for s in train for tag in s.pos if tag}) if config.pos_weight else []
    tagger = Tagger.create(config, featurizer, tags, pos, seed)
    if vectors:
        tagger.network.encoder.set_word_vectors(featurizer, vectors)
    return tagger


def train_tagger(
    tagger: Tagger,
    train: Sequence[Labelled],
    dev: Sequence[Labelled],
    *,
    epochs: int,
    seed: int,
    workdir: Workdir,
    folder: Path | None = None,
    name: str = "tagger",
) -> Tagger:
    """The tagger after its best epoch on `dev`, or after its last if `dev` is empty."""
    config = tagger.config
    lengths, ids, labels = labelled_pieces(tagger, train)
    trees: list[Derivation | None] = []
    for sentence in train:
        pieces = -(-len(sentence.tokens) // ROW)
        whole = isinstance(sentence, Example) and pieces == 1
        trees += [sentence.derivation] if whole else [None] * pieces  # type: ignore[union-attr]
    vary, rows = Substitution(trees, lengths, labels[:, 2]), config.batch_rows
    optimizer = make_optimizer(config, epochs * -(-pack(lengths, ROW).rows // rows))

    @jax.jit(donate_argnums=0)
    def step(state: Any, ids: jax.Array, labels: jax.Array, seed: int) -> tuple[Any, jax.Array]:
        network, moments = state
        arguments = network, config, ids, labels, jax.random.key(seed)
        loss, gradients = jax.value_and_grad(tagging_loss)(*arguments)
        updates, moments = optimizer.update(gradients, moments, network)
        return (optax.apply_updates(network, updates), moments), loss

    def epoch(state: Any, _: int, rng: np.random.Generator) -> tuple[Any, dict[str, float]]:
        sizes, tokens, heads = vary(config.get("substitution", 0.0), ROW, rng)
        places = np.arange(len(tokens)) - np.repeat(starts(sizes)[:-1], sizes)
        varied = np.column_stack([labels[tokens, :2], heads, places]).astype(np.int32)
        layout = pack(sizes, ROW, rng)
        layout = layout._replace(rows=layout.rows + -layout.rows % rows)
        inputs, outputs, losses = layout.spread(ids[tokens]), layout.spread(varied, MASK), []
        for batch in progress(rng.permutation(layout.rows).reshape(-1, rows), name):
            state, loss = step(
                state, *shard((inputs[batch], outputs[batch])), rng.integers(1 << 31)
            )
            losses.append(loss)
        metrics = {"loss": float(np.mean(jax.device_get(losses)))}
        if not np.isfinite(metrics["loss"]):
            raise CcgError("the tagger's training diverged; lower tagger.learning_rate")
        if dev:
            current = dataclasses.replace(tagger, network=state[0])
            found = current([sentence.tokens for sentence in dev], beta=1.0, limit=1)
            metrics["dev_accuracy"] = accuracy(tagger.tags, found.supertags, dev)
        return state, metrics

    first = jax.jit(lambda network: (network, optimizer.init(network)))(tagger.network)
    (network, _), _ = run_epochs(
        first,
        epoch,
        name=name,
        epochs=epochs,
        seed=seed,
        workdir=workdir,
        folder=folder,
        keep_best="dev_accuracy" if dev else None,
    )
    return dataclasses.replace(tagger, network=network)


def fold_members(size: int, folds: int) -> list[np.ndarray]:
    """The sentences of each fold. Neighbours stay together, as a document's words recur."""
    if not 2 <= folds <= size:
        raise CcgError(f"jackknife.folds must be 0, or from 2 to the {size} training sentences")
    block = max(1, min(100, size // (4 * folds)))
    return [np.flatnonzero(np.arange(size) // block % folds == fold) for fold in range(folds)]
