import pytest

from ccg.errors import CcgError
from training.run import default_workdir, load_config

CONFIG = """
from ml_collections import ConfigDict

def get_config(corpus="sample"):
    if corpus == "unknown":
        raise ValueError("no such corpus")
    model = {"rate": 0.1, "sizes": (1, 2), "deep": True}
    return ConfigDict({"parser": "amr", "corpus": corpus, "seed": 0, "model": model})
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(CONFIG)
    return str(tmp_path / "mine.py")


def test_any_field_is_a_flag(file):
    flags = ["--config.seed", "3", "--config.model.sizes=(4,5)", "--noconfig.model.deep"]
    config = load_config(f"{file}:bio", [*flags, "--config.model.rate=1", "--config.model.rate=2"])
    assert (config.corpus, config.seed, config.is_locked) == ("bio", 3, True)
    assert config.model.to_dict() == {"rate": 2.0, "sizes": (4, 5), "deep": False}
    assert default_workdir(config) != default_workdir(load_config(f"{file}:bio"))


@pytest.mark.parametrize(
    ("suffix", "flags", "message"),
    [
        ("", ["--config.sed=1"], "did you mean seed"),
        ("", ["--config.rate=1"], "did you mean model.rate"),
        ("", ["--config.seed=one"], "bad config override.*seed"),
        ("", ["--config.model.sizes=(1,"], "bad config override"),
        ("", ["stray"], "unexpected argument 'stray'"),
        (":unknown", [], "no such corpus"),
        (".missing", [], "there is no config file"),
    ],
)
def test_mistakes(file, suffix, flags, message):
    with pytest.raises(CcgError, match=message):
        load_config(file + suffix, flags)
