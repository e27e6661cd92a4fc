"""The real training run on the embedded sample, and the parser that it gives."""

import os

import numpy as np
import pytest

import ccg
from ccg.errors import CcgError
from ccg.formats.auto import format_auto, parse_auto
from configs.astar_ccg import get_config
from experiments.astar_paper import Study
from models.astar.words import fit_featurizer
from training.astar.oracle import Oracle
from training.core.workdir import Workdir
from training.run import train as run_config
from training.syntax.corpora import SAMPLE, load_corpus, read_examples
from training.syntax.evaluate import evaluate_examples
from training.syntax.tagger import fold_members, inventory, new_tagger
from training.syntax.train import make_grammar, train

SENTENCES = ["Fruit flies like bananas.", "She reads the book that he wrote.", "Dogs bark"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    config, path = get_config(), tmp_path_factory.mktemp("syntax")
    config.train.epochs = 2
    return path, train(config, Workdir(path, config))


@pytest.fixture(scope="module")
def parser(run):
    return ccg.load(run[0])


def test_training_learns_the_sample_and_holds_folds_out(run, parser):
    metrics, seen = run[1], evaluate_examples(parser, read_examples(SAMPLE))
    assert metrics["dev"]["labelled_f1"] > 50 and metrics["dev"]["certified_optimal"] == 100
    assert metrics["train"]["oracle_share"] == 100
    assert metrics["train"]["held_out_accuracy"] < seen["tagger_accuracy"] - 10
    assert seen["gain"]["gain"] == pytest.approx(
        seen["labelled_f1"] - seen["local"]["labelled_f1"], abs=0.02
    )


def test_scores_are_the_tags_and_the_global_terms(parser):
    for parse in parser.parse(SENTENCES, nbest=3):
        ranked = [parse, *parse.alternatives]
        assert parse.optimal and parse.explored >= 2 * len(parse.tokens) - 1
        assert [p.score for p in ranked] == sorted((p.score for p in ranked), reverse=True)
        ceiling = parser.tag([parse.tokens]).supertags.score(0, 0)
        for each in ranked:
            steps = parser.explain(each.tokens, each.derivation)
            assert all(parser.table.grammar.licenses(score.step) for score in steps)
            lost = sum(score.tag_penalty + score.global_penalty for score in steps)
            assert each.score == pytest.approx(ceiling - lost, abs=1e-3)


def test_heuristics_and_batch_mates_change_nothing_and_no_decoder_beats_a_star(parser):
    best = [parse.score for parse in parser.parse(SENTENCES)]
    alone = [parser.with_search(heuristic="tags").parse([text])[0].score for text in SENTENCES]
    assert alone == pytest.approx(best, abs=1e-3)
    for other in (
        parser.parse(SENTENCES, beam=64),
        parser.with_search(decoder="rerank").parse(SENTENCES),
    ):
        assert all(
            p.score <= top + 1e-3 and not p.optimal for p, top in zip(other, best, strict=True)
        )


def test_a_limit_backs_off_to_the_local_parse(parser):
    [limited] = parser.with_search(max_forest=2).parse(SENTENCES[:1])
    [local] = parser.with_search(decoder="local").parse(SENTENCES[:1])
    assert limited.status == "complete" and not limited.optimal and "limit" in limited.reason
    assert limited.derivation == local.derivation and local.optimal


def test_odd_input_never_ends_a_batch(parser):
    texts = ["", "(((", "这不是 🙂", "and and and", "the dog , " * 23, "a " * 300]
    parses = parser.with_search(beta=0.1, max_forest=500).parse(texts)
    assert [parse.status == "failed" for parse in parses] == [True, *[False] * 4, True]
    assert "partial" in [parse.status for parse in parses]
    for parse in parses[1:-1]:
        assert len(parse_auto(format_auto(parse.derivation)).leaves()) == len(parse.tokens)


def test_roots_and_the_trace(parser):
    [parse] = parser.with_search(roots="NP", beta=0.0).parse(SENTENCES[2:])
    assert parse.derivation.category.text == "NP"
    [parse] = parser.parse(SENTENCES[:1])
    lines = parser.trace(parse.sentence)
    assert len(lines) == parse.explored and f"{parse.score:.3f}" in lines[-1]


@pytest.mark.parametrize(
    "options", [{"decoder": "x"}, {"global_weight": -1.0}, {"x": 1}, {"beta": "x"}, {"roots": "Q"}]
)
def test_bad_search_options_are_refused(parser, options):
    with pytest.raises(CcgError):
        parser.with_search(**options)


@pytest.mark.parametrize(
    ("field", "value"),
    [("train.violations", "x"), ("global_model.context", "x"), ("jackknife.folds", 1)],
)
def test_a_bad_config_is_refused_before_training(tmp_path, field, value):
    config = get_config()
    config.update_from_flattened_dict({field: value})
    with pytest.raises(CcgError):
        run_config(config, tmp_path)
    assert not (tmp_path / "cache").exists()


def test_the_comparisons_run_and_reuse_the_taggers(run, parser):
    study = Study(parser, run[0], {"train.epochs": 1}, only=["local", "global", "beam 2", "greedy"])
    assert f"| global | {run[1]['dev']['labelled_f1']:.2f} |" in study.local_global()
    assert "| beam 2 |" in study.decoders() and "| greedy |" in study.updates()
    assert len(list((run[0] / "cache").glob("tagger-*"))) == 1
    assert "| total |" in study.garden_path("The old dog sees a cat .", (2, 6))


def test_the_local_decoder_agrees_with_depccg(parser):
    pytest.importorskip("depccg")
    from experiments.astar_depccg import compare

    words = [example.tokens for example in load_corpus("sample").dev]
    assert compare(parser, words, 1)["same best score"] == len(words)


def test_the_paper_preset_has_the_paper_s_sizes_and_takes_word_vectors():
    config, train = get_config("ewt,paper"), load_corpus("sample").train
    vector = np.arange(50, dtype=np.float32)
    tagger = new_tagger(config.tagger, train, inventory(train, 1), 0, {"zebra": vector})
    encoder = tagger.network.encoder
    assert encoder.cells[0].input.kernel.shape == (306, 3 * 128)
    assert np.array_equal(encoder.words[...][tagger.featurizer(["Zebra"])[0, 0]], vector)
    assert fit_featurizer(config.global_model.words, [["a"]]).width == 1
    assert (config.train.optimizer, get_config("ewt").train.optimizer) == ("adam", "adagrad")
    with pytest.raises(ValueError, match="preset"):
        get_config("ewt,x")


def test_folds_partition_the_corpus():
    assert sorted(np.concatenate(fold_members(1003, 4))) == list(range(1003))


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="needs the corpora")
def test_most_of_ewt_has_an_oracle_tree():
    train = load_corpus("ewt").train
    oracle = Oracle(make_grammar(get_config("ewt").grammar, train))
    assert np.mean([oracle(example.derivation) is not None for example in train[::40]]) > 0.96
