"""The sentence encoder of both parsers: token features, embeddings and a BiLSTM.

A pretrained transformer may lie under the BiLSTM.

Shapes: B sentences, T tokens, F features of a token, H hidden units, D outputs.

>>> featurizer = Featurizer.fit([["Fruit", "flies"], ["Time", "flies"]], min_count=1)
>>> ids = featurizer.batch([["Fruit", "flies", "!"], ["Time"]])
>>> encoder = Encoder(featurizer, EncoderConfig(hidden_size=8), rngs=nnx.Rngs(0))
>>> ids.shape, encoder(ids).shape
((2, 3, 10), (2, 3, 16))
"""

from __future__ import annotations

import collections
import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from models.layers.adapters import Adapters
from models.layers.dropout import dropout
from models.layers.frozen import Frozen
from models.layers.lstm import Lstm

PAD, UNKNOWN = 0, 1  # The first two ids of the word table.
MAX_CACHED_WORDS = 200_000

ExtraFn = Callable[[str], Sequence[str]]  # The same number of strings for every word.

_LONG_RUN = re.compile(r"(.)\1{2,}")


def word_shape(word: str) -> str:
    """The word's pattern of capitals, small letters and digits.

    >>> word_shape("McDonald's"), word_shape("1,299.50")
    ("XxXxx'x", 'd,dd.dd')
    """
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return _LONG_RUN.sub(r"\1\1", "".join(kinds))[:8]


class Featurizer:
    """Turns words into ids: the lower-cased word, prefixes, suffixes, shape, then any extras.

    Column 0 indexes `words`. Every other column indexes `features`, where column `k` has the
    unknown entry `k`. Padding is 0 in every column.
    """

    def __init__(
        self,
        words: Sequence[str] = (),
        features: Sequence[str] = (),
        *,
        affix_length: int = 4,
        shape: bool = True,
        extra_fn: ExtraFn | None = None,
    ):
        self.affix_length, self.shape, self.extra_fn = affix_length, shape, extra_fn
        self.width = 1 + len(self._describe("a"))
        self.words = {word: i for i, word in enumerate(words, UNKNOWN + 1)}
        self.features = {feature: i for i, feature in enumerate(features, self.width)}
        self._cache: dict[str, bytes] = {}

    @classmethod
    def fit(
        cls,
        sentences: Iterable[Sequence[str]],
        *,
        min_count: int = 3,
        min_word_count: int = 1,
        known_words: Iterable[str] = (),
        **options: Any,
    ) -> Featurizer:
        """Reads the vocabularies from tokenized sentences.

        Args:
          sentences: The training text.
          min_count: Rarer affixes, shapes and extras are unknown.
          min_word_count: Rarer words are unknown.
          known_words: Words to keep whatever their count, such as those with pretrained vectors.
          **options: `affix_length`, `shape` and `extra_fn`.
        """
        blank = cls(**options)
        words: collections.Counter[str] = collections.Counter()
        features: collections.Counter[str] = collections.Counter()
        for word, count in collections.Counter(w for s in sentences for w in s).items():
            words[word.lower()] += count
            for feature in blank._describe(word):
                features[feature] += count
        kept = {word for word, count in words.items() if count >= min_word_count}
        return cls(
            sorted(kept | {word.lower() for word in known_words}),
            sorted(feature for feature, count in features.items() if count >= min_count),
            **options,
        )

    @property
    def num_words(self) -> int:
        return UNKNOWN + 1 + len(self.words)

    @property
    def num_features(self) -> int:
        return self.width + len(self.features)

    def _describe(self, word: str) -> list[str]:
        sizes = range(1, self.affix_length + 1)
        values = [word[:n] if len(word) >= n else "" for n in sizes]
        values += [word[-n:] if len(word) >= n else "" for n in sizes]
        if self.shape:
            values.append(word_shape(word))
        if self.extra_fn:
            values.extend(self.extra_fn(word))
        return [f"{column} {value}" for column, value in enumerate(values, 1)]

    def _row(self, word: str) -> bytes:
        if len(self._cache) >= MAX_CACHED_WORDS:
            self._cache.clear()
        ids = [self.words.get(word.lower(), UNKNOWN)]
        ids += [self.features.get(f, column) for column, f in enumerate(self._describe(word), 1)]
        row = self._cache[word] = np.array(ids, np.int32).tobytes()
        return row

    def __call__(self, tokens: Sequence[str]) -> np.ndarray:
        """The ids of one sentence, int32 [T, F], read-only."""
        cached = self._cache.get
        rows = b"".join([cached(word) or self._row(word) for word in tokens])
        return np.frombuffer(rows, np.int32).reshape(-1, self.width)

    def batch(
        self, sentences: Sequence[Sequence[str]], length: int | None = None, size: int | None = None
    ) -> np.ndarray:
        """The ids of several sentences, int32 [B, T, F], padded to B = `size`, T = `length`."""
        length = length or max(map(len, sentences))
        ids = np.zeros((size or len(sentences), length, self.width), np.int32)
        for row, tokens in enumerate(sentences):
            ids[row, : len(tokens)] = self(tokens)
        return ids

    def to_json(self) -> dict[str, Any]:
        """Everything but `extra_fn`, which the caller passes to `from_json` again."""
        return {
            "words": list(self.words),
            "features": list(self.features),
            "affix_length": self.affix_length,
            "shape": self.shape,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any], extra_fn: ExtraFn | None = None) -> Featurizer:
        return cls(**data, extra_fn=extra_fn)


