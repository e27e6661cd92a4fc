import os

import penman
import pytest

import ccg
from models.runtime.loading import BUNDLED
from training.amr.corpora.named import CORPORA
from training.amr.metrics import smatch
from training.amr.metrics.evaluate import score
from training.amr.suites.cases import SUITES, read_cases
from training.amr.suites.scoring import score_suite

EXAMPLES = {
    "The boy wants to go.": "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))",
    "What did she say to him?": "(s / say-01 :ARG0 (x / she) :ARG1 (a / amr-unknown) "
    ":ARG2 (h / he))",
    "A French woman bought six apples.": "(b / buy-01 :ARG1 (a / apple :quant 6) "
    ':ARG0 (w / woman :mod (c / country :name (n / name :op1 "France"))))',
}


@pytest.fixture(scope="module", params=[("amr", 72), ("amr-large", 76)], ids=lambda pair: pair[0])
def model(request):
    name, floor = request.param
    if name == "amr-large" and not os.environ.get("CCG_DATA"):
        pytest.skip("it downloads its encoder")
    try:
        return ccg.load(name), floor
    except ccg.CcgError as error:
        if "cannot get the encoder" in str(error):
            pytest.skip(str(error))
        raise


@pytest.mark.parametrize("name", ["amr", "amr-large"])
def test_a_model_is_at_most_12_mib(name):
    assert sum(file.stat().st_size for file in (BUNDLED / name).iterdir()) <= 12 << 20


def test_everyday_sentences(model):
    found = [parse.amr for parse in model[0].parse(list(EXAMPLES))]
    assert smatch.score(found, map(penman.decode, EXAMPLES.values()))["smatch"] == 100


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="it needs the corpus")
def test_the_little_prince_dev_set(model):
    assert score(model[0], CORPORA["little_prince"]().dev["little_prince"])["smatch"] >= model[1]


def test_long_range_and_meaning_regressions(model):
    parser = model[0]
    unmet = score_suite(parser, read_cases(SUITES["regressions"]))["unmet"]
    # The card of `amr` names these two among its weak spots.
    known = {"Mary was given a book by John.", "Tom Lee founded Beta."}
    assert unmet.keys() <= (set() if parser.config.network.encoder.pretrained else known)


def test_structure_holds_beyond_the_depths_of_training(model):
    assert score_suite(model[0], read_cases(SUITES["structure"])[::4])["passed"] >= 85
