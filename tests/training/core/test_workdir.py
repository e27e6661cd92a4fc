import importlib

import numpy as np
import pytest
from ml_collections import ConfigDict

from ccg.errors import CcgError
from training.core import fingerprint
from training.core.workdir import Workdir


def config(rate=0.1):
    return ConfigDict({"seed": 1, "optimizer": {"rate": rate, "sizes": (1, 2)}})


def test_only_the_same_config_resumes(tmp_path):
    Workdir(tmp_path, config())
    Workdir(tmp_path, config()).pin("corpus", {"digest": "a"})
    with pytest.raises(CcgError, match="optimizer.rate was 0.1, now 0.2"):
        Workdir(tmp_path, config(0.2))
    with pytest.raises(CcgError, match="another corpus"):
        Workdir(tmp_path, config()).pin("corpus", {"digest": "b"})


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for path in tmp_path, tmp_path / "thesis.tex":
        with pytest.raises(CcgError, match="not a work directory"):
            Workdir(path, config())
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_one_run_at_a_time(tmp_path):
    with Workdir(tmp_path, config()).locked():
        with pytest.raises(CcgError, match="another run"), Workdir(tmp_path, config()).locked():
            pass
        assert (tmp_path / "config.json").exists()


def test_a_run_that_made_nothing_frees_its_folder(tmp_path):
    with pytest.raises(CcgError), Workdir(tmp_path, config()).locked():
        raise CcgError("no such corpus")
    assert Workdir(tmp_path, config(0.2)).path == tmp_path


def test_runs_share_a_stage_only_under_the_same_settings(tmp_path):
    made = []

    def interrupted(folder):
        raise KeyboardInterrupt

    first, second = (Workdir(tmp_path / str(r), config(r), tmp_path / "cache") for r in (1.0, 2.0))
    with pytest.raises(KeyboardInterrupt):
        first.stage("lexicon", {"size": 1}, interrupted)
    folder = first.stage("lexicon", {"size": 1}, made.append)
    assert second.stage("lexicon", ConfigDict({"size": 1}), made.append) == folder
    other = second.stage("lexicon", {"size": 2}, made.append)
    assert made == [folder, other] and folder != other


def test_edited_code_makes_a_new_stage_unless_a_checkpoint_needs_the_old(tmp_path, monkeypatch):
    def stage(run, version):
        (tmp_path / "my_aligner.py").write_text(f"VERSION = {version}")
        fingerprint.code_digest.cache_clear()
        workdir = Workdir(tmp_path / run, config(), tmp_path / "cache")
        return workdir.stage("lexicon", {}, id, importlib.import_module("my_aligner").__name__)

    monkeypatch.syspath_prepend(tmp_path)
    first = stage("trained", 1)
    assert stage("untrained", 1) == first
    (tmp_path / "trained/checkpoints/parser/3").mkdir(parents=True)
    assert stage("trained", 2) == first != stage("untrained", 2) == stage("new", 2)


def test_a_stages_code_is_all_that_its_module_imports():
    importlib.import_module("training.amr.train")
    names = {file.name for file in fingerprint.source_files("training.amr.train")}
    assert {"aligner.py", "tokenizer.py", "chart.py"} <= names and "sweep.py" not in names


def test_a_resumed_run_keeps_its_vocabulary(tmp_path):
    workdir = Workdir(tmp_path, config())
    assert [workdir.kept("words", lambda n=n: [n]) for n in (1, 2)] == [[1], [2]]
    (tmp_path / "checkpoints/parser/1").mkdir(parents=True)
    assert workdir.kept("words", lambda: [3]) == [2]


def test_tensorboard_reads_the_metrics(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    workdir = Workdir(tmp_path, config())
    for step in 1, 2:
        workdir.log("parser", step, {"dev": {"smatch": np.float32(step / 2)}, "note": "text"})
    found = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [(e.step, e.value) for e in found.Scalars("parser/dev.smatch")] == [(1, 0.5), (2, 1.0)]


def test_more_epochs_extend_a_run_and_its_stage_apart_from_a_fresh_one(tmp_path):
    def stage(run, epochs, seed=0):
        own = ConfigDict({"seed": seed, "tagger": {"epochs": epochs}})

        def make(folder):
            (folder / "checkpoints" / str(epochs)).mkdir(parents=True)

        folder = Workdir(tmp_path / run, own, tmp_path / "cache").stage("tagger", own, make)
        return sorted(path.name for path in folder.glob("checkpoints/*"))

    assert stage("long", 4) == ["4"]
    (tmp_path / "long" / "metrics.json").write_text("{}")
    with pytest.raises(CcgError, match="seed was 0"):
        stage("long", 8, seed=1)
    assert stage("long", 8) == stage("long", 8) == ["4", "8"]
    assert not (tmp_path / "long" / "metrics.json").exists()
    assert (stage("fresh", 8), stage("short", 4)) == (["8"], ["4"])
