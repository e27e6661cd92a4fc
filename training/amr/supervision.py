"""The teacher's trees for the training sentences: found once, kept as JSON, and read back."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ml_collections import ConfigDict

from ccg.categories import parse_category
from ccg.lexicon import Entry, Lexeme
from ccg.result import Sentence
from ccg.search.cky import chart as cky
from ccg.search.cky import trees as forest
from ccg.semantics.grammar import Action
from ccg.semantics.inventory import Inventory
from ccg.semantics.signs import ROOT
from ccg.textio import write_atomically
from models.amr.neural_stage_two import Labels
from models.astar.parser import SyntaxParser
from models.cky.teacher import Teacher
from models.shift_reduce.parser import with_tags
from models.stage_one import Hypothesis, Proposed
from training.amr.induction.derive import Derived, propose_held_out
from training.cky.teacher import Lesson, best_correct_trees, constrained_chart
from training.shift_reduce import partial
from training.shift_reduce.partial import Piece
from training.shift_reduce.recombination import Parsed

FILE = "trees.json"
SYNTAX_PARSES = 5  # How many of the syntax model's parses a piece may agree with.


class Taught(NamedTuple):
    """What the teacher says of one sentence.

    Attributes:
      lexemes: The lexeme that starts at each token that starts one.
      trees: Its best correct trees, or if it is not `exact`, its best trees of the nearest form.
      pieces: If it is not exact, the correct trees over parts of it.
    """

    lexemes: dict[int, Lexeme]
    trees: list[Sequence[Action]]
    exact: bool
    pieces: list[Piece]


def _pieces(teacher: Teacher, derived: Derived, lesson: Lesson) -> list[Piece]:
    """The best tree for each span and category that holds no wrong attachment."""
    sentence, rows, correct = lesson
    _, chart = constrained_chart(
        teacher, lesson, teacher.entry_scores(rows)[tuple(correct.entries.T)]
    )
    wrong = [
        sorted((leaf.start, leaf.wrong_head)) for leaf in derived.leaves if leaf.wrong_head >= 0
    ]
    best: dict[tuple[int, ...], int] = {}
    for item in chart.best.argsort().tolist():
        start, end, sign = chart.items[item, : cky.HEAD].tolist()
        if sign != ROOT and not any(start <= low and high < end for low, high in wrong):
            best[start, end, sign] = item
    trees, found = forest.Forest(chart), []
    for (start, end, sign), item in best.items():
        tree = teacher.hypothesis(
            sentence, rows, correct.entries, chart, *next(trees.best([item], 0))
        )
        found.append(Piece(start, end, teacher.inventory.signs[sign].category, *tree[:2]))
    return found


def teach(
    teacher: Teacher, derived: Derived, lesson: Lesson, rng: random.Random
) -> tuple[Taught, Hypothesis | None]:
    """What the teacher says of a sentence, and its best tree."""
    trees = best_correct_trees(teacher, lesson, rng)
    exact = bool(trees) and all(leaf.wrong_head < 0 for leaf in derived.leaves)
    lexemes = {leaf.start: leaf.entry.lexeme for leaf in derived.leaves}
    pieces = [] if exact else _pieces(teacher, derived, lesson)
    return Taught(lexemes, [tree.actions for tree in trees], exact, pieces), next(iter(trees), None)


def save(folder: Path, taught: dict[int, Taught], inventory: Inventory) -> None:
    """Writes the lessons by their sentences' numbers. A shift is written as `[template]`."""
    numbers = {entry.lexeme: number for number, entry in enumerate(inventory.lexicon)}

    def steps(actions: Sequence[Action]) -> list[Any]:
        return [
            [inventory.template_ids[a.template]] if isinstance(a, Entry) else a for a in actions
        ]

    rows = [
        [
            number,
            [(at, numbers[lexeme]) for at, lexeme in one.lexemes.items()],
            list(map(steps, one.trees)),
            one.exact,
            [(p.start, p.end, str(p.category), p.score, steps(p.actions)) for p in one.pieces],
        ]
        for number, one in taught.items()
    ]
    write_atomically(folder / FILE, json.dumps(rows))


def load(folder: Path, inventory: Inventory) -> dict[int, Taught]:
    entries, found = list(inventory.lexicon), {}

    def actions(steps: list[Any], lexemes: dict[int, Lexeme], at: int = 0) -> list[Action]:
        decoded = []
        for step in steps:
            if isinstance(step, list):
                step = Entry(lexemes[at], inventory.templates[step[0]])
                at += len(step.lexeme.tokens)
            decoded.append(step)
        return decoded

    for number, placed, trees, exact, pieces in json.loads((folder / FILE).read_bytes()):
        own = {at: entries[entry].lexeme for at, entry in placed}
        pieces = [
            Piece(start, end, parse_category(category), score, actions(steps, own, start))
            for start, end, category, score, steps in pieces
        ]
        found[number] = Taught(own, [actions(steps, own) for steps in trees], exact, pieces)
    return found


class Supervision(NamedTuple):
    """What Algorithm 1 learns from: sentences with their trees, and stacks of partial trees.

    Attributes:
      silver: How many of the sentences, at the end, are not gold.
      answers: For a joint model, each sentence's stage-two answers.
      labels: And the labels that they choose from.
    """

    sentences: list[Proposed]
    trees: list[list[Sequence[Action]]]
    partial: list[Parsed]
    silver: int = 0
    answers: Sequence[np.ndarray] = ()
    labels: Labels | None = None


def supervise(
    sentences: Sequence[Sentence],
    taught: Sequence[Taught],
    inventory: Inventory,
    config: ConfigDict,
    tagger: SyntaxParser | None,
    syntax: SyntaxParser | None,
) -> Supervision:
    """Uses the sentences without an exact derivation as `config.training.inexact` says."""
    inexact = config.training.inexact
    lexemes = [one.lexemes for one in taught]
    proposed = with_tags(
        propose_held_out(sentences, lexemes, inventory, config.induction.folds), tagger
    )
    whole = [n for n, one in enumerate(taught) if one.exact or (one.trees and inexact == "nearest")]
    broken = [n for n, one in enumerate(taught) if not one.exact and inexact == "partial"]
    pieces = [taught[number].pieces for number in broken]
    if syntax is not None and broken:
        parses = syntax.parse_sentences(
            [sentences[number] for number in broken], nbest=SYNTAX_PARSES
        )
        trees = [[d for p in (best, *best.alternatives) if (d := p.derivation)] for best in parses]
        pieces = list(map(partial.agreeing, pieces, trees))
    stacks = []
    for number, own in zip(broken, pieces, strict=True):
        chosen = partial.select(own, len(sentences[number].tokens), config.training.partial_reward)
        stacks += partial.synthetic_sentences(proposed[number], chosen)
    return Supervision([proposed[n] for n in whole], [taught[n].trees for n in whole], stacks)
