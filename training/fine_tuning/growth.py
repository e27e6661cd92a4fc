"""Copies trained weights into a larger network, so that it computes what it did before.

A vocabulary only gains names at its end, so each old name keeps its weights. A new name starts
with the weights that the network used for it while it was unknown: those of the unknown word or
concept, or zeros.

>>> take(np.array([[1, 1], [2, 2]]), [0, 1, 0, ZEROS]).tolist()
[[1, 1], [2, 2], [1, 1], [0, 0]]
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from flax import nnx

from models.layers.encoder import UNKNOWN, Featurizer
from models.runtime.storage import variables

ZEROS = -1  # In a list of source rows: a row that starts as zeros.
NEW_OUTPUT_BIAS = -3.0  # A new tag or role starts out unlikely, so that parses stay as they were.
Arrays = dict[str, np.ndarray]  # A network's variables by their dotted paths.
Module = TypeVar("Module", bound=nnx.Module)


def take(table: np.ndarray, rows: Sequence[int]) -> np.ndarray:
    """A table of some rows of another."""
    return np.concatenate([table, np.zeros_like(table[:1])])[np.array(rows, int)]


def source_rows(old: Sequence[Any], new: Sequence[Any]) -> list[int]:
    """For each of the `new` names, its place among the `old` ones, or `ZEROS`."""
    places = {name: place for place, name in enumerate(old)}
    return [places.get(name, ZEROS) for name in new]


def arrays_of(module: nnx.Module) -> Arrays:
    """A module's weights."""
    return {path: np.asarray(own[...]) for path, own in variables(module).items()}


def grown_outputs(arrays: Arrays, layer: str, sources: Sequence[int]) -> Arrays:
    """The kernel and the bias of a linear layer, with each output taken from its source."""
    kernel, bias = (
        take(arrays[f"{layer}.kernel"].T, sources).T,
        take(arrays[f"{layer}.bias"], sources),
    )
    bias[np.array(sources) == ZEROS] = NEW_OUTPUT_BIAS
    return {f"{layer}.kernel": kernel, f"{layer}.bias": bias}


def filled(blank: Module, arrays: Arrays, sources: Mapping[str, Sequence[int]]) -> Module:
    """A module from `nnx.eval_shape`, with these weights.

    A table whose own name is in `sources` takes those rows. Any other table that is too short
    gains rows of zeros at its end.
    """
    for path, variable in variables(blank).items():
        array, shape = arrays[path], variable.get_value().shape
        if (name := path.rpartition(".")[2]) in sources:
            array = take(array, sources[name])
        elif array.shape != shape:
            array = take(array, source_rows(range(len(array)), range(shape[0])))
        assert array.shape == shape, path
        variable.set_value(jax.device_put(array))
    return blank


def merged_words(old: Featurizer, more: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON of a featurizer that has the `old` one's entries, then the new ones of `more`."""
    own = old.to_json()
    return own | {name: [*dict.fromkeys(own[name] + more[name])] for name in ("words", "features")}


def embedding_rows(old: Featurizer, new: Featurizer) -> dict[str, list[int]]:
    """For each row of an encoder's two tables, the row that the `old` featurizer would pick."""
    words = [old.words.get(word, UNKNOWN) for word in new.words]
    features = [old.features.get(name, int(name.partition(" ")[0])) for name in new.features]
    return {"words": [*range(UNKNOWN + 1), *words], "features": [*range(new.width), *features]}
