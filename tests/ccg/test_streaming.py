import itertools
import json
import sqlite3
import threading
import time

import pytest

from ccg import streaming
from ccg.errors import CcgError, FormatError
from ccg.result import Analysis, Parse
from ccg.streaming import BATCH_LINES, BatchWriter, numbered, parse_stream, read_ahead, read_here


class ToyParser:
    no_analysis = Analysis()

    def parse(self, sentences, *, beam, nbest, tokenized):
        if beam == 13:
            raise CcgError("unlucky beam")
        return [Parse(s.tokenize(), "complete", 1 / (s.text != "bomb")) for s in sentences]


def stream(lines, read=read_ahead, **options):
    return parse_stream(BatchWriter(ToyParser(), **options), read(numbered(lines)))


def results(lines, read=read_ahead, **options):
    for piece in stream(lines, read, format="jsonl", **options):
        yield from map(json.loads, piece.splitlines())


def test_one_bad_sentence_does_not_end_the_batch(capsys):
    found = list(results(["a", "", " \t", "bomb", "b"]))
    statuses = [(record["id"], record["status"]) for record in found]
    assert statuses == [(1, "complete"), (4, "failed"), (5, "complete")]
    assert "ZeroDivisionError" in found[1]["reason"]
    assert "sentence 4" in capsys.readouterr().err
    with pytest.raises(CcgError, match="unlucky"):
        list(results(["a"], beam=13))


def test_a_line_is_answered_before_the_next_is_typed():
    answered = threading.Event()

    def typing():
        yield "first"
        yield "second" if answered.wait(60) else "gave up waiting"

    stream = results(typing())
    assert next(stream)["text"] == "first"
    answered.set()
    assert next(stream)["text"] == "second"


def test_reading_stays_a_bounded_way_ahead():
    read = itertools.count()
    stream = results(str(next(read)) for _ in itertools.count())
    for number, record in zip(range(5 * BATCH_LINES), stream, strict=False):
        assert record["text"] == str(number)
    assert next(read) <= 7 * BATCH_LINES + 1


def test_a_closed_stream_leaves_no_thread():
    before = set(threading.enumerate())
    endless = stream(itertools.repeat("word"))
    next(endless)
    (reader,) = set(threading.enumerate()) - before
    endless.close()
    reader.join(60)
    assert not reader.is_alive()


def test_a_database_cursor_gives_parse_objects():
    cursor = sqlite3.connect(":memory:").execute("VALUES ('He left.'), ('bomb')")
    parses = list(stream((text for (text,) in cursor), read_here, objects=True))
    assert [(p.text, p.status) for p in parses] == [("He left.", "complete"), ("bomb", "failed")]


def test_a_line_that_was_slow_to_come_is_answered_at_once(monkeypatch):
    def typing():
        time.sleep(0.002)
        yield "first"
        raise AssertionError("the next line was asked for")

    monkeypatch.setattr(streaming, "SLOW_SECONDS", 0.001)
    assert list(itertools.islice(read_here(numbered(typing())), 2))[1] is None


@pytest.mark.parametrize("read", [read_ahead, read_here])
def test_the_lines_before_an_unreadable_one_are_answered(read):
    def damaged():
        yield "fine"
        raise FormatError("not UTF-8", "in.txt", 2)

    stream = results(damaged(), read)
    assert next(stream)["text"] == "fine"
    with pytest.raises(FormatError, match="in.txt:2"):
        next(stream)


def test_no_input_gives_a_whole_empty_document():
    assert "".join(stream([], format="xml")).endswith("<candc>\n</candc>\n")
