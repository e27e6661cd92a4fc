"""The assembled semantic parser of any `Task`: one or more first stages, each with its stage two.

As in Misra and Artzi (2016), a meaning's probability is the summed probability of the trees that
have its underspecified form `u`, times stage two's `p(z | u, x)`. An ensemble averages that sum
over its first stages.
"""

import collections
import dataclasses
import itertools
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ml_collections import ConfigDict

from ccg.errors import CcgError, FormatError
from ccg.lexicon import Entry, Lexicon
from ccg.result import Parse, Sentence
from ccg.semantics.grammar import SKIP, replay, stack_at
from ccg.semantics.inventory import Inventory
from ccg.semantics.task import Hypothesis, Task
from models.cky.teacher import WEIGHTS, Teacher
from models.parser import Parser
from models.runtime.calls import giving_way
from models.runtime.devices import in_threads
from models.runtime.settings import with_search
from models.runtime.storage import ModelFolder, folder_to_save_in, save_model
from models.shift_reduce.packing import by_length
from models.shift_reduce.parser import SEARCH_LIMITS, ShiftReduce
from models.stage_one import StageOne

THREADS = 3
INVENTORY = "inventory.json.gz"


@dataclasses.dataclass
class Form:
    """A sentence's underspecified meaning.

    Attributes:
      stage, hypothesis: The first stage that found it, and its best tree there.
      score: Its log probability.
      reason: Why it is only partial; empty if it is complete.
      resolution: Stage two's decisions.
    """

    meaning: Any
    stage: StageOne
    hypothesis: Hypothesis
    score: float
    reason: str
    resolution: Any = None


def _why_partial(stage: StageOne, tree: Hypothesis) -> str:
    if tree.signs[-1].category is not stage.inventory.grammar.root:
        pieces = len(stack_at(replay(tree.actions), len(tree.actions) - 1))
        return f"recovered from {pieces} fragment{'s' * (pieces > 1)}"
    skipped = sum(type(a) is Entry and a.template is SKIP for a in tree.actions)
    return f"skipped {skipped} word{'s' * (skipped > 1)}" if skipped else ""


