"""The optimiser, progress bars and resumable epoch loop that every trainer uses."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
from ml_collections import ConfigDict
from tqdm.auto import tqdm

from ccg.errors import CcgError
from models.runtime.devices import replicate
from training.core.workdir import Workdir, flatten, to_json

State = TypeVar("State")
Item = TypeVar("Item")


def report(message: str) -> None:
    """Prints a line of progress on standard error, above any bars."""
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[Item], name: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a progress bar when standard error is a terminal."""
    return tqdm(items, desc=name, total=total, leave=False, disable=None)


def _schedule(config: ConfigDict, steps: int | None) -> optax.ScalarOrSchedule:
    rate, name = config.learning_rate, config.get("schedule", "constant")
    warmup = round(config.get("warmup", 0.0) * (steps or 0))
    rest = max((steps or 0) - warmup, 1)
    schedules = {
        "constant": optax.constant_schedule(rate),
        "linear": optax.linear_schedule(rate, 0.0, rest),
        "cosine": optax.cosine_decay_schedule(rate, rest),
    }
    if name not in schedules:
        raise CcgError(f"unknown schedule {name!r}; choose from {', '.join(schedules)}")
    assert steps is not None or name == "constant", "a decaying schedule needs the step count"
    rise = optax.linear_schedule(rate / (warmup + 1), rate, warmup)
    return optax.join_schedules([rise, schedules[name]], [warmup]) if warmup else schedules[name]


def make_optimizer(config: ConfigDict, steps: int | None = None) -> optax.GradientTransformation:
    """The optimiser that a config section describes, for a run of `steps` updates.

    The section has `optimizer` (adagrad, adam, adamw or sgd) and `learning_rate`. It may have
    `clip_norm` (0 for none), `l2` (decoupled weight decay under adamw), `momentum` (for sgd),
    `initial_accumulator` (for adagrad), `schedule` (constant, linear or cosine) and `warmup` (a
    fraction of the steps). With `layer_rate`, weights learn at that share of the rate, unless their
    path has one of the names in `tables`.
    """
    rate, l2 = _schedule(config, steps), config.get("l2", 0.0)
    optimizers = {
        "adagrad": optax.adagrad(rate, config.get("initial_accumulator", 0.0)),
        "adam": optax.adam(rate),
        "adamw": optax.adamw(rate, weight_decay=l2),
        "sgd": optax.sgd(rate, momentum=config.get("momentum", 0.0) or None),
    }
    if (name := config.optimizer) not in optimizers:
        raise CcgError(f"unknown optimizer {name!r}; choose from {', '.join(optimizers)}")
    parts = []
    if config.get("clip_norm", 0.0):
        parts.append(optax.clip_by_global_norm(config.clip_norm))
    if l2 and name != "adamw":
        parts.append(optax.add_decayed_weights(l2))
    parts.append(optimizers[name])
    if "layer_rate" in config:

        def scaled(path: Any, change: jax.Array) -> jax.Array:
            names = jax.tree_util.keystr(path, simple=True, separator=".").split(".")
            return change if {*names} & {*config.tables} else config.layer_rate * change

        parts.append(optax.stateless(lambda changes, _: jax.tree.map_with_path(scaled, changes)))
    return optax.chain(*parts)


def _is_key(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def _to_host(state: Any) -> dict[str, np.ndarray]:
    """A copy of a pytree's leaves by position. Orbax cannot store the empty ones."""
    leaves = [jax.random.key_data(x) if _is_key(x) else x for x in jax.tree.leaves(state)]
    return {str(at): np.array(leaf) for at, leaf in enumerate(leaves) if np.size(leaf)}


def _from_host(saved: Mapping[str, np.ndarray], like: State) -> State:
    def restore(array: np.ndarray, old: Any) -> Any:
        if not _is_key(old) and np.shape(old) != array.shape:
            raise CcgError("the checkpoint does not fit this run's network; use a new --workdir")
        if _is_key(old):
            return jax.random.wrap_key_data(jnp.asarray(array))
        if isinstance(old, jax.Array):
            return replicate(jnp.asarray(array))
        return np.array(array) if isinstance(old, np.ndarray) else type(old)(array)

    leaves, structure = jax.tree.flatten(like)
    return jax.tree.unflatten(
        structure,
        [restore(saved[str(at)], x) if str(at) in saved else x for at, x in enumerate(leaves)],
    )


def run_epochs(
    state: State,
    epoch_fn: Callable[[State, int, np.random.Generator], tuple[State, Mapping[str, Any]]],
    *,
    name: str,
    epochs: int,
    seed: int,
    workdir: Workdir,
    folder: Path | None = None,
    keep_best: str | None = None,
) -> tuple[State, list[dict[str, Any]]]:
    """Runs the epochs that are still to do, with a checkpoint after each.

    A killed run resumes to the same result if `epoch_fn` depends only on its arguments.

    Args:
      state: A pytree of arrays and numbers with all that changes: parameters, optimiser state.
      epoch_fn: Takes the state, the epoch (from 0) and a generator that depends only on `seed` and
        the epoch. Returns the next state and the epoch's metrics.
      name: Names the loop's checkpoints, its progress lines and its TensorBoard tags.
      epochs: How many epochs the whole run has.
      seed: The config's seed.
      workdir: Receives the metrics and the checkpoints.
      folder: Another place for the checkpoints, such as a cached stage's folder.
      keep_best: A metric's dotted name. Return the state of the first epoch where it was highest.

    Returns:
      The last or best state, and every epoch's metrics.
    """
    import orbax.checkpoint as ocp  # Slow to import, and only training needs it.

    location = ((folder or workdir.path) / "checkpoints" / name).resolve()
    options = ocp.CheckpointManagerOptions(
        max_to_keep=1, enable_async_checkpointing=False, cleanup_tmp_directories=True
    )
    history: list[dict[str, Any]] = []
    kept: dict[str, dict[str, np.ndarray]] = {}
    with ocp.CheckpointManager(location, options=options) as manager:
        if (done := manager.latest_step()) is not None:
            items = ocp.args.Composite(
                arrays=ocp.args.StandardRestore(), history=ocp.args.JsonRestore()
            )
            try:
                saved = manager.restore(done, args=items)
            except Exception as error:  # Orbax and TensorStore raise many kinds.
                raise CcgError(f"{location} is damaged; delete it to train afresh") from error
            kept, history = saved["arrays"], saved["history"]["epochs"]
            state = _from_host(kept["last"], state)
            report(f"{name}: resuming after epoch {done}")
        for epoch in range(len(history), epochs):
            state, metrics = epoch_fn(state, epoch, np.random.default_rng([seed, epoch]))
            history.append(json.loads(to_json(metrics)))
            kept["last"] = _to_host(state)
            if keep_best and np.argmax([dict(flatten(m))[keep_best] for m in history]) == epoch:
                kept["best"] = kept["last"]
            shown = (
                f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
                for key, value in flatten(history[-1])
            )
            report(f"{name}: epoch {epoch + 1}/{epochs}, {', '.join(shown)}")
            workdir.log(name, epoch + 1, history[-1])
            manager.save(
                epoch + 1,
                args=ocp.args.Composite(
                    arrays=ocp.args.StandardSave(kept),
                    history=ocp.args.JsonSave({"epochs": history}),
                ),
            )
    return (_from_host(kept["best"], state) if "best" in kept else state), history
