"""Dependency F1 and supertag accuracy, in percent.

A labelled dependency is right if its two words, the predicate's category and the slot are. An
unlabelled one is right if its predicate and argument are. A sentence with no parse loses recall.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ccg.categories import Functor, is_modifier
from ccg.derivation import Derivation
from ccg.formats.auto import as_written
from ccg.syntax.dependencies import Dependency, dependencies
from training.core.scores import Counts, Tally, paired_bootstrap, percent, totals
from training.syntax.corpora import Example, frequent_slots

DISTANT = 7  # Words at least this far apart.


def _modifies(dependency: Dependency) -> bool:
    r"""Whether the slot is the `X` that a category such as `(X\X)/NP` modifies."""
    category = dependency.category
    while isinstance(category, Functor) and category.arity > dependency.slot:
        category = category.result
    return is_modifier(category)


# The parts of the breakdown: labelled F1 over some of the dependencies.
PARTS: dict[str, Callable[[Dependency], bool]] = {
    "arguments": lambda dependency: not _modifies(dependency),
    "modifiers": _modifies,
    "distant": lambda dependency: abs(dependency.predicate - dependency.argument) >= DISTANT,
}


def comparable(found: Iterable[Dependency]) -> set[Dependency]:
    """The dependencies with their categories as an AUTO file has them."""
    return {Dependency(d.predicate, as_written(d.category), d.slot, d.argument) for d in found}


def count(example: Example, derivation: Derivation | None, *, parts: bool = False) -> Tally:
    """Compares a parse, or None for a failure, with the gold standard.

    On CCGbank there is also `paper_f1`, which counts what the scorer of Lee et al. (2016) counts:
    the slots that are frequent in training, and no dependency from a word to itself.
    """
    both = (
        comparable(dependencies(derivation) if derivation else ()),
        comparable(example.dependencies),
    )
    tags = (step.category for step in derivation.leaves()) if derivation else ()
    right = sum(
        as_written(a) is as_written(b) for a, b in zip(tags, example.supertags, strict=False)
    )
    tally = {
        "labelled_f1": Counts.of(*both),
        "unlabelled_f1": Counts.of(*({(d.predicate, d.argument) for d in side} for side in both)),
        "supertag_accuracy": Counts(right, len(example.tokens), len(example.tokens)),
    }
    tests = dict(PARTS) if parts else {}
    if example.parg and (slots := frequent_slots(example.parg)) is not None:
        tests["paper_f1"] = lambda d: (d.category, d.slot) in slots and d.predicate != d.argument
    for name, test in tests.items():
        tally[name] = Counts.of(*(set(filter(test, side)) for side in both))
    return tally


def summarise(tallies: Sequence[Tally]) -> dict[str, Any]:
    """The scores of a corpus."""
    counts = totals(tallies)
    labelled = counts["labelled_f1"]
    scores: dict[str, Any] = {n: round(c.f1, 2) for n, c in counts.items() if n not in PARTS}
    scores["labelled_precision"] = round(labelled.precision, 2)
    scores["labelled_recall"] = round(labelled.recall, 2)
    if breakdown := {name: percent(counts[name]) for name in PARTS if name in counts}:
        scores["breakdown"] = breakdown
    return scores


def gain(baseline: Sequence[Tally], system: Sequence[Tally]) -> dict[str, float]:
    """The `gain` in labelled F1 of `system`, its 95% interval `low` to `high`, and `p`."""
    return paired_bootstrap(baseline, system)["labelled_f1"]
