"""Settings for a whole process that runs nothing else: the command, a worker or an experiment.

The library never calls these, because the process belongs to the program that imports it.
"""

import contextlib
import ctypes
import gc
import importlib
import os
import platform
import re
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ccg.caches import cache_folder

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # Of glibc's mallopt.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_NEW_OBJECTS = 500_000  # More than a batch of sentences makes.
# These libraries import others, if they are installed, for features that parsing does not use.
_EAGER = "lemminflect", "flax.nnx", "numba.np.arraymath", "numba.core.typing.cffi_utils"
_UNUSED = "spacy", "IPython", "scipy.linalg", "cffi"
_DAMAGED = re.compile(r"Error reading persistent compilation cache entry for '([\w.-]+)'")


def cache_compilations() -> None:
    """Turns on JAX's compilation cache, in the user's cache folder unless JAX was given another.

    `JAX_ENABLE_COMPILATION_CACHE=false` turns the cache off.
    """
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None and (folder := cache_folder("jax")):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.02)
    show = warnings.showwarning

    # JAX warns of a damaged entry and compiles again, but saves that only if the file is gone.
    def mend(message: Any, *rest: Any) -> None:
        if not (damaged := _DAMAGED.match(str(message))):
            return show(message, *rest)
        for path in Path(jax.config.values["jax_compilation_cache_dir"]).glob(f"{damaged[1]}-*"):
            with contextlib.suppress(OSError):
                try:
                    zlib.decompress(path.read_bytes())  # The warning names several files.
                except zlib.error:
                    path.unlink()

    warnings.filterwarnings("always", _DAMAGED.pattern)
    warnings.showwarning = mend  # type: ignore[assignment]


class _HidesUnused:
    """An import hook under which the `_UNUSED` libraries seem not to be installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(name=name)


def _import_lightly() -> None:
    """Imports the `_EAGER` libraries without the `_UNUSED` ones, which saves over half a second."""
    sys.meta_path.insert(0, hook := _HidesUnused())
    try:
        for name in _EAGER:
            with contextlib.suppress(ImportError):  # It is then imported as usual, when needed.
                importlib.import_module(name)
    finally:
        sys.meta_path.remove(hook)


@contextlib.contextmanager
def loading_a_model() -> Iterator[None]:
    """Prepares the process to parse with the model that is loaded inside this block.

    Parsing makes many objects and few cycles, so Python's cycle collector is made to run seldom,
    and to skip the model.
    """
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Workers share the GPU.
    gc.disable()
    try:
        cache_compilations()
        _import_lightly()
        yield
        gc.freeze()
        gc.set_threshold(_NEW_OBJECTS)
    finally:
        gc.enable()


def reuse_freed_memory() -> None:
    """Keeps each step's buffers in a process that only trains. Call it before JAX starts.

    Mapping them afresh for every step takes a fifth of the time of training on a CPU.
    """
    if _GLIBC:
        for option, value in (_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, 1 << 30):
            _GLIBC.mallopt(option, value)


def release_freed_memory() -> None:
    """Returns to the system the holes that charts of every size leave in each thread's heap."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def releasing_memory(pieces: Iterable[str]) -> Iterator[str]:
    """The pieces of an output. Memory is released after each that a large batch gave."""
    for piece in pieces:
        yield piece
        if len(piece) > 50_000:
            release_freed_memory()
