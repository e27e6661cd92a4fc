"""Keeps compiled code and derived tables on disk, so that only the first run makes them.

A place is found even where the package and the home folder are read-only.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ccg.errors import CcgError
from ccg.textio import write_atomically

Value = TypeVar("Value")


def _is_writable(folder: Path, mode: int = 0o777) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(mode, parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def cache_folder(name: str) -> Path | None:
    """A folder in the user's cache, or else in the temporary folder; None if neither will do."""
    import tempfile

    import platformdirs

    if _is_writable(folder := platformdirs.user_cache_path("ccg") / name):
        return folder
    with contextlib.suppress(OSError, AttributeError):  # Windows has no user ids.
        own = Path(tempfile.gettempdir(), f"ccg-{os.getuid()}")
        # A cache holds code, so a folder that another user put there is not trusted.
        is_private = _is_writable(own, 0o700) and own.lstat().st_uid == os.getuid()
        if is_private and _is_writable(own / name):
            return own / name
    return None


@functools.cache
def source_digest(path: Path) -> str:
    """A hash of a Python file, or of all those under a folder, for the key of what they make."""
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _entry(name: str, key: object) -> Path | None:
    folder = cache_folder(name)
    return folder and folder / hashlib.sha256(repr(key).encode()).hexdigest()


def recall(name: str, key: object) -> Any:
    """What `keep` saved under a key of this `repr`, or None if that is missing or damaged."""
    with contextlib.suppress(Exception):  # Decompressing checks that the file is whole.
        if path := _entry(name, key):
            return pickle.loads(zlib.decompress(path.read_bytes()))
    return None


def keep(name: str, key: object, value: object) -> None:
    """Saves a value in the cache folder `name`, if it can. A failure only costs time."""
    with contextlib.suppress(CcgError, pickle.PicklingError, AttributeError, TypeError):
        if path := _entry(name, key):
            write_atomically(path, zlib.compress(pickle.dumps(value), 1))


def remembered(key: object, make_fn: Callable[[], Value]) -> Value:
    """The table that `make_fn` made in an earlier run with this key, or else makes now."""
    if (value := recall("tables", key)) is None:
        keep("tables", key, value := make_fn())
    return value


def give_numba_a_cache() -> None:
    """Names a folder for Numba only where it would find none, and so refuse to import our code."""
    if os.environ.get("NUMBA_CACHE_DIR") or _is_writable(Path(__file__).parent / "__pycache__"):
        return
    import platformdirs

    if _is_writable(platformdirs.user_cache_path("numba")):
        return
    if folder := cache_folder("numba"):
        os.environ["NUMBA_CACHE_DIR"] = str(folder)
        if numba := sys.modules.get("numba"):
            numba.config.reload_config()
