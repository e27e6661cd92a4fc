"""Checks a config once, before any work: no value is out of range, and none would be ignored."""

import itertools
from collections.abc import Iterator

from ml_collections import ConfigDict

from ccg.errors import CcgError
from models.astar import parser as astar
from models.astar.tree_lstm import CONTEXTS
from models.runtime.migrations import PACKAGED
from models.runtime.settings import NOT_NEGATIVE, POSITIVE, SHARE, Limits, check_limits
from models.shift_reduce import parser as shift_reduce
from training.core.loop import make_optimizer
from training.core.workdir import flatten
from training.fine_tuning import settings as fine_tuning

# Fields of any parser, by their whole names. A config is checked on those that it has.
_LIMITS: Limits = {
    **dict.fromkeys(
        """induction.alignment_iterations induction.folds joint.min_count joint.silver_passes
        joint.generated_each
        network.encoder.pretrained_layers network.min_count network.hidden_size network.output_size
        teacher.beam teacher.gold_beam teacher.entries teacher.max_trees training.batch_tokens
        training.evaluate_every tagger.epochs tagger.batch_rows train.batch_tokens
        train.max_forest fine_tuning.count_weight""".split(),  # noqa: SIM905
        POSITIVE,
    ),
    **dict.fromkeys(("joint.generated", "joint.silver_kept", "joint.distil_beam"), NOT_NEGATIVE),
    "training.inexact": ["nearest", "partial", "drop"],
    "training.averaging": (0, 1),
    "grammar.rules": ["treebank", "paper"],
    "global_model.context": list(CONTEXTS),
    "train.violations": ["all", "max", "greedy"],
    "train.average": SHARE,
    "fine_tuning.interpolation": (0, 1),
    **{
        f"fine_tuning.{name}": NOT_NEGATIVE for name in ("min_sentences", "rehearsal", "layer_rate")
    },
}
_BY_ENDING = {"dropout": SHARE} | dict.fromkeys(
    ("epochs", "layers", "learning_rate", "seed", "size", "window"), NOT_NEGATIVE
)
_OPTIMIZED = "training", "tagger", "train"  # The sections that describe an optimiser.


def _conflicts(config: ConfigDict) -> Iterator[str]:
    """What to say of each pair of settings that cannot work together."""
    if "joint" in config:
        joint, network = config.joint, config.network
        if (joint.silver or joint.distil_from) and not joint.enabled:
            yield "only a joint model learns from silver data: set --config.joint.enabled"
        if joint.generated and not joint.enabled:
            yield "only a joint model learns from generated data: set --config.joint.enabled"
        if joint.distil_from and not (joint.text or joint.silver):
            yield "joint.distil_from needs joint.text: `public`, or a file of sentences"
        if (joint.silver or joint.distil_from) and not (joint.silver_epochs or joint.silver_kept):
            yield "silver data would not be used: set joint.silver_epochs"
        if joint.enabled and (network.tagger or not network.context):
            yield "a joint model needs network.context and no network.tagger"
    if config.get("init_from"):
        if (base := fine_tuning.base_folder(config)).kind != config.parser:
            raise fine_tuning.wrong_kind(config, base)
        for field, value in flatten(base.config.to_dict()):
            if fine_tuning.is_architecture(field) and config.get(field, value) != value:
                own = f"{config.init_from} has {field}={value!r}, not {config[field]!r}"
                yield f"fine-tuning keeps a model's architecture: {own}"
    folds = config.get("jackknife.folds")
    if folds and (folds < 2 or config.jackknife.epochs < 1):
        yield "jackknife needs no folds, or at least two folds and one epoch"


