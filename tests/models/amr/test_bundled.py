import penman

import ccg
from models.loading import BUNDLED
from training.amr import smatch


def test_the_bundled_model_opens_and_parses():
    (parse,) = ccg.load("amr").parse(["The boy wants to go."])
    gold = penman.decode("(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))")
    assert parse.status == "complete" and smatch.match(parse.amr, gold).f1 > 80
    assert sum(path.stat().st_size for path in (BUNDLED / "amr").iterdir()) < 12 << 20
