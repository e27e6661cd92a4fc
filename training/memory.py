"""Tunes the allocator of a process that only trains."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # Of glibc's mallopt.


def reuse_freed_memory() -> None:
    """Stops glibc from returning each step's buffers to the system. Call it before JAX starts.

    Mapping them afresh for every step takes a fifth of the time of training on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in (_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, 1 << 30):
            ctypes.CDLL(None).mallopt(option, value)
