"""The AMR parser: a semantic parser whose stage two settles roles, references and name types."""

import functools
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from ccg.amr.names import known_names
from ccg.amr.results.confidence import Evidence, Weights
from ccg.amr.results.dropped import dropped_words
from ccg.amr.task import AmrTask
from ccg.amr.values.stand_ins import Abridged, whole_actions
from ccg.amr.values.templates import PlainTemplates
from ccg.errors import FormatError
from ccg.result import Parse, Sentence
from ccg.semantics.inventory import Inventory
from ccg.semantics.task import Hypothesis
from models.amr.loglinear_stage_two import LogLinearStageTwo
from models.amr.nbest import readings
from models.amr.neural_stage_two import Labels, NeuralStageTwo, StageTwoNetwork
from models.amr.saved_inventory import SavedInventory, read_inventory
from models.amr.stage_two import CALIBRATION
from models.runtime.storage import ModelFolder
from models.semantic_parser import INVENTORY, Form, SemanticParser
from models.shift_reduce.arcs import ArcScorer
from models.shift_reduce.network import Heads
from models.shift_reduce.parser import TAGGER
from models.stage_one import StageOne


def joint_heads(config: ConfigDict, labels: Mapping[str, Any]) -> Heads:
    """What a joint model adds to the network: arcs, and a stage two with these `Labels`."""
    sizes = config.network
    return Heads(
        functools.partial(ArcScorer, size=sizes.arc_size, rate=sizes.dropout),
        functools.partial(
            StageTwoNetwork, labels=Labels(**labels), size=sizes.decider_size, rate=sizes.dropout
        ),
    )


def with_own_stage_two(stage: Any) -> StageOne:
    """A joint model's first stage, completed by the stage two in its own network."""
    table = stage.inventory.task.word_table
    return stage.changed(stage_two=NeuralStageTwo(stage.network.decider, table))


def calibrated(stage: Any, weights: Weights) -> StageOne:
    """The same model, with these weights for its confidence."""
    return stage.changed(stage_two=stage.stage_two.calibrated(weights))


def _problem(sentence: Sentence) -> str:
    """Why a sentence, with the user's constraints on it, has no graph; empty if it may have one."""
    if sentence.supertags or sentence.brackets:
        return "an AMR model takes names, and not supertags or brackets"
    try:
        known_names(sentence)
    except FormatError as error:
        return error.reason
    is_marks = all(unicodedata.category(c)[0] == "P" for token in sentence.tokens for c in token)
    return AmrTask.no_meaning if is_marks and not sentence.names else ""


class AmrParser(SemanticParser):
    """Text to AMR graphs. Both stages see a stand-in for each value phrase."""

    kind = AmrTask.name

    def __init__(self, *first_stages: StageOne):
        super().__init__(*first_stages)
        self._plain = [
            own.plain_templates if isinstance(own, SavedInventory) else PlainTemplates(own.lexicon)
            for own in (stage.inventory for stage in first_stages)
        ]

    def parse_sentences(
        self, sentences: Sequence[Sentence], *, beam: int | None = None, nbest: int = 1
    ) -> list[Parse]:
        proposer: Any = self.first_stages[0].inventory.proposer
        problems = [*map(_problem, sentences)]
        shown = [proposer.abridge(s) for s, no in zip(sentences, problems, strict=True) if not no]
        found = iter(super().parse_sentences(shown, beam=beam, nbest=nbest) if shown else ())
        return [
            self._failure(s, no) if no else next(found)
            for s, no in zip(sentences, problems, strict=True)
        ]

    def rank(
        self, sentences: Sequence[Sentence], beam: int | None = None, nbest: int = 1
    ) -> list[list[Form] | None]:
        """An n-best list also varies stage two's choices, and holds no graph twice."""
        ranked = super().rank(sentences, beam, nbest)
        if nbest == 1:
            return ranked
        weight = self.config.search.stage_two_weight
        pairs = zip(ranked, sentences, strict=True)
        return [forms and readings(forms, sentence, weight, nbest) for forms, sentence in pairs]

    def _forms(self, found: Sequence[Sequence[Hypothesis]], settings: dict) -> list[Form]:
        plain = [
            [tree._replace(actions=exchange(tree.actions, stage.inventory.added)) for tree in trees]
            for exchange, stage, trees in zip(self._plain, self.first_stages, found, strict=True)
        ]
        return super()._forms(plain, settings)

    def _result(self, sentence: Sentence, form: Form) -> Parse:
        tree, resolution = form.hypothesis, form.resolution
        resolution.sentence, resolution.evidence = (
            sentence,
            Evidence(
                tree.certainty and tree.certainty(),
                None
                if tree.arcs is None
                else tree.arcs.astype(np.float16),  # Not the batch's array.
                tree.score,
                bool(form.reason),
                form.stage.stage_two.calibration,  # type: ignore[union-attr]
            ),
        )
        if words := dropped_words(form.meaning, resolution.types, tree.actions, sentence):
            dropped = "dropped " + ", ".join(f'"{word}"' for word in words)
            form.reason = f"{form.reason}; {dropped}" if form.reason else dropped
        if isinstance(sentence, Abridged):
            actions = whole_actions(sentence, form.hypothesis.actions)
            form.hypothesis = form.hypothesis._replace(actions=actions)
            sentence = sentence.whole
        return super()._result(sentence, form)

    def _failure(self, sentence: Sentence, reason: str) -> Parse:
        return super()._failure(getattr(sentence, "whole", sentence), reason)

    @classmethod
    def restore_inventory(cls, saved: ModelFolder) -> Inventory:
        return read_inventory(saved.text(INVENTORY), saved.config.search.templates)

    @classmethod
    def restore_stage(cls, saved: ModelFolder, inventory: Inventory, **parts: Any) -> StageOne:
        stage = cls._restore_scorers(saved, inventory, **parts)
        return calibrated(stage, saved.json(CALIBRATION)) if CALIBRATION in saved else stage

    @classmethod
    def _restore_scorers(cls, saved: ModelFolder, inventory: Inventory, **parts: Any) -> StageOne:
        if "roles.json" not in saved:
            heads_fn = functools.partial(joint_heads, saved.config)
            return with_own_stage_two(super().restore_stage(saved, inventory, heads_fn=heads_fn))
        if saved.config.network.tagger and "network.safetensors" in saved:
            from models.astar.parser import SyntaxParser  # Slow to import, and seldom needed.

            parts["tagger"] = SyntaxParser.restore(saved.path / TAGGER)
        roles, arrays = saved.json("roles.json"), saved.arrays("stage_two.safetensors")
        assert isinstance(inventory.task, AmrTask)
        stage_two = LogLinearStageTwo(roles, inventory.task.word_table, arrays)
        return super().restore_stage(saved, inventory, **parts).changed(stage_two=stage_two)
