import pickle
import re

import numpy as np
import penman
import pytest

import ccg
from ccg.amr.binding import from_term
from ccg.amr.graph import from_tree, identity
from ccg.amr.results.confidence import DEFAULT_WEIGHTS
from ccg.formats.penman import format_graph
from models.amr.parser import AmrParser
from training.amr.corpora.named import SAMPLE, read_pairs

SENTENCES = [example.text for example in read_pairs(SAMPLE) if example.id.startswith("dev")]
PLACEHOLDER = re.compile(r":(REL|ROLE)\b|/ ENTITY")


@pytest.fixture(scope="module")
def parser(joint_run):
    return ccg.load(joint_run[0])


def written(parses):
    return [format_graph(parse.analysis.amr_tree) for parse in parses]


def test_it_learns_the_sample_and_its_adapters_move(joint_run, parser):
    assert joint_run[1]["dev"]["smatch"] > 75
    adapters = parser.first_stages[0].network.encoder.adapters
    assert all(np.abs(up[...]).max() > 0 for up in adapters.up.values())


def test_silver_graphs_teach_a_name_its_type(parser):
    (graph,) = written(parser.parse(["Bo sleeps in Kiel."]))
    assert re.search(r'city\s+:name \(n\d? / name\s+:op1 "Kiel"', graph)


def test_results_do_not_depend_on_batch_mates(parser):
    together, alone = parser.parse(SENTENCES * 12), [parser.parse([text])[0] for text in SENTENCES]
    assert written(together) == written(alone) * 12


def test_any_words_give_a_whole_graph_with_no_placeholder_and_no_invented_name(parser):
    rng, words = np.random.default_rng(0), " ".join([*SENTENCES, "Zed 41 never ; K-9"]).split()
    lines = [" ".join(rng.choice(words, size)) for size in [*rng.integers(1, 30, 150), 70, 200]]
    parses = parser.parse(lines, beam=1) + parser.parse(lines)
    assert sum(parse.status == "partial" for parse in parses) > 50
    for parse, text in zip(parses, written(parses), strict=True):
        assert not PLACEHOLDER.search(text)
        assert len(penman.decode(text).instances()) == text.count(" / ")
        assert all(name in parse.text for name in re.findall(r':op\d+ "(.*?)"', text))
        if parse.status != "failed":
            tree = parse.analysis.amr_tree
            assert identity(from_term(parse.logical_form)) == identity(from_tree(tree))
            assert " ".join(leaf.word for leaf in parse.derivation.leaves()).split() == parse.tokens


def test_a_copy_keeps_its_encoder_its_search_and_its_added_entries(joint_run, tmp_path):
    (path := tmp_path / "mine.txt").write_text("wug :- N[sg] : unicorn:<e,t>\n")
    parser = ccg.load(joint_run[0]).with_search(temperature=3.0)
    parser.add_entries(path)
    texts = ["The wug sleeps.", *SENTENCES]
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(parser))))
    assert ccg.dumps(copy.parse(texts)) == ccg.dumps(parser.parse(texts))
    assert "unicorn" in written(copy.parse(texts[:1]))[0]


def test_an_ensemble_may_mix_the_two_kinds_of_stage_two(parser, sample_run):
    both = AmrParser.ensemble([parser, ccg.load(sample_run[0])])
    found = written(both.parse(SENTENCES))
    assert not PLACEHOLDER.search("".join(found))
    assert written(pickle.loads(pickle.dumps(both)).parse(SENTENCES)) == found


def test_training_saves_a_calibration_of_its_own(parser):
    weights = parser.first_stages[0].stage_two.calibration
    assert weights.keys() == DEFAULT_WEIGHTS.keys()
    assert weights["concept"] != list(DEFAULT_WEIGHTS["concept"])
