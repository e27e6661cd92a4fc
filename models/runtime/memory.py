"""The allocator's settings, for the modules that do not yet import them from `ccg.cli.process`."""

from ccg.cli.process import reuse_freed_memory

__all__ = ["reuse_freed_memory"]
