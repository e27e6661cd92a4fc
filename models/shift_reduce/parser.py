"""The neural shift-reduce parser: batches sentences through the network and the beam search."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import flax
import jax
import numpy as np
from flax import nnx
from ml_collections import ConfigDict

from ccg.caches import remembered, source_digest
from ccg.errors import CcgError
from ccg.lexicon import Entry
from ccg.result import Sentence
from ccg.search.shift_reduce import beam as beam_search
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import MAX_PROPOSALS, Proposed
from ccg.semantics.signs import ROOT
from ccg.semantics.task import Hypothesis
from models.layers.arguments import Packed
from models.layers.batching import ROW_LENGTHS, Layout
from models.layers.encoder import PAD, EncoderConfig, Featurizer
from models.layers.pretrained import Pretrained, Reader
from models.runtime.calls import giving_way
from models.runtime.devices import batch_scale, replicate, shard
from models.runtime.settings import NOT_NEGATIVE, POSITIVE, Limits
from models.runtime.storage import MANIFEST, ModelFolder
from models.shift_reduce.certainty import Certainty
from models.shift_reduce.context import Context, Tokens
from models.shift_reduce.network import Heads, Network
from models.shift_reduce.packing import by_length, pack
from models.shift_reduce.programs import (
    Problem,
    parsing_constants,
    prepare,
    search,
    search_with_forms,
)
from models.stage_one import StageOne

MAX_BEAM = 4096
# Sentences times beam slots in one search. It lasts as long as its longest sentence needs.
BATCH_CONFIGURATIONS = 128
TAGGER = "tagger"  # The folder of a model's part-of-speech tagger.
_FINITE = (-1e6, 1e6)
SEARCH_LIMITS: Limits = {
    "search.beam": (1, MAX_BEAM),
    "search.first_beam": (0, MAX_BEAM),
    "search.lexemes": (1, MAX_PROPOSALS),
    "search.temperature": (0.001, math.inf),
    **{f"search.{name}": POSITIVE for name in ("entries", "trees")},
    **{f"search.{name}": NOT_NEGATIVE for name in ("templates", "margin")},
    **{f"search.{name}_weight": (0, 1e6) for name in ("entry", "arc", "stage_two")},
    **{f"search.{name}": _FINITE for name in ("skip_bonus", "size_bonus", "fragment_cost")},
}


def _outputs(context: Context, tokens: Tokens, length: int, spans: np.ndarray) -> list[tuple]:
    """Each sentence's `Hypothesis.states`, its `arcs`, and what gives its `certainty`."""
    certainty = Certainty(context.entries, tokens.fields)
    states, arcs = jax.device_get((context.states, context.arcs and context.arcs.scores))
    return [
        (
            None if states is None else states[start:stop],
            None if arcs is None else arcs[start:stop, start % length : stop % length],
            functools.partial(certainty.of, start),
        )
        for start, stop in spans.T.tolist()
    ]


def with_tags(sentences: Sequence[Proposed], tagger: Any) -> list[Proposed]:
    """The sentences with the tagger's parts of speech, if there is a tagger."""
    if tagger is None or not sentences:
        return list(sentences)
    tags = tagger.tag([sentence.tokens for sentence in sentences]).pos + 1
    own = np.split(tags, np.cumsum([len(sentence.tokens) for sentence in sentences]))
    return [s._replace(tags=t.tolist()) for s, t in zip(sentences, own, strict=False)]


def with_vectors(sentences: Sequence[Proposed], read_fn: Reader | None) -> list[Proposed]:
    """The sentences with a pretrained encoder's vectors, if there is one."""
    if read_fn is None or not sentences:
        return list(sentences)
    vectors = read_fn([sentence.tokens for sentence in sentences])
    return [s._replace(vectors=own) for s, own in zip(sentences, vectors, strict=True)]


