"""Fine-tunes a syntax model: its tagger learns a new treebank, and its grammar gains the rules.

The tagger also rehearses its own probabilities on some general text, which keeps it from
forgetting. The global model keeps its weights. It learns from the errors of taggers that have not
seen its sentences, and a small treebank gives too few of those.
"""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.formats.auto import format_auto
from ccg.search.astar.rule_table import RuleTable
from ccg.syntax.grammar import Grammar
from models.astar.global_model import GlobalModel
from models.astar.parser import SyntaxParser
from models.astar.tagger import Tagger, TaggerNetwork
from models.astar.tree_lstm import TreeNetwork
from models.astar.words import fit_featurizer, restore_featurizer
from training.core.loop import report
from training.core.workdir import Workdir, digest
from training.distillation.lessons import Lesson, Treebank, beliefs, label
from training.distillation.text import unseen_sentences
from training.distillation.tuning import learn
from training.fine_tuning.growth import (
    arrays_of,
    embedding_rows,
    filled,
    grown_outputs,
    merged_words,
    source_rows,
)
from training.fine_tuning.mixing import Mix, interpolate, rehearsal_text, with_layer_rate
from training.fine_tuning.settings import base_folder, pin_base
from training.syntax.corpora import Corpus, Example, load_corpus
from training.syntax.evaluate import decode, measure
from training.syntax.metrics import gain
from training.syntax.tagger import Labelled, train_tagger
from training.syntax.train import make_grammar


def grown_grammar(old: Grammar, new: Grammar) -> Grammar:
    """The grammar that has the rules of both."""
    lists = "unary_rules", "binary_rules", "roots"
    both: Any = {n: tuple(dict.fromkeys(getattr(old, n) + getattr(new, n))) for n in lists}
    for name in "composable", "combinable":  # None allows every pair.
        pairs = getattr(old, name), getattr(new, name)
        both[name] = None if None in pairs else pairs[0] | pairs[1]
    return dataclasses.replace(old, **both)


def grown_tagger(old: Tagger, config: ConfigDict, train: Sequence[Labelled]) -> Tagger:
    """The tagger with the supertags, parts of speech and words of more sentences."""
    counts = collections.Counter(tag for sentence in train for tag in sentence.supertags)
    common = [tag for tag, n in counts.most_common() if tag and n >= config.grammar.min_tag_count]
    tags, settings = [*dict.fromkeys([*old.tags, *common])], config.tagger
    found = sorted({tag for sentence in train for tag in sentence.pos if tag})
    pos = old.pos and [*dict.fromkeys([*old.pos, *found])]
    more = fit_featurizer(settings.words, (sentence.tokens for sentence in train)).to_json()
    words = restore_featurizer(settings.words, merged_words(old.featurizer, more))
    arrays = arrays_of(old.network)
    arrays |= grown_outputs(arrays, "tags", source_rows(old.tags, tags))
    arrays |= grown_outputs(arrays, "pos", source_rows(old.pos, pos)) if pos else {}
    blank = nnx.eval_shape(lambda: TaggerNetwork(settings, words, tags, len(pos), nnx.Rngs(0)))
    network = filled(blank, arrays, embedding_rows(old.featurizer, words))
    return Tagger(with_layer_rate(settings, config.fine_tuning), words, tags, pos, network)


def grown_parser(base: SyntaxParser, config: ConfigDict, train: Sequence[Example]) -> SyntaxParser:
    """A parser with room for what a treebank has, which scores the old steps as `base` does."""
    tagger = grown_tagger(base.tagger, config, train)
    grammar = grown_grammar(base.table.grammar, make_grammar(config.grammar, train))
    table, model = RuleTable(grammar, tagger.tags), base.model
    if model is not None:
        parts = model.config, model.featurizer, len(table.tags), len(table.categories)
        blank = nnx.eval_shape(lambda: TreeNetwork(*parts, nnx.Rngs(0)))
        sources = {"category": source_rows(base.table.categories, table.categories)}
        model = GlobalModel(*parts[:2], filled(blank, arrays_of(model.network), sources))
    return SyntaxParser(config, tagger, table, model)


def tune(
    tagger: Tagger, corpus: Corpus, texts: Sequence[str], config: ConfigDict, workdir: Workdir
) -> Tagger:
    """The tagger after its epochs on the treebank and on its own beliefs about the texts."""
    gold: list[Labelled] = [*corpus.train, *corpus.tagged]
    options: Any = {"name": "tagger", "seed": config.seed, "workdir": workdir}
    if not (tagger.pos and config.tagger.attention_size):  # Lessons have all three labels.
        return train_tagger(tagger, gold, (), epochs=config.tagger.epochs, **options)
    words = unseen_sentences(texts, (example.tokens for example in corpus.dev))
    treebank, old = Treebank(tagger, gold), label(words, beliefs(tagger, words)) if words else []

    def draw(_: int, rng: np.random.Generator) -> list[Lesson]:
        sources = treebank.draw(config.tagger.substitution, rng), old
        mix = Mix.of(len(sources[0]), len(old), config.fine_tuning).draw(rng)
        return [
            own[n]
            for own, passes in zip(sources, mix, strict=True)
            for part in passes
            for n in part
        ]

    return learn(tagger, tagger.config, draw, {}, folder=workdir.path, **options)


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Fine-tunes and saves a model. Its scores come with the starting model's, under `before`."""
    corpus, settings = load_corpus(config.corpus, config.path), config.fine_tuning
    texts, splits = rehearsal_text(settings), {"dev": corpus.dev, **corpus.tests}
    pin_base(config, workdir)
    trees = [format_auto(e.derivation, verbatim=True) for e in (*corpus.train, *corpus.dev)]
    workdir.pin("corpus", {"digest": digest(trees), "text": digest(texts)})
    base = SyntaxParser.restore(base_folder(config).path).with_search(**config.search)

    def scores(parser: SyntaxParser, examples: Sequence[Example]) -> Any:
        return measure(
            examples, *decode(parser, examples, parser.tag([e.tokens for e in examples]))
        )

    before = {name: scores(base, examples) for name, examples in splits.items()}
    report(f"Before fine-tuning: dev labelled_f1 {before['dev'][0]['labelled_f1']}")
    start = grown_parser(base, config, corpus.train)
    added = len(start.table.tags) - len(base.table.tags)
    report(f"{len(corpus.train)} training sentences, {added} new supertags")
    origin = jax.tree.map(np.array, start.tagger.network)
    tagger = tune(start.tagger, corpus, texts, config, workdir)
    tagger.network = interpolate(origin, tagger.network, settings.interpolation)
    SyntaxParser(config, tagger, start.table, start.model).save(workdir.path)
    parser, found = SyntaxParser.restore(workdir.path), {}
    for name, (then, baseline) in before.items():
        now, counts = scores(parser, splits[name])
        found[name] = now | {"gain_on_before": gain(baseline, counts)}
        both = then["labelled_f1"], now["labelled_f1"]
        report(f"{name} labelled_f1: {both[0]} before fine-tuning, {both[1]} after")
    return found | {"before": {name: then for name, (then, _) in before.items()}}
