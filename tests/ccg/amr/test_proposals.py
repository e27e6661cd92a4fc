import pytest

from ccg.amr.fillers import concept
from ccg.amr.proposals import Proposer, WordTable
from ccg.english.tokenizer import tokenize
from ccg.lexicon import Lexeme
from ccg.semantics.proposals import Origin

TABLE = WordTable({"teach-01": 7, "sit-down-02": 2}, {"tuition": ["teach"]}, {})
PROPOSER = Proposer({Lexeme(("marsh",), concept("lake"), "sg"): 2}, TABLE, [])


def fillers(text, at, origin):
    proposals, _ = PROPOSER(tokenize(text))
    return [
        (len(p.lexeme.tokens), str(p.lexeme.filler)) for p in proposals[at] if p.origin == origin
    ]


@pytest.mark.parametrize(
    ("text", "origin", "expected"),
    [
        ("taught", Origin.FIRST_FRAME, (1, "teach-01:<e,t>")),
        ("tuition", Origin.LISTED, (1, "teach-01:<e,t>")),
        ("teachers", Origin.STEM_FRAME, (1, "teach-01:<e,t>")),
        ("blorfed", Origin.GUESSED_FRAME, (1, "blorf-01:<e,t>")),
        ("marshes", Origin.BORROWED, (1, "lake:<e,t>")),
        ("sat down", Origin.PHRASAL, (2, "sit-down-02:<e,t>")),
        ("1,299.50", Origin.NUMBER, (1, "1299.5:i")),
    ],
)
def test_words_that_training_never_saw_have_lexemes(text, origin, expected):
    assert expected in fillers(text, 0, origin)


def test_a_name_is_copied_as_it_is_written():
    length, filler = fillers("Did Okonkwo Tanaka-Reyes visit?", 1, Origin.NAME)[0]
    assert length == 4 and "Okonkwo++Tanaka-Reyes:txt" in filler


def test_a_stand_in_offers_its_readings_and_no_name_takes_it_in():
    proposals, _ = PROPOSER(PROPOSER.abridge(tokenize("Acme Ltd 5m")))
    assert [str(p.lexeme.filler) for p in proposals[2]] == ["distance-quantity:<e,t>", "5000000:i"]
    assert all(at + len(p.lexeme.tokens) <= 2 for at in (0, 1) for p in proposals[at])


def test_a_year_may_be_a_date_or_a_number():
    assert len(fillers("1984", 0, Origin.DATE)) == len(fillers("1984", 0, Origin.NUMBER)) == 1
