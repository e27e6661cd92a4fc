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


def test_a_measurement_has_its_own_process_and_a_failed_command_is_an_error():
    assert apart(sum, [1, 2])[0] == 3
    with pytest.raises(RuntimeError, match="--bean=1 failed"):
        command(["parse", "--bean=1"])
