"""The neural shift-reduce CCG parser for AMR.

`--config=configs/sr_amr.py:CORPUS,PRESET`. The corpus is `sample` (the default), `little_prince`,
`bio`, `guidelines`, `open` or `all`; for your own files or an LDC release, add
`--config.corpus=PATH`. The presets:

  paper    The architecture and hyperparameters of Misra and Artzi (2016).
  joint    One network for both stages, with no teacher.
  encoder  A joint model on RoBERTa-base, which is downloaded. The most accurate.
  silver   A joint model that first learns from public silver graphs. It combines with `encoder`.
  large    `encoder`, with all the public silver graphs and generated ones. It and the next two
           train on the corpus `all` unless another is named.
  student  The bundled `amr-large`: a `large` run in `runs/teacher`, trained further on its own
           labels for doubtful silver and for everyday text.
  small    The bundled `amr`, distilled from `joint.distil_from`.
"""

from ml_collections import ConfigDict

CORPORA = ("sample", "little_prince", "bio", "guidelines", "open", "all")


def _defaults() -> ConfigDict:
    config = ConfigDict()
    config.parser = "amr"
    config.seed = 0
    # A named corpus, PENMAN files or patterns, or an LDC release folder. `proxy:FOLDER` takes only
    # the `proxy` files of AMR 1.0, which are Misra and Artzi's split.
    config.corpus = "sample"
    config.dev_files = ""  # PENMAN files that replace the corpus's dev set.
    config.test_files = ""  # And its test set.
    # A model to fine-tune, which gives the architecture and the search settings. The training
    # settings then have other defaults: see `training.fine_tuning.settings`.
    config.init_from = ""

    config.induction = induction = ConfigDict()
    induction.word_lists = True  # Download ISI's frame and verbalization lists. Not for the sample.
    induction.alignment_iterations = 8  # Of EM.
    induction.folds = 10  # A training sentence sees the lexeme counts of the other folds only.

    config.teacher = teacher = ConfigDict()
    teacher.seed = 0  # Apart from `seed`, so that runs with several seeds share one teacher.
    teacher.epochs = 4
    teacher.learning_rate = 0.1  # Of AdaGrad.
    teacher.dropout = 0.3  # The share of features left out of each update.
    teacher.lexical_weight = 1.0  # Of each entry's own likelihood, beside the tree's.
    teacher.entries = 10  # The most entries that a token adds to the chart.
    teacher.entry_margin = 9.0  # An entry's log probability must be above minus this.
    teacher.beam = 50  # Items in a cell.
    teacher.cell_margin = 10.0  # Children this far below a cell's best item are not combined.
    teacher.gold_beam = 100  # Items in a cell of the gold-constrained chart.
    teacher.max_length = 35  # Longer sentences train only the lexical features.
    teacher.max_trees = 1000  # Correct trees kept for each sentence (GENMAXCKY).
    teacher.tree_margin = 0.5  # A correct tree counts as best within this score of the best.

    config.stage_two = stage_two = ConfigDict()
    stage_two.epochs = 8
    stage_two.learning_rate = 0.1  # Of AdaGrad.
    stage_two.dropout = 0.3  # The share of features left out of each update.

    # A joint model has no teacher. It learns from the induced derivations, and stage two is part
    # of its network. It alone can learn from silver graphs and from another model.
    config.joint = joint = ConfigDict()
    joint.enabled = False
    joint.min_count = 3  # Rarer unanchored nodes, and rarer silver templates, are left out.
    # Graphs from a parser, separated by commas: PENMAN files, `all` the public corpora, or any of
    # sts, para, sick, speeches, fallacies, arguments, events, pairs and relatives.
    joint.silver = ""
    # Joint models, separated by commas. Their ensemble's derivations of `text` are more silver
    # data, and replace the silver graphs that had a fault or have no exact derivation.
    joint.distil_from = ""
    joint.distil_beam = 0  # The beam that they search with; 0 for their own.
    # Separated by commas: files of a sentence a line, or `public` for EWT's and the PMB's train.
    joint.text = ""
    joint.silver_epochs = 0  # The first epochs, which add silver sentences to the gold ones.
    joint.silver_passes = 1  # How often each silver sentence comes in them.
    joint.silver_kept = 0  # Silver sentences in each of the later epochs.
    joint.generated = 0  # Sentences of rare constructions to generate, with their graphs.
    joint.generated_each = 1000  # How many of them each epoch takes, in rotation.

    config.network = network = ConfigDict()
    network.encoder = encoder = ConfigDict()  # See `models.layers.encoder.EncoderConfig`.
    encoder.word_size = 64
    encoder.feature_size = 16
    encoder.hidden_size = 96
    encoder.layers = 2
    encoder.dropout = 0.4
    encoder.hidden_dropout = 0.3
    encoder.word_dropout = 0.25
    encoder.pretrained = ""  # A BERT or RoBERTa model under the BiLSTM: a hub name or a folder.
    encoder.revision = ""  # Its commit on the hub. By default the latest, which the model records.
    encoder.pretrained_layers = 10  # How many of its layers are used.
    encoder.adapted_layers = 4  # How many of those, from the top, learn through adapters.
    encoder.adapter_rank = 16
    encoder.pretrained_size = 256  # The size that its vectors are narrowed to.
    # A trained model with the same encoder, whose weights the network starts with where they fit.
    # Unlike `init_from`, the run has its own lexicon and settings.
    network.start_from = ""
    network.min_count = 2  # A rarer word has no embedding.
    network.span_ends = False  # Show the lexical scorer a lexeme's last token too.
    network.arc_size = 96  # In a joint model, the vectors that score attachments between words.
    network.decider_size = 96  # And those that stage two reads.
    network.affix_length = 3  # The longest prefix and suffix that a word has embeddings for.
    network.lexeme_size = 32  # The hidden layer that scores lexemes.
    network.template_size = 96  # The hidden layer that scores templates.
    network.concept_dropout = 0.25  # How often those layers do not see a lexeme's concept.
    network.context = True  # Show the encoder's vectors and lexical scores to the action scorer.
    network.context_size = 96  # The size of those vectors.
    network.window = 2  # A second lexical scorer sees this many words on each side; 0 for none.
    network.syntax_size = 32  # A tree's category without attributes.
    network.attribute_size = 4  # Its set of attributes.
    network.semantic_size = 0  # Its logical form's recursive embedding; 0 leaves it out.
    network.hidden_size = 96  # The two ReLU layers of the configuration MLP.
    network.output_size = 48  # Its linear output.
    network.score_dropout = 0.4  # How often training weakens a token's lexical scores in SHIFT.
    network.dropout = 0.2  # On the hidden layers.
    network.tagger = ""  # A syntax model whose parts of speech replace the dictionary's classes.
    # The size of each group of action features; 0 leaves it out.
    # See `models.shift_reduce.action_features`.
    network.action_features = ConfigDict(dict.fromkeys(_PAPER_FEATURES, 0) | {"rule": 32})

    config.training = training = ConfigDict()  # See `training.core.loop.make_optimizer`.
    training.epochs = 40
    training.batch_tokens = 256
    training.optimizer = "adamw"
    training.learning_rate = 0.004
    training.initial_accumulator = 1e-3
    training.schedule = "linear"
    training.warmup = 0.03
    training.clip_norm = 5.0
    training.l2 = 0.1
    training.averaging = 0.998  # The decay of the running average of weights that is kept.
    training.lexical_weight = 1.0  # Of the entries' own likelihood, beside the actions'.
    training.recombination = 1.5  # Subtrees swapped into a sentence each epoch, on average.
    # Sentences with no exact derivation: learn from the `nearest` derivation, from `partial` ones
    # in every second epoch, or `drop` them.
    training.inexact = "nearest"
    training.partial_reward = 1.0  # What each token adds to the score of a partial tree.
    training.syntax_filter = "syntax"  # The model that partial trees must agree with, if any.
    training.evaluate_every = 10  # Epochs between scores on dev.
    training.keep_best = (
        False  # Score dev after every epoch, and keep the best epoch, not the last.
    )

    config.search = search = ConfigDict()
    search.beam = 48
    search.first_beam = 0  # If set, only a sentence that this beam cannot complete gets `beam`.
    search.temperature = 1.4  # Divides the actions' logits.
    search.lexemes = 3  # The most lexemes of a token that get templates.
    # Only this many of the commonest templates are tried; 0 for all. Training learns to choose
    # among the same ones, so do not raise it afterwards.
    search.templates = 0
    search.entries = 12  # The most entries that can be shifted at a token.
    search.skip_bonus = -5.0  # Added to the logit of skipping a word in the second pass (γ).
    search.size_bonus = 0.0  # Added to the score of an entry for each node that it writes.
    search.entry_weight = 0.0  # In a joint model, of an entry's score beside its action's.
    search.arc_weight = 0.0  # And of the score of the arc that a rule makes.
    search.silent_new_words = False  # Let a content word be `X/X` though training never saw it so.
    search.second_pass = True  # Try again with word skipping before recovering from fragments.
    search.fragment_cost = 5.0  # What a stack of fragments loses for each tree.
    search.conjoin_fragments = False  # Join fragments under `and`, not under the largest.
    search.trees = 6  # The most derivations whose forms are summed and completed.
    search.margin = 3.0  # They must be within this log probability of the best.
    search.stage_two_weight = 1.0  # Of stage two's log probability.
    return config


