"""Algorithm 1 of Misra and Artzi (2016): learning from the teacher's trees.

Each epoch takes, for every sentence, the teacher's tree that the network now scores highest, and
raises the probability of that tree's actions.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from ml_collections import ConfigDict

from ccg.amr import english
from ccg.amr.inventory import Inventory
from ccg.amr.proposals import Fields
from ccg.search.shift_reduce import SHIFT, Frontier, legal_actions, log_probabilities
from ccg.search.tables import RULES_PER_PAIR
from ccg.semantic_grammar import Action
from models.amr.actions import feature_keys
from models.amr.features import Constants, binary_features, shift_features, unary_features
from models.amr.lexical import Entries, unpack_fields
from models.amr.meanings import MeaningGraph, Weights, embed
from models.amr.network import Network, Tokens
from models.amr.packing import lay_out, pack
from models.amr.shift_reduce import ShiftReduce
from models.amr.stage_one import Proposed
from models.encoder import Featurizer
from models.syntax.parser import SyntaxParser
from training.amr.configurations import Decisions, Forest, arrange, generate, join
from training.amr.recombination import Parsed, recombine
from training.amr.supervision import Supervision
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
    forms: jax.Array | None,
    key: jax.Array | None,
    **sizes: int,
) -> tuple[jax.Array, jax.Array]:
    """Each decision's log probability [N], and that of the entry of each of the first T [T].

    The softmax spans every legal action. An entry that is not among its token's candidates takes
    the place of the skip, which training never offers.
    """
    keys = (None,) * 4 if key is None else jax.random.split(key, 4)
    context, lexeme_scores, queries = network.prepare(constants, tokens, key=keys[0], **sizes)
    frontier, _, action, proposal, template = Decisions.unpack(rows)  # type: ignore[arg-type]
    size, shifts = context.candidates.sign.shape
    at, fields = frontier.position[:size], tokens.fields[frontier.position[:size], proposal[:size]]
    template_scores = network.lexical.templates(constants.templates, queries[at], fields, keys[1])
    lexical = (
        lexeme_scores[at, proposal[:size]] + template_scores[jnp.arange(size), template[:size]]
    )
    entries = Entries(proposal[:size], template[:size], jax.lax.stop_gradient(lexical))  # type: ignore[arg-type]
    own = network.shifts(constants, tokens.tags, at, unpack_fields(fields), entries)

    if key is not None and network.score_dropout:
        # Lexical scores are too good on training text; weakened, they make SHIFT heed the stack.
        is_kept = jax.random.bernoulli(keys[3], 1 - network.score_dropout, (size,))  # type: ignore[arg-type]
        kept = jnp.where(is_kept, 1.0, 0.25)
        context = context._replace(
            shifts=context.shifts._replace(bias=context.shifts.bias * kept[:, None])
        )
        own = own._replace(bias=own.bias * kept[at])

    vector = network.configuration(constants, context, frontier, forms, keys[2])
    logits = network.logits(constants, context, frontier, vector)
    logits = logits.at[:size, shifts - 1].set((own.vector * vector[:size]).sum(axis=-1) + own.bias)
    offered = jax.tree.map(lambda x: x[frontier.position], context.entries)
    same = (offered.proposal == proposal[:, None]) & (offered.template == template[:, None])
    slot = jnp.where(same.any(axis=1), same.argmax(axis=1), shifts - 1)
    target = jnp.where(action == SHIFT, slot, shifts + action)
    legal = (
        legal_actions(constants.tables, context.candidates, frontier).at[:, shifts - 1].set(False)
    )
    is_target = jnp.arange(logits.shape[1]) == target[:, None]
    scores = log_probabilities(logits, legal | is_target)
    return jnp.where(is_target, scores, 0).sum(axis=1), lexical


def seen_features(
    constants: Constants, forests: Sequence[Forest], groups: Sequence[str]
) -> dict[str, np.ndarray]:
    """For each group, the sorted keys of the features of the actions in some trees."""
    sentences = [forest.sentence for forest in forests]
    origins = np.cumsum([0] + [len(sentence.tags) + 1 for sentence in sentences])[:-1].tolist()
    tags = np.concatenate([[*sentence.tags, 0] for sentence in sentences])
    proposals = np.concatenate([np.pad(s.fields, ((0, 1), (0, 0), (0, 0))) for s in sentences])
    decisions = Decisions.unpack(join([forest.decisions for forest in forests], origins))
    frontier, _, action, proposal, template = decisions
    fields = unpack_fields(proposals[frontier.position, proposal][:, None])

    @jax.jit
    def keys(tags: jax.Array, frontier: Frontier, fields: Fields, template: jax.Array) -> Any:
        kinds = (
            shift_features(constants, tags, frontier.position[:, None], fields, template[:, None]),
            binary_features(constants, tags, frontier),
            unary_features(constants, tags, frontier),
        )
        return [{group: feature_keys(features, group) for group in groups} for features in kinds]

    found: dict[str, list] = {group: [[0]] for group in groups}
    firsts = SHIFT, 0, RULES_PER_PAIR, RULES_PER_PAIR + constants.tables.unary.shape[1]
    for kind, first, end in zip(
        keys(tags, frontier, fields, template), firsts, firsts[1:], strict=False
    ):
        (rows,) = np.nonzero((first <= action) & (action < end))
        for group, arrays in kind.items():
            every = (np.broadcast_to(array, (len(action), end - first)) for array in arrays)
            found[group] += [array[rows, action[rows] - first] for array in every]
    return {
        group: np.unique(np.concatenate(parts)).astype(np.int32) for group, parts in found.items()
    }


class Trainer:
    """Holds the compiled steps for one network."""

    def __init__(
        self,
        inventory: Inventory,
        supervision: Supervision,
        config: ConfigDict,
        tagger: SyntaxParser | None = None,
    ):
        sentences, trees, partial = supervision
        self.inventory, self.partial, self.config, self.tagger = inventory, partial, config, tagger
        self.meanings = None
        if config.network.semantic_size:
            self.meanings = MeaningGraph(inventory.grammar, inventory.vocabularies.symbols)
        self.forests = forests = [
            self.generate(*pair) for pair in zip(sentences, trees, strict=True)
        ]
        self.featurizer = Featurizer.fit(
            (sentence.tokens for sentence in sentences),
            min_word_count=2,
            affix_length=config.network.affix_length,
            extra_fn=english.word_features,
        )
        lengths = [len(sentence.tokens) for sentence in sentences]
        settings, constants = config.training, Constants.of(inventory)
        batches = sum(1 for _ in lay_out(lengths, range(len(forests)), settings.batch_tokens))
        optimizer = make_optimizer(settings, batches * settings.epochs)
        groups = [name for name, size in config.network.action_features.items() if size]
        seen = seen_features(
            constants, forests + [self.generate(s, [a]) for s, a in partial], groups
        )
        build = nnx.jit(
            lambda rngs: Network(inventory, self.featurizer, seen, config.network, rngs=rngs)
        )
        parts: Any = nnx.split(build(nnx.Rngs(config.seed)), nnx.Param, ...)
        self.graph, weights, self.keys = parts
        self.first_state = TrainState(
            weights, jax.tree.map(jnp.copy, weights), optimizer.init(weights), jnp.int32(0)
        )
        sizes = {"lexemes": config.search.lexemes, "count": config.search.entries}

        def network(weights: Any) -> Network:
            return nnx.merge(self.graph, weights, self.keys)

        def score(
            weights: Any, forms: Any, tokens: Tokens, rows: jax.Array, key: Any = None
        ) -> Any:
            return log_likelihoods(network(weights), constants, tokens, rows, forms, key, **sizes)

        def loss(weights: Any, forms: Any, step: Any, tokens: Tokens, rows: Any, real: Any) -> Any:
            key = jax.random.fold_in(jax.random.key(step[0], impl="rbg"), step[1])
            scores = score(weights, forms, tokens, rows, key)
            totals = jnp.stack([-jnp.where(real[: len(x)], x, 0).sum() for x in scores])
            return (totals[0] + settings.lexical_weight * totals[1]) / len(tokens.tags), totals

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
        self._score = jax.jit(lambda *arguments: score(*arguments)[0])
        self._gradients = jax.jit(jax.grad(loss, argnums=(0, 1), has_aux=True))
        self._update = jax.jit(update, donate_argnums=0)

    def _forms(self, weights: Any, rows: np.ndarray) -> tuple[Any, Callable[[Any], Any]]:
        """The embeddings of the logical forms in some decisions, with their backward pass."""
        if self.meanings is None:
            return None, lambda _: None
        return embed(self.meanings, self._meaning_weights(weights), Decisions.unpack(rows).nodes)

    def _step(self, state: TrainState, tokens: Tokens, rows: np.ndarray, real: np.ndarray) -> Any:
        forms, pull_back = self._forms(state.weights, rows)
        step = self.config.seed, state.step  # An argument, so that all seeds share one program.
        found, totals = self._gradients(state.weights, forms, step, tokens, rows, real)
        gradients, of_forms = found
        return self._update(state, gradients, pull_back(jax.device_get(of_forms))), totals

    def generate(self, sentence: Proposed, trees: Sequence[Sequence[Action]]) -> Forest:
        return generate(sentence, trees, self.inventory, self.meanings)

    def _batches(
        self, forests: Sequence[Forest]
    ) -> Iterator[tuple[list[int], Tokens, Iterator[tuple[np.ndarray, np.ndarray]]]]:
        lengths = [len(forest.sentence.tokens) for forest in forests]
        for layout in lay_out(lengths, range(len(lengths)), self.config.training.batch_tokens):
            tokens = pack(layout, [forests[m].sentence for m in layout.members], self.featurizer)
            own = [forests[member].decisions for member in layout.members]
            yield layout.members, tokens, arrange(own, layout.origins, len(tokens.tags))

    def tree_scores(self, weights: Any, forests: Sequence[Forest]) -> list[list[float]]:
        """The log probability of each tree of each forest."""
        found: list[list[float]] = [[] for _ in forests]
        for members, tokens, parts in self._batches(forests):
            ends = np.cumsum([len(forests[member].decisions) for member in members])
            scores = np.zeros(ends[-1] + 1)  # Padding writes to the last.
            for rows, index in parts:
                scores[index] = self._score(weights, self._forms(weights, rows)[0], tokens, rows)
            for member, own in zip(members, np.split(scores, ends), strict=False):
                found[member] = [own[tree].sum() for tree in forests[member].trees]
        return found

    def choose_trees(self, weights: Any) -> list[int]:
        """For each sentence, which of its trees is the most probable under the weights."""
        scores = iter(self.tree_scores(weights, [f for f in self.forests if len(f.trees) > 1]))
        return [int(np.argmax(next(scores))) if len(f.trees) > 1 else 0 for f in self.forests]

    def epoch(
        self, state: TrainState, number: int, rng: np.random.Generator
    ) -> tuple[TrainState, dict[str, float]]:
        trees = self.partial if number % 2 else []
        if not trees:
            chosen = zip(self.forests, self.choose_trees(state.average), strict=True)
            trees = [Parsed(forest.sentence, forest.actions[n]) for forest, n in chosen]
            if rate := self.config.training.recombination:
                trees = recombine(trees, self.inventory, rate, rng)
        forests = [
            self.generate(trees[n].sentence, [trees[n].actions])
            for n in rng.permutation(len(trees))
        ]
        batches = list(self._batches(forests))
        losses = []
        for batch in progress(rng.permutation(len(batches)), "shift-reduce"):
            _, tokens, parts = batches[batch]
            for rows, index in parts:
                state, totals = self._step(state, tokens, rows, index >= 0)
                losses.append(np.asarray(totals))
        actions, entries = np.sum(losses, axis=0) / sum(len(f.sentence.tokens) for f in forests)
        return state, {"action_loss": actions, "entry_loss": entries}

    def parser(self, state: TrainState) -> ShiftReduce:
        network = nnx.merge(self.graph, jax.tree.map(jnp.copy, state.average), self.keys)
        return ShiftReduce(self.inventory, self.config, self.featurizer, network, self.tagger)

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
