"""Reads and writes text files. Every reader in the project takes its lines from here."""

import contextlib
import gzip
import os
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from ccg.errors import CcgError, FormatError

STANDARD_STREAM = "-"


def _open(path: str | os.PathLike) -> TextIO:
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


def _status(path: str | os.PathLike, stream: int) -> os.stat_result | None:
    """The status of the regular file behind a path or a standard stream, if there is one."""
    with contextlib.suppress(OSError):
        status = os.stat(stream if path == STANDARD_STREAM else path)
        return status if stat.S_ISREG(status.st_mode) else None
    return None


@contextlib.contextmanager
def open_output(path: str | os.PathLike, *, inputs: Iterable[str]) -> Iterator[TextIO]:
    """Opens a UTF-8 file for writing, unless it is one of `inputs` under any name.

    A name ending in `.gz` is compressed, and `-` is standard output.
    """
    name = "standard output" if path == STANDARD_STREAM else path
    target = _status(path, 1)
    for source in filter(None, (_status(source, 0) for source in inputs)):
        if target and os.path.samestat(source, target):
            raise CcgError(f"{name} is also the input; name another file for the output")
    try:
        if path == STANDARD_STREAM:
            file: TextIO = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
        else:
            opener = gzip.open if os.fspath(path).endswith(".gz") else open
            file = opener(path, "wt", encoding="utf-8")
        with file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CcgError(f"{name}: cannot write the file ({error.strerror})") from None
