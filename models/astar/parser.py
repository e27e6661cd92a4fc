"""The syntactic parser: a supertagger, a grammar, an optional global model and A* search."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ml_collections import ConfigDict

from ccg import caches
from ccg.categories import parse_category
from ccg.derivation import Derivation
from ccg.errors import CcgError, FormatError
from ccg.result import Analysis, Parse, Sentence
from ccg.search.astar.agenda import SCALE, Supertags
from ccg.search.astar.constraints import allowed_spans, allowed_tags, restrict
from ccg.search.astar.forest import NODE_FIELDS, Limits
from ccg.search.astar.global_search import GlobalSearch
from ccg.search.astar.local import Result, local_search
from ccg.search.astar.rerank import rerank, step_costs
from ccg.search.astar.rule_table import UNKNOWN_CODE, Rules, RuleTable
from ccg.syntax.dependencies import Dependency, dependencies
from ccg.syntax.grammar import RULE_CLASSES, Grammar
from models.astar.global_model import GlobalModel
from models.astar.tagger import BATCH_TOKENS, Tagger, Tagging, tagger_batches
from models.layers.batching import ROW, split
from models.parser import Parser
from models.runtime.devices import batch_scale, in_threads
from models.runtime.settings import POSITIVE, with_search
from models.runtime.storage import ModelFolder, save_model

SEARCH_LIMITS: Any = {
    "search.decoder": ["global", "local", "rerank"],
    "search.heuristic": ["outside", "tags"],
    "search.beta": (0, 1),
    "search.depth": (1e-6, math.inf),
    **{f"search.max_{name}": POSITIVE for name in ("tags", "forest", "agenda", "nodes")},
    "search.rerank_size": POSITIVE,
    # A* needs scores that never rise.
    **{f"search.{n}": (0, 100) for n in ("unary_penalty", "attachment_penalty", "global_weight")},
}
THREADS = 2

Words = Sequence[Sequence[str]]


class SyntaxAnalysis(Analysis):
    """A tree as the search gave it."""

    def __init__(
        self, table: RuleTable, codes: list[int], words: Sequence[str], pos: Sequence[str]
    ):
        self._table, self._spelling = table, (codes, words, pos)

    @functools.cached_property
    def derivation(self) -> Derivation:
        return self._table.derivation(*self._spelling)

    @functools.cached_property
    def dependencies(self) -> list[Dependency]:
        return dependencies(self.derivation)


class StepScore(NamedTuple):
    """What one step of a derivation loses, in nats: against its word's best tag, and globally."""

    step: Derivation
    tag_penalty: float
    global_penalty: float


