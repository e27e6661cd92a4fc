"""Every format, on parses made by hand whose words are arbitrary text."""

import dataclasses
import json
import shutil
import subprocess
from xml.etree import ElementTree

import penman
import pytest
import smatch
from hypothesis import example, given, settings
from hypothesis import strategies as st

import ccg
from ccg.categories import parse_category
from ccg.derivation import branch, join_fragments, leaf
from ccg.english.tokenizer import tokenize
from ccg.formats.auto import read_auto, unescape
from ccg.formats.parg import read_parg
from ccg.formats.penman import read_amr
from ccg.formats.proof import printable
from ccg.formats.writers import FORMATS
from ccg.result import Analysis, Parse
from ccg.syntax.dependencies import dependencies
from ccg.terms import parse_term

N, MODIFIER = parse_category("N"), parse_category("N/N")
FORM = parse_term("(lambda $0:e (and:<t*,t> (fox:<e,t> $0) (red:<e,t> $0)))")
HOSTILE = [
    "<script>alert(1)</script> & <b>bold</b> ]]> &amp;",
    r"\input{x} 50% $ ^^M ~ [1] * a|b (<L ) >)",
    "a ::status failed\n(x / y)\u2028# ::id 9 \x00 \x1b[2J 这 🙂",
]


class Syntactic(Analysis):
    """Every word modifies the last."""

    def __init__(self, tokens):
        tree = leaf(N, tokens[-1], len(tokens) - 1, "NN")
        for at in reversed(range(len(tokens) - 1)):
            tree = branch(N, "fa", leaf(MODIFIER, tokens[at], at, "JJ"), tree, head=1)
        self.tree = tree

    derivation = property(lambda self: self.tree)
    dependencies = property(lambda self: dependencies(self.tree))


class Semantic(Syntactic):
    derivation = property(lambda self: self.tree._replace(semantics=FORM))
    dependencies, logical_form = None, FORM
    amr_tree = penman.parse('(f / fox :mod (r / red :poss f) :value "<&>")')
    alignments = property(lambda self: {"f": (self.tree.end - 1, self.tree.end), "r": (0, 1)})


class Empty(Analysis):
    amr_tree = penman.parse("(a / amr-empty)")


def parses(text, kind):
    """A parse with one alternative, and a failure."""
    sentence = tokenize(text)
    analysis = (Semantic if kind == "amr" else Syntactic)(sentence.tokens)
    second = Parse(sentence, "partial", -2.0, analysis)
    failure = Parse(sentence, "failed", None, Empty() if kind == "amr" else Analysis(), "why")
    return [Parse(sentence, "complete", -1.0, analysis, alternatives=(second,)), failure]


def on_any_text(test):
    texts = st.text(st.characters(codec="utf-8") | st.sampled_from(' <>&"():#|\\'), max_size=30)
    test = given(text=texts.filter(lambda text: tokenize(text).tokens))(test)
    for text in HOSTILE:
        test = example(text=text)(test)
    return settings(max_examples=40, derandomize=True, deadline=None)(test)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(found, name):
        path = tmp_path_factory.getbasetemp() / f"parses.{name}"
        path.write_text(ccg.dumps(found, name), encoding="utf-8")
        return path

    return save


@on_any_text
def test_penman_reads_back(saved, text):
    found = parses(text, "amr")
    path = saved(found, "penman")
    examples = read_amr(path)
    assert [example.text.rstrip() for example in examples] == [text.rstrip()] * 3
    assert examples[0].tree.node == Semantic.amr_tree.node
    metadata = [graph.metadata for graph in penman.loads(path.read_text(encoding="utf-8"))]
    assert [(m["id"], m["rank"], m["status"]) for m in metadata] == [
        ("1", "1", "complete"),
        ("1", "2", "partial"),
        ("2", "1", "failed"),
    ]
    assert metadata[0]["offsets"].split()[1] == "r={}-{}".format(*found[0].sentence.offsets[0])
    with open(path, encoding="utf-8") as first, open(path, encoding="utf-8") as second:
        assert len(list(smatch.generate_amr_lines(first, second))) == 3


@on_any_text
def test_auto_supertags_and_dependencies_read_back(saved, text):
    best, _ = found = parses(text, "syntax")
    entries = dict(read_auto(saved(found, "auto")))
    assert list(entries) == ["1.1", "1.2", "2.1"] and entries["1.1"] == best.derivation
    rows = dict(read_parg(saved(found, "deps")))
    assert {*rows["1.2"]} == {*best.dependencies} and rows["2.1"] == []
    lines = [line.split("\t") for line in ccg.dumps(found, "supertags").splitlines()]
    assert [line[:2] for line in lines] == [["1", "1"], ["1", "2"], ["2", "1"]]
    words = [field.split("|")[0] for field in lines[0][3].split()]
    assert [unescape(word.replace("-BAR-", "|")) for word in words] == best.tokens


