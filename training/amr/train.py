"""Trains the AMR parser, from sentence and graph pairs to a saved model and its scores.

Induction, the teacher and stage two make one cached stage, which runs that differ only in the
shift-reduce parser's settings share. A joint model has no teacher: see `training.amr.joint`.
"""

import json
import math
import random
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import MAX_PROPOSALS
from ccg.textio import write_atomically
from models.amr.parser import AmrParser
from models.astar.parser import SyntaxParser
from models.cky.teacher import Teacher
from models.runtime.loading import find_model
from models.shift_reduce.parser import MAX_BEAM
from models.stage_one import Hypothesis, StageOne
from training.amr import supervision
from training.amr.corpora.named import Corpus, load_corpus
from training.amr.corpora.word_lists import word_table_for
from training.amr.induction.derive import collect, derive
from training.amr.joint import joint_trainer
from training.amr.metrics import ceilings
from training.amr.metrics.evaluate import score
from training.amr.stage_two import train_stage_two
from training.cky.teacher import prepare_lessons, train_teacher
from training.core.loop import make_optimizer, progress, report
from training.core.workdir import Workdir, to_json
from training.shift_reduce.algorithm_1 import Trainer

TEACHER = "teacher"  # The folder in the work directory that holds the CKY parser.


_LIMITS = {
    "induction.alignment_iterations": (1, math.inf),
    "induction.folds": (1, math.inf),
    "joint.silver_epochs": (0, math.inf),
    "joint.silver_passes": (1, math.inf),
    "network.encoder.pretrained_layers": (1, math.inf),
    "teacher.beam": (1, math.inf),
    "teacher.entries": (1, math.inf),
    "teacher.max_trees": (1, math.inf),
    "teacher.dropout": (0, 0.99),
    "stage_two.dropout": (0, 0.99),
    "training.batch_tokens": (1, math.inf),
    "training.evaluate_every": (1, math.inf),
    "search.beam": (1, MAX_BEAM),
    "search.lexemes": (1, MAX_PROPOSALS),
    "search.entries": (1, math.inf),
    "search.trees": (1, math.inf),
    "search.temperature": (0.001, math.inf),
}


def _check(config: ConfigDict) -> None:
    """Refuses a setting now that would otherwise fail after minutes of training."""
    for field, (low, high) in _LIMITS.items():
        if not low <= config[field] <= high:
            raise CcgError(f"{field} must be from {low} to {high}, not {config[field]}")
    if (inexact := config.training.inexact) not in ("nearest", "partial", "drop"):
        raise CcgError(f"training.inexact must be nearest, partial or drop, not {inexact!r}")
    if not config.joint.enabled and (config.joint.silver or config.joint.distil_from):
        raise CcgError("only a joint model learns from silver data: set --config.joint.enabled")
    if config.joint.distil_from and not config.joint.text:
        raise CcgError("joint.distil_from needs joint.text: `public`, or a file of sentences")
    if (config.joint.silver or config.joint.distil_from) and not config.joint.silver_epochs:
        raise CcgError("silver data would not be used: set joint.silver_epochs")
    if config.joint.enabled and (config.network.tagger or not config.network.context):
        raise CcgError("a joint model needs network.context and no network.tagger")
    make_optimizer(config.training, steps=1)


def _teach(corpus: Corpus, config: ConfigDict, workdir: Workdir, folder: Path) -> None:
    """Writes the teacher with stage two, its trees for the training set, and the ceilings."""
    table, iterations = word_table_for(config), config.induction.alignment_iterations
    derived = derive(corpus.train, table, iterations)
    teacher = Teacher(inventory := collect(derived, table), config)
    report(f"induction: {len(inventory.lexicon)} entries, {len(inventory.templates)} templates")
    usable = [number for number, one in enumerate(derived) if one.steps]
    lessons = prepare_lessons([derived[number] for number in usable], teacher)
    train_teacher(teacher, lessons, workdir, folder)

    rng, taught, best = (
        random.Random(config.teacher.seed),
        {},
        list[Hypothesis | None]([None] * len(derived)),
    )
    for number, lesson in zip(usable, progress(lessons, "correct trees"), strict=True):
        taught[number], best[number] = supervision.teach(teacher, derived[number], lesson, rng)
    supervision.save(folder, taught, inventory)
    roots = [
        (ceilings.underspecified(teacher, t), d.gold) for t, d in zip(best, derived, strict=True)
    ]
    forms = [(root, gold) for root, gold in roots if root is not None]
    stage_two = train_stage_two(forms, table.frames, config.stage_two, config.teacher.seed)
    AmrParser(config, [teacher], stage_two).save(folder / TEACHER)

    # Dev is aligned only to measure its ceiling, in a run of the aligner that trains nothing else.
    dev = derive([*corpus.train, *next(iter(corpus.dev.values()))], table, iterations)[
        len(derived) :
    ]
    reach = {
        "train": ceilings.ceiling(teacher, derived, best),
        "dev": ceilings.ceiling(teacher, dev, ceilings.nearest_trees(teacher, dev)),
        "entries": len(inventory.lexicon),
        "templates": len(inventory.templates),
        "trees_per_sentence": round(
            sum(len(one.trees) for one in taught.values()) / len(taught), 2
        ),
    }
    write_atomically(folder / "ceilings.json", to_json(reach))


