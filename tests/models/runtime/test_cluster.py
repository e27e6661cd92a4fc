import json
import os
import signal
from pathlib import Path

import pytest

import ccg
from ccg.streaming import BatchWriter
from models.runtime import cluster

ray = pytest.importorskip("ray")

TEXTS = [f"Anna bought {count} books." for count in range(2, 62)]


def test_a_dataset_is_whole_and_in_order_after_a_worker_is_killed(
    sample_run, tmp_path, monkeypatch
):
    class Doomed(BatchWriter):
        def __call__(self, batch):
            if 40 in dict(batch) and not (mark := tmp_path / "killed").exists():
                mark.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return BatchWriter.__call__(self, batch)

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("PYTHONPATH", str(Path(ccg.__file__).parents[1]))
    monkeypatch.setattr("models.parser.BatchWriter", Doomed)
    monkeypatch.setattr(cluster, "BLOCK_LINES", 10)
    parser = ccg.load(sample_run[0] / "teacher")
    rows = [{"line": number, "text": text} for number, text in enumerate(TEXTS, 1)]
    ray.init("local", num_cpus=2, include_dashboard=False)
    try:
        dataset = ray.data.from_items(rows[::-1], override_num_blocks=6)
        found = parser.parse_dataset(dataset, format="jsonl").take_all()
    finally:
        ray.shutdown()
    assert (tmp_path / "killed").exists()
    assert "".join(row["output"] for row in found) == ccg.dumps(parser.parse(TEXTS), "jsonl")


@pytest.mark.usefixtures("sample_run")
def test_the_command_writes_the_same_on_a_cluster(user):
    command = "ccg", "parse", "--model=runs/sample/teacher", "--format=jsonl"
    text = "\n\n".join(TEXTS)
    output, _ = user.run(*command, "--ray=local", input=text)
    assert output == user.run(*command, input=text)[0]
    assert [json.loads(line)["id"] for line in output.splitlines()] == list(range(1, 120, 2))
