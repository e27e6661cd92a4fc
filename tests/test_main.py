"""The command's results and errors, with real models."""

import gzip
import json
import shutil
import sys
import unicodedata
from xml.etree import ElementTree

import penman
import pytest
import smatch
from hypothesis import given, settings
from hypothesis import strategies as st

import ccg
import main
from ccg.formats.auto import parse_entries
from ccg.formats.writers import FORMATS
from ccg.terms import parse_term

CLEAN = 'Zoë doesn\'t like the cat.\nThe boy said "go".\n'


@pytest.fixture(scope="module")
def models(sample_run):
    return {"amr": sample_run[0], "syntax": "syntax"}


@pytest.fixture(scope="module")
def parsers(models):
    return {kind: ccg.load(model) for kind, model in models.items()}


@pytest.fixture
def command(parsers, tmp_path, monkeypatch, capfd):
    """Runs a command line in a new folder, and gives its exit status and its two outputs."""
    load = ccg.load
    monkeypatch.setattr(ccg, "load", lambda name: parsers.get(str(name)) or load(name))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text(CLEAN, encoding="utf-8")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["ccg", *line.split()])
        try:
            main.run()
        except SystemExit as stop:
            return stop.code, *capfd.readouterr()
        return 0, *capfd.readouterr()

    return run


@pytest.mark.parametrize("kind", ["amr", "syntax"])
def test_text_as_people_save_it(command, tmp_path, kind):
    def results(name):
        status, output, _ = command(f"parse --model={kind} --format=jsonl --input={name}")
        records = map(json.loads, output.splitlines())
        return status, [(r["tokens"], r["status"], r.get("amr") or r["auto"]) for r in records]

    messy = CLEAN.replace("'", "’").replace('"go"', "“go”").replace(" the ", "\t the\xa0")
    messy = "\ufeff" + unicodedata.normalize("NFD", messy).replace("\n", "\r\n \r\n").strip()
    (tmp_path / "messy.txt.gz").write_bytes(gzip.compress(messy.encode()))
    assert results("messy.txt.gz") == results("in.txt")
    assert len(results("in.txt")[1]) == 2


@pytest.mark.parametrize("kind", ["amr", "syntax"])
def test_a_long_line_fails_and_the_rest_go_on(command, tmp_path, kind):
    (tmp_path / "in.txt").write_text("word " * 251 + "\nThe cat sleeps.")
    assert command(f"parse --model={kind} --format=jsonl --input=in.txt --output=out.gz")[0] == 0
    first, second = map(
        json.loads, gzip.decompress((tmp_path / "out.gz").read_bytes()).splitlines()
    )
    assert (first["status"], first["reason"]) == ("failed", "more than 250 tokens")
    assert (second["id"], second["status"]) == (2, "complete")


def test_a_failed_run_keeps_the_old_output_and_its_own_finished_part(command, tmp_path):
    (tmp_path / "cut.txt").write_bytes(b"The cat sleeps.\nZo\xeb left.")
    status, _, errors = command("parse --model=syntax --input=cut.txt --output=in.txt")
    assert status == 1 and "cut.txt:2" in errors and "in.txt.partial" in errors
    assert (tmp_path / "in.txt").read_text(encoding="utf-8") == CLEAN
    assert "sleeps" in (tmp_path / "in.txt.partial").read_text()


def test_saved_predictions_score_as_the_model_does(command, parsers, tmp_path):
    gold = "# ::snt The cat sleeps.\n(s / sleep-01 :ARG0 (c / cat :mod (b / black)))\n"
    (tmp_path / "gold.amr").write_text(gold)
    (tmp_path / "a.amr").write_text(ccg.dumps(parses := parsers["amr"].parse(["The cat sleeps."])))
    scores = json.loads(command("evaluate --input=gold.amr --model=amr")[1])
    assert json.loads(command("evaluate --input=gold.amr --predictions=a.amr")[1]) == scores
    assert 0 < ccg.smatch(parses, [gold])["smatch"] == scores["smatch"] < 100
    assert "is also the input" in command("evaluate --predictions=gold.amr,a.amr --output=a.amr")[2]


