"""Algorithm 1 of Misra and Artzi (2016): learning from the teacher's trees.

Each epoch takes, for every sentence, the teacher's tree that the network now scores highest, and
raises the probability of that tree's actions. A joint model has one tree for each sentence, and
learns its arcs and stage two's answers too. Its first epochs each add a part of the silver data.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from ml_collections import ConfigDict

from ccg.english import morphology as english
from ccg.semantics.grammar import Action
from ccg.semantics.inventory import Inventory
from models.astar.parser import SyntaxParser
from models.layers.batching import Layout, lay_out
from models.layers.encoder import EncoderConfig, Featurizer
from models.layers.pretrained import Pretrained
from models.runtime.devices import replicate, shard
from models.shift_reduce.action_features import Constants
from models.shift_reduce.form_embedding import MeaningGraph, Weights, embed
from models.shift_reduce.network import Network, Tokens
from models.shift_reduce.packing import ROW_LENGTHS, pack
from models.shift_reduce.parser import ShiftReduce, with_vectors
from models.stage_one import Proposed
from training.amr.answers import answer_loss, arrange_answers
from training.amr.supervision import Supervision
from training.core.loop import make_optimizer, progress, run_epochs
from training.core.workdir import Workdir
from training.shift_reduce.confgen import Decisions, Forest, arrange, generate
from training.shift_reduce.likelihood import arc_likelihoods, log_likelihoods
from training.shift_reduce.recombination import Parsed, recombine
from training.shift_reduce.seen_features import seen_features


class TrainState(NamedTuple):
    weights: Any
    average: Any
    optimizer: Any
    step: Any


class Batch(NamedTuple):
    """One update's arrays: decisions, which of them are real, and any answers."""

    tokens: Tokens
    rows: Any
    real: Any
    answers: Any


_LOSSES = "action_loss", "entry_loss", "arc_loss", "stage_two_loss"


