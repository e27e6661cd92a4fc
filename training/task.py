"""Trains the semantic parser of any task, from a corpus to a saved model and its scores.

A task subclasses `TrainableTask`, and a config names it in its `parser` field. Training then has
three steps:

1. The task `induce`s correct derivations of each training pair. Their entries are the lexicon.
2. The CKY teacher learns from them, and keeps the correct trees that it scores highest.
3. The shift-reduce network learns from those trees, by Algorithm 1.

The first two make one cached stage, which runs that differ only in the network's settings share.
`tests/toy_task.py` is a whole task.
"""

import abc
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from ml_collections import ConfigDict

from ccg.errors import CcgError
from ccg.semantics.task import Hypothesis, Task
from ccg.textio import write_atomically
from models.cky.teacher import Teacher
from models.parser import Parser
from models.runtime.loading import load
from models.semantic_parser import SemanticParser
from models.stage_one import StageOne
from training.cky.genmaxcky import CorrectTrees, ListedTrees, genmaxcky
from training.cky.teacher import train_teacher
from training.core.loop import progress, report
from training.core.workdir import Workdir
from training.shift_reduce.algorithm_1 import Trainer
from training.shift_reduce.examples import (
    Example,
    TrainingSet,
    build_inventory,
    propose_held_out,
    searchable,
)
from training.shift_reduce.updates import Extras

TEACHER = "teacher"  # The name of its stage, and of its model's folder there and in the run.


class Corpus(Protocol):
    """Pairs of a sentence and its meaning, in a form that only the task reads.

    The first of the named `dev` sets is the main one. There may be none, and `test` may be empty.
    """

    @property
    def train(self) -> Sequence[Any]: ...
    @property
    def dev(self) -> dict[str, Any]: ...
    @property
    def test(self) -> Sequence[Any]: ...
    def digest(self) -> str:
        """A hash of all that training reads."""


class Supervision(NamedTuple):
    """What a source of trees hands to Algorithm 1.

    Attributes:
      extras: What the task adds to the network.
      complete_fn: Gives the trained first stage its stage two.
      teacher: The CKY parser that chose the trees, if one did.
      facts: What the run's metrics should say of the source.
    """

    data: TrainingSet
    extras: Extras = Extras()
    complete_fn: Callable[[StageOne], StageOne] = lambda stage: stage
    teacher: SemanticParser | None = None
    facts: dict[str, Any] = {}


class TrainableTask(Task):
    """A task with its corpora, the correct derivations of a training pair, and its metric.

    Attributes:
      metric: The key of the main score in what `score` returns.
      parser_type: The class of its trained parsers.
      tuner_type: Its subclass of `training.fine_tuning.semantic.Tuner`, if it needs one.
    """

    metric: ClassVar[str]
    parser_type: ClassVar[type[SemanticParser]] = SemanticParser
    tuner_type: ClassVar[Any] = None

    @classmethod
    def for_config(cls, config: ConfigDict) -> "TrainableTask":
        """The task that a run of this config trains."""
        return cls()

    @abc.abstractmethod
    def load_corpus(self, config: ConfigDict) -> Corpus:
        """The corpus that the config names."""

    def repaired(self, pairs: Sequence[Any], config: ConfigDict) -> Sequence[Any]:
        """The training pairs as they are learnt from, if a task mends faults in its corpora."""
        return pairs

    @abc.abstractmethod
    def induce(self, pairs: Sequence[Any], config: ConfigDict) -> list[Example]:
        """The training pairs with their correct derivations. A pair with none may be left out."""

    @abc.abstractmethod
    def score(
        self, parser: Parser, pairs: Sequence[Any], beam: int | None = None, *, parts: bool = False
    ) -> dict[str, Any]:
        """A parser's scores on some pairs; with `parts`, any breakdown of them too."""

    def teacher_settings(self, corpus: Corpus, config: ConfigDict) -> dict[str, Any]:
        """Everything that decides the teacher's stage, so that only equal runs share it."""
        return {"induction": config.induction, "teacher": config.teacher, "corpus": corpus.digest()}

    def teach(self, corpus: Corpus, config: ConfigDict, workdir: Workdir, folder: Path) -> None:
        """Writes the teacher, and the `TrainingSet` of its best correct trees, into `folder`."""
        examples = self.induce(self.repaired(corpus.train, config), config)
        inventory = build_inventory(self, examples)
        examples, teacher = searchable(examples, inventory), Teacher(inventory, config)
        sentences = propose_held_out(examples, inventory, config.induction.folds)
        correct = [
            ListedTrees(s, inventory, e.trees) for s, e in zip(sentences, examples, strict=True)
        ]
        best = best_correct_trees(teacher, correct, workdir, folder)
        trees = [[inventory.grammar.operations(tree.actions) for tree in own] for own in best]
        examples = [e._replace(trees=own) for e, own in zip(examples, trees, strict=True)]
        TrainingSet(inventory, examples).save(folder)
        self.parser_type(teacher).save(folder / TEACHER)

    def load_teacher(
        self, corpus: Corpus, config: ConfigDict, workdir: Workdir
    ) -> tuple[SemanticParser, Path]:
        """The CKY parser for these settings, trained unless it is cached, and its folder."""
        settings, code = self.teacher_settings(corpus, config), type(self).__module__
        folder = workdir.stage(
            TEACHER, settings, lambda at: self.teach(corpus, config, workdir, at), code
        )
        (stage,) = self.parser_type.restore(folder / TEACHER).first_stages
        return self.parser_type(stage.changed(config=config)), folder

    def supervise(self, corpus: Corpus, config: ConfigDict, workdir: Workdir) -> Supervision:
        """The trees that the network learns from: by default, the teacher's."""
        teacher, folder = self.load_teacher(corpus, config, workdir)
        return Supervision(TrainingSet.load(folder, self), teacher=teacher)


