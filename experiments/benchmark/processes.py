"""Runs the command, or a function, in a new process, and says what that cost."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Run(NamedTuple):
    """One run of the command, from its start to its exit.

    Attributes:
      seconds: By the clock.
      cpu_seconds: User and system time, with that of its workers.
      megabytes: The peak memory of its largest process.
      output: What it wrote, in the pieces that were read.
      memory: Its main process's MB after each of those pieces.
    """

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: list[bytes]
    memory: list[float]

    @property
    def text(self) -> str:
        return b"".join(self.output).decode()


def _megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def _with_memory(function: Callable, *arguments: Any) -> tuple[Any, float]:
    return function(*arguments), _megabytes(resource.getrusage(resource.RUSAGE_SELF))


def apart(function: Callable, *arguments: Any) -> tuple[Any, float]:
    """A function's result in a new process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_memory, function, *arguments).result()


def command(
    arguments: Sequence[str], lines: Iterable[str] = (), checkout: Path | None = None, **env: str
) -> Run:
    """Runs the command on some lines. A `checkout` is the folder of another version to run."""
    words = [sys.executable, *([str(checkout / "main.py")] if checkout else ["-m", "ccg"])]
    words += arguments
    env = {**os.environ, **env, **({"PYTHONPATH": str(checkout)} if checkout else {})}
    output, memory = [], []
    with tempfile.TemporaryFile() as given:
        given.writelines(f"{line}\n".encode() for line in lines)
        given.seek(0)
        began = time.perf_counter()
        with subprocess.Popen(words, stdin=given, stdout=subprocess.PIPE, env=env) as process:
            assert process.stdout is not None
            watched = psutil.Process(process.pid)
            while piece := process.stdout.read(1 << 20):
                output.append(piece)
                memory.append(watched.memory_info().rss / (1 << 20))
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(words)} failed")
    seconds = time.perf_counter() - began
    return Run(seconds, usage.ru_utime + usage.ru_stime, _megabytes(usage), output, memory)
