"""Trains on the sample, and uses the model as a user would."""

import contextlib
import json
import pickle
import random
import sys
from xml.etree import ElementTree

import pytest

import ccg
import main
from ccg.formats.writers import write_document
from ccg.logic.files import read_pairs, read_types
from ccg.terms import parse_term
from training.logic.corpora import SAMPLE
from training.run import load_config, train

TYPES = read_types(SAMPLE / "films.types")
DEV = read_pairs(SAMPLE / "dev.ccg", TYPES)
SEED = r"""
// A word, a constant and a name that no training sentence has.
westerns :- N : western:<film,t>
priciest :- NP/N : (lambda $0:<e,t> (argmax:<<e,t>,<<e,i>,e>> $0 budget:<film,i>))
Blue Tram :- NP : blue_tram:film
"""
FIELDS = "training.epochs=12", "training.batch_tokens=64", "network.encoder.layers=0"
FIELDS += "search.beam=16", "search.unsure_beam=16"  # One beam compiles sooner than two.


def term(text):
    return parse_term(text, TYPES.check)


def trained(folder, *fields):
    flags = [f"--config.{field}" for field in fields]
    return train(load_config("sr_lambda", flags), folder)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lambda")
    (folder / "seed.lex").write_text(SEED)
    files = (
        f"corpus={SAMPLE / 'train.ccg'}",
        f"test_files={SAMPLE / 'dev.ccg'}",
        f"types={SAMPLE / 'films.types'}",
        f"lexicon={SAMPLE / 'names.lex'},{folder / 'seed.lex'}",
    )
    return folder / "run", trained(folder / "run", *FIELDS, *files)


@pytest.fixture(scope="module")
def parser(run):
    return ccg.load(run[0])


def test_it_learns_from_a_users_files(run):
    _, metrics = run
    assert metrics["derived"] == 100
    assert min(metrics["test"]["exact_match"], metrics["teacher"]["test"]["exact_match"]) > 85


def test_case_and_final_punctuation_make_no_difference(parser):
    parses = parser.parse(["who directed salt", "Who directed Salt?", "WHO DIRECTED SALT ?!"])
    wanted = term("(lambda $0:e (directed:<person,<film,t>> $0 salt:film))")
    assert {(p.status, p.logical_form, round(p.score, 3)) for p in parses} == {
        ("complete", wanted, round(parses[0].score, 3))
    }


def test_seed_entries_names_and_numbers_that_training_never_saw(parser):
    texts = "Which westerns star Ada Marsh?", "What is the priciest film?", "How long is Blue Tram?"
    forms = [str(p.logical_form) for p in parser.parse([*texts, "Which films came out in 1875?"])]
    assert "western:" in forms[0] and "acted_in:" in forms[0]
    assert forms[1].startswith("(argmax:") and "budget:" in forms[1]
    assert forms[2] == "(length:<film,i> blue_tram:film)"
    assert "1875:i" in forms[3]


def test_a_listed_name_may_have_an_ending(parser):
    inflected, bare = parser.parse(
        ["Which films are from New Zealandista?", "Which films are from New Zealand?"]
    )
    assert inflected.logical_form == bare.logical_form


def test_skipped_words_are_reported(parser):
    unknown, stranded, empty = parser.parse(["How long is Salt, folks?", "Salt Peru", "?"])
    assert (unknown.status, unknown.reason) == ("partial", "skipped 1 word: folks")
    assert unknown.logical_form == term("(length:<film,i> salt:film)")
    assert stranded.status == "partial" and stranded.logical_form is not None
    assert (empty.status, empty.logical_form) == ("failed", None)


def test_every_answer_is_well_typed_and_is_what_its_derivation_gives(parser):
    rng, words = random.Random(0), [word for pair in DEV for word in pair.text.split()]
    texts = [" ".join(rng.sample(words, rng.randint(1, 9))) for _ in range(60)]
    texts += ["How old is Salt?", "Who is the longest director?"]
    parses = [p for best in parser.parse(texts, nbest=3) for p in (best, *best.alternatives)]
    assert {"complete", "partial"} <= {parse.status for parse in parses}
    for parse in parses:
        if parse.status != "failed":
            assert term(str(parse.logical_form)) == parse.derivation.semantics
            assert parse.derivation.end == len(parse.tokens)


