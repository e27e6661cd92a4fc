"""The neural shift-reduce CCG parser for any typed lambda calculus.

`--config=configs/sr_lambda.py:CORPUS,PRESET`. The corpus is `sample` (the default) or `geo880`; for
your own files, add `--config.corpus=PATH`. The presets:

  encoder       Reads English through RoBERTa-base, which is downloaded.
  multilingual  Reads any of 50 languages through a multilingual MiniLM, which is downloaded.

The sections `teacher`, `network`, `training` and `search` are explained in `sr_amr.py`.
"""

from ml_collections import ConfigDict

from configs import sr_amr

CORPORA = ("sample", "geo880")


def _defaults() -> ConfigDict:
    config, amr = ConfigDict(), sr_amr.get_config().unlock()
    config.parser = "lambda"
    config.seed = 0
    config.init_from = ""  # A model to fine-tune. It gives the architecture and search settings.
    # Files are in SPF's formats. Several, or patterns, are separated by commas.
    config.corpus = "sample"  # A named corpus, or files of sentences with logical forms.
    config.dev_files = ""  # Such files, scored during training. They replace a named corpus's.
    config.test_files = ""  # And such files, scored at the end.
    config.types = ""  # The type hierarchy. Without one, subtypes are not checked.
    config.lexicon = ""  # Names and seed entries. `none` leaves out a named corpus's.

    config.induction = induction = ConfigDict()
    induction.alignment_iterations = 10  # Of EM over words and constants.
    induction.iterations = 12  # Of EM over derivations.
    induction.max_constants = 3  # In an entry. A pair that needs more may have two more.
    induction.folds = 10  # A training sentence sees the lexeme counts of the other folds only.

    for section in "teacher", "network", "training", "search":
        config[section] = amr[section]
    config.teacher.update(beam=20)
    config.network.update(lexeme_size=32, template_size=64, context_size=64, hidden_size=64)
    config.network.encoder.update(word_size=48, feature_size=16, hidden_size=64, layers=1)
    config.training.update(epochs=30, syntax_filter="")
    search = config.search
    search.update(beam=4, entries=8, trees=2, margin=3.0, temperature=1.7, silent_new_words=True)
    search.sure = 0.3  # A sentence whose best form is less probable than this is searched again,
    search.unsure_beam = 48  # with this beam,
    search.teacher_weight = 0.2  # and the teacher's probabilities count this much beside it.
    # What a form loses for a guess at a new word, or for silencing a word that never was silent.
    search.doubt_cost = 2.0
    return config


def _encoder(config: ConfigDict) -> None:
    config.network.encoder.update(pretrained="FacebookAI/roberta-base")
    config.training.update(learning_rate=0.003, recombination=0.0)


def _multilingual(config: ConfigDict) -> None:
    _encoder(config)
    config.network.encoder.pretrained = (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    )


PRESETS = {"encoder": _encoder, "multilingual": _multilingual}


def get_config(spec: str = "") -> ConfigDict:
    """The config for a corpus and presets, separated by commas."""
    config = _defaults()
    for name in filter(None, spec.split(",")):
        if name in CORPORA:
            config.corpus = name
        elif name in PRESETS:
            PRESETS[name](config)
        else:
            names = ", ".join([*CORPORA, *PRESETS])
            raise ValueError(f"unknown name {name!r}; choose from {names}")
    return config.lock()
