"""Trains the syntactic parser: tagger, held-out tag scores, oracle trees, then the global model.

Each stage is cached under the settings that decide it, so runs that share a cache and differ only
in the global model train one tagger between them.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from ml_collections import ConfigDict

from ccg.errors import CcgError
from ccg.formats.auto import format_auto
from ccg.search.astar.agenda import Supertags, starts
from ccg.search.astar.rule_table import RuleTable
from ccg.search.astar.violations import GOLD
from ccg.syntax.grammar import CCGBANK, Grammar
from ccg.textio import write_atomically
from models.astar.parser import SyntaxParser
from models.astar.tagger import Tagger, Tagging
from models.runtime.storage import ModelFolder, save_model
from training.astar.oracle import Oracle, gold_steps
from training.astar.violations import train_global
from training.core.loop import progress, report
from training.core.workdir import Workdir
from training.syntax.corpora import Corpus, Example, Tagged, load_corpus
from training.syntax.embeddings import read_embeddings
from training.syntax.evaluate import evaluate_examples
from training.syntax.tagger import accuracy, fold_members, inventory, new_tagger, train_tagger

ARRAYS = "arrays.safetensors"


def make_grammar(config: ConfigDict, train: Sequence[Example]) -> Grammar:
    """The grammar that the config's `grammar` section asks for."""
    trees = (example.derivation for example in train)
    found = Grammar.induce(trees, min_count=config.min_rule_count, seen=config.seen)
    if config.rules == "treebank":
        return found
    lists = CCGBANK.unary_rules, CCGBANK.binary_rules, CCGBANK.roots
    return Grammar(*lists, found.composable, found.combinable, clusters=False)


