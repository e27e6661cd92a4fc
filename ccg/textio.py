"""Reads and writes text files. Every reader in the project takes its lines from here."""

import contextlib
import gzip
import itertools
import os
import shutil
import stat
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from ccg.errors import CcgError, FormatError

STANDARD_STREAM = "-"


def _open(path: str | os.PathLike, newline: str | None) -> TextIO:
    # Undecodable bytes become surrogates, so that the error can name their line.
    options: dict = {"encoding": "utf-8-sig", "errors": "surrogateescape", "newline": newline}
    if path == STANDARD_STREAM:
        return open(sys.stdin.fileno(), closefd=False, **options)
    opener = gzip.open if os.fspath(path).endswith(".gz") else open
    return opener(os.path.expanduser(path), "rt", **options)


def read_lines(path: str | os.PathLike, *, endings: bool = False) -> Iterator[str]:
    """The lines of a UTF-8 file, lazily. With `endings`, each keeps its own line ending.

    A byte-order mark is dropped, a name ending in `.gz` is decompressed, and `-` is standard input.

    Raises:
      FormatError: The file cannot be opened, decompressed or decoded.
    """
    name = "standard input" if path == STANDARD_STREAM else path
    number = 0
    try:
        with _open(path, "" if endings else None) as file:
            for number, line in enumerate(file, 1):  # noqa: B007 (the handlers report it)
                if not line.isascii():
                    line.encode()
                yield line if endings else line.removesuffix("\n")
    except UnicodeError:
        raise FormatError("this is not UTF-8 text; save the file as UTF-8", name, number) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"damaged gzip data ({error})", name, number + 1) from None
    except OSError as error:
        raise FormatError(f"cannot read the file ({error.strerror})", name) from None


def write_atomically(path: str | os.PathLike, data: str | bytes) -> None:
    """Writes a file so that an interruption leaves its old content or its new, never a part."""
    path = Path(os.path.expanduser(path))
    partial = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data.encode() if isinstance(data, str) else data)
        partial.replace(path)
    except OSError as error:
        raise CcgError(f"{path}: cannot write the file ({error.strerror})") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _status(path: str | os.PathLike, stream: int) -> os.stat_result | None:
    """The status of the regular file behind a path or a standard stream, if there is one."""
    with contextlib.suppress(OSError):
        status = os.stat(stream if path == STANDARD_STREAM else os.path.expanduser(path))
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def _new_file_beside(target: Path) -> Path:
    """Makes `out.txt.partial`, or `out.txt.partial-2` if that is taken. A `.gz` stays last."""
    packed = ".gz" * target.name.endswith(".gz")
    for number in itertools.count(1):
        mark = f".partial-{number}" if number > 1 else ".partial"
        path = target.with_name(target.name.removesuffix(packed) + mark + packed)
        with contextlib.suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path


def write_output(path: str, pieces: Iterable[str], *, inputs: Iterable[str] = ()) -> None:
    """Writes text as it arrives, unless `path` is one of the `inputs` under any name.

    A name ending in `.gz` is compressed, and `-` is standard output. A file changes only once every
    piece is written. After an error or an interrupt, the finished pieces stay in a file beside it,
    and a note on the exception says where.
    """
    name = "standard output" if path == STANDARD_STREAM else path
    old, shown = _status(path, 1), _status(STANDARD_STREAM, 1)
    for source in filter(None, (_status(source, 0) for source in inputs)):
        if old and os.path.samestat(source, old):
            raise CcgError(f"{name} is also the input; name another file for the output")
    is_standard = path == STANDARD_STREAM or bool(old and shown and os.path.samestat(old, shown))
    path, partial, has_text = os.path.expanduser(path), None, False
    opener: Any = gzip.open if path.endswith(".gz") and not is_standard else open
    try:
        with _writing(name):
            if not is_standard and (old or not os.path.exists(path)):  # Not a pipe or a device.
                partial = _new_file_beside(target := Path(os.path.realpath(path)))
                if old:
                    shutil.copymode(target, partial)  # So a read-only file is refused at once.
            place = os.dup(1) if is_standard else partial or path
            file = opener(place, "wt", encoding="utf-8")
        try:
            for piece in pieces:
                with _writing(name):
                    file.write(piece)
                    file.flush()
                has_text = has_text or bool(piece)
        finally:
            with _writing(name):
                file.close()
        if partial:
            with _writing(name):
                partial.replace(target)
    except BaseException as error:
        if partial and has_text:
            error.add_note(f"{name} is unchanged, and the finished part is in {partial}")
        elif partial:
            partial.unlink()
        raise


@contextlib.contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CcgError(f"{name}: cannot write the file ({error.strerror})") from None
