"""Trains the CKY teacher, and asks it for each sentence's best correct trees (GENMAXCKY)."""

import itertools
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ccg.search.cky import chart as cky
from ccg.search.cky import loglinear
from ccg.search.cky import trees as forest
from models.cky.teacher import Rows, Teacher
from models.stage_one import Hypothesis, Proposed
from training.amr.induction.constraint import Constrainer, Correct
from training.amr.induction.derive import Derived, propose_held_out
from training.core.loop import progress, run_epochs
from training.core.workdir import Workdir


class Lesson(NamedTuple):
    """A sentence, and what makes a tree of it correct."""

    sentence: Proposed
    rows: Rows
    correct: Correct


def prepare_lessons(derived: Sequence[Derived], teacher: Teacher) -> list[Lesson]:
    """The lessons of training sentences that have a derivation."""
    entries = [{leaf.start: leaf.entry.lexeme for leaf in one.leaves} for one in derived]
    sentences = [one.gold.sentence for one in derived]
    proposed = propose_held_out(
        sentences, entries, teacher.inventory, teacher.config.induction.folds
    )
    constrain, lessons = Constrainer(teacher.inventory), []
    for one, sentence in zip(derived, proposed, strict=True):
        rows = Rows.of(sentence)
        lessons.append(Lesson(sentence, rows, constrain(one, sentence, rows)))
    return lessons


def constrained_chart(
    teacher: Teacher, lesson: Lesson, scores: np.ndarray, bonus: float = 0.0
) -> tuple[cky.Leaves, cky.Chart]:
    """The chart of correct trees, given the scores [L] of the correct entries.

    The `bonus` goes to each entry and each span of the constructed derivation.
    """
    _, rows, correct = lesson
    leaves = teacher.leaves(rows, correct.entries, scores + bonus * correct.constructed)
    leaves.items[:, cky.WANTS] = correct.wants
    constraint = correct.constraint._replace(bonus=bonus * correct.constraint.bonus)
    return leaves, teacher.chart(leaves, constraint)


def best_correct_trees(teacher: Teacher, lesson: Lesson, rng: random.Random) -> list[Hypothesis]:
    """GENMAXCKY: the best-scoring correct trees, or a sample of them if there are too many."""
    sentence, rows, correct = lesson
    settings = teacher.config.teacher
    _, chart = constrained_chart(
        teacher, lesson, teacher.entry_scores(rows)[tuple(correct.entries.T)]
    )
    trees = forest.Forest(chart).best(chart.roots, settings.tree_margin, rng)
    return [
        teacher.hypothesis(sentence, rows, correct.entries, chart, *tree)
        for tree in itertools.islice(trees, settings.max_trees)
    ]


def _learn(teacher: Teacher, squares: dict[str, np.ndarray], lesson: Lesson, bonus: float) -> float:
    """One AdaGrad step: the best correct tree's features less their expectation in the chart.

    Returns the log probability of that tree's entries.
    """
    sentence, rows, correct = lesson
    settings, scores = teacher.config.teacher, teacher.entry_scores(rows)

    def update(name: str, atoms: np.ndarray, gradients: np.ndarray) -> None:
        loglinear.update(
            teacher.models[name], squares[name], atoms, gradients, settings.learning_rate
        )

    def credit(
        leaves: cky.Leaves, chart: cky.Chart, entries: np.ndarray, weights: np.ndarray
    ) -> None:
        is_leaf, used = chart.edges[:, cky.RULE] == cky.LEAF, np.abs(weights) > 0.01
        np.add.at(gradient, tuple(entries[chart.edges[is_leaf, cky.LEFT]].T), weights[is_leaf])
        (edges,) = np.nonzero(used & ~is_leaf)
        edge_rows.append(cky.edge_atoms(chart, leaves, edges))
        edge_weights.append(weights[edges])

    gold_leaves, gold = constrained_chart(teacher, lesson, scores[tuple(correct.entries.T)], bonus)
    if not len(gold.roots):
        return 0.0
    _, edges = next(forest.Forest(gold).best(gold.roots, margin=0))
    chosen = correct.entries[[leaf for _, rule, leaf, _ in gold.edges[edges] if rule == cky.LEAF]]
    gradient, edge_rows, edge_weights = np.zeros(scores.shape), list[Any](), list[Any]()
    gradient[tuple(chosen.T)] = settings.lexical_weight
    if len(sentence.tokens) <= settings.max_length:
        entries = np.unique(np.vstack([teacher.best_entries(rows, scores), chosen]), axis=0)
        leaves = teacher.leaves(rows, entries, scores[tuple(entries.T)])
        chart = teacher.chart(leaves)
        if len(chart.roots):
            credit(
                gold_leaves, gold, correct.entries, np.bincount(edges, minlength=len(gold.edges))
            )
            credit(leaves, chart, entries, -cky.marginals(chart, chart.roots))
            distinct, same = np.unique(np.vstack(edge_rows), axis=0, return_inverse=True)
            update("edge", distinct, np.bincount(same, np.concatenate(edge_weights))[:, None])
    # An entry's score is normalised over its token, so its rivals there share its gradient.
    tokens = rows.where[:, 0]
    gradient -= np.bincount(tokens, gradient.sum(axis=1))[tokens, None] * np.exp(scores)
    row, template = np.nonzero(np.abs(gradient) > 1e-3)
    cells = row[:, None] * teacher.width + teacher.inventory.parts[template]
    amounts = np.repeat(gradient[row, template], cells.shape[1])
    by_part = np.bincount(cells.ravel(), amounts, len(tokens) * teacher.width).reshape(
        len(tokens), -1
    )
    by_part[:, 0] = 0
    update("pair", rows.proposals, by_part)
    update("word", rows.words, np.add.reduceat(by_part, np.flatnonzero(rows.where[:, 1] == 0)))
    update("lexeme", rows.proposals, gradient.sum(axis=1, keepdims=True))
    return float(scores[tuple(chosen.T)].sum())


def train_teacher(
    teacher: Teacher, lessons: Sequence[Lesson], workdir: Workdir, folder: Path
) -> None:
    """Trains in place. The first epoch follows the constructed trees, later ones the model."""
    settings, models = teacher.config.teacher, dict(teacher.models)

    def use(weights: dict[str, np.ndarray], **noise: Any) -> None:
        teacher.models = {
            n: model._replace(weights=weights[n], **noise) for n, model in models.items()
        }

    def epoch(state: Any, number: int, rng: np.random.Generator) -> tuple[Any, dict[str, float]]:
        total = 0.0
        for index in progress(rng.permutation(len(lessons)), "teacher"):
            use(state[0], dropout=int(256 * settings.dropout), seed=int(rng.integers(1 << 60)))
            total -= _learn(teacher, state[1], lessons[index], bonus=10.0 * (number == 0))
        return state, {"loss": total / sum(len(lesson.sentence.tokens) for lesson in lessons)}

    first = tuple({n: np.zeros_like(m.weights) for n, m in models.items()} for _ in range(2))
    state, _ = run_epochs(
        first,
        epoch,
        name="teacher",
        epochs=settings.epochs,
        seed=settings.seed,
        workdir=workdir,
        folder=folder,
    )
    use(state[0])
