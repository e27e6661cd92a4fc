"""Training examples: sentences with their correct trees, and the lexicon that those trees use.

The trees have two sources. Induction reads them off the gold meanings, and the CKY teacher then
may replace them by the correct trees that it scores highest. Algorithm 1 learns from either.
"""

import collections
import contextlib
import functools
import json
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from ccg.categories import Category, parse_category
from ccg.errors import CcgError, FormatError
from ccg.lexicon import Entry, Lexeme, Lexicon
from ccg.result import Sentence
from ccg.semantics.grammar import Operation, Step, UnaryRule, replay
from ccg.semantics.inventory import Inventory, count_lexemes
from ccg.semantics.proposals import MAX_PROPOSALS, Origin, Proposed
from ccg.semantics.task import Task
from ccg.textio import write_atomically

EXAMPLES, _TARGETS = "examples.json", "targets.safetensors"
NO_TARGETS = np.zeros((0, 0), np.int32)
# However often generated sentences use a template, they add about this much to its entries' counts.
GENERATED_USES = 100


class Piece(NamedTuple):
    """A correct tree over the tokens `start` to `end`, with the teacher's score."""

    start: int
    end: int
    category: Category
    score: float
    actions: Sequence[Operation]


class Example(NamedTuple):
    """A training sentence.

    Attributes:
      trees: Its correct derivations, the likeliest first, each in shift-reduce order. Their
        lexemes hold lower-cased tokens.
      exact: False if the trees give only the nearest meaning that the grammar can reach.
      pieces: If it is not exact, the correct trees over parts of it.
      silver: Whether a parser labelled it.
      targets: [R, columns] What stage two should decide, if it is part of the network.
      generated: Whether a program made both the sentence and its meaning.
    """

    sentence: Sentence
    trees: Sequence[Sequence[Operation]]
    exact: bool = True
    pieces: Sequence[Piece] = ()
    silver: bool = False
    targets: np.ndarray = NO_TARGETS
    generated: bool = False

    def lexemes(self, trees: int | None = None) -> list[tuple[int, Lexeme]]:
        """Each lexeme of its pieces and of its first few `trees`, with its first token."""
        parts = [(0, tree) for tree in self.trees[:trees]]
        parts += [(piece.start, piece.actions) for piece in self.pieces]
        leaves = ((at, step) for at, tree in parts for step in replay(tree) if step.right < 0)
        return list(dict.fromkeys((at + step.start, step.action.lexeme) for at, step in leaves))


class Interner:
    """Makes examples share their equal entries, rules and tokens, to save memory."""

    def __init__(self) -> None:
        self._seen: dict[Any, Any] = {}

    def _all(self, items: Iterable[Any]) -> list[Any]:
        return [self._seen.setdefault((type(item), item), item) for item in items]

    def __call__(self, example: Example) -> Example:
        text, tokens, offsets = example.sentence
        sentence = Sentence(text, tuple(map(sys.intern, tokens)), tuple(self._all(offsets)))
        return example._replace(sentence=sentence, trees=[*map(self._all, example.trees)])


def _used(examples: Iterable[Example], kind: type) -> collections.Counter:
    """How often the examples' first trees use each entry or rule. One of later trees counts 1."""
    found = collections.Counter[Any]()
    for example in examples:
        for number, tree in enumerate(example.trees):
            found.update([a for a in tree if isinstance(a, kind) and not (number and a in found)])
    return found


def _generated_counts(examples: Iterable[Example]) -> collections.Counter[Entry]:
    """The entries of the generated examples, with counts that do not swamp those of real text.

    A generator repeats its few words in its commonest templates, and each such entry counts once.
    The entries of a rare template keep their counts, so that the search still tries it.
    """
    counts = _used((example for example in examples if example.generated), Entry)
    uses = collections.Counter[Any]()
    for entry, count in counts.items():
        uses[entry.template] += count
    shares = {template: min(1, GENERATED_USES / total) for template, total in uses.items()}
    return collections.Counter({e: math.ceil(n * shares[e.template]) for e, n in counts.items()})


