import json

import jax
import numpy as np
import pytest
from flax import nnx

from models.layers.dropout import dropout
from models.layers.encoder import UNKNOWN, Encoder, EncoderConfig, Featurizer

TEXT = [["Fruit", "flies", "like", "bananas", "."], ["Time", "flies"]]


def length(word):
    return [str(len(word))]


def test_featurizer_survives_json_and_marks_the_unknown():
    featurizer = Featurizer.fit(TEXT, min_count=2, extra_fn=length)
    restored = Featurizer.from_json(json.loads(json.dumps(featurizer.to_json())), length)
    ids = restored(["flies", "Zoë"])
    assert np.array_equal(ids, featurizer(["flies", "Zoë"]))
    assert ids.shape == (2, 11) and ids[1, 0] == UNKNOWN and ids[1, 1] == 1
    assert (ids[0, 1:] >= featurizer.width).all() and ids.max() < featurizer.num_features


@pytest.mark.parametrize(
    "options", [{"layers": 0}, {"layers": 2}, {"peephole": True, "separate_stacks": True}]
)
def test_padding_and_batch_mates_change_nothing(options):
    featurizer = Featurizer.fit(TEXT, min_count=1)
    encoder = Encoder(featurizer, EncoderConfig(hidden_size=4, **options), rngs=nnx.Rngs(0))
    encode = jax.jit(lambda ids: encoder(ids))
    alone, padded = encode(featurizer.batch(TEXT[1:])), encode(featurizer.batch(TEXT, 7, 3))
    assert padded.shape == (3, 7, encoder.output_size)
    np.testing.assert_allclose(padded[1, :2], alone[0], atol=1e-6)
    assert not padded[1, 2:].any() and not padded[2].any()


def test_dropout_keeps_the_mean_and_needs_a_key():
    ones = np.ones((301, 99), np.float32)
    dropped = dropout(ones, 0.25, jax.random.key(0))
    assert float((dropped == 0).mean()) == pytest.approx(0.25, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.02)
    assert dropout(ones, 0.25, None) is ones


def test_sentences_in_one_row_do_not_see_each_other():
    featurizer = Featurizer.fit(TEXT, min_count=1)
    encoder = Encoder(featurizer, EncoderConfig(hidden_size=4, layers=1), rngs=nnx.Rngs(0))
    encoder.cells[0].initial[...] += 0.5
    encode, ids = jax.jit(lambda ids: encoder(ids)), featurizer.batch(TEXT, 6)
    np.testing.assert_allclose(encode(ids.reshape(1, 12, -1))[0, 6:], encode(ids)[1], atol=1e-6)
