import itertools
import json
import threading

import pytest

from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError, FormatError
from ccg.result import Analysis, Parse
from ccg.streaming import BATCH_LINES, parse_stream


class ToyParser:
    kind, no_analysis = "syntax", Analysis()

    def parse(self, sentences, *, beam, nbest, tokenized):
        if beam == 13:
            raise CcgError("unlucky beam")
        return [Parse(tokenize(text), "complete", 1 / (text != "bomb")) for text in sentences]


def results(lines, **options):
    for piece in parse_stream(ToyParser(), lines, format="jsonl", **options):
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


def test_the_lines_before_an_unreadable_one_are_answered():
    def damaged():
        yield "fine"
        raise FormatError("not UTF-8", "in.txt", 2)

    stream = results(damaged())
    assert next(stream)["text"] == "fine"
    with pytest.raises(FormatError, match="in.txt:2"):
        next(stream)


def test_no_input_gives_a_whole_empty_document():
    assert "".join(parse_stream(ToyParser(), [], format="xml")).endswith("<candc>\n</candc>\n")
