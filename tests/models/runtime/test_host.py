"""The library in someone else's process, and on someone else's machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import ccg

ROOT = Path(ccg.__file__).parents[1]


def run(script, **environment):
    own = {name: value for name, value in os.environ.items() if "_CACHE_DIR" not in name}
    ended = subprocess.run(
        [sys.executable, "-P", "-c", script],
        env=own | {"PYTHONPATH": str(ROOT)} | {k: str(v) for k, v in environment.items()},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert ended.returncode == 0, ended.stderr
    return ended


HOST = """
import gc, multiprocessing, os, warnings
import jax, pytest
import ccg

def settings():
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return dict(jax.config.values), collector, warnings.showwarning

def watched():
    assert settings() == before
    yield "The boy wants to go."

def parse(_):
    return parser.parse(["It rains."])

before = settings()
parser = ccg.load("amr")
assert parser.parse(watched())[0].status == "complete" and settings() == before
with multiprocessing.get_context("fork").Pool(1) as pool:
    for function in parse, parser.parse:
        with pytest.raises(ccg.CcgError, match="spawn"):
            pool.map_async(function, [["It rains."]]).get(120)
"""


def test_the_host_keeps_its_settings_and_its_forks_fail_at_once():
    run(HOST)


PROGRAM = """
import jax, numpy as np
from models.runtime.compilation import program
from ccg.cli.process import cache_compilations
{}
scaled = program(lambda pair, by: {{"sum": (pair[0] + pair[1]) * by}}, ["by"])
for size, by in (2, 2), (3, 2), (2, 5), (2, 2):
    assert scaled((np.ones(size), 1), by=by)["sum"].tolist() == [2 * by] * size
assert jax.grad(lambda x: scaled((x, 1), by=3)["sum"])(1.0) == 3
"""


def files(folder):
    return {path: path.stat() for path in folder.rglob("*") if path.is_file()}


def test_programs_are_kept_and_a_truncated_one_is_mended(tmp_path):
    own = "cache_compilations(); jax.config.update('jax_compilation_cache_dir', {!r})"
    own += "; jax.config.update('jax_persistent_cache_min_compile_time_secs', 0)"
    users = own.format(str(tmp_path / "users" / "jax"))
    for setting, folder in ("", tmp_path / "library"), (users, tmp_path / "users"):
        run(PROGRAM.format(setting), XDG_CACHE_HOME=folder)
        cut, *others = sorted(saved := files(folder))
        os.truncate(cut, 100)
        assert run(PROGRAM.format(setting), XDG_CACHE_HOME=folder).stderr == ""
        assert files(folder).keys() == saved.keys() and cut.stat().st_size > 100
        assert [p.stat().st_mtime_ns for p in others] == [saved[p].st_mtime_ns for p in others]
        assert len(saved) >= 3


def test_numba_code_imports_where_no_usual_folder_is_writable(tmp_path):
    package = shutil.copytree(
        ROOT / "ccg", tmp_path / "ccg", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):  # A file in its place stops even the superuser.
        (module.parent / "__pycache__").touch()
    home = package / "__pycache__"
    script = "import numba, ccg.search.astar.agenda; print(numba.config.CACHE_DIR)"
    ended = run(script, PYTHONPATH=tmp_path, HOME=home, XDG_CACHE_HOME=home, TMPDIR=tmp_path)
    assert Path(ended.stdout).is_relative_to(tmp_path)
