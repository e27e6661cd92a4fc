"""What the bundled model's parses say of themselves: confidence, status and proofs."""

import json
import pickle
import re

import numpy as np
import pytest

import ccg
from ccg.amr.binding import simplified
from ccg.amr.graph import Edge, Node
from ccg.amr.results.confidence import DEFAULT_WEIGHTS
from ccg.amr.results.dropped import dropped_words
from ccg.english import morphology
from ccg.english.tokenizer import tokenize
from ccg.formats.svg import DOUBT, draw_graph, draw_reliability
from ccg.formats.writers import write_document
from ccg.lexicon import parse_entry
from models.amr.parser import AmrParser, calibrated
from training.amr.corpora.named import SAMPLE, read_pairs
from training.amr.metrics import calibration

TEXTS = [
    "Tom said that he lost his keys.",
    "The teacher who paid $2.5 million on May 5 did not want to leave Chile.",
    "blorf the of and zzz , went ( quickly",
    "",
]


@pytest.fixture(scope="module")
def parser():
    return ccg.load("amr")


@pytest.fixture(scope="module")
def parses(parser):
    return parser.parse(TEXTS)


def test_each_triple_has_a_confidence_in_python_in_files_and_after_a_pickle(parses):
    records = [json.loads(line) for line in write_document(parses, "jsonl").splitlines()]
    for parse, record in zip(parses, records, strict=True):
        assert [tuple(own[:3]) for own in parse.confidences] == parse.amr.triples
        chances = [own[3] for own in parse.confidences]
        assert all(0 <= chance <= 1 for chance in chances)
        assert parse.confidence == pytest.approx(np.mean(chances), abs=1e-3)
        again = pickle.loads(pickle.dumps(parse))
        assert record["confidences"] == again.confidences == parse.confidences
        assert record["confidence"] == again.confidence == parse.confidence
        assert f"# ::confidence {parse.confidence:.4f}\n" in write_document([parse], "penman")
    assert parses[0].confidence > parses[2].confidence > parses[3].confidence == 0


def test_the_picture_marks_only_doubtful_triples(parses):
    tree, count = parses[0].analysis.amr_tree, len(parses[0].confidences)
    assert DOUBT not in draw_graph(tree, None, [0.9] * count)
    marked = draw_graph(tree, None, [0.21, 0.32] + [0.9] * (count - 2))
    assert "say-01 ?0.21<" in marked and ">?0.32<" in marked and marked.count("?0.") == 2
    doubtful = sum(own[3] < 0.5 for own in parses[2].confidences)
    assert parses[2].graph_svg().count("?0.") == doubtful > 0


def test_calibration_follows_the_gold_and_is_saved_with_the_model(parser, parses):
    judged = calibration.judge(parser, read_pairs(SAMPLE)[:6])
    wrong = [own._replace(right=[False] * len(own.right)) for own in judged]
    fitted, doubting = calibration.fit(judged), calibration.fit(wrong)
    found = calibration.reliability(triples := calibration.rated(judged, fitted))
    assert triples[:, 0].mean() == pytest.approx(found["right"] / 100, abs=0.1)
    assert calibration.rated(judged, doubting)[:, 0].mean() < triples[:, 0].mean() - 0.2
    assert draw_reliability(found["bins"]).count('stroke-width="12"') == len(found["bins"])
    stage = calibrated(parser.first_stages[0], doubting)
    assert AmrParser(stage).parse(TEXTS)[0].confidence < parses[0].confidence - 0.1
    assert stage.stage_two.files()["calibration.json"] == doubting != DEFAULT_WEIGHTS


def test_a_silent_content_word_is_dropped_unless_a_concept_spells_it():
    lines = ["turn :- N : turn:<e,t>", "the :- X/X", "big :- X/X", "light :- X/X", "loose :- X/X"]
    entries, root = [*map(parse_entry, lines)], Node("turn-loose-01")
    root.start, root.end, sentence = 0, 1, tokenize("turn the Big light loose")
    assert dropped_words(root, {}, entries, sentence) == ["Big", "light"]
    root.edges.append(Edge("quant", "3", token=2))
    assert dropped_words(root, {}, entries, sentence) == ["light"]


def test_a_parse_that_drops_a_content_word_is_partial_and_names_it(parser, parses, monkeypatch):
    assert (parses[0].status, parses[0].reason) == ("complete", "")
    monkeypatch.setattr(morphology, "is_content_word", "that".__eq__)
    dropped = parser.parse(TEXTS)[0]
    assert (dropped.status, dropped.reason) == ("partial", 'dropped "that"')


def test_a_proof_shows_roles_types_and_references_as_the_logical_form_does(parses):
    parse = parses[0]
    assert parse.derivation.semantics == simplified(parse.logical_form)
    forms = " ".join(str(step.semantics) for step in parse.derivation.steps())
    assert not re.search("c_REL|c_SUBJ|c_OBJ|ENTITY|#", forms)
    tom = re.search(r"(!\d+):id \(lambda \S+ \(and\S+ \(person", str(parse.logical_form))[1]
    he = [str(s.semantics) for s in parse.derivation.steps() if (s.start, s.end) == (3, 4)]
    assert f"(ref:<id,e> {tom}:id)" in he
    assert all(own.derivation.leaves() for own in parses[1:3])
