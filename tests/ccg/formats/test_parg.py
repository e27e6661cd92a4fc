import pytest

from ccg.categories import parse_category as c
from ccg.errors import FormatError
from ccg.formats.parg import format_parg, read_parg
from ccg.syntax.dependencies import Dependency


def test_round_trip(tmp_path):
    found = [Dependency(1, c(r"(S[dcl]\NP)/NP"), 1, 0), Dependency(1, c(r"(S[dcl]\NP)/NP"), 2, 2)]
    path = tmp_path / "a.parg"
    path.write_text(
        format_parg("a.1", ["I", "like", "<s>"], found) + format_parg("a.2", ["Hi"], [])
    )
    assert list(read_parg(path)) == [("a.1", found), ("a.2", [])]


def test_the_argument_comes_first_and_long_range_marks_are_allowed(tmp_path):
    path = tmp_path / "a.parg"
    path.write_text('<s id="x"> 2\n0 \t 2 \t S[b]\\NP \t 1 \t I swim <XB>\n<\\s>\n')
    assert list(read_parg(path)) == [("x", [Dependency(2, c(r"S[b]\NP"), 1, 0)])]


@pytest.mark.parametrize(
    "text", ["\nhello\n", '<s id="x"> 1\n0 one N 1\n<\\s>', '\n<s id="x"> 1\n']
)
def test_errors_are_located(tmp_path, text):
    (tmp_path / "a.parg").write_text(text)
    with pytest.raises(FormatError, match=r"a\.parg:2: "):
        list(read_parg(tmp_path / "a.parg"))
