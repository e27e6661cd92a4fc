"""AMR as a `TrainableTask`. Its trees come from the CKY teacher, or straight from induction."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ccg.amr.task import AmrTask
from ccg.formats.penman import AmrExample
from models.amr.parser import AmrParser
from training.amr import joint, with_teacher
from training.amr.corpora.named import load_corpus
from training.amr.corpora.word_lists import word_table_for
from training.amr.fine_tuning import AmrTuner
from training.amr.induction.derive import derive
from training.amr.metrics.evaluate import score
from training.core.workdir import Workdir
from training.shift_reduce.examples import Example
from training.task import Supervision, TrainableTask


class TrainableAmr(AmrTask, TrainableTask):
    metric = "smatch"
    parser_type = AmrParser
    tuner_type = AmrTuner
    load_corpus = staticmethod(load_corpus)

    @classmethod
    def for_config(cls, config: ConfigDict) -> "TrainableAmr":
        return cls(word_table_for(config))

    def induce(self, pairs: Sequence[AmrExample], config: ConfigDict) -> list[Example]:
        derived = derive(pairs, self.word_table, config.induction.alignment_iterations)
        return [one.as_example() for one in derived]

    def score(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return score(*arguments, **options)

    def teacher_settings(self, corpus: Any, config: ConfigDict) -> dict[str, Any]:
        own = {"stage_two": config.stage_two, "sample": config.corpus == "sample"}
        return super().teacher_settings(corpus, config) | own

    def teach(self, corpus: Any, config: ConfigDict, workdir: Workdir, folder: Path) -> None:
        with_teacher.teach(self, corpus, config, workdir, folder)

    def supervise(self, corpus: Any, config: ConfigDict, workdir: Workdir) -> Supervision:
        if config.joint.enabled:
            return joint.supervise(self, corpus, config, workdir)
        return with_teacher.supervise(*self.load_teacher(corpus, config, workdir), corpus)
