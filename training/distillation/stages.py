"""The training stages of a parser whose tagger is distilled.

The student learns in two rounds. The first leaves out the treebank's sentences, so that student
gives the held-out tag scores that the global model trains on. The second adds them.
"""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from ccg.english.tokenizer import tokenize
from ccg.textio import read_lines
from models.astar.tagger import Tagger, Tagging
from models.layers.batching import ROW
from models.runtime.storage import ModelFolder, save_model
from training.core.loop import report
from training.core.workdir import Workdir
from training.distillation.student import Text, Words, distil, new_student, restyle
from training.distillation.teacher import train_teacher
from training.syntax.corpora import Corpus
from training.syntax.tagger import Labelled, accuracy
from training.syntax.train import Stages

LABELLED_WEIGHT = 5  # In the student's vocabulary, a labelled sentence counts this many times.


def tagging_accuracy(tagger: Tagger, sentences: Sequence[Labelled]) -> float:
    """How often the tagger's best supertag is right, in percent."""
    found = tagger([sentence.tokens for sentence in sentences], beta=1.0, limit=1)
    return accuracy(tagger.tags, found.supertags, sentences)


class DistilledStages(Stages):
    """`Stages` under a config that also has the sections `teacher` and `student`.

    Args:
      config: The run's config.
      corpus: The treebank, and in `tagged` the sentences that have only supertags.
      workdir: The run's folder.
      text: A file of unlabelled sentences.
      dev: Sets to report accuracy on. Their sentences and the test sets' are kept out of the text.
    """

    def __init__(
        self,
        config: ConfigDict,
        corpus: Corpus,
        workdir: Workdir,
        text: str | Path,
        dev: Mapping[str, Sequence[Labelled]],
    ):
        super().__init__(config, corpus, workdir)
        self.lines, self.dev = list(read_lines(text)), dev

    def tagger(self) -> Tagger:
        return Tagger.restore(ModelFolder(self._students / "second"))

    def held_out(self) -> Tagging:
        student, search = Tagger.restore(ModelFolder(self._students / "first")), self.config.search
        sentences = [example.tokens for example in self.corpus.train]
        return student(sentences, beta=search.beta, limit=search.max_tags)

    @functools.cached_property
    def _students(self) -> Path:
        config, text = self.config, hashlib.sha256("\n".join(self.lines).encode()).hexdigest()
        sections = config.tagger, config.teacher, config.student
        settings = [self.data, text, len(self.tags), config.seed, *sections]
        return self.workdir.stage("students", settings, self._distil)

    def _unlabelled(self, rng: np.random.Generator) -> list[Words]:
        held = [*self.dev.values(), *self.corpus.tests.values()]
        banned = {" ".join(sentence.tokens).lower() for part in held for sentence in part}
        sentences = (tokenize(line).tokens for line in self.lines)
        styled = (restyle(words, rng) for words in sentences if 0 < len(words) <= ROW)
        return [words for words in styled if " ".join(words).lower() not in banned]

    def _report(self, name: str, tagger: Tagger) -> None:
        scores = {split: tagging_accuracy(tagger, part) for split, part in self.dev.items()}
        report(f"{name}: supertag accuracy {scores}")
        self.workdir.log(name, 0, scores)

    def _distil(self, folder: Path) -> None:
        config, options, corpus = self.config, self.config.student, self.corpus
        rng = np.random.default_rng(config.seed)
        pos = sorted({tag for example in corpus.train for tag in example.pos})
        teacher = train_teacher(config, [*corpus.train, *corpus.tagged], self.tags, pos)
        self._report("teacher", teacher)
        unlabelled = self._unlabelled(rng)
        tagged, treebank = ([s.tokens for s in part] for part in (corpus.tagged, corpus.train))
        text = Text([unlabelled, tagged, treebank], rng)
        known = [*unlabelled, *(tagged + treebank) * LABELLED_WEIGHT]
        student = new_student(config.tagger, teacher, known, config.seed)
        for name in ("first", "second"):
            batches = text.batches(options[f"{name}_rows"], options.swap_rates, rng)
            student = distil(student, teacher, text, batches, options[f"{name}_steps"])
            self._report(f"{name} student", student)
            files = student.files()
            save_model(folder / name, "tagger", config, files, half_precision=config.half_precision)
