"""The shift-reduce network's gradient steps: batches of decisions, their loss, and updates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from ml_collections import ConfigDict

from ccg.semantics.inventory import Inventory
from models.layers.batching import ROW_LENGTHS, Layout, lay_out
from models.layers.encoder import Featurizer
from models.layers.pretrained import Pretrained
from models.runtime.devices import replicate, shard
from models.shift_reduce.action_features import Constants
from models.shift_reduce.context import Tokens
from models.shift_reduce.form_embedding import MeaningGraph, Weights, embed
from models.shift_reduce.network import Heads, Network
from models.shift_reduce.packing import pack
from models.shift_reduce.parser import ShiftReduce
from training.core.loop import make_optimizer, progress
from training.shift_reduce.confgen import Configurations, Decisions, arrange
from training.shift_reduce.likelihood import arc_likelihoods, log_likelihoods
from training.shift_reduce.seen_features import seen_features

_LOSSES = "action_loss", "entry_loss", "arc_loss", "stage_two_loss"


class StageTwoLoss(Protocol):
    """Trains a stage two that is part of the network, from the examples' `targets`."""

    def arrange(self, targets: Sequence[tuple[np.ndarray, int]], tokens: int) -> np.ndarray:
        """One array, of a shape that `tokens` fixes, of sentences' targets and first tokens."""

    def __call__(self, network: Any, states: Any, rows: Any, key: jax.Array) -> jax.Array:
        """The summed loss of that array, given the stage two's `states` [T, D] of the tokens."""


class Extras(NamedTuple):
    """What a task adds to the network and to its loss. `tagger` is as in `ShiftReduce`.

    `start_from` is the parser that the config's field of that name gives.
    """

    heads: Heads = Heads()
    stage_two_loss: StageTwoLoss | None = None
    tagger: Any = None
    start_from: Any = None


class Start(NamedTuple):
    """A trained network to go on from, and the `training` section for its optimiser."""

    network: Network
    optimizer: ConfigDict


class TrainState(NamedTuple):
    weights: Any
    average: Any
    optimizer: Any
    step: Any


class Batch(NamedTuple):
    """One update's arrays: decisions, which of them are real, and any targets of stage two."""

    tokens: Tokens
    rows: Any
    real: Any
    targets: Any


def layouts(examples: Sequence[Configurations], config: ConfigDict) -> list[Layout]:
    """The examples, in their order, in batches of `training.batch_tokens`."""
    lengths = [len(example.sentence.tokens) for example in examples]
    return list(lay_out(lengths, range(len(lengths)), config.training.batch_tokens, ROW_LENGTHS))


def read_vocabulary(
    whole: list[Configurations],
    parts: list[Configurations],
    inventory: Inventory,
    config: ConfigDict,
) -> dict[str, Any]:
    """The words and the action features that get weights, as JSON."""
    words = Featurizer.fit(
        (example.sentence.tokens for example in whole),
        min_count=config.network.min_count + 1,
        min_word_count=config.network.min_count,
        affix_length=config.network.affix_length,
        extra_fn=inventory.task.word_features,
    )
    groups = [name for name, size in config.network.action_features.items() if size]
    seen = seen_features(Constants.of(inventory, 0), whole + parts, groups)
    return {"words": words.to_json(), "action_features": {g: k.tolist() for g, k in seen.items()}}


