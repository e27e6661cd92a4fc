import itertools
import re

import pytest

import ccg
from ccg.formats.penman import format_graph


@pytest.fixture(scope="module")
def parser():
    return ccg.load("amr")


def graph(parse):
    return " ".join(format_graph(parse.analysis.amr_tree).split())


def marked(text, name, *kind):
    return ccg.Input(text, names=[(text.index(name), text.index(name) + len(name), *kind)])


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("We met Will Power.", "Will Power", "Will Power"),
        ("She works at the boring company now.", "the boring company", "the boring company"),
        ("They sued 3 Day Blinds Inc. last year.", "3 Day Blinds Inc", "3 Day Blinds Inc."),
        ("He paid $5 to Yahoo! Japan Air.", "Yahoo! Japan", "Yahoo! Japan"),
        ("Mr. John Smith Holdings left.", "Smith Holdings", "Smith Holdings"),
    ],
)
def test_a_known_name_is_one_entity_of_its_type(parser, text, name, words):
    (parse,) = parser.parse([marked(text, name, "company")], nbest=3)
    parts = " ".join(f':op{n} "{word}"' for n, word in enumerate(words.split(), 1))
    for one in parse, *parse.alternatives:
        assert re.search(rf"/ company [^(]*\(n\d? / name {re.escape(parts)}\)", graph(one))


def test_a_model_with_a_teacher_takes_names_too(sample_run):
    inputs = [marked("The boy sees will power.", "will power", *kind) for kind in ([], ["ship"])]
    untyped, typed = map(graph, ccg.load(sample_run[0]).parse(inputs))
    assert ':op1 "will" :op2 "power"' in untyped and "/ ship :name" in typed


@pytest.mark.parametrize(
    ("known", "reason"),
    [
        ({"names": [(8, 11)]}, "inside a word"),
        ({"names": [(7, 99)]}, "no word"),
        ({"names": [(7, 17), (12, 17)]}, "overlaps"),
        ({"names": [(7, 17, "a (b")]}, "a concept"),
        ({"names": [("a", "b")]}, "(start, end)"),
        ({"brackets": [(0, 2)]}, "not supertags or brackets"),
    ],
)
def test_a_constraint_that_cannot_be_met_fails_that_sentence_alone(parser, known, reason):
    bad, good = parser.parse([ccg.Input("We met Will Power.", **known), "We left."])
    assert (bad.status, good.status) == ("failed", "complete") and reason in bad.reason


def test_added_names_respect_capitals(tmp_path):
    entry = (
        "{0} :- N[sg] : (lambda $0:e (and:<t*,t> ({1}:<e,t> $0) (c_name:<e,<e,t>> $0 "
        "(a:<id,<<e,t>,e>> na:id (lambda $1:e (and:<t*,t> (name:<e,t> $1) "
        "(c_ops:<e,<txt,t>> $1 {0}:txt)))))))\n"
    )
    (path := tmp_path / "names.lex").write_text(
        entry.format("US", "country") + entry.format("Apple", "company")
    )
    parser = ccg.load("amr")
    parser.add_entries(path)
    texts = "They told us a story.", "She ate an apple.", "Apple left the US.", "I like APPLE."
    found = [{*re.findall("country|company", graph(parse))} for parse in parser.parse(texts)]
    assert found == [set(), set(), {"country", "company"}, {"company"}]


def test_an_nbest_list_varies_referents_roles_and_types(parser):
    text = "John told Bill that he left Zorbia with a knife."
    (best,), (parse,) = parser.parse([text]), parser.parse([text], nbest=40)
    every = [parse, *parse.alternatives]
    assert graph(parse) == graph(best) and len({*map(graph, every)}) == len(every) == 40
    assert all(a.score >= b.score for a, b in itertools.pairwise(every) if not b.reason)
    rows = [row for one in every for row in one.arguments() if row["predicate_text"] == "left"]
    assert {"John", "Bill"} <= {row["argument_text"] for row in rows}
    assert len({row["role"] for row in rows if row["argument"] == "knife"}) > 1
    assert len({row["argument"] for row in rows if row["argument_text"] == "Zorbia"}) > 1


@pytest.mark.parametrize(
    ("text", "verb", "phrases"),
    [
        (
            "The old farmer and his wife sold the cow.",
            "sold",
            {"The old farmer and his wife", "the cow"},
        ),
        (
            "Mary gave the red book to her little brother.",
            "gave",
            {"Mary", "the red book", "her little brother"},
        ),
        ("Anna said that the new teacher left.", "said", {"Anna", "the new teacher left"}),
        (
            "A group of students from Paris paid $2.5 million.",
            "paid",
            {"A group of students from Paris", "$2.5 million"},
        ),
    ],
)
def test_an_argument_is_its_whole_phrase(parser, text, verb, phrases):
    document = f"It rained. {text}"
    _, parse = parser.parse([document], split=True)
    rows = [row for row in parse.arguments() if row["predicate_text"] == verb]
    assert {row["argument_text"] for row in rows} == phrases
    assert {document[row["argument_start"] : row["argument_end"]] for row in rows} == phrases


def test_a_node_has_all_its_mentions(parser):
    (parse,) = parser.parse(["After 3 days the boy said that he lost his hat."])
    (boy,) = [variable for variable, _, concept in parse.amr.instances() if concept == "boy"]
    assert [parse.text[start:end] for start, end in parse.mentions[boy]] == ["boy", "he", "his"]
    assert parse.text[slice(*parse.phrases[boy])] == "the boy"


def test_a_list_item_has_its_number(parser):
    parses = parser.parse(
        ["The tenant agrees:\n1. The tenant pays.\n2. Pets are banned."], split=True
    )
    assert [re.findall(r":li (\d)", graph(parse)) for parse in parses] == [[], ["1"], ["2"]]
