"""Saves and opens model folders.

A folder holds `model.json` (format version, parser kind, config and each file's SHA-256), text and
JSON assets, and safetensors weights. Nothing in it is executed. Other files may lie beside them, so
a work directory is a model folder too.
"""

import gzip
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
import safetensors.numpy
from flax import nnx
from ml_collections import ConfigDict

from ccg.errors import CcgError
from ccg.textio import write_atomically
from models.runtime.migrations import upgraded

FORMAT_VERSION = 3
MANIFEST = "model.json"

Module = TypeVar("Module", bound=nnx.Module)


def variables(module: nnx.Module) -> dict[str, nnx.Variable]:
    """The module's own variables by dotted path, without its random-number state."""
    return {
        ".".join(map(str, path)): node
        for path, node in nnx.iter_graph(module)
        if isinstance(node, nnx.Variable) and not isinstance(node, nnx.RngState)
    }


def _encode(name: str, content: Any, half_precision: bool) -> bytes:
    if name.endswith(".gz"):
        return gzip.compress(_encode(name.removesuffix(".gz"), content, half_precision), mtime=0)
    if name.endswith(".json"):
        return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()
    if not name.endswith(".safetensors"):
        return content.encode()
    if isinstance(content, nnx.Module):
        content = {key: np.asarray(value[...]) for key, value in variables(content).items()}
        if half_precision:
            content = {
                key: array.astype(np.float16) if array.dtype == np.float32 else array
                for key, array in content.items()
            }
    return safetensors.numpy.save({key: np.asarray(a, order="C") for key, a in content.items()})


def _was_written_here(path: Path) -> bool:
    """Whether a file is one of this package's manifests, or a work directory's config."""
    try:
        content = json.loads(path.read_bytes())
        return "parser" in content and ("seed" in content or "format_version" in content)
    except (OSError, ValueError, TypeError):
        return False


def folder_to_save_in(folder: str | os.PathLike, names: Iterable[str] = ()) -> Path:
    """The folder with `~` expanded, unless saving would replace another program's files there."""
    path = Path(os.path.expanduser(folder))
    mark = path / MANIFEST if (path / MANIFEST).exists() else path / "config.json"
    taken = [name for name in (MANIFEST, *names) if (path / name).exists()]
    if taken and not _was_written_here(mark):
        raise CcgError(f"{path / taken[0]} is not part of a ccg model; save in another folder")
    return path


def save_model(
    folder: str | Path,
    kind: str,
    config: ConfigDict,
    files: Mapping[str, Any],
    *,
    half_precision: bool = False,
) -> None:
    """Writes a model folder. The manifest's hashes keep a half-written model from opening.

    Args:
      folder: Where to write; it is made if needed.
      kind: The parser's kind, as in `models.runtime.loading.KINDS`.
      config: The config that trained the model.
      files: Content by file name: any JSON value for `*.json`, an NNX module or a mapping of arrays
        for `*.safetensors`, otherwise a string. A further `.gz` compresses the file.
      half_precision: Store the modules' float32 weights as float16.
    """
    folder = folder_to_save_in(folder, files)
    encoded = {name: _encode(name, content, half_precision) for name, content in files.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "parser": kind,
        "config": config.to_dict(),
        "files": {name: hashlib.sha256(data).hexdigest() for name, data in encoded.items()},
    }
    described = json.dumps(manifest, indent=1) + "\n"
    if not (folder / MANIFEST).exists():
        write_atomically(
            folder / MANIFEST, described
        )  # It claims the folder, if saving is cut off.
    for name, data in encoded.items():
        write_atomically(folder / name, data)
    write_atomically(folder / MANIFEST, described)


class ModelFolder:
    """An opened model folder. Whatever is missing, changed or of the wrong shape is a `CcgError`.

    Attributes:
      path: The folder.
      kind: The parser's kind.
      config: The locked config that trained the model. Its tuples have become lists.
    """

    def __init__(self, folder: str | Path, kind: str | None = None):
        self.path = Path(folder)
        if not (self.path / MANIFEST).is_file():
            unfinished = (self.path / "config.json").is_file()
            hint = "; if its training was stopped, run it again to finish" if unfinished else ""
            raise CcgError(f"{folder} is not a model folder: it has no {MANIFEST}{hint}")
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            if (version := manifest["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise CcgError(
                    f"{folder} has model format {version}; this version reads 1 to {FORMAT_VERSION}"
                )
            self.kind: str = manifest["parser"]
            self.config = ConfigDict(upgraded(manifest["config"])).lock()
            self._hashes: dict[str, str] = dict(manifest["files"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._damaged(MANIFEST, f"cannot be read ({error!r})") from None
        if kind not in (None, self.kind):
            raise CcgError(f"{folder} holds a model of kind {self.kind}, not {kind}")

    def __contains__(self, name: str) -> bool:
        return name in self._hashes

    def text(self, name: str) -> str:
        """A text asset."""
        return self._read(name).decode()

    def json(self, name: str) -> Any:
        """A JSON asset."""
        return json.loads(self._read(name))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """The arrays of a safetensors file."""
        return safetensors.numpy.load(self._read(name))

    def module(self, name: str, module: Module) -> Module:
        """Fills `module` with saved weights and returns it. It may come from `nnx.eval_shape`."""
        arrays, own = self.arrays(name), variables(module)
        if odd := sorted(arrays.keys() ^ own.keys()):
            raise self._damaged(name, f"and the config's network differ in {', '.join(odd[:3])}")
        for key, variable in own.items():
            found, wanted = arrays[key], variable.get_value()
            if found.shape != wanted.shape:
                raise self._damaged(name, f"gives {key} shape {found.shape}, not {wanted.shape}")
            variable.set_value(jax.device_put(found.astype(wanted.dtype, copy=False)))
        return module

    def _read(self, name: str) -> bytes:
        try:
            data = (self.path / name).read_bytes()
        except OSError as error:
            raise self._damaged(name, f"cannot be read ({error.strerror})") from None
        if hashlib.sha256(data).hexdigest() != self._hashes.get(name):
            raise self._damaged(name, "is not the file that was saved")
        return gzip.decompress(data) if name.endswith(".gz") else data

    def _damaged(self, name: str, problem: str) -> CcgError:
        return CcgError(f"the model in {self.path} is damaged: {name} {problem}")
