import os

import pytest

from ccg.amr.logical_form import head_of
from ccg.amr.proposals import Proposer, WordTable
from ccg.formats.penman import parse_amr
from training.amr.alignment.aligner import align
from training.amr.alignment.gold import read_gold
from training.amr.corpora.word_lists import load_word_table
from training.amr.induction.cleaning import clean

TABLE = WordTable({"safe-01": 3, "say-01": 7, "leave-11": 3}, unused=["unsafe-01"])


def aligned(text, graph):
    golds = [read_gold(example) for example in parse_amr([f"# ::snt {text}", graph], "test")]
    align(golds, Proposer({}, TABLE, []), 4)
    return golds[0]


def by_token(gold):
    found = [[] for _ in gold.sentence.tokens]
    for node, filler in enumerate(gold.fillers):
        found[gold.position(node)].append(head_of(filler))
    return " ".join("+".join(sorted(own)) or "_" for own in found)


@pytest.mark.parametrize(
    ("text", "graph", "expected"),
    [
        ("It is unsafe", "(s / safe-01 :ARG1 (i / it) :polarity -)", "it _ -+safe-01"),
        (
            "We stay unless they go",
            "(s / stay-01 :ARG1 (w / we) :condition (g / go-02 :ARG0 (t / they) :polarity -))",
            "we stay-01 - they go-02",
        ),
        ("He hardly slept", "(s / sleep-01 :ARG0 (h / he) :mod (x / hard))", "he hardly sleep-01"),
        (
            "She is taller than me",
            "(h / have-degree-91 :ARG1 (s / she) :ARG2 (t / tall) :ARG3 (m / more) :ARG4 (i / i))",
            "she _ have-degree-91+more+tall _ i",
        ),
        (
            "Please wash your hands",
            "(w / wash-01 :mode imperative :polite + :ARG0 (y / you) :ARG1 (h / hand :part-of y))",
            "+ imperative+wash-01+you you hand",
        ),
        (
            "Did the man who left call ?",
            "(c / call-01 :polarity (a / amr-unknown) :ARG0 (m / man :ARG0-of (l / leave-11)))",
            "_ _ man _ leave-11 call-01 amr-unknown",
        ),
        (
            "She is in town",
            "(b / be-located-at-91 :ARG1 (s / she) :ARG2 (t / town))",
            "she _ be-located-at-91 town",
        ),
    ],
)
def test_each_construction_has_its_words(text, graph, expected):
    assert by_token(aligned(text, graph)) == expected


def test_a_stem_keeps_the_negation_that_its_graph_has_lost():
    gold = aligned("It is not unsafe", "(s / safe-01 :ARG1 (i / it) :polarity -)")
    assert by_token(gold) == "it _ - -+safe-01"


def test_a_word_with_no_sign_of_negation_learns_none():
    gold = aligned("He smokes", "(s / smoke-02 :ARG0 (h / he) :polarity -)")
    clean([gold], min_count=2)
    assert "-" not in by_token(gold).replace("-02", "")


def test_repeated_words_align_in_order_at_any_depth():
    graph = "(l / leave-11 :ARG0 (b / boy))"
    for n in range(7):
        graph = f"(s{n} / say-01 :ARG0 (b{n} / boy) :ARG1 {graph})"
    gold = aligned("boys said that " * 7 + "boys left", graph)
    assert [gold.position(node) for node in range(16)] == [
        3 * depth + at for depth in range(8) for at in (1, 0)
    ]


def test_pronouns_take_the_edges_that_suit_their_case():
    gold = aligned(
        "The boy told the girl that he really very much loves her",
        "(t / tell-01 :ARG0 (b / boy) :ARG2 (g / girl) :ARG1 (l / love-01 :ARG1 g :ARG0 b))",
    )
    names = list(map(head_of, gold.fillers))
    mentions = {names[n]: names[entity] for n, entity in enumerate(gold.entity) if n != entity}
    assert mentions == {"he": "boy", "she": "girl"}


@pytest.mark.skipif("CCG_DATA" not in os.environ, reason="needs the word lists")
def test_the_word_table_joins_the_lists():
    table = load_word_table()
    assert table.frames["have-degree-91"] == 0b1111110 and "acclimate-01" in table.frames
    assert "unsafe-01" in table.unused and "acclimate-01" not in table.unused
    assert table.related["decision"] == ["decide-01"] and table.place_of("french") == "France"
    assert table.name_type(["Santiago"]) == "city"


@pytest.mark.parametrize("graph", ["(x / xyz)", "(x / xyz :mod x)", "(x / xyz :mod (y / abc))"])
def test_a_graph_that_no_word_spells_still_has_an_anchor(graph):
    assert "xyz" in by_token(aligned("Oh", graph))
