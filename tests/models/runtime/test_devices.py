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
from ccg.search.astar.rule_table import RuleTable
from models.astar.parser import SyntaxParser
from training.amr.train import TrainableAmr
from training.shift_reduce.algorithm_1 import Trainer
from training.run import load_config
from training.syntax import corpora
from training.syntax.train import Stages, make_grammar
from training.astar.violations import train_global
from training.core.workdir import Workdir

fields = "encoder.layers=0 encoder.dropout=0. encoder.word_dropout=0. dropout=0. "
fields += "concept_dropout=0. score_dropout=0."
config = load_config("sr_amr:joint", [f"--config.network.{field}" for field in fields.split()])
task = TrainableAmr.for_config(config)
corpus, workdir = task.load_corpus(config), Workdir(tempfile.mkdtemp(dir=sys.argv[2]), config)
source = task.supervise(corpus, config, workdir)
trainer = Trainer(source.data, config, workdir, source.extras)
state, losses = trainer.epoch(trainer.updater.first_state, 0, np.random.default_rng(0))

config = load_config("astar_ccg")
config.tagger.update(epochs=2, batch_rows=8)
config.tagger.encoder.layers = config.jackknife.folds = 0
config.global_model.encoder.update(dropout=0.0, hidden_dropout=0.0, word_dropout=0.0)
config.train.update(epochs=1, optimizer="sgd", max_forest=60)
sample, workdir = corpora.load_corpus("sample"), Workdir(tempfile.mkdtemp(dir=sys.argv[2]), config)
stages = Stages(config, sample._replace(train=sample.train[:80]), workdir)
tagger, words = stages.tagger(), [example.tokens for example in stages.corpus.train]
table = RuleTable(make_grammar(config.grammar, sample.train), tagger.tags)
local = SyntaxParser(config, tagger, table)
gold = stages.oracle_trees(table)
model = train_global(local, words, local.tag(words), gold, sample.dev[:2], workdir=workdir).model
tokens, unit = model.tokens(words, local.tag(words)), model.network.weights

texts = [example.text for example in corpus.train[:60]]
parses = ccg.load(sys.argv[1]).parse(texts, beam=4)
trees = ccg.load("syntax").parse(texts)
trained = state.weights, tagger.network, unit
print(json.dumps({
    "rows": [len(tokens.ids), len(jax.numpy.asarray(tokens.ids).addressable_shards[0].data)],
    "devices": [len(jax.tree.leaves(x)[0].devices()) for x in trained],
    "numbers": [*map(float, [*losses.values(), abs(tagger.network.tags.kernel[...]).sum()])],
    "unit": [*map(float, [unit["output_bias"], *unit["direct"]])],
    "results": [str(p.amr) for p in parses] + [ccg.dumps([p]) for p in trees],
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
    assert (one["rows"], four["rows"], four["devices"]) == ([16, 16], [16, 4], [4, 4, 4])
    assert abs(one["unit"][1]) > 1e-3  # It starts at zero.
    assert four["unit"] == pytest.approx(one["unit"], rel=1e-2)
    assert four["numbers"] == pytest.approx(one["numbers"], rel=1e-3)
    assert four["results"] == one["results"]
