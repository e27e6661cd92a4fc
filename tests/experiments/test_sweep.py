import csv

import pytest

from ccg.errors import CcgError
from experiments import sweep
from training.core.workdir import Workdir


@pytest.fixture
def trained(monkeypatch):
    """The runs of a stand-in trainer, which is interrupted the first time that it meets seed 2."""
    runs = []

    def train(config, path, cache):
        runs.append((config.search.beam, config.seed))
        if runs == [(1, 1), (1, 2)]:
            raise KeyboardInterrupt
        score = 10 * config.search.beam + 2 * config.seed
        Workdir(path, config, cache).write_metrics({"dev": {"smatch": score, "recall": 1}})

    monkeypatch.setattr(sweep, "train", train)
    monkeypatch.setattr(sweep.jax, "clear_caches", lambda: None)
    return runs


def test_a_grid_resumes_and_is_tabulated(tmp_path, trained):
    axes = ["search.beam=1,4", "seed=1,2"]
    with pytest.raises(KeyboardInterrupt):
        sweep.sweep("sr_amr", [], axes, tmp_path)
    table = sweep.sweep("sr_amr", [], axes, tmp_path)
    assert trained == [(1, 1), (1, 2), (1, 2), (4, 1), (4, 2)]
    assert table.splitlines()[::2] == [
        "| search.beam | runs | dev.smatch |",
        "| 1 | 2 | 13.00 ± 1.41 |",
    ]
    assert (tmp_path / "results.md").read_text(encoding="utf-8") == table + "\n"
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert rows[-1] == {"search.beam": "4", "seed": "2", "dev.recall": "1", "dev.smatch": "44"}
    with pytest.raises(CcgError, match="another config"):
        sweep.sweep("sr_amr", ["--config.training.epochs=1"], axes, tmp_path)


@pytest.mark.parametrize("axes", [["seed"], ["seed=1", "seed=2"], ["sead=1"], ["seed=1,x"]])
def test_a_bad_grid_trains_nothing(tmp_path, trained, axes):
    with pytest.raises(CcgError):
        sweep.sweep("sr_amr", [], axes, tmp_path)
    assert not trained and not any(tmp_path.iterdir())
