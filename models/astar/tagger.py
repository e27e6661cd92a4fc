"""The BiLSTM supertagger (Lewis, Lee and Zettlemoyer 2016), with part-of-speech tags.

A modifier's category depends on what it modifies, and a verb's on its arguments. So by default
each word also attends to its likely head word, and sees its likely dependents.

Shapes: B rows, T tokens in a row, F features, N tokens end to end.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.categories import Category, Functor, is_modifier, parse_category
from ccg.search.astar.agenda import Supertags, prune
from models.astar.words import encoder_config, restore_featurizer
from models.layers.batching import batches, layout_for
from models.layers.biaffine import REACH, head_scores
from models.layers.dropout import dropout
from models.layers.encoder import PAD, Encoder, Featurizer
from models.runtime.compilation import program
from models.runtime.devices import batch_scale, replicate, shard
from models.runtime.storage import ModelFolder

_UNLIKELY = -1e4  # The log probability of a head outside the sentence, which float16 can hold.
BATCH_TOKENS = 2048


def tagger_batches(lengths: np.ndarray) -> list[np.ndarray]:
    """The numbers of the sentences that are tagged together."""
    return batches(lengths, batch_scale() * BATCH_TOKENS)


def category_parts(category: Category) -> list[str]:
    r"""What a category shares with others, so that rare tags learn from common ones.

    >>> category_parts(parse_category(r"(NP\NP)/S"))
    ['argument /S', 'arguments /S', 'core NP\\NP', 'modifier \\ /S', 'modifies NP']
    """
    arguments: list[str] = []
    while isinstance(category, Functor) and not is_modifier(category):
        arguments.insert(0, f"{category.slash}{category.argument}")
        category = category.result
    frame = " ".join(arguments)
    parts = [*(f"argument {a}" for a in arguments), f"arguments {frame}", f"core {category}"]
    if isinstance(category, Functor):
        parts += [f"modifier {category.slash} {frame}", f"modifies {category.result}"]
        if is_modifier(category.result):
            parts.append(f"modifies a modifier {category.slash} {frame}")
    return parts


class Logits(NamedTuple):
    """Scores for supertags [B, T, tags], parts of speech [B, T, pos] and head words [B, T, T].

    `heads` are log probabilities; the sentence's head word is its own head.
    """

    tags: jax.Array
    pos: jax.Array
    heads: jax.Array | None


class HeadAttention(nnx.Module):
    """Biaffine attention from each word to its head (Dozat and Manning 2017)."""

    def __init__(self, inputs: int, size: int, rate: float, rngs: nnx.Rngs):
        self.rate = rate
        self.project = nnx.Linear(inputs, 4 * size, rngs=rngs)
        self.query = nnx.Linear(size, size, kernel_init=nnx.initializers.zeros, rngs=rngs)
        self.distance = nnx.Param(jnp.zeros(2 * REACH + 1))

    def __call__(
        self, states: jax.Array, real: jax.Array, key: jax.Array | None
    ) -> tuple[jax.Array, jax.Array]:
        """Each word's head and dependents [B, T, 2 * size], and `Logits.heads`."""
        hidden = dropout(jax.nn.leaky_relu(self.project(states), 0.1), self.rate, key)
        dependent, head, as_head, as_dependent = jnp.split(hidden, 4, axis=-1)
        # The constants slow the bilinear term's learning, and hasten the distances'.
        heads = head_scores(self.query(dependent) / 4, head, 3 * self.distance[...], real)
        weights = jnp.exp(heads) * real[..., None]
        seen = [weights @ as_head, jnp.swapaxes(weights, 1, 2) @ as_dependent]
        return jnp.concatenate(seen, axis=-1), heads


class TaggerNetwork(nnx.Module):
    """Turns token ids [B, T, F] into `Logits`. A key turns dropout on."""

    def __init__(
        self,
        config: ConfigDict,
        featurizer: Featurizer,
        tags: Sequence[Category],
        pos: int,
        rngs: nnx.Rngs,
    ):
        self.encoder = Encoder(featurizer, encoder_config(config.encoder), rngs=rngs)
        size, extra = self.encoder.output_size, config.attention_size
        rate = config.encoder.hidden_dropout
        self.attention = HeadAttention(size, extra, rate, rngs) if extra else None
        self.hidden = nnx.Linear(size + 2 * extra, config.hidden_size, rngs=rngs)
        self.tags = nnx.Linear(config.hidden_size, len(tags), rngs=rngs)
        self.pos = nnx.Linear(config.hidden_size, max(pos, 1), rngs=rngs)
        named = [category_parts(tag) if config.category_parts else [] for tag in tags]
        ids = {part: at for at, part in enumerate(dict.fromkeys(p for ps in named for p in ps))}
        self.membership = tuple((ids[part], tag) for tag, ps in enumerate(named) for part in ps)
        self.parts = nnx.Param(jnp.zeros((len(ids), config.hidden_size))) if ids else None

    def tag_kernel(self) -> jax.Array:
        """[hidden, tags] Each supertag's own output weights, plus those of its parts."""
        kernel = self.tags.kernel[...]
        if self.parts is None:
            return kernel
        parts, tags = np.array(self.membership).T
        return kernel + jax.ops.segment_sum(self.parts[...][parts], tags, kernel.shape[1]).T

    def __call__(self, ids: jax.Array, key: jax.Array | None = None) -> Logits:
        keys = (None, None) if key is None else jax.random.split(key)
        states, heads = self.encoder(ids, keys[0]), None
        if self.attention is not None:
            seen, heads = self.attention(states, ids[..., 0] != PAD, keys[1])
            states = jnp.concatenate([states, seen], axis=-1)
        hidden = jax.nn.relu(self.hidden(states.reshape(-1, states.shape[-1])))
        scores = hidden @ self.tag_kernel() + self.tags.bias[...], self.pos(hidden)  # type: ignore[index]
        tag_scores, pos_scores = (x.reshape(*ids.shape[:2], -1) for x in scores)
        return Logits(tag_scores, pos_scores, heads)


