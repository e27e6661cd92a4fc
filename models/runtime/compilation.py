"""Jitted functions whose programs are kept on disk, so that only the first run of a shape compiles.

JAX's own cache is a setting of the whole process, which a library may not change, and it finds a
program only after tracing the function again. Here a call is looked up by its arguments' types and
the package's source. If that fails, the function is traced, and looked up by its traced code.

Where the user has given JAX's cache a folder, or has forbidden it, `program` is just `jax.jit`.
"""

import contextlib
import functools
import hashlib
import io
import math
import os
import pickle
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import flax
import jax
from jax._src.config import persistent_cache_min_compile_time_secs
from jax.experimental import serialize_executable

from ccg import caches
from models.runtime.calls import give_way

_SOURCES = Path(caches.__file__).parent, Path(__file__).parents[1]  # `ccg` and `models`.


@functools.cache
def _toolchain() -> tuple:
    """All that a program depends on, but for its own code."""
    from llvmlite.binding import get_host_cpu_features

    device = jax.devices()[0]
    machine = device.device_kind, device.client.platform_version, get_host_cpu_features().flatten()
    return machine, jax.__version__, jax.lib.__version__, os.environ.get("XLA_FLAGS")


class _Describer(pickle.Pickler):
    """Writes equal values as equal bytes in every process. They are never read back."""

    def __init__(self, file: io.BytesIO):
        super().__init__(file)
        self.fast = True  # Its memo would tell equal objects from identical ones.

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) or "_hash" not in getattr(value, "__dict__", ()):
            return NotImplemented
        return type(value), (), vars(value) | {"_hash": 0}  # Hashes differ between processes.


def _call_key(function: Callable, arguments: tuple) -> tuple | None:
    """All that decides what tracing gives, or None if some of that lies outside the package."""
    code = getattr(function, "__code__", None)
    if code is None or code.co_freevars or _SOURCES[1] not in Path(code.co_filename).parents:
        return None
    described = io.BytesIO()
    try:
        _Describer(described).dump(arguments)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return None
    source = function.__module__, code.co_firstlineno, *map(caches.source_digest, _SOURCES)
    return _toolchain(), flax.__version__, jax.config.values, source, described.getvalue()


def _load(key: tuple, leaves: tuple, out_tree: Any) -> jax.stages.Compiled | None:
    with contextlib.suppress(Exception):
        saved, in_tree = caches.recall("programs", key), jax.tree.structure((leaves, {}))
        return saved and serialize_executable.deserialize_and_load(saved, in_tree, out_tree)
    return None


def _compile(jitted: Any, leaves: tuple, call_key: tuple | None) -> jax.stages.Compiled:
    """The program from the disk. One that is missing or damaged is compiled and saved."""
    if call_key and (known := caches.recall("calls", call_key)):
        key, out_tree = known
        if compiled := _load(key, leaves, out_tree):
            return compiled
    lowered = jitted.lower(*leaves)
    code = str(lowered.args_info) + lowered.as_text()
    key = _toolchain(), hashlib.sha256(code.encode()).hexdigest()
    if (compiled := _load(key, leaves, lowered.out_tree)) is None:
        # A program that came back from JAX's cache would be saved without its code.
        with persistent_cache_min_compile_time_secs(math.inf):
            compiled = lowered.compile()
        with contextlib.suppress(ValueError, NotImplementedError):
            caches.keep("programs", key, serialize_executable.serialize(compiled)[0])
    if call_key:
        caches.keep("calls", call_key, (key, lowered.out_tree))
    return compiled


def program(
    function: Callable, static_argnames: Sequence[str] = (), donate_argnums: Sequence[int] = ()
) -> Callable:
    """Like `jax.jit`. Pass the static arguments by keyword, and the others by position."""
    jit = functools.partial(jax.jit, donate_argnums=donate_argnums)
    jitted, lock = jit(function, static_argnames=static_argnames), threading.Lock()
    compiled: dict[Any, jax.stages.Compiled] = {}

    @functools.wraps(function)
    def call(*args: Any, **static: Any) -> Any:
        give_way()
        if not _keeps_own_programs():
            return jitted(*args, **static)
        leaves, trees = zip(*map(jax.tree.flatten, args), strict=True)
        types = tuple([_type_of(leaf) for own in leaves for leaf in own])
        if (found := compiled.get(key := (trees, types, *static.items()))) is None:
            if jax.core.Tracer in types:  # It is being called inside another jitted function.
                return jitted(*args, **static)
            flat = jit(lambda *own: function(*map(jax.tree.unflatten, trees, own), **static))
            with lock:
                found = compiled.get(key) or _compile(flat, leaves, _call_key(function, key))
                compiled[key] = found
        return found(*leaves)

    return call


def _type_of(leaf: Any) -> Any:
    if isinstance(leaf, jax.core.Tracer):
        return jax.core.Tracer
    return (leaf.shape, leaf.dtype) if hasattr(leaf, "shape") else type(leaf)


@functools.cache
def _is_users(folder: str | None) -> bool:
    return bool(folder) and folder != str(caches.cache_folder("jax"))


def _keeps_own_programs() -> bool:
    """Whether a cache is allowed, the user named none, and all the arrays are on one device."""
    config: Any = jax.config
    is_ours = config.jax_enable_compilation_cache and not _is_users(
        config.jax_compilation_cache_dir
    )
    return is_ours and jax.device_count() == 1
