"""Trains the small tagger to give the teacher's distributions, on any text.

The teacher labels each batch as it comes, so the words can be changed at random first.
Shapes: V distinct words, R rows of T words.
"""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from models.astar.tagger import Tagger, TaggerNetwork
from models.astar.words import dictionary_entry, fit_featurizer
from models.layers.batching import ROW, pack
from models.layers.encoder import PAD, word_shape
from models.runtime.storage import save_model
from training.core.loop import make_optimizer
from training.core.workdir import Workdir, digest
from training.distillation.lessons import Words
from training.distillation.teacher import fit, shuffled, train_teacher
from training.syntax.corpora import Corpus
from training.syntax.tagger import Labelled, inventory

LABELLED_WEIGHT = 5  # In the student's vocabulary, a labelled sentence counts this many times.


class Text:
    """Groups of sentences, as rows of numbers into one list of words. Word 0 is padding."""

    def __init__(self, groups: Sequence[Sequence[Words]], rng: np.random.Generator):
        counts = collections.Counter(word for group in groups for s in group for word in s)
        self.words = list(counts)
        number = {word: at for at, word in enumerate(self.words, 1)}
        self.rows = []  # For each group, [R, T].
        for group in groups:
            parts = [s[at : at + ROW] for s in group for at in range(0, len(s), ROW)]
            ids = np.array([number[word] for part in parts for word in part], np.int32)
            self.rows.append(pack([*map(len, parts)], ROW, rng).spread(ids))
        # Words are alike if they have the same shape and the same possible parts of speech.
        # Frequent words and marks carry the syntax, so they have a class each.
        frequent = {word for word, _ in counts.most_common(200)}
        kinds = [
            word
            if word in frequent or word.lower() in frequent or not word.isalnum()
            else f"{word_shape(word)[:2]} {dictionary_entry(word)[0]}"
            for word in self.words
        ]
        self._kind = np.unique(["", *kinds], return_inverse=True)[1]  # [V + 1]
        self._order = np.argsort(self._kind, kind="stable")
        weights = np.sqrt([1, *counts.values()])
        self._total = np.cumsum(weights[self._order])
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(self._kind, weights))])

    def swap(self, rows: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
        """The rows with a share of their words replaced by words that are alike."""
        rows, chosen = rows.copy(), rng.random(rows.shape) < rate
        kinds = self._kind[rows[chosen]]
        draws = rng.uniform(self._bounds[kinds] + 0.01, self._bounds[kinds + 1] - 0.01)
        rows[chosen] = self._order[np.searchsorted(self._total, draws)]
        return rows

    def batches(
        self, sizes: Sequence[int], rates: Sequence[float], rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Endless batches, with `sizes` rows from the groups, swapped at their `rates`."""
        sources = [shuffled(len(rows), n, rng) for rows, n in zip(self.rows, sizes, strict=True)]
        for chosen in zip(*sources, strict=True):
            parts = zip(self.rows, chosen, rates, strict=True)
            yield np.concatenate([self.swap(rows[at], rate, rng) for rows, at, rate in parts])


def new_student(
    config: ConfigDict, teacher: Tagger, sentences: Sequence[Words], seed: int
) -> Tagger:
    """An untrained tagger whose word embeddings are the teacher's principal components."""
    featurizer = fit_featurizer(config.words, sentences)
    student = Tagger.create(config, featurizer, teacher.tags, teacher.pos, seed)
    words = list(featurizer.words)
    table = np.asarray(teacher.network.encoder.transformer.weights["pieces"][...])  # type: ignore[attr-defined]
    pieces = teacher.featurizer(words)  # [V, P]
    known = (pieces != PAD)[..., None]
    vectors = (table[pieces - 1] * known).sum(1) / known.sum(1)
    vectors -= vectors.mean(0)
    size = config.encoder.word_size
    reduced = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -size:]
    scaled = dict(zip(words, 0.2 * reduced / reduced.std(), strict=True))
    student.network.encoder.set_word_vectors(featurizer, scaled)
    return student


def distil(
    student: Tagger,
    teacher: Tagger,
    text: Text,
    batches_fn: Callable[[np.random.Generator], Iterator[np.ndarray]],
    steps: int,
    **loop: Any,
) -> Tagger:
    """The student after `steps` batches, under the optimiser of its own config."""
    config = student.config
    tables = [  # [V + 1, features] for each network.
        jnp.asarray(np.pad(tagger.featurizer(text.words), ((1, 0), (0, 0))))
        for tagger in (student, teacher)
    ]
    graph, weights = nnx.split(teacher.network)

    @jax.jit
    def label(weights: nnx.State, tables: list[jax.Array], rows: jax.Array) -> tuple:
        logits: tuple = nnx.merge(graph, weights)(tables[1][rows])
        real = (rows != PAD)[..., None]
        return tables[0][rows], [jax.nn.softmax(scores) * real for scores in logits]

    def loss(network: TaggerNetwork, ids: jax.Array, wanted: list, key: jax.Array) -> jax.Array:
        logits: tuple = network(ids, key)
        entropies = [
            -(target * jax.nn.log_softmax(scores)).sum(-1).mean()
            for target, scores in zip(wanted, logits, strict=True)
        ]
        return entropies[0] + config.pos_weight * entropies[1] + config.head_weight * entropies[2]

    def labelled(rng: np.random.Generator) -> Iterator[tuple]:
        return (label(weights, tables, rows) for rows in batches_fn(rng))

    network = fit(student.network, make_optimizer(config, steps), loss, labelled, steps, **loop)
    return dataclasses.replace(student, network=network)


def distilled_tagger(
    config: ConfigDict, corpus: Corpus, text: Sequence[Words], workdir: Workdir
) -> Path:
    """The folder of a tagger that a fine-tuned encoder has taught, on a corpus and a text.

    The student learns in two rounds: first without the treebank's sentences, then with them.
    """
    labelled: list[Labelled] = [*corpus.train, *corpus.tagged]
    options = config.student
    tags = inventory(labelled, config.grammar.min_tag_count)

    def make(folder: Path) -> None:
        loop = {"seed": config.seed, "workdir": workdir, "folder": folder}
        pos = sorted({tag for example in corpus.train for tag in example.pos})
        teacher = train_teacher(config, labelled, tags, pos, **loop)
        tagged, treebank = ([s.tokens for s in part] for part in (corpus.tagged, corpus.train))
        rows = Text([text, tagged, treebank], np.random.default_rng(config.seed))
        known = [*text, *(tagged + treebank) * LABELLED_WEIGHT]
        student = new_student(options.tagger, teacher, known, config.seed)
        for name in ("first", "second"):
            sizes, steps = options[f"{name}_rows"], options[f"{name}_steps"]
            batches_fn = functools.partial(rows.batches, sizes, options.swap_rates)
            student = distil(student, teacher, rows, batches_fn, steps, name=name, **loop)
        save_model(folder, "tagger", ConfigDict({"tagger": options.tagger}), student.files())

    data = digest([text, [(s.tokens, repr(s.supertags)) for s in labelled]])
    return workdir.stage("student", [data, config.seed, len(tags), config.teacher, options], make)
