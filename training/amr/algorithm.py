"""Algorithm 1 of Misra and Artzi (2016): learning from the teacher's trees.

Each epoch takes, for every sentence, the teacher's tree that the network now scores highest, and
raises the probability of that tree's actions.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from ml_collections import ConfigDict

from ccg.amr import english
from ccg.amr.inventory import Inventory
from ccg.search.shift_reduce import SHIFT, legal_actions, log_probabilities
from models.amr.lexical import Entries, unpack_fields
from models.amr.network import Constants, Network, Tokens
from models.amr.shift_reduce import ShiftReduce, lay_out, pack
from models.encoder import Featurizer
from training.amr.configurations import Decisions, Forest, arrange
from training.loop import make_optimizer, progress, run_epochs
from training.workdir import Workdir


class TrainState(NamedTuple):
    weights: Any
    average: Any
    optimizer: Any
    step: Any


def log_likelihoods(
    network: Network,
    constants: Constants,
    tokens: Tokens,
    rows: jax.Array,
    key: jax.Array | None,
    **sizes: int,
) -> tuple[jax.Array, jax.Array]:
    """Each decision's log probability [N], and that of the entry of each of the first T [T].

    The softmax spans every legal action. An entry that is not among its token's candidates takes
    the place of the skip, which training never offers.
    """
    keys = (None,) * 3 if key is None else jax.random.split(key, 3)
    context, lexeme_scores, queries = network.prepare(constants, tokens, key=keys[0], **sizes)
    frontier, action, proposal, template = Decisions.unpack(rows)  # type: ignore[arg-type]
    size, shifts = context.candidates.sign.shape
    at, fields = frontier.position[:size], tokens.fields[frontier.position[:size], proposal[:size]]
    template_scores = network.lexical.templates(constants.templates, queries[at], fields, keys[1])
    lexical = lexeme_scores[at, proposal[:size]] + template_scores[jnp.arange(size), template[:size]]
    entries = Entries(proposal[:size], template[:size], jax.lax.stop_gradient(lexical))  # type: ignore[arg-type]
    own = network.shifts(constants, tokens.tags, at, unpack_fields(fields), entries)

    vector = network.configuration(constants, context, frontier, keys[2])
    logits = network.logits(constants, context, frontier, vector)
    logits = logits.at[:size, shifts - 1].set((own.vector * vector[:size]).sum(axis=-1) + own.bias)
    offered = jax.tree.map(lambda x: x[frontier.position], context.entries)
    same = (offered.proposal == proposal[:, None]) & (offered.template == template[:, None])
    slot = jnp.where(same.any(axis=1), same.argmax(axis=1), shifts - 1)
    target = jnp.where(action == SHIFT, slot, shifts + action)
    legal = legal_actions(constants.tables, context.candidates, frontier).at[:, shifts - 1].set(False)
    is_target = jnp.arange(logits.shape[1]) == target[:, None]
    return jnp.where(is_target, log_probabilities(logits, legal | is_target), 0).sum(axis=1), lexical


class Trainer:
    """Holds the compiled steps for one network."""

    def __init__(self, inventory: Inventory, forests: Sequence[Forest], config: ConfigDict):
        self.inventory, self.forests, self.config = inventory, forests, config
        self.featurizer = Featurizer.fit(
            (forest.sentence.tokens for forest in forests),
            min_word_count=2,
            affix_length=config.network.affix_length,
            extra_fn=english.word_features,
        )
        self.lengths = [len(forest.sentence.tokens) for forest in forests]
        settings, constants = config.training, Constants.of(inventory)
        batches = sum(1 for _ in lay_out(self.lengths, range(len(forests)), settings.batch_tokens))
        optimizer = make_optimizer(settings, batches * settings.epochs)
        build = nnx.jit(lambda rngs: Network(inventory, self.featurizer, config.network, rngs=rngs))
        self.graph, weights = nnx.split(build(nnx.Rngs(config.seed)))
        self.first_state = TrainState(weights, jax.tree.map(jnp.copy, weights), optimizer.init(weights), jnp.int32(0))
        sizes = {"lexemes": config.search.lexemes, "count": config.search.entries}

        def score(weights: Any, tokens: Tokens, rows: jax.Array, key: jax.Array | None) -> Any:
            return log_likelihoods(nnx.merge(self.graph, weights), constants, tokens, rows, key, **sizes)

        def loss(weights: Any, tokens: Tokens, rows: jax.Array, real: jax.Array, key: Any) -> Any:
            totals = [-jnp.where(real[: len(x)], x, 0).sum() for x in score(weights, tokens, rows, key)]
            return (totals[0] + settings.lexical_weight * totals[1]) / len(tokens.tags), totals

        @functools.partial(jax.jit, donate_argnums=0)
        def step(state: TrainState, *batch: Any) -> tuple[TrainState, jax.Array]:
            key = jax.random.fold_in(jax.random.key(config.seed, impl="rbg"), state.step)
            gradients, totals = jax.grad(loss, has_aux=True)(state.weights, *batch, key)
            updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.weights)
            weights = optax.apply_updates(state.weights, updates)
            decay = jnp.minimum(settings.averaging, state.step / (state.step + 9))
            average = optax.incremental_update(weights, state.average, 1 - decay)
            return TrainState(weights, average, optimizer_state, state.step + 1), jnp.stack(totals)

        self._step = step
        self._score = jax.jit(lambda *arguments: score(*arguments, None)[0])

    def _batches(
        self, decisions: Mapping[int, np.ndarray]
    ) -> Iterator[tuple[list[int], Tokens, Iterator[tuple[np.ndarray, np.ndarray]]]]:
        for layout in lay_out(self.lengths, list(decisions), self.config.training.batch_tokens):
            tokens = pack(layout, [self.forests[m].sentence for m in layout.members], self.featurizer)
            own = [decisions[member] for member in layout.members]
            yield layout.members, tokens, arrange(own, layout.origins, len(tokens.tags))

    def choose_trees(self, weights: Any) -> list[int]:
        """For each sentence, which of its trees is the most probable under the weights."""
        chosen = [0] * len(self.forests)
        ambiguous = {n: f.decisions for n, f in enumerate(self.forests) if len(f.trees) > 1}
        for members, tokens, parts in self._batches(ambiguous):
            ends = np.cumsum([len(ambiguous[member]) for member in members])
            scores = np.zeros(ends[-1] + 1)  # Padding writes to the last.
            for rows, index in parts:
                scores[index] = self._score(weights, tokens, rows)
            for member, own in zip(members, np.split(scores, ends), strict=False):
                chosen[member] = int(np.argmax([own[tree].sum() for tree in self.forests[member].trees]))
        return chosen

    def epoch(self, state: TrainState, rng: np.random.Generator) -> tuple[TrainState, dict[str, float]]:
        chosen = self.choose_trees(state.average)
        order = rng.permutation(len(self.forests)).tolist()
        decisions = {n: self.forests[n].decisions[self.forests[n].trees[chosen[n]]] for n in order}
        batches, losses = list(self._batches(decisions)), []
        for number in progress(rng.permutation(len(batches)), "shift-reduce"):
            _, tokens, parts = batches[number]
            for rows, index in parts:
                state, totals = self._step(state, tokens, rows, index >= 0)
                losses.append(np.asarray(totals))
        actions, entries = np.sum(losses, axis=0) / sum(self.lengths)
        return state, {"action_loss": actions, "entry_loss": entries}

    def parser(self, state: TrainState) -> ShiftReduce:
        network = nnx.merge(self.graph, jax.tree.map(jnp.copy, state.average))
        return ShiftReduce(self.inventory, self.config, self.featurizer, network)

    def train(self, workdir: Workdir, evaluate_fn: Callable[[ShiftReduce], dict]) -> ShiftReduce:
        """Runs, or resumes, all the epochs."""
        settings = self.config.training

        def epoch(state: TrainState, number: int, rng: np.random.Generator) -> tuple[TrainState, dict]:
            state, metrics = self.epoch(state, rng)
            is_due = (number + 1) % settings.evaluate_every == 0 and number + 1 < settings.epochs
            return state, metrics | (evaluate_fn(self.parser(state)) if is_due else {})

        state, _ = run_epochs(
            self.first_state, epoch, name="shift_reduce", epochs=settings.epochs, seed=self.config.seed, workdir=workdir
        )
        return self.parser(state)
