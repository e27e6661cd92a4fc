"""What every parser offers, tried with the bundled ones."""

import os
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import jax
import pytest

import ccg
from ccg.categories import Atom
from ccg.derivation import join_fragments, leaf
from ccg.formats.writers import FORMATS
from ccg.result import Analysis
from training.syntax.corpora import load_corpus

TEXTS = [" ".join(example.tokens) for example in load_corpus("sample").train]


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


@pytest.mark.parametrize("model", ["amr", "syntax"])
def test_eight_threads_get_the_results_of_one(model):
    parser = ccg.load(model)  # A new one, so that the threads also fill its caches together.
    calls = [TEXTS[at : at + size] for at in range(0, 48, 4) for size in (1, 3)] + [TEXTS * 4] * 2

    def parse(texts):
        return ccg.dumps(parser.parse(texts), "jsonl")

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(parse, calls[::-1]))
    assert together == [*map(parse, calls[::-1])]


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="compiling every shape takes a minute")
@pytest.mark.parametrize("model", ["amr", "syntax"])
def test_nothing_compiles_after_the_warm_up(model):
    parser, rng, events = ccg.load(model), random.Random(0), []
    parser.warm_up()
    jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))
    words = " ".join(TEXTS).split()
    for count in 1, 2, 5, 11, 37, 150:
        for longest in (), (40,), (70,), (60, 60, 100):
            long = [" ".join(words[:length]) for length in longest]
            parser.parse(rng.choices(TEXTS, k=count) + long)
    assert not [name for name in events if "compile" in name]
