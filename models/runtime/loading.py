"""Opens a model by its folder or its bundled name."""

import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ccg.errors import CcgError
from models.parser import Parser
from models.runtime.devices import refuse_after_fork
from models.runtime.storage import MANIFEST, ModelFolder

BUNDLED = Path(__file__).parents[1] / "bundled"
# The module and the class of each kind of parser that a model folder may hold.
KINDS = {
    "amr": ("..amr.parser", "AmrParser"),
    "syntax": ("..astar.parser", "SyntaxParser"),
    "lambda": ("..logic.parser", "LambdaParser"),
}
USERS_TASK = "..semantic_parser", "SemanticParser"  # It opens any `Task` that has been imported.


def find_model(model: str | os.PathLike) -> Path:
    """The folder of a model. A bundled name wins over a folder of that name: write `./amr`."""
    bundled = sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}"))
    if model in bundled:
        return BUNDLED / model
    if not os.path.isdir(folder := os.path.expanduser(model)):
        names = ", ".join(bundled) or "none"
        raise CcgError(f"there is no model folder {model}; the bundled models are: {names}")
    return Path(folder)


def load(model: str | os.PathLike) -> Parser:
    """The parser in a model folder. Only that kind of parser is imported."""
    refuse_after_fork()
    folder = find_model(model)
    module, name = KINDS.get(ModelFolder(folder).kind, USERS_TASK)
    return getattr(importlib.import_module(module, __package__), name).restore(folder)


def load_ensemble(models: Sequence[str | os.PathLike]) -> Parser:
    """The parser that averages several semantic models of one kind."""
    parsers: list[Any] = [*map(load, models)]
    if len(parsers) == 1:
        return parsers[0]
    if len({parser.kind for parser in parsers}) != 1 or not hasattr(parsers[0], "ensemble"):
        raise CcgError("an ensemble is a list of AMR models, or of other semantic ones of one kind")
    return parsers[0].ensemble(parsers)
