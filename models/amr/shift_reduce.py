"""The neural shift-reduce parser: batches sentences through the network and the beam search."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.amr.inventory import Inventory
from ccg.amr.proposals import MAX_PROPOSALS, Fields
from ccg.errors import CcgError
from ccg.result import Sentence
from ccg.search import beam as beam_search
from ccg.search.shift_reduce import SHIFT, Frontier
from ccg.search.tables import ROOT
from ccg.semantic_grammar import Action
from models.amr.network import Constants, Context, Network, Tokens
from models.amr.stage_one import Hypothesis, Proposed, StageOne, word_class
from models.encoder import Featurizer

MAX_BEAM = 4096
ROW_LENGTHS = (64, 256)  # A sentence goes in the shortest row that has room for it and a gap.
BATCH_TOKENS = 2048
BATCH_CONFIGURATIONS = 2048  # Sentences times beam slots in one search.


class Layout(NamedTuple):
    """Where some sentences lie in `rows` rows of `length` tokens."""

    rows: int
    length: int
    members: list[int]
    origins: list[int]


def lay_out(lengths: Sequence[int], order: Sequence[int], tokens: int) -> Iterator[Layout]:
    """Packs sentences, in the given order, into batches of about `tokens` tokens."""
    shortest = 0
    for length in ROW_LENGTHS:
        rows = max(tokens // length, 1)
        layout, used = Layout(rows, length, [], []), [0] * rows
        for member in order:
            if not shortest <= lengths[member] < length:
                continue
            if min(used) + lengths[member] >= length:
                yield layout
                layout, used = Layout(rows, length, [], []), [0] * rows
            row = next(row for row, size in enumerate(used) if size + lengths[member] < length)
            layout.members.append(member)
            layout.origins.append(row * length + used[row])
            used[row] += lengths[member] + 1
        if layout.members:
            yield layout
        shortest = length


def pack(layout: Layout, sentences: Sequence[Proposed], featurizer: Featurizer) -> Tokens:
    """The arrays of a layout's sentences."""
    size = layout.rows * layout.length
    ids, tags = np.zeros((size, featurizer.width), np.int32), np.zeros(size, np.int32)
    fields = np.zeros((size, MAX_PROPOSALS, len(Fields._fields)), np.int32)
    for origin, sentence in zip(layout.origins, sentences, strict=True):
        span = slice(origin, origin + len(sentence.tokens))
        ids[span], fields[span] = featurizer(sentence.tokens), sentence.fields
        tags[span] = [word_class(token) for token in sentence.tokens]
    return Tokens(ids.reshape(layout.rows, layout.length, -1), fields, tags)  # type: ignore[arg-type]


def _round_up(size: int, sizes: Sequence[int]) -> int:
    return next((option for option in sizes if option >= size), size)


@functools.partial(jax.jit, static_argnames=("graph", "lexemes", "count"))
def _prepare(
    graph: Any, weights: Any, constants: Constants, tokens: Tokens, skip_bonus: float, **sizes: int
) -> Context:
    return nnx.merge(graph, weights).prepare(constants, tokens, skip_bonus=skip_bonus, **sizes)[0]


@functools.partial(jax.jit, static_argnames=("graph", "beam", "max_length"))
def _search(
    graph: Any,
    weights: Any,
    constants: Constants,
    context: Context,
    spans: jax.Array,
    may_skip: bool,
    **sizes: int,
) -> beam_search.State:
    network = nnx.merge(graph, weights)
    lengths = context.candidates.length.at[:, -1].multiply(may_skip)
    candidates = context.candidates._replace(length=lengths)

    def score_fn(frontier: Frontier) -> jax.Array:
        vector = network.configuration(constants, context, frontier)
        return network.logits(constants, context, frontier, vector)

    return beam_search.search(constants.tables, candidates, *spans, score_fn, **sizes)


