"""Fine-tunes the semantic parser of any task.

1. The task induces derivations of the new pairs. Their entries and rules join the model's.
2. The model parses some general text, and its own derivations become *rehearsal* examples.
3. The network grows to fit, and goes on with Algorithm 1 on a mix of both kinds of example.
   Rehearsal keeps it from forgetting what it knew.

There is no CKY teacher, since the trained network chooses among a sentence's correct trees. A task
needs no code for this. One whose stage two should learn too subclasses `Tuner`.
"""

import copy
import functools
from collections.abc import Iterator, Sequence
from typing import Any, cast

import jax
import numpy as np
from ml_collections import ConfigDict

from ccg.english.tokenizer import MAX_TOKENS
from ccg.errors import CcgError
from ccg.inputs import Input
from ccg.result import Sentence
from ccg.semantics.proposals import Proposed
from models.layers.pretrained import Pretrained
from models.semantic_parser import INVENTORY, Form
from models.shift_reduce.parser import ShiftReduce
from training.core.loop import report
from training.core.workdir import Workdir, digest
from training.fine_tuning.growth import Arrays
from training.fine_tuning.mixing import Mix, interpolate, rehearsal_text, with_layer_rate
from training.fine_tuning.network import grown_network, merged_vocabulary
from training.fine_tuning.settings import base_folder, pin_base
from training.shift_reduce.algorithm_1 import Trainer
from training.shift_reduce.confgen import Configurations
from training.shift_reduce.examples import (
    Example,
    TrainingSet,
    build_inventory,
    propose_held_out,
    searchable,
)
from training.shift_reduce.updates import Extras, Start, TrainState, layouts
from training.task import Corpus, Supervision, TrainableTask, evaluation_sets, fit_network


class Tuner:
    """Makes what a model is fine-tuned on.

    Attributes:
      task: The task as the model saved it, with its word lists.
      base: The parser that the run starts from, with the run's search settings.
      stage: Its first stage.
      reads_general_english: Whether the task's models can parse the embedded rehearsal text.
    """

    reads_general_english = False

    def __init__(self, task_type: type[TrainableTask], config: ConfigDict):
        saved = base_folder(config)
        self.config, self.task = (
            config,
            cast(TrainableTask, task_type.from_json(saved.json(INVENTORY))),
        )
        self.base = task_type.parser_type.restore(saved.path).with_search(**config.search)
        if not isinstance(stage := self.base.first_stages[0], ShiftReduce):
            raise CcgError(
                f"{config.init_from} is a CKY teacher; fine-tune the model that it taught"
            )
        self.stage = stage

    def gold(self, pairs: Sequence[Any]) -> list[Example]:
        """The new pairs with their correct derivations.

        A task may learn facts of its corpus in `induce`. A copy learns them here, so that a few
        new pairs do not replace those that the model was trained with.
        """
        return copy.copy(self.task).induce(pairs, self.config)

    def sentence(self, text: str) -> Sentence:
        """A text as the first stage reads it."""
        return Input(text).tokenize(False, type(self.base).tokenize_fn)

    def parses(self, texts: Sequence[str]) -> Iterator[tuple[Sentence, Form]]:
        """The sentences that the model parses completely, each with its best form."""
        sentences = [s for s in map(self.sentence, texts) if 0 < len(s.tokens) <= MAX_TOKENS]
        for sentence, forms in zip(sentences, self.base.rank(sentences), strict=True):
            if forms and not forms[0].reason:
                yield sentence, forms[0]

    def rehearsed(self, sentence: Sentence, form: Form) -> Example:
        """The example that teaches the model its own parse."""
        tree = self.stage.inventory.grammar.operations(form.hypothesis.actions)
        return Example(sentence, [tree], silver=True)

    def training_set(self, pairs: Sequence[Any], texts: Sequence[str], folder: Any) -> TrainingSet:
        """The examples, with the grown inventory. Anything more may be saved in `folder`."""
        gold, weight = self.gold(pairs), self.config.fine_tuning.count_weight
        old = self.stage.inventory
        inventory = build_inventory(self.task, gold, base=old, weight=weight)
        gold = searchable(gold, inventory)
        rehearsal = searchable([self.rehearsed(*own) for own in self.parses(texts)], inventory)
        report(
            f"induction: {len(gold)} derivations of {len(pairs)} pairs, "
            f"{len(inventory.lexicon) - len(old.lexicon)} new entries, "
            f"{len(inventory.templates) - len(old.templates)} new templates; "
            f"{len(rehearsal)} sentences to rehearse"
        )
        return TrainingSet(inventory, gold + rehearsal)

    def supervision(self, data: TrainingSet, folder: Any) -> Supervision:
        """That training set, with the task's heads and its stage two: by default, the model's."""
        extras, stage_two = Extras(tagger=self.stage.tagger), self.stage.stage_two
        return Supervision(data, extras, lambda stage: stage.changed(stage_two=stage_two))

    def grow_heads(self, data: TrainingSet, arrays: Arrays) -> Arrays:
        """The arrays of the task's heads that have new sizes, given all the model's arrays."""
        return {}


