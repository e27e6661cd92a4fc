import numpy as np
import pytest

from ccg import caches
from models.layers.lstm import sigmoid
from models.runtime import compilation


def test_a_kept_program_is_traced_again_only_for_new_source_or_shapes(monkeypatch):
    monkeypatch.setattr(compilation, "_keeps_own_programs", lambda: True)
    traced, tanh = [], compilation.jax.numpy.tanh
    monkeypatch.setattr(compilation.jax.numpy, "tanh", lambda x: traced.append(x) or tanh(x))

    def traces(size):
        traced.clear()
        found = compilation.program(sigmoid)(np.zeros(size, np.float32))
        assert found.tolist() == [0.5] * size
        return len(traced)

    assert [traces(2), traces(2), traces(3)] == [1, 0, 1]
    monkeypatch.setattr(caches, "source_digest", lambda _: "edited")
    assert [traces(2), traces(2)] == [1, 0]


def test_a_table_is_made_once_and_again_if_its_file_is_damaged(monkeypatch, tmp_path):
    monkeypatch.setattr(caches, "cache_folder", lambda _: tmp_path)
    assert caches.remembered("key", lambda: 1) == caches.remembered("key", pytest.fail) == 1
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-2])
    assert caches.remembered("key", lambda: 2) == caches.remembered("key", pytest.fail) == 2
