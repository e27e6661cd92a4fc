"""Sentences with the distributions that a tagger should learn, from a treebank or a teacher.

A word has three labels: its supertag, its part of speech, and the offset of its head word. Each
label keeps its K likeliest values, so a treebank's labels and a teacher's share one format.

Shapes: T words of a sentence, N words end to end, K values of a label.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from ccg.categories import Category
from ccg.textio import write_atomically
from models.astar.tagger import Tagger
from models.layers.batching import ROW
from models.layers.biaffine import REACH
from training.syntax.corpora import Example
from training.syntax.substitution import Substitution
from training.syntax.tagger import MASK, Labelled, labelled_pieces

KEPT = 4  # K.
TAG, POS, HEAD = range(3)

Words = Sequence[str]
# Some sentences' numbers, and their words' log probabilities [N, values] of each label.
Scores = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Lesson(NamedTuple):
    """A sentence with its labels' `values`, int16 [T, 3, K], and their probabilities."""

    words: Words
    values: np.ndarray
    weights: np.ndarray


def _cut(sentences: Sequence[Words], values: np.ndarray, weights: np.ndarray) -> list[Lesson]:
    ends = np.cumsum([len(words) for words in sentences]).tolist()
    return [
        Lesson(words, values[end - len(words) : end], weights[end - len(words) : end])
        for words, end in zip(sentences, ends, strict=True)
    ]


class Treebank:
    """Labelled sentences as lessons. Those too long for a row are left out."""

    def __init__(self, tagger: Tagger, sentences: Iterable[Labelled]):
        kept = [sentence for sentence in sentences if len(sentence.tokens) <= ROW]
        lengths, _, self._labels = labelled_pieces(tagger, kept)
        self._words = np.array([word for sentence in kept for word in sentence.tokens], object)
        trees = [s.derivation if isinstance(s, Example) else None for s in kept]
        self._substitute = Substitution(trees, lengths, self._labels[:, HEAD])

    def draw(self, substitution: float, rng: np.random.Generator) -> list[Lesson]:
        """Every sentence once, with a phrase replaced in the share `substitution` of them."""
        lengths, tokens, heads = self._substitute(substitution, ROW, rng)
        ends = np.cumsum(lengths)
        places = np.arange(len(tokens)) - np.repeat(ends - lengths, lengths)
        labels = np.column_stack([self._labels[tokens, :HEAD], heads])
        values = np.zeros((len(tokens), 3, KEPT), np.int16)
        weights = np.zeros(values.shape, np.float16)
        values[..., 0], weights[..., 0] = labels.clip(0), labels != MASK
        values[:, HEAD, 0] -= places.astype(np.int16)
        sentences = [part.tolist() for part in np.split(self._words[tokens], ends[:-1])]
        return _cut(sentences, values, weights)


def label(sentences: Sequence[Words], batches: Iterable[Scores]) -> list[Lesson]:
    """The lessons of a teacher who scores the sentences in these batches."""
    found: dict[int, Lesson] = {}
    for numbers, *scores in batches:
        values = np.zeros((len(scores[TAG]), 3, KEPT), np.int16)
        weights = np.zeros(values.shape, np.float32)
        for kind, table in enumerate(scores):
            left, words = table.astype(np.float32), np.arange(len(table))
            for rank in range(KEPT):  # For so few, this is faster than sorting.
                values[:, kind, rank] = best = left.argmax(axis=1)
                weights[:, kind, rank], left[words, best] = np.exp(left[words, best]), -np.inf
        values[:, HEAD] -= REACH
        own = [sentences[number] for number in numbers]
        found.update(zip(numbers, _cut(own, values, weights.astype(np.float16)), strict=True))
    return [found[number] for number in range(len(sentences))]


def beliefs(tagger: Tagger, sentences: Sequence[Words]) -> Iterator[Scores]:
    """A tagger's scores, for `label`. It gives only its best part of speech."""
    certain = np.where(np.eye(len(tagger.pos), dtype=bool), 0, -np.inf).astype(np.float32)
    for numbers, tags, pos, heads in tagger.scores(sentences):
        yield numbers, tags, certain[pos], heads


def save_lessons(path: Path, lessons: Sequence[Lesson]) -> None:
    """Writes the lessons. No word holds white space."""
    words, values, weights = zip(*lessons, strict=True)
    text = "\n".join(map(" ".join, words)).encode()
    arrays = {"values": np.concatenate(values), "weights": np.concatenate(weights)}
    write_atomically(path, safetensors.numpy.save(arrays | {"text": np.frombuffer(text, np.uint8)}))


def read_lessons(path: Path, theirs: Sequence[Category], ours: Sequence[Category]) -> list[Lesson]:
    """Saved lessons, renumbered from the teacher's supertags to ours. Any we lack are dropped."""
    arrays = safetensors.numpy.load_file(path)
    values, weights = arrays["values"].copy(), arrays["weights"].copy()
    number = {tag: at for at, tag in enumerate(ours)}
    tags = np.array([number.get(tag, MASK) for tag in theirs], np.int16)[values[:, TAG]]
    values[:, TAG] = tags.clip(0)
    weights[:, TAG] *= tags != MASK
    lines = arrays["text"].tobytes().decode().split("\n")
    return _cut([line.split(" ") for line in lines], values, weights)