@dataclasses.dataclass(frozen=True)
class EncoderConfig:
    """The encoder's sizes and regularisation.

    Attributes:
      word_size: Dimensions of a word's embedding.
      feature_size: Dimensions of each other feature's embedding.
      hidden_size: LSTM units in each direction.
      layers: BiLSTM layers; with 0 the output is the embeddings.
      dropout: The share of the embeddings' units dropped in training.
      hidden_dropout: The same for each layer's output.
      word_dropout: The share of words replaced by the unknown word in training.
      peephole: Use the cell of Lewis, Lee and Zettlemoyer (2016): coupled input and forget
        gates, and full-matrix peepholes.
      separate_stacks: Join the two directions only above the last layer, as that paper does.
      locked_dropout: Drop the same units of a layer's output at every token of a row.
      pretrained: A BERT or RoBERTa model, by hub name or folder; "" for none.
      revision: Its commit on the hub.
      pretrained_layers: How many of its layers are used.
      adapted_layers: How many of those, from the top, learn through adapters.
      adapter_rank: The rank of their change to each matrix.
      pretrained_size: Dimensions of the transformer's output, as the network reads it.
    """

    word_size: int = 64
    feature_size: int = 16
    hidden_size: int = 128
    layers: int = 2
    dropout: float = 0.3
    hidden_dropout: float = 0.3
    word_dropout: float = 0.1
    peephole: bool = False
    separate_stacks: bool = False
    locked_dropout: bool = False
    pretrained: str = ""
    revision: str = ""
    pretrained_layers: int = 10
    adapted_layers: int = 4
    adapter_rank: int = 16
    pretrained_size: int = 256


