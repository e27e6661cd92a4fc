import numpy as np
import pytest

from ccg.errors import CcgError
from training.amr import train
from training.amr.corpora.named import load_corpus
from training.amr.joint import load_course
from training.core.workdir import Workdir
from training.run import load_config


def setting(folder, spec, *fields):
    config = load_config(spec, [f"--config.{field}" for field in fields])
    return load_corpus(config), config, Workdir(folder / "run", config)


def test_distillation_adds_the_models_derivations_but_never_a_dev_sentence(joint_run, tmp_path):
    fields = f"joint.distil_from={joint_run[0]}", f"joint.text={tmp_path / 'text'}"
    corpus, config, workdir = setting(tmp_path, "sr_amr:joint", *fields)
    new, dev = ["The dog sleeps in Oslo.", "Ada wants to sleep."], corpus.dev["sample"]
    (tmp_path / "text").write_text("\n".join([*new, *new, *(e.text.upper() for e in dev)]))
    course = load_course(corpus, config, workdir)
    assert sorted(lesson.text for lesson in course.silver) == sorted(new)
    assert all(len(lesson.answers) for lesson in course.silver)
    again = load_course(corpus, config, workdir)
    assert [one.steps for one in again.gold] == [one.steps for one in course.gold]
    np.testing.assert_array_equal(again.silver[-1].answers, course.silver[-1].answers)


@pytest.mark.parametrize(
    ("spec", "field", "message"),
    [
        ("sr_amr", "joint.silver=sts", "only a joint model"),
        ("sr_amr:joint", "joint.distil_from=amr", "needs joint.text"),
        ("sr_amr:joint", "joint.silver=sts", "silver_epochs"),
        ("sr_amr:joint", "network.tagger=syntax", "no network.tagger"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, spec, field, message):
    with pytest.raises(CcgError, match=message):
        train.fit(*setting(tmp_path, spec, field))