def _unused(config: ConfigDict) -> Iterator[tuple[str, str]]:
    """The beginnings of the names of fields that have no effect, and the reason."""
    for name in filter(config.__contains__, _OPTIMIZED):
        for field, user in ("initial_accumulator", "adagrad"), ("momentum", "sgd"):
            if config[name].optimizer != user:
                yield f"{name}.{field}", f"with {config[name].optimizer}"
    if config.get("init_from"):
        yield (
            "teacher. joint.silver joint.distil_from joint.text induction.word_lists embeddings "
            "training.inexact training.partial_reward training.syntax_filter jackknife. train. "
            "global_model. joint.generated joint.distil_beam",
            "in fine-tuning",
        )
        if "tagger" in config and not (config.tagger.attention_size and config.tagger.pos_weight):
            yield (
                "fine_tuning.text fine_tuning.rehearsal fine_tuning.min_sentences",
                "with a tagger that has no attention or parts of speech",
            )
        if not config.fine_tuning.rehearsal:
            yield "fine_tuning.text", "with no rehearsal"
    if config.get("training.keep_best"):
        yield "training.evaluate_every", "with keep_best, which scores every epoch"
    if "network" in config:
        encoder, at = config.network.encoder, "network.encoder"
        if config.get("joint.enabled"):
            yield "teacher. stage_two. training.inexact", "in a joint model, which has no teacher"
        else:
            yield "joint.min_count network.arc_size network.decider_size", "outside a joint model"
            yield "search.entry_weight search.arc_weight", "outside a joint model"
        if not config.get("joint.distil_from"):
            yield (
                "joint.text joint.distil_beam"
                + " joint.silver_" * (not config.get("joint.silver")),
                "with no such data",
            )
        if not config.get("joint.generated"):
            yield "joint.generated_each", "with no such data"
        if not encoder.pretrained:
            yield f"{at}.revision {at}.pretrained_ {at}.adapt", f"without {at}.pretrained"
        if not encoder.layers:
            yield f"{at}.hidden_size", "with no BiLSTM"
        if not config.network.context:
            yield "network.context_size network.score_dropout", "without network.context"
        if config.training.inexact != "partial":
            yield "training.partial_reward training.syntax_filter", "without partial derivations"
    if "global_model" in config:
        if not (config.train.epochs or config.get("init_from")):
            yield "global_model. jackknife. train. search.global_weight", "with no global model"
            yield "search.heuristic search.depth search.rerank_size", "with no global model"
            yield "search.max_forest search.max_nodes", "with no global model"
        if not config.jackknife.folds:
            yield "jackknife.epochs", "with no folds"
        if config.corpus in ("sample", "ud_english"):
            yield "path", f"with the corpus {config.corpus}"


def _changed(config: ConfigDict) -> list[str]:
    """The fields that the user set: those that differ from the nearest presets."""
    if config.get("init_from"):
        usual = fine_tuning.defaults(config)
        return [f for f, value in flatten(config.to_dict()) if usual.get(f, value) != value]
    if (packaged := PACKAGED.get(config.parser)) is None:
        return []
    own, presets = (
        dict(flatten(config.to_dict())),
        itertools.combinations(["", "", *packaged.PRESETS], 2),
    )
    specs = {",".join(filter(None, (c, *p))) for p in presets for c in packaged.CORPORA}
    options = (flatten(packaged.get_config(spec).to_dict()) for spec in sorted(specs))
    return min(
        ([f for f, value in fields if own.get(f, value) != value] for fields in options), key=len
    )


def check_config(config: ConfigDict, *, is_new: bool = True) -> None:
    """Raises `CcgError` if a config cannot work, or if it is new and sets an unused field."""
    fields = dict(flatten(config.to_dict()))
    search = (astar if config.parser == "syntax" else shift_reduce).SEARCH_LIMITS
    limits = {
        f: own
        for f in fields
        for end, own in _BY_ENDING.items()
        if f.endswith(end) and "locked" not in f
    }
    check_limits(
        config, {f: own for f, own in {**limits, **_LIMITS, **search}.items() if f in fields}
    )
    for name in filter(config.__contains__, _OPTIMIZED):
        make_optimizer(config[name], steps=1)
    for message in _conflicts(config):
        raise CcgError(message)
    changed = _changed(config) if is_new else []
    if not config.get("init_from"):
        changed = [field for field in changed if field != "train.epochs"]
    for prefixes, case in _unused(config):
        if ignored := [f for f in changed if f.startswith(tuple(prefixes.split()))]:
            raise CcgError(f"{', '.join(ignored)} would be ignored {case}")
