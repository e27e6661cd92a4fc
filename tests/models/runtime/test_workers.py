import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

import ccg
from ccg.errors import CcgError, FormatError
from models.runtime import workers
from models.runtime.calls import give_way

ROOT = Path(ccg.__file__).parents[1]


class Echo:
    def __call__(self, batch):
        return [(number, os.getpid()) for number, _ in batch]

    def all_or_none(self, batch):
        if batch[0][0] == 41:
            raise MemoryError
        if batch[0][0] == 201:
            os.kill(os.getpid(), signal.SIGKILL)
        return self(batch)


def batches(count):
    for first in range(1, 10 * count, 10):
        yield [(number, "text") for number in range(first, first + 10)]


@pytest.fixture(autouse=True)
def _short_inputs(monkeypatch):
    monkeypatch.setattr(workers, "LOCAL_LINES", 20)
    monkeypatch.setattr(workers, "MIN_LINES", 5)


def test_results_keep_their_order_and_survive_a_failing_or_dead_worker():
    found = sum(workers.in_processes(Echo(), batches(40), 2), [])
    assert [number for number, _ in found] == list(range(1, 401))
    here = [at for at in (0, 45, 99, 205, 399) if found[at][1] == os.getpid()]
    assert here == [0, 45, 205, 399]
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


def test_two_batches_overlap_in_one_process_and_stop_when_nobody_waits():
    class Overlapping(Echo):
        both = threading.Barrier(2)

        def all_or_none(self, batch):
            if batch[0][0] < 21:
                self.both.wait(60)
                return batch
            while True:
                give_way()

    before = threading.active_count()
    results = workers.in_processes(Overlapping(), batches(9), 1)
    assert [next(results), next(results)] == list(batches(2))
    results.close()
    assert threading.active_count() == before


SCRIPT = """
import sys
import ccg
from models.runtime import workers

print("begun")
workers.LOCAL_LINES = workers.MIN_LINES = 0
ccg.streaming.BatchWriter.__call__ = lambda _, batch: batch and 1 / 0  # Only workers parse.
parser = ccg.load("syntax").with_search(decoder="local")
sys.stdout.writelines(parser.parse_stream(sys.stdin, workers=2, format="supertags"))
"""


def test_a_script_with_no_main_guard_streams_through_workers(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    printed = subprocess.run(
        [sys.executable, script],
        input=b"He left.\r\n\nShe stayed.\n",
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
    )
    parser = ccg.load("syntax").with_search(decoder="local")
    expected = ccg.dumps(parser.parse(["He left.", "She stayed."]), "supertags")
    assert (printed.stdout.decode(), printed.stderr) == (f"begun\n{expected}", b"")
    with pytest.raises(CcgError, match="takes lines"):
        parser.parse_stream("in.txt")


KILLED = """
import os, signal
from models.runtime import workers

workers.LOCAL_LINES = workers.MIN_LINES = 0
results = workers.in_processes(Echo(), batches(40), 2)
next(results)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_workers_let_go_of_the_output_when_their_parent_is_killed():
    ended = subprocess.run(
        [sys.executable, "-c", f"from test_workers import Echo, batches{KILLED}"],
        env=os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{Path(__file__).parent}"},
        capture_output=True,  # So this waits for every process that holds the pipes.
        timeout=120,
    )
    assert ended.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("backend", "cores", "host", "device", "expected"),
    [
        ("cpu", 3, 64, 0, 1),
        ("cpu", 8, 64, 0, 8),
        ("cpu", 16, 7, 0, 3),
        ("cpu", 16, 1, 0, 1),
        ("gpu", 2, 12, 12, 2),
        ("gpu", 64, 128, 60, 16),
        ("gpu", 16, 64, 6, 2),
        ("tpu", 64, 128, 60, 1),
    ],
)
def test_the_default_workers_fit_the_machine(monkeypatch, backend, cores, host, device, expected):
    card = SimpleNamespace(memory_stats=lambda: {"bytes_limit": device << 30})
    jax = SimpleNamespace(default_backend=lambda: backend, local_devices=lambda: [card])
    memory = SimpleNamespace(available=host << 30)
    monkeypatch.setattr(workers, "jax", jax)
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: cores)
    monkeypatch.setattr(workers.psutil, "virtual_memory", lambda: memory)
    assert workers.default_workers() == expected
