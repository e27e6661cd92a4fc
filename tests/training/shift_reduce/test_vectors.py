import jax.numpy as jnp
import numpy as np

from training.shift_reduce.vectors import stored_vectors


class Encoder:
    """Gives each word its length, and notes the sentences that it is asked for."""

    def __init__(self, identity):
        self.identity, self.asked = identity, []

    def __call__(self, sentences):
        self.asked += sentences
        return [np.array([[len(w)] for w in (*own, "")], jnp.bfloat16) for own in sentences]


def test_only_new_sentences_are_encoded_unless_the_encoder_differs(tmp_path):
    old, new, encoder = ("a", "boy"), ("sleeps",), Encoder("one")
    stored_vectors([old, old], encoder, tmp_path)
    found = stored_vectors([new, old], encoder, tmp_path)
    assert encoder.asked == [old, new]
    assert [own.ravel().tolist() for own in found] == [[6, 0], [1, 3, 0]]
    assert found[0].dtype == jnp.bfloat16
    stored_vectors([old], other := Encoder("two"), tmp_path)
    assert other.asked == [old]
