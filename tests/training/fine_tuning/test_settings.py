from pathlib import Path

import pytest

from ccg.errors import CcgError
from configs import sr_amr
from training.config_checks import check_config
from training.run import load_config, train

MODELS = Path(__file__).parents[2] / "models" / "format_2"
JOINT, SYNTAX = MODELS / "joint", MODELS / "syntax"


def config(spec, model, fields=""):
    return load_config(spec, [f"--config.{f}" for f in (*fields.split(), f"init_from={model}")])


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        ("sr_amr", "amr"),
        ("sr_amr:bio", "amr-large"),
        ("astar_ccg", "syntax"),
        ("astar_ccg:ewt", SYNTAX),
    ],
)
def test_a_model_needs_no_other_setting(spec, model):
    assert check_config(config(spec, model)) is None


def test_the_model_gives_its_architecture_and_search_and_the_user_wins():
    usual = sr_amr.get_config()
    own = config("sr_amr", JOINT, f"training.epochs={usual.training.epochs} search.beam=48")
    assert own.joint.enabled and own.network.hidden_size == 16 and own.search.templates == 768
    assert (own.training.epochs, own.search.beam) == (usual.training.epochs, usual.search.beam)
    assert config("sr_amr", JOINT).training.epochs < usual.training.epochs


def test_a_config_file_may_name_the_model_and_set_fields(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from configs import sr_amr\n"
        "def get_config():\n"
        "    config = sr_amr.get_config()\n"
        f"    config.init_from, config.training.epochs = {str(JOINT)!r}, 3\n"
        "    return config\n"
    )
    own = load_config(str(file), ["--config.fine_tuning.rehearsal=2"])
    assert (own.training.epochs, own.network.hidden_size, own.fine_tuning.rehearsal) == (3, 16, 2)


@pytest.mark.parametrize(
    ("spec", "model", "fields", "message"),
    [
        ("sr_amr", JOINT, "network.hidden_size=96", "has network.hidden_size=16, not 96"),
        ("sr_amr:encoder", JOINT, "", "keeps a model's architecture"),
        ("sr_amr", JOINT, "joint.enabled=False", "keeps a model's architecture"),
        ("sr_amr", JOINT, "induction.word_lists=False", "ignored in fine-tuning"),
        ("sr_amr", JOINT, "stage_two.epochs=1", "ignored in a joint model"),
        ("sr_amr", MODELS / "with_teacher", "teacher.epochs=1", "ignored in fine-tuning"),
        ("sr_amr", MODELS / "with_teacher" / "teacher", "", "is a CKY teacher"),
        ("sr_amr", JOINT, "fine_tuning.interpolation=2", "must be from 0 to 1"),
        ("sr_amr", SYNTAX, "", "use --config=configs/astar_ccg.py"),
        ("astar_ccg", JOINT, "", "use --config=configs/sr_amr.py"),
        ("astar_ccg", SYNTAX, "tagger.hidden_size=9", "keeps a model's architecture"),
        ("astar_ccg", SYNTAX, "jackknife.folds=5", "ignored in fine-tuning"),
        ("sr_amr", "nowhere", "", "there is no model folder nowhere"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(tmp_path, spec, model, fields, message):
    with pytest.raises(CcgError, match=message):
        train(config(spec, model, fields), tmp_path)
    assert not [*tmp_path.glob("[!.]*")]
