"""Fine-tunes a syntax model: its tagger learns a new treebank, and its grammar gains the rules.

The tagger also rehearses the model's own derivations of some general text, which keeps it from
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
from training.fine_tuning.growth import (
    arrays_of,
    embedding_rows,
    filled,
    grown_outputs,
    merged_words,
    source_rows,
)
from training.fine_tuning.mixing import Mix, interpolate, rehearsal_text
from training.fine_tuning.settings import base_folder, pin_base
from training.syntax.corpora import Example, load_corpus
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
    return Tagger(settings, words, tags, pos, network)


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
    old = [
        Example("", p.derivation)
        for p in base.parse(texts)
        if p.status == "complete" and p.derivation
    ]
    report(
        f"{len(corpus.train)} training sentences, {len(start.table.tags) - len(base.table.tags)} "
        f"new supertags; {len(old)} sentences to rehearse"
    )
    mix = Mix.of(len(corpus.train), len(old), settings).draw(np.random.default_rng(config.seed))
    sources = zip((corpus.train, old), mix, strict=True)
    sentences = [own[n] for own, passes in sources for part in passes for n in part]
    origin, dev = (
        jax.tree.map(np.array, start.tagger.network),
        corpus.dev if settings.keep_best else (),
    )
    options = {"epochs": config.tagger.epochs, "seed": config.seed, "workdir": workdir}
    tagger = train_tagger(start.tagger, [*sentences, *corpus.tagged], dev, **options)
    tagger.network = interpolate(origin, tagger.network, settings.interpolation)
    SyntaxParser(config, tagger, start.table, start.model).save(workdir.path)
    parser, found = SyntaxParser.restore(workdir.path), {}
    for name, (then, baseline) in before.items():
        now, counts = scores(parser, splits[name])
        found[name] = now | {"gain_on_before": gain(baseline, counts)}
        both = then["labelled_f1"], now["labelled_f1"]
        report(f"{name} labelled_f1: {both[0]} before fine-tuning, {both[1]} after")
    return found | {"before": {name: then for name, (then, _) in before.items()}}
