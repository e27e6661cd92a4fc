import os
import pickle

import penman
import pytest
from ml_collections import ConfigDict

from ccg.amr.proposals import WordTable
from ccg.errors import CcgError
from training.amr.corpora.named import CORPORA, Corpus, plain, read_pairs
from training.amr.corpora.silver import Cleaner, Silver, load_silver, silver_digest
from training.amr.train import TrainableAmr
from training.evaluation import compare

needs_data = pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="CCG_DATA is not set")


def write(path, *texts, graph="(s / sleep-01)"):
    path.write_text("".join(f"# ::snt {text}\n{graph}\n\n" for text in texts))
    return path


def clean(text, graph, corpus="para"):
    silver = Silver(text, pickle.dumps(penman.parse(graph).node), corpus)
    return Cleaner({"sleep-01": 0b11, "cite-01": 0b111})(silver)


def test_several_sources_give_each_unseen_sentence_once(tmp_path):
    first, second = write(tmp_path / "a", "One.", "Two."), write(tmp_path / "b", "two", "Dev!")
    corpus = Corpus([], {"dev": read_pairs(write(tmp_path / "dev", "dev"))}, [])
    assert [one.text for one in load_silver(f"{first}, {second}", corpus)] == ["One.", "two"]
    # Stopped runs of earlier releases have pinned this digest.
    pinned = Corpus(read_pairs(first), {}, []).digest()
    assert silver_digest(load_silver(str(first), corpus)) == pinned
    with pytest.raises(CcgError, match="no file matches sik; the named corpora are sts, para"):
        load_silver("sik", corpus)


def test_a_graph_is_kept_repaired_or_dropped():
    assert not clean("Al slept.", "(s / sleep-01 :ARG0 (b / boy))").is_doubtful
    repaired = clean("Al slept.", "(s / sleep-01 :ARG0 s)")
    assert repaired.is_doubtful and repaired.example.tree.node == ("s", [("/", "sleep-01")])
    for role in ":rel", ":ARG4":
        assert clean("Al slept.", f"(s / sleep-01 {role} (b / boy))", corpus="").example is None
    assert clean("Al slept (2).", "(s / sleep-01 :ARG1-of (c / cite-01))").example is None


def test_names_get_the_capitals_of_their_sentence():
    name = clean("Royal McCoy met Al.", '(n / name :op1 "mccoy" :op2 "al")').example.tree
    assert name.node[1][1:] == [(":op1", '"McCoy"'), (":op2", '"Al"')]


def test_a_users_corpus_brings_its_frames_and_keeps_its_conventions(tmp_path):
    graph = "(z / zorch-01 :ARG3 (s / sleep-01 :ARG4 z :mode interrogative))"
    config = ConfigDict({"corpus": str(write(tmp_path / "own", *"abcdefghij", graph=graph))})
    task = TrainableAmr(table := WordTable({"sleep-01": 0b11}))
    train = task.load_corpus(config).train
    assert task.word_table.frames == {"sleep-01": 0b10011, "zorch-01": 0b1000}
    assert table.frames == {"sleep-01": 0b11}
    assert task.repaired(train, config) == train


@needs_data
def test_the_guidelines_dev_set_is_apart_from_all_training_data():
    corpus = CORPORA["all"]()
    dev = corpus.dev["guidelines"]
    assert (len(corpus.train), len(dev)) == (4517, 293)
    assert not {plain(e.text) for e in dev} & {plain(e.text) for e in corpus.train}
    assert not {(e.path, e.line) for e in dev} & {(e.path, e.line) for e in corpus.train}


@needs_data
def test_a_named_dev_set_is_a_gold_file(tmp_path):
    dev = CORPORA["guidelines"]().dev["guidelines"]
    graphs = (penman.format(penman.Tree(example.tree.node)) for example in dev)
    (tmp_path / "same.amr").write_text("\n\n".join(graphs))
    assert compare("guidelines", predictions=[tmp_path / "same.amr"]).scores()["smatch"] == 100
