import pytest

from ccg.amr.proposals import Proposer, WordTable, concept
from ccg.english.quantities import read_date, read_number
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("five hundred and one million", ("501000000", 5, False)),
        ("two and three", ("2", 1, False)),
        ("3.5 billion stars", ("3500000000", 2, False)),
        ("twenty - first", ("21", 3, True)),
        ("one one", ("1", 1, False)),
        ("stars", None),
    ],
)
def test_numbers(text, expected):
    assert read_number(text.split(), 0) == expected


def test_dates():
    assert read_date(["2019-02-03"], 0) == ({"year": 2019, "month": 2, "day": 3}, 1)
    assert read_date(["5th", "of", "may", ",", "he"], 0) == ({"day": 5, "month": 5}, 3)
    assert read_date(["20190230"], 0) is read_date(["12", "foxes"], 0) is None