def _batches(lengths: np.ndarray) -> list[np.ndarray]:
    """The numbers of the sentences that the global search takes together.

    They are the tagger's batches, but with fewer long sentences, whose forests may be very large.
    """
    sizes = lengths * np.where(lengths > ROW, 1 + lengths // (ROW // 2), 1)
    budget = batch_scale() * BATCH_TOKENS
    return [part for batch in tagger_batches(lengths) for part in split(batch, sizes, budget)]


def _is_constrained(sentence: Sentence) -> bool:
    return bool(sentence.supertags or sentence.brackets or sentence.names)


class SyntaxParser(Parser):
    """Text to CCG derivations. Without a global model it is the supertag-factored parser."""

    kind = "syntax"

    def __init__(
        self, config: ConfigDict, tagger: Tagger, table: RuleTable, model: GlobalModel | None = None
    ):
        self.config, self.tagger, self.table, self.model = config, tagger, table, model
        roots = [parse_category(text) for text in config.search.roots.split()]
        self.rules = table.with_roots(roots) if roots else table.rules

    def with_search(self, **options: Any) -> SyntaxParser:
        """The same model with other values in the config's `search` section.

        For example `decoder="local"`, or `roots="S[dcl] NP"`.
        """
        config = with_search(self.config, options, SEARCH_LIMITS)
        return SyntaxParser(config, self.tagger, self.table, self.model)

    def tag(self, words: Words) -> Tagging:
        """The pruned supertags that every decoder starts from."""
        return self.tagger(words, beta=self.config.search.beta, limit=self.config.search.max_tags)

    def parse_sentences(
        self, sentences: Sequence[Sentence], *, beam: int | None = None, nbest: int = 1
    ) -> list[Parse]:
        free = [sentence for sentence in sentences if not _is_constrained(sentence)]

        def parse_batch(batch: np.ndarray) -> list[Parse]:
            own = [free[at] for at in batch]
            words = [sentence.tokens for sentence in own]
            tagging = self.tag(words)
            return self.read(own, tagging, self.search(words, tagging, beam=beam, nbest=nbest))

        # The long sentences, which come last, start first so that the threads end together.
        batches = tagger_batches(np.array([len(sentence.tokens) for sentence in free]))[::-1]
        parsed = chain(*in_threads(parse_batch, batches, THREADS))
        parses = dict(zip(chain(*batches), parsed, strict=True))
        found = (parses[at] for at in range(len(free)))
        return [
            self._obey(s, beam=beam, nbest=nbest) if _is_constrained(s) else next(found)
            for s in sentences
        ]

    def _obey(self, sentence: Sentence, **options: Any) -> Parse:
        """The best parse that has the sentence's supertags and brackets, or a failure."""
        words, size, settings = [sentence.tokens], len(sentence.tokens), self.config.search
        try:
            if sentence.names:
                raise FormatError("a syntax model takes supertags and brackets, and not names")
            rules = self.rules._replace(spans=allowed_spans(sentence.brackets, size))
            fixed = allowed_tags(sentence.supertags, self.table.tags, size)
            tagging = self.tag(words)
            every = self.tagger(words, beta=0.0, limit=len(self.table.tags)).supertags
            # A constraint may force an unlikely tag on another word, so a second try prunes less.
            for counts in tagging.supertags.counts, every.counts.clip(max=2 * settings.max_tags):
                allowed = rules, restrict(every, counts, fixed)
                results = self.search(words, tagging, allowed=allowed, **options)
                if results[0].complete:
                    return self.read([sentence], tagging, results)[0]
            raise FormatError(f"no parse obeys the constraints: {results[0].reason}")
        except FormatError as error:
            return Parse(sentence, "failed", analysis=self.no_analysis, reason=error.reason)

    def rehearse(self, sentences: Sequence[Sentence], beam: int | None, nbest: int) -> None:
        """The size of a frontier depends on the words, so the scorer is tried on every size."""
        words = [sentence.tokens for sentence in sentences]
        if len(words[0]) < ROW // 4 and len(words) < 3:
            self.parse_sentences(sentences, beam=beam, nbest=nbest)
        tagging = self.tag(words)
        if self.model is None or self.config.search.decoder == "local":
            return
        for batch in _batches(tagging.supertags.lengths):
            scorer = self.model.scorer([words[at] for at in batch], tagging.select(batch))
            for power in range(scorer.most.bit_length()):
                scorer(np.zeros((2**power, NODE_FIELDS), np.int32))

    def search(
        self,
        words: Words,
        tagging: Tagging,
        *,
        beam: int | None = None,
        nbest: int = 1,
        trace: list[np.ndarray] | None = None,
        allowed: tuple[Rules, Supertags] | None = None,
    ) -> list[Result]:
        """Decodes tagged sentences. A `beam` replaces global A* with beam search.

        `allowed` narrows the rules and the tags that are searched, and changes no score.
        """
        rules, tags = allowed or (self.rules, tagging.supertags)
        options = self.config.search
        decoder = options.decoder if self.model else "local"
        if beam and decoder != "global":
            raise CcgError(f"a beam needs the global decoder, and this parser's is {decoder}")
        results = local_search(
            rules,
            tags,
            nbest={"local": nbest, "global": 1, "rerank": max(nbest, options.rerank_size)}[decoder],
            unary_penalty=options.unary_penalty,
            attachment_penalty=options.attachment_penalty,
            clitics=np.array([word[0] == "'" for sentence in words for word in sentence], bool),
            max_items=options.max_agenda,
        )
        if decoder == "local" or self.model is None:
            return results
        limits = Limits(options.max_forest, options.max_agenda, options.max_nodes)
        outside = options.heuristic == "outside"
        search = GlobalSearch(limits, outside, options.depth, nbest=nbest, beam=beam or 0)
        batches, model = _batches(tagging.supertags.lengths), self.model

        def decode(batch: np.ndarray) -> list[Result]:
            part, local = tagging.select(batch), [results[at] for at in batch]
            scorer = model.scorer([words[at] for at in batch], part, options.global_weight)
            if decoder == "rerank":
                return rerank(self.table, tags.select(batch), scorer, local)
            return search(rules, tags.select(batch), scorer, local, trace)

        # One batch's agendas advance while another waits for its scores.
        decoded = in_threads(decode, batches, THREADS if trace is None else 1)
        for at, result in zip(chain(*batches), chain(*decoded), strict=True):
            results[at] = result._replace(trees=result.trees[:nbest], costs=result.costs[:nbest])
        return results

    def read(
        self, sentences: Sequence[Sentence], tagging: Tagging, results: Sequence[Result]
    ) -> list[Parse]:
        """The results of `search` as parses."""
        names, starts = self.tagger.pos or [""], tagging.supertags.starts.tolist()
        pos, parses = [names[tag] for tag in tagging.pos.tolist()], []
        for at, (sentence, result) in enumerate(zip(sentences, results, strict=True)):
            own = pos[starts[at] : starts[at + 1]]
            ranked: list[Parse] = []
            for rank in reversed(range(len(result.trees))):
                parse = Parse(
                    sentence,
                    "complete" if result.complete else "partial",
                    tagging.supertags.score(at, result.costs[rank]),
                    SyntaxAnalysis(self.table, result.trees[rank], sentence.tokens, own),
                    result.reason,
                    optimal=not result.reason and not rank,
                    explored=result.explored,
                    alternatives=() if rank else tuple(reversed(ranked)),
                )
                ranked.append(parse)
            parses.append(ranked[-1])
        return parses

    def explain(
        self, tokens: Sequence[str], subtree: Derivation, start: int | None = None
    ) -> list[StepScore]:
        """What each step of a derivation, of all or part of a sentence, costs in that sentence.

        `start` moves the derivation to begin at that token.
        """
        start = subtree.start if start is None else start
        if self.model is None:
            raise CcgError("this parser has no global model")
        steps = list(subtree.steps())
        codes = [self.table.code(step) for step in steps]
        if UNKNOWN_CODE in codes or not 0 <= start <= len(tokens) - subtree.end + subtree.start:
            raise CcgError("the grammar cannot derive that subtree in this sentence")
        tagging = self.tagger([tokens], beta=0.0, limit=len(self.table.tags))
        scorer = self.model.scorer([tokens], tagging, self.config.search.global_weight)
        [costs] = step_costs(self.table, tagging.supertags, scorer, [(start, codes)])
        penalties = (np.array(costs).T / SCALE).tolist()
        return [StepScore(step, *both) for step, both in zip(steps, penalties, strict=True)]

    def trace(self, sentence: Sentence, beam: int | None = None) -> list[str]:
        """A line for each subtree that the global search explored, in order."""
        if self.model is None or not sentence.tokens:
            raise CcgError("a trace needs a global model and a sentence")
        words, forests = [sentence.tokens], []  # type: ignore[var-annotated]
        tagging = self.tag(words)
        parser = self.with_search(decoder="global")
        if _is_constrained(sentence):
            parser._obey(sentence, beam=beam, trace=forests)
        else:
            parser.search(words, tagging, beam=beam, trace=forests)
        return [
            f"{tagging.supertags.score(0, item['cost']):9.3f}  [{item['start']}, {item['end']})  "
            f"{self.table.categories[item['category']]}  {RULE_CLASSES[item['kind']]}  "
            + " ".join(sentence.tokens[item["start"] : item["end"]])
            for forest in forests
            for item in forest
        ]

    def save(self, folder: Path) -> None:
        files = {"grammar.json": self.table.grammar.to_json(), **self.tagger.files()}
        if self.model:
            categories = [category.text for category in self.table.categories]
            files |= {"categories.json.gz": categories, **self.model.files()}
        save_model(folder, self.kind, self.config, files, half_precision=self.config.half_precision)

    @classmethod
    def restore(cls, folder: Path) -> SyntaxParser:
        opened = ModelFolder(folder, cls.kind)
        tagger, rules = Tagger.restore(opened), opened.json("grammar.json")
        source = caches.source_digest(Path(caches.__file__).parent)
        key = source, rules, [tag.text for tag in tagger.tags]
        table = caches.remembered(key, lambda: RuleTable(Grammar.from_json(rules), tagger.tags))
        if "global.safetensors" not in opened:
            return cls(opened.config, tagger, table)
        if [category.text for category in table.categories] != opened.json("categories.json.gz"):
            raise CcgError(f"the model in {folder} was trained under other rules; train it again")
        return cls(opened.config, tagger, table, GlobalModel.restore(opened, table))
