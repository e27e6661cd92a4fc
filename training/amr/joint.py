"""A joint model's training data: the induced derivations of gold, generated and silver graphs.

It has no CKY teacher. Its network also learns arcs, and stage two's choices, from the same trees.
"""

import collections
from collections.abc import Iterator, Sequence
from typing import Any

from ml_collections import ConfigDict

from ccg.amr.graph import Node
from ccg.amr.resolution import Resolution
from ccg.amr.results.dropped import dropped_words
from ccg.amr.task import AmrTask
from ccg.formats.penman import AmrExample
from models.amr.neural_stage_two import Labels
from models.amr.parser import joint_heads, with_own_stage_two
from training.amr import distillation
from training.amr.alignment.oracle import gold_resolution
from training.amr.corpora.named import IN_AMR_3, Corpus, plain
from training.amr.corpora.repair import Repairer
from training.amr.corpora.silver import (
    Cleaner,
    Silver,
    load_silver,
    public_held_out,
    silver_digest,
)
from training.amr.induction.derive import Derived, derive
from training.amr.migrations import load_training_set
from training.amr.stage_two_loss import TargetLoss, TargetWriter
from training.core.loop import report
from training.core.workdir import Workdir, digest
from training.shift_reduce.examples import (
    Example,
    Interner,
    TrainingSet,
    build_inventory,
    searchable,
)
from training.shift_reduce.updates import Extras
from training.task import Supervision

SHARD = 50_000  # The most silver graphs that are aligned together, which bounds the memory.
MAX_DROPPED = 1  # A silver graph that has nothing for more content words is not learnt from.


def resolved_graph(derived: Derived) -> tuple[Node, Resolution]:
    """A derivation's graph and its right resolution."""
    grammar = derived.grammar
    actions = grammar.actions(derived.steps)
    (tree,) = grammar.graphs(actions, [sign for sign, _ in grammar.signs(actions)])
    return tree.value, gold_resolution(tree.value, derived.gold)


def with_targets(derived: Derived, write_targets: TargetWriter) -> tuple[Example, int]:
    """The example of an induced derivation, and how many content words it drops."""
    example, (root, resolution) = derived.as_example(), resolved_graph(derived)
    dropped = dropped_words(root, resolution.types, derived.steps, example.sentence)  # type: ignore[arg-type]
    targets = write_targets(root, example.sentence.tokens, resolution)
    return example._replace(targets=targets), len(dropped)


def _generate(task: AmrTask, config: ConfigDict, held_out: set[str]) -> list[AmrExample]:
    if not config.joint.generated:
        return []
    from training.amr.generation import generate

    made = generate(config.joint.generated, 0, task.word_table)
    unseen = [example for example in made if plain(example.text) not in held_out]
    return Repairer(task.word_table.frames).gold(unseen, to_amr_3=False)


