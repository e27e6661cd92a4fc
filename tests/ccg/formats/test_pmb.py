import pytest

from ccg.categories import parse_category as c
from ccg.errors import FormatError
from ccg.formats.pmb import read_conll, read_prolog

PROLOG = r"""% id: p00/d0001
% id: p00/d0002
:- op(601, xfx, (/)).
 ccg(1,
 ba(s:dcl,
  rp(np,
   lx(np, n,
    t(n, 'O\'Neil', [lemma:'o\'neil', pos:'NNP', verbnet:['A','B']])),
   t(,, ',', [lemma:',', pos:','])),
  t(s:dcl\np, 'won).', [lemma:'])', pos:'VBD']))).
"""


def test_prolog(tmp_path):
    (tmp_path / "a.tags").write_text(PROLOG)
    ((name, tree),) = read_prolog(tmp_path / "a.tags")
    assert name == "p00/d0002"
    assert [step.rule for step in tree.steps()] == ["lex", "un", "lex", "rp", "lex", "ba"]
    assert [(step.word, step.pos, step.category.text) for step in tree.leaves()] == [
        ("O'Neil", "NNP", "N"),
        (",", ",", ","),
        ("won).", "VBD", r"S[dcl]\NP"),
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PROLOG.replace("lx(np", "lx(np/"), 7),
        (PROLOG[:-5], 4),
        ("ccg(1,\n" + "fa(n, " * 5000 + ").", 2),
        ("ccg(1,\nt(n, '" + "a" * 100_000 + ").", 2),
    ],
    ids=["category", "cut", "deep", "unclosed"],
)
def test_bad_prolog_is_located(tmp_path, text, line):
    (tmp_path / "a.tags").write_text(text)
    with pytest.raises(FormatError, match=rf"a\.tags:{line}: "):
        list(read_prolog(tmp_path / "a.tags"))


def test_conll(tmp_path):
    path = tmp_path / "a.conll"
    path.write_text(
        "# newdoc id = d1\n#\t#\t#\tX\tn/n\n1\t1\t1\tX\tn:num\n\nGo\tGo\tgo\tX\ts:b\\np"
    )
    first, second = read_conll(path)
    assert first == ("d1", ("#", "1"), (c("N/N"), c("N[num]")))
    assert second.supertags == (c(r"S[b]\NP"),)
    path.write_text("\nGo\tGo\n")
    with pytest.raises(FormatError, match=r"a\.conll:2: "):
        list(read_conll(path))