class FineTrainer(Trainer):
    """Algorithm 1 from a trained network. The silver examples are those to rehearse."""

    def __init__(self, tuner: Tuner, source: Supervision, workdir: Workdir):
        self.tuner, self.data, self.settings = tuner, source.data, tuner.config.fine_tuning
        super().__init__(source.data, tuner.config, workdir, source.extras)
        self.origin = jax.tree.map(np.array, self.updater.first_state.weights)

    def load_encoder(self) -> Pretrained | None:
        return self.tuner.stage.pretrained

    def propose(self, examples: Sequence[Example]) -> list[Proposed]:
        options = self.inventory, self.config.induction.folds, self.settings.count_weight
        return propose_held_out(examples, *options)

    def read_vocabulary(self) -> dict[str, Any]:
        return merged_vocabulary(self.tuner.stage, super().read_vocabulary())

    def start(self, vocabulary: dict[str, Any], extras: Extras) -> Start:
        grow_heads_fn = functools.partial(self.tuner.grow_heads, self.data)
        sizes = self.inventory, vocabulary, self.config.network, extras.heads
        network = grown_network(self.tuner.stage, *sizes, grow_heads_fn)
        return Start(network, with_layer_rate(self.config.training, self.settings))

    def count_steps(self, epoch: int) -> int:
        mix = Mix.of(len(self.gold), len(self.silver), self.settings)
        gold, rehearsal = mix.draw(np.random.default_rng(epoch))
        own = [self.gold[n] for part in gold for n in part]
        own += [self.silver[n] for part in rehearsal for n in part]
        return len(layouts(own, self.config))

    def examples(self, weights: Any, epoch: int, rng: np.random.Generator) -> list[Configurations]:
        gold, rehearsal = Mix.of(len(self.gold), len(self.silver), self.settings).draw(rng)
        chosen, found = self.choose_trees(weights), []
        for part in gold:
            found += self.varied([self.gold[n] for n in part], [chosen[n] for n in part], rng)
        return found + [self.silver[n] for part in rehearsal for n in part]

    def parser(self, state: TrainState) -> ShiftReduce:
        mixed = interpolate(self.origin, state.average, self.settings.interpolation)
        return super().parser(state._replace(average=mixed))


def supervise(tuner: Tuner, corpus: Corpus, workdir: Workdir) -> Supervision:
    """The examples for a run's settings, made unless they are cached."""
    config, options = tuner.config, tuner.config.fine_tuning
    texts = rehearsal_text(options, is_english=tuner.reads_general_english)
    workdir.pin("corpus", {"digest": corpus.digest(), "text": digest(texts)})
    settings = {name: config.get(name) for name in ("induction", "joint", "stage_two", "search")}
    settings |= {"model": pin_base(config, workdir), "corpus": corpus.digest()}
    settings |= {"text": digest(texts), "count_weight": options.count_weight}
    folder = workdir.stage(
        "fine_tuning",
        settings,
        lambda at: tuner.training_set(tuner.task.repaired(corpus.train, config), texts, at).save(
            at
        ),
        type(tuner).__module__,
    )
    return tuner.supervision(TrainingSet.load(folder, tuner.task), folder)


def train(config: ConfigDict, workdir: Workdir) -> dict[str, Any]:
    """Fine-tunes and saves a model. Its scores come with the starting model's, under `before`."""
    task_type = TrainableTask.named(config.parser)
    tuner = (task_type.tuner_type or Tuner)(task_type, config)
    task, corpus = tuner.task, tuner.task.load_corpus(config)
    sets = evaluation_sets(corpus)
    before = {name: task.score(tuner.base, pairs, parts=True) for name, pairs in sets.items()}
    if "dev" in before:
        report(f"Before fine-tuning: dev {task.metric} {before['dev'][task.metric]}")
    source = supervise(tuner, corpus, workdir)
    parser = fit_network(task, corpus, source, FineTrainer(tuner, source, workdir))
    after = {name: task.score(parser, pairs, parts=True) for name, pairs in sets.items()}
    for name in sets:
        scores = before[name][task.metric], after[name][task.metric]
        report(f"{name} {task.metric}: {scores[0]} before fine-tuning, {scores[1]} after")
    return after | {"before": before}
