import json
import shutil
from pathlib import Path

import penman

import ccg
from training.amr.metrics import smatch
from training.run import load_config, train

FORMAT_1 = Path(__file__).with_name("format_1")  # Trained and run by the release of that format.


def test_a_format_1_model_parses_as_it_did_and_saves_as_format_2(tmp_path):
    then = penman.load(FORMAT_1 / "parses.amr")
    ccg.load(FORMAT_1).save(tmp_path)
    for folder in FORMAT_1, tmp_path:
        parses = ccg.load(folder).parse([graph.metadata["snt"] for graph in then])
        assert smatch.score([parse.amr for parse in parses], then)["smatch"] == 100
        scores = [float(graph.metadata["score"]) for graph in then]
        assert max(abs(p.score - score) for p, score in zip(parses, scores, strict=True)) < 0.01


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