def _syntax_model(name: str) -> SyntaxParser | None:
    return SyntaxParser.restore(find_model(name)) if name else None


def make_trainer(corpus: Corpus, inventory: Inventory, config: ConfigDict, folder: Path) -> Trainer:
    """The shift-reduce parser's trainer, over the trees in the teacher's folder."""
    taught, tagger = supervision.load(folder, inventory), _syntax_model(config.network.tagger)
    if tagger is not None:  # Only its parts of speech are used, and saved.
        tagger = SyntaxParser(tagger.config, tagger.tagger, tagger.table)
    syntax = _syntax_model(
        config.training.syntax_filter if config.training.inexact == "partial" else ""
    )
    sentences = [tokenize(corpus.train[number].text) for number in taught]
    data = supervision.supervise(
        sentences, list(taught.values()), inventory, config, tagger, syntax
    )
    return Trainer(inventory, data, config, tagger)


def _scores(parser: AmrParser, corpus: Corpus, *, parts: bool) -> dict[str, Any]:
    first, *others = corpus.dev
    sets = {
        "dev": corpus.dev[first],
        **{f"dev_{name}": corpus.dev[name] for name in others},
        "test": corpus.test,
    }
    return {
        name: score(parser, examples, parts=parts) for name, examples in sets.items() if examples
    }


def load_teacher(corpus: Corpus, config: ConfigDict, workdir: Workdir) -> tuple[AmrParser, Path]:
    """The CKY parser for these settings, trained unless it is cached, and its stage's folder."""
    sections = {name: config[name] for name in ("induction", "teacher", "stage_two")}
    settings = sections | {"corpus": corpus.digest(), "sample": config.corpus == "sample"}
    folder = workdir.stage(TEACHER, settings, lambda at: _teach(corpus, config, workdir, at))
    teacher = AmrParser.restore(folder / TEACHER)
    teacher.config = teacher.first_stages[0].config = config
    return teacher, folder


def fit(corpus: Corpus, config: ConfigDict, workdir: Workdir) -> AmrParser:
    """Runs every stage and saves the result."""
    _check(config)
    workdir.pin("corpus", {"digest": corpus.digest()})
    if config.joint.enabled:
        trainer, stage_two = joint_trainer(corpus, config, workdir), None
    else:
        teacher, folder = load_teacher(corpus, config, workdir)
        teacher.save(workdir.path / TEACHER)
        trainer = make_trainer(corpus, teacher.first_stages[0].inventory, config, folder)
        stage_two = teacher.stage_two
    write_atomically(workdir.path / "lexicon.txt", str(trainer.inventory.lexicon))

    def evaluate_fn(stage: StageOne) -> dict[str, float]:
        parser, dev = AmrParser(config, [stage], stage_two), next(iter(corpus.dev.values()))
        return {"dev_smatch": score(parser, dev)["smatch"]}

    AmrParser(config, [trainer.train(workdir, evaluate_fn)], stage_two).save(workdir.path)
    return AmrParser.restore(workdir.path)


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Trains the parser, saves it in the work directory, and returns its scores."""
    corpus = load_corpus(config)
    parser = fit(corpus, config, workdir)
    scores = _scores(parser, corpus, parts=True)
    scores["greedy"] = {"dev": score(parser, next(iter(corpus.dev.values())), beam=1)}
    if config.joint.enabled:
        return scores
    teacher, folder = load_teacher(corpus, config, workdir)
    return scores | {
        "teacher": _scores(teacher, corpus, parts=False),
        "ceilings": json.loads((folder / "ceilings.json").read_bytes()),
    }
