"""A digest of the source code that makes a cached stage, so that edited code makes a new one."""

import functools
import hashlib
import re
import sys
from pathlib import Path

import ccg

# The folders that hold the packages. The wheel moves all but `ccg` under it, and rewrites imports.
_CCG, _OTHERS = Path(ccg.__file__).parents[1], Path(__file__).parents[2]
_MOVED = re.compile(r"(?<=from )ccg\.(?=(?:configs|models|training)\b)")
_IMPORT = re.compile(r"^from ((?:ccg|models|training)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _source(file: Path) -> str:
    """A file's text, which is the same in a checkout and in its wheel."""
    return _MOVED.sub("", file.read_text(encoding="utf-8"))


def source_files(module: str) -> set[Path]:
    """The file of an imported module, and of all of this project's that it imports in turn."""
    files = [Path(name)] if (name := getattr(sys.modules[module], "__file__", None)) else []
    for file in files:
        for package, names in _IMPORT.findall(_source(file)):
            path = (_CCG if package.startswith("ccg") else _OTHERS).joinpath(*package.split("."))
            options = [path, *(path / name for name in re.findall(r"\w+", names))]
            found = (option.with_suffix(".py") for option in options)
            files += [own for own in found if own not in files and own.is_file()]
    return set(files)


@functools.cache
def code_digest(module: str) -> str:
    """A short hash of a module's `source_files`."""
    texts = sorted(map(_source, source_files(module)))
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:8]