def _composed(inventory: Inventory, examples: Sequence[Example], min_count: int) -> list[Any]:
    """The signs that the tables lack, if a sure tree or `min_count` silver trees make them."""
    grammar, known, made = inventory.grammar, set(inventory.signs), collections.Counter[Any]()
    for example in examples:
        for tree in example.trees:
            if not example.silver or _has_parts(tree, inventory):
                with contextlib.suppress(FormatError):  # A step that the rules forbid.
                    signs = dict.fromkeys(sign for sign, _ in grammar.signs(grammar.actions(tree)))
                    votes = 1 if example.silver else min_count
                    made.update({sign: votes for sign in signs if sign not in known})
    return [sign for sign, count in made.items() if count >= min_count]


def _has_parts(tree: Sequence[Operation], inventory: Inventory) -> bool:
    """Whether the inventory has all the templates and unary rules of a tree."""
    rules, templates = inventory.grammar.unary_rules, inventory.template_ids
    return all(a in rules for a in tree if isinstance(a, UnaryRule)) and all(
        a.template in templates for a in tree if isinstance(a, Entry)
    )


def build_inventory(
    task: Task,
    examples: Sequence[Example],
    min_count: int = 1,
    *,
    base: Inventory | None = None,
    weight: int = 1,
) -> Inventory:
    """The lexicon and the rules that the examples' trees use.

    All that gold and generated trees use is sure to be kept. A template, a rule or a composed sign
    that only silver trees use must be used `min_count` times, and such a lexeme twice. In
    fine-tuning they join those of the `base`, and each use counts `weight` times.
    """
    trusted = [example for example in examples if not example.silver]
    if not (sure := _used(trusted, Entry)):
        raise CcgError("no training sentence has a derivation, so there is nothing to learn from")
    every = _used((e for e in examples if not e.generated), Entry) + _generated_counts(examples)
    uses, lexemes = _used(examples, UnaryRule), count_lexemes(every)
    rules = [*_used(trusted, UnaryRule), *(rule for rule in uses if uses[rule] >= min_count)]
    for entry, count in every.items():
        uses[entry.template] += count + min_count * (entry in sure)
    kept = {
        entry: weight * count
        for entry, count in every.items()
        if entry in sure or (lexemes[entry.lexeme] > 1 and uses[entry.template] >= min_count)
    }
    make_fn = functools.partial(base.grown if base else Inventory, task, Lexicon(kept), rules)
    composed = _composed(inventory := make_fn(), examples, min_count)
    return make_fn(composed=composed) if composed else inventory


def searchable(examples: Iterable[Example], inventory: Inventory) -> list[Example]:
    """The examples with only those trees that a search can find, less any that are left none."""
    grammar = inventory.grammar

    def fits(tree: Sequence[Operation]) -> bool:
        if not _has_parts(tree, inventory):
            return False
        return inventory.look_up(replay(grammar.actions(tree))) is not None

    kept = (example._replace(trees=[*filter(fits, example.trees)]) for example in examples)
    return [example for example in kept if example.trees]


def narrowed(array: np.ndarray) -> np.ndarray:
    """A copy of some integers, in 16 bits if they all fit."""
    fits = np.abs(array).max(initial=0) <= np.iinfo(np.int16).max
    return array.astype(np.int16 if fits else array.dtype)


