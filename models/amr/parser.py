"""The AMR parser: a first stage finds underspecified forms, and stage two completes them.

A graph's probability is `p(z | u, x)` times the summed probability of the trees that have the
underspecified form `u`, averaged over the first stages if there are several.
"""

import collections
import copy
import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import penman
from ml_collections import ConfigDict
from penman.models.amr import model as amr_model

from ccg.amr.entries import read_entries
from ccg.amr.graph import EMPTY, TOO_DEEP, Node, from_tree, identity, to_tree
from ccg.amr.logical_form import to_term
from ccg.amr.recovery import attach, recover
from ccg.amr.resolution import Resolution, resolve
from ccg.derivation import Derivation
from ccg.errors import CcgError, FormatError
from ccg.lexicon import Entry, Lexicon
from ccg.result import Analysis, Parse, Sentence
from ccg.semantics.grammar import SKIP, Action, Grammar
from ccg.semantics.inventory import Inventory
from ccg.terms import Term
from models.amr.loglinear_stage_two import LogLinearStageTwo
from models.cky.teacher import Teacher
from models.parser import Parser
from models.runtime.devices import in_threads
from models.runtime.storage import ModelFolder, save_model
from models.shift_reduce.packing import by_length
from models.shift_reduce.parser import TAGGER, ShiftReduce
from models.stage_one import Hypothesis, StageOne

THREADS = 3


class GraphAnalysis(Analysis):
    """A resolved graph. Its derivation and logical form are built when they are read."""

    def __init__(
        self, root: Node, source: tuple[Grammar, list[Action], Sequence[str]] | None = None
    ):
        self._source = source
        self._tree, self._spans = to_tree(root)

    @functools.cached_property
    def derivation(self) -> Derivation | None:  # type: ignore[override]
        if self._source is None:
            return None
        grammar, actions, tokens = self._source
        return grammar.derivation(actions, tokens)

    @property
    def logical_form(self) -> Term:
        return to_term(from_tree(self._tree))

    @property
    def amr_tree(self) -> penman.Tree:
        return self._tree

    @property
    def amr(self) -> penman.Graph:
        return penman.interpret(self._tree, amr_model)

    @property
    def alignments(self) -> dict[str, tuple[int, int]]:
        return self._spans if self._source else {}


@dataclasses.dataclass
class Form:
    """An underspecified graph, its best derivation, its log probability and how to resolve it."""

    root: Node
    stage: StageOne
    hypothesis: Hypothesis
    score: float
    reason: str
    resolution: Resolution | None = None


def _skipped_words(hypothesis: Hypothesis) -> int:
    return sum(isinstance(a, Entry) and a.template is SKIP for a in hypothesis.actions)


