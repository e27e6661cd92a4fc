"""Finds a place for compiled code, even where the package and the home folder are read-only."""

import contextlib
import os
import sys
from pathlib import Path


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
