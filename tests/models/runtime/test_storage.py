import json

import numpy as np
import pytest
from flax import nnx
from ml_collections import ConfigDict

from ccg.errors import CcgError
from models.runtime.storage import ModelFolder, save_model


class Network(nnx.Module):
    def __init__(self, seed, width=3):
        rngs = nnx.Rngs(seed)
        self.layers = nnx.List([nnx.Linear(2, width, rngs=rngs)])
        self.dropout = nnx.Dropout(0.5, rngs=rngs)


@pytest.fixture
def folder(tmp_path):
    files = {
        "words.json": ["é", 1],
        "lexicon.txt.gz": "a :- N\n",
        "network.safetensors": Network(0),
        "tables.safetensors": {"table": np.arange(6).reshape(2, 3).T, "scalar": np.float32(2)},
    }
    save_model(tmp_path, "amr", ConfigDict({"seed": 1, "model": {"width": 3}}), files)
    return tmp_path


def test_everything_reads_back(folder):
    model = ModelFolder(folder, "amr")
    assert (model.kind, model.config.model.width) == ("amr", 3)
    assert model.json("words.json") == ["é", 1]
    assert model.text("lexicon.txt.gz") == "a :- N\n"
    assert model.arrays("tables.safetensors")["table"].tolist() == [[0, 3], [1, 4], [2, 5]]
    for empty in Network(1), nnx.eval_shape(lambda: Network(1)):
        found = model.module("network.safetensors", empty).layers[0].kernel[...]
        np.testing.assert_array_equal(found, Network(0).layers[0].kernel[...])


def test_half_precision_restores_as_float32(tmp_path):
    save_model(tmp_path, "amr", ConfigDict(), {"n.safetensors": Network(0)}, half_precision=True)
    found = ModelFolder(tmp_path).module("n.safetensors", Network(1)).layers[0].kernel[...]
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, Network(0).layers[0].kernel[...], atol=1e-3)


def test_loading_is_strict(folder):
    with pytest.raises(CcgError, match="shape"):
        ModelFolder(folder).module("network.safetensors", Network(0, width=4))
    with pytest.raises(CcgError, match="differ in"):
        ModelFolder(folder).module("network.safetensors", nnx.Linear(2, 3, rngs=nnx.Rngs(0)))
    with pytest.raises(CcgError, match="kind amr, not syntax"):
        ModelFolder(folder, "syntax")


def test_damage_is_named(folder):
    (folder / "words.json").write_text('["e",1]')
    (folder / "tables.safetensors").unlink()
    with pytest.raises(CcgError, match="words.json is not the file that was saved"):
        ModelFolder(folder).json("words.json")
    with pytest.raises(CcgError, match="tables.safetensors cannot be read"):
        ModelFolder(folder).arrays("tables.safetensors")
    for text, message in (json.dumps({"format_version": 4}), "format 4"), ("[", "damaged"):
        (folder / "model.json").write_text(text)
        with pytest.raises(CcgError, match=message):
            ModelFolder(folder)
