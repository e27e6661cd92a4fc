"""Reads and writes text files. Every reader in the project takes its lines from here."""

import contextlib
import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from ccg.errors import CcgError, FormatError

STANDARD_STREAM = "-"


def _open(path: str | os.PathLike) -> IO[str]:
    # Undecodable bytes become surrogates, so that the error can name their line.
    if path == STANDARD_STREAM:
        return open(
            sys.stdin.fileno(), encoding="utf-8-sig", errors="surrogateescape", closefd=False
        )
    opener = gzip.open if os.fspath(path).endswith(".gz") else open
    return opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape")


def read_lines(path: str | os.PathLike) -> Iterator[str]:
    """The lines of a UTF-8 file, lazily and without their line endings.

    A byte-order mark is dropped, a name ending in `.gz` is decompressed, and `-` is standard input.

    Raises:
      FormatError: The file cannot be opened, decompressed or decoded.
    """
    name = "standard input" if path == STANDARD_STREAM else path
    number = 0
    try:
        with _open(path) as file:
            for number, line in enumerate(file, 1):  # noqa: B007 (the handlers report it)
                if not line.isascii():
                    line.encode()
                yield line.removesuffix("\n")
    except UnicodeError:
        raise FormatError("this is not UTF-8 text; save the file as UTF-8", name, number) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"damaged gzip data ({error})", name, number + 1) from None
    except OSError as error:
        raise FormatError(f"cannot read the file ({error.strerror})", name) from None


def write_atomically(path: str | os.PathLike, data: str | bytes) -> None:
    """Writes a file so that an interruption leaves its old content or its new, never a part."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data.encode() if isinstance(data, str) else data)
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise CcgError(f"{path}: cannot write the file ({error.strerror})") from None
