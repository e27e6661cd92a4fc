import os

import pytest

import ccg
from experiments.pmb import check_tags
from models.runtime.loading import BUNDLED
from training.constructions.suite import facts, score_suite


@pytest.fixture(scope="module")
def parser():
    return ccg.load("syntax")


def test_the_folder_is_small_and_has_a_card():
    folder = BUNDLED / "syntax"
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 10 * 2**20
    assert "CC BY-SA" in (folder / "README.md").read_text()


def test_a_question_gets_ccgbank_categories_and_its_long_range_dependency(parser):
    (parse,) = parser.parse(["What did the committee want to change?"])
    leaves = parse.derivation.leaves()
    assert (parse.status, parse.optimal) == ("complete", True)
    assert leaves[0].category.text == "S[wq]/(S[q]/NP)"
    assert [step.pos for step in leaves[:4]] == ["WP", "VBD", "DT", "NN"]
    change = {d.slot: parse.tokens[d.argument] for d in parse.dependencies if d.predicate == 6}
    assert change == {1: "committee", 2: "What"}
    assert all(map(parser.table.grammar.licenses, parse.derivation.steps()))


TEXTBOOK = {
    "John likes and Mary hates beans.": "likes.2=beans hates.2=beans",
    "John is easy to please.": "please.2=John",
    "Who do you think left?": "left.1=Who",
    "Beans, I like.": "like.2=Beans",
    "She gave Mary a book and John a record.": "gave.3=Mary gave.3=John gave.2=book gave.2=record",
    "Show flats with rent more than $900.": "flats:N",
    "Fruit flies like bananas.": "flies:N like.1=flies",
    "The horse raced past the barn fell.": "raced.1=horse fell.1=horse",
}


@pytest.mark.parametrize("text", TEXTBOOK)
def test_a_textbook_sentence_has_its_textbook_reading(parser, text):
    (parse,) = parser.parse([text])
    assert set(TEXTBOOK[text].split()) <= facts(parse)


def test_it_passes_the_suite_of_constructions(parser):
    scores = score_suite(parser)
    assert scores["passed"] >= 90
    assert min(scores["by_construction"].values()) >= 75


def test_depccg_reads_the_output(parser, tmp_path):
    reader = pytest.importorskip("depccg.tools.reader")
    parses = parser.parse(["Fruit flies like bananas.", "She said (twice) that <b> is bold."])
    (tmp_path / "out.auto").write_text(ccg.dumps(parses, "auto"))
    read = list(reader.read_auto(str(tmp_path / "out.auto")))
    assert [len(entry.tokens) for entry in read] == [len(parse.tokens) for parse in parses]


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="needs CCG_DATA")
def test_it_agrees_with_the_pmb():
    assert check_tags("syntax")["parser_accuracy"] >= 95
