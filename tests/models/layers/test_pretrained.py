import json
import shutil

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from ccg.errors import CcgError
from models.layers.adapters import Adapters
from models.layers.encoder import EncoderConfig
from models.layers.lstm import _run, _scan
from models.layers.pretrained import Pretrained
from models.layers.products import product
from models.layers.transformer import load_pretrained

WORDS = ["the", "dog", "slept"]


def opened(folder, adapted):
    return Pretrained(EncoderConfig(pretrained=str(folder), adapted_layers=adapted))


def test_frozen_layers_agree_with_the_whole_transformer(encoder_folder):
    encoder, pieces = load_pretrained(str(encoder_folder))
    expected = encoder(jnp.asarray(np.pad(pieces(WORDS), ((0, 5), (0, 0)))[None]))[0, :3]
    others = [["farmers"] * size for size in (1, 40, 100, 250)]
    *_, found = vectors = opened(encoder_folder, 0)([*others, WORDS])
    assert [len(own) for own in vectors] == [2, 41, 101, 251, 4]
    np.testing.assert_allclose(found[:3].astype(float), expected, atol=0.06)


def test_adapted_layers_keep_the_sentences_of_a_row_apart(encoder_folder):
    pretrained = opened(encoder_folder, 1)
    adapters = Adapters(pretrained.upper, 2, 8, rngs=nnx.Rngs(0))
    own, other = pretrained([WORDS, ["Anna", "laughed", "."]])
    rows = np.concatenate([own, other, other, own, own[[2, 1, 0, 3]][:1], own[1:], other])
    found = adapters(pretrained.upper, rows, np.tile([True] * 3 + [False], (3, 2)), None)
    np.testing.assert_allclose(found[0, :3], found[1, 4:7], atol=1e-2)
    assert not np.allclose(found[0, 1], found[2, 1], atol=1e-2)


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize("adapted", [0, 2])
def test_parsing_reads_with_merged_adapters_as_training_does_without(encoder_folder, adapted, rows):
    pretrained, rng = opened(encoder_folder, adapted), np.random.default_rng(0)
    adapters = Adapters(pretrained.upper, 2, 8, rngs=nnx.Rngs(0))
    own = np.concatenate(pretrained([WORDS, ["Anna", "laughed", "."]]))
    vectors = np.tile(np.pad(own, ((0, 24), (0, 0))), (rows, 1))
    is_word = np.tile(np.isin(np.arange(32), [0, 1, 2, 4, 5, 6]), (rows, 1))
    unchanged = adapters(pretrained.upper, vectors, is_word, None)[is_word]
    for up in adapters.up.values():
        up[...] = jnp.asarray(rng.normal(size=up.shape), jnp.float32)
    expected = adapters(pretrained.upper, vectors, is_word, None)[is_word]
    read = adapters.merged(pretrained.upper).read(vectors, is_word)
    np.testing.assert_allclose(adapters(None, read, is_word, None)[is_word], expected, atol=0.05)
    assert np.allclose(unchanged, expected, atol=0.3) == (not adapted)


def test_too_many_adapted_layers_are_refused(encoder_folder):
    with pytest.raises(CcgError, match="from 0 to 2"):
        opened(encoder_folder, 3)


@pytest.mark.parametrize("outputs", [2, 9])
def test_the_product_has_the_usual_gradients(outputs):
    rng = np.random.default_rng(0)
    x, w = (rng.normal(size=shape).astype(np.float32) for shape in ((3, 4, 5), (5, outputs)))
    ours, usual = (
        jax.grad(lambda *a, f=f: jnp.sin(f(*a)).sum(), (0, 1))(x, w) for f in (product, jnp.matmul)
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), ours, usual)


@pytest.mark.parametrize("reverse", [False, True])
def test_the_lstm_has_the_usual_gradients(reverse):
    rng = np.random.default_rng(0)
    recurrent, gates, first = (
        rng.normal(size=shape).astype(np.float32) for shape in ((3, 12), (6, 2, 12), (2, 3))
    )
    mask = rng.random((6, 2)) < 0.75

    def loss(run, recurrent, gates, first):
        return sum(jnp.sin(x).sum() for x in run(reverse, recurrent, mask, (gates, first, None)))

    ours, usual = (jax.grad(loss, (1, 2, 3))(f, recurrent, gates, first) for f in (_run, _scan))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), ours, usual)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_cut_off_file_is_named(encoder_folder, tmp_path, name):
    folder = shutil.copytree(encoder_folder, tmp_path / "bert")
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(CcgError, match=f"{name} is damaged or cut off"):
        opened(folder, 0)


def test_a_broken_download_is_reported(monkeypatch):
    def download(*_, **__):
        raise RuntimeError("peer closed connection without sending complete message body")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(CcgError, match="cut off, try again"):
        opened("some/encoder", 0)


@pytest.mark.parametrize(
    ("field", "value"),
    [("hidden_act", "relu"), ("position_embedding_type", "relative_key"), ("is_decoder", True)],
)
def test_an_encoder_that_computes_something_else_is_refused(encoder_folder, tmp_path, field, value):
    config = shutil.copytree(encoder_folder, tmp_path / "bert") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {field: value}))
    with pytest.raises(CcgError, match=f"{field} is {value}"):
        opened(config.parent, 0)
