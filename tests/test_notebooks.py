"""The notebooks' install cell. tests/test_docs.py runs the rest of them."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.parametrize(
    ("installed", "wanted"),
    [("jax_cuda12_plugin", "jax[cuda12]"), ("libtpu", "jax[tpu]"), ("numpy", "jax[]")],
)
def test_jax_is_installed_with_the_plugin_of_the_machine(monkeypatch, path, installed, wanted):
    monkeypatch.setattr("shutil.which", lambda _: None)
    monkeypatch.setattr(
        "importlib.metadata.distributions", lambda: [SimpleNamespace(name=installed)]
    )
    cells = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
    [(code, arguments)] = [cell.split("%pip install") for cell in cells if "%pip" in cell]
    exec(code, names := {})
    assert f'"{wanted}"' in arguments.format(**names)
