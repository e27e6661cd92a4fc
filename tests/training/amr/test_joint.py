import numpy as np

from training.amr.stage_two_loss import LABEL, WRONG
from training.amr.train import TrainableAmr
from training.core.workdir import Workdir
from training.run import load_config
from training.shift_reduce.algorithm_1 import Trainer
from training.shift_reduce.updates import layouts


def setting(folder, *fields):
    config = load_config("sr_amr:joint", [f"--config.{field}" for field in fields])
    task = TrainableAmr.for_config(config)
    return task, task.load_corpus(config), config, Workdir(folder / "run", config)


def test_distillation_adds_the_models_derivations_but_never_a_dev_sentence(joint_run, tmp_path):
    fields = f"joint.distil_from={joint_run[0]}", f"joint.text={tmp_path / 'text'}"
    task, corpus, *run = setting(tmp_path, *fields)
    new, dev = ["The dog sleeps in Oslo.", "Ada wants to sleep."], corpus.dev["sample"]
    (tmp_path / "text").write_text("\n".join([*new, *new, *(e.text.upper() for e in dev)]))
    examples, again = (task.supervise(corpus, *run).data.examples for _ in range(2))
    silver = [example for example in examples if example.silver]
    assert sorted(example.sentence.text for example in silver) == sorted(new)
    assert all(len(example.targets) for example in silver)
    assert [one.trees for one in again] == [one.trees for one in examples]
    np.testing.assert_array_equal(again[-1].targets, examples[-1].targets)


def test_a_batch_that_is_split_counts_stage_twos_targets_once(tmp_path):
    task, corpus, config, workdir = setting(tmp_path, "network.encoder.layers=0")
    source = task.supervise(corpus, config, workdir)
    trainer = Trainer(source.data, config, workdir, source.extras)
    crowded = [own._replace(decisions=np.tile(own.decisions, (3, 1))) for own in trainer.gold]
    layout = layouts(crowded, config)[0]
    batches = trainer.updater.batches(layout, [crowded[member] for member in layout.members])
    first, *rest = [(batch.targets[:, LABEL] != WRONG).sum() for batch in batches]
    assert first > 0 and rest and not any(rest)
