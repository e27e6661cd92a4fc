"""Derives training pairs: aligns their graphs together, and reads a derivation off each."""

from collections.abc import Sequence
from typing import NamedTuple

from ccg.amr.grammar import AmrGrammar
from ccg.amr.proposals import Proposer, WordTable
from ccg.english.tokenizer import MAX_TOKENS
from ccg.formats.penman import AmrExample
from ccg.semantics.grammar import Operation, UnaryRule
from training.amr.alignment.aligner import align
from training.amr.alignment.gold import Gold, read_gold
from training.amr.induction.cleaning import clean, leave_open
from training.amr.induction.clusters import find_clusters
from training.amr.induction.construction import construct
from training.amr.induction.guide import guides
from training.core.loop import progress
from training.shift_reduce.examples import Example


class Derived(NamedTuple):
    """An example, its aligned graph, and the derivation read off it; no steps if there is none."""

    example: AmrExample
    gold: Gold
    steps: list[Operation]
    wrong_arcs: list[tuple[int, int]]  # The tokens that it joins, though the graph does not.

    @property
    def grammar(self) -> AmrGrammar:
        """One that has the derivation's unary rules."""
        return AmrGrammar([step for step in self.steps if isinstance(step, UnaryRule)])

    def as_example(self) -> Example:
        """The sentence with its one derivation, if it has one."""
        return Example(self.gold.sentence, [self.steps] if self.steps else [])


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
    aligned = [
        gold for gold in golds if gold.has_values and 0 < len(gold.sentence.tokens) <= MAX_TOKENS
    ]
    align(aligned, Proposer({}, table, []), iterations)
    for gold in aligned:
        find_clusters(gold)  # Before a verb's copy is cleaned away, as a node with no word.
    clean(aligned, min_count)
    for gold in aligned if joint else ():
        leave_open(gold)
    guide = guides([gold.sentence for gold in golds if gold.spans])
    return [
        Derived(example, gold, *(construct(gold, next(guide)) if gold.spans else ([], [])))
        for example, gold in zip(examples, progress(golds, "derive"), strict=True)
    ]
