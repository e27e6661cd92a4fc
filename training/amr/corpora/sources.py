"""Where the public AMR files lie: each one's repository, commit, path and SHA-256 hash.

`sources.tsv` has a row for each file. Its first column is the file's name under `CCG_DATA`.
"""

import csv
import functools
from pathlib import Path

from training.core.downloads import Download, github


@functools.cache
def _rows() -> list[list[str]]:
    lines = Path(__file__).with_name("sources.tsv").read_text(encoding="utf-8").splitlines()
    return list(csv.reader(lines[1:], delimiter="\t"))


def pinned(prefix: str) -> list[Download]:
    """The files whose names start with `prefix`.

    >>> [file.name for file in pinned("amr-silver/arguments/")]
    ['amr-silver/arguments/amr.src', 'amr-silver/arguments/amr.tgt']
    """
    return [
        Download(name, github(*place), sha256)
        for name, *place, sha256 in _rows()
        if name.startswith(prefix)
    ]
