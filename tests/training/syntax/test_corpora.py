import os

import pytest

from ccg.errors import CcgError
from ccg.formats.auto import format_entry, parse_auto, read_auto
from ccg.formats.parg import format_parg
from ccg.syntax.dependencies import Dependency
from ccg.syntax.grammar import Grammar
from training.syntax.corpora import SAMPLE, Example, load_corpus, read_examples
from training.syntax.metrics import count, summarise

ENTRIES = list(read_auto(SAMPLE))


def write(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(format_entry(*entry) for entry in entries))


def test_the_sample_is_split_and_derivable():
    corpus = load_corpus("sample")
    assert not {e.tokens for e in corpus.train} & {e.tokens for e in corpus.dev}
    grammar = Grammar.induce((tree for _, tree in ENTRIES), min_count=1)
    assert all(grammar.licenses(step) for _, tree in ENTRIES for step in tree.steps())


@pytest.fixture
def ccgbank(tmp_path):
    for section in range(25):
        name, tree = f"wsj_{section:02}01.1", ENTRIES[section][1]
        stem = f"{section:02}/wsj_{section:02}01"
        write(tmp_path / f"data/AUTO/{stem}.auto", [(name, tree)])
        parg, example = tmp_path / f"data/PARG/{stem}.parg", Example(name, tree)
        parg.parent.mkdir(parents=True)
        parg.write_text(format_parg(name, example.tokens, example.dependencies[:1]))
    return tmp_path


def test_ccgbank_has_the_standard_sections_and_is_scored_against_parg(ccgbank):
    corpus = load_corpus("ccgbank", str(ccgbank))
    assert [e.id[4:6] for e in corpus.train] == [f"{n:02}" for n in range(2, 22)]
    assert [e.id for e in corpus.dev + corpus.tests["test"]] == ["wsj_0001.1", "wsj_2301.1"]
    assert {len(e.dependencies) for e in corpus.train + corpus.dev} == {1}


def test_ccgbank_has_the_f1_of_the_papers_scorer(ccgbank):
    tree = parse_auto(
        r"(<T S 1 2> (<T NP 1 2> (<L NP/N X X A _>) (<L N X X dog _>) ) (<L S\NP X X ran _>) )"
    )
    determiner, verb = Example("", tree).dependencies
    loop = Dependency(2, verb.category, 1, 2)
    for section in range(24):  # Training has the verb's slot 10 times, and the determiner's 9.
        listed = [verb] * (2 <= section < 12) + [determiner] * (2 <= section < 11)
        listed = [verb, determiner._replace(argument=2), loop] if section in (0, 23) else listed
        stem = f"{section:02}/wsj_{section:02}01"
        write(ccgbank / f"data/AUTO/{stem}.auto", [("a", tree)])
        (ccgbank / f"data/PARG/{stem}.parg").write_text(format_parg("a", "abc", listed))
    [dev] = load_corpus("ccgbank", str(ccgbank)).dev
    [test] = read_examples(ccgbank / "data/AUTO/23")
    for example in dev, test:
        scores = summarise([count(example, tree)])
        assert (scores["labelled_f1"], scores["paper_f1"]) == (40, 100)
    assert "paper_f1" not in summarise([count(Example("a", tree), tree)])


def test_ccgbank_without_parg_is_refused(ccgbank):
    (ccgbank / "data/PARG/23/wsj_2301.parg").unlink()
    with pytest.raises(CcgError, match="PARG"):
        load_corpus("ccgbank", str(ccgbank))


def test_a_users_files(tmp_path):
    write(tmp_path / "my-train.auto", ENTRIES[:20])
    write(tmp_path / "test" / "a.auto", ENTRIES[20:23])
    corpus = load_corpus("auto", str(tmp_path))
    assert (len(corpus.train), len(corpus.dev), len(corpus.tests["test"])) == (18, 2, 3)
    assert len(load_corpus("auto", str(tmp_path / "my-train.auto")).dev) == 2


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("CCG_DATA", raising=False)
    for name, message in [("wsj", "unknown"), ("ccgbank", "path"), ("ewt", "ud_english")]:
        with pytest.raises(CcgError, match=message):
            load_corpus(name)
    (tmp_path / "empty.auto").touch()
    with pytest.raises(CcgError, match="no derivation"):
        read_examples(tmp_path / "empty.auto")


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="needs CCG_DATA")
def test_ewt_dev_is_read_whole():
    examples = read_examples(f"{os.environ['CCG_DATA']}/ccg/en_ewt-ud-dev.auto.gz")
    assert len(examples) == 1956
    assert sum(step.rule == "coord" for e in examples for step in e.derivation.steps()) > 500
