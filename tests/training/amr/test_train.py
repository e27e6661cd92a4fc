import math

import jax
import numpy as np
import pytest

from ccg.english.tokenizer import tokenize
from models.amr.parser import AmrParser
from models.shift_reduce.parser import with_tags
from training.amr.train import TrainableAmr
from training.core.workdir import Workdir
from training.run import load_config
from training.shift_reduce.algorithm_1 import Trainer

SMALL = "network.encoder.layers=0", "network.window=0", "training.epochs=3"


def setting(sample_run, folder, spec, *fields):
    """A corpus, the sample run's teacher with its trees, and a trainer over those."""
    config = load_config(spec, [f"--config.{field}" for field in fields])
    task, workdir = (
        TrainableAmr.for_config(config),
        Workdir(folder, config, sample_run[0] / "cache"),
    )
    source = task.supervise(corpus := task.load_corpus(config), config, workdir)
    return corpus, source, Trainer(source.data, config, workdir, source.extras)


def test_the_paper_preset_has_the_papers_sizes_and_searches_as_it_trains(sample_run, tmp_path):
    corpus, source, trainer = setting(
        sample_run, tmp_path, "sr_amr:paper", "training.batch_tokens=256"
    )
    state = trainer.updater.first_state
    for number in range(3):
        state, _ = trainer.epoch(state, number, np.random.default_rng(number))
    AmrParser(source.complete_fn(trainer.updater.parser(state))).save(tmp_path)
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
    proposed = with_tags([stage.inventory.propose(s) for s in sentences], stage.tagger)
    pairs = [
        (p, h[0]) for p, h in zip(proposed, found, strict=True) if "EMPTY" not in str(h[0].signs)
    ]
    forests = [trainer.confgen(sentence, [hypothesis.actions]) for sentence, hypothesis in pairs]
    replayed = [scores[0] for scores in trainer.updater.tree_scores(state.average, forests)]
    assert len(pairs) > 5 and replayed == pytest.approx([h.score for _, h in pairs], abs=1e-3)


def test_each_epoch_takes_the_tree_that_the_network_prefers(sample_run, tmp_path):
    corpus, source, trainer = setting(sample_run, tmp_path, "sr_amr", *SMALL)
    assert len([*(sample_run[0] / "cache").glob("teacher-*")]) == 1
    sentences = [tokenize(example.text) for example in corpus.train[:30]]
    trainer.gold = [
        trainer.confgen(trainer.inventory.propose(sentence), [h.actions for h in own])
        for sentence, own in zip(
            sentences, source.teacher.first_stages[0].search(sentences, None, 5, 20.0), strict=True
        )
    ]
    weights = trainer.updater.first_state.weights
    chosen, scores = (
        trainer.choose_trees(weights),
        trainer.updater.tree_scores(weights, trainer.gold),
    )
    assert all(
        math.isclose(own[n], max(own), abs_tol=1e-4) for own, n in zip(scores, chosen, strict=True)
    )
    assert chosen != trainer.choose_trees(jax.tree.map(lambda x: -x, weights))
