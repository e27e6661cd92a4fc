import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from ml_collections import ConfigDict

from ccg.errors import CcgError
from training.core.loop import make_optimizer, run_epochs
from training.core.workdir import Workdir


def train(path, stop=None, keep_best=None):
    optimizer = make_optimizer(ConfigDict({"optimizer": "adam", "learning_rate": 0.1}))

    def epoch_fn(state, epoch, rng):
        if epoch == stop:
            raise KeyboardInterrupt
        key, used = jax.random.split(state["key"])
        noise = rng.normal(size=3) + jax.random.normal(used, (3,))
        updates, moments = optimizer.update(noise, state["moments"])
        state = state | {"key": key, "moments": moments, "weights": state["weights"] + updates}
        return state | {"count": epoch + 1}, {"dev": {"score": np.float32(-abs(epoch - 1))}}

    weights = jnp.zeros(3)
    state = {"weights": weights, "moments": optimizer.init(weights), "key": jax.random.key(0)}
    state |= {"count": 0, "empty": np.zeros(0)}
    workdir = Workdir(path, ConfigDict({"seed": 1}))
    return run_epochs(
        state, epoch_fn, name="toy", epochs=4, seed=1, workdir=workdir, keep_best=keep_best
    )


@pytest.mark.parametrize(("keep_best", "count"), [(None, 4), ("dev.score", 2)])
def test_a_stopped_run_resumes_to_the_same_result(tmp_path, keep_best, count):
    unbroken, history = train(tmp_path / "unbroken", keep_best=keep_best)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", stop=3, keep_best=keep_best)
    resumed, resumed_history = train(tmp_path / "broken", stop=0, keep_best=keep_best)
    np.testing.assert_array_equal(resumed["weights"], unbroken["weights"])
    assert resumed["count"] == unbroken["count"] == count
    assert resumed_history == history


@pytest.mark.parametrize("name", ["adagrad", "adam", "adamw", "sgd"])
def test_optimizers_descend(name):
    config = {"optimizer": name, "learning_rate": 0.3, "clip_norm": 5.0, "l2": 1e-4}
    optimizer = make_optimizer(ConfigDict(config | {"schedule": "cosine", "warmup": 0.1}), 40)
    weights = jnp.array([1.0, 0.0])
    moments, update = optimizer.init(weights), jax.jit(optimizer.update)
    for _ in range(40):
        updates, moments = update(2 * weights, moments, weights)
        weights = optax.apply_updates(weights, updates)
    assert abs(weights).max() < 0.2


def test_unknown_optimizer():
    with pytest.raises(CcgError, match="choose from adagrad"):
        make_optimizer(ConfigDict({"optimizer": "adom", "learning_rate": 0.1}))


def test_layers_may_learn_more_slowly_than_tables():
    section = ConfigDict({"optimizer": "sgd", "learning_rate": 1.0, "layer_rate": 0.25})
    section.tables, gradients = (
        ("words",),
        {"encoder": {"words": jnp.ones(()), "cells": jnp.ones(())}},
    )
    optimizer = make_optimizer(section)
    changes, _ = optimizer.update(gradients, optimizer.init(gradients))
    assert changes == {"encoder": {"words": -1.0, "cells": -0.25}}
