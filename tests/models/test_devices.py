import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ccg

# Prints what one process finds, on however many devices it has.
PROGRAM = """
import json, sys, tempfile
import jax, numpy as np
import ccg
from models.devices import shard
from training.amr.corpora import load_corpus
from training.amr.joint import joint_trainer
from training.run import load_config
from training.syntax import corpora, tagger
from training.workdir import Workdir

fields = "encoder.layers=0 encoder.dropout=0. encoder.word_dropout=0. dropout=0. "
fields += "concept_dropout=0. score_dropout=0."
config = load_config("sr_amr:joint", [f"--config.network.{field}" for field in fields.split()])
corpus, workdir = load_corpus(config), Workdir(tempfile.mkdtemp(dir=sys.argv[2]), config)
trainer = joint_trainer(corpus, config, workdir)
state, losses = trainer.epoch(trainer.first_state, 0, np.random.default_rng(0))

section, train = load_config("astar_ccg").tagger, corpora.load_corpus("sample").train
section.encoder.layers = 0
model = tagger.new_tagger(section, train, tagger.inventory(train, 1), 0)
model = tagger.train_tagger(model, train, [], epochs=1, seed=0, workdir=workdir)

texts = [example.text for example in corpus.train[:60]]
parses = ccg.load(sys.argv[1]).parse(texts, beam=4)
tagged = ccg.load("syntax").with_search(decoder="local").parse(texts)
print(json.dumps({
    "shards": len(jax.numpy.asarray(shard(np.zeros(8))).addressable_shards),
    "devices": [len(jax.tree.leaves(x)[0].devices()) for x in (state.weights, model.network)],
    "numbers": [*map(float, losses.values()), float(abs(model.network.tags.kernel[...]).sum())],
    "results": [str(p.amr) for p in parses] + [ccg.dumps([p], "supertags") for p in tagged],
}))
"""


def test_four_devices_train_and_parse_as_one_does(sample_run, tmp_path):
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", PROGRAM, sample_run[0], tmp_path],
            cwd=Path(ccg.__file__).parents[1],
            env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": count},
            stdout=subprocess.PIPE,
        )
        for count in "14"
    ]
    one, four = (json.loads(run.communicate()[0]) for run in runs)
    assert (one["shards"], four["shards"], four["devices"]) == (1, 4, [4, 4])
    assert four["numbers"] == pytest.approx(one["numbers"], rel=1e-3)
    assert four["results"] == one["results"]
