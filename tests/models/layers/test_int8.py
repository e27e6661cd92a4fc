import shutil

import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from flax import nnx

from models.layers import int8
from models.layers.adapters import Adapters
from models.layers.encoder import EncoderConfig
from models.layers.pretrained import Pretrained

pytestmark = pytest.mark.skipif(not int8.is_available(), reason="this CPU lacks AVX-512 VNNI")


def error(found, expected):
    return np.std(found - expected) / np.std(expected)


@pytest.mark.parametrize("rows", [1, 6, 13])
def test_a_product_is_close_to_the_exact_one_despite_a_huge_unit(rows):
    rng = np.random.default_rng(rows)
    matrix, bias, x = (rng.standard_normal(s, np.float32) for s in ((192, 384), 192, (rows, 384)))
    x[:, 7], x[0, 128:256], matrix[5] = 20, 0, 0
    found = int8.apply(int8.Linear.of(matrix, bias), x)
    assert error(found, x @ matrix.T + bias) < 0.02


def test_the_layers_agree_with_those_of_jax_and_ignore_the_batch(encoder_folder, tmp_path):
    folder, rng = shutil.copytree(encoder_folder, tmp_path / "bert"), np.random.default_rng(0)
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    for name, array in weights.items():  # Four times as wide, so that a block fits.
        is_table = name.endswith("embeddings.weight")
        shape = [len(array), 4 * array.shape[1]] if is_table else [4 * n for n in array.shape]
        weights[name] = 0.1 * rng.standard_normal(shape, np.float32) + ("Norm.weight" in name)
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    pretrained = Pretrained(EncoderConfig(pretrained=str(folder), adapted_layers=1))
    adapters = Adapters(pretrained.outline, 2, 8, rngs=nnx.Rngs(0))
    for up in adapters.up.values():
        up[...] = jnp.asarray(0.3 * rng.standard_normal(up.shape, np.float32))
    read, upper = pretrained.for_parsing(adapters)
    words = ["the", "farmers", "slept"]
    sentences = [["Anna", "laughed"] * 40, words, ["dog"] * 70, ["."]]
    together = read(sentences)
    assert upper is None
    for sentence, vectors in zip(sentences, together, strict=True):
        np.testing.assert_array_equal(read([sentence])[0], vectors)
    is_word = np.array([[True, True, True, False]])
    expected = adapters.merged(pretrained.upper).read(*pretrained([words]), is_word)
    assert error(together[1], np.asarray(expected, np.float32)) < 0.04
