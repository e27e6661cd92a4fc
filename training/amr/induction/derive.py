"""Induces a lexicon from sentence and AMR pairs: align, derive, and collect the entries."""

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccg.amr.proposals import Proposer, WordTable
from ccg.english.tokenizer import MAX_TOKENS
from ccg.errors import CcgError
from ccg.formats.penman import AmrExample
from ccg.lexicon import Lexeme, Lexicon
from ccg.result import Sentence
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import MAX_PROPOSALS, Origin
from models.stage_one import Proposed
from training.amr.alignment.aligner import align
from training.amr.alignment.gold import Gold, read_gold
from training.amr.induction.cleaning import clean, leave_open
from training.amr.induction.construction import construct
from training.amr.induction.phrases import Change, Leaf, Step
from training.core.loop import progress


class Derived(NamedTuple):
    """An example, its aligned graph, and the derivation read off it; no steps if there is none."""

    example: AmrExample
    gold: Gold
    steps: list[Step]

    @property
    def leaves(self) -> list[Leaf]:
        return [step for step in self.steps if isinstance(step, Leaf)]


def derive(
    examples: Sequence[AmrExample],
    table: WordTable,
    iterations: int,
    *,
    min_count: int = 1,
    joint: bool = False,
) -> list[Derived]:
    """Aligns the examples together, and constructs a derivation of each.

    Args:
      examples: Sentences with their graphs.
      table: The word lists.
      iterations: Of the aligner's EM.
      min_count: A rarer kind of node is left out where no word anchors it.
      joint: Leave names' types, `ARG0` and `ARG1` to stage two, as a joint model does.
    """
    golds = [read_gold(example) for example in examples]
    aligned = [gold for gold in golds if 0 < len(gold.sentence.tokens) <= MAX_TOKENS]
    align(aligned, Proposer({}, table, []), iterations)
    clean(aligned, min_count)
    for gold in aligned if joint else ():
        leave_open(gold)
    return [
        Derived(example, gold, (gold.spans and construct(gold)) or [])
        for example, gold in zip(examples, progress(golds, "derive"), strict=True)
    ]


def collect(derived: Sequence[Derived], table: WordTable) -> Inventory:
    """The lexicon and the unary rules that some derivations use."""
    lexicon = Lexicon(leaf.entry for one in derived for leaf in one.leaves)
    if not lexicon:
        raise CcgError("no training sentence has a derivation, so there is nothing to learn from")
    rules = [step.rule for one in derived for step in one.steps if isinstance(step, Change)]
    return Inventory(lexicon, rules, table)


def find_proposal(sentence: Proposed, at: int, lexeme: Lexeme) -> int | None:
    """The number of the proposal at a token that has the lexeme's length and filler."""
    for number, (proposed, _, _) in enumerate(sentence.proposals[at]):
        if (len(proposed.tokens), proposed.filler) == (len(lexeme.tokens), lexeme.filler):
            return number
    return None


def propose_held_out(
    sentences: Sequence[Sentence],
    lexemes: Sequence[Mapping[int, Lexeme]],
    inventory: Inventory,
    folds: int,
) -> list[Proposed]:
    """Training sentences' proposals, with their own lexemes (by first token) added if missing.

    Each sentence is given the lexeme counts of the other folds. With its own counts every right
    lexeme would look familiar, and a scorer would learn nothing about new words.
    """
    counts = [
        collections.Counter(lexeme for own in lexemes[fold::folds] for lexeme in own.values())
        for fold in range(folds)
    ]
    total, found = sum(counts, collections.Counter[Lexeme]()), {}
    for fold, own_counts in enumerate(counts):
        proposer = Proposer(
            total - own_counts, inventory.word_table, inventory.vocabularies.concepts
        )
        for number in range(fold, len(sentences), folds):
            sentence = Proposed.of(sentences[number], proposer)
            found[number] = sentence = sentence._replace(fields=sentence.fields.copy())
            proposals = sentence.proposals
            for at, lexeme in lexemes[number].items():
                if find_proposal(sentence, at, lexeme) is None:
                    given = proposer.proposal(lexeme.tokens, lexeme.filler, Origin.GIVEN)
                    proposals[at] = [*proposals[at][: MAX_PROPOSALS - 1], given]
                    sentence.fields[at, len(proposals[at]) - 1] = np.frombuffer(given.row, np.int32)
    return [found[number] for number in range(len(sentences))]
