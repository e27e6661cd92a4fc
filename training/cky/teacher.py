"""Trains the CKY teacher with AdaGrad, after Artzi, Lee and Zettlemoyer (2015).

Each step moves the weights towards the features of a sentence's best correct tree, and away from
their expectation over all the trees of its chart.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ccg.search.cky import chart as cky
from ccg.search.cky import loglinear
from ccg.search.cky.trees import BestTrees
from models.cky.teacher import Teacher
from training.cky.genmaxcky import CorrectTrees
from training.core.loop import progress, run_epochs
from training.core.workdir import Workdir, digest


def _learn(
    teacher: Teacher, squares: dict[str, np.ndarray], correct: CorrectTrees, bonus: float
) -> float:
    """One AdaGrad step: the best correct tree's features less their expectation in the chart.

    Returns the log probability of that tree's entries.
    """
    sentence, rows = correct.sentence, correct.rows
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

    gold_leaves, gold = correct.chart(teacher, scores[tuple(correct.entries.T)], bonus)
    if not len(gold.roots):
        return 0.0
    _, edges = next(BestTrees(gold).best(gold.roots, margin=0))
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
    teacher: Teacher, examples: Sequence[CorrectTrees], workdir: Workdir, folder: Path
) -> None:
    """Trains in place. The first epoch follows the induced trees, later ones the model."""
    settings, models = teacher.config.teacher, dict(teacher.models)

    def use(weights: dict[str, np.ndarray], **noise: Any) -> None:
        teacher.models = {
            n: model._replace(weights=weights[n], **noise) for n, model in models.items()
        }

    def epoch(state: Any, number: int, rng: np.random.Generator) -> tuple[Any, dict[str, float]]:
        total = 0.0
        for index in progress(rng.permutation(len(examples)), "teacher"):
            use(state[0], dropout=int(256 * settings.dropout), seed=int(rng.integers(1 << 60)))
            total -= _learn(teacher, state[1], examples[index], bonus=10.0 * (number == 0))
        return state, {"loss": total / sum(len(own.sentence.tokens) for own in examples)}

    first = tuple({n: np.zeros_like(m.weights) for n, m in models.items()} for _ in range(2))
    state, _ = run_epochs(
        first,
        epoch,
        name="teacher",
        epochs=settings.epochs,
        seed=settings.seed,
        workdir=workdir,
        folder=folder / digest(teacher.inventory.vocabularies),  # Its weights are numbered by them.
    )
    use(state[0])