class AmrParser(Parser):
    kind = "amr"
    no_analysis = GraphAnalysis(Node(EMPTY))

    def __init__(
        self,
        config: ConfigDict,
        first_stages: Sequence[StageOne],
        stage_two: LogLinearStageTwo | None = None,
    ):
        """`stage_two` completes the forms of the first stages that have none of their own."""
        self.config, self.first_stages, self.stage_two = config, list(first_stages), stage_two

    @property
    def lexicon(self) -> Lexicon:
        """The entries that training found and those added since; `str` prints them."""
        inventory = self.first_stages[0].inventory
        return Lexicon(inventory.lexicon.counts + inventory.added.counts)

    @classmethod
    def ensemble(cls, parsers: Sequence["AmrParser"]) -> "AmrParser":
        """Averages the parsers' probabilities of each form. They share a log-linear stage two."""
        stages = [stage for parser in parsers for stage in parser.first_stages]
        return cls(
            parsers[0].config, stages, next(filter(None, (p.stage_two for p in parsers)), None)
        )

    def with_search(self, **options: Any) -> "AmrParser":
        """The same model with other values in the config's `search` section."""
        stages = [copy.copy(stage) for stage in self.first_stages]
        for stage in stages:
            stage.config = copy.deepcopy(stage.config)
            for name, value in options.items():
                try:
                    stage.config.search[name] = value
                except (KeyError, TypeError):
                    raise CcgError(f"search.{name} cannot be {value!r}") from None
        return AmrParser(stages[0].config, stages, self.stage_two)

    def add_entries(self, path: str | PathLike) -> None:
        """Adds the entries in a lexicon file, with no retraining.

        They become the only entries for their words. `save` keeps them.
        """
        entries = read_entries(path, self.first_stages[0].inventory.grammar)
        self.first_stages = [
            s.with_inventory(s.inventory.extended(entries)) for s in self.first_stages
        ]

    def parse_sentences(
        self, sentences: Sequence[Sentence], *, beam: int | None = None, nbest: int = 1
    ) -> list[Parse]:
        lengths = [len(sentence.tokens) for sentence in sentences]
        batches = [layout.members for layout in by_length(lengths)]

        def parse(members: list[int]) -> list[Parse]:
            return self._parse([sentences[member] for member in members], beam, nbest)

        # One batch's Python work runs while another waits for the network or the chart.
        parsed = in_threads(parse, batches, THREADS)
        found = dict(zip(itertools.chain(*batches), itertools.chain(*parsed), strict=True))
        return [found[number] for number in range(len(sentences))]

    def _parse(self, sentences: Sequence[Sentence], beam: int | None, nbest: int) -> list[Parse]:
        parses = []
        for sentence, forms in zip(sentences, self.rank(sentences, beam, nbest), strict=True):
            results = [self._result(sentence, form) for form in forms or ()]
            if len(results) > 1:
                results[0] = dataclasses.replace(results[0], alternatives=tuple(results[1:]))
            reason = TOO_DEEP if forms is None else "no word has a concept"
            parses.append(results[0] if results else self._failure(sentence, reason))
        return parses

    def rank(
        self, sentences: Sequence[Sentence], beam: int | None = None, nbest: int = 1
    ) -> list[list[Form] | None]:
        """Each sentence's best forms, with their resolutions; None if a graph is too deep."""
        settings = self.config.search
        count, margin = (settings.trees, settings.margin) if nbest == 1 else (8 * nbest, math.inf)
        found = [stage.search(sentences, beam, count, margin) for stage in self.first_stages]
        forms: list[list[Form] | None] = []
        waiting = collections.defaultdict[Any, list](list)  # By their stage two.
        for sentence, hypotheses in zip(sentences, zip(*found, strict=True), strict=True):
            try:
                forms.append(self._forms(hypotheses))
            except RecursionError:
                forms.append(None)
            for form in forms[-1] or ():
                waiting[form.stage.stage_two or self.stage_two].append((form, sentence.tokens))
        for stage_two, pairs in waiting.items():
            asked = [stage_two.ask(form.root, tokens) for form, tokens in pairs]
            readings = [form.hypothesis.reading for form, _ in pairs]
            answers = stage_two.answer(asked, [reading and reading.states for reading in readings])
            weight = settings.stage_two_weight
            for (form, _), resolution in zip(pairs, answers, strict=True):
                form.resolution = resolution
                form.score += weight * resolution.log_probability
        return [
            own and sorted(own, key=lambda form: (bool(form.reason), -form.score))[:nbest]
            for own in forms
        ]

    def _forms(self, found: Sequence[Sequence[Hypothesis]]) -> list[Form]:
        """One sentence's distinct forms, given each first stage's hypotheses."""
        forms: dict[int, Form] = {}
        share, alone = math.log(len(found)), sum(map(len, found)) == 1
        for stage, hypotheses in zip(self.first_stages, found, strict=True):
            grammar = stage.inventory.grammar
            for hypothesis in hypotheses:
                trees = grammar.graphs(hypothesis.actions, hypothesis.signs)
                root, reason = trees[0].value, ""
                if trees[0].category is not grammar.root:
                    conjoin = self.config.search.conjoin_fragments
                    if hypothesis.reading is None or conjoin:
                        root = recover(grammar, trees, conjoin=conjoin)
                    else:
                        root = attach(grammar, trees, hypothesis.reading.arcs)
                    reason = f"recovered from {len(trees)} fragment{'s' * (len(trees) > 1)}"
                elif skipped := _skipped_words(hypothesis):
                    reason = f"skipped {skipped} word{'s' * (skipped > 1)}"
                if not isinstance(root, Node):
                    continue
                form = Form(root, stage, hypothesis, hypothesis.score - share, reason)
                if (first := forms.setdefault(0 if alone else identity(root), form)) is not form:
                    low, high = sorted((first.score, form.score))
                    first.score = high + math.log1p(math.exp(low - high))
        return list(forms.values())

    def _result(self, sentence: Sentence, form: Form) -> Parse:
        assert form.resolution is not None
        source = form.stage.inventory.grammar, form.hypothesis.actions, sentence.tokens
        try:
            analysis = GraphAnalysis(resolve(form.root, form.resolution), source)
        except FormatError as error:
            return self._failure(sentence, error.reason)
        status = "partial" if form.reason else "complete"
        return Parse(sentence, status, form.score, analysis, form.reason)  # type: ignore[arg-type]

    def _failure(self, sentence: Sentence, reason: str) -> Parse:
        return Parse(sentence, "failed", analysis=self.no_analysis, reason=reason)

    def __reduce__(self) -> tuple:
        if len(self.first_stages) == 1:
            return super().__reduce__()
        members = [AmrParser(s.config, [s], self.stage_two) for s in self.first_stages]
        return AmrParser.ensemble, (members,)

    def save(self, folder: str | PathLike) -> None:
        if len(self.first_stages) > 1:
            raise CcgError("an ensemble is not saved: load its members together instead")
        (stage,) = self.first_stages
        if isinstance(stage, ShiftReduce) and stage.tagger:
            stage.tagger.save(Path(folder, TAGGER))
        config = copy.deepcopy(self.config)
        if isinstance(stage, ShiftReduce) and stage.pretrained:
            stage.pretrained.save(Path(folder))
            config.network.encoder.revision = stage.pretrained.revision
        files = {"inventory.json.gz": stage.inventory.to_json()} | stage.files()
        files |= self.stage_two.files() if self.stage_two and not stage.stage_two else {}
        save_model(Path(folder), self.kind, config, files, half_precision=config.joint.enabled)

    @classmethod
    def restore(cls, folder: str | PathLike) -> "AmrParser":
        saved = ModelFolder(Path(folder), cls.kind)
        config, inventory = saved.config, Inventory.from_json(saved.json("inventory.json.gz"))
        stage: StageOne
        if "teacher.safetensors" in saved:
            stage = Teacher(inventory, config, saved.arrays("teacher.safetensors"))
        else:
            stage = ShiftReduce.restore(saved, inventory)
        if stage.stage_two:
            return cls(config, [stage])
        roles, arrays = saved.json("roles.json"), saved.arrays("stage_two.safetensors")
        return cls(config, [stage], LogLinearStageTwo(roles, inventory.word_table.frames, arrays))