def test_traces_and_the_lexicon(command):
    assert "SHIFT" in command("parse --model=amr --format=trace --input=in.txt")[1]
    assert "[0, 1)" in command("parse --model=syntax --format=trace --input=in.txt")[1]
    assert "\ncat :- N" in command("lexicon --model=amr")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("parse --model=amr --input=latin.txt", "latin.txt:1: this is not UTF-8"),
        ("parse --model=amr --input=absent.txt --output=in.txt", "absent.txt: cannot read"),
        ("parse --model=amr --input=in.txt --output=link.txt", "link.txt is also the input"),
        ("parse --model=amr --input=in.txt --output=no/such/out", "cannot write"),
        ("parse --model=amr --input=in.txt --format=deps --output=latin.txt", "no format 'deps'"),
        ("parse --model=amr --input=in.txt --lexicon=in.txt", "in.txt:1: an entry is written"),
        ("parse --model=amr --decoder=local", "only syntax models"),
        ("parse --model=syntax --decoder=best --input=in.txt", "best"),
        ("parse --model=amr --bean=2", "did you mean --beam"),
        ("parse --model=absent", "there is no model folder absent; the bundled models are"),
        ("parse --model=.", "not a model folder"),
        ("parse --model=damaged", "is damaged: network.safetensors"),
        ("evaluate --model=amr --input=in.txt", "in.txt:1: expected a PENMAN graph"),
        ("evaluate --model=syntax --input=in.txt", "in.txt:1: "),
        ("convert --input=in.txt", "in.txt:1: "),
        ("convert --input=absent.conllu --output=in.txt", "absent.conllu: cannot read"),
        ("--config=configs/sr_amr.py --config.sead=1", "did you mean seed"),
        ("--config=configs/sr_amr.py:litle_prince", "little_prince"),
        ("--config=configs/sr_amr.py --config.corpus=in.txt", "in.txt:1: expected a PENMAN graph"),
        ("--config=configs/sr_amr.py --workdir=.", "not a work directory"),
        ("sweep --config=configs/sr_amr.py --grid=seed=1,x", "bad config override"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(command, models, tmp_path, line, message):
    (tmp_path / "latin.txt").write_bytes(b"Zo\xeb left.")
    (tmp_path / "link.txt").symlink_to("in.txt")
    if "damaged" in line:
        shutil.copytree(models["amr"], tmp_path / "damaged")
        (tmp_path / "damaged" / "network.safetensors").write_bytes(b"")
    status, output, errors = command(line)
    assert status in (1, 2) and output == ""
    assert errors.startswith("error: ") and errors.count("\n") == 1 and message in errors
    assert (tmp_path / "in.txt").read_text(encoding="utf-8") == CLEAN
    assert (tmp_path / "latin.txt").read_bytes() == b"Zo\xeb left."


WORDS = st.sampled_from(["the", "cat", "Anna", "saw", "and", "not", "12", *',."\\():/~#<&'])
PIECES = WORDS | st.text(st.characters(codec="utf-8"), max_size=4).map(str.capitalize)


@pytest.mark.parametrize("kind", ["amr", "syntax"])
@settings(max_examples=12, derandomize=True, deadline=None)
@given(texts=st.lists(st.lists(PIECES, max_size=6).map(" ".join), min_size=8, max_size=8))
def test_any_text_has_one_result_in_every_format(parsers, kind, texts):
    parses = parsers[kind].parse(texts, nbest=2)
    assert [parse.text for parse in parses] == texts
    count = sum(1 + len(parse.alternatives) for parse in parses)
    formats = [name for name, found in FORMATS.items() if found.holds(parses[0].analysis)]
    written = {name: ccg.dumps(parses, name) for name in formats}
    assert [json.loads(line)["text"] for line in written["jsonl"].splitlines()] == texts
    assert len(list(parse_entries(written["auto"].splitlines()))) == count
    assert len(ElementTree.fromstring(written["xml"].encode())) == count
    assert len(ElementTree.fromstring(written["html"]).findall(".//section")) == count
    assert len(written["supertags"].splitlines()) == count
    if kind == "amr":
        assert len(graphs := penman.loads(written["penman"])) == count
        for graph in graphs:
            read = smatch.amr.AMR.parse_AMR_line(
                penman.encode(penman.Graph(graph.triples), indent=None)
            )
            assert len(read.nodes) == len(graph.instances())
        forms = [parse_term(line.split("\t")[-1]) for line in written["lf"].splitlines()]
        assert len(forms) == count and forms[0] == parses[0].logical_form
        found = [parse for parse in parses if parse.status != "failed"]
        assert all(parse.offsets.keys() == parse.amr.variables() for parse in found)