class Trainer:
    """Holds the compiled steps for one network."""

    def __init__(
        self,
        inventory: Inventory,
        supervision: Supervision,
        config: ConfigDict,
        tagger: SyntaxParser | None = None,
    ):
        sentences, trees, partial, silver, answers, self.labels = supervision
        self.inventory, self.config, self.tagger = inventory, config, tagger
        encoder = EncoderConfig(**config.network.encoder)
        self.pretrained = Pretrained(encoder) if encoder.pretrained else None
        sentences = with_vectors(sentences, self.pretrained)
        self.partial = [
            Parsed(sentence, one.actions)
            for sentence, one in zip(
                with_vectors([one.sentence for one in partial], self.pretrained),
                partial,
                strict=True,
            )
        ]
        self.meanings = None
        if config.network.semantic_size:
            self.meanings = MeaningGraph(inventory.grammar, inventory.vocabularies.symbols)
        forests = [self.generate(*pair) for pair in zip(sentences, trees, strict=True)]
        for number, own in enumerate(answers):
            forests[number] = forests[number]._replace(answers=own)
        gold = len(forests) - silver
        self.forests, self.silver = forests[:gold], forests[gold:]
        self.featurizer = Featurizer.fit(
            (sentence.tokens for sentence in sentences),
            min_count=config.network.min_count + 1,
            min_word_count=config.network.min_count,
            affix_length=config.network.affix_length,
            extra_fn=english.word_features,
        )
        settings = config.training
        frozen = self.pretrained.upper.for_training() if self.pretrained else None
        constants = Constants.of(inventory, config.search.templates, frozen)
        steps = [len(self._layouts(self.forests + self._silver(n))) for n in range(settings.epochs)]
        optimizer = make_optimizer(settings, sum(steps))
        groups = [name for name, size in config.network.action_features.items() if size]
        seen = seen_features(
            constants, forests + [self.generate(s, [a]) for s, a in partial], groups
        )
        options: Any = inventory, self.featurizer, seen, config.network
        build = nnx.jit(
            lambda rngs: Network(*options, labels=self.labels, frozen=frozen, rngs=rngs)
        )
        parts: Any = nnx.split(build(nnx.Rngs(config.seed)), nnx.Param, ...)
        self.graph, weights, self.keys = parts
        self.first_state = TrainState(
            weights, jax.tree.map(jnp.copy, weights), optimizer.init(weights), jnp.int32(0)
        )
        sizes = {"lexemes": config.search.lexemes, "count": config.search.entries}

        def network(weights: Any) -> Network:
            return nnx.merge(self.graph, weights, self.keys)

        def score(weights: Any, forms: Any, constants: Constants, tokens: Any, rows: Any) -> Any:
            return log_likelihoods(network(weights), constants, tokens, rows, forms, None, **sizes)[
                0
            ]

        def loss(weights: Any, forms: Any, constants: Constants, step: Any, batch: Batch) -> Any:
            key = jax.random.fold_in(jax.random.key(step[0], impl="rbg"), step[1])
            model, (tokens, rows, real, answers) = network(weights), batch
            *scores, context = log_likelihoods(model, constants, tokens, rows, forms, key, **sizes)
            if context.arcs is not None:
                scores.append(arc_likelihoods(constants, context.arcs, tokens, rows))
            totals = [-jnp.where(real[: len(x)], x, 0).sum() for x in scores]
            if context.states is not None:
                key = jax.random.fold_in(key, 4)
                totals.append(answer_loss(model.decider, context.states, answers, key))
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

    def generate(self, sentence: Proposed, trees: Sequence[Sequence[Action]]) -> Forest:
        return generate(sentence, trees, self.inventory, self.meanings)

    def _silver(self, epoch: int) -> list[Forest]:
        """The silver sentences of an epoch. Each is taken once before any is taken again."""
        settings = self.config.joint
        if epoch >= settings.silver_epochs or not self.silver:
            return []
        order = np.random.default_rng(0).permutation(len(self.silver))
        size = -(-len(order) * settings.silver_passes // settings.silver_epochs)
        return [
            self.silver[n] for n in order.take(range(epoch * size, (epoch + 1) * size), mode="wrap")
        ]

    def _layouts(self, forests: Sequence[Forest]) -> list[Layout]:
        lengths = [len(forest.sentence.tokens) for forest in forests]
        size = self.config.training.batch_tokens
        return list(lay_out(lengths, range(len(lengths)), size, ROW_LENGTHS))

    def _pack(
        self, layout: Layout, forests: Sequence[Forest]
    ) -> tuple[Tokens, Iterator[tuple[np.ndarray, np.ndarray]]]:
        tokens = pack(layout, [forests[m].sentence for m in layout.members], self.featurizer)
        own = [forests[member].decisions for member in layout.members]
        return tokens, arrange(own, layout.origins, len(tokens.tags))

    def tree_scores(self, weights: Any, forests: Sequence[Forest]) -> list[list[float]]:
        """The log probability of each tree of each forest."""
        found: list[list[float]] = [[] for _ in forests]
        for layout in self._layouts(forests):
            members, (tokens, parts) = layout.members, self._pack(layout, forests)
            ends = np.cumsum([len(forests[member].decisions) for member in members])
            scores = np.zeros(ends[-1] + 1)  # Padding writes to the last.
            for rows, index in parts:
                forms = self._forms(weights, rows)[0]
                scores[index] = self._score(weights, forms, self._constants, tokens, rows)
            for member, own in zip(members, np.split(scores, ends), strict=False):
                found[member] = [own[tree].sum() for tree in forests[member].trees]
        return found

    def choose_trees(self, weights: Any) -> list[int]:
        """For each sentence, which of its trees is the most probable under the weights."""
        scores = iter(self.tree_scores(weights, [f for f in self.forests if len(f.trees) > 1]))
        return [int(np.argmax(next(scores))) if len(f.trees) > 1 else 0 for f in self.forests]

    def _gold(self, weights: Any, rng: np.random.Generator) -> list[Forest]:
        """One tree of each gold sentence. One with a swapped subtree has no answers."""
        chosen = zip(self.forests, self.choose_trees(weights), strict=True)
        trees = swapped = [Parsed(forest.sentence, forest.actions[n]) for forest, n in chosen]
        if rate := self.config.training.recombination:
            swapped = recombine(trees, self.inventory, rate, rng)
        return [
            forest
            if new is old and len(forest.trees) == 1
            else self.generate(new.sentence, [new.actions])
            for forest, old, new in zip(self.forests, trees, swapped, strict=True)
        ]

    def epoch(
        self, state: TrainState, number: int, rng: np.random.Generator
    ) -> tuple[TrainState, dict[str, float]]:
        if number % 2 and self.partial:
            forests = [self.generate(sentence, [actions]) for sentence, actions in self.partial]
        else:
            forests = self._gold(state.average, rng) + self._silver(number)
        forests = [forests[n] for n in rng.permutation(len(forests))]
        layouts, losses = self._layouts(forests), []
        for at in progress(rng.permutation(len(layouts)), "shift-reduce"):
            layout, answers = layouts[at], None
            tokens, parts = self._pack(layout, forests)
            if self.labels is not None:
                own = (forests[member].answers for member in layout.members)
                answers = arrange_answers(own, layout.origins, len(tokens.tags), self.labels)
            for rows, index in parts:
                state, totals = self._step(state, Batch(tokens, rows, index >= 0, answers))
                losses.append(np.asarray(totals))
        means = np.sum(losses, axis=0) / sum(len(f.sentence.tokens) for f in forests)
        return state, dict(zip(_LOSSES, means, strict=False))

    def parser(self, state: TrainState) -> ShiftReduce:
        network = nnx.merge(self.graph, jax.tree.map(jnp.copy, state.average), self.keys)
        parts = self.featurizer, network, self.tagger, self.pretrained
        return ShiftReduce(self.inventory, self.config, *parts)

    def train(self, workdir: Workdir, evaluate_fn: Callable[[ShiftReduce], dict]) -> ShiftReduce:
        """Runs, or resumes, all the epochs."""
        settings = self.config.training

        def epoch(
            state: TrainState, number: int, rng: np.random.Generator
        ) -> tuple[TrainState, dict]:
            state, metrics = self.epoch(state, number, rng)
            is_due = (number + 1) % settings.evaluate_every == 0 and number + 1 < settings.epochs
            return state, metrics | (evaluate_fn(self.parser(state)) if is_due else {})

        state, _ = run_epochs(
            self.first_state,
            epoch,
            name="shift_reduce",
            epochs=settings.epochs,
            seed=self.config.seed,
            workdir=workdir,
        )
        return self.parser(state)
