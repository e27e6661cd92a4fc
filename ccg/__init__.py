"""CCG parsing: text to AMR graphs, and text to derivations.

parser = ccg.load("runs/lp")
parses = parser.parse(["The boy wants to go."])
print(ccg.dumps(parses, "penman"))
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ccg.caches import give_numba_a_cache
from ccg.errors import CcgError, FormatError
from ccg.inputs import Input
from ccg.result import Parse

if TYPE_CHECKING:
    from models.parser import Parser

__all__ = ["CcgError", "FormatError", "Input", "Parse", "dumps", "load", "smatch"]
__version__ = "0.1.0"

give_numba_a_cache()


def load(model: str | os.PathLike | Sequence[str | os.PathLike]) -> Parser:
    """The parser in a work directory, or the bundled one of that name, such as `syntax`.

    A list of semantic models gives their ensemble.

    Raises:
      CcgError: The model is missing or damaged.
    """
    from models.runtime.loading import load, load_ensemble

    return load(model) if isinstance(model, str | os.PathLike) else load_ensemble(model)


def dumps(parses: Iterable[Parse], format: str | None = None) -> str:
    """The parses as one document, as the `parse` command writes it with that `--format`."""
    from ccg.formats.writers import write_document

    return write_document(list(parses), format)


def smatch(predicted: Sequence[Any], gold: Sequence[Any]) -> dict[str, Any]:
    """What `evaluate` prints, for two lists of parses, graphs or PENMAN strings."""
    from training.evaluation import smatch

    return smatch(predicted, gold)
