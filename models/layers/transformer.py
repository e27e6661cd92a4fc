"""A pretrained BERT or RoBERTa encoder, read from Hugging Face's safetensors.

Shapes: B rows, T word pieces in a row, P pieces of a word, N words,
H hidden units, L layers, A attention heads.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import safetensors
from flax import nnx

from ccg.errors import CcgError
from models.layers.dropout import dropout

PAD = 0
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
# Fields of an encoder's config.json: the only values that `layer` computes, and the defaults.
_IMPLEMENTED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_DEFAULTS = dict(num_hidden_layers=12, num_attention_heads=12, layer_norm_eps=1e-12, pad_token_id=1)
LAYER_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "attended_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}
DENSE_PARTS = tuple(name for name in LAYER_PARTS if not name.endswith("norm"))

Weights = dict[str, Any]  # Arrays, each named for a part and `_weight` or `_bias`.


@dataclasses.dataclass(frozen=True)
class TransformerConfig:
    """What the weights' shapes do not say. `dtype` is that of the matrix products.

    Unless `exact`, GELU is computed by way of tanh, which errs less than bfloat16 rounds.
    """

    heads: int
    epsilon: float
    dropout: float = 0.1
    dtype: str = "float32"
    exact: bool = True


def _norm(config: TransformerConfig, weights: Weights, name: str, x: jax.Array) -> jax.Array:
    x = jax.nn.standardize(x, epsilon=config.epsilon)
    return x * weights[f"{name}_weight"] + weights[f"{name}_bias"]


def embed(config: TransformerConfig, weights: Weights, pieces: Any, positions: Any) -> jax.Array:
    """The first layer's input [B, T, H]. Positions past the model's last share its vector."""
    placed = weights["positions"][jnp.minimum(positions, len(weights["positions"]) - 1)]
    return _norm(config, weights, "input_norm", weights["pieces"][pieces] + placed)


def visibility(opens: jax.Array) -> jax.Array:
    """[B, 1, T, T] Which tokens share a sentence, given those [B, T] that open one."""
    sentence = jnp.cumsum(opens, axis=1)
    return (sentence[:, :, None] == sentence[:, None, :])[:, None]


def layer(
    config: TransformerConfig,
    weights: Weights,
    x: jax.Array,
    visible: jax.Array,
    dense_fn: Callable[[Weights, str, jax.Array], jax.Array],
) -> jax.Array:
    """One layer's output [B, T, H]. `dense_fn` applies one of the `DENSE_PARTS`."""
    query, keys, values = (
        dense_fn(weights, name, x).reshape(*x.shape[:2], config.heads, -1).astype(config.dtype)
        for name in ("query", "key", "value")
    )  # [B, T, A, H / A]
    mixed = jax.nn.dot_product_attention(query, keys, values, mask=visible).reshape(x.shape)
    x = _norm(config, weights, "attended_norm", x + dense_fn(weights, "attended", mixed))
    wide = jax.nn.gelu(dense_fn(weights, "expand", x), approximate=not config.exact)
    return _norm(config, weights, "output_norm", x + dense_fn(weights, "contract", wide))


