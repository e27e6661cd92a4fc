"""Every reader, on damaged files: it returns, or raises our own error with the file's name."""

import random

import pytest

from ccg.errors import FormatError
from ccg.formats.auto import read_auto
from ccg.formats.parg import read_parg
from ccg.formats.penman import read_amr
from ccg.formats.pmb import read_conll, read_prolog
from ccg.lexicon import Lexicon
from ccg.textio import read_lines


def read_lexicon(path):
    return Lexicon.parse(read_lines(path), path)


SAMPLES = {
    read_amr: '# ::id 1\n# ::snt Zoë goes\n# ::snt-json "Zoë goes"\n(g / go-02~e.1\n'
    '  :ARG0-of (p / person :name (n / name :op1 "Zoë") :poss g) :mod 1)\n',
    read_auto: "ID=1 PARSER=GOLD\n(<T S[dcl] 1 2> (<T NP 0 1> (<L N NN NN Zoë N>) ) "
    "(<L S[dcl]\\NP VBZ VBZ goes S[dcl]\\NP_1>) )\n",
    read_parg: '<s id="1"> 1\n0 \t 1 \t S[dcl]\\NP \t 1 \t Zoë goes\n<\\s>\n',
    read_conll: "# newdoc id = d1\nZoë\tzoe\tPER\tO\tn\t[]\ngoes\tgo\tENS\tO\ts:dcl\\np\t[]\n\n",
    read_prolog: "% id: p00/d1\nccg(1,\n ba(s:dcl,\n  lx(np, n, t(n, 'Zo\\'e', [pos:'NNP'])),\n"
    "  t(s:dcl\\np, 'goes', [pos:'VBZ', verbnet:['A']]))).\n",
    read_lexicon: "goes :- S\\NP : (lambda $0:e (lambda $1:e (and:<t*,t> (go:<e,t> $1) "
    '(c_ARG0:<e,<e,t>> $1 $0) (c_op:<e,<txt,t>> $1 "a b":txt)))) // 2x go:<e,t>\n',
}
MARKS = [*"()[]<>\"'/\\:~#$,.|*- \t\n\x00“²9", "-of", "[conj]", "$7", "(<T ", "(<L ", "lambda "]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        piece = rng.choice(["", rng.choice(MARKS), text[other : other + rng.randint(1, 12)]])
        repeats = 5000 if rng.random() < 0.04 else 1  # Deep nesting, and very long fields.
        text = text[:at] + piece * repeats + text[at + rng.choice([0, 0, 1, 2, 6, 40]) :]
    return text


@pytest.mark.parametrize("read", SAMPLES, ids=lambda read: read.__name__)
def test_a_damaged_file_is_read_or_refused(tmp_path, read):
    path, rng, refusals = tmp_path / "damaged.txt", random.Random(0), 0
    path.write_text(SAMPLES[read], encoding="utf-8")
    assert list(read(path))
    for _ in range(500):
        path.write_text(damaged(SAMPLES[read], rng), encoding="utf-8")
        try:
            list(read(path))
        except FormatError as error:
            assert error.path in (path, str(path))
            refusals += 1
    assert 0 < refusals < 500
