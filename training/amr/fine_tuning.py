"""What fine-tuning needs for AMR: an aligner that knows the model's words, and stage two.

A joint model's stage two gains outputs for new roles and types of names, and learns with the
network. A log-linear stage two is trained further beforehand, in the cached stage.
"""

import collections
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.numpy

from ccg.amr.graph import Node
from ccg.amr.proposals import WordTable
from ccg.amr.resolution import Resolution
from ccg.formats.penman import AmrExample
from ccg.result import Sentence
from ccg.semantics.inventory import count_lexemes
from ccg.terms import PREDICATE, Constant
from ccg.textio import write_atomically
from models.amr.loglinear_stage_two import LogLinearStageTwo
from models.amr.neural_stage_two import Labels
from models.amr.parser import calibrated, joint_heads, with_own_stage_two
from models.semantic_parser import Form
from training.amr.induction.derive import derive
from training.amr.joint import resolved_graph
from training.amr.loglinear_stage_two import train_stage_two
from training.amr.stage_two_loss import TargetLoss, TargetWriter
from training.fine_tuning.growth import Arrays, grown_outputs, source_rows
from training.fine_tuning.semantic import Tuner
from training.shift_reduce.examples import Example, TrainingSet
from training.shift_reduce.updates import Extras
from training.task import Supervision

_STAGE_TWO = "stage_two.safetensors"


class AmrTuner(Tuner):
    """The `Tuner` of both kinds of AMR model.

    Attributes:
      graphs: Each example's underspecified graph, with its tokens and its right resolution.
    """

    reads_general_english = True

    def __init__(self, *arguments: Any):
        super().__init__(*arguments)
        self.table: WordTable = self.task.word_table  # type: ignore[attr-defined]
        self.is_joint, self.write_targets = (
            self.config.joint.enabled,
            TargetWriter(self.table.frames),
        )
        self.graphs: list[tuple[Node, Sequence[str], Resolution]] = []

    def sentence(self, text: str) -> Sentence:
        return self.stage.inventory.proposer.abridge(super().sentence(text))  # type: ignore[attr-defined]

    def _aligner_table(self) -> WordTable:
        """The word lists, and each word's usual concept, which few sentences could not teach."""
        counts, uses = (
            count_lexemes(self.stage.inventory.lexicon.counts),
            collections.Counter[Any](),
        )
        for lexeme, count in counts.items():
            uses[lexeme.tokens] += count
        related = dict(self.table.related)
        for (words, filler, _), count in counts.items():
            is_concept = isinstance(filler, Constant) and filler.type == PREDICATE
            if is_concept and not words[1:] and count > max(2, uses[words] / 3):
                related[words[0]] = [*related.get(words[0], ()), filler.name]  # type: ignore[union-attr]
        return self.table._replace(related=related)

    def _with_graph(self, example: Example, root: Node, resolution: Resolution) -> Example:
        self.graphs.append((root, example.sentence.tokens, resolution))
        if not self.is_joint:
            return example
        return example._replace(targets=self.write_targets(*self.graphs[-1]))

    def gold(self, pairs: Sequence[AmrExample]) -> list[Example]:
        least = self.config.joint.min_count if self.is_joint else 1
        iterations = self.config.induction.alignment_iterations
        derived = derive(
            pairs, self._aligner_table(), iterations, min_count=least, joint=self.is_joint
        )
        return [
            self._with_graph(one.as_example(), *resolved_graph(one)) for one in derived if one.steps
        ]

    def rehearsed(self, sentence: Sentence, form: Form) -> Example:
        return self._with_graph(super().rehearsed(sentence, form), form.meaning, form.resolution)

    def training_set(self, pairs: Sequence[Any], texts: Sequence[str], folder: Path) -> TrainingSet:
        data = super().training_set(pairs, texts, folder)
        if self.is_joint:
            old, new = self.stage.network.decider.labels, self.write_targets.labels()  # type: ignore[union-attr]
            pairs = (old.roles, new.roles), (old.types, new.types)
            roles, types = ([*dict.fromkeys([*before, *now])] for before, now in pairs)
            labels = old._replace(roles=roles, types=types)
            return data._replace(labels=labels._asdict())
        options: Any = self.table.frames, self.config.stage_two, 0, self.stage.stage_two
        files = train_stage_two(self.graphs, *options).files()
        write_atomically(folder / _STAGE_TWO, safetensors.numpy.save(files[_STAGE_TWO]))
        return data._replace(labels=files["roles.json"])

    def supervision(self, data: TrainingSet, folder: Path) -> Supervision:
        weights = self.stage.stage_two.calibration  # type: ignore[union-attr]
        if self.is_joint:
            heads, loss = joint_heads(self.config, data.labels), TargetLoss(Labels(**data.labels))
            return Supervision(
                data,
                Extras(heads, loss),
                lambda stage: calibrated(with_own_stage_two(stage), weights),
            )
        arrays = safetensors.numpy.load_file(folder / _STAGE_TWO)
        stage_two = LogLinearStageTwo(data.labels, self.table, arrays).calibrated(weights)
        plain = super().supervision(data, folder)
        return plain._replace(complete_fn=lambda stage: stage.changed(stage_two=stage_two))

    def grow_heads(self, data: TrainingSet, arrays: Arrays) -> Arrays:
        """Stage two's outputs are a link's score, the roles, and then the types."""
        if not self.is_joint:
            return {}
        old, new = (
            [None, *((kind, name) for kind, names in enumerate(labels[:2]) for name in names)]
            for labels in (self.stage.network.decider.labels, Labels(**data.labels))  # type: ignore[union-attr]
        )
        return grown_outputs(arrays, "decider.output", source_rows(old, new))
