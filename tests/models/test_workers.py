import multiprocessing
import os
import signal

import pytest

from ccg.errors import FormatError
from models import workers


class Echo:
    def __call__(self, batch):
        return [(number, os.getpid()) for number, _ in batch]


def batches(count):
    for first in range(1, 10 * count, 10):
        yield [(number, "text") for number in range(first, first + 10)]


@pytest.fixture(autouse=True)
def _short_inputs(monkeypatch):
    monkeypatch.setattr(workers, "LOCAL_LINES", 20)
    monkeypatch.setattr(workers, "MIN_LINES", 5)


def test_results_keep_their_order_and_survive_a_dead_worker():
    found = []
    for results in workers.in_processes(Echo(), batches(40), 2):
        found += results
        if len(found) == 100:
            os.kill(found[-1][1], signal.SIGKILL)
    assert [number for number, _ in found] == list(range(1, 401))
    assert [found[at][1] == os.getpid() for at in (0, 99, -1)] == [True, False, True]
    assert not multiprocessing.active_children()


def test_the_lines_before_an_unreadable_one_are_answered():
    def damaged():
        yield from batches(5)
        raise FormatError("not UTF-8", "in.txt", 51)

    found = []
    with pytest.raises(FormatError, match="in.txt:51"):
        for results in workers.in_processes(Echo(), damaged(), 2):
            found += results
    assert len(found) == 50
