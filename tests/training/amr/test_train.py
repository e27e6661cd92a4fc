import math

import jax
import numpy as np
import pytest

from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError
from models.amr.parser import AmrParser
from models.shift_reduce.parser import with_tags
from models.stage_one import Proposed
from training.amr import train
from training.amr.corpora.named import load_corpus
from training.core.workdir import Workdir
from training.run import load_config

SMALL = "network.encoder.layers=0", "network.window=0", "training.epochs=3"


def setting(sample_run, folder, spec, *fields):
    """A config, its corpus, and a work directory that shares the sample run's teacher."""
    config = load_config(spec, [f"--config.{field}" for field in fields])
    return load_corpus(config), config, Workdir(folder, config, sample_run[0] / "cache")


def test_the_paper_preset_has_the_papers_sizes_and_searches_as_it_trains(sample_run, tmp_path):
    corpus, config, workdir = setting(
        sample_run, tmp_path, "sr_amr:paper", "training.batch_tokens=256"
    )
    teacher, folder = train.load_teacher(corpus, config, workdir)
    trainer = train.make_trainer(corpus, teacher.first_stages[0].inventory, config, folder)
    state = trainer.first_state
    for number in range(3):
        state, _ = trainer.epoch(state, number, np.random.default_rng(number))
    AmrParser(config, [trainer.parser(state)], teacher.stage_two).save(tmp_path)
    (stage,) = AmrParser.restore(tmp_path).first_stages
    network = stage.network
    shapes = [
        x.shape for x in (network.first.kernel, network.third.kernel, network.actions.bilinear)
    ]
    assert shapes == [(213, 65), (65, 50), (356, 50)]
    unseen = network.actions({"attachment": [(10**6, 1, 2)]}) - network.actions(
        {"attachment": [(10**6, 3, 4)]}
    )
    assert not np.asarray(unseen).any()

    # The greedy search builds logical forms step by step; training replays the same tree at once.
    sentences = [tokenize(example.text) for example in corpus.train[:12]]
    found = stage.search(sentences, 1, 1, 0.0)
    proposed = with_tags(
        [Proposed.of(s, stage.inventory.proposer) for s in sentences], stage.tagger
    )
    pairs = [
        (p, h[0]) for p, h in zip(proposed, found, strict=True) if "EMPTY" not in str(h[0].signs)
    ]
    forests = [trainer.generate(sentence, [hypothesis.actions]) for sentence, hypothesis in pairs]
    replayed = [scores[0] for scores in trainer.tree_scores(state.average, forests)]
    assert len(pairs) > 5 and replayed == pytest.approx([h.score for _, h in pairs], abs=1e-3)


def test_each_epoch_takes_the_tree_that_the_network_prefers(sample_run, tmp_path):
    corpus, config, workdir = setting(sample_run, tmp_path, "sr_amr", *SMALL)
    teacher, folder = train.load_teacher(corpus, config, workdir)
    trainer = train.make_trainer(corpus, teacher.first_stages[0].inventory, config, folder)
    assert [folder] == list((sample_run[0] / "cache").glob("teacher-*"))
    sentences = [tokenize(example.text) for example in corpus.train[:30]]
    trainer.forests = [
        trainer.generate(
            Proposed.of(sentence, trainer.inventory.proposer), [h.actions for h in own]
        )
        for sentence, own in zip(
            sentences, teacher.first_stages[0].search(sentences, None, 5, 20.0), strict=True
        )
    ]
    weights = trainer.first_state.weights
    chosen, scores = trainer.choose_trees(weights), trainer.tree_scores(weights, trainer.forests)
    assert all(
        math.isclose(own[n], max(own), abs_tol=1e-4) for own, n in zip(scores, chosen, strict=True)
    )
    assert chosen != trainer.choose_trees(jax.tree.map(lambda x: -x, weights))


@pytest.mark.parametrize(
    "field", ["search.beam=0", "training.batch_tokens=0", "training.inexact=x", "induction.folds=0"]
)
def test_a_bad_setting_is_refused_before_training(sample_run, tmp_path, field):
    with pytest.raises(CcgError, match=field.split("=")[0]):
        train.fit(*setting(sample_run, tmp_path, "sr_amr", field))
