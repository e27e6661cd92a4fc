"""A joint model's training data: the induced derivations of gold and silver graphs.

It has no teacher. Its network also learns arcs, and stage two's choices, from the same trees.
"""

from collections.abc import Sequence

from ml_collections import ConfigDict

from ccg.amr.grammar import AmrGrammar
from ccg.amr.graph import Node
from ccg.amr.resolution import Resolution
from ccg.amr.task import AmrTask
from ccg.errors import FormatError
from ccg.formats.penman import AmrExample
from ccg.semantics.grammar import UnaryRule
from models.amr.neural_stage_two import Labels
from models.amr.parser import joint_heads, with_own_stage_two
from training.amr import distillation
from training.amr.alignment.oracle import gold_resolution
from training.amr.corpora.named import Corpus, load_silver
from training.amr.induction.derive import Derived, derive
from training.amr.migrations import load_training_set
from training.amr.stage_two_loss import TargetLoss, TargetWriter
from training.core.loop import report
from training.core.workdir import Workdir, digest
from training.shift_reduce.examples import Example, TrainingSet, build_inventory, searchable
from training.shift_reduce.updates import Extras
from training.task import Supervision


def resolved_graph(derived: Derived) -> tuple[Node, Resolution] | None:
    """A derivation's graph and its right resolution; None if it needs a step the rules forbid."""
    (operations,) = derived.as_example().trees
    grammar = AmrGrammar([rule for rule in operations if isinstance(rule, UnaryRule)])
    actions = grammar.actions(operations)
    try:
        (tree,) = grammar.graphs(actions, [sign for sign, _ in grammar.signs(actions)])
    except FormatError:
        return None
    return tree.value, gold_resolution(tree.value, derived.gold)


def with_targets(derived: Derived, write_targets: TargetWriter) -> Example | None:
    """The example of an induced derivation, if it has a `resolved_graph`."""
    if (found := resolved_graph(derived)) is None:
        return None
    example, (root, resolution) = derived.as_example(), found
    return example._replace(targets=write_targets(root, example.sentence.tokens, resolution))


def _induce(
    task: AmrTask,
    gold: Sequence[AmrExample],
    silver: Sequence[AmrExample],
    texts: Sequence[str],
    config: ConfigDict,
) -> TrainingSet:
    least, iterations = config.joint.min_count, config.induction.alignment_iterations
    derived = derive([*gold, *silver], task.word_table, iterations, min_count=least, joint=True)
    write_targets = TargetWriter(task.word_table.frames)
    examples = [
        example._replace(silver=number >= len(gold))
        for number, one in enumerate(derived)
        if one.steps and (example := with_targets(one, write_targets))
    ]
    if texts:
        examples += distillation.label(config.joint.distil_from, texts, write_targets)
    inventory = build_inventory(task, examples, least)
    examples = searchable(examples, inventory)
    others = sum(example.silver for example in examples)
    report(
        f"induction: {len(examples) - others} gold and {others} silver derivations, "
        f"{len(inventory.lexicon)} entries, {len(inventory.templates)} templates"
    )
    return TrainingSet(inventory, examples, write_targets.labels()._asdict())


def supervise(task: AmrTask, corpus: Corpus, config: ConfigDict, workdir: Workdir) -> Supervision:
    """The trees for these settings, induced unless they are cached."""
    joint = config.joint
    silver = load_silver(joint.silver, corpus) if joint.silver else []
    texts = distillation.load_text(joint.text, corpus) if joint.distil_from else []
    settings = {
        "corpus": corpus.digest(),
        "silver": Corpus(silver, {}, []).digest(),
        "distilled": texts and [digest(texts), distillation.fingerprint(joint.distil_from)],
        "induction": config.induction,
        "min_count": joint.min_count,
        "sample": config.corpus == "sample",
    }
    workdir.pin("silver", {"digest": settings["silver"], "text": digest(texts)})
    folder = workdir.stage(
        "derivations",
        settings,
        lambda at: _induce(task, corpus.train, silver, texts, config).save(at),
    )
    data = load_training_set(folder, task, corpus)
    extras = Extras(joint_heads(config, data.labels), TargetLoss(Labels(**data.labels)))
    return Supervision(data, extras, with_own_stage_two)
