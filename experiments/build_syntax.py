"""Builds the bundled `syntax` model. It needs a GPU for its first stage.

python -m experiments.build_syntax text.txt runs/syntax

`experiments.gather_text` makes the text. The model is the files that `model.json` lists.
"""

import sys

from ml_collections import ConfigDict

from configs.astar_ccg import get_config as parser_config
from models.runtime.compilation import cache_compilations
from training.conversion.corpus import load_pmb, load_ud_english
from training.core.workdir import Workdir, to_json
from training.distillation.stages import DistilledStages
from training.syntax.train import train_with


def get_config() -> ConfigDict:
    """The parser's config, with a larger tagger and the sections that distil it."""
    config = parser_config("ud_english").unlock()
    config.grammar.update(min_tag_count=4, min_rule_count=16)
    config.tagger.words.update(min_word_count=10, min_feature_count=40)
    config.tagger.encoder.update(word_size=80, feature_size=16, hidden_size=128, layers=3)
    config.tagger.encoder.update(dropout=0.1, hidden_dropout=0.1, word_dropout=0.05)
    config.tagger.encoder.locked_dropout = False
    config.tagger.update(attention_size=64, hidden_size=192, pos_weight=0.3, head_weight=0.5)
    config.tagger.update(optimizer="adamw", learning_rate=6e-3, l2=0.03, schedule="linear")
    config.train.update(epochs=2, average=0.995)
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
    }
    return config.lock()


def make_stages(config: ConfigDict, text: str, workdir: Workdir) -> DistilledStages:
    """The stages on converted EWT, with the PMB's supertags."""
    corpus = load_ud_english()._replace(tagged=load_pmb("train"))
    return DistilledStages(
        config, corpus, workdir, text, {"ewt": corpus.dev, "pmb": load_pmb("dev")}
    )


def main(text: str, path: str) -> None:
    cache_compilations()
    config = get_config()
    workdir = Workdir(path, config)
    with workdir.locked():
        metrics = train_with(make_stages(config, text, workdir))
        workdir.write_metrics(metrics)
    print(to_json(metrics), end="")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
