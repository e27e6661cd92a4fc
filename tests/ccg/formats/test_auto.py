import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.categories import parse_category as c
from ccg.derivation import branch, join_fragments, leaf
from ccg.errors import FormatError
from ccg.formats.auto import MAX_DEPTH, format_auto, format_entry, parse_auto, read_auto
from training.syntax.corpora import SAMPLE

CCGBANK_STYLE = (
    r"(<T S[dcl] 1 2> (<T NP 0 1> (<L N NNS NNS Dogs N>) ) (<T S[dcl]\NP 0 2> "
    r"(<L (S[dcl]\NP)/NP VBP VBP like (S[dcl]\NP_8)/NP_9>) (<L NP PRP PRP us NP>) ) ) "
)


def test_steps_get_rule_names_spans_and_heads():
    tree = parse_auto(CCGBANK_STYLE)
    assert [step.rule for step in tree.steps()] == ["lex", "un", "lex", "lex", "fa", "ba"]
    assert (tree.start, tree.end, tree.head) == (0, 3, 1)
    assert [(step.word, step.pos) for step in tree.leaves()][1] == ("like", "VBP")


def test_the_sample_survives_a_round_trip(tmp_path):
    entries = list(read_auto(SAMPLE))
    (tmp_path / "copy.auto").write_text("".join(format_entry(*entry) for entry in entries))
    assert len(entries) > 50
    (tmp_path / "plain.auto").write_text(SAMPLE.read_text().replace("[X]", ""))
    assert list(read_auto(tmp_path / "copy.auto")) == list(read_auto(tmp_path / "plain.auto"))
    assert all(parse_auto(format_auto(tree, verbatim=True)) == tree for _, tree in entries)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("a<>(){}LT\\/=#é🙂", min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_word_stays_a_word(words):
    tree = join_fragments([leaf(c("N"), word, at) for at, word in enumerate(words)])
    line = format_auto(tree)
    assert line.count("(") == line.count(")") == 2 * len(words) - 1
    assert parse_auto(line) == tree


def test_white_space_in_a_word_or_id_cannot_start_a_field_or_line():
    entry = format_entry("a\nb", branch(c("NP"), "un", leaf(c("N"), "x y\nz", 0)))
    assert entry.count("\n") == 2
    assert parse_auto(entry.splitlines()[1]).leaves()[0].word == "x_y_z"


@pytest.mark.parametrize(
    "line",
    [
        "(<L N NN NN dog",
        "(<T NP 0 1> (<L N NN NN dog N>)",
        "(<T NP 0 2> (<L N NN NN dog N>) )",
        "(<T NP 7 1> (<L N NN NN dog N>) )",
        "(<L N/ NN NN dog N>)",
        "(<L N NN NN a N>) (<L N NN NN b N>)",
        ")",
        "(<T NP 0 1> " * (MAX_DEPTH + 1),
    ],
    ids=lambda line: line[:40],
)
def test_a_bad_line_is_located_or_skipped(tmp_path, line):
    path = tmp_path / "bad.auto"
    path.write_text(f"ID=1\n{line}\nID=2\n{CCGBANK_STYLE}\n")
    with pytest.raises(FormatError, match=r"bad\.auto:2: "):
        list(read_auto(path))
    errors = []
    assert [name for name, _ in read_auto(path, errors.append)] == ["2"]
    assert [error.line for error in errors] == [2]


@pytest.mark.parametrize(("field", "word"), [(r"1\/2", "1/2"), (r"\*\*", "**"), (r"a\\/", r"a\/")])
def test_the_penn_treebanks_backslashes_are_not_part_of_a_word(field, word):
    tree = parse_auto(f"(<L N CD CD {field} N>)")
    assert tree.word == parse_auto(format_auto(tree)).word == word
