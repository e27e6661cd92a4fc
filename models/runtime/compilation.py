"""JAX's persistent compilation cache, so that only the first run of a shape compiles."""

import os

import jax
import platformdirs


def cache_compilations() -> None:
    """Keeps compiled programs in the user's cache folder, unless JAX has been given another.

    `JAX_ENABLE_COMPILATION_CACHE=false` turns the cache off.
    """
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    folder = platformdirs.user_cache_path("ccg") / "jax"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return  # A read-only home costs time and nothing else.
    if os.access(folder, os.W_OK):
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.02)
