"""Builds the bundled `syntax` model. Run it again to resume.

    python -m experiments.build_syntax text.txt runs/syntax start

`experiments.gather_text` makes the text. `start` is the folder of the model whose tagger training
continues from. Without it, such a tagger is first distilled from RoBERTa, which takes minutes on a
GPU and many hours on two cores. The model is the files that `model.json` lists.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from ml_collections import ConfigDict

from ccg.cli.process import cache_compilations, reuse_freed_memory
from ccg.textio import read_lines
from configs.astar_ccg import get_config as parser_config
from models.astar.parser import SyntaxParser
from training.constructions.suite import read_suite, score_suite
from training.conversion.corpus import load_pmb, load_ud_english
from training.core.workdir import Workdir, to_json
from training.distillation.stages import TunedStages
from training.distillation.student import distilled_tagger
from training.distillation.text import LabelledText, unseen_sentences
from training.syntax.tagger import Labelled
from training.syntax.train import train_with


def _loop(**settings: object) -> dict:
    """A section that trains a tagger on lessons."""
    optimizer = {"optimizer": "adamw", "schedule": "linear", "l2": 0.01, "clip_norm": 1.0}
    return optimizer | {"warmup": 0.03, "batch_rows": 24} | settings


def get_config() -> ConfigDict:
    """The parser's config, with a larger tagger and the sections that train it."""
    config = parser_config("ud_english").unlock()
    config.grammar.update(min_tag_count=4, min_rule_count=16)
    config.tagger.words.update(min_word_count=10, min_feature_count=40)
    config.tagger.encoder.update(word_size=80, feature_size=16, hidden_size=128, layers=3)
    config.tagger.encoder.update(dropout=0.1, hidden_dropout=0.1, word_dropout=0.05)
    config.tagger.encoder.locked_dropout = False
    config.tagger.update(attention_size=64, hidden_size=192, pos_weight=0.3, head_weight=0.5)
    config.tagger.update(optimizer="adamw", learning_rate=6e-3, l2=0.03, schedule="linear")
    config.global_model.encoder.update(dropout=0.4, hidden_dropout=0.2, word_dropout=0.5)
    config.train.update(epochs=2, average=0.996, learning_rate=0.02)
    config.search.global_weight = 0.6
    config.teacher = {
        "encoder": "FacebookAI/roberta-base",  # On the Hugging Face hub, or a folder.
        "layers": 10,  # Its lowest layers are kept.
        "attention_size": 128,
        "hidden_size": 512,
        "epochs": 14,
        "batch_rows": 32,
        "optimizer": "adamw",
        "learning_rate": 1e-3,
        "encoder_rate": 8e-5,  # The learning rate of the pretrained weights.
        "schedule": "linear",
        "warmup": 0.06,
        "l2": 0.01,
        "clip_norm": 1.0,
    }
    config.student = {
        # A batch's rows of unlabelled text, of the PMB and of the treebank, in each round.
        "first_rows": (248, 8, 0),
        "second_rows": (184, 16, 56),
        "first_steps": 2200,
        "second_steps": 4000,
        "swap_rates": (0.1, 0.3, 0.3),  # The share of words replaced by like words.
        "tagger": config.tagger.to_dict(),
    }
    config.tagger.encoder.update(dropout=0.2, hidden_dropout=0.15, word_dropout=0.1)
    config.constructions = {
        "parsed": 30_000,  # Short sentences of the text that are parsed for their phrases.
        "for_tagger": 48_000,  # Generated sentences.
        "for_global": 6_000,
    }
    # An epoch has the treebank, the PMB, and so many sentences of the other sources. `substitution`
    # is the share of the treebank's in which a phrase is swapped. `scarce` is the text's
    # questions and scientific sentences.
    sources = {"substitution": 0.6, "constructed": 5_500, "text": 14_000, "scarce": 900}
    config.tuning = _loop(epochs=10, learning_rate=1e-3, batch_rows=32, **sources)
    config.last_round = _loop(epochs=1, learning_rate=4e-4, batch_rows=32, **sources)
    config.last_round.update(constructed=8_000, text=10_000)
    # The tagger that never sees the treebank learns the text first, and then the other sources.
    config.outsider = _loop(epochs=8, learning_rate=5e-3, text=40_000)
    config.outsider_tuning = _loop(epochs=3, learning_rate=2e-3, **sources)
    return config.lock()


def make_stages(config: ConfigDict, text: str, workdir: Workdir, start: str = "") -> TunedStages:
    """The stages on converted EWT, with the PMB's supertags."""
    corpus = load_ud_english()._replace(tagged=load_pmb("train"))
    dev: dict[str, Sequence[Labelled]] = {"ewt": corpus.dev, "pmb": load_pmb("dev")}
    lines = list(read_lines(text))
    held = [s.tokens for part in (*dev.values(), *corpus.tests.values()) for s in part]
    held += [case.tokens for case in read_suite()]
    if not start:
        start = str(distilled_tagger(config, corpus, unseen_sentences(lines, held), workdir))
    labelled = LabelledText(Path(start), lines, held, workdir)
    return TunedStages(config, corpus, workdir, labelled, dev, held)


def main(text: str, path: str, start: str = "") -> None:
    reuse_freed_memory()
    cache_compilations()
    config = get_config()
    workdir = Workdir(path, config)
    with workdir.locked():
        metrics = train_with(make_stages(config, text, workdir, start))
        metrics["constructions"] = score_suite(SyntaxParser.restore(workdir.path))
        workdir.write_metrics(metrics)
    print(to_json(metrics), end="")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
