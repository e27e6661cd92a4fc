import math

import pytest

from experiments.benchmark import measurements, parts, stages
from experiments.benchmark.measurements import Setting
from experiments.benchmark.processes import Run, apart, command


def test_every_stage_names_a_function():
    places = [p for table in (stages.PARSING, stages.TRAINING) for ps in table.values() for p in ps]
    assert all(callable(getattr(owner, name)) for owner, name in places)


def test_the_stages_of_a_parse_add_up(sample_run):
    shares = measurements.breakdown(Setting(str(sample_run[0])), ["The boy wants to go."] * 2)
    assert {"tokens", "network", "search", "stage two", "writing"} <= shares.keys()
    assert sum(shares.values()) == pytest.approx(100) and min(shares.values()) >= 0


@pytest.mark.parametrize("seconds", [math.inf, 0.1])
def test_the_python_call_parses_no_sentence_twice(monkeypatch, seconds):
    seen, texts = [], [f"Sentence {number}." for number in range(3000)]
    monkeypatch.setattr(measurements, "_writer", lambda _: seen.extend)
    found = measurements.python_call(Setting("amr"), texts, seconds)
    assert seen == texts[: found["Sentences"]] and len(seen) > 2900


def test_the_headline_compares_both_commits_and_bart_on_the_same_sentences(monkeypatch, tmp_path):
    given = []

    def run(arguments, lines, checkout):
        given.append(lines)
        return Run(4.0 if checkout else 2.0, 3.0, 100.0, [b"# ::id 1"], [])

    monkeypatch.setattr(parts, "command", run)
    monkeypatch.setattr(parts, "_installed", lambda _: True)
    monkeypatch.setattr(parts, "apart", lambda *_: ({"A second": 0.5}, 0))
    texts = [f"Sentence {number}." for number in range(30)]
    benchmark = parts.Benchmark({"amr": Setting("amr")}, texts, 20, 1, [], [], against=tmp_path)
    [(_, rows)] = benchmark.headline()
    assert given == [texts[:20]] * 2
    assert [rows["amr"][c] for c in ("A second", "Times that", "Times BART")] == [10, 2, 20]


def test_a_measurement_has_its_own_process_and_a_failed_command_is_an_error():
    assert apart(sum, [1, 2])[0] == 3
    with pytest.raises(RuntimeError, match="--bean=1 failed"):
        command(["parse", "--bean=1"])
