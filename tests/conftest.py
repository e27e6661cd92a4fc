"""A user who has installed the wheel, in a folder with modules of their own."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Compiled programs are shared by the tests, and kept out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@dataclasses.dataclass
class User:
    folder: Path
    site: Path
    environment: dict[str, str]

    def start(self, *command, **options):
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, encoding="utf-8", **options
        )

    def run(self, *command, input=""):
        """The output of a command that succeeds, and its standard error."""
        with self.start(*command) as process:
            output, errors = process.communicate(input)
        assert process.returncode == 0, errors
        return output, errors


@pytest.fixture(scope="session")
def user(tmp_path_factory, _private_cache):
    pytest.importorskip("hatchling")
    folder, site = tmp_path_factory.mktemp("user"), tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", site, ROOT], check=True)
    (folder / "training").mkdir()
    for name in "main.py", "models.py", "configs.py", "experiments.py", "training/__init__.py":
        (folder / name).write_text("raise AssertionError('the user\\'s own module was imported')")
    programs = [site / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    modules = [folder, site, *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {
        "PATH": os.pathsep.join(map(str, programs)),
        "PYTHONPATH": os.pathsep.join(map(str, modules)),
        "CCG_DATA": str(folder / "no-data"),  # So that nothing can be downloaded.
    }
    return User(folder, site, environment)


@pytest.fixture(scope="session")
def sample_run(user):
    """The work directory of the AMR parser's bare config, with that command's two outputs."""
    output, errors = user.run("ccg", "--config=configs/sr_amr.py", "--workdir=runs/sample")
    return user.folder / "runs" / "sample", output, errors
