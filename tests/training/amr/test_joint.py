import numpy as np

import ccg
from training.amr.stage_two_loss import LABEL, WRONG
from training.amr.train import TrainableAmr
from training.core.workdir import Workdir
from training.fine_tuning.growth import arrays_of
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


def test_an_ensemble_relabels_the_silver_graphs_that_are_doubtful(joint_run, tmp_path):
    (tmp_path / "silver.amr").write_text(
        "# ::snt Ada wants to sleep.\n(w / want-01 :rel (s / sleep-01))\n\n"
        "# ::snt The dog sleeps in Oslo.\n(s / sleep-01 :ARG0 (d / dog))\n"
    )
    fields = f"joint.distil_from={joint_run[0]},{joint_run[0]}", "joint.min_count=1"
    task, corpus, *run = setting(tmp_path, *fields, f"joint.silver={tmp_path / 'silver.amr'}")
    examples = task.supervise(corpus, *run).data.examples
    words = {
        e.sentence.text: [lexeme.tokens for _, lexeme in e.lexemes() if lexeme.filler]
        for e in examples
        if e.silver
    }
    assert ("ada",) in words["Ada wants to sleep."]  # Only the teacher has a node for her.
    assert words["The dog sleeps in Oslo."] == [("dog",), ("sleeps",)]


def test_a_batch_that_is_split_counts_stage_twos_targets_once(tmp_path):
    task, corpus, config, workdir = setting(tmp_path, "network.encoder.layers=0")
    source = task.supervise(corpus, config, workdir)
    trainer = Trainer(source.data, config, workdir, source.extras)
    crowded = [own._replace(decisions=np.tile(own.decisions, (3, 1))) for own in trainer.gold]
    layout = layouts(crowded, config)[0]
    batches = trainer.updater.batches(layout, [crowded[member] for member in layout.members])
    first, *rest = [(batch.targets[:, LABEL] != WRONG).sum() for batch in batches]
    assert first > 0 and rest and not any(rest)


def test_a_run_starts_from_a_models_weights_and_rotates_its_other_pools(joint_run, tmp_path):
    (tmp_path / "silver.amr").write_text(
        "".join(
            f"# ::snt The {noun} sleeps.\n(s / sleep-01 :ARG0 (x / {noun}))\n\n"
            for noun in ("boy", "girl", "dog", "cat", "man", "king", "fox", "child")
        )
    )
    config = ccg.load(joint_run[0]).config.copy_and_resolve_references()
    config.network.start_from = str(joint_run[0])
    config.network.encoder.pretrained = str(joint_run[0] / "encoder")
    config.joint.update(silver=str(tmp_path / "silver.amr"), silver_epochs=1, silver_kept=1)
    config.joint.update(silver_passes=1, generated=12, generated_each=2)
    task, workdir = TrainableAmr.for_config(config), Workdir(tmp_path / "run", config)
    source = task.supervise(task.load_corpus(config), config, workdir)
    extras = source.extras._replace(start_from=ccg.load(joint_run[0]))
    trainer = Trainer(source.data, config, workdir, extras)

    silver = [trainer._silver(epoch) for epoch in range(3)]
    assert [*map(len, silver)] == [len(trainer.silver), 1, 1] and silver[1][0] is not silver[2][0]
    generated = [id(own) for epoch in range(3) for own in trainer._generated(epoch)]
    assert len(set(generated)) == 6

    old, new = ccg.load(joint_run[0]).first_stages[0], trainer.parser(trainer.updater.first_state)
    before, after = arrays_of(old.network), arrays_of(new.network)
    np.testing.assert_array_equal(after["arcs.project"], before["arcs.project"])
    shared = [word for word in old.featurizer.words if word in new.featurizer.words]
    rows = [[stage.featurizer.words[word] for word in shared] for stage in (old, new)]
    assert rows[0] != rows[1]
    np.testing.assert_array_equal(after["encoder.words"][rows[1]], before["encoder.words"][rows[0]])
