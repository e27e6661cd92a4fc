"""Documents and tables, through the command and from Python, with the bundled `amr` model."""

import json
import re
import sys
from xml.etree import ElementTree

import numpy as np
import penman
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ccg
import main
from ccg.formats.writers import FORMATS
from ccg.inputs import sentences_of

LEASE = "# Lease\n\nThe tenant agrees:\n1. The tenant pays\n   the rent.\nb) Pets are banned.\n"
LEASE = LEASE.replace("\n", "\r\n")
ROWS = 'key,body\na 1,"It rained.\nWe left."\nk::2,\n007,The cat sleeps.\n'


@pytest.fixture(scope="module")
def parser():
    return ccg.load("amr")


@pytest.fixture
def parse(parser, tmp_path, monkeypatch, capfd):
    """What the command writes, to either output, for a file of this name and content."""
    monkeypatch.setattr(ccg, "load", lambda _: parser)

    def run(name, content, *flags):
        (tmp_path / name).write_bytes(content.encode())
        argv = ["ccg", "parse", "--model=amr", f"--input={tmp_path / name}", "--format=jsonl"]
        monkeypatch.setattr(sys, "argv", [*argv, *flags])
        try:
            main.run()
        except SystemExit:
            return capfd.readouterr().err
        return capfd.readouterr().out

    return run


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_a_documents_sentences_keep_their_places_and_list_numbers(parse, parser):
    found = records(parse("lease.md", LEASE, "--split"))
    assert [record["id"] for record in found] == [1, 2, 3, 4]
    assert [LEASE[slice(*record["span"])] for record in found] == [r["text"] for r in found]
    graphs = penman.loads(parse("lease.md", LEASE, "--split", "--format=penman"))
    marks = [[mark.target for mark in graph.attributes(graph.top, ":li")] for graph in graphs]
    assert marks == [[], [], ["1"], ['"b"']]
    assert [g.metadata["span"] for g in graphs] == ["{}-{}".format(*r["span"]) for r in found]
    streamed = parser.parse_stream(LEASE.splitlines(True), split=True, format="jsonl")
    assert records("".join(streamed)) == found
    assert records(ccg.dumps(parser.parse([LEASE], split=True), "jsonl")) == [
        record | {"id": 1} for record in found
    ]


def test_every_document_has_a_result_with_its_id(parser):
    documents = ["He left. She stayed.", " ", ccg.Input("1. Go home.", id="c")]
    parses = parser.parse(documents, split=True, nbest=2)
    assert [(p.id, p.span, p.status == "failed") for p in parses] == [
        (1, (0, 8), False),
        (1, (9, 20), False),
        (2, (0, 0), True),
        ("c", (3, 11), False),
    ]
    assert [p.amr.metadata for p in parses[2:]] == [
        {"id": "2", "snt": ""},
        {"id": "c", "snt": "Go home."},
    ]
    assert all(p.id == "c" and p.amr.attributes(role=":li") for p in parses[3].alternatives)
    [streamed] = parser.parse_stream(documents[2:], split=True, objects=True)
    assert (streamed.id, streamed.span, streamed.amr) == ("c", (3, 11), parses[3].amr)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Al", "It", "ran", ".", "!", " ", " ", "\n", "1. "])), st.data())
def test_a_known_name_stays_whole_and_in_place_when_its_document_is_split(pieces, data):
    text = "".join(pieces)
    words = [match.span() for match in re.finditer("[A-Za-z]+", text)]
    firsts = data.draw(st.sets(st.sampled_from(range(len(words) - 1)))) if words[1:] else ()
    names = [(words[first][0], words[first + 1][1], "thing") for first in sorted(firsts)]
    sentences = sentences_of(ccg.Input(text, names=names))
    assert all(text.startswith(sentence.text, sentence.start) for sentence in sentences)
    found = [s.text[start:end] for s in sentences for start, end, _ in s.names]
    assert found == [text[start:end] for start, end, _ in names]


@pytest.mark.parametrize("split", [[], ["--split"]])
def test_every_row_has_a_result_with_its_id_in_every_format(parse, parser, split):
    def written(name):
        flags = "--text_field=body", "--id_field=key", f"--format={name}", *split
        return parse("rows.csv", ROWS, *flags)

    ids = ["a 1"] * len(split) + ["a 1", "k::2", "007"]
    assert [record["id"] for record in records(written("jsonl"))] == ids
    assert [g.metadata["id"].replace("∶", ":") for g in penman.loads(written("penman"))] == ids
    assert [tree.get("input") for tree in ElementTree.fromstring(written("xml").encode())] == ids
    assert re.findall(r"^ID=(\S+)", written("auto"), re.M) == [i.replace(" ", "_") for i in ids]
    for name in "lf", "supertags":
        assert [line.split("\t")[0] for line in written(name).splitlines()] == ids
    for name in "text", "latex", "trace":
        assert re.findall(r"^[#%] (.*?) \((?:compl|part|fail)", written(name), re.M) == ids
    assert re.findall(r"<b>(.*?)\.", written("html")) == ids


def test_ids_of_any_type_are_written():
    parses = [ccg.Parse(ccg.Input("Hi", id).tokenize(), "failed") for id in (np.int64(0), ..., "")]
    assert [record["id"] for record in records(ccg.dumps(parses, "jsonl"))] == [0, "Ellipsis", ""]
    assert re.findall('id="(.*)"', ccg.dumps(parses, "deps")) == ["0", "Ellipsis", "_"]
    assert FORMATS["supertags"].write(parses[0], 5).startswith("0\t")


def test_rows_as_spreadsheets_and_programs_save_them(parse):
    flags = "--text_field=body", "--id_field=key"
    clean = parse("rows.csv", ROWS, *flags)
    saved = "\ufeff" + ROWS.replace(",", ";").replace("\n", "\r\n")
    lines = "".join(json.dumps({"key": r["id"], "body": r["text"]}) + "\n" for r in records(clean))
    assert parse("saved.csv", saved, *flags) == parse("rows.jsonl", lines, *flags) == clean
    for name, content in ("rows.csv", ROWS), ("rows.jsonl", lines):
        assert "--text_field; the fields are 'key', 'body'" in parse(name, content)