class Transformer(nnx.Module):
    """The encoder. Each layer's weights are stacked [L, ...], so one scan runs them all."""

    def __init__(self, config: TransformerConfig, weights: dict[str, np.ndarray]):
        self.config = config
        self.weights = nnx.Dict({name: nnx.Param(jnp.asarray(w)) for name, w in weights.items()})

    @property
    def output_size(self) -> int:
        return self.weights["pieces"].shape[1]

    def __call__(
        self, pieces: jax.Array, positions: jax.Array, key: jax.Array | None = None
    ) -> jax.Array:
        """Vectors [B, T, H] for pieces [B, T]. A key turns dropout on.

        `positions` [B, T] counts from 0 in each sentence, so a row may hold several, and they do
        not see each other. Padding has position 0.
        """
        config, weights = self.config, {name: w[...] for name, w in self.weights.items()}
        visible = visibility(positions == 0)

        def drop(x: jax.Array, index: Any) -> jax.Array:
            return x if key is None else dropout(x, config.dropout, jax.random.fold_in(key, index))

        def step(x: jax.Array, inputs: Any) -> tuple[jax.Array, None]:
            def dense(found: Weights, name: str, x: jax.Array) -> jax.Array:
                product = x.astype(config.dtype) @ found[f"{name}_weight"].astype(config.dtype).T
                output, place = product + found[f"{name}_bias"], {"attended": 1, "contract": 2}
                return drop(output, 2 * inputs[0] + place[name]) if name in place else output

            return layer(config, inputs[1], x, visible, dense), None

        x = embed(config, weights, pieces, positions)
        stacked = {n: w for n, w in weights.items() if n.rpartition("_")[0] in LAYER_PARTS}
        return jax.lax.scan(step, drop(x, 0), (jnp.arange(len(stacked["key_bias"])), stacked))[0]


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Reports a damaged file of an encoder. Its libraries raise plain `Exception`s for those."""
    try:
        yield
    except Exception as error:
        raise CcgError(
            f"the encoder's file {path.resolve()} is damaged or cut off ({error!r:.100}); "
            "delete it, and download or copy it again"
        ) from None


class Pieces:
    """Turns words into ids [N, P], as a `Featurizer` does: each piece's id plus 1, then padding.

    A word is split apart from its neighbours, and keeps its first `P - 1` pieces and its last.
    """

    def __init__(self, path: Path, width: int = 4):
        import tokenizers

        with _reading(path):
            settings = json.loads(path.read_bytes()) | {"padding": None}
            read: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
        self._tokenizer = read.compile() if hasattr(read, "compile") else read  # From version 1.
        self.start, self.end = self._tokenizer.encode("").ids
        self.width = width

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        rows = {word: row for row, word in enumerate(dict.fromkeys(words))}
        ids = np.zeros((len(rows), self.width), np.int32)
        split = self._tokenizer.encode_batch(
            [f" {word}" for word in rows], add_special_tokens=False
        )
        for row, encoding in enumerate(split):
            *first, last = list(encoding.ids) or [self.end]
            pieces = [*first[: self.width - 1], last]
            ids[row, : len(pieces)] = [piece + 1 for piece in pieces]
        return ids[[rows[word] for word in words]]


class WordEncoder(nnx.Module):
    """Stands in for `models.layers.encoder.Encoder`: a word's vector is that of its first piece.

    A row may hold several sentences with padding between them.
    """

    def __init__(self, transformer: Transformer, pieces: Pieces):
        self.transformer, self.start, self.end = transformer, pieces.start, pieces.end
        self.output_size = transformer.output_size

    def __call__(self, ids: jax.Array, key: jax.Array | None = None) -> jax.Array:
        """Vectors [B, words, H] for ids [B, words, P], zero at padding."""
        rows, words, width = ids.shape
        size = 7 * words // 4 + 2  # Room for every word's first piece and every marker.
        real = ids[..., :1] != PAD
        around = jnp.pad(real, ((0, 0), (1, 1), (0, 0)))
        opens, closes = real & ~around[:, :-2], real & ~around[:, 2:]
        slots = jnp.concatenate([opens * (self.start + 1), ids, closes * (self.end + 1)], axis=-1)
        crowded = (slots != PAD).sum((1, 2), keepdims=True) > size
        later = (np.arange(width + 2) > 1) & (np.arange(width + 2) <= width)
        kept = (slots != PAD) & ~(crowded & later)  # [B, words, P + 2]
        places = jnp.cumsum(kept.reshape(rows, -1), axis=1).reshape(kept.shape) - 1
        first = jax.lax.cummax(jnp.where(opens, places[..., :1], 0), axis=1)
        index = jnp.arange(rows)[:, None, None], jnp.where(kept, places, size)
        blank = jnp.zeros((rows, size), jnp.int32)
        pieces = blank.at[index].set(slots - 1, mode="drop")
        positions = blank.at[index].set(places - first, mode="drop")
        states = self.transformer(pieces, positions, key)
        return jnp.take_along_axis(states, places[..., 1:2].clip(0), axis=1) * real


def locate(name: str, revision: str = "") -> list[Path]:
    """The config, tokenizer and weights files of a model in a folder or on the hub."""
    if (folder := Path(os.path.expanduser(name))).is_dir():
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise CcgError(f"{name} has no {missing[0]}")
        return [folder / file for file in _FILES]
    import huggingface_hub

    try:
        found = [
            huggingface_hub.hf_hub_download(name, f, revision=revision or None) for f in _FILES
        ]
    except Exception as error:  # Each of the hub's HTTP libraries has errors of its own.
        raise CcgError(
            f"cannot get the encoder {name} ({type(error).__name__}); if the download was cut off, "
            "try again. An encoder is a folder, or a model on the Hugging Face hub with "
            "safetensors weights"
        ) from None
    return [Path(file) for file in found]


def read_weights(
    files: Sequence[Path], layers: int | None
) -> tuple[TransformerConfig, Weights, list[Callable[[], Weights]]]:
    """The input's weights in the files that `locate` gave, and a reader of each lowest layer's.

    All are float32, and a layer's matrices are [outputs, inputs].
    """
    config_file, _, weights_file = files
    with _reading(config_file):
        described = _DEFAULTS | json.loads(config_file.read_bytes())
    if (family := described.get("model_type")) not in ("bert", "roberta"):
        raise CcgError(f"the encoder is a {family} model; only BERT and RoBERTa are supported")
    for field, supported in _IMPLEMENTED.items():
        if (value := described.get(field, supported)) != supported:
            raise CcgError(f"the encoder's {field} is {value}; only {supported} is supported")
    with _reading(weights_file), safetensors.safe_open(weights_file, "numpy") as saved:
        written = saved.keys()
    keys = {
        key.removeprefix(f"{family}.").replace(".gamma", ".weight").replace(".beta", ".bias"): key
        for key in written
    }

    def read(name: str) -> np.ndarray:
        # The file is not kept open, or the pages that were read would stay in memory.
        with _reading(weights_file), safetensors.safe_open(weights_file, "numpy") as saved:
            return saved.get_tensor(keys[name]).astype(np.float32, copy=False)

    first = described["pad_token_id"] + 1 if family == "roberta" else 0
    inputs = {
        "pieces": read("embeddings.word_embeddings.weight"),
        "positions": read("embeddings.position_embeddings.weight")[first:]
        + read("embeddings.token_type_embeddings.weight")[0],
        "input_norm_weight": read("embeddings.LayerNorm.weight"),
        "input_norm_bias": read("embeddings.LayerNorm.bias"),
    }
    names = {f"{a}_{p}": f"{b}.{p}" for a, b in LAYER_PARTS.items() for p in ("weight", "bias")}

    def read_layer(number: int) -> Weights:
        return {name: read(f"encoder.layer.{number}.{key}") for name, key in names.items()}

    numbers = range(described["num_hidden_layers"])[: layers or None]
    kept: list[Callable[[], Weights]] = [functools.partial(read_layer, n) for n in numbers]
    config = TransformerConfig(described["num_attention_heads"], described["layer_norm_eps"])
    return config, inputs, kept


def load_pretrained(
    name: str, *, layers: int | None = None, dtype: str = "float32"
) -> tuple[WordEncoder, Pieces]:
    """The encoder and its word splitter, by name on the Hugging Face hub or from a folder.

    Args:
      name: A BERT or RoBERTa model with safetensors weights.
      layers: Keep only the lowest layers.
      dtype: The type of the matrix products; `bfloat16` is faster on an accelerator.
    """
    files = locate(name)
    pieces = Pieces(files[1])
    config, inputs, kept = read_weights(files, layers)
    stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *[read() for read in kept])
    transformer = Transformer(dataclasses.replace(config, dtype=dtype), inputs | stacked)
    return WordEncoder(transformer, pieces), pieces
