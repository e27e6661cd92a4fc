import gzip
import unicodedata

import pytest

from ccg.errors import FormatError
from ccg.formats.penman import MAX_DEPTH, read_amr

CLEAN = """\
# A header with no graph

# ::id one ::date 2012-06-07T17:06:07 ::preferred
# ::snt Zoë O'Neil calls std::sort ::twice
(c / call-01
    :ARG0 (p / person :wiki -
        :name (n / name :op1 "Zoë" :op2 "O'Neil"))
    :ARG1 (t / thing :value "(a):/~#" :consist-of (i / i :mod 1 :poss t)))

# ::tok well @-@ known
(k / know-01~e.2 :degree~e.0 (w / well))
"""


def read(tmp_path, data, name="corpus.amr", **options):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_amr(tmp_path / name, **options)


def test_the_oddities_of_real_corpora(tmp_path):
    first, second = read(tmp_path, CLEAN)
    assert (first.id, first.line, first.tokens) == ("one", 5, None)
    assert first.text == "Zoë O'Neil calls std::sort ::twice"
    assert first.tree.metadata["preferred"] == ""
    expected = [("t", ":consist-of", "i"), ("i", ":mod", "1"), ("t", ":value", '"(a):/~#"')]
    assert {*expected, ("i", ":instance", "i"), ("p", ":wiki", "-")} <= {*first.graph.triples}
    assert (second.id, second.text) == ("11", "well - known")
    assert second.tree.node == ("k", [("/", "know-01"), (":degree", ("w", [("/", "well")]))])
    assert not read(tmp_path, CLEAN, wiki=False)[0].graph.attributes(role=":wiki")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("    ", "\xa0\xa0").replace(" / ", "\xa0/\xa0"),
        lambda text: text.replace('"O\'Neil"', "“O’Neil”"),
        lambda text: text.replace("call-01\n", "call-01  # a remark )\n  # another\n"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_files_as_people_save_them(tmp_path, change):
    def content(examples):
        return [(unicodedata.normalize("NFC", e.text), e.graph.triples) for e in examples]

    clean = content(read(tmp_path, CLEAN))
    assert content(read(tmp_path, change(CLEAN))) == clean
    assert content(read(tmp_path, gzip.compress(change(CLEAN).encode()), "c.gz")) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a / b)\n\n(c / d\n  :mod (e", ":3: the file ends inside"),
        ("(a / b)\n\n# ::id 2\n# ::snt Cut", ":3: this sentence has no graph"),
        ("# ::snt A\n\n# ::snt B\n(a / b)", ":1: this sentence has no graph"),
        ("# ::snt A\n(a / b\n\n# ::snt B\n(c / d)", ":2: this graph lacks a closing"),
        ("(a / b))", ":1: the graph has ended"),
        ("(a / b)\n  :mod (c / d))", ":2: expected a PENMAN graph"),
        ('(a / b\n  :op1 "Zo)', ":2: a string lacks"),
        ("\n(a / b\n  c d)", ":3: malformed graph"),
        ("(a / b :mod (a / c))", "a is defined twice"),
        ("(a / b :mod)", "nothing follows :mod"),
        ("(a :mod (b / c))", "a has no concept"),
        ("Just a sentence.", ":1: expected a PENMAN graph"),
        ("# Nothing\n", "no PENMAN graph"),
        ("(a / b :mod " * 10**5, f"more than {MAX_DEPTH} deep"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_file_and_line(tmp_path, text, message):
    with pytest.raises(FormatError, match=f"corpus.amr.*{message}"):
        read(tmp_path, text)


def test_a_graph_at_the_depth_limit_is_read(tmp_path):
    text = " :mod ".join(f"(v{at} / c" for at in range(MAX_DEPTH)) + ")" * MAX_DEPTH
    assert len(read(tmp_path, text)[0].graph.instances()) == MAX_DEPTH


def test_the_habits_of_isis_own_examples(tmp_path):
    (tmp_path / "a.amr").write_text(
        "# ::snt At 4:30.\n# ::snt At half past four.\n(d / date-entity ; was (d / day\n"
        '  :time 4:30 :mod "a ; b" :value ;) ; done\n'
    )
    [example] = read_amr(tmp_path / "a.amr")
    assert example.text == "At half past four."
    assert [value for _, _, value in example.graph.attributes()] == ['"4:30"', '"a ; b"', ";"]
