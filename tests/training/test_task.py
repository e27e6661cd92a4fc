import pickle

import pytest

import ccg
from models.semantic_parser import SemanticParser
from tests.toy_task import meaning
from training.run import load_config, train

FIELDS = "parser=toy", "training.epochs=12", "network.encoder.layers=0", "network.window=0"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    fields = [f"--config.{field}" for field in (*FIELDS, "training.batch_tokens=64")]
    return folder, train(load_config("sr_amr", fields), folder)


def test_a_task_with_quantifiers_and_negation_trains_through_the_interface_alone(run):
    _, metrics = run
    assert metrics["test"] == metrics["teacher"]["test"] == {"exact_match": 100}


def test_its_saved_parser_tells_scopes_apart_and_shows_its_derivation(run):
    parser = pickle.loads(pickle.dumps(ccg.load(run[0])))
    texts = ["Every fox not always sing", "every fox always not sing"]
    for text, parse in zip(texts, parser.parse(texts), strict=True):
        assert parse.status == "complete"
        assert parse.logical_form == parse.derivation.semantics == meaning(text.lower().split())


def test_an_unknown_word_is_skipped_and_nonsense_fails(run):
    skipped, nonsense = SemanticParser.restore(run[0]).parse(["no dog ever bark", "dog dog"])
    assert (skipped.status, skipped.logical_form) == ("partial", meaning(["no", "dog", "bark"]))
    assert (nonsense.status, nonsense.logical_form) == ("failed", None)


def test_a_users_entry_teaches_it_a_word(run, tmp_path):
    parser = SemanticParser.ensemble([SemanticParser.restore(run[0])] * 2)
    (tmp_path / "wolf.lex").write_text("grey wolf :- N : wolf:<e,t>")
    parser.add_entries(tmp_path / "wolf.lex")
    assert parser.parse(["no grey wolf sing"])[0].logical_form == meaning(["no", "wolf", "sing"])


def test_it_is_fine_tuned_with_no_code_of_its_own(run, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.toy_task.NOUNS", ("wolf", "hen"))
    fields = "parser=toy", f"init_from={run[0]}", "training.epochs=3", "training.batch_tokens=64"
    metrics = train(load_config("sr_amr", [f"--config.{field}" for field in fields]), tmp_path)
    assert (metrics["before"]["dev"], metrics["dev"]) == ({"exact_match": 0}, {"exact_match": 100})
    (parse,) = SemanticParser.restore(tmp_path).parse(["no fox always sing"])
    assert parse.logical_form == meaning(["no", "fox", "always", "sing"])
