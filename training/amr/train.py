"""Trains the AMR parser, from sentence and graph pairs to a saved model and its scores.

Induction, the teacher and stage two make one cached stage, which runs that differ only in the
shift-reduce parser's settings share.
"""

import json
import random
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ccg.amr.proposals import WordTable
from ccg.lexicon import Entry
from ccg.semantic_grammar import Action
from ccg.textio import write_atomically
from ccg.tokenizer import tokenize
from models.amr.parser import AmrParser
from models.amr.stage_one import StageOne
from models.amr.teacher import Teacher
from training.amr import ceilings
from training.amr.algorithm import Trainer
from training.amr.configurations import Forest, generate
from training.amr.corpora import Corpus, load_corpus
from training.amr.evaluate import score
from training.amr.induction import collect, derive, placed_entries, propose_held_out
from training.amr.stage_two import train_stage_two
from training.amr.teacher import best_correct_trees, prepare_lessons, train_teacher
from training.amr.word_lists import load_word_table
from training.loop import progress, report
from training.workdir import Workdir, to_json

TEACHER = "teacher"  # The folder in the work directory that holds the CKY parser.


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

    rng, trees = random.Random(config.teacher.seed), [list[Any]() for _ in derived]
    for number, lesson in zip(usable, progress(lessons, "correct trees"), strict=True):
        trees[number] = best_correct_trees(teacher, lesson, rng)
    best = [own[0] if own else None for own in trees]
    roots = [(ceilings.underspecified(teacher, t), d.gold) for t, d in zip(best, derived, strict=True)]
    forms = [(root, gold) for root, gold in roots if root is not None]
    stage_two = train_stage_two(forms, table.frames, config.stage_two, config.teacher.seed)
    AmrParser(config, [teacher], stage_two).save(folder / TEACHER)

    # Dev is aligned only to measure its ceiling, in a run of the aligner that trains nothing else.
    dev = derive([*corpus.train, *next(iter(corpus.dev.values()))], table, iterations)[len(derived) :]
    reach = {
        "train": ceilings.ceiling(teacher, derived, best),
        "dev": ceilings.ceiling(teacher, dev, ceilings.nearest_trees(teacher, dev)),
        "entries": len(inventory.lexicon),
        "templates": len(inventory.templates),
        "trees_per_sentence": round(sum(map(len, trees)) / len(trees), 2),
    }
    lexemes = {entry.lexeme[:2]: number for number, entry in enumerate(inventory.lexicon)}

    encoded = []
    for one, own in zip(derived, trees, strict=True):
        source = [lexemes[leaf.entry.lexeme[:2]] for leaf in one.leaves]
        ids = inventory.template_ids
        steps = [[[ids[a.template]] if isinstance(a, Entry) else a for a in t.actions] for t in own]
        encoded.append({"lexemes": source, "trees": steps})
    write_atomically(folder / "trees.json", json.dumps(encoded))
    write_atomically(folder / "ceilings.json", to_json(reach))


def _read_forests(corpus: Corpus, teacher: StageOne, folder: Path) -> list[Forest]:
    inventory, sentences, forests = teacher.inventory, [], []
    lexicon = list(inventory.lexicon)
    for example, saved in zip(corpus.train, json.loads((folder / "trees.json").read_bytes()), strict=True):
        trees: list[list[Action]] = []
        for steps in saved["trees"]:
            lexemes = (lexicon[number].lexeme for number in saved["lexemes"])
            trees.append([s if isinstance(s, int) else Entry(next(lexemes), inventory.templates[s[0]]) for s in steps])
        if trees:
            sentences.append(tokenize(example.text))
            forests.append(trees)
    entries = [placed_entries(trees[0]) for trees in forests]
    proposed = propose_held_out(sentences, entries, inventory, teacher.config.induction.folds)
    return [generate(s, trees, inventory) for s, trees in zip(proposed, forests, strict=True)]


def _scores(parser: AmrParser, corpus: Corpus) -> dict[str, Any]:
    first, *others = corpus.dev
    found = {"dev": score(parser, corpus.dev[first])}
    found |= {f"dev_{name}": score(parser, corpus.dev[name]) for name in others}
    return found | ({"test": score(parser, corpus.test)} if corpus.test else {})


def load_teacher(corpus: Corpus, config: ConfigDict, workdir: Workdir) -> tuple[AmrParser, Path]:
    """The CKY parser for these settings, trained unless the cache has it, and its stage's folder."""
    sections = {name: config[name] for name in ("induction", "teacher", "stage_two")}
    settings = sections | {"corpus": corpus.digest(), "sample": config.corpus == "sample"}
    folder = workdir.stage(TEACHER, settings, lambda at: _teach(corpus, config, workdir, at))
    teacher = AmrParser.restore(folder / TEACHER)
    teacher.config = teacher.first_stages[0].config = config
    return teacher, folder


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Runs every stage, saves the parser in the work directory, and returns its scores."""
    corpus = load_corpus(config)
    workdir.pin("corpus", {"digest": corpus.digest()})
    teacher, folder = load_teacher(corpus, config, workdir)
    teacher.save(workdir.path / TEACHER)
    write_atomically(workdir.path / "lexicon.txt", str(teacher.lexicon))
    (cky,), dev = teacher.first_stages, next(iter(corpus.dev.values()))

    def assemble(stage: StageOne) -> AmrParser:
        return AmrParser(config, [stage], teacher.stage_two)

    trainer = Trainer(cky.inventory, _read_forests(corpus, cky, folder), config)
    parser = assemble(trainer.train(workdir, lambda s: {"dev_smatch": score(assemble(s), dev)["smatch"]}))
    parser.save(workdir.path)
    return _scores(parser, corpus) | {
        "greedy": {"dev": score(parser, dev, beam=1)},
        "teacher": _scores(teacher, corpus),
        "ceilings": json.loads((folder / "ceilings.json").read_bytes()),
    }
