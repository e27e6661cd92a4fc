"""Prepares a joint model's training: induction over gold and silver graphs, and distillation."""

from collections.abc import Sequence
from pathlib import Path

from ml_collections import ConfigDict

from ccg.english.tokenizer import tokenize
from ccg.formats.penman import AmrExample
from models.amr.decisions import Asker
from training.amr import distillation
from training.amr.answers import Answerer
from training.amr.corpora.named import Corpus, load_silver
from training.amr.corpora.word_lists import word_table_for
from training.amr.induction.derive import derive, propose_held_out
from training.amr.lessons import Course, induced_lesson
from training.amr.supervision import Supervision
from training.core.loop import report
from training.core.workdir import Workdir, digest
from training.shift_reduce.algorithm_1 import Trainer


def _induce(
    corpus: Corpus, silver: Sequence[AmrExample], texts: Sequence[str], config: ConfigDict, at: Path
) -> None:
    table, least = word_table_for(config), config.joint.min_count
    examples, iterations = [*corpus.train, *silver], config.induction.alignment_iterations
    derived = derive(examples, table, iterations, min_count=least, joint=True)
    answerer, split = Answerer(Asker(table.frames, joint=True)), len(corpus.train)
    gold, others = (
        [lesson for one in part if one.steps and (lesson := induced_lesson(one, answerer))]
        for part in (derived[:split], derived[split:])
    )
    if texts:
        others += distillation.lessons(config.joint.distil_from, texts, answerer)
    course = Course.of(gold, others, table, answerer.labels(), least)
    report(
        f"induction: {len(course.gold)} gold and {len(course.silver)} silver derivations, "
        f"{len(course.inventory.lexicon)} entries, {len(course.inventory.templates)} templates"
    )
    course.save(at)


def load_course(corpus: Corpus, config: ConfigDict, workdir: Workdir) -> Course:
    """The lessons for these settings, made unless they are cached."""
    joint = config.joint
    silver = load_silver(joint.silver, corpus) if joint.silver else []
    texts = distillation.load_text(joint.text, corpus) if joint.distil_from else []
    settings = {
        "corpus": corpus.digest(),
        "silver": Corpus(silver, {}, []).digest(),
        "distilled": texts and [digest(texts), distillation.fingerprint(joint.distil_from)],
        "induction": config.induction,
        "min_count": joint.min_count,
        "sample": config.corpus == "sample",
    }
    workdir.pin("lessons", {"digest": digest(settings)})
    return Course.load(
        workdir.stage("lessons", settings, lambda at: _induce(corpus, silver, texts, config, at))
    )


def joint_trainer(corpus: Corpus, config: ConfigDict, workdir: Workdir) -> Trainer:
    """The trainer of a joint model."""
    gold, silver, inventory, labels = load_course(corpus, config, workdir)
    lessons = gold + silver
    sentences = propose_held_out(
        [tokenize(lesson.text) for lesson in lessons],
        [lesson.lexemes for lesson in lessons],
        inventory,
        config.induction.folds,
    )
    trees: list = [[lesson.actions(inventory.grammar)] for lesson in lessons]
    answers = [lesson.answers for lesson in lessons]
    return Trainer(
        inventory, Supervision(sentences, trees, [], len(silver), answers, labels), config
    )
