"""Reads the cached trees of runs that were stopped under model formats 1 and 2, so they resume."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from ccg.categories import parse_category
from ccg.english.tokenizer import tokenize
from ccg.lexicon import Entry, Lexeme, Lexicon
from ccg.result import Sentence
from ccg.semantics.grammar import Operation
from ccg.semantics.inventory import Inventory
from ccg.semantics.task import Task
from models.runtime.storage import ModelFolder
from models.semantic_parser import INVENTORY
from training.amr.corpora.named import Corpus
from training.shift_reduce.examples import EXAMPLES, Example, Piece, TrainingSet


def _sentence(text: str, lexemes: Sequence[Lexeme]) -> Sentence:
    """The text in the tokens of that time, which were not saved: its lexemes' with its capitals."""
    words, today = [word for lexeme in lexemes for word in lexeme.tokens], tokenize(text)
    if [token.lower() for token in today.tokens] == words:
        return today
    tokens, offsets = [], [(0, 0)]
    for word in words:
        match = re.compile(rf"\s*({re.escape(word)})", re.I).match(text, at := offsets[-1][1])
        tokens.append(match[1] if match else word)
        offsets.append(
            match.span(1) if match else (at, at + text[at : at + 1].isspace() + len(word))
        )
    return Sentence(text, tuple(tokens), tuple(offsets[1:]))


def _from_teacher(folder: Path, task: Task, corpus: Corpus) -> TrainingSet:
    inventory = Inventory.from_json(ModelFolder(folder / "teacher").json(INVENTORY), task)
    entries, examples = list(inventory.lexicon), []

    def read(tree: list, lexemes: dict[int, Lexeme], at: int = 0) -> list[Operation]:
        for number, action in enumerate(tree):
            if isinstance(action, list):
                tree[number] = Entry(lexemes[at], inventory.templates[action[0]])
                at += len(lexemes[at].tokens)
        return inventory.grammar.operations(tree)

    for number, placed, trees, exact, pieces in json.loads((folder / "trees.json").read_bytes()):
        own = {at: entries[entry].lexeme for at, entry in placed}
        pieces = [Piece(a, b, parse_category(c), s, read(t, own, a)) for a, b, c, s, t in pieces]
        sentence = _sentence(corpus.train[number].text, [*own.values()])
        examples.append(Example(sentence, [read(tree, own) for tree in trees], exact, pieces))
    return TrainingSet(inventory, examples)


def _from_joint(folder: Path, task: Task) -> TrainingSet:
    rows, gold, lexicon, described, labels = json.loads((folder / "lessons.json").read_bytes())
    entries, inventory = list(Lexicon.from_json(lexicon)), Inventory.from_json(described, task)
    targets = safetensors.numpy.load_file(folder / "answers.safetensors")["answers"]
    examples = list[Example]()
    for (text, steps, _), own in zip(
        rows, np.split(targets, np.cumsum([r[2] for r in rows])), strict=False
    ):
        tree = inventory.grammar.operations(entries[s[0]] if type(s) is list else s for s in steps)
        sentence = _sentence(text, [entry.lexeme for entry in tree if isinstance(entry, Entry)])
        examples.append(Example(sentence, [tree], silver=len(examples) >= gold, targets=own))
    return TrainingSet(inventory, examples, dict(zip(("roles", "types"), labels, strict=True)))


def load_training_set(folder: Path, task: Task, corpus: Corpus) -> TrainingSet:
    """The trees in a stage's folder, whichever release wrote them."""
    if (folder / EXAMPLES).exists():
        return TrainingSet.load(folder, task)
    is_joint = (folder / "lessons.json").exists()
    return _from_joint(folder, task) if is_joint else _from_teacher(folder, task, corpus)
