"""Reads a config, and trains whichever parser it names."""

import contextlib
import difflib
import importlib
import json
import re
import runpy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absl import flags
from ml_collections import ConfigDict, config_flags

from ccg.errors import CcgError
from models.runtime.migrations import upgraded
from training.config_checks import check_config
from training.core.workdir import CONFIG, Workdir, digest, flatten
from training.fine_tuning.settings import for_fine_tuning

CONFIGS = Path(__file__).parents[1] / "configs"
_TRAINING = {"amr": ".amr.train", "syntax": ".syntax.train", "lambda": ".logic.task"}


def _config_file(name: str) -> Path:
    """The user's file, or else the packaged config of that name."""
    packaged = {path.stem: path for path in sorted(CONFIGS.glob("[!_]*.py"))}
    if Path(name).is_file():
        return Path(name)
    if found := packaged.get(name.removeprefix("configs/").removesuffix(".py")):
        return found
    raise CcgError(f"there is no config file {name}; the packaged ones are {', '.join(packaged)}")


def _with_base(config: ConfigDict, model: str | None = None) -> ConfigDict:
    """The config with the defaults of fine-tuning, if it starts from a model and lacks them."""
    model = config.get("init_from") if model is None else model
    return for_fine_tuning(config, model) if model and "fine_tuning" not in config else config


def load_config(spec: str, overrides: Sequence[str] = ()) -> ConfigDict:
    """The locked config of `file[:corpus,preset,...]`, with flags such as `--config.seed=1` set."""
    name, choices = re.split(r"(?<!^\w):|$", spec, maxsplit=1)  # A drive letter's colon stays.
    try:
        get_config = runpy.run_path(str(_config_file(name)))["get_config"]
        config = get_config(choices) if choices else get_config()
    except CcgError:
        raise
    except ValueError as error:
        raise CcgError(f"{name}: {error}") from None
    except Exception as error:  # The user's own Python can raise anything.
        raise CcgError(f"{name} must define a working get_config: {error!r}") from None
    named = [m[1] for flag in overrides if (m := re.match(r"--?config\.init_from=(.*)", flag))]
    config = _with_base(config, named[-1] if named else None)
    fields = [field for field, _ in flatten(config.to_dict())]
    for override in overrides:
        if (match := re.match(r"--?(?:no)?config\.([^=]*)", override)) and match[1] not in fields:
            close = [field for field in fields if field.endswith(f".{match[1]}")]
            close = close or difflib.get_close_matches(match[1], fields)
            hint = f"did you mean {' or '.join(close)}?" if close else f"see {_config_file(name)}"
            raise CcgError(f"the config has no field {match[1]}; {hint}")
    values, argv = flags.FlagValues(), ["ccg", *overrides]
    try:
        config_flags.DEFINE_config_dict("config", config, flag_values=values, sys_argv=argv)
        _, *unused = values(argv)
    except (flags.Error, TypeError, ValueError, SyntaxError) as error:
        raise CcgError(f"bad config override: {error}") from None
    if unused:
        raise CcgError(f"unexpected argument {unused[0]!r}; write flags as --name=value")
    return values.config.lock()


def default_workdir(config: ConfigDict) -> Path:
    """A folder under `runs` that only this config gets, so that the same command resumes.

    A run that an earlier release began has another hash if the config has gained a field since.
    """
    name = f"{config.parser}-" + re.sub(r"\W+", "_", Path(config.corpus).stem)
    for file in sorted(Path("runs").glob(f"{name}-??????/{CONFIG}")):
        with contextlib.suppress(ValueError, AttributeError):  # A damaged file is not this run's.
            if digest(upgraded(json.loads(file.read_bytes()))) == digest(
                upgraded(config.to_dict())
            ):
                return file.parent
    return Path("runs", f"{name}-{digest(config)[:6]}")


def train(config: ConfigDict, path: str | Path, cache: str | Path | None = None) -> dict[str, Any]:
    """Trains in a work directory, or resumes there; saves the model and returns its metrics."""
    if "parser" not in config:
        raise CcgError("the config has no field `parser`, such as amr or syntax")
    config = _with_base(ConfigDict(upgraded(config.to_dict())).lock())
    check_config(config, is_new=not Path(path, CONFIG).exists())
    # Importing a task lets `training.task.train` find it by name. A user's config imports its own.
    importlib.import_module(_TRAINING.get(config.parser, ".task"), __package__)
    module = ".syntax.train" if config.parser == "syntax" else ".task"
    if config.get("init_from"):
        module = ".fine_tuning.syntax" if config.parser == "syntax" else ".fine_tuning.semantic"
    train_parser = importlib.import_module(module, __package__).train
    workdir = Workdir(path, config, cache)
    with workdir.locked():
        metrics = train_parser(config, workdir)
        workdir.write_metrics(metrics)
    return metrics
