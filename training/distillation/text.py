"""Unlabelled text that a trained tagger labels, so that its successors keep what it knows."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from ccg.categories import Category
from ccg.english.tokenizer import tokenize
from models.astar.tagger import Tagger
from models.layers.batching import ROW
from models.runtime.storage import ModelFolder, save_model
from training.core.workdir import Workdir
from training.distillation.lessons import Lesson, Words, beliefs, label, read_lessons, save_lessons
from training.distillation.styles import restyle
from training.distillation.tuning import copy_embeddings, learn
from training.syntax.tagger import Labelled

LESSONS = "lessons.safetensors"


def spelling(words: Words) -> str:
    """What two copies of a sentence share, however they are tokenized and capitalised."""
    return "".join(filter(str.isalnum, "".join(words).lower()))


def unseen_sentences(lines: Iterable[str], held: Iterable[Words]) -> list[Words]:
    """The tokens of each line that fits a row and is not one of the `held` sentences."""
    banned = set(map(spelling, held))
    sentences = (tokenize(line).tokens for line in lines)
    return [words for words in sentences if 0 < len(words) <= ROW and spelling(words) not in banned]


def portion(lessons: Sequence[Lesson], size: int, epoch: int, seed: int) -> list[Lesson]:
    """An epoch's `size` lessons. None comes again until all have come."""
    order = np.random.default_rng(seed).permutation(len(lessons))
    places = order.take(np.arange(epoch * size, (epoch + 1) * size), mode="wrap")
    return [lessons[at] for at in places]


class LabelledText:
    """The cached stages that depend only on a trained model and a text.

    Args:
      start: The model's folder.
      lines: The text, a sentence a line.
      held: Sentences to leave out of it.
      workdir: Keeps the stages.
    """

    def __init__(self, start: Path, lines: Sequence[str], held: Iterable[Words], workdir: Workdir):
        self.tagger, self.workdir = Tagger.restore(ModelFolder(start)), workdir
        contents = (start / "tagger.safetensors").read_bytes(), "\n".join(lines).encode()

        def make(folder: Path) -> None:
            sentences = unseen_sentences(lines, held)
            save_lessons(folder / LESSONS, label(sentences, beliefs(self.tagger, sentences)))

        digests = [hashlib.sha256(content).hexdigest() for content in contents]
        self.folder = workdir.stage("text", digests, make)

    def lessons(self, tags: Sequence[Category]) -> list[Lesson]:
        """The text with the model's labels, as far as they are among these supertags."""
        return read_lessons(self.folder / LESSONS, self.tagger.tags, tags)

    def outsider(self, config: ConfigDict, dev: Sequence[Labelled]) -> Tagger:
        """A tagger that has seen this text and no treebank. It keeps only the model's embeddings.

        The model knows its treebank by heart, so its scores there would teach the global model
        nothing. The outsider makes the errors that a tagger makes on new text.
        """
        old, options = self.tagger, config.outsider

        def make(folder: Path) -> None:
            new = Tagger.create(old.config, old.featurizer, old.tags, old.pos, config.seed)
            copy_embeddings(old, new)
            lessons = self.lessons(old.tags)

            def draw(epoch: int, rng: np.random.Generator) -> list[Lesson]:
                chosen = portion(lessons, options.text, epoch, config.seed)
                return [*map(restyle, chosen, itertools.repeat(old.tags), itertools.repeat(rng))]

            places = {"seed": config.seed, "workdir": self.workdir, "folder": folder}
            trained = learn(new, options, draw, {"dev": dev}, name="outsider", **places)
            save_model(folder, "tagger", ConfigDict({"tagger": old.config}), trained.files())

        settings = [self.folder.name, options, config.seed]
        return Tagger.restore(ModelFolder(self.workdir.stage("outsider", settings, make)))