class Updater:
    """A network, with the compiled programs that score its trees and update its weights.

    Args:
      vocabulary: From `read_vocabulary`.
      meanings: Holds the decisions' logical forms, if the network embeds them.
      steps: How many updates the whole run has, for the learning rate's schedule.
      start: Where fine-tuning starts. Without it the network is new.
    """

    def __init__(
        self,
        inventory: Inventory,
        vocabulary: Mapping[str, Any],
        config: ConfigDict,
        extras: Extras,
        pretrained: Pretrained | None,
        meanings: MeaningGraph | None,
        steps: int,
        start: Start | None = None,
    ):
        self.inventory, self.config, self.extras = inventory, config, extras
        self.pretrained, self.meanings, settings = pretrained, meanings, config.training
        self.featurizer = Featurizer.from_json(vocabulary["words"], inventory.task.word_features)
        seen = {group: np.array(k, np.int32) for group, k in vocabulary["action_features"].items()}
        frozen = pretrained.upper.for_training() if pretrained else None
        constants = Constants.of(inventory, config.search.templates, frozen)
        optimizer = make_optimizer(start.optimizer if start else settings, steps)
        options: Any = inventory, self.featurizer, seen, config.network
        build = nnx.jit(
            lambda rngs: Network(*options, heads=extras.heads, frozen=frozen, rngs=rngs)
        )
        parts: Any = nnx.split(
            start.network if start else build(nnx.Rngs(config.seed)), nnx.Param, ...
        )
        self.graph, weights, self.keys = parts
        self.first_state = TrainState(
            weights, jax.tree.map(jnp.copy, weights), optimizer.init(weights), jnp.int32(0)
        )
        sizes = {"lexemes": config.search.lexemes, "count": config.search.entries}

        def network(weights: Any) -> Network:
            return nnx.merge(self.graph, weights, self.keys)

        def score(weights: Any, forms: Any, constants: Constants, tokens: Any, rows: Any) -> Any:
            model = network(weights)
            return log_likelihoods(model, constants, tokens, rows, forms, None, **sizes)[0]

        def loss(weights: Any, forms: Any, constants: Constants, step: Any, batch: Batch) -> Any:
            key = jax.random.fold_in(jax.random.key(step[0], impl="rbg"), step[1])
            model, (tokens, rows, real, targets) = network(weights), batch
            *scores, context = log_likelihoods(model, constants, tokens, rows, forms, key, **sizes)
            if context.arcs is not None:
                scores.append(arc_likelihoods(constants, context.arcs, tokens, rows))
            totals = [-jnp.where(real[: len(x)], x, 0).sum() for x in scores]
            if extras.stage_two_loss is not None:
                key = jax.random.fold_in(key, 4)
                totals.append(extras.stage_two_loss(model.decider, context.states, targets, key))
            total = sum(totals) + (settings.lexical_weight - 1) * totals[1]
            return total / len(tokens.tags), jnp.stack(totals)

        def update(state: TrainState, gradients: Any, through_forms: Weights | None) -> TrainState:
            if through_forms is not None:
                _, place = jax.vjp(self._meaning_weights, state.weights)
                gradients = jax.tree.map(jnp.add, gradients, *place(through_forms))
            updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.weights)
            weights = optax.apply_updates(state.weights, updates)
            decay = jnp.minimum(settings.averaging, state.step / (state.step + 9))
            average = optax.incremental_update(weights, state.average, 1 - decay)
            return TrainState(weights, average, optimizer_state, state.step + 1)

        self._meaning_weights = jax.jit(lambda weights: network(weights).meaning_weights())
        self._constants, self._score = replicate(constants), jax.jit(score)
        self._gradients = jax.jit(jax.grad(loss, argnums=(0, 1), has_aux=True))
        self._update = jax.jit(update, donate_argnums=0)

    def start_with(self, network: Network) -> None:
        """Makes the weights of a network of the same shapes the first ones."""
        weights = nnx.state(network, nnx.Param)
        average = jax.tree.map(jnp.copy, weights)
        self.first_state = self.first_state._replace(weights=weights, average=average)

    def _forms(self, weights: Any, rows: np.ndarray) -> tuple[Any, Callable[[Any], Any]]:
        """The embeddings of the logical forms in some decisions, with their backward pass."""
        if self.meanings is None:
            return None, lambda _: None
        return embed(self.meanings, self._meaning_weights(weights), Decisions.unpack(rows).nodes)

    def _step(self, state: TrainState, batch: Batch) -> Any:
        forms, pull_back = self._forms(state.weights, batch.rows)
        step = self.config.seed, state.step  # An argument, so that all seeds share one program.
        found, totals = self._gradients(state.weights, forms, self._constants, step, shard(batch))
        gradients, of_forms = found
        return self._update(state, gradients, pull_back(jax.device_get(of_forms))), totals

    def _pack(
        self, layout: Layout, members: Sequence[Configurations]
    ) -> tuple[Tokens, Iterator[tuple[np.ndarray, np.ndarray]]]:
        tokens = pack(layout, [own.sentence for own in members], self.featurizer)
        return tokens, arrange([own.decisions for own in members], layout.origins, len(tokens.tags))

    def tree_scores(self, weights: Any, examples: Sequence[Configurations]) -> list[list[float]]:
        """The log probability of each tree of each example."""
        found: list[list[float]] = [[] for _ in examples]
        for layout in layouts(examples, self.config):
            members = [examples[member] for member in layout.members]
            tokens, parts = self._pack(layout, members)
            ends = np.cumsum([len(own.decisions) for own in members])
            scores = np.zeros(ends[-1] + 1)  # Padding writes to the last.
            for rows, index in parts:
                forms = self._forms(weights, rows)[0]
                scores[index] = self._score(weights, forms, self._constants, tokens, rows)
            for member, own in zip(layout.members, np.split(scores, ends), strict=False):
                found[member] = [own[tree].sum() for tree in examples[member].trees]
        return found

    def batches(self, layout: Layout, members: Sequence[Configurations]) -> Iterator[Batch]:
        """The updates for some sentences: one, unless their decisions overflow its arrays."""
        (tokens, parts), loss = self._pack(layout, members), self.extras.stage_two_loss
        targets = [(own.targets, at) for own, at in zip(members, layout.origins, strict=True)]
        for rows, index in parts:
            yield Batch(tokens, rows, index >= 0, loss and loss.arrange(targets, len(tokens.tags)))
            targets = []  # They belong to the sentences, and so count in the first part alone.

    def learn(
        self, state: TrainState, examples: Sequence[Configurations], rng: np.random.Generator
    ) -> tuple[TrainState, dict[str, float]]:
        """Takes the examples once, in random order. Returns the state, and the mean losses."""
        examples = [examples[number] for number in rng.permutation(len(examples))]
        batches, losses = layouts(examples, self.config), []
        for at in progress(rng.permutation(len(batches)), "shift-reduce"):
            for batch in self.batches(batches[at], [examples[n] for n in batches[at].members]):
                state, totals = self._step(state, batch)
                losses.append(np.asarray(totals))
        means = np.sum(losses, axis=0) / sum(len(own.sentence.tokens) for own in examples)
        names = [n for n in _LOSSES if n != "arc_loss" or self.extras.heads.arcs]
        return state, dict(zip(names, means, strict=False))

    def parser(self, state: TrainState) -> ShiftReduce:
        """The first stage that has the state's averaged weights."""
        network = nnx.merge(self.graph, jax.tree.map(jnp.copy, state.average), self.keys)
        parts = self.featurizer, network, self.extras.tagger, self.pretrained
        return ShiftReduce(self.inventory, self.config, *parts)
