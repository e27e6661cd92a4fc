"""The installed command, in its own process."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_the_distribution_claims_only_its_own_name(user):
    names = {path.name for path in user.site.iterdir() if path.suffix != ".dist-info"}
    assert names == {"ccg", "bin"}
    output, _ = user.run("python", "-c", "import ccg; print(ccg.__file__)")
    assert Path(output.strip()).is_relative_to(user.site)


def test_help_imports_no_framework():
    command = [sys.executable, "-X", "importtime", Path(__file__).parents[1] / "main.py", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "evaluate" in result.stdout and "ccg.cli.command" in imported
    assert not imported & {"jax", "numpy", "numba"}


def test_the_bare_config_trains_on_the_sample_and_says_so(sample_run):
    folder, output, errors = sample_run
    assert json.loads(output) == json.loads((folder / "metrics.json").read_text())
    assert json.loads(output)["dev"]["smatch"] > 80
    assert "embedded sample" in errors and "configs/sr_amr.py:little_prince" in errors


def test_a_killed_run_resumes_to_the_same_model(user, sample_run):
    command = "ccg", "--config=configs/sr_amr.py", "--workdir=runs/killed"
    for moment in "teacher: epoch 2/", "shift_reduce: epoch 3/":  # A checkpoint is being written.
        with user.start(*command) as process:
            assert any(line.startswith(moment) for line in process.stderr)
            process.kill()
    output, errors = user.run(*command)
    assert "shift_reduce: resuming" in errors and output == sample_run[1]
    manifests = [
        (user.folder / "runs" / run / "model.json").read_text() for run in ("sample", "killed")
    ]
    assert manifests[0] == manifests[1]  # They hold the hash of every weight.


@pytest.mark.usefixtures("sample_run")
def test_a_typed_line_is_answered_and_a_closed_pipe_is_quiet(user):
    with user.start("ccg", "parse", "--model=runs/sample", "--format=jsonl") as process:
        print("The cat sleeps.", file=process.stdin, flush=True)
        assert "sleep-01" in json.loads(process.stdout.readline())["amr"]
        process.stdout.close()
        print("The dog sleeps.", file=process.stdin, flush=True)
        assert process.stderr.read() == ""
    assert process.returncode == 141