class Tagging(NamedTuple):
    """A tagger's beliefs about N tokens.

    Attributes:
      supertags: The pruned supertags.
      pos: int [N] The best part of speech.
      heads: float16 [N, 2 * REACH + 1] The log probability that the word at each offset, from
        `-REACH`, is the head word; zeros from a tagger that does not say.
    """

    supertags: Supertags
    pos: np.ndarray
    heads: np.ndarray

    def select(self, sentences: Sequence[int] | np.ndarray) -> Tagging:
        tokens = self.supertags.tokens(sentences)
        return Tagging(self.supertags.select(sentences), self.pos[tokens], self.heads[tokens])

    @classmethod
    def concatenate(cls, parts: Sequence[Tagging], order: np.ndarray) -> Tagging:
        """The parts as one. `order` gives the place of each of their sentences in the result."""
        supertags, pos, heads = zip(*parts, strict=True)
        joined = cls(Supertags.concatenate(supertags), np.concatenate(pos), np.concatenate(heads))
        return joined if (np.diff(order) > 0).all() else joined.select(np.argsort(order))


@program
def _predict(network: TaggerNetwork, ids: jax.Array) -> tuple[jax.Array, ...]:
    tags, pos, heads = network(ids)
    rows, length = ids.shape[:2]
    if heads is None:
        near = jnp.zeros((rows, length, 2 * REACH + 1))
    else:
        padded = jnp.pad(heads, ((0, 0), (0, 0), (REACH, REACH)), constant_values=_UNLIKELY)
        place = np.arange(length)[:, None]
        near = padded[:, place, place + np.arange(2 * REACH + 1)].clip(_UNLIKELY)
    results = jax.nn.log_softmax(tags), pos.argmax(-1), near.astype(jnp.float16)
    return tuple(x.reshape(rows * length, *x.shape[2:]) for x in results)


@dataclasses.dataclass
class Tagger:
    """The network with its vocabularies. `config` is the config's `tagger` section."""

    config: ConfigDict
    featurizer: Featurizer
    tags: list[Category]
    pos: list[str]
    network: TaggerNetwork

    @classmethod
    def create(
        cls,
        config: ConfigDict,
        featurizer: Featurizer,
        tags: Sequence[Category],
        pos: Sequence[str],
        seed: int = 0,
    ) -> Tagger:
        """An untrained tagger."""
        network = jax.jit(
            lambda: TaggerNetwork(config, featurizer, tags, len(pos), nnx.Rngs(seed))
        )()
        return cls(config, featurizer, list(tags), list(pos), network)

    def scores(
        self, sentences: Sequence[Sequence[str]]
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """Batch by batch: the sentences' numbers, log probabilities [N, tags], pos and heads."""
        lengths = np.array([len(sentence) for sentence in sentences])
        for batch in tagger_batches(lengths):
            layout = layout_for(lengths[batch])
            ids = self.featurizer([word for at in batch for word in sentences[at]])
            found, slots = _predict(self.network, shard(layout.spread(ids))), layout.slots
            tags, pos, heads = (np.asarray(x)[slots] for x in found)
            yield batch, tags, pos, heads

    def __call__(self, sentences: Sequence[Sequence[str]], *, beta: float, limit: int) -> Tagging:
        """Tags some sentences, none empty. `beta` and `limit` prune, as in `prune`."""
        lengths, parts, order = np.array([len(sentence) for sentence in sentences]), [], []
        for batch, tags, pos, heads in self.scores(sentences):
            parts.append(Tagging(prune(tags, lengths[batch], beta=beta, limit=limit), pos, heads))
            order.append(batch)
        return Tagging.concatenate(parts, np.concatenate(order))

    def files(self) -> dict[str, Any]:
        """What a model folder keeps of it."""
        tags, words = [tag.text for tag in self.tags], self.featurizer.to_json()
        vocabulary = {"tags": tags, "pos": self.pos, "featurizer": words}
        return {"tagger.json.gz": vocabulary, "tagger.safetensors": self.network}

    @classmethod
    def restore(cls, folder: ModelFolder) -> Tagger:
        config, data = folder.config.tagger, folder.json("tagger.json.gz")
        featurizer = restore_featurizer(config.words, data["featurizer"])
        tags, pos = [parse_category(text) for text in data["tags"]], data["pos"]
        blank = nnx.eval_shape(
            lambda: TaggerNetwork(config, featurizer, tags, len(pos), nnx.Rngs(0))
        )
        return cls(
            config, featurizer, tags, pos, replicate(folder.module("tagger.safetensors", blank))
        )