_PAPER_FEATURES = {
    "lexical": 48,
    **dict.fromkeys(("attachment", "attribute_tag", "unary_concept"), 32),
    **dict.fromkeys(("template_previous_tag", "template_next_tag"), 32),
    **dict.fromkeys(("rule", "unary_rule", "crossing", "borrowed"), 16),
    **dict.fromkeys(("shifted_tag", "tag_before", "tag_after"), 12),
    **dict.fromkeys(("second_tag_before", "second_tag_after"), 12),
    **dict.fromkeys(("dynamic", "skip", "repetition"), 8),
}


def _paper(config: ConfigDict) -> None:
    config.network.encoder.layers = 0
    config.network.update(
        context=False,
        window=0,
        score_dropout=0.0,
        syntax_size=24,
        attribute_size=12,
        hidden_size=65,
        output_size=50,
        dropout=0.0,
        semantic_size=35,
        tagger="syntax",
        action_features=_PAPER_FEATURES,
    )
    config.training.update(
        epochs=3,
        batch_tokens=64,
        optimizer="adagrad",
        learning_rate=0.05,
        schedule="constant",
        warmup=0.0,
        clip_norm=0.0,
        l2=1e-6,
        averaging=0.0,
        recombination=0.0,
        inexact="partial",
    )
    config.search.update(
        beam=512,
        silent_new_words=True,
        temperature=1.0,
        skip_bonus=1.0,
        fragment_cost=1000.0,
        conjoin_fragments=True,
        trees=100,
        margin=10.0,
        stage_two_weight=1.0,
    )


