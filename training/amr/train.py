"""Trains the AMR parser, from sentence and graph pairs to a saved model and its scores.

Induction, the teacher and stage two make one cached stage, which runs that differ only in the
shift-reduce parser's settings share.
"""

import json
import math
import random
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ccg.amr.inventory import Inventory
from ccg.amr.proposals import MAX_PROPOSALS, WordTable
from ccg.errors import CcgError
from ccg.textio import write_atomically
from ccg.tokenizer import tokenize
from models.amr.parser import AmrParser
from models.amr.shift_reduce import MAX_BEAM
from models.amr.stage_one import Hypothesis, StageOne
from models.amr.teacher import Teacher
from models.loading import find_model
from models.syntax.parser import SyntaxParser
from training.amr import ceilings, supervision
from training.amr.algorithm import Trainer
from training.amr.corpora import Corpus, load_corpus
from training.amr.evaluate import score
from training.amr.induction import collect, derive
from training.amr.stage_two import train_stage_two
from training.amr.teacher import prepare_lessons, train_teacher
from training.amr.word_lists import load_word_table
from training.loop import make_optimizer, progress, report
from training.workdir import Workdir, to_json

TEACHER = "teacher"  # The folder in the work directory that holds the CKY parser.


_LIMITS = {
    "induction.alignment_iterations": (1, math.inf),
    "induction.folds": (1, math.inf),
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
    make_optimizer(config.training, steps=1)


def _teach(corpus: Corpus, config: ConfigDict, workdir: Workdir, folder: Path) -> None:
    """Writes the teacher with stage two, its trees for the training set, and the ceilings."""
    uses_lists = config.induction.word_lists and config.corpus != "sample"
    table = load_word_table() if uses_lists else WordTable({}, {}, {})
    iterations = config.induction.alignment_iterations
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


def fit(corpus: Corpus, config: ConfigDict, workdir: Workdir) -> tuple[AmrParser, AmrParser, Path]:
    """Runs every stage and saves the result. Returns the parser, its teacher and its folder."""
    _check(config)
    workdir.pin("corpus", {"digest": corpus.digest()})
    teacher, folder = load_teacher(corpus, config, workdir)
    teacher.save(workdir.path / TEACHER)
    write_atomically(workdir.path / "lexicon.txt", str(teacher.lexicon))

    def assemble(stage: StageOne) -> AmrParser:
        return AmrParser(config, [stage], teacher.stage_two)

    def evaluate_fn(stage: StageOne) -> dict[str, float]:
        return {"dev_smatch": score(assemble(stage), next(iter(corpus.dev.values())))["smatch"]}

    trainer = make_trainer(corpus, teacher.first_stages[0].inventory, config, folder)
    parser = assemble(trainer.train(workdir, evaluate_fn))
    parser.save(workdir.path)
    return parser, teacher, folder


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Trains the parser, saves it in the work directory, and returns its scores."""
    corpus = load_corpus(config)
    parser, teacher, folder = fit(corpus, config, workdir)
    return _scores(parser, corpus, parts=True) | {
        "greedy": {"dev": score(parser, next(iter(corpus.dev.values())), beam=1)},
        "teacher": _scores(teacher, corpus, parts=False),
        "ceilings": json.loads((folder / "ceilings.json").read_bytes()),
    }
