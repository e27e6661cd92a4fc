"""Our AUTO files, read by lambeq's own reader."""

import importlib
import importlib.util
import sys
import types
from pathlib import Path

import pytest

from ccg.categories import parse_category
from ccg.formats.auto import format_auto, parse_auto, read_auto
from ccg.syntax.dependencies import dependencies
from training.syntax.corpora import SAMPLE

QUOTED = parse_auto(
    r'(<T S[dcl] 1 2> (<T LQU 0 2> (<L LQU X X " _>) (<L LQU X X ‘ _>) ) (<T S[dcl] 0 2>'
    r" (<T S[dcl] 1 2> (<T S[X]/(S[X]\NP) 0 1> (<L NP X X I _>) ) (<L S[dcl]\NP X X ran _>) )"
    r" (<T RRB 0 2> (<L RRB X X -RRB- _>) (<L RQU X X '' _>) ) ) )"
)


@pytest.fixture
def lambeq_reader():
    """lambeq's CCGbank reader, without the packages' own imports, which need PyTorch."""
    if not (spec := importlib.util.find_spec("lambeq")):
        pytest.skip("needs `pip install --no-deps lambeq`")
    pytest.importorskip("spacy")
    for name in "lambeq", "lambeq.backend", "lambeq.text2diagram":
        sys.modules[name] = package = types.ModuleType(name)
        package.__path__ = [str(Path(spec.origin).parents[1].joinpath(*name.split(".")))]
    yield importlib.import_module("lambeq.text2diagram.ccgbank_parser").CCGBankParser(".")
    for name in [name for name in sys.modules if name.split(".")[0] == "lambeq"]:
        del sys.modules[name]


def test_lambeq_reads_every_token(lambeq_reader):
    for tree in [QUOTED, *(tree for _, tree in read_auto(SAMPLE))]:
        read = lambeq_reader.sentence2tree(format_auto(tree))
        assert read.text == " ".join(step.word for step in tree.leaves())
    with pytest.raises(Exception, match="failed to parse atomic type"):
        lambeq_reader.sentence2tree(format_auto(QUOTED, verbatim=True))


def test_we_read_back_the_same_analysis():
    line = format_auto(QUOTED)
    assert "[X]" not in line and "QU" not in line
    again = parse_auto(line)
    changed = [(a, b) for a, b in zip(QUOTED.steps(), again.steps(), strict=True) if a[:2] != b[:2]]
    assert [b.category for _, b in changed] == [parse_category(r"S/(S\NP)")]
    assert dependencies(again) == dependencies(QUOTED)
