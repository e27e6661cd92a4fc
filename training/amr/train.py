"""AMR as a `TrainableTask`. Its trees come from the CKY teacher, or straight from induction."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ccg.amr.proposals import WordTable
from ccg.amr.task import AmrTask
from ccg.formats.penman import AmrExample
from models.amr.parser import AmrParser, calibrated
from models.stage_one import StageOne
from training.amr import joint, with_teacher
from training.amr.corpora.named import CORPORA, IN_AMR_3, Corpus, load_corpus
from training.amr.corpora.repair import Repairer, frames_used
from training.amr.corpora.word_lists import word_table_for
from training.amr.fine_tuning import AmrTuner
from training.amr.induction.derive import derive
from training.amr.metrics.calibration import DevCalibration
from training.amr.metrics.evaluate import score
from training.core.workdir import Workdir
from training.shift_reduce.examples import Example
from training.task import Supervision, TrainableTask


class TrainableAmr(AmrTask, TrainableTask):
    metric = "smatch"
    parser_type = AmrParser
    tuner_type = AmrTuner

    def __init__(self, word_table: WordTable):
        self._frames = dict(word_table.frames)  # A copy, as `load_corpus` may add to it.
        super().__init__(word_table._replace(frames=self._frames))

    @classmethod
    def for_config(cls, config: ConfigDict) -> "TrainableAmr":
        return cls(word_table_for(config))

    def load_corpus(self, config: ConfigDict) -> Corpus:
        """The corpus as it is written. A user's own adds its frames and their roles to the task."""
        corpus = load_corpus(config)
        if config.corpus not in CORPORA and self._frames:
            for frame, roles in frames_used(corpus.train).items():
                self._frames[frame] = self._frames.get(frame, 0) | roles
        return corpus

    def repaired(self, pairs: Sequence[AmrExample], config: ConfigDict) -> list[AmrExample]:
        return Repairer(self._frames).gold(pairs, to_amr_3=config.corpus in IN_AMR_3)

    def induce(self, pairs: Sequence[AmrExample], config: ConfigDict) -> list[Example]:
        derived = derive(pairs, self.word_table, config.induction.alignment_iterations)
        return [one.as_example() for one in derived]

    def score(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return score(*arguments, **options)

    def teacher_settings(self, corpus: Any, config: ConfigDict) -> dict[str, Any]:
        own = {"stage_two": config.stage_two, "sample": config.corpus == "sample"}
        return super().teacher_settings(corpus, config) | own

    def teach(self, corpus: Any, config: ConfigDict, workdir: Workdir, folder: Path) -> None:
        corpus = corpus._replace(train=self.repaired(corpus.train, config))
        with_teacher.teach(self, corpus, config, workdir, folder)

    def supervise(self, corpus: Any, config: ConfigDict, workdir: Workdir) -> Supervision:
        if config.joint.enabled:
            source = joint.supervise(self, corpus, config, workdir)
        else:
            source = with_teacher.supervise(*self.load_teacher(corpus, config, workdir), corpus)
        dev = [pair for pairs in corpus.dev.values() for pair in pairs]

        def complete_fn(stage: StageOne) -> StageOne:
            stage = source.complete_fn(stage)
            return calibrated(stage, DevCalibration(AmrParser(stage), dev)) if dev else stage

        return source._replace(complete_fn=complete_fn)
