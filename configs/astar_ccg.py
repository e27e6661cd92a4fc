"""Global neural A* CCG parsing (Lee, Lewis and Zettlemoyer 2016).

    python main.py --config=configs/astar_ccg.py                  # the embedded sample
    python main.py --config=configs/astar_ccg.py:ewt --workdir=runs/ewt
    python main.py --config=configs/astar_ccg.py:ccgbank,paper --config.path=/data/ccgbank_1_1

After the colon comes a corpus, then any presets.
"""

from ml_collections import ConfigDict

CORPORA = ("sample", "ewt", "ud_english", "ccgbank", "auto")


def _words(**changes: object) -> dict:
    return {
        "min_word_count": 2,  # Rarer words are unknown.
        "min_feature_count": 3,  # So are rarer affixes, shapes and lemmas.
        "affix_length": 4,  # Prefixes and suffixes of up to this many letters.
        "shape": True,  # The pattern of capitals, small letters and digits.
        "dictionary": True,  # The lemma and possible parts of speech, from English word lists.
    } | changes


def _encoder(**changes: object) -> dict:
    return {
        "word_size": 64,
        "feature_size": 16,  # Of each affix, and of the shape and dictionary features.
        "hidden_size": 128,  # LSTM units in each direction.
        "layers": 2,
        "dropout": 0.4,  # On the embeddings.
        "hidden_dropout": 0.2,  # On each layer's output.
        "word_dropout": 0.15,  # The share of words read as unknown in training.
        "peephole": False,  # The paper's cell: coupled gates and full peepholes.
        "separate_stacks": False,  # Join the two directions only at the top.
        "locked_dropout": False,  # Drop the same hidden units at every token of a sentence.
    } | changes


def _defaults() -> ConfigDict:
    config = ConfigDict()
    config.parser = "syntax"
    config.corpus = "sample"
    config.path = ""  # Your copy of CCGbank, or for the corpus `auto` your own AUTO files.
    config.init_from = ""  # A model to fine-tune. It gives the architecture and search settings.
    config.embeddings = ""  # A text file of word vectors, a word and its numbers on each line.
    config.seed = 0
    config.half_precision = True  # Save the weights as float16.

    config.grammar = {
        "rules": "treebank",  # Unary rules and roots from the `treebank`, or the `paper`'s lists.
        "min_tag_count": 3,  # Rarer supertags are never predicted.
        "min_rule_count": 8,  # Rarer unary rules, special rules and roots are left out.
        "seen": "composition",  # Rules kept to the treebank's pairs: composition, all or none.
    }

    config.tagger = {
        "words": _words(),
        "encoder": _encoder(word_size=96, hidden_size=192, dropout=0.35, locked_dropout=True),
        "attention_size": 64,  # Of the attention to head words; 0 for none.
        "hidden_size": 256,  # The ReLU layer under the output.
        "category_parts": True,  # Tags with the same arguments or core share output weights.
        "pos_weight": 1.0,  # Of the part-of-speech loss; with 0 none is predicted.
        "head_weight": 1.0,  # Of the head-word loss.
        "substitution": 0.6,  # The share of sentences in which each epoch swaps one phrase.
        "epochs": 50,
        "batch_rows": 32,  # A row packs 64 tokens: about four sentences.
        "optimizer": "adamw",  # adagrad, adam, adamw or sgd.
        "learning_rate": 6e-3,
        "schedule": "cosine",  # constant, linear or cosine.
        "warmup": 0.03,  # A share of the steps.
        "momentum": 0.0,  # For sgd.
        "l2": 0.03,
        "clip_norm": 1.0,
    }

    # The global model trains on tag scores from taggers that did not see the sentence.
    config.jackknife = {
        "folds": 3,  # With 0 it trains on the tagger's own scores.
        "epochs": 14,  # For each fold's tagger.
    }

    config.global_model = {
        "words": _words(affix_length=0),
        "encoder": _encoder(
            word_size=48,
            hidden_size=64,
            layers=1,
            dropout=0.3,
            hidden_dropout=0.1,
            word_dropout=0.3,
        ),
        # What leaves see: the `sentence`, their `word` alone, or `none`. With `span`, every node
        # reads the sentence encoder at its edges instead of its children.
        "context": "sentence",
        "input_size": 64,  # Of a node's input: its category's embedding, and any features.
        "node_features": True,  # Add the span's size, edge words and head words to that input.
        "hint_size": 32,  # The encoder reads the tagger's best tags, embedded; 0 for not.
        "head_hints": True,  # Nodes read the tagger's attention between their head words.
        "per_rule_weights": False,  # Each kind of rule has its own weights, not just its own bias.
        "output_bias": 2.0,  # Its first value, so that an untrained node costs little; 0 for none.
    }

    config.train = {
        "epochs": 5,  # With 0 there is no global model.
        "violations": "all",  # Learn from `all`, the largest (`max`) or the first (`greedy`).
        "margin": 2.0,  # Nats by which a gold subtree must win.
        "patience": 12,  # Explore a gold subtree after this many violations in a row; 0 for never.
        "depth": 3.0,  # Of the outside heuristic's chart, in nats; 0 for the paper's heuristic.
        "gold_weight": 0.05,  # Of a loss on the gold nodes' own penalties.
        "power": 0.0,  # A sentence's violations are divided by their number to this power.
        "reach": 2.5,  # A gold tag that costs more nats is given, not searched for; 0 for never.
        "max_forest": 500,  # A sentence's search stops at this many explored subtrees.
        "max_length": 70,  # Longer sentences are left out.
        "batch_tokens": 448,  # For each update, and at least one sentence.
        "average": 0.998,  # The decay of the moving average of the weights; 0 for none.
        "optimizer": "adagrad",
        "learning_rate": 0.03,
        "initial_accumulator": 1e-4,
        "schedule": "constant",
        "clip_norm": 1.0,
    }

    config.search = {
        "decoder": "global",  # global, local (supertag-factored) or rerank.
        "roots": "",  # Categories that may span a sentence, between spaces; the grammar's if none.
        "beta": 1e-5,  # Drop tags less than this many times as likely as the word's best.
        "max_tags": 50,  # For each word.
        "unary_penalty": 0.1,  # In the local parser.
        "attachment_penalty": 1e-5,  # The local parser's tie-break for low attachment.
        "global_weight": 0.5,  # Multiplies the global model's scores.
        "heuristic": "outside",  # `outside`, from the local chart, or the paper's best `tags`.
        "depth": 3.0,  # By how many nats that chart deepens at a time.
        "max_forest": 50_000,  # Back off to the local parse at this many explored subtrees,
        "max_agenda": 2_000_000,  # or this many made,
        "max_nodes": 200_000,  # or this many scored.
        "rerank_size": 10,  # The n-best list of the decoder `rerank`.
    }
    return config


