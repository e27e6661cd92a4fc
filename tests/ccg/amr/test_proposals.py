import pytest

from ccg.amr.fillers import concept
from ccg.amr.logical_form import NAMED, head_of
from ccg.amr.names import name_filler, name_parts
from ccg.amr.proposals import Proposer, WordTable
from ccg.amr.values.stand_ins import abridge
from ccg.english.tokenizer import tokenize
from ccg.lexicon import Lexeme
from ccg.semantics.proposals import FIELD_LIMITS, Fields, Origin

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


FRAMES = "safe-01 unsafe-01 possible-01 legal-02 care-01 liable-01 lie-07 inflame-01 flame-01 "
FRAMES += "install-01 organize-01 practice-01 turn-01 turn-off-07 walk-01 amble-01 decide-01"
FULL = WordTable(
    frames=dict.fromkeys(FRAMES.split(), 3),
    related={"practise": ["practice-01"], "decision": ["decide-01"]},
    unused=["unsafe-01"],
    synonyms={"amble-01": "walk-01"},
    places={"chile": "country"},
    demonyms={"chilean": "Chile", "south african": "South Africa"},
)
COUNTS = {
    Lexeme(("beta",), name_filler(NAMED, ("beta-actin",)), "sg"): 9,
    Lexeme(("tom",), name_filler(NAMED, ("Tom",)), "sg"): 9,
    Lexeme(("blorfs",), concept("blorf-01"), "sg"): 9,
}
WITH_PROPBANK = Proposer(COUNTS, FULL, ["walk-01"])


def meanings(text, at=0):
    proposals, _ = WITH_PROPBANK(WITH_PROPBANK.abridge(tokenize(text)))
    found = ((p.lexeme.filler, p.origin) for p in proposals[at])
    return {" ".join(name_parts(filler)) or head_of(filler): origin for filler, origin in found}


@pytest.mark.parametrize(
    ("text", "wanted", "origin", "unwanted"),
    [
        ("unsafe", "safe-01", Origin.NEGATED, "unsafe-01"),
        ("impossible", "possible-01", Origin.NEGATED, "impossible-00"),
        ("illegally", "legal-02", Origin.NEGATED, "illegally-00"),
        ("careless", "care-01", Origin.NEGATED, "careless-00"),
        ("liable", "liable-01", Origin.FIRST_FRAME, "lie-07"),
        ("inflame", "inflame-01", Origin.FIRST_FRAME, "flame-01"),
        ("Uninstall the app.", "uninstall-00", Origin.FIRST_FRAME, "install-01"),
        ("Reboot the server.", "reboot-00", Origin.FIRST_FRAME, "Reboot"),
        ("Defrag the disk.", "defrag-00", Origin.GUESSED_FRAME, "defrag-01"),
        ("blorfed", "blorf-00", Origin.GUESSED_FRAME, "blorf-01"),
        ("organised", "organize-01", Origin.FIRST_FRAME, "organise-00"),
        ("practises", "practice-01", Origin.LISTED, "practise-00"),
        ("decisions", "decide-01", Origin.LISTED, "decision-00"),
        ("hardly Tom", "hardly", Origin.LEMMA, "hard"),
        ("Turn the old kitchen lights off.", "turn-off-07", Origin.PHRASAL, "Turn"),
        ("Chileans left.", "Chile", Origin.LISTED, "Chileans"),
        ("South African ships left.", "South Africa", Origin.LISTED, "South African"),
        ("Beta grew.", "Beta", Origin.NAME, "beta-actin"),
        ("tom left", "tom", Origin.NAME, "Tom"),
        ("OKONKWO LEFT", "OKONKWO", Origin.NAME, "Okonkwo"),
    ],
)
def test_a_word_has_its_meaning_and_not_a_false_one(text, wanted, origin, unwanted):
    found = meanings(text)
    assert found[wanted] is origin and unwanted not in found


def test_the_scorer_can_tell_a_negated_stem_within_the_limits_of_saved_weights():
    def fields(word, name):
        proposals, rows = WITH_PROPBANK(tokenize(word))
        return Fields(*rows[0, [head_of(p.lexeme.filler) for p in proposals[0]].index(name)])

    negated = fields("unsafe", "safe-01").origin
    assert fields("safely", "safe-01").origin != negated < FIELD_LIMITS.origin == 21
    assert fields("ambled", "amble-01").concept == fields("walked", "walk-01").concept == 1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("i saw tom in chile on monday", "I saw Tom in Chile on today"),
        ("Chilean Ships Leave The Port", "Chilean ships leave the port"),
        ("TOM PAID $5 FOR A CAR", "Tom paid cash for a car"),
        ("The Grand Palm Hotel closed.", "The Grand Palm Hotel closed ."),
    ],
)
def test_models_see_usual_capitals_at_the_same_offsets(text, shown):
    sentence = WITH_PROPBANK.abridge(whole := tokenize(text))
    assert " ".join(sentence.tokens) == shown and getattr(sentence, "whole", sentence) is whole
    assert sentence.offsets == abridge(whole).offsets
