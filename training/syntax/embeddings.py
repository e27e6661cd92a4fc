"""Reads word vectors from a text file, as Turian's, GloVe's and word2vec's are written."""

from os import PathLike

import numpy as np

from ccg.errors import FormatError
from ccg.textio import read_lines

MAX_WORDS = 100_000  # Such files list the commonest words first.


def read_embeddings(path: str | PathLike, size: int) -> dict[str, np.ndarray]:
    """The vector [size] of each lower-cased word. A word's first line wins."""
    vectors: dict[str, np.ndarray] = {}
    for number, line in enumerate(read_lines(path), 1):
        word, *values = line.rstrip().split(" ")
        if not word or (number == 1 and len(values) == 1 and word.isdigit()):
            continue  # A blank line, or word2vec's header.
        if len(values) != size:
            reason = f"a vector has {len(values)} numbers, but the config's word_size is {size}"
            raise FormatError(reason, path, number)
        try:
            vector = np.array(values, np.float32)
        except ValueError:
            vector = np.array([np.nan])
        if not np.isfinite(vector).all():
            raise FormatError("a vector holds something that is not a number", path, number)
        vectors.setdefault(word.lower(), vector)
        if len(vectors) == MAX_WORDS:
            break
    if not vectors:
        raise FormatError("there is no word vector to read", path)
    return vectors
