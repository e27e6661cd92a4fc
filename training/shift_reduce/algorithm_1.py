"""Algorithm 1 of Misra and Artzi (2016): learning a parser from trees that are latent.

A sentence has many correct trees, and no one says which to learn. So each epoch takes, for every
sentence, the correct tree that the network now scores highest, and raises the probability of that
tree's actions. Every second epoch learns from partial derivations instead, if there are any.

Beyond the paper, an epoch may swap subtrees between its trees, and may add the next part of the
silver examples and of the generated ones.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from ccg.semantics.proposals import Proposed
from models.layers.encoder import EncoderConfig
from models.layers.pretrained import Pretrained
from models.shift_reduce.form_embedding import MeaningGraph
from models.shift_reduce.parser import ShiftReduce, with_tags
from training.core.loop import progress, run_epochs
from training.core.workdir import Workdir
from training.shift_reduce import partial
from training.shift_reduce.confgen import Configurations, confgen
from training.shift_reduce.examples import Example, TrainingSet, narrowed, propose_held_out
from training.shift_reduce.recombination import Parsed, recombine
from training.shift_reduce.updates import (
    Extras,
    Start,
    TrainState,
    Updater,
    layouts,
    read_vocabulary,
)
from training.shift_reduce.vectors import stored_vectors
from training.shift_reduce.warm_start import WarmStart


def _rotation(pool: Sequence[Any], first: int, count: int) -> list[Any]:
    """A stretch of a shuffled pool, which starts again when each has been taken once."""
    order = np.random.default_rng(0).permutation(len(pool))
    return [pool[n] for n in order.take(range(first, first + count), mode="wrap")] if pool else []


class Trainer:
    """Trains the shift-reduce network on the trees of a training set, whatever their source.

    Attributes:
      gold, silver, generated: The sentences that have whole trees.
      partial: The stacks of partial trees, each as a sentence of its own.
      updater: Holds the network's compiled steps and its first state.
    """

    def __init__(self, data: TrainingSet, config: ConfigDict, workdir: Workdir, extras: Extras):
        inventory, examples, _ = data
        self.inventory, self.config, self.workdir = inventory, config, workdir
        settings, grammar = config.training, inventory.grammar
        pretrained, self.meanings = self.load_encoder(), None
        if config.network.semantic_size:
            self.meanings = MeaningGraph(grammar, inventory.vocabularies.symbols)
        warm = extras.start_from and WarmStart(config, extras.start_from)
        proposed = with_tags(self.propose(examples), extras.tagger)
        whole, stacks = [], list[Parsed]()
        for example, sentence in zip(examples, proposed, strict=True):
            if example.exact or (example.trees and settings.inexact == "nearest"):
                whole.append((example, sentence))
            elif settings.inexact == "partial":
                chosen = partial.select(
                    example.pieces, len(sentence.tokens), settings.partial_reward
                )
                stacks += partial.synthetic_sentences(sentence, chosen)
        self.gold, self.silver, self.generated = (list[Configurations]() for _ in range(3))
        for example, sentence in progress(whole, "decisions"):
            own = self.confgen(sentence, [*map(grammar.actions, example.trees)])
            if example.silver or example.generated:  # They are never recombined.
                bare = sentence._replace(proposals=[])
                own = Configurations(bare, (), narrowed(own.decisions), [])
            pool = self.generated if example.generated else self.gold
            (self.silver if example.silver else pool).append(own._replace(targets=example.targets))
        self.partial = [self.confgen(sentence, [grammar.actions(a)]) for sentence, a in stacks]
        del proposed, whole
        if pretrained:
            self._add_vectors(pretrained)
        vocabulary = workdir.kept("vocabulary", self.read_vocabulary)
        steps, start = (
            sum(map(self.count_steps, range(settings.epochs))),
            self.start(vocabulary, extras),
        )
        self.updater = Updater(
            inventory, vocabulary, config, extras, pretrained, self.meanings, steps, start
        )
        if warm:
            self.updater.start_with(warm.weights(self.parser(self.updater.first_state)))

    def _add_vectors(self, pretrained: Pretrained) -> None:
        """Gives the frozen layers' vectors to the sentences that some epoch will take."""
        taken = {id(own) for n in range(self.config.training.epochs) for own in self._generated(n)}
        pools = self.gold, self.silver, self.partial, self.generated
        places = [
            (pool, number)
            for pool in pools
            for number, own in enumerate(pool)
            if pool is not self.generated or id(own) in taken
        ]
        tokens = [pool[number].sentence.tokens for pool, number in places]
        vectors = stored_vectors(tokens, pretrained, self.workdir.cache)
        for (pool, number), own in zip(places, vectors, strict=True):
            pool[number] = pool[number]._replace(
                sentence=pool[number].sentence._replace(vectors=own)
            )

    def load_encoder(self) -> Pretrained | None:
        """The pretrained encoder's frozen layers, if the network has any."""
        encoder = EncoderConfig(**self.config.network.encoder)
        return Pretrained(encoder) if encoder.pretrained else None

    def propose(self, examples: Sequence[Example]) -> list[Proposed]:
        """The lexemes that the network chooses among in each example."""
        return propose_held_out(examples, self.inventory, self.config.induction.folds)

    def read_vocabulary(self) -> dict[str, Any]:
        """The words and the action features that get weights, as JSON."""
        whole = self.gold + self.silver + self.generated
        return read_vocabulary(whole, self.partial, self.inventory, self.config)

    def start(self, vocabulary: dict[str, Any], extras: Extras) -> Start | None:
        """The trained network to go on from, if there is one."""
        return None

    def count_steps(self, epoch: int) -> int:
        """About how many updates an epoch has."""
        return len(layouts(self.gold + self._silver(epoch) + self._generated(epoch), self.config))

    def confgen(self, sentence: Any, trees: Any) -> Configurations:
        """The decisions of a sentence's trees."""
        return confgen(sentence, trees, self.inventory, self.meanings)

    def choose_trees(self, weights: Any) -> list[int]:
        """For each gold sentence, which of its trees is the most probable under the weights."""
        scores = iter(self.updater.tree_scores(weights, [x for x in self.gold if x.trees[1:]]))
        return [int(np.argmax(next(scores))) if x.trees[1:] else 0 for x in self.gold]

    def varied(
        self, examples: Sequence[Configurations], numbers: Sequence[int], rng: np.random.Generator
    ) -> list[Configurations]:
        """Each example's tree of some number. One with a swapped subtree has no `targets`."""
        chosen = zip(examples, numbers, strict=True)
        trees = swapped = [Parsed(own.sentence, own.actions[number]) for own, number in chosen]
        if rate := self.config.training.recombination:
            swapped = recombine(trees, self.inventory, rate, rng)
        return [
            own if new is old and not own.trees[1:] else self.confgen(new.sentence, [new.actions])
            for own, old, new in zip(examples, trees, swapped, strict=True)
        ]

    def examples(self, weights: Any, epoch: int, rng: np.random.Generator) -> list[Configurations]:
        """What an epoch learns from: one tree of each gold sentence, and some of the others."""
        gold = self.varied(self.gold, self.choose_trees(weights), rng)
        return gold + self._silver(epoch) + self._generated(epoch)

    def _silver(self, epoch: int) -> list[Configurations]:
        """The silver sentences of an epoch: many in the first epochs, then `silver_kept`."""
        if not self.silver:
            return []
        settings = self.config.joint
        epochs, kept = settings.silver_epochs, min(settings.silver_kept, len(self.silver))
        size = epochs and -(-len(self.silver) * settings.silver_passes // epochs)
        if epoch < epochs:
            return _rotation(self.silver, epoch * size, size)
        return _rotation(self.silver, epochs * size + (epoch - epochs) * kept, kept)

    def _generated(self, epoch: int) -> list[Configurations]:
        """The generated sentences of an epoch."""
        size = len(self.generated) and min(self.config.joint.generated_each, len(self.generated))
        return _rotation(self.generated, epoch * size, size)

    def epoch(
        self, state: TrainState, number: int, rng: np.random.Generator
    ) -> tuple[TrainState, dict[str, float]]:
        """One pass over the data. Returns the next state, and each loss for a token."""
        if number % 2 and self.partial:
            return self.updater.learn(state, self.partial, rng)
        return self.updater.learn(state, self.examples(state.average, number, rng), rng)

    def parser(self, state: TrainState) -> ShiftReduce:
        """The first stage that a state of training gives."""
        return self.updater.parser(state)

    def train(self, evaluate_fn: Callable[[ShiftReduce], dict], metric: str) -> ShiftReduce:
        """Runs, or resumes, all the epochs. `evaluate_fn` gives dev scores, `metric` among them."""
        settings, keeps_best = self.config.training, self.config.training.get("keep_best", False)

        def epoch(state: TrainState, number: int, rng: np.random.Generator) -> tuple[Any, dict]:
            state, metrics = self.epoch(state, number, rng)
            is_due = (number + 1) % settings.evaluate_every == 0 and number + 1 < settings.epochs
            return state, metrics | (
                evaluate_fn(self.parser(state)) if is_due or keeps_best else {}
            )

        state, _ = run_epochs(
            self.updater.first_state,
            epoch,
            name="shift_reduce",
            epochs=settings.epochs,
            seed=self.config.seed,
            workdir=self.workdir,
            keep_best=metric if keeps_best else None,
        )
        return self.parser(state)
