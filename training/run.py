"""Reads a config, and trains or evaluates whichever parser it names."""

import difflib
import re
import runpy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absl import flags
from ml_collections import ConfigDict, config_flags

from ccg.errors import CcgError
from models.runtime.compilation import cache_compilations
from training.core.workdir import Workdir, digest, flatten

CONFIGS = Path(__file__).parents[1] / "configs"


def _config_file(name: str) -> Path:
    """The user's file, or else the packaged config of that name."""
    packaged = {path.stem: path for path in sorted(CONFIGS.glob("[!_]*.py"))}
    if Path(name).is_file():
        return Path(name)
    if found := packaged.get(name.removeprefix("configs/").removesuffix(".py")):
        return found
    raise CcgError(f"there is no config file {name}; the packaged ones are {', '.join(packaged)}")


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
    """A folder under `runs` that only this config gets, so that the same command resumes."""
    corpus = re.sub(r"\W+", "_", Path(config.corpus).stem)
    return Path("runs", f"{config.parser}-{corpus}-{digest(config)[:6]}")


def train(config: ConfigDict, path: str | Path, cache: str | Path | None = None) -> dict[str, Any]:
    """Trains in a work directory, or resumes there; saves the model and returns its metrics."""
    if config.get("parser") == "amr":
        from training.amr.train import train as train_parser
    elif config.get("parser") == "syntax":
        from training.syntax.train import train as train_parser
    else:
        raise CcgError(f"config.parser must be amr or syntax, not {config.get('parser')!r}")
    cache_compilations()
    workdir = Workdir(path, config, cache)
    with workdir.locked():
        metrics = train_parser(config, workdir)
        workdir.write_metrics(metrics)
    return metrics


def evaluate(parser: Any, path: str, beam: int | None = None) -> dict[str, Any]:
    """The parser's scores on a gold file."""
    if parser.kind == "amr":
        from training.amr.metrics.evaluate import evaluate as evaluate_amr

        return evaluate_amr(parser, path, beam=beam)
    from training.syntax.evaluate import evaluate as evaluate_syntax

    return evaluate_syntax(parser, path, beam=beam)
