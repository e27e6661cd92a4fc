"""Opens a model by its folder or its bundled name."""

import os
from collections.abc import Sequence
from pathlib import Path

from ccg.cli.collector import no_collection
from ccg.errors import CcgError
from models.parser import Parser
from models.runtime.compilation import cache_compilations
from models.runtime.storage import MANIFEST, ModelFolder

BUNDLED = Path(__file__).parents[1] / "bundled"


def find_model(model: str | os.PathLike) -> Path:
    """The folder of a model. A bundled name wins over a folder of that name: write `./amr`."""
    bundled = sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}"))
    if model in bundled:
        return BUNDLED / model
    if not os.path.isdir(folder := os.path.expanduser(model)):
        names = ", ".join(bundled) or "none"
        raise CcgError(f"there is no model folder {model}; the bundled models are: {names}")
    return Path(folder)


@no_collection()
def load(model: str | os.PathLike) -> Parser:
    """The parser in a model folder. Only that kind of parser is imported."""
    folder = find_model(model)
    kind = ModelFolder(folder).kind
    cache_compilations()
    if kind == "amr":
        from models.amr.parser import AmrParser

        return AmrParser.restore(folder)
    if kind == "syntax":
        from models.astar.parser import SyntaxParser

        return SyntaxParser.restore(folder)
    raise CcgError(f"{folder} holds an unknown kind of model, {kind!r}")


def load_ensemble(models: Sequence[str | os.PathLike]) -> Parser:
    """The parser that averages several AMR models."""
    if len(models) == 1:
        return load(models[0])
    from models.amr.parser import AmrParser

    parsers = [parser for parser in map(load, models) if isinstance(parser, AmrParser)]
    if not parsers or len(parsers) < len(models):
        raise CcgError("an ensemble is a list of AMR models")
    return AmrParser.ensemble(parsers)
