"""A digest of the source code that makes a cached stage, so that edited code makes a new one."""

import functools
import hashlib
import re
import sys
from pathlib import Path

import ccg

_ROOT = Path(ccg.__file__).parents[1]
_IMPORT = re.compile(r"^from ((?:ccg|models|training)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def source_files(module: str) -> set[Path]:
    """The file of an imported module, and of all of this project's that it imports in turn."""
    files = [Path(name)] if (name := getattr(sys.modules[module], "__file__", None)) else []
    for file in files:
        for package, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
            path = _ROOT.joinpath(*package.split("."))
            options = [path, *(path / name for name in re.findall(r"\w+", names))]
            found = (option.with_suffix(".py") for option in options)
            files += [own for own in found if own not in files and own.is_file()]
    return set(files)


@functools.cache
def code_digest(module: str) -> str:
    """A short hash of a module's `source_files`."""
    texts = sorted(file.read_bytes() for file in source_files(module))
    return hashlib.sha256(b"".join(texts)).hexdigest()[:8]