class _Inducer:
    """Derives the graphs of all three kinds, and keeps only the trees.

    Attributes:
      examples: Those of gold graphs, of generated ones, and of silver ones that had no fault.
      doubtful: The other silver sentences, each with its example if it has one at all.
    """

    def __init__(self, task: AmrTask, config: ConfigDict):
        self.task, self.config = task, config
        self.write_targets, self.intern = TargetWriter(task.word_table.frames), Interner()
        self.examples: list[Example] = []
        self.doubtful: dict[str, Example | None] = {}
        self.counts = collections.Counter[str]()

    def _derive(self, pairs: Sequence[AmrExample]) -> Iterator[Derived]:
        """Each pair's derivation, which is freed once it has been read."""
        least, iterations = self.config.joint.min_count, self.config.induction.alignment_iterations
        derived = derive(pairs, self.task.word_table, iterations, min_count=least, joint=True)[::-1]
        while derived:
            yield derived.pop()

    def _example(self, derived: Derived, **kind: Any) -> tuple[Example | None, int]:
        if not derived.steps:
            return None, 0
        example, dropped = with_targets(derived, self.write_targets)
        return self.intern(example._replace(**kind)), dropped

    def add(
        self, gold: Sequence[AmrExample], generated: Sequence[AmrExample], silver: Sequence[Silver]
    ) -> None:
        """Aligns each shard of the silver graphs with the gold ones, and the first with all."""
        clean, shards = Cleaner(self.task.word_table.frames), -(-len(silver) // SHARD) or 1
        for shard in range(shards):
            cleaned = [*map(clean, silver[shard::shards])]
            self.doubtful |= {one.text: None for one in cleaned if not one.example}
            kept = [one for one in cleaned if one.example]
            self.counts.update(dropped=len(cleaned) - len(kept))
            sure = [*gold] if shard else [*gold, *generated]
            derived = self._derive(sure + [one.example for one in kept if one.example])
            for number, one in zip(range(len(sure)), derived, strict=False):
                is_wanted = not shard and (number < len(gold) or not one.wrong_arcs)
                if is_wanted and (example := self._example(one, generated=number >= len(gold))[0]):
                    self.examples.append(example)
            for (text, _, was_repaired), one in zip(kept, derived, strict=True):
                example, dropped = self._example(one, silver=True)
                self.counts.update(repaired=was_repaired, underived=not example)
                if example and not (one.wrong_arcs or was_repaired or dropped > MAX_DROPPED):
                    self.examples.append(example)
                else:
                    self.doubtful[text] = example if dropped <= MAX_DROPPED else None

    def distil(self, texts: Sequence[str]) -> None:
        """Adds the teacher's derivations of `texts`, and puts them in place of doubtful ones."""
        joint, asked = self.config.joint, [*texts, *filter(distillation.fits, self.doubtful)]
        found = distillation.label(joint.distil_from, asked, self.write_targets, joint.distil_beam)
        for text, example in found:
            is_doubtful = text in self.doubtful
            self.counts.update(relabelled=is_doubtful, distilled=not is_doubtful)
            self.doubtful.pop(text, None)
            self.examples.append(self.intern(example))


def _induce(
    task: AmrTask, corpus: Corpus, silver: Sequence[Silver], texts: list[str], config: ConfigDict
) -> TrainingSet:
    held_out, inducer = corpus.held_out(), _Inducer(task, config)
    if config.corpus in IN_AMR_3 or any(one.corpus for one in silver):
        held_out |= public_held_out() if silver or texts or config.joint.generated else set()
    silver = [one for one in silver if plain(one.text) not in held_out]
    gold = Repairer(task.word_table.frames).gold(corpus.train, to_amr_3=config.corpus in IN_AMR_3)
    inducer.add(gold, _generate(task, config, held_out), silver)
    if config.joint.distil_from:
        held_out |= {plain(one.text) for one in silver}
        inducer.distil([text for text in texts if plain(text) not in held_out])
    examples = inducer.examples + [example for example in inducer.doubtful.values() if example]
    inventory = build_inventory(task, examples, config.joint.min_count)
    examples = searchable(examples, inventory)
    others, made = sum(e.silver for e in examples), sum(e.generated for e in examples)
    if counts := ", ".join(f"{count} {name}" for name, count in (+inducer.counts).items()):
        report(f"silver: {len(silver)} graphs; {counts}")
    report(
        f"induction: {len(examples) - others - made} gold, {made} generated and {others} silver "
        f"derivations, {len(inventory.lexicon)} entries, {len(inventory.templates)} templates"
    )
    return TrainingSet(inventory, examples, inducer.write_targets.labels()._asdict())


def supervise(task: AmrTask, corpus: Corpus, config: ConfigDict, workdir: Workdir) -> Supervision:
    """The trees for these settings, induced unless they are cached."""
    joint = config.joint
    teacher = joint.distil_from and distillation.fingerprint(joint.distil_from)
    silver = load_silver(joint.silver, corpus)
    texts = distillation.load_text(joint.text, corpus) if teacher else []
    settings = {
        "corpus": corpus.digest(),
        "silver": silver_digest(silver),
        "distilled": [digest(texts), teacher] if teacher else [],
        "induction": config.induction,
        "min_count": joint.min_count,
        "sample": config.corpus == "sample",
    }
    # A run of format 2 finds its stage by a hash of the settings above, so these only add to them.
    settings |= {name: joint[name] for name in ("generated", "distil_beam") if joint[name]}
    workdir.pin("silver", {"digest": settings["silver"], "text": digest(texts)})
    folder = workdir.stage(
        "derivations", settings, lambda at: _induce(task, corpus, silver, texts, config).save(at)
    )
    data = load_training_set(folder, task, corpus)
    extras = Extras(joint_heads(config, data.labels), TargetLoss(Labels(**data.labels)))
    return Supervision(data, extras, with_own_stage_two)
