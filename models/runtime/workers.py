"""Parses a long input in several processes, so that the host's work is not held to one core.

Without such workers, two batches overlap in threads. The cores then go on with one while the other
is tokenized, written out or held up by a hard sentence.
"""

import collections
import concurrent.futures as futures
import contextlib
import os
import pickle
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import loky
import psutil

from ccg.cli.process import loading_a_model, release_freed_memory
from ccg.streaming import BatchWriter, Line
from models.runtime.calls import in_background

LOCAL_LINES = 8192  # Starting the workers takes about as long as parsing this many lines.
MIN_LINES = 256  # A smaller batch, as when input is typed, is parsed here.
OVERLAP = 2  # Batches at a time in one process.
MAX_WORKERS = 16  # By default.
HOST_BYTES, DEVICE_BYTES = 2 << 30, 1 << 30  # The memory that a worker is expected to need.
_ENVIRONMENT = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # The workers share a GPU.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # Or a worker would be restarted as it compiles.
}

_writer: BatchWriter  # In a worker.


def default_workers() -> int:
    """One process for each core that this one may use, as far as the free memory allows.

    Threads already fill two or three cores, and a TPU belongs to one process.
    """
    cores, backend = loky.cpu_count(), jax.default_backend()
    if backend == "tpu" or (backend == "cpu" and cores < 4):
        return 1
    limits = [cores, MAX_WORKERS, psutil.virtual_memory().available // HOST_BYTES]
    if backend != "cpu":
        # This process may hold its whole limit, which is three times what it leaves.
        held = sum((own.memory_stats() or {}).get("bytes_limit", 0) for own in jax.local_devices())
        limits.append(held // 3 // DEVICE_BYTES)
    return max(min(limits), 1)


def _take_share(number: int, count: int) -> None:
    """Keeps a new process, one of `count`, to its own cores and to one device."""
    if hasattr(os, "sched_setaffinity") and (own := sorted(os.sched_getaffinity(0))[number::count]):
        os.sched_setaffinity(0, own)  # XLA starts a thread for each core that it may use.
    devices = jax.local_devices()
    jax.config.update("jax_default_device", devices[number % len(devices)])


def _start(pickled: bytes, numbers: Any, count: int, parent: int) -> None:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    global _writer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers an interrupt.
    threading.Thread(target=follow_parent, daemon=True).start()
    _take_share(numbers.get(), count)
    with loading_a_model():
        _writer = pickle.loads(pickled)


def _write(batch: list[Line]) -> list[Any]:
    release_freed_memory()
    return _writer.all_or_none(batch)


def _pool(writer: BatchWriter, count: int) -> loky.ProcessPoolExecutor:
    """New processes, since JAX's threads do not survive a fork. None runs the caller's script."""
    numbers = loky.backend.get_context("loky").SimpleQueue()
    for number in range(count):
        numbers.put(number)
    inputs = pickle.dumps(writer), numbers, count, os.getpid()
    return loky.ProcessPoolExecutor(count, initializer=_start, initargs=inputs, env=_ENVIRONMENT)


def in_processes(
    writer: BatchWriter, batches: Iterable[list[Line]], workers: int | None = None
) -> Iterator[list[Any]]:
    """Each batch's results, in order. This process parses any on which a worker fails or dies."""
    count, pool = workers or default_workers(), None
    pending: collections.deque[tuple[list[Line], futures.Future | None]] = collections.deque()

    def finish(leaving: int) -> Iterator[list[Any]]:
        while len(pending) > leaving:
            batch, future = pending.popleft()
            yield writer(batch) if future is None or future.exception() else future.result()

    with contextlib.ExitStack() as cleanup:
        remaining, start_here = iter(batches), cleanup.enter_context(in_background(OVERLAP))
        while True:
            try:
                batch, future = next(remaining), None
            except Exception as end:  # An error in reading is raised after the lines before it.
                yield from finish(0)
                if isinstance(end, StopIteration):
                    return
                raise
            if count > 1 and len(batch) >= MIN_LINES and batch[0][0] > LOCAL_LINES:
                if pool is None:
                    pool = _pool(writer, count)
                    cleanup.callback(pool.shutdown, kill_workers=True)
                with contextlib.suppress(futures.BrokenExecutor):
                    future = pool.submit(_write, batch)
            elif count == 1 and len(batch) >= MIN_LINES:
                future = start_here(writer.all_or_none, batch)
            pending.append((batch, future))
            yield from finish((2 * count if count > 1 else OVERLAP) if future else 0)
