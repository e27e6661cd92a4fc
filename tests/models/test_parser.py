"""What every parser offers, tried with the bundled ones."""

import pickle
import tracemalloc

import pytest

import ccg
from ccg.categories import Atom
from ccg.derivation import join_fragments, leaf
from ccg.formats.writers import FORMATS
from ccg.result import Analysis


@pytest.fixture(scope="module", params=["amr", "syntax"])
def parser(request):
    parser = ccg.load(request.param)
    return parser.with_search(decoder="local") if request.param == "syntax" else parser


class Table:
    columns = ("key", "body")


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([None], "input 1 is None"),
        (["", float("nan")], "input 2 is nan"),
        ([b"Bytes."], "must be a string"),
        ([["Some", "tokens"]], "must be a string"),
        ("One text.", r"\(\[text\]\)"),
        (None, r"\(\[text\]\)"),
        (Table(), "the fields are: key, body"),
    ],
)
def test_what_is_not_text_is_named(parser, texts, message):
    with pytest.raises(ccg.CcgError, match=message):
        parser.parse(texts)
    with pytest.raises(ccg.CcgError, match=message):
        list(parser.parse_stream(texts))


def test_a_huge_line_is_refused_without_being_tokenized(parser):
    text = "word " * 1_000_000
    tracemalloc.start()
    [parse] = parser.parse([text])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (parse.status, parse.reason) == ("failed", "more than 100,000 characters")
    assert parse.text == text and peak < len(text)


def test_a_pickled_parse_is_small_and_whole(parser):
    parses = parser.parse(["The boy wants to go.", ""], nbest=2)
    copies = pickle.loads(pickle.dumps(pickle.loads(pickled := pickle.dumps(parses))))
    assert len(pickled) < 20_000
    for name, found in FORMATS.items():
        if found.holds(parser.no_analysis):
            assert ccg.dumps(copies, name) == ccg.dumps(parses, name)


def test_a_deep_derivation_can_be_pickled():
    class Deep(Analysis):
        derivation = join_fragments([leaf(Atom("N", ""), str(at), at) for at in range(2000)])

    assert pickle.loads(pickle.dumps(Deep())).derivation.leaves() == Deep.derivation.leaves()


def test_what_the_caller_knows_reaches_the_search(parser, monkeypatch):
    given = ccg.Input("We met Will.", "a17", [(7, 11, "company")], {1: "N"}, [(0, 2)])
    monkeypatch.setattr(parser, "parse_sentences", lambda sentences, **_: sentences)
    known, plain = parser.parse([given, "Plain."])
    assert (known.id, known.names) == ("a17", ((7, 11, "company"),))
    assert (known.supertags, known.brackets) == ({1: "N"}, ((0, 2),))
    assert not (plain.id or plain.names or plain.supertags or plain.brackets)


def test_saving_expands_the_home_folder(parser, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    parser.save("~/m")
    parser.save("~/m")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert ccg.load("~/m").kind == parser.kind


def test_saving_spares_the_files_of_another_program(parser, tmp_path):
    for name in "model.json", "network.safetensors" if parser.kind == "amr" else "grammar.json":
        (folder := tmp_path / name).mkdir()
        (folder / name).write_text('{"format": "layers-model"}')
        with pytest.raises(ccg.CcgError, match=f"{name} is not part of a ccg model"):
            parser.save(folder)
        assert [path.read_text() for path in folder.iterdir()] == ['{"format": "layers-model"}']
