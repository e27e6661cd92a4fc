import json
import math
import os
from pathlib import Path

import penman
import pytest
import smatch

import ccg
from ccg.amr.binding import from_term
from ccg.amr.graph import from_tree, identity, nodes
from ccg.amr.logical_form import underspecify
from ccg.errors import FormatError
from ccg.formats.penman import format_graph
from experiments.cky_weights import TeacherShiftReduce
from models.amr.parser import AmrParser
from training.amr.corpora.named import SAMPLE, read_pairs

SENTENCES = [example.text for example in read_pairs(SAMPLE) if example.id.startswith("dev")]
AWKWARD = [
    "the the of",
    "; ? !",
    'a "b \\ (c) :d ~e #f',
    "Zoë 🙂 这",
    "5 5 5",
    "not",
    "go " * 250,
    "and " * 60,
]


@pytest.fixture(scope="module")
def parser(sample_run):
    return ccg.load(sample_run[0])


@pytest.fixture(scope="module")
def teacher(sample_run):
    return ccg.load(sample_run[0] / "teacher")


def written(parses):
    return [(parse.status, format_graph(parse.analysis.amr_tree)) for parse in parses]


def test_the_bare_config_learns_the_sample(sample_run):
    metrics = json.loads((sample_run[0] / "metrics.json").read_text())
    assert min(metrics["dev"]["smatch"], metrics["teacher"]["dev"]["smatch"]) > 80
    assert metrics["ceilings"]["train"]["exact"] > 95


def test_a_graph_is_the_logical_form_of_its_derivation(parser):
    for parse in parser.parse(SENTENCES):
        assert " ".join(leaf.word for leaf in parse.derivation.leaves()) == " ".join(parse.tokens)
        assert identity(from_term(parse.logical_form)) == identity(
            from_tree(parse.analysis.amr_tree)
        )
        if parse.status == "complete":
            form = parse.derivation.semantics
            derived = {node.concept for node in nodes(from_term(form))}
            assert {concept for _, _, concept in parse.amr.instances()} <= derived
            assert "REL" not in str(parse.logical_form) and "!" not in str(underspecify(form))


def test_results_do_not_depend_on_batch_mates(parser):
    together, alone = parser.parse(SENTENCES * 12), [parser.parse([text])[0] for text in SENTENCES]
    assert written(together) == written(alone) * 12
    assert [p.score for p in together] == pytest.approx([p.score for p in alone] * 12, abs=1e-3)


def test_awkward_lines_give_readable_graphs_and_honest_statuses(parser, teacher):
    hard = Path(os.environ.get("CCG_DATA", "."), "..", "inputs", "hard-sentences.txt")
    lines = AWKWARD + (hard.read_text().splitlines() if hard.exists() else [])
    for parse in parser.parse(lines) + teacher.parse([line[:60] for line in lines]):
        text = format_graph(parse.analysis.amr_tree)
        assert len(penman.decode(text).instances()) == len(
            smatch.amr.AMR.parse_AMR_line(text).nodes
        )
        assert (parse.status == "failed") == ("amr-empty" in text) == (parse.derivation is None)
        assert (parse.status == "complete") == (not parse.reason)
        if parse.status == "complete":
            assert parse.derivation.category.text == "A"
            assert all(leaf.category.text != "EMPTY" for leaf in parse.derivation.leaves())


def test_names_numbers_and_dates_are_copied(parser):
    (parse,) = parser.parse(["Okonkwo Reyes bought 4,321 books on December 25, 2019."])
    assert {'"Okonkwo"', '"Reyes"', "4321", "2019"} <= {
        value for _, _, value in parse.amr.attributes()
    }


def test_alternatives_are_ordered(parser):
    (parse,) = parser.parse(["The boy saw the girl in the garden."], nbest=4)
    scores = [one.score for one in (parse, *parse.alternatives)]
    assert len(scores) > 1 and scores == sorted(scores, reverse=True) and scores[0] <= 0


@pytest.mark.parametrize("field", ["entries", "temperature", "lexemes", "trees", "beam", "bean"])
def test_a_search_that_cannot_work_is_refused(parser, field):
    with pytest.raises(ccg.CcgError, match=field):
        parser.with_search(**{field: 0})


def test_an_ensemble_averages_probabilities(parser, teacher):
    def probability(model):
        return math.exp(model.parse(["The boy sleeps."])[0].score)

    assert probability(AmrParser.ensemble([parser, parser])) == pytest.approx(probability(parser))
    cooler = parser.with_search(temperature=3.0)
    mean = (probability(parser) + probability(cooler)) / 2
    assert probability(AmrParser.ensemble([parser, cooler])) == pytest.approx(mean, rel=1e-3)


def test_the_teachers_weights_give_its_best_tree_the_same_score_in_the_shift_reduce_search(teacher):
    (cky,), sentence = teacher.first_stages, ccg.english.tokenizer.tokenize("The boy sleeps.")
    stepwise = TeacherShiftReduce(cky.inventory, cky.config, cky.files()["teacher.safetensors"])
    ((best,),), ((found,),) = (stage.search([sentence], 64, 1, 0.0) for stage in (cky, stepwise))
    assert found.actions == best.actions
    assert found.score == pytest.approx(best.score, abs=0.3)  # Equal trees are summed.


def test_added_entries_are_used_and_saved(sample_run, tmp_path):
    (path := tmp_path / "mine.txt").write_text("blick wug :- N[sg] : unicorn:<e,t>\n")
    for folder in sample_run[0], sample_run[0] / "teacher":
        extended = ccg.load(folder)
        extended.add_entries(path)
        extended.save(tmp_path / folder.name)
        (parse,) = ccg.load(tmp_path / folder.name).parse(["The blick wug sleeps."])
        assert {concept for _, _, concept in parse.amr.instances()} == {"sleep-01", "unicorn"}
    path.write_text('\nwug :- N : "a (b":<e,t>\n')
    with pytest.raises(FormatError, match="mine.txt:2: PENMAN cannot write"):
        extended.add_entries(path)
