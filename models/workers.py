"""Parses a long input in several processes, so that the host's work is not held to one core."""

import concurrent.futures as futures
import multiprocessing
import os
import pickle
import queue
import signal
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from ccg.streaming import BatchWriter, Line
from models.devices import default_workers, take_share

LOCAL_LINES = 8192  # Starting the workers takes about as long as parsing this many lines.
MIN_LINES = 256  # A smaller batch, as when input is typed, is parsed here.

_writer: BatchWriter  # In a worker.


def _start(pickled: bytes, started: Any, count: int) -> None:
    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    global _writer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers an interrupt.
    threading.Thread(target=follow_parent, daemon=True).start()
    with started.get_lock():
        number, started.value = started.value, started.value + 1
    take_share(number, count)
    _writer = pickle.loads(pickled)


def _write(batch: list[Line]) -> str:
    return _writer(batch)


def in_processes(
    writer: BatchWriter, batches: Iterable[list[Line]], workers: int | None = None
) -> Iterator[str]:
    """The text of each batch, in order. If a worker dies, this process parses the rest."""
    count = workers or default_workers()
    if count == 1:
        yield from map(writer, batches)
        return
    pending: queue.Queue[Any] = queue.Queue(2 * count)
    pools: list[futures.Executor] = []

    def submit(batch: list[Line]) -> futures.Future | None:
        if len(batch) < MIN_LINES or batch[0][0] <= LOCAL_LINES:
            return None
        if not pools:
            context = multiprocessing.get_context("spawn")  # JAX's threads do not survive a fork.
            inputs = pickle.dumps(writer), context.Value("i"), count
            pools.append(futures.ProcessPoolExecutor(count, context, _start, inputs))
        try:
            return pools[0].submit(_write, batch)
        except futures.BrokenExecutor:
            return None

    def feed() -> None:
        try:
            for batch in batches:
                pending.put((batch, submit(batch)))
            pending.put(None)
        except Exception as error:  # It is raised after the lines before it.
            pending.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (item := pending.get()) is not None:
            if isinstance(item, Exception):
                raise item
            batch, future = item
            is_lost = future is None or isinstance(future.exception(), futures.BrokenExecutor)
            yield writer(batch) if is_lost else future.result()
    finally:
        for pool in pools:
            pool.shutdown(cancel_futures=True)
