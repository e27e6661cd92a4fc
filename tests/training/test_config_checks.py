import itertools

import pytest

from ccg.errors import CcgError
from configs import astar_ccg, sr_amr
from training.config_checks import check_config
from training.run import load_config, train


def config(spec, fields=""):
    return load_config(spec, [f"--config.{field}" for field in fields.split()])


@pytest.mark.parametrize("packaged", [sr_amr, astar_ccg])
def test_every_preset_passes_on_every_corpus(packaged):
    for corpus, preset in itertools.product(packaged.CORPORA, packaged.PRESETS):
        assert check_config(packaged.get_config(f"{corpus},{preset}")) is None


@pytest.mark.parametrize(
    ("spec", "fields", "message"),
    [
        ("sr_amr", "search.beam=0", "search.beam must be from 1"),
        ("sr_amr", "training.batch_tokens=0", "batch_tokens must be at least 1"),
        ("sr_amr", "training.inexact=x", "inexact must be one of"),
        ("sr_amr", "induction.folds=0", "induction.folds"),
        ("sr_amr", "network.dropout=1.5", "network.dropout"),
        ("sr_amr", "training.optimizer=lion", "unknown optimizer"),
        ("sr_amr", "joint.silver=sts", "only a joint model"),
        ("sr_amr:joint", "joint.distil_from=amr", "needs joint.text"),
        ("sr_amr:joint", "joint.silver=sts", "silver_epochs"),
        ("sr_amr:joint", "network.tagger=syntax", "no network.tagger"),
        ("sr_amr:joint", "teacher.beam=9", "teacher.beam would be ignored in a joint model"),
        ("sr_amr:large", "stage_two.epochs=2", "stage_two.epochs would be ignored"),
        ("sr_amr", "search.arc_weight=0.3", "ignored outside a joint model"),
        ("sr_amr", "network.encoder.adapter_rank=4", "ignored without network.encoder.pretrained"),
        ("sr_amr", "training.initial_accumulator=0.1", "ignored with adamw"),
        ("astar_ccg:ewt,local", "train.margin=1", "ignored with no global model"),
        ("astar_ccg", "jackknife.folds=1", "at least two folds"),
        ("astar_ccg", "path=mine.auto", "path would be ignored"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(tmp_path, spec, fields, message):
    with pytest.raises(CcgError, match=message):
        train(config(spec, fields), tmp_path)
    assert not [*tmp_path.iterdir()]


def test_what_a_preset_set_may_be_switched_off_and_a_begun_run_may_go_on():
    assert check_config(config("sr_amr:encoder", "joint.enabled=False")) is None
    assert check_config(config("sr_amr:joint", "teacher.beam=9"), is_new=False) is None


def test_a_named_corpus_wins_over_a_presets():
    specs = "large", "little_prince,large", "small,bio", "joint"
    found = [config(f"sr_amr:{spec}").corpus for spec in specs]
    assert found == ["all", "little_prince", "bio", "sample"]
