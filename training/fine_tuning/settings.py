"""The config of a run that fine-tunes the model that its `init_from` field names.

Such a config has three sources. The model gives the architecture and the search settings, this
module gives the training settings, and whatever the user has set wins over both. It also gains the
section `fine_tuning`, which no other config has.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from ccg.errors import CcgError
from configs import sr_amr
from models.runtime.loading import find_model
from models.runtime.migrations import PACKAGED
from models.runtime.storage import MANIFEST, ModelFolder
from training.core.workdir import Workdir, flatten

_SEMANTIC = {
    "training.epochs": 8,
    "training.batch_tokens": 256,
    "training.learning_rate": 0.002,
    "training.warmup": 0.1,
    "training.l2": 0.0,
    "training.averaging": 0.9,
    "training.recombination": 0.7,
    "training.evaluate_every": 100,
    "network.min_count": 2,
    "induction.folds": 5,
    "joint.min_count": 2,
    "fine_tuning.min_sentences": 400,  # An epoch repeats a smaller corpus until it has this many.
    "fine_tuning.rehearsal": 1.0,  # Sentences that the model has parsed itself, for each new one.
    "fine_tuning.text": "",  # A file of those sentences, one a line, in place of the embedded ones.
    "fine_tuning.count_weight": 3,  # What each use of an entry adds to its count in the lexicon.
    "fine_tuning.layer_rate": 0.3,  # The learning rate of all but the embeddings, as a share.
    "fine_tuning.interpolation": 0.9,  # The share of the change to the weights that is kept.
}
_SYNTAX = {
    "tagger.epochs": 8,
    "tagger.batch_rows": 16,
    "tagger.learning_rate": 0.01,
    "tagger.schedule": "linear",
    "tagger.warmup": 0.1,
    "tagger.l2": 0.0,
    "tagger.substitution": 0.0,
    "grammar.min_tag_count": 2,
    "grammar.min_rule_count": 8,
    "train.epochs": 0,
    "fine_tuning.min_sentences": 400,
    "fine_tuning.rehearsal": 1.0,
    "fine_tuning.text": "",
    "fine_tuning.layer_rate": 0.02,
    "fine_tuning.interpolation": 0.45,
}
# The beginnings of the names of the fields that decide the shapes and the meaning of the weights.
_ARCHITECTURE = (
    *("network.", "joint.enabled", "grammar.rules", "grammar.seen", "global_model."),
    *("tagger.words.", "tagger.encoder.", "tagger.attention_size", "tagger.hidden_size"),
    "tagger.category_parts",
)
_INHERITED = (*_ARCHITECTURE, "search.", "tagger.pos_weight", "tagger.head_weight")


def is_architecture(field: str) -> bool:
    """Whether a model's weights only make sense with its own value of a field."""
    return field.startswith(_ARCHITECTURE) and not field.endswith(("dropout", "_count"))


def base_folder(config: ConfigDict) -> ModelFolder:
    """The folder of the model that a run starts from."""
    return ModelFolder(find_model(config.init_from))


def pin_base(config: ConfigDict, workdir: Workdir) -> str:
    """A hash of all the files of that model. The run does not resume if they have changed."""
    found = hashlib.sha256((find_model(config.init_from) / MANIFEST).read_bytes()).hexdigest()
    workdir.pin("base_model", {"sha256": found})
    return found


def defaults(config: ConfigDict) -> dict[str, Any]:
    """The value of each of a config's fields in a fine-tuning run whose user has set none."""
    base, is_syntax = base_folder(config), config.parser == "syntax"
    if is_syntax != (base.kind == "syntax"):
        raise wrong_kind(config, base)
    found = _packaged(config)[0]
    found |= {f: v for f, v in flatten(base.config.to_dict()) if f.startswith(_INHERITED)}
    return found | (_SYNTAX if is_syntax else _SEMANTIC)


def wrong_kind(config: ConfigDict, base: ModelFolder) -> CcgError:
    """The error for a config of one kind of parser that starts from a model of another."""
    packaged = PACKAGED.get(base.kind)
    hint = f"; use --config=configs/{packaged.__name__.split('.')[-1]}.py" if packaged else ""
    return CcgError(f"{config.init_from} is a model of kind {base.kind}, not {config.parser}{hint}")


def _packaged(config: ConfigDict) -> list[dict[str, Any]]:
    """The fields of this parser's packaged config, for each corpus and with no preset."""
    module = PACKAGED.get(config.parser, sr_amr)
    return [dict(flatten(module.get_config(name).to_dict())) for name in module.CORPORA[::-1]]


def for_fine_tuning(config: ConfigDict, model: str) -> ConfigDict:
    """A config file's config as it fine-tunes a model. The fields that the file changes stay."""
    values: dict[str, Any] = config.to_dict() | {"init_from": model, "fine_tuning": {}}
    own: Mapping[str, Any] = dict(flatten(config.to_dict()))
    result, usual = ConfigDict(values), _packaged(config)
    for field, value in defaults(result).items():
        is_unchanged = field in own and any(own[field] == plain.get(field) for plain in usual)
        section, _, name = field.rpartition(".")
        if section == "fine_tuning" or (section and is_unchanged):
            result[section][name] = value
    return result.lock()