@on_any_text
def test_json_lines_and_logical_forms_read_back(text):
    best, failure = map(json.loads, ccg.dumps(parses(text, "amr"), "jsonl").splitlines())
    assert (best["text"], best["alternatives"][0]["score"], failure["score"]) == (text, -2, None)
    assert best["alignments"]["r"] == {"tokens": [0, 1], "characters": best["offsets"][0]}
    assert penman.parse(best["amr"]) == Semantic.amr_tree
    line = ccg.dumps(parses(text, "amr"), "lf").splitlines()[1]
    assert parse_term(line.split("\t")[3]) == parse_term(best["logical_form"]) == FORM
    record = json.loads(ccg.dumps(parses(text, "syntax"), "jsonl").splitlines()[0])
    assert len(record["supertags"]) == len(record["tokens"]) == len(record["dependencies"]) + 1


@on_any_text
def test_markup_is_well_formed_and_text_stays_text(text):
    found = parses(text, "amr")
    words = [printable(token) for token in found[0].tokens]
    xml = ElementTree.fromstring(ccg.dumps(found, "xml").encode())
    assert [(tree.get("sentence"), len(tree)) for tree in xml] == [("1", 1), ("1", 1), ("2", 1)]
    assert [step.get("word") for step in xml[0].iter("lf")] == words
    picture = ElementTree.fromstring(found[0].derivation_svg())
    assert [part.text for part in picture[1 : 1 + len(words)]] == words
    assert '"<&>"' in ElementTree.fromstring(found[0].graph_svg()).itertext()
    page = ElementTree.fromstring(ccg.dumps(found, "html"))
    assert {part.tag.rpartition("}")[2] for part in page.find("body").iter()} <= {
        *"body section p b br small div details summary pre svg rect text path".split()  # noqa: SIM905
    }
    assert page.findall(".//b")[0].text == printable(f"1.1. {text}".strip())
    assert found[0]._repr_html_().count("<svg") == 2


@on_any_text
def test_plain_formats_have_one_heading_for_each_parse(text):
    for name, mark in ("text", "#"), ("trace", "#"), ("latex", "%"):
        written = ccg.dumps(parses(text, "amr"), name).removeprefix(FORMATS[name].header)
        entries = written.removesuffix(FORMATS[name].footer).split("\n\n")[:-1]
        assert [entry[:6] for entry in entries] == [f"{mark} {n} " for n in ("1.1", "1.2", "2.1")]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles(saved):
    found = [parse for text in (*HOSTILE[:2], "Zoë’s " * 60) for parse in parses(text, "amr")]
    path = saved(found, "latex")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", path.name]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]


def test_skipped_words_fragments_and_long_leaves():
    york = leaf(N, "New York", 1)._replace(end=3, semantics=FORM)
    analysis = Syntactic(["x"])
    analysis.tree = join_fragments([york, leaf(N, "foxes", 4)])
    parse = Parse(tokenize("Oh New York , foxes !"), "partial", -1.0, analysis)
    actions = [line[6:22].strip() for line in ccg.dumps([parse], "trace").splitlines()[2:-1]]
    assert actions == ["SKIP Oh", "SHIFT New York", "SKIP ,", "SHIFT foxes", "SKIP !"]
    assert ccg.dumps([parse], "text").splitlines()[1:-1] == [
        "Oh    New      York     ,  foxes  !",
        "    ------------------     -----",
        "            N                N",
        "    λx.fox(x) ∧ red(x)",
        "    ------------------------frag",
        "                FRAG",
    ]


def test_the_longest_sentence_is_written_in_every_format():
    for name in FORMATS:
        kind = "syntax" if name == "deps" else "amr"
        best = dataclasses.replace(parses("word " * 250, kind)[0], alternatives=())
        assert ccg.dumps([best], name).count("word" if name != "lf" else "fox") >= 1


def test_a_format_that_does_not_fit_is_refused():
    with pytest.raises(ccg.CcgError, match="this model has no format 'penman'; choose"):
        ccg.dumps(parses("a", "syntax"), "penman")
    with pytest.raises(ccg.CcgError, match="no derivation to draw"):
        parses("a", "syntax")[1].derivation_svg()
