"""What the task-free trainer needs to learn a parser from sentences with lambda terms."""

import collections
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from ccg.lexicon import Entry, Lexicon
from ccg.logic.files import Listed, Pair
from ccg.logic.forms import NOUN_PHRASE, constants_of, is_name
from ccg.logic.grammar import ROOT, converted
from ccg.logic.proposals import Listing, Words
from ccg.logic.task import LambdaTask
from ccg.logic.tokens import tokenize
from ccg.logic.types import Types
from ccg.result import Sentence
from ccg.semantics.grammar import UnaryRule
from ccg.semantics.inventory import Inventory
from ccg.terms import Constant, Term
from models.logic.parser import LambdaParser, Voter
from models.parser import Parser
from training.core.loop import report
from training.core.scores import shares
from training.core.workdir import Workdir
from training.evaluation.logic import LambdaKind
from training.fine_tuning.semantic import Tuner
from training.logic.corpora import Corpus, load_corpus
from training.logic.induction import MAX_TOKENS, induce
from training.shift_reduce.examples import Example, TrainingSet
from training.task import Supervision, TrainableTask

_RULE_USES = 10  # A model does not keep its unary rules' counts, so fine-tuning assumes this one.


def _word_constants(examples: Sequence[Example]) -> dict[str, str]:
    """For each word that is used more than once, the constant that it says in most of its uses."""
    uses = collections.defaultdict[str, collections.Counter](collections.Counter)
    for _, (words, filler, _) in (found for example in examples for found in example.lexemes(1)):
        if not words[1:] and not is_name(filler):
            uses[words[0]][str(filler or "silent")] += 1
    return {word: own.most_common(1)[0][0] for word, own in uses.items() if own.total() > 1}


class LambdaTuner(Tuner):
    """Fine-tunes with the model's own lexicon as a guide to the new pairs' derivations."""

    task: "TrainableLambdaTask"

    def gold(self, pairs: Sequence[Pair]) -> list[Example]:
        inventory = self.stage.inventory
        counts = inventory.lexicon.counts + inventory.added.counts
        known: dict[Any, int] = dict(counts)
        rules = [rule for rule in inventory.grammar.unary_rules if rule.target is not ROOT]
        return self.task.induce(pairs, self.config, known | dict.fromkeys(rules, _RULE_USES))

    def sentence(self, text: str) -> Sentence:
        return tokenize(text)

    def supervision(self, data: TrainingSet, folder: Any) -> Supervision:
        inventory = self.task.with_seeds(data.inventory)
        source = super().supervision(data, folder)
        return source._replace(complete_fn=lambda stage: stage.changed(inventory=inventory))


class TrainableLambdaTask(LambdaTask, TrainableTask):
    """It learns its types and listed entries in `load_corpus`, and the rest in `induce`."""

    metric, parser_type, tuner_type = "exact_match", LambdaParser, LambdaTuner

    def __init__(self, types: Types | None = None, *parts: Any):
        super().__init__(types or Types(), *parts)

    def load_corpus(self, config: ConfigDict) -> Corpus:
        self.corpus = corpus = load_corpus(config, self.types)
        self.entries = [entry for listed in corpus.listed for entry in converted(listed)]
        self.types = corpus.types
        lexemes = [*self.listing.lexemes, *(entry.lexeme for entry in self.entries)]
        self.listing = Listing(lexemes)
        return corpus

    def _inflected_names(self, tokens: Words, form: Term) -> list[tuple[Words, Constant]]:
        """The words that give a form's listed names with an ending, unless some give them bare."""
        spans = [
            tokens[at:end]
            for at, end in itertools.combinations(range(len(tokens[:MAX_TOKENS]) + 1), 2)
        ]
        bare = {name for words in spans for name in self.listing.fillers.get(words, ())}
        wanted = set(filter(is_name, constants_of(form))) - bare
        return [
            (words, x)
            for words in spans
            if wanted
            for x in self.listing.inflected(words)
            if x in wanted
        ]

    def induce(
        self,
        pairs: Sequence[Pair],
        config: ConfigDict,
        known: Mapping[Entry | UnaryRule, int] | None = None,
    ) -> list[Example]:
        """In fine-tuning, `known` has the uses of the model's entries and rules."""
        sentences, settings = [tokenize(pair.text) for pair in pairs], config.induction
        names = [(words, name) for words, name, _ in self.listing.lexemes if is_name(name)]
        for sentence, pair in zip(sentences, pairs, strict=True):
            names += self._inflected_names(sentence.tokens, pair.form)
        derivations = induce(
            [(sentence.tokens, pair.form) for sentence, pair in zip(sentences, pairs, strict=True)],
            [*self.corpus.listed, *(Listed(words, NOUN_PHRASE, name) for words, name in names)],
            self.types,
            known,
            alignment_iterations=settings.alignment_iterations,
            iterations=settings.iterations,
            max_constants=settings.max_constants,
        )
        examples = [
            Example(s, [tree]) for s, tree in zip(sentences, derivations, strict=True) if tree
        ]
        if missed := [p.text for p, tree in zip(pairs, derivations, strict=True) if not tree]:
            report(f"induction: no derivation for {len(missed)} pairs, such as {missed[0]!r:.80}")
        self.word_constants = _word_constants(examples) | self.word_constants
        self.conventions = self.conventions.extended([pair.form for pair in pairs], self.types)
        return examples

    def with_seeds(self, inventory: Inventory) -> Inventory:
        """Adds, as they stand, the listed entries that have a word which training never met."""
        met = {token for entry in inventory.lexicon for token in entry.lexeme.tokens}
        # The proposer offers plain names, together with their words' other lexemes.
        new = [
            e for e in self.entries if not is_name(e.form) and not met.issuperset(e.lexeme.tokens)
        ]
        return inventory.extended(Lexicon(dict.fromkeys(new, 1)))

    def supervise(self, corpus: Any, config: ConfigDict, workdir: Workdir) -> Supervision:
        """The teacher's trees. The trained parser keeps the teacher, to ask when it is unsure."""
        source = super().supervise(corpus, config, workdir)
        assert source.teacher is not None
        inventory = self.with_seeds(source.data.inventory)
        teacher: Any = source.teacher.first_stages[0].changed(inventory=inventory)
        return source._replace(
            complete_fn=lambda stage: stage.changed(inventory=inventory, stage_two=Voter(teacher)),
            teacher=LambdaParser(teacher),
            facts={"derived": round(100 * len(source.data.examples) / len(corpus.train), 2)},
        )

    def score(
        self, parser: Parser, pairs: Sequence[Pair], beam: int | None = None, *, parts: bool = False
    ) -> dict[str, Any]:
        kind, parses = LambdaKind(), parser.parse([pair.text for pair in pairs], beam=beam)
        tallies = [
            kind.count(p.logical_form, pair.form) for p, pair in zip(parses, pairs, strict=True)
        ]
        return kind.summarise(tallies) | shares([parse.status for parse in parses])
