"""The allocator's settings, for the modules that do not yet import them from `ccg.cli.process`."""

from ccg.cli.process import release_freed_memory, reuse_freed_memory

__all__ = ["release_freed_memory", "reuse_freed_memory"]