def _sample(config: ConfigDict) -> None:
    """Small and quick, for a corpus of a few dozen sentences."""
    config.grammar.update(min_tag_count=1, min_rule_count=1)
    config.tagger.update(epochs=15, batch_rows=2, hidden_size=64, attention_size=16)
    config.tagger.encoder.update(word_size=32, hidden_size=48, layers=1, dropout=0.2)
    config.jackknife.update(folds=2, epochs=15)
    config.global_model.encoder.update(word_size=16, hidden_size=32)
    config.train.update(epochs=3, average=0.5)


def _paper(config: ConfigDict) -> None:
    """The released system's sizes, optimisers, heuristic and limits."""
    plain = {"min_word_count": 1, "shape": False, "dictionary": False}
    cell = {"word_size": 50, "peephole": True, "hidden_dropout": 0.0, "word_dropout": 0.01}
    tagger, model, train = config.tagger, config.global_model, config.train
    tagger.words.update(plain)
    tagger.encoder.update(cell, feature_size=32, hidden_size=128, layers=2, dropout=0.5)
    tagger.encoder.separate_stacks = True
    tagger.update(attention_size=0, hidden_size=64, category_parts=False, pos_weight=0.0)
    tagger.substitution = 0.0
    # Our loss is a mean over a batch's 512 places, where theirs is a sum.
    tagger.update(optimizer="sgd", learning_rate=0.01 * 512, clip_norm=5 / 512, momentum=0.7)
    tagger.update(batch_rows=8, schedule="constant", warmup=0.0, l2=0.0)
    model.words.update(plain, affix_length=0)
    model.encoder.update(cell, hidden_size=64, layers=1, dropout=0.4)
    model.update(input_size=16, node_features=False, hint_size=0, head_hints=False)
    model.update(per_rule_weights=True, output_bias=0.0)
    train.update(epochs=30, optimizer="adam", learning_rate=1e-3, clip_norm=5.0, batch_tokens=1)
    train.update(
        margin=0.0, patience=0, depth=0.0, gold_weight=0.0, power=0.0, reach=0.0, average=0.0
    )
    train.update(max_forest=2000, schedule="constant")
    config.search.update(beta=1e-6, heuristic="tags", global_weight=1.0, max_forest=500_000)
    if config.corpus == "ccgbank":
        config.grammar.update(rules="paper", min_tag_count=10)


def _local(config: ConfigDict) -> None:
    """The supertag-factored parser alone."""
    config.train.epochs = 0


PRESETS = {"paper": _paper, "local": _local}


def get_config(spec: str = "") -> ConfigDict:
    """The locked config for `corpus,preset,...`."""
    corpus, *presets = spec.split(",")
    if corpus in PRESETS:
        corpus, presets = "", [corpus, *presets]
    config = _defaults().lock()
    config.corpus = corpus or "sample"
    if config.corpus not in CORPORA:
        raise ValueError(f"unknown corpus {corpus!r}; choose from {', '.join(CORPORA)}")
    if config.corpus == "sample":
        _sample(config)
    for name in presets:
        if name not in PRESETS:
            raise ValueError(f"unknown preset {name!r}; choose from {', '.join(PRESETS)}")
        PRESETS[name](config)
    return config
