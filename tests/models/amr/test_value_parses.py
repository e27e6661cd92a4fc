"""The bundled models on values and on pasted text."""

import os
import re

import penman
import pytest

import ccg


def quantity(kind, number, unit):
    return f"({kind}-quantity :quant {number} :unit ({unit})"


def money(number, unit="dollar"):
    return quantity("monetary", number, unit)


PERCENT = "(percentage-entity :value {})".format
PHONE = '(phone-number-entity :value "555-010-0142")'
# Each sentence, and parts of its graph. The graph may hold no other number.
VALUES = {
    "Between two hundred and three hundred people came.": ":quant (between :op1 200 :op2 300)",
    "It costs between one million and two million dollars.": (
        f"(between :op1 {money(1000000)}) :op2 {money(2000000)}"
    ),
    "I saw between 4000 and 5000 boys.": "(boy :quant (between :op1 4000 :op2 5000))",
    "Prices rose 3-4%.": f"(between :op1 {PERCENT(3)} :op2 {PERCENT(4)})",
    "He drank .5 liters.": quantity("volume", 0.5, "liter"),
    "It is \u22125 degrees.": "(temperature-quantity :quant -5 ",
    "It costs two point five million dollars.": money(2500000),
    "They owe two trillion dollars.": money(2000000000000),
    "It sold for $3bn.": money(3000000000),
    "It sold for $3m.": money(3000000),
    "The firm paid €3 million.": money(3000000, "euro"),
    "The firm paid £3 million.": money(3000000, "pound"),
    "She paid him $2.5 million.": money(2500000),
    "Two thirds of the voters agreed.": '"2/3"',
    "He ate ½ of the cake.": '(cake :quant "1/2")',
    "The town has a population of 12,000.": ":quant 12000",
    "Water freezes at 0 degrees.": "(temperature-quantity :quant 0 ",
    "He is 30 years old.": f"(he :age {quantity('temporal', 30, 'year')}",
    "The train leaves at 18:45.": ':time (date-entity :time "18:45")',
    "It leaves at 6:45pm EST.": ':time (date-entity :time "18:45" :timezone "EST")',
    "The city fell in 586 BC.": ':time (date-entity :year 586 :era "BC")',
    "They met in the 1960s.": ":time (date-entity :decade 1960)",
    "It was built in the fifth century.": ":time (date-entity :century 5)",
    "He was born on 2/29/2012.": ":time (date-entity :month 2 :day 29 :year 2012)",
    "We leave on the 29th.": ":time (date-entity :day 29)",
    "Open https://example.org/AbC now.": '(url-entity :value "https://example.org/AbC")',
    "Mail Info@example.org.": '(email-address-entity :value "Info@example.org")',
    "Ring me on 555 010 0142.": PHONE,
    "Ring me on 555-010-0142.": PHONE,
    "Ring me on 555\u00a0010\u00a00142.": PHONE,
    "Verizon sued AT&T.": ':name (name :op1 "AT&T")',
}
PASTED = {
    "I don´t know.": "I don't know.",
    "I don`t know.": "I don't know.",
    "We didn 't buy the car.": "We didn't buy the car.",
    "He wants to \ufb01nd the o\ufb03ce.": "He wants to find the office.",
    "The govern\u00adment fell.": "The government fell.",
    "``We won,'' she said.": '"We won," she said.',
}


@pytest.fixture(scope="module", params=["amr", "amr-large"])
def parser(request):
    if request.param == "amr-large" and not os.environ.get("CCG_DATA"):
        pytest.skip("it downloads its encoder")
    try:
        return ccg.load(request.param)
    except ccg.CcgError as error:
        if "cannot get the encoder" in str(error):
            pytest.skip(str(error))
        raise


def written(parse):
    """A graph on one line, without its variables."""
    return re.sub(
        r"\(\w+ / ", "(", penman.format(penman.Tree(penman.configure(parse.amr).node), indent=None)
    )


def numbers(text):
    return sorted(re.findall(r" (-?[\d.]+)(?=[ )]|$)", text))


def test_each_value_is_right_and_no_number_is_added(parser):
    found = dict(zip(VALUES, map(written, parser.parse([*VALUES])), strict=True))
    wrong = {
        text: graph
        for text, graph in found.items()
        if VALUES[text] not in graph or numbers(graph) != numbers(VALUES[text])
    }
    assert not wrong


def test_pasted_text_parses_as_its_clean_form(parser):
    graphs = [written(parse) for parse in parser.parse([*PASTED, *PASTED.values()])]
    assert graphs[: len(PASTED)] == graphs[len(PASTED) :]
    assert all(":polarity -" in graph for graph in graphs[:3])
    assert "(win-01 :ARG0 (we))" in graphs[5]


def test_no_word_is_lost_and_none_is_made_up(parser):
    baker, team, dots = parser.parse(['He met Tom " Baker in Leeds.', "The R&D team met.", "..."])
    assert re.search("Baker|bake-01", written(baker)) or baker.status == "partial"
    assert re.search("r&d|research-01", written(team).lower())
    assert dots.status == "failed"


def test_a_value_is_one_leaf_with_its_whole_meaning(parser):
    (parse,) = parser.parse(["She paid $2.5 million for the house."])
    (leaf,) = [leaf for leaf in parse.derivation.leaves() if leaf.word == "$ 2.5 million"]
    assert (leaf.start, leaf.end) == (2, 5) and parse.derivation.end == len(parse.tokens) == 9
    assert all(part in str(leaf.semantics) for part in ("monetary-quantity", "2500000", "dollar"))
    spans = {concept: parse.alignments[name] for name, _, concept in parse.amr.instances()}
    assert (spans["monetary-quantity"], spans["dollar"], spans["house"]) == ((2, 5), (2, 5), (7, 8))


def test_two_values_of_a_kind_stay_two(parser):
    (parse,) = parser.parse(["He paid $3 in 1984 and she paid $5 in 1990."])
    graph = written(parse)
    assert all(p in graph for p in (money(3), money(5), ":year 1984)", ":year 1990)"))


def test_a_users_entry_wins_over_a_value(tmp_path):
    (path := tmp_path / "own.lex").write_text(
        "7 up :- N[sg] : soda:<e,t>\n5k :- N[sg] : race:<e,t>\n"
    )
    (parser := ccg.load("amr")).add_entries(path)
    (parse,) = parser.parse(["She won the 5k and $5."])
    assert "(race" in written(parse) and money(5) in written(parse)
