import json
import shutil
from pathlib import Path

import penman
import pytest
from safetensors.numpy import load_file

import ccg
from models.runtime.migrations import upgraded
from training.amr.metrics import smatch
from training.core.workdir import flatten
from training.run import load_config, train

# Tiny models, and a stopped run, that the release of each format trained and ran.
FORMAT_1, FORMAT_2 = (Path(__file__).with_name(f"format_{n}") for n in (1, 2))


def test_a_format_1_model_parses_as_it_did_and_saves_in_todays_format(tmp_path):
    then = penman.load(FORMAT_1 / "parses.amr")
    ccg.load(FORMAT_1).save(tmp_path)
    for folder in FORMAT_1, tmp_path:
        parses = ccg.load(folder).parse([graph.metadata["snt"] for graph in then])
        assert smatch.score([parse.amr for parse in parses], then)["smatch"] == 100
        for parse, graph in zip(parses, then, strict=True):
            gain = parse.score - float(graph.metadata["score"])
            # Stage two's priors make a second "she" likelier to be the first.
            assert -0.01 < gain < (0.2 if "she" in parse.tokens else 0.01)


def test_a_run_with_a_format_1_config_resumes(sample_run, tmp_path, capsys):
    shutil.copytree(sample_run[0], run := tmp_path / "run")
    old = json.loads((FORMAT_1 / "model.json").read_text())["config"]

    def like_old(new, old):
        return {k: like_old(new[k], v) if isinstance(v, dict) else new[k] for k, v in old.items()}

    config = like_old(json.loads((run / "config.json").read_text()), old)
    assert "joint" not in config
    (run / "config.json").write_text(json.dumps(config))
    metrics = train(load_config("sr_amr"), run)
    assert "resuming after epoch 20" in capsys.readouterr().err
    assert metrics["dev"] == json.loads((sample_run[0] / "metrics.json").read_text())["dev"]


@pytest.mark.parametrize("name", ["with_teacher", "with_teacher/teacher", "joint", "syntax"])
def test_a_format_2_model_parses_as_it_did_before_and_after_saving(name, tmp_path):
    then = [*map(json.loads, (FORMAT_2 / name / "parses.jsonl").read_text().splitlines())]
    ccg.load(FORMAT_2 / name).save(tmp_path)
    for folder in FORMAT_2 / name, tmp_path:
        parses = ccg.load(folder).parse([record["text"] for record in then])
        now = map(json.loads, ccg.dumps(parses, "jsonl").splitlines())
        for new, old in zip(now, then, strict=True):
            if old.get("amr", "").startswith("(c / city\n    :ARG1"):  # A city has no arguments.
                repaired = penman.decode(old["amr"].replace(":ARG1", ":mod"))
                assert smatch.match(penman.decode(new["amr"]), repaired).f1 == 100
                continue
            assert new["score"] == pytest.approx(old["score"], abs=0.01)
            for key in "status", "logical_form", "supertags", "dependencies":
                assert new.get(key) == old.get(key)


def test_a_config_gains_any_field_that_it_lacks():
    config = load_config("astar_ccg:ewt").to_dict()
    del config["search"]["depth"], config["jackknife"]
    assert upgraded(config)["search"]["depth"] == 3.0 and "folds" in upgraded(config)["jackknife"]


def test_a_stopped_format_2_run_resumes_with_its_own_stages(tmp_path, monkeypatch, capsys):
    shutil.copytree(FORMAT_2 / "stopped_run", run := tmp_path / "run")
    monkeypatch.chdir(FORMAT_2)  # The config names `corpus.amr`.
    fields = flatten(json.loads((run / "config.json").read_text()))
    train(load_config("sr_amr", [f"--config.{name}={value}" for name, value in fields]), run)
    assert "resuming after epoch 10" in capsys.readouterr().err
    assert len(list(run.glob("cache/teacher-*"))) == 1
    # The release finished this run too, as `with_teacher`.
    now, then = (load_file(at / "network.safetensors") for at in (run, FORMAT_2 / "with_teacher"))
    for name, weights in then.items():
        assert now[name] == pytest.approx(weights, abs=0.03), name
