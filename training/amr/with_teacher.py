"""AMR's training as in the paper: a CKY teacher chooses the trees, and stage two is log-linear."""

import json
from pathlib import Path

from ml_collections import ConfigDict

from ccg.amr.task import AmrTask
from ccg.search.cky import chart as cky
from ccg.search.cky.trees import BestTrees
from ccg.semantics.signs import ROOT
from ccg.textio import write_atomically
from models.amr.parser import AmrParser
from models.astar.parser import SyntaxParser
from models.cky.teacher import Teacher
from models.runtime.loading import find_model
from models.semantic_parser import SemanticParser
from training.amr.alignment.oracle import gold_resolution
from training.amr.corpora.named import Corpus
from training.amr.induction.constraint import Constrainer
from training.amr.induction.derive import Derived, derive
from training.amr.loglinear_stage_two import train_stage_two
from training.amr.metrics import ceilings
from training.amr.migrations import load_training_set
from training.amr.syntax_filter import filter_pieces
from training.cky.genmaxcky import CorrectTrees
from training.core.workdir import Workdir, to_json
from training.shift_reduce.examples import (
    Example,
    Piece,
    TrainingSet,
    build_inventory,
    propose_held_out,
)
from training.shift_reduce.updates import Extras
from training.task import TEACHER, Supervision, best_correct_trees

_CEILINGS = "ceilings.json"


def constrain(teacher: Teacher, derived: list[Derived]) -> list[CorrectTrees]:
    """The correct trees of training sentences that have a derivation."""
    examples, folds = [one.as_example() for one in derived], teacher.config.induction.folds
    sentences = propose_held_out(examples, teacher.inventory, folds)
    return [*map(Constrainer(teacher.inventory), derived, sentences)]


def _pieces(teacher: Teacher, derived: Derived, correct: CorrectTrees) -> list[Piece]:
    """The best tree for each span and category that holds no wrong attachment."""
    chart, inventory = correct.scored(teacher), teacher.inventory
    wrong = derived.wrong_arcs
    best: dict[tuple[int, ...], int] = {}
    for item in chart.best.argsort().tolist():
        start, end, sign = chart.items[item, : cky.HEAD].tolist()
        if sign != ROOT and not any(start <= low and high < end for low, high in wrong):
            best[start, end, sign] = item
    trees, found = BestTrees(chart), []
    for (start, end, sign), item in best.items():
        inputs = correct.sentence, correct.rows, correct.entries, chart
        tree = teacher.hypothesis(*inputs, *next(trees.best([item], 0)))
        actions = inventory.grammar.operations(tree.actions)
        found.append(Piece(start, end, inventory.signs[sign].category, tree.score, actions))
    return found


def teach(task: AmrTask, corpus: Corpus, config: ConfigDict, workdir: Workdir, at: Path) -> None:
    """Writes the teacher with stage two, its trees for the training set, and the ceilings."""
    table, iterations = task.word_table, config.induction.alignment_iterations
    derived = derive(corpus.train, table, iterations)
    usable = [one for one in derived if one.steps]
    inventory = build_inventory(task, [one.as_example() for one in usable])
    teacher, examples, best = Teacher(inventory, config), [], {}
    correct = constrain(teacher, usable)
    found = best_correct_trees(teacher, correct, workdir, at)
    for one, own, trees in zip(usable, correct, found, strict=True):
        exact = bool(trees) and not one.wrong_arcs
        actions = [inventory.grammar.operations(tree.actions) for tree in trees]
        pieces = [] if exact else _pieces(teacher, one, own)
        examples.append(Example(one.gold.sentence, actions, exact, pieces))
        best[id(one)] = next(iter(trees), None)
    TrainingSet(inventory, examples).save(at)
    roots = [(ceilings.underspecified(teacher, best[id(one)]), one.gold) for one in usable]
    graphs = [(r, g.sentence.tokens, gold_resolution(r, g)) for r, g in roots if r is not None]
    stage_two = train_stage_two(graphs, table.frames, config.stage_two, config.teacher.seed)
    AmrParser(teacher.changed(stage_two=stage_two)).save(at / TEACHER)

    # Dev is aligned only to measure its ceiling, in a run of the aligner that trains nothing else.
    pairs = [*corpus.train, *next(iter(corpus.dev.values()))]
    dev = derive(pairs, table, iterations)[len(derived) :]
    reach = {
        "train": ceilings.ceiling(teacher, derived, [best.get(id(one)) for one in derived]),
        "dev": ceilings.ceiling(teacher, dev, ceilings.nearest_trees(teacher, dev)),
        "entries": len(inventory.lexicon),
        "templates": len(inventory.templates),
        "trees_per_sentence": round(sum(map(len, found)) / len(found), 2),
    }
    write_atomically(at / _CEILINGS, to_json(reach))


def supervise(teacher: SemanticParser, folder: Path, corpus: Corpus) -> Supervision:
    """The trees in a teacher's stage. The network shares the teacher's stage two."""
    config, stage_two = teacher.config, teacher.first_stages[0].stage_two
    data, tagger = load_training_set(folder, teacher.task, corpus), None
    if config.training.inexact == "partial" and config.training.syntax_filter:
        syntax = SyntaxParser.restore(find_model(config.training.syntax_filter))
        data = data._replace(examples=filter_pieces(data.examples, syntax))
    if config.network.tagger:  # Only its parts of speech are used, and saved.
        whole = SyntaxParser.restore(find_model(config.network.tagger))
        tagger = SyntaxParser(whole.config, whole.tagger, whole.table)
    facts = {"ceilings": json.loads((folder / _CEILINGS).read_bytes())}
    extras = Extras(tagger=tagger)
    return Supervision(
        data, extras, lambda stage: stage.changed(stage_two=stage_two), teacher, facts
    )
