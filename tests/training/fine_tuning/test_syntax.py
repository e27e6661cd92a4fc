from pathlib import Path

import numpy as np
import pytest

import ccg
from training.fine_tuning.syntax import grown_parser
from training.run import load_config, train
from training.syntax.corpora import load_corpus

BASE = Path(__file__).parents[2] / "models" / "format_2" / "syntax"
OLD = [" ".join(example.tokens) for example in load_corpus("sample").train[:20]]


def leaf(category, pos, word):
    return f"(<L {category} {pos} {pos} {word} {category}>)"


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    """Orders, with a supertag, a part of speech, a root and a unary rule that are new."""
    file = tmp_path_factory.mktemp("orders") / "orders.auto"
    file.write_text(
        "".join(
            f"ID={verb}.{thing}\n(<T S[imp] 0 2> {leaf('S[imp]/PR', 'CMD', verb)} "
            f"(<T PR 0 1> {leaf('N', 'NN', thing)} ) )\n"
            for thing in ("hatch", "crate", "valve", "lever", "drone", "cable", "panel")
            for verb in ("rotate", "lift", "scan")
        )
    )
    fields = "corpus=auto", f"path={file}", f"init_from={BASE}", "fine_tuning.layer_rate=2"
    return [
        f"--config.{field}"
        for field in (*fields, "tagger.batch_rows=2", "fine_tuning.interpolation=1")
    ]


def test_before_the_first_step_the_grown_parser_parses_as_the_model_did(flags):
    config, base = load_config("astar_ccg", flags), ccg.load(BASE)
    grown = grown_parser(base, config, load_corpus("auto", config.path).train)
    assert [tag.text for tag in grown.tagger.tags[len(base.tagger.tags) :]] == ["S[imp]/PR"]
    words, size = [["rotate", "the", "hatch"]], len(base.tagger.tags)
    ((_, then, *_),), ((_, now, *_),) = base.tagger.scores(words), grown.tagger.scores(words)
    assert np.allclose(now[:, :size] - now[:, :1], then - then[:, :1], atol=1e-4)
    for old, new in zip(base.parse(OLD), grown.parse(OLD), strict=True):
        assert new.dependencies == old.dependencies


def test_a_model_learns_a_treebank_and_its_run_can_be_extended(flags, tmp_path, capsys):
    for epochs in 4, 8:
        capsys.readouterr()
        config = load_config("astar_ccg", [*flags, f"--config.tagger.epochs={epochs}"])
        metrics = train(config, tmp_path)
    lines = [line for line in capsys.readouterr().err.splitlines() if ": epoch" in line]
    assert [line.split()[2] for line in lines] == ["5/8,", "6/8,", "7/8,", "8/8,"]
    assert (metrics["before"]["dev"]["labelled_f1"], metrics["dev"]["labelled_f1"]) == (0, 100)
    assert metrics["dev"]["gain_on_before"]["low"] > 0
    parser = ccg.load(tmp_path)
    (parse,) = parser.parse(["lift gate"])
    assert parse.derivation.category.text == "S[imp]" and parser.model is not None


def test_a_taggers_cached_stage_is_extended_too(tmp_path, capsys):
    for epochs in 1, 2:
        capsys.readouterr()
        fields = f"epochs={epochs}", "encoder.layers=0", "attention_size=0"
        train(
            load_config("astar_ccg:sample,local", [f"--config.tagger.{f}" for f in fields]),
            tmp_path,
        )
    log = capsys.readouterr().err
    assert "tagger: resuming after epoch 1" in log and log.count(": epoch") == 1