class Encoder(nnx.Module):
    """Embeds tokens and reads them both ways. Padding and batch mates change nothing.

    A row may hold several sentences with padding between them. `extra_size` makes room for a
    vector of the caller's beside each token's embeddings. `frozen` is the upper part of the
    config's pretrained model, whose output joins both the embeddings and the BiLSTM's output.
    """

    def __init__(
        self,
        featurizer: Featurizer,
        config: EncoderConfig,
        *,
        extra_size: int = 0,
        frozen: Frozen | None = None,
        rngs: nnx.Rngs,
    ):
        self.config = config
        normal = nnx.initializers.normal(0.1)
        self.words = nnx.Param(normal(rngs.params(), (featurizer.num_words, config.word_size)))
        self.features = nnx.Param(
            normal(rngs.params(), (featurizer.num_features, config.feature_size))
        )
        size = config.word_size + (featurizer.width - 1) * config.feature_size + extra_size
        self.output_size = 2 * config.hidden_size if config.layers else size
        if frozen is not None:
            self.adapters = Adapters(frozen, config.adapter_rank, config.pretrained_size, rngs=rngs)
            size += config.pretrained_size
            self.output_size += config.pretrained_size
        cells = []
        for _ in range(config.layers):
            cells += [
                Lstm(size, config.hidden_size, peephole=config.peephole, reverse=back, rngs=rngs)
                for back in (False, True)
            ]
            size = config.hidden_size * (1 if config.separate_stacks else 2)
        self.cells = nnx.List(cells)

    def set_word_vectors(self, featurizer: Featurizer, vectors: Mapping[str, np.ndarray]) -> None:
        """Starts the embeddings of the words that have a vector from it."""
        table = np.array(self.words[...])
        for word, row in featurizer.words.items():
            if word in vectors:
                table[row] = vectors[word]
        self.words[...] = jnp.asarray(table)

    def embed(self, ids: jax.Array | np.ndarray, key: jax.Array | None = None) -> jax.Array:
        """The embeddings [..., I] of ids [..., F], with word dropout and dropout given a key."""
        words = jnp.asarray(ids[..., 0])
        if key is not None:
            key, word_key = jax.random.split(key)
            dropped = jax.random.bernoulli(word_key, self.config.word_dropout, words.shape)
            words = jnp.where(dropped, UNKNOWN, words)
        features = self.features[...][ids[..., 1:]].reshape(*words.shape, -1)
        embedded = jnp.concatenate([self.words[...][words], features], axis=-1)
        return dropout(embedded, self.config.dropout, key)

    def states(
        self,
        ids: jax.Array | np.ndarray,
        key: jax.Array | None = None,
        extra: jax.Array | None = None,
    ) -> tuple[jax.Array, jax.Array]:
        """The top layer's cells and outputs, each [B, T, D]: forward half, then backward half."""
        ids = jnp.swapaxes(ids, 0, 1)  # Time first, as the scans need it.
        mask = ids[..., 0] != PAD
        keys = [
            None if key is None else jax.random.fold_in(key, i) for i in range(len(self.cells) + 1)
        ]
        outputs = self.embed(ids, keys[0])
        if extra is not None:
            outputs = jnp.concatenate([outputs, jnp.swapaxes(extra, 0, 1)], axis=-1)
        cells = outputs
        for n in range(0, len(self.cells), 2):
            split = n > 0 and self.config.separate_stacks
            inputs = jnp.split(outputs, 2, axis=-1) if split else (outputs, outputs)
            both = [self.cells[n + side](inputs[side], mask) for side in (0, 1)]
            cells, outputs = (
                jnp.concatenate(halves, axis=-1) for halves in zip(*both, strict=True)
            )
            kept = jnp.ones_like(outputs[:1] if self.config.locked_dropout else outputs)
            outputs *= dropout(kept, self.config.hidden_dropout, keys[n + 1])
        cells, outputs = (jnp.swapaxes(x * mask[..., None], 0, 1) for x in (cells, outputs))
        return cells, outputs

    def __call__(
        self,
        ids: jax.Array | np.ndarray,
        key: jax.Array | None = None,
        pretrained: tuple[Frozen | None, jax.Array] | None = None,
    ) -> jax.Array:
        """Vectors [B, T, D] for ids [B, T, F], zero at padding. A key turns dropout on.

        `pretrained` has the layers and the vectors that `Adapters` take.
        """
        if pretrained is None:
            return self.states(ids, key)[1]
        keys = (None,) * 3 if key is None else jax.random.split(key, 3)
        is_word = jnp.asarray(ids[..., 0] != PAD)
        read = self.adapters(*pretrained, is_word, keys[0]) * is_word[..., None]
        read = dropout(read, self.config.hidden_dropout, keys[1])
        above = self.states(ids, keys[2], read if self.cells else None)[1]
        return jnp.concatenate([above, read], axis=-1)