def _joint(config: ConfigDict) -> None:
    config.joint.enabled = True
    config.network.update(span_ends=True, lexeme_size=48, template_size=128, window=0)
    config.network.encoder.update(hidden_size=160)
    config.training.update(batch_tokens=512, recombination=0.7)
    config.training.epochs = min(config.training.epochs, 30)
    config.search.update(
        beam=16,
        silent_new_words=True,
        second_pass=False,
        size_bonus=1.3,
        trees=1,
        temperature=2.0,
        entry_weight=0.3,
        arc_weight=0.3,
        fragment_cost=2.0,
        templates=768,
    )


def _encoder(config: ConfigDict) -> None:
    _joint(config)
    config.network.encoder.update(
        pretrained="FacebookAI/roberta-base",
        word_size=16,
        feature_size=8,
        layers=1,
        dropout=0.3,
        hidden_dropout=0.2,
    )
    config.network.update(min_count=4, decider_size=128, arc_size=128, hidden_size=128)
    config.training.update(learning_rate=0.003, recombination=0.0, l2=0.05, warmup=0.05)
    config.search.update(beam=32, trees=6, margin=4.0)


def _silver(config: ConfigDict) -> None:
    if not config.joint.enabled:
        _joint(config)
    config.joint.update(silver="sts", silver_epochs=8, silver_passes=2)


def _all_data(config: ConfigDict) -> None:
    config.joint.update(silver="all", silver_kept=1000, generated=12000, generated_each=1500)


def _large(config: ConfigDict) -> None:
    _encoder(config)
    _all_data(config)
    config.network.encoder.update(
        revision="e2da8e2f811d1448a5b465c236feacd80ffbac7b", adapted_layers=5
    )
    config.joint.update(silver_epochs=10, silver_passes=1)
    config.training.update(epochs=16, evaluate_every=4)
    config.search.first_beam = 8


def _student(config: ConfigDict) -> None:
    _large(config)
    config.network.start_from = "runs/teacher"
    config.joint.update(distil_from="runs/teacher", text="public")
    config.joint.update(silver_epochs=0, silver_kept=4500, generated_each=2000)
    config.search.update(size_bonus=1.0, arc_weight=0.2)
    config.training.update(epochs=6, learning_rate=0.002)


def _small(config: ConfigDict) -> None:
    _silver(config)
    _all_data(config)
    config.joint.update(distil_from="amr-large", text="public", silver_epochs=14, silver_passes=3)
    config.network.update(window=2, min_count=3, template_size=96, lexeme_size=32)
    config.network.encoder.update(word_size=48, feature_size=12, hidden_size=128)
    config.network.encoder.update(dropout=0.3, hidden_dropout=0.25)
    config.training.update(epochs=18, evaluate_every=9)
    config.search.update(templates=384, lexemes=2, entries=8, first_beam=6, beam=24)
    config.search.update(size_bonus=1.0, arc_weight=0.2)


PRESETS = {
    "paper": _paper,
    "joint": _joint,
    "encoder": _encoder,
    "silver": _silver,
    "large": _large,
    "student": _student,
    "small": _small,
}


def get_config(spec: str = "") -> ConfigDict:
    """The config for a corpus and presets, separated by commas."""
    config = _defaults()
    names = list(filter(None, spec.split(",")))
    for name in names:
        if name not in (*CORPORA, *PRESETS):
            raise ValueError(
                f"unknown name {name!r}; choose from {', '.join([*CORPORA, *PRESETS])}"
            )
    usual = "all" if {"large", "student", "small"} & {*names} else "sample"
    config.corpus = [usual, *(name for name in names if name in CORPORA)][-1]
    if config.corpus in ("sample", "open", "all"):
        config.training.epochs = 20
    for name, apply in PRESETS.items():
        if name in names:
            apply(config)
    return config.lock()
