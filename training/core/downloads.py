"""Finds public data files: in the folder that `CCG_DATA` names, or by a pinned download."""

import gzip
import hashlib
import os
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

from ccg.errors import CcgError


class Download(NamedTuple):
    """A public file.

    Attributes:
      name: Its path under `CCG_DATA`, without `.gz`.
      url: Where it lies at a fixed commit.
      sha256: The hash of the file at `url`; empty if its reader checks what it reads instead.
    """

    name: str
    url: str
    sha256: str


def github(repository: str, commit: str, path: str) -> str:
    """The address of a file at a commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{path}"


def find_local(name: str) -> Path | None:
    """The file `name`, or `name`.gz, under `CCG_DATA`; None if there is no such file or folder."""
    if not (root := os.environ.get("CCG_DATA")):
        return None
    return next((p for p in (Path(root, name), Path(root, f"{name}.gz")) if p.is_file()), None)


def fetch(file: Download) -> Path:
    """The file's path, with its hash checked. It may end in `.gz`, which `read_lines` handles.

    With `CCG_DATA` set, nothing is downloaded. Otherwise the file is downloaded once, into the
    user's cache folder.
    """
    if root := os.environ.get("CCG_DATA"):
        if (path := find_local(file.name)) is None:
            raise CcgError(f"CCG_DATA is {root}, which has no {file.name}; get it from {file.url}")
        if file.sha256 and _sha256(path) != file.sha256:
            raise CcgError(f"{path} has the wrong SHA-256 hash; get it again from {file.url}")
        return path

    import pooch

    target = pooch.os_cache("ccg") / "data" / file.name
    try:
        pooch.retrieve(
            file.url,
            file.sha256 or None,
            target.name,
            target.parent,
            progressbar=sys.stderr.isatty(),
        )
    except ValueError:
        raise CcgError(f"the download of {file.url} has the wrong SHA-256 hash") from None
    except OSError as error:
        raise CcgError(
            f"cannot download {file.url} ({type(error).__name__}); check the connection, or save "
            f"it as {file.name} in a folder and set CCG_DATA to that folder"
        ) from None
    return target


def _sha256(path: Path) -> str | None:
    data = path.read_bytes()
    try:
        return hashlib.sha256(gzip.decompress(data) if path.suffix == ".gz" else data).hexdigest()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return None
