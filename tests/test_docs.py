"""Runs the manual's examples and the notebooks, as a user who has installed the wheel."""

import re
import shlex
from pathlib import Path

import pytest

from ccg.cli.command import read_request
from training.run import load_config

ROOT = Path(__file__).parents[1]
PAGES = "README.md", "docs/usage.md", "docs/training.md", "docs/formats.md", "docs/documents.md"
PAGES += "docs/evaluation.md", "docs/steering.md", "docs/who-did-what.md"
SLOW_PAGES = "docs/lambda.md", "docs/fine-tuning.md"  # None of their examples is run.
# An example that installs, downloads or takes minutes has `<!-- not run -->` above it, as does
# the one that the fixture `sample_run` has already run.
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language, *, run):
    found = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    return [code for skip, kind, code in found if kind == language and run != bool(skip)]


@pytest.mark.usefixtures("sample_run")
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(user, page):
    shell = "".join(blocks(page, "sh", run=True)).replace("python main.py", "ccg")
    python = "".join(blocks(page, "python", run=True))
    if "import spacy" in python:
        pytest.importorskip("spacy")
    assert shell or python
    _, errors = user.run("bash", "-e", "-o", "pipefail", "-c", shell)
    _, more_errors = user.run("python", "-c", python)
    assert "error" not in errors + more_errors


def test_the_other_examples_use_real_flags_and_fields():
    text = "".join(code for page in PAGES + SLOW_PAGES for code in blocks(page, "sh", run=False))
    lines = re.findall(
        r"(?:python main\.py|^ccg) (?!--flagfile)(.*)", text.replace("\\\n", ""), re.M
    )
    assert lines
    for line in lines:
        _, flags, overrides = read_request(shlex.split(line))
        if "config" in flags:
            axes = [axis.split(",")[0] for axis in flags.grid] if "grid" in flags else []
            assert load_config(flags.config, [*overrides, *(f"--config.{axis}" for axis in axes)])


def test_links_lead_to_files():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([\w./-]+)[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.usefixtures("sample_run")
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_the_notebooks_run(user, path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(notebook).execute(cwd=str(user.folder), env=user.environment)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("<svg" in output.get("data", {}).get("text/html", "") for output in outputs)
