"""Keeps the vectors of a pretrained encoder's frozen layers on disk, where runs can share them.

They take 1.5 KB a word, which is too much to hold in memory for a large corpus, and computing them
is much of a run's preparation. So each is computed once, and read through a memory map. A sentence
is found by its tokens: a resumed run, or one with other trees, computes only those that are new.

The store is a folder of parts. A part is an array [rows, H] of its sentences' vectors one after
another, and an index, written last, that gives each sentence's hash and first row.
"""

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path

import jax.numpy as jnp
import numpy as np

from ccg.textio import write_atomically
from models.layers.pretrained import Pretrained
from training.core.loop import progress
from training.core.workdir import digest

_PART = 4096  # Sentences. An interrupted run loses at most one part.


def _key(tokens: Sequence[str]) -> str:
    return hashlib.blake2b(ascii(tuple(tokens)).encode(), digest_size=12).hexdigest()


def _read_part(index: Path, wanted: dict[str, Sequence[str]]) -> dict[str, np.ndarray]:
    starts = {key: at for key, at in json.loads(index.read_bytes()).items() if key in wanted}
    if not starts:
        return {}
    rows = np.asarray(np.load(index.with_suffix(".npy"), mmap_mode="r")).view(jnp.bfloat16)
    return {key: rows[at : at + len(wanted[key]) + 1] for key, at in starts.items()}


def _write_part(folder: Path, keys: Sequence[str], vectors: Sequence[np.ndarray]) -> Path:
    index, starts = folder / f"{digest(keys)}.json", np.cumsum([0, *map(len, vectors)]).tolist()
    np.save(data := io.BytesIO(), np.concatenate(vectors).view(np.uint16))
    write_atomically(index.with_suffix(".npy"), data.getvalue())
    write_atomically(index, json.dumps(dict(zip(keys, starts, strict=False))))
    return index


def stored_vectors(
    sentences: Sequence[Sequence[str]], pretrained: Pretrained, cache: Path
) -> list[np.ndarray]:
    """What `pretrained(sentences)` gives, as read-only views of files under `cache`."""
    folder, keys = cache / f"vectors-{digest(pretrained.identity)}", [*map(_key, sentences)]
    wanted, found = dict(zip(keys, sentences, strict=True)), dict[str, np.ndarray]()
    for index in sorted(folder.glob("[!.]*.json")):
        found |= _read_part(index, wanted)
    missing = [key for key in wanted if key not in found]
    for first in progress(range(0, len(missing), _PART), "encode"):
        part = missing[first : first + _PART]
        found |= _read_part(
            _write_part(folder, part, pretrained([wanted[k] for k in part])), wanted
        )
    return [found[key] for key in keys]
