"""What the task-free trainer needs to learn a parser from sentences with lambda terms."""

import collections
from collections.abc import Sequence
from typing import Any

from ml_collections import ConfigDict

from ccg.lexicon import Entry, Lexicon
from ccg.logic.conventions import Conventions
from ccg.logic.files import Pair
from ccg.logic.forms import is_name
from ccg.logic.grammar import converted
from ccg.logic.proposals import Listing
from ccg.logic.task import LambdaTask
from ccg.logic.tokens import tokenize
from ccg.logic.types import Types
from models.logic.parser import LambdaParser, Voter
from models.parser import Parser
from training.core.loop import report
from training.core.scores import shares
from training.core.workdir import Workdir
from training.evaluation.logic import LambdaKind
from training.logic.corpora import Corpus, load_corpus
from training.logic.induction import induce
from training.shift_reduce.examples import Example
from training.task import Supervision, TrainableTask


def _word_constants(examples: Sequence[Example]) -> dict[str, str]:
    """For each word that is used more than once, the constant that it says in most of its uses."""
    uses = collections.defaultdict[str, collections.Counter](collections.Counter)
    for _, (words, filler, _) in (found for example in examples for found in example.lexemes(1)):
        if not words[1:] and not is_name(filler):
            uses[words[0]][str(filler or "silent")] += 1
    return {word: own.most_common(1)[0][0] for word, own in uses.items() if own.total() > 1}


class TrainableLambdaTask(LambdaTask, TrainableTask):
    """It learns its types and listed entries in `load_corpus`, and the rest in `induce`."""

    metric, parser_type = "exact_match", LambdaParser

    def __init__(self, types: Types | None = None, *parts: Any):
        super().__init__(types or Types(), *parts)

    def load_corpus(self, config: ConfigDict) -> Corpus:
        self.corpus = corpus = load_corpus(config, self.types)
        self.entries = [entry for listed in corpus.listed for entry in converted(listed)]
        self.types = corpus.types
        lexemes = [*self.listing.lexemes, *(entry.lexeme for entry in self.entries)]
        self.listing = Listing(lexemes)
        return corpus

    def induce(self, pairs: Sequence[Pair], config: ConfigDict) -> list[Example]:
        sentences, settings = [tokenize(pair.text) for pair in pairs], config.induction
        derivations = induce(
            [(sentence.tokens, pair.form) for sentence, pair in zip(sentences, pairs, strict=True)],
            self.corpus.listed,
            self.types,
            alignment_iterations=settings.alignment_iterations,
            iterations=settings.iterations,
            max_constants=settings.max_constants,
        )
        examples = [
            Example(s, [tree]) for s, tree in zip(sentences, derivations, strict=True) if tree
        ]
        if missed := [p.text for p, tree in zip(pairs, derivations, strict=True) if not tree]:
            report(f"induction: no derivation for {len(missed)} pairs, such as {missed[0]!r:.80}")
        self.word_constants = _word_constants(examples)
        self.conventions = Conventions.of([pair.form for pair in pairs], self.types)
        return examples

    def supervise(self, corpus: Any, config: ConfigDict, workdir: Workdir) -> Supervision:
        """A listed entry whose words training never met is added to the model as it stands."""
        source = super().supervise(corpus, config, workdir)
        met = {token for example in source.data.examples for token in example.sentence.tokens}

        def is_new(entry: Entry) -> bool:
            is_plain_name = is_name(entry.form)  # The proposer offers those, among other lexemes.
            return not is_plain_name and not met.issuperset(entry.lexeme.tokens)

        assert source.teacher is not None
        inventory = source.data.inventory.extended(
            Lexicon(dict.fromkeys(filter(is_new, self.entries), 1))
        )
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
