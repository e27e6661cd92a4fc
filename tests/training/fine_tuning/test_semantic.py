import json
import shutil
from pathlib import Path

import pytest

import ccg
from ccg.errors import CcgError
from training.amr.corpora.named import read_pairs
from training.amr.train import TrainableAmr
from training.core.workdir import Workdir
from training.fine_tuning.semantic import FineTrainer, supervise
from training.run import load_config, train

MODELS = Path(__file__).parents[2] / "models" / "format_2"
OLD = [example.text for example in read_pairs(MODELS / "corpus.amr")]


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    """Commands to a robot, with words, templates and a role that the tiny models have not seen."""
    folder = tmp_path_factory.mktemp("robot")
    graph = "(v / {}-01 :mode imperative :ARG0 (y / you) :ARG1 (t / {}) :subevent (h / halfway))"
    (folder / "robot.amr").write_text(
        "".join(
            f"# ::snt {verb} the {thing} halfway\n{graph.format(verb, thing)}\n\n"
            for thing in ("hatch", "crate", "valve", "lever", "drone", "cable", "panel")
            for verb in ("rotate", "lift", "scan")
        )
    )
    (folder / "text.txt").write_text("\n".join(OLD))
    fields = (
        f"corpus={folder}/robot.amr",
        f"fine_tuning.text={folder}/text.txt",
        "induction.folds=2",
    )
    fields += "training.batch_tokens=64", "training.learning_rate=0.02"
    return [f"--config.{field}" for field in fields]


def config(flags, model, *fields):
    return load_config(
        "sr_amr", [*flags, *(f"--config.{f}" for f in (f"init_from={model}", *fields))]
    )


def test_before_the_first_step_the_grown_network_scores_as_the_model_did(flags, tmp_path):
    own = config(flags, MODELS / "joint")
    tuner, workdir = TrainableAmr.tuner_type(TrainableAmr, own), Workdir(tmp_path, own)
    source = supervise(tuner, tuner.task.load_corpus(own), workdir)
    trainer, old = FineTrainer(tuner, source, workdir), tuner.stage.inventory
    stage = source.complete_fn(trainer.parser(trainer.updater.first_state))
    assert "subevent" in stage.stage_two.labels and "subevent" not in tuner.stage.stage_two.labels
    assert "rotate" in stage.featurizer.words and len(stage.inventory.templates) > len(
        old.templates
    )
    for before, after in zip(old.vocabularies, stage.inventory.vocabularies, strict=True):
        assert after[: len(before)] == before
    # New entries are new rivals. With the old lexicon alone, each tree has exactly its old score.
    parts = old.grammar.unary_rules, stage.inventory.vocabularies, None, old.composed
    stage = stage.changed(inventory=type(old)(old.task, old.lexicon, *parts, raising=old.raising))
    sentences = [*map(tuner.sentence, [*OLD, "rotate the hatch halfway"])]
    found = (own.search(sentences, None, 1, 0.0) for own in (tuner.stage, stage))
    for (then,), (now,) in zip(*found, strict=True):
        assert now.actions == then.actions and now.score == pytest.approx(then.score, abs=1e-3)


def check_learnt(metrics, run, base):
    assert metrics == json.loads((run / "metrics.json").read_text())
    assert metrics["before"]["dev"]["smatch"] < 70 and metrics["dev"]["smatch"] == 100
    then = ccg.load(base).parse(OLD)
    ccg.load(run).save(base)  # The result needs nothing of the model that it started from.
    new, *now = ccg.load(base).parse(["lift the gate halfway", *OLD])
    assert ":subevent" in ccg.dumps([new]) and ccg.smatch(now, then)["smatch"] > 75


def test_a_model_with_a_teacher_learns_a_domain_and_keeps_what_it_knew(flags, tmp_path, capsys):
    base, run = shutil.copytree(MODELS / "with_teacher", tmp_path / "base"), tmp_path / "run"
    check_learnt(metrics := train(config(flags, base), run), run, base)
    assert f"{metrics['before']['dev']['smatch']} before fine-tuning" in capsys.readouterr().err
    with pytest.raises(CcgError, match="another base_model"):
        train(config(flags, base), run)


def test_a_joint_run_is_extended_by_the_new_epochs_alone_and_keeps_its_best(
    flags, tmp_path, capsys
):
    base, folder = shutil.copytree(MODELS / "joint", tmp_path / "base"), tmp_path / "run"

    def run(epochs):
        fields = f"training.epochs={epochs}", "training.keep_best=True"
        metrics = train(config(flags, base, *fields), folder)
        lines = [line for line in capsys.readouterr().err.splitlines() if ": epoch" in line]
        assert all("dev_smatch" in line for line in lines)
        weights = (folder / "network.safetensors").read_bytes()
        return metrics, [line.split()[2] for line in lines], weights

    metrics, epochs, first = run(4)
    assert epochs == ["1/4,", "2/4,", "3/4,", "4/4,"] and metrics["dev"]["smatch"] == 100
    metrics, epochs, second = run(8)
    assert epochs == ["5/8,", "6/8,", "7/8,", "8/8,"] and second == first  # None could be better.
    with pytest.raises(CcgError, match="training.epochs was 8, now 6"):
        run(6)
    check_learnt(metrics, folder, base)