def best_correct_trees(
    teacher: Teacher, correct: Sequence[CorrectTrees], workdir: Workdir, folder: Path
) -> list[list[Hypothesis]]:
    """Trains the teacher, with its checkpoints in `folder`, and runs GENMAXCKY on each sentence."""
    lexicon, templates = teacher.inventory.lexicon, teacher.inventory.templates
    report(f"induction: {len(lexicon)} entries, {len(templates)} templates")
    train_teacher(teacher, correct, workdir, folder)
    rng = random.Random(teacher.config.teacher.seed)
    return [genmaxcky(teacher, own, rng) for own in progress(correct, "correct trees")]


def evaluation_sets(corpus: Corpus) -> dict[str, Sequence[Any]]:
    """A corpus's dev and test sets that are not empty, by their names in a run's metrics."""
    (_, dev), *others = corpus.dev.items() or [("dev", ())]
    sets = {"dev": dev, **{f"dev_{name}": pairs for name, pairs in others}, "test": corpus.test}
    return {name: pairs for name, pairs in sets.items() if pairs}


def fit_network(
    task: TrainableTask, corpus: Corpus, source: Supervision, trainer: Trainer
) -> SemanticParser:
    """Runs Algorithm 1, and returns the parser as it was saved in the trainer's work directory."""
    dev, path, metric = (
        evaluation_sets(corpus).get("dev"),
        trainer.workdir.path,
        f"dev_{task.metric}",
    )
    if trainer.config.training.get("keep_best") and not dev:
        raise CcgError("training.keep_best needs a dev set; name --config.dev_files")
    write_atomically(path / "lexicon.txt", str(source.data.inventory.lexicon))

    def evaluate_fn(stage: StageOne) -> dict[str, float]:
        parser = task.parser_type(source.complete_fn(stage))
        return {metric: task.score(parser, dev)[task.metric]} if dev else {}

    task.parser_type(source.complete_fn(trainer.train(evaluate_fn, metric))).save(path)
    return task.parser_type.restore(path)


def fit(
    task: TrainableTask, corpus: Corpus, config: ConfigDict, workdir: Workdir
) -> tuple[SemanticParser, Supervision]:
    """Runs every stage. Returns the parser as it was saved, and what it learnt from."""
    workdir.pin("corpus", {"digest": corpus.digest()})
    source = task.supervise(corpus, config, workdir)
    if source.teacher:
        source.teacher.save(workdir.path / TEACHER)
    is_warm = config.network.get("start_from") and not workdir.has_checkpoint
    extras = source.extras._replace(start_from=load(config.network.start_from) if is_warm else None)
    trainer = Trainer(source.data, config, workdir, extras)
    return fit_network(task, corpus, source, trainer), source


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Trains the config's task, saves its parser in the work directory, and returns its scores."""
    task = TrainableTask.named(config.parser).for_config(config)
    corpus = task.load_corpus(config)
    parser, source = fit(task, corpus, config, workdir)
    sets = evaluation_sets(corpus)

    def scores(model: Parser, parts: bool) -> dict[str, Any]:
        return {name: task.score(model, pairs, parts=parts) for name, pairs in sets.items()}

    found = scores(parser, True) | source.facts
    if "dev" in sets:
        found["greedy"] = {"dev": task.score(parser, sets["dev"], beam=1)}
    return found | {"teacher": scores(source.teacher, False)} if source.teacher else found
