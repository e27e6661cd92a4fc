import math

import pytest

from experiments import measurements, stages
from experiments.benchmark import apart, command
from experiments.measurements import Setting


def test_every_stage_names_a_function():
    places = [p for table in (stages.PARSING, stages.TRAINING) for ps in table.values() for p in ps]
    assert all(callable(getattr(owner, name)) for owner, name in places)


def test_the_stages_of_a_parse_add_up(sample_run):
    shares = measurements.breakdown(Setting(str(sample_run[0])), ["The boy wants to go."])
    assert {"tokens", "network", "search", "stage two", "writing"} <= shares.keys()
    assert sum(shares.values()) == pytest.approx(100) and min(shares.values()) >= 0


@pytest.mark.parametrize("seconds", [math.inf, 0.1])
def test_the_python_call_is_timed_with_or_without_a_limit(monkeypatch, seconds):
    calls = []
    monkeypatch.setattr(measurements, "_writer", lambda _: lambda texts: calls.append(len(texts)))
    found = measurements.python_call(Setting("amr"), ["A sentence."] * 300, 150, seconds)
    assert found["many"] == 150 and {*calls} == {1, 100, 150}


def test_a_measurement_has_its_own_process_and_a_failed_command_is_an_error():
    assert apart(sum, [1, 2])[0] == 3
    with pytest.raises(RuntimeError, match="--bean=1 failed"):
        command(["parse", "--bean=1"])