class ShiftReduce(StageOne):
    def __init__(
        self, inventory: Inventory, config: ConfigDict, featurizer: Featurizer, network: Network
    ):
        super().__init__(inventory, config)
        self.featurizer, self.network = featurizer, network
        self._graph, self._weights = nnx.split(network)
        self._constants = Constants.of(inventory)

    def files(self) -> dict[str, Any]:
        return {"words.json": self.featurizer.to_json(), "network.safetensors": self.network}

    def search(
        self, sentences: Sequence[Sentence], beam: int | None, count: int, margin: float
    ) -> list[list[Hypothesis]]:
        beam = beam or self.config.search.beam
        if beam > MAX_BEAM:
            raise CcgError(f"the beam is at most {MAX_BEAM}")
        lengths = [len(sentence.tokens) for sentence in sentences]
        found: list[list[Hypothesis]] = [[] for _ in sentences]
        for layout in lay_out(lengths, np.argsort(lengths, kind="stable").tolist(), BATCH_TOKENS):
            batch = [Proposed.of(sentences[m], self.inventory.proposer) for m in layout.members]
            rows = _round_up(max(layout.origins) // layout.length + 1, (1, 8, layout.rows))
            results = self._search_batch(layout._replace(rows=rows), batch, beam, count, margin)
            for member, hypotheses in zip(layout.members, results, strict=True):
                found[member] = hypotheses
        return found

    def _search_batch(
        self, layout: Layout, batch: list[Proposed], beam: int, count: int, margin: float
    ) -> list[list[Hypothesis]]:
        settings, model = self.config.search, (self._graph, self._weights, self._constants)
        context = _prepare(
            *model,
            pack(layout, batch, self.featurizer),
            settings.skip_bonus,
            lexemes=settings.lexemes,
            count=settings.entries,
        )
        origins = np.array(layout.origins, np.int32)
        spans = np.stack([origins, origins + [len(s.tokens) for s in batch]]).astype(np.int32)
        capacity = max(min(BATCH_CONFIGURATIONS // beam, 4 * layout.rows), 1)

        def run(members: list[int], may_skip: bool) -> Iterator[list[beam_search.Path]]:
            for first in range(0, len(members), capacity):
                part = members[first : first + capacity]
                size = _round_up(len(part), (max(capacity // 4, 1), capacity))
                padded = np.pad(spans[:, part], ((0, 0), (0, size - len(part))))
                state = _search(*model, context, padded, may_skip, beam=beam, max_length=layout.length)
                yield from beam_search.best_paths(
                    state, padded[1], beam=beam, count=count, margin=margin, fragment_cost=settings.fragment_cost
                )[: len(part)]

        def is_complete(paths: list[beam_search.Path]) -> bool:
            return bool(paths) and paths[0].signs[-1] == ROOT

        found = list(run(list(range(len(batch))), False))
        failed = [n for n, paths in enumerate(found) if not is_complete(paths)]
        if beam < settings.second_pass_beam:
            failed = [n for n in failed if not found[n]]
        for number, paths in zip(failed, run(failed, True), strict=True):
            if is_complete(paths) or not found[number]:
                found[number] = paths
        entries = np.asarray(context.entries.proposal), np.asarray(context.entries.template)
        return [
            [self._hypothesis(sentence, path, origin, *entries) for path in paths]
            for sentence, origin, paths in zip(batch, layout.origins, found, strict=True)
        ]

    def _hypothesis(
        self,
        sentence: Proposed,
        path: beam_search.Path,
        origin: int,
        proposals: np.ndarray,
        templates: np.ndarray,
    ) -> Hypothesis:
        actions: list[Action] = list(path.rules)
        at = 0
        for step, rule in enumerate(path.rules):
            if rule == SHIFT:
                slot = origin + at, path.choices[step]
                entry = self.entry(sentence, at, proposals.item(slot), templates.item(slot))
                actions[step], at = entry, at + len(entry.lexeme.tokens)
        signs = self.inventory.signs
        return Hypothesis(path.score, actions, [signs[number] for number in path.signs])
