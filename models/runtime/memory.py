"""Tells glibc's allocator what to do with freed memory. Elsewhere these do nothing."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # Of mallopt.
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory() -> None:
    """Keeps each step's buffers in a process that only trains. Call it before JAX starts.

    Mapping them afresh for every step takes a fifth of the time of training on a CPU.
    """
    if _GLIBC:
        for option, value in (_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, 1 << 30):
            _GLIBC.mallopt(option, value)


def release_freed_memory() -> None:
    """Returns the holes in every thread's heap to the system."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