class ShiftReduce(StageOne):
    """A trained network with its beam search.

    Args:
      featurizer: The encoder's vocabularies.
      tagger: A syntax model, if its parts of speech replace the task's word classes.
      pretrained: The frozen layers under the encoder, if there are any.
    """

    def __init__(
        self,
        inventory: Inventory,
        config: ConfigDict,
        featurizer: Featurizer,
        network: Network,
        tagger: Any = None,
        pretrained: Pretrained | None = None,
    ):
        super().__init__(inventory, config)
        self.featurizer, self.network, self.tagger = featurizer, network, tagger
        self._packed = Packed.of(network)
        self.pretrained = pretrained
        layers: tuple[Any, Any] = (
            pretrained.for_parsing(network.encoder.adapters) if pretrained else (None, None)
        )
        self._read, self._upper = layers
        self._constants = functools.lru_cache(8)(functools.partial(parsing_constants, self._packed))
        self.half_precision = network.decider is not None

    def files(self) -> dict[str, Any]:
        seen = {name: table.shape[0] - 1 for name, table in self.network.actions.tables.items()}
        vocabulary = {"words": self.featurizer.to_json(), "action_features": seen}
        if self.network.decider is not None:
            vocabulary["labels"] = self.network.decider.to_json()
        return {"network.json.gz": vocabulary, "network.safetensors": self.network}

    def save_parts(self, folder: Path) -> ConfigDict:
        config = copy.deepcopy(self.config)
        if self.tagger:
            self.tagger.save(folder / TAGGER)
        if self.pretrained:
            self.pretrained.save(folder)
            config.network.encoder.revision = self.pretrained.revision
        return config

    @classmethod
    def restore(
        cls,
        saved: ModelFolder,
        inventory: Inventory,
        heads_fn: Callable[[Any], Heads] = lambda _: Heads(),
        tagger: Any = None,
    ) -> ShiftReduce:
        """`heads_fn` gives the network's heads, from what its stage two saved as JSON."""
        config, vocabulary = saved.config, saved.json("network.json.gz")
        words = Featurizer.from_json(vocabulary["words"], inventory.task.word_features)
        seen = {name: np.zeros(n, np.int32) for name, n in vocabulary["action_features"].items()}
        encoder = EncoderConfig(**config.network.encoder)
        pretrained = Pretrained(encoder, saved.path) if encoder.pretrained else None
        parts: Any = {
            "heads": heads_fn(vocabulary.get("labels")),
            "frozen": pretrained and pretrained.outline,
        }
        key = [(saved.path / MANIFEST).read_text(), inventory.field_limits, words.width]
        key += [pretrained and pretrained.outline, source_digest(Path(__file__).parents[1])]
        blank = remembered(  # Tracing it takes a quarter of a second.
            (key, flax.__version__, jax.__version__),
            lambda: nnx.eval_shape(
                lambda: Network(inventory, words, seen, config.network, **parts, rngs=nnx.Rngs(0))
            ),
        )
        network = saved.module("network.safetensors", blank)
        return cls(inventory, config, words, network, tagger, pretrained)

    def beams(self, beam: int | None, margin: float = 0.0) -> list[int]:
        """The beams that a sentence tries in turn, until one finds a complete parse.

        A beam that the caller names is the only one. An n-best list has no margin, and needs the
        full beam.
        """
        first, full = self.config.search.first_beam, self.config.search.beam
        return (
            [first, full] if not beam and 0 < first < full and margin < math.inf else [beam or full]
        )

    def search(
        self, sentences: Sequence[Sentence], beam: int | None, count: int, margin: float
    ) -> list[list[Hypothesis]]:
        beams = self.beams(beam, margin)
        if not 0 < beams[-1] <= MAX_BEAM:
            raise CcgError(f"the beam must be from 1 to {MAX_BEAM}")
        proposed = with_tags([self.propose(s) for s in giving_way(sentences)], self.tagger)
        proposed = with_vectors(proposed, self._read)
        lengths = [len(sentence.tokens) for sentence in sentences]
        found: list[list[Hypothesis]] = [[] for _ in sentences]
        for layout in by_length(lengths):
            batch = [proposed[member] for member in layout.members]
            results = self._search_batch(layout.shrunk((1, 8), (32,)), batch, beams, count, margin)
            for member, hypotheses in zip(layout.members, results, strict=True):
                found[member] = hypotheses
        return found

    def _tokens(self, layout: Layout, batch: list[Proposed]) -> Tokens:
        tokens: Any = pack(layout, batch, self.featurizer)
        if self._upper:
            vectors = self._upper.read(tokens.vectors, tokens.ids[..., 0] != PAD)
            tokens = tokens._replace(vectors=vectors)
        return shard(tokens)

    def _search_batch(
        self, layout: Layout, batch: list[Proposed], beams: list[int], count: int, margin: float
    ) -> list[list[Hypothesis]]:
        settings = self.config.search
        constants = self._constants(self.inventory, settings.templates)
        tokens = self._tokens(layout, batch)
        context = prepare(
            self._packed,
            constants,
            tokens,
            {"skip_bonus": settings.skip_bonus, "size_bonus": settings.size_bonus},
            lexemes=settings.lexemes,
            count=settings.entries,
        )
        context = replicate(context)
        proposals, templates = (
            np.asarray(context.entries.proposal),
            np.asarray(context.entries.template),
        )
        spans = np.array([layout.origins, layout.sizes]).cumsum(axis=0, dtype=np.int32)
        length = layout.length if layout.rows > 1 else ROW_LENGTHS[-1]

        def entry(member: int, at: int, choice: int) -> Entry:
            slot = layout.origins[member] + at, choice
            return self.entry(batch[member], at, proposals.item(slot), templates.item(slot))

        def run(members: list[int], beam: int, may_skip: bool) -> Iterator[list[beam_search.Path]]:
            most = 4 * layout.rows if layout.rows > 1 else 1
            size = max(min(batch_scale() * BATCH_CONFIGURATIONS // beam, most), 1)
            for first in range(0, len(members), size):
                part = members[first : first + size]
                padded = np.pad(spans[:, part], ((0, 0), (0, size - len(part))))
                problem = Problem(
                    self._packed,
                    constants,
                    context,
                    shard(padded, axis=1),
                    may_skip,
                    settings.temperature,
                    margin,
                    (settings.entry_weight, settings.arc_weight),
                )
                if self.network.semantic_size:
                    entry_fns = [functools.partial(entry, member) for member in part]
                    state = search_with_forms(
                        self.network, self.inventory, problem, entry_fns, beam, length
                    )
                else:
                    state = search(problem, beam=beam, max_length=length)
                if self.operations is not None:
                    counts = beam_search.count_operations(
                        state, constants.tables, problem.candidates, padded[1]
                    )
                    self.operations += counts.tolist()[: len(part)]
                yield from beam_search.best_paths(
                    state,
                    padded[1],
                    beam=beam,
                    count=count,
                    margin=margin,
                    fragment_cost=settings.fragment_cost,
                )[: len(part)]

        def is_complete(paths: list[beam_search.Path]) -> bool:
            return bool(paths) and paths[0].signs[-1] == ROOT

        found: list[list[beam_search.Path]] = [[] for _ in batch]
        failed = list(range(len(batch)))
        for beam in beams:
            for number, paths in zip(failed, run(failed, beam, False), strict=True):
                found[number] = paths
            failed = [n for n in failed if not is_complete(found[n])]
        failed = failed if settings.second_pass else [n for n in failed if not found[n]]
        for number, paths in zip(failed, run(failed, beams[-1], True), strict=True):
            if is_complete(paths) or not found[number]:
                found[number] = paths
        outputs = _outputs(context, tokens, layout.length, spans)
        return [
            [self.from_path(p, functools.partial(entry, member), *outputs[member]) for p in paths]
            for member, paths in enumerate(giving_way(found))
        ]
