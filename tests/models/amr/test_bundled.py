import penman

import ccg
from models.loading import BUNDLED
from training.amr import smatch


def test_the_bundled_model_opens_and_parses():
    (parse,) = ccg.load("amr").parse(["Mary did not give John a book."])
    gold = penman.decode(
        """(g / give-01 :polarity - :ARG1 (b / book)
              :ARG0 (p / person :name (n / name :op1 "Mary"))
              :ARG2 (q / person :name (m / name :op1 "John")))"""
    )
    assert parse.status == "complete" and smatch.match(parse.amr, gold).f1 > 80
    assert sum(path.stat().st_size for path in (BUNDLED / "amr").iterdir()) < 12 << 20