class SemanticParser(Parser):
    """Text to meanings. Several first stages make an ensemble, under the first one's config."""

    def __init__(self, *first_stages: StageOne):
        self.first_stages = list(first_stages)
        self.config: ConfigDict = first_stages[0].config
        self.task = first_stages[0].inventory.task
        self.kind, self.no_analysis = self.task.name, self.task.no_analysis  # type: ignore[misc]

    @property
    def lexicon(self) -> Lexicon:
        """The entries that training found and those added since; `str` prints them."""
        inventory = self.first_stages[0].inventory
        return Lexicon(inventory.lexicon.counts + inventory.added.counts)

    @property
    def folder_reader(self) -> object:
        return getattr(self.first_stages[0], "pretrained", None) or self

    @classmethod
    def ensemble(cls, parsers: Sequence[Self]) -> Self:
        """Averages the parsers' probabilities of each form."""
        return cls(*(stage for parser in parsers for stage in parser.first_stages))

    def with_search(self, **options: Any) -> Self:
        """The same model with other values in the config's `search` section."""
        configs = [with_search(stage.config, options, SEARCH_LIMITS) for stage in self.first_stages]
        return type(self)(
            *(s.changed(config=c) for s, c in zip(self.first_stages, configs, strict=True))
        )

    def add_entries(self, path: str | PathLike) -> None:
        """Adds the entries in a lexicon file, with no retraining.

        They become the only entries for their words. `save` keeps them.
        """
        entries = self.task.read_entries(path, self.first_stages[0].inventory.grammar)
        self.first_stages = [
            stage.changed(inventory=stage.inventory.extended(entries))
            for stage in self.first_stages
        ]

    def parse_sentences(
        self, sentences: Sequence[Sentence], *, beam: int | None = None, nbest: int = 1
    ) -> list[Parse]:
        lengths = [len(sentence.tokens) for sentence in sentences]
        batches = [layout.members for layout in by_length(lengths)]

        def parse(members: list[int]) -> list[Parse]:
            batch = [sentences[member] for member in members]
            return [*map(self._best, giving_way(batch), self.rank(batch, beam, nbest))]

        # One batch's Python work runs while another waits for the network or the chart.
        parsed = in_threads(parse, batches, THREADS)
        found = dict(zip(itertools.chain(*batches), itertools.chain(*parsed), strict=True))
        return [found[number] for number in range(len(sentences))]

    def rehearse(self, sentences: Sequence[Sentence], beam: int | None, nbest: int) -> None:
        super().rehearse(sentences, beam, nbest)
        if not beam and self.config.search.get("first_beam"):  # They may not need the full one.
            super().rehearse(sentences, self.config.search.beam, nbest)

    def rank(
        self, sentences: Sequence[Sentence], beam: int | None = None, nbest: int = 1
    ) -> list[list[Form] | None]:
        """Each sentence's best forms, with their resolutions; None if a meaning is too deep."""
        settings = self.config.search.to_dict()
        count, margin = settings["trees"], settings["margin"]
        count, margin = (count, margin) if nbest == 1 else (max(count, 8 * nbest), math.inf)
        found = [stage.search(sentences, beam, count, margin) for stage in self.first_stages]
        forms: list[list[Form] | None] = []
        waiting = collections.defaultdict[Any, list](list)  # By their stage two.
        for sentence, hypotheses in zip(
            giving_way(sentences), zip(*found, strict=True), strict=True
        ):
            try:
                forms.append(self._forms(hypotheses, settings))
            except RecursionError:
                forms.append(None)
            for form in forms[-1] or ():
                waiting[form.stage.stage_two].append((form, sentence))
        waiting.pop(None, None)
        for stage_two, pairs in waiting.items():
            resolutions = stage_two.resolve([(f.meaning, s, f.hypothesis) for f, s in pairs])
            for (form, _), resolution in zip(pairs, resolutions, strict=True):
                form.resolution = resolution
                form.score += settings["stage_two_weight"] * resolution.log_probability
        return [
            own and sorted(own, key=lambda form: (bool(form.reason), -form.score))[:nbest]
            for own in forms
        ]

    def _forms(self, found: Sequence[Sequence[Hypothesis]], settings: dict) -> list[Form]:
        """One sentence's distinct forms, given each first stage's hypotheses."""
        forms: dict[Any, Form] = {}
        share, alone = math.log(len(found)), sum(map(len, found)) == 1
        for stage, hypotheses in zip(self.first_stages, found, strict=True):
            for tree in hypotheses:
                if (meaning := self.task.read_out(stage.inventory.grammar, tree, settings)) is None:
                    continue
                form = Form(meaning, stage, tree, tree.score - share, _why_partial(stage, tree))
                first = forms.setdefault(alone or self.task.identity(meaning), form)
                if first is not form:
                    low, high = sorted((first.score, form.score))
                    first.score = high + math.log1p(math.exp(low - high))
        return list(forms.values())

    def _best(self, sentence: Sentence, forms: list[Form] | None) -> Parse:
        """The parse of a sentence's best form, with the others as its alternatives."""
        if not forms:
            too_deep = "the meaning is too many levels deep"
            return self._failure(sentence, too_deep if forms is None else self.task.no_meaning)
        best, *others = (self._result(sentence, form) for form in forms)
        return dataclasses.replace(best, alternatives=tuple(others)) if others else best

    def _result(self, sentence: Sentence, form: Form) -> Parse:
        source = form.stage.inventory.grammar, form.hypothesis.actions, sentence.tokens
        try:
            analysis = self.task.analysis(form.meaning, form.resolution, source)
        except FormatError as error:
            return self._failure(sentence, error.reason)
        status: Any = "partial" if form.reason else "complete"
        return Parse(sentence, status, form.score, analysis, form.reason)

    def _failure(self, sentence: Sentence, reason: str) -> Parse:
        return Parse(sentence, "failed", analysis=self.no_analysis, reason=reason)

    def __reduce__(self) -> tuple:
        if len(self.first_stages) == 1:
            return super().__reduce__()
        return self.ensemble, ([*map(type(self), self.first_stages)],)

    def save(self, folder: str | PathLike) -> None:
        if len(self.first_stages) > 1:
            raise CcgError("an ensemble is not saved: load its members together instead")
        (stage,), folder = self.first_stages, folder_to_save_in(folder)
        files = {INVENTORY: stage.inventory.to_json()} | stage.files()
        files |= stage.stage_two.files() if stage.stage_two else {}
        config = stage.save_parts(folder)
        save_model(folder, self.kind, config, files, half_precision=stage.half_precision)

    @classmethod
    def restore(cls, folder: str | PathLike) -> Self:
        saved = ModelFolder(Path(folder))
        return cls(cls.restore_stage(saved, cls.restore_inventory(saved)))

    @classmethod
    def restore_inventory(cls, saved: ModelFolder) -> Inventory:
        """The inventory in a model folder."""
        task, data = Task.named(saved.kind), saved.json(INVENTORY)
        return Inventory.from_json(data, task.from_json(data))

    @classmethod
    def restore_stage(cls, saved: ModelFolder, inventory: Inventory, **parts: Any) -> StageOne:
        """The first stage in a model folder. `parts` are those of `ShiftReduce.restore`."""
        if WEIGHTS in saved:
            return Teacher(inventory, saved.config, saved.arrays(WEIGHTS))
        return ShiftReduce.restore(saved, inventory, **parts)
