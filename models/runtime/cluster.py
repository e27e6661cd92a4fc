"""Parses on a Ray cluster with Ray Data, which is an optional dependency.

Each worker is an actor with a copy of the parser. Ray restarts one that dies and repeats its batch.
"""

import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ccg.cli.process import loading_a_model
from ccg.errors import CcgError
from ccg.inputs import as_input
from ccg.streaming import BatchWriter, Line

LOCAL = "local"  # The address that starts a cluster on this machine.
BLOCK_LINES = 2048
_PICKLED = "_ccg_input"  # The column in which the command sends whole `Input`s.


def _import_ray() -> Any:
    try:
        import ray.data
    except ImportError:
        raise CcgError('parsing on a cluster needs Ray: pip install ".[ray]"') from None
    return ray


class _Actor:
    def __init__(self, pickled_writer: bytes):
        with loading_a_model():
            self.writer = pickle.loads(pickled_writer)

    def __call__(self, block: Mapping[str, np.ndarray]) -> dict[str, Any]:
        texts = map(pickle.loads, block[_PICKLED]) if _PICKLED in block else block["text"].tolist()
        pairs = zip(block["line"].tolist(), texts, strict=True)
        lines = [(number, as_input(text or "", number)) for number, text in pairs]
        return {**block, "output": np.array(self.writer(lines), object)}


def _mapped(writer: BatchWriter, dataset: Any, workers: int | None) -> Any:
    ray = _import_ray()
    resources = ray.cluster_resources()
    cores, gpus = int(resources.get("CPU", 1)), resources.get("GPU", 0)
    count = workers or cores
    return dataset.map_batches(
        _Actor,
        fn_constructor_args=(ray.cloudpickle.dumps(writer),),
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=count),
        batch_size=BLOCK_LINES,
        num_cpus=0.5,  # The rest is left for reading and sorting, which Ray runs beside the actors.
        num_gpus=1 / -(-count // gpus) if gpus else 0,
        runtime_env={"env_vars": {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}},
    )


def parse_dataset(writer: BatchWriter, dataset: Any, workers: int | None = None) -> Any:
    """Adds the column `output` to a dataset with `line` and `text`, and sorts it by `line`."""
    return _mapped(writer, dataset, workers).sort("line")


def on_cluster(
    writer: BatchWriter, batches: Iterable[list[Line]], address: str, workers: int | None = None
) -> Iterator[list[str]]:
    """The results of the batches, in order, from the cluster at an address.

    The input is read whole into Ray's object store, which spills to disk.
    """
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = _import_ray()
    import pyarrow

    options = {"include_dashboard": False} if address == LOCAL else {}
    try:
        with contextlib.redirect_stdout(sys.stderr):
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    except (ConnectionError, ValueError) as error:
        raise CcgError(f"cannot reach the Ray cluster at {address} ({error})") from None
    try:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        blocks, unreadable = [], None
        try:
            for batch in filter(None, batches):
                rows = [{"line": n, _PICKLED: pickle.dumps(given)} for n, given in batch]
                blocks.append(ray.put(pyarrow.Table.from_pylist(rows)))
        except CcgError as error:  # It is raised after the lines before it.
            unreadable = error
        if blocks:
            parsed = _mapped(writer, ray.data.from_arrow_refs(blocks), workers)
            for block in parsed.iter_batches(batch_size=None):
                yield list(block["output"])
        if unreadable:
            raise unreadable
    finally:
        ray.shutdown()
