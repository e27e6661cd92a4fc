"""Long proofs are drawn in parts."""

import random
import re
import shutil
import subprocess

import pytest

from ccg.categories import parse_category
from ccg.derivation import branch, leaf
from ccg.formats import latex
from ccg.formats.proof import MAX_HEIGHT, MAX_WIDTH, lay_out, split_proof
from ccg.formats.svg import draw_derivation
from ccg.terms import parse_term

CATEGORIES = [parse_category(text) for text in ("N", r"(S[dcl]\NP)/NP", r"((S\NP)\(S\NP))/NP")]
SHAPES = {"left": lambda n: n - 1, "right": lambda n: 1, "even": lambda n: n // 2, "random": None}


def proof(size, shape, forms=False):
    """Tokens and a derivation that skips about a tenth of them."""
    rng = random.Random(size)
    tokens = [f"word{at}" for at in range(size)]

    def build(places):
        if len(places) == 1:
            step = leaf(rng.choice(CATEGORIES), tokens[places[0]], places[0])
        else:
            cut = SHAPES[shape](len(places)) if SHAPES[shape] else rng.randrange(1, len(places))
            step = branch(rng.choice(CATEGORIES), "fa", build(places[:cut]), build(places[cut:]))
        facts = " ".join(f"(p{at}:<e,t> $0)" for at in [*places, "x"])
        if forms:
            step = step._replace(semantics=parse_term(f"(lambda $0:e (and:<t*,t> {facts}))"))
        return branch(step.category, "un", step) if rng.random() < 0.1 else step

    return tokens, build([at for at in range(size) if at % 10 != 9 * (size % 2)])


@pytest.mark.parametrize("forms", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [31, 120])
def test_the_parts_fit_and_make_up_the_whole(size, shape, forms):
    tokens, derivation = proof(size, shape, forms)
    parts = {part.label: part for part in split_proof(tokens, derivation)}

    def expand(label):
        _, words, tree = parts[label]
        words, steps = [[word] for word in words], []
        for step in tree.steps():
            if step.rule in parts:
                words[step.start], below = expand(step.rule)
                assert below[-1][0] is step.category
                steps += below
            else:
                steps.append((step.category, step.rule, step.semantics))
        return sum(words, []), steps

    assert expand("") == (tokens, [(s.category, s.rule, s.semantics) for s in derivation.steps()])
    for _, words, tree in parts.values():
        columns, boxes = lay_out(words, tree)
        assert sum(columns[-1][1:]) <= MAX_WIDTH and boxes[-1].bottom <= 1.25 * MAX_HEIGHT
    assert int(re.search(r'width="(\d+)"', draw_derivation(tokens, derivation))[1]) < 1050


def test_a_short_proof_is_whole():
    tokens, derivation = proof(5, "right")
    assert split_proof(tokens, derivation) == [("", tokens, derivation)]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_long_proofs_stay_on_their_pages(tmp_path):
    proofs = [proof(250, "right"), proof(120, "random", forms=True), proof(31, "left", forms=True)]
    body = "\n".join(latex.format_latex(*each) for each in proofs)
    (tmp_path / "a.tex").write_text(f"{latex.HEADER}{body}\n{latex.FOOTER}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout[-2000:]