class Stages:
    """The cached stages of one run."""

    def __init__(self, config: ConfigDict, corpus: Corpus, workdir: Workdir):
        self.config, self.corpus, self.workdir = config, corpus, workdir
        self.tags = inventory([*corpus.train, *corpus.tagged], config.grammar.min_tag_count)
        digest = hashlib.sha256()
        for example in [*corpus.train, *corpus.dev]:
            digest.update(format_auto(example.derivation, verbatim=True).encode())
        digest.update(repr(list(corpus.tagged)).encode())
        self.vectors: Mapping[str, np.ndarray] = {}
        if config.embeddings:
            self.vectors = read_embeddings(config.embeddings, config.tagger.encoder.word_size)
            if config.global_model.encoder.word_size != config.tagger.encoder.word_size:
                raise CcgError("with embeddings, both encoders need the file's word_size")
            digest.update(
                repr(list(self.vectors)).encode() + np.array([*self.vectors.values()]).tobytes()
            )
        self.data = digest.hexdigest()
        workdir.pin("corpus", {"sha256": self.data})

    def _tagger(
        self, name: str, train: Sequence[Example], dev: Sequence[Example], epochs: int, *key: Any
    ) -> Tagger:
        config = self.config

        def make(folder: Path) -> None:
            sentences: list[Example | Tagged] = [*train, *self.corpus.tagged]
            blank = new_tagger(config.tagger, sentences, self.tags, config.seed, self.vectors)
            options = {"epochs": epochs, "seed": config.seed, "folder": folder, "name": name}
            trained = train_tagger(blank, sentences, dev, workdir=self.workdir, **options)
            save_model(folder, "tagger", config, trained.files())

        section = config.tagger.to_dict() | {"epochs": epochs}
        settings = [self.data, section, len(self.tags), config.seed, *key]
        return Tagger.restore(ModelFolder(self.workdir.stage(name, settings, make)))

    def tagger(self) -> Tagger:
        """The tagger of all the training data."""
        return self._tagger("tagger", self.corpus.train, self.corpus.dev, self.config.tagger.epochs)

    def held_out(self) -> Tagging:
        """Each training sentence's scores from a tagger that did not see it."""
        train, options, search = self.corpus.train, self.config.jackknife, self.config.search

        def make(folder: Path) -> None:
            folds, parts = fold_members(len(train), options.folds), []
            for number, members in enumerate(folds, 1):
                rest = [train[at] for at in np.setdiff1d(np.arange(len(train)), members)]
                tagger = self._tagger(f"fold{number}", rest, (), options.epochs, options.folds)
                sentences = [train[at].tokens for at in members]
                parts.append(tagger(sentences, beta=search.beta, limit=search.max_tags))
            tags, pos, heads = Tagging.concatenate(parts, np.concatenate(folds))
            arrays = tags._asdict() | {"pos": pos, "heads": heads}
            write_atomically(folder / ARRAYS, safetensors.numpy.save(arrays))

        taggers = [self.data, self.config.tagger, len(self.tags), self.config.seed, options]
        folder = self.workdir.stage("held_out", [*taggers, search.beta, search.max_tags], make)
        arrays = safetensors.numpy.load_file(folder / ARRAYS)
        pos, heads = arrays.pop("pos"), arrays.pop("heads")
        return Tagging(Supertags(**arrays), pos, heads)

    def oracle_trees(self, table: RuleTable) -> list[np.ndarray]:
        """Each training sentence's oracle tree, as GOLD records; empty if it has none."""

        def make(folder: Path) -> None:
            oracle = Oracle(table.grammar)
            trees = (oracle(e.derivation) for e in progress(self.corpus.train, "oracle trees"))
            steps = [gold_steps(table, tree) if tree else np.zeros(0, GOLD) for tree in trees]
            arrays = {
                "steps": np.concatenate(steps).view(np.int32),
                "starts": starts(np.array([*map(len, steps)])),
            }
            write_atomically(folder / ARRAYS, safetensors.numpy.save(arrays))

        settings = [self.data, table.grammar.to_json(), repr(table.tags), repr(table.steps)]
        arrays = safetensors.numpy.load_file(self.workdir.stage("oracle", settings, make) / ARRAYS)
        return np.split(arrays["steps"].view(GOLD), arrays["starts"][1:-1])


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Trains, saves the model in the work directory, and returns its scores."""
    return train_with(Stages(config, load_corpus(config.corpus, config.path), workdir))


def fit(stages: Stages) -> tuple[SyntaxParser, dict[str, float]]:
    """The trained parser as it was saved, and facts about its training data."""
    config, corpus, workdir, began = stages.config, stages.corpus, stages.workdir, time.monotonic()
    table = RuleTable(make_grammar(config.grammar, corpus.train), stages.tags)
    report(
        f"{len(corpus.train)} training sentences, {len(table.tags)} supertags, "
        f"{len(table.categories)} categories"
    )
    parser = SyntaxParser(config, stages.tagger(), table)
    facts: dict[str, float] = {}
    if config.train.epochs:
        sentences = [example.tokens for example in corpus.train]
        tagging = stages.held_out() if config.jackknife.folds else parser.tag(sentences)
        gold = stages.oracle_trees(table)
        facts["oracle_share"] = round(100 * float(np.mean([len(tree) > 0 for tree in gold])), 2)
        facts["held_out_accuracy"] = accuracy(table.tags, tagging.supertags, corpus.train)
        report(
            f"{facts['oracle_share']}% of the training sentences have an oracle tree; "
            f"their tags are {facts['held_out_accuracy']}% right"
        )
        parser = train_global(
            parser, sentences, tagging, gold, corpus.dev, workdir=workdir, vectors=stages.vectors
        )
    parser.save(workdir.path)
    report(f"Trained in {(time.monotonic() - began) / 60:.1f} minutes")
    return SyntaxParser.restore(workdir.path), facts


def train_with(stages: Stages) -> dict[str, Any]:
    """`train`, with the taggers that `stages` supplies."""
    saved, facts = fit(stages)
    splits = {"dev": stages.corpus.dev, **stages.corpus.tests}
    return {"train": facts} | {name: evaluate_examples(saved, xs) for name, xs in splits.items()}