def propose_held_out(
    examples: Sequence[Example], inventory: Inventory, folds: int, weight: int = 0
) -> list[Proposed]:
    """Training sentences' proposals, with the lexemes of their own trees added if missing.

    Each sentence is given the lexeme counts of the other folds. With its own counts every right
    lexeme would look familiar, and a scorer would learn nothing about new words. The counts of
    generated sentences are in every fold. The fields of silver ones are `narrowed`.

    In fine-tuning the counts are the lexicon's, in which each use in a gold tree has this `weight`.
    """

    def count(fold: Iterable[Example]) -> collections.Counter[Lexeme]:
        fold = (example for example in fold if not example.generated)
        repeats = (e for e in fold for _ in range(weight * (not e.silver) if weight else 1))
        return collections.Counter(lexeme for e in repeats for _, lexeme in e.lexemes(1))

    counts, found = [count(examples[fold::folds]) for fold in range(folds)], {}
    total = sum(counts, count_lexemes(_generated_counts(examples)))
    total = count_lexemes(inventory.lexicon.counts) if weight else total
    for fold, own_counts in enumerate(counts):
        names = inventory.vocabularies.concepts, inventory.filler_types
        proposer = inventory.task.proposer(total - own_counts, *names)
        for number in range(fold, len(examples), folds):
            sentence = inventory.propose(examples[number].sentence, proposer)
            found[number] = sentence = sentence._replace(fields=sentence.fields.copy())
            needed = examples[number].lexemes()
            for at, (words, filler, attribute) in needed:
                if sentence.find(at, Lexeme(words, filler)) is not None:
                    continue
                own = list(sentence.proposals[at])
                taken = {sentence.find(at, lexeme) for start, lexeme in needed if start == at}
                spare = [n for n in range(1, MAX_PROPOSALS) if n not in taken]
                for slot in [len(own)] if len(own) < MAX_PROPOSALS else spare[-1:]:
                    own[slot : slot + 1] = [
                        proposer.proposal(words, filler, Origin.GIVEN, attribute)
                    ]
                    sentence.proposals[at] = own
                    sentence.fields[at, slot] = np.frombuffer(own[slot].row, np.int32)
            if examples[number].silver:
                found[number] = sentence._replace(fields=narrowed(sentence.fields))
    return [found[number] for number in range(len(examples))]


def place(steps: Sequence[Step], sentence: Proposed) -> list[tuple[Step, int]]:
    """The steps with the lexemes that the sentence proposes, and each one's proposal, or 0."""
    placed = []
    for step in steps:
        number = 0 if step.right >= 0 else sentence.find(step.start, step.action.lexeme)
        assert number is not None, "`propose_held_out` offers every lexeme of a sentence's trees"
        if step.right < 0:
            lexeme = sentence.proposals[step.start][number].lexeme
            step = step._replace(action=Entry(lexeme, step.action.template))
        placed.append((step, number))
    return placed


class TrainingSet(NamedTuple):
    """Examples, their inventory, and any JSON `labels` that their `targets` refer to."""

    inventory: Inventory
    examples: list[Example]
    labels: Any = None

    def save(self, folder: Path) -> None:
        """Writes it into a stage's folder. A shift is written as `[entry]`."""
        numbers: dict[Entry, int] = {}

        def written(tree: Sequence[Operation]) -> list:
            actions = self.inventory.grammar.actions(tree)
            return [
                [numbers.setdefault(a, len(numbers))] if type(a) is Entry else a for a in actions
            ]

        rows = [
            ([*sentence], [*map(written, trees)], exact, silver, len(targets))
            + ([(*p[:2], str(p.category), p.score, written(p.actions)) for p in pieces],)
            + (generated,)
            for sentence, trees, exact, pieces, silver, targets, generated in self.examples
        ]
        targets = [example.targets for example in self.examples if len(example.targets)]
        arrays = {"targets": np.vstack(targets or [NO_TARGETS])}
        write_atomically(folder / _TARGETS, safetensors.numpy.save(arrays))
        parts = rows, Lexicon(list(numbers)).to_json(), self.inventory.to_json(), self.labels
        write_atomically(folder / EXAMPLES, json.dumps(parts))

    @classmethod
    def load(cls, folder: Path, task: Task) -> "TrainingSet":
        rows, lexicon, described, labels = json.loads((folder / EXAMPLES).read_bytes())
        entries = list(Lexicon.from_json(lexicon))
        inventory = Inventory.from_json(described, task.from_json(described))
        targets, examples = safetensors.numpy.load_file(folder / _TARGETS)["targets"], []

        def read(tree: list) -> list[Operation]:
            return inventory.grammar.operations(
                entries[a[0]] if type(a) is list else a for a in tree
            )

        intern = Interner()
        rows.reverse()
        while rows:  # Each row is freed once it is read. Those of format 2 have no `generated`.
            sentence, trees, exact, silver, size, pieces, *generated = rows.pop()
            sentence = Sentence(sentence[0], sentence[1], tuple(map(tuple, sentence[2])))
            pieces = [Piece(a, b, parse_category(c), s, read(t)) for a, b, c, s, t in pieces]
            own, targets = targets[:size], targets[size:]
            parts: Any = [*map(read, trees)], exact, pieces, silver, own, *generated
            examples.append(intern(Example(sentence, *parts)))
        return cls(inventory, examples, labels)
