import pytest

import ccg

TEXT = "I saw the man with the telescope."


@pytest.fixture(scope="module")
def parser():
    return ccg.load("syntax")


def spans(parse):
    return {(step.start, step.end) for step in parse.derivation.steps()}


def test_a_supertag_and_a_bracket_choose_the_reading(parser):
    texts = "Fruit flies like bananas.", "Time flies like an arrow."
    for parse in parser.parse([ccg.Input(t, supertags={1: "N"}, brackets=[(0, 2)]) for t in texts]):
        assert parse.optimal and (0, 2) in spans(parse)
        assert parse.derivation.leaves()[1].category.text == "N"


@pytest.mark.parametrize("decoder", ["global", "local"])
def test_a_constrained_parse_is_the_first_of_the_free_list_that_obeys(parser, decoder):
    parser = parser.with_search(decoder=decoder)
    (free,) = parser.parse([TEXT], nbest=20)
    for bracket in (2, 7), (1, 4):
        (parse,) = parser.parse([ccg.Input(TEXT, brackets=[bracket])])
        first = next(p for p in (free, *free.alternatives) if bracket in spans(p))
        assert parse.derivation == first.derivation
        assert parse.score == pytest.approx(first.score, abs=1e-3)


@pytest.mark.parametrize(
    ("known", "reason"),
    [
        ({"brackets": [(0, 2), (1, 3)]}, "crosses"),
        ({"brackets": [(0, 9)]}, "not a span"),
        ({"supertags": {7: "N"}}, "no token 7"),
        ({"supertags": {0: "ZZ/Q"}}, "no supertag"),
        ({"supertags": {0: "(N"}}, "not a category"),
        ({"supertags": dict.fromkeys(range(3), "NP/N")}, "no parse obeys"),
        ({"names": [(0, 2)]}, "not names"),
    ],
)
def test_a_constraint_that_cannot_be_met_fails_that_sentence_alone(parser, known, reason):
    parses = parser.parse(["We left.", ccg.Input("We left.", **known), "They stayed."])
    assert [parse.status for parse in parses] == ["complete", "failed", "complete"]
    assert reason in parses[1].reason and "FRAG" in ccg.dumps(parses, "auto")