def test_the_n_best_forms_are_distinct_and_in_order(parser):
    (best,), (alone,) = (parser.parse([DEV[8].text], nbest=n) for n in (4, 1))
    ranked = [best, *best.alternatives]
    assert len({parse.logical_form for parse in ranked}) == len(ranked) > 1
    assert best.logical_form == alone.logical_form
    scores = [parse.score for parse in ranked if parse.status == "complete"]
    assert scores == sorted(scores, reverse=True)


def test_records_proofs_and_pictures(parser):
    parses = parser.parse(["Which films are not from Peru?", "?"])
    form = str(parses[0].logical_form)
    records = [json.loads(line) for line in write_document(parses, "jsonl").splitlines()]
    assert [record["logical_form"] for record in records] == [form, None]
    assert write_document(parses) == f"{form}\n\n"
    for name in "text", "latex", "html", "trace":
        assert "peru" in write_document(parses, name)
    assert "peru" in "".join(ElementTree.fromstring(parses[0].derivation_svg()).itertext())


def test_an_ensemble_and_a_copy_in_another_process(run, parser):
    texts, both = [pair.text for pair in DEV], ccg.load([run[0], run[0]])
    forms = [parse.logical_form for parse in parser.parse(texts)]
    assert [parse.logical_form for parse in both.parse(texts)] == forms
    assert [p.logical_form for p in pickle.loads(pickle.dumps(parser)).parse(texts)] == forms


def test_the_printed_lexicon_can_be_read_back_and_added_to(run, tmp_path):
    parser = ccg.load(run[0])
    lines = str(parser.lexicon).splitlines()
    assert any(line.startswith("blue tram :- NP : blue_tram:film") for line in lines)
    (star,) = [line for line in lines if line.startswith("star :- N/NP")]
    silent = next(line for line in lines if line.startswith("the :- X/X"))
    added = star.replace("star", "feature"), silent.replace("the", "kindly")
    (tmp_path / "more.lex").write_text("\n".join(added))
    parser.add_entries(tmp_path / "more.lex")
    new, old = parser.parse(
        ["Which films kindly feature Ada Marsh?", "Which films star Ada Marsh?"]
    )
    assert (new.status, new.logical_form) == ("complete", old.logical_form)


def test_the_commands(run, parser, tmp_path, monkeypatch):
    monkeypatch.setattr(ccg, "load", lambda _: parser)  # It has compiled its programs.
    monkeypatch.chdir(tmp_path)

    def command(line, output="out"):
        monkeypatch.setattr(sys, "argv", ["ccg", *line.split(), f"--output={output}"])
        with contextlib.suppress(SystemExit):
            main.run()
        return (tmp_path / output).read_text()

    (tmp_path / "in").write_text("".join(f"{pair.text}\n" for pair in DEV))
    model, gold = f"--model={run[0]}", f"evaluate --input={SAMPLE / 'dev.ccg'}"
    scores = json.loads(command(f"{gold} {model}"))
    assert scores == run[1]["test"] | {"unreadable": 0}
    for flags in "", "--format=jsonl", "--nbest=3":
        command(f"parse {model} --input=in {flags}", "parses")
        assert (
            json.loads(command(f"{gold} --predictions=parses"))["exact_match"]
            == scores["exact_match"]
        )
    assert "star :- N/NP" in command(f"lexicon {model}")


def test_fine_tuning_teaches_a_new_constant_and_keeps_the_old_ones(run, tmp_path):
    def pair(text, name):
        form = f"(lambda $0:e (wrote:<person,<film,t>> $0 {name.lower().replace(' ', '_')}:film))"
        return f"{text} {name}?\n{form}\n\n"

    names = "Salt", "Night Ferry", "Zero Hour", "Red Orchard"
    (tmp_path / "new.ccg").write_text("".join(pair("Who scripted", name) for name in names))
    (tmp_path / "dev.ccg").write_text(pair("Who scripted", "Glass River"))
    files = f"corpus={tmp_path}/new.ccg", f"dev_files={tmp_path}/dev.ccg"
    metrics = trained(
        tmp_path / "run", f"init_from={run[0]}", *files, f"test_files={SAMPLE}/dev.ccg"
    )
    assert (metrics["before"]["dev"]["exact_match"], metrics["dev"]["exact_match"]) == (0, 100)
    assert metrics["test"]["exact_match"] > 85
