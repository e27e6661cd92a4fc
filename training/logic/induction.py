r"""Finds a derivation for each pair of sentence and form, with no alignments and no templates.

1. `alignment` learns which words say which constants.
2. `candidates` splits each form, and tries the pieces at the words that may say them.
3. EM weighs each pair's derivations in its `chart` by what the other pairs use: `reestimation`.
4. Each pair keeps its best derivation, whose entries are factored into lexemes and templates.

>>> from ccg.terms import parse_term
>>> data = {"age of ann": "(age:<e,e> ann:e)", "age of bo": "(age:<e,e> bo:e)", "ann": "ann:e"}
>>> pairs = [(tuple(text.split()), parse_term(form)) for text, form in data.items()]
>>> print(*[step for step in induce(pairs, [], Types())[0] if isinstance(step, Entry)], sep="\n")
age :- NP/NP : (lambda $0:e (age:<e,e> $0))
of :- X/X
ann :- NP : ann:e
"""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ccg.categories import EITHER, Functor
from ccg.lexicon import Entry, Lexeme, Template
from ccg.logic.files import Listed
from ccg.logic.forms import constants_of, is_name, normal_form, spelling
from ccg.logic.grammar import SILENT_AFTER, SILENT_BEFORE, root_rule, split_entry
from ccg.logic.types import Types
from ccg.semantics.combination import ABSORB_LEFT, ABSORB_RIGHT, combinator
from ccg.semantics.grammar import UnaryRule
from ccg.terms import Term
from training.logic import chart as charts
from training.logic.alignment import Rates, align
from training.logic.candidates import (
    Bag,
    Candidate,
    Candidates,
    Listing,
    Words,
    bag_of,
    listed_spans,
    propose,
)
from training.logic.reestimation import Model

Step = Entry | UnaryRule | int
MAX_TOKENS, MAX_CONSTANTS = 50, 40  # A larger pair is not learned from.
_KNOWN_PAIRS = 4  # The alignment sees a known entry at most this many times.


def _spelled_names(tokens: Words, form: Term, listing: Listing) -> Iterator[tuple[Words, Bag]]:
    """For each name in a form that has no listed words here, the longest run of its own words."""
    listed = {bag for _, _, bag in listed_spans(tokens, form, listing)}
    for name in filter(is_name, constants_of(form)):
        parts = spelling(name)
        runs = [
            tuple(run) for spells, run in itertools.groupby(tokens, parts.__contains__) if spells
        ]
        if runs and (name,) not in listed:
            yield max(runs, key=len), (name,)


def _bags(pairs: Iterable[tuple[Words, Term]], listing: Listing) -> list[tuple[list, list]]:
    """The words and constants to align: what the listed names leave over in each pair, and each
    other listed entry."""
    bags = []
    for tokens, form in pairs:
        words, constants = dict(enumerate(tokens)), constants_of(form)
        for start, end, bag in sorted(
            listed_spans(tokens, form, listing), key=lambda s: s[0] - s[1]
        ):
            is_free = all(at in words for at in range(start, end))
            if is_free and len(bag) == 1 and is_name(bag[0]) and bag[0] in constants:
                constants.remove(bag[0])
                words = {at: word for at, word in words.items() if not start <= at < end}
        bags.append((list(words.values()), constants))
    for listed, own in listing.items():
        bags += [(list(listed), list(b)) for b in sorted(own, key=str) if not all(map(is_name, b))]
    return bags


def _as_candidate(step: Entry | UnaryRule) -> Candidate:
    """A trained model's entry or rule, as induction would have proposed it."""
    if isinstance(step, Entry):
        words, whole = step.lexeme.tokens, Template(step.category, step.form)
    else:
        words, whole = (), Template(Functor(step.target, EITHER, step.source), step.form)
    return Candidate(words, bag_of(constants_of(whole.form) if whole.form else ()), whole, 1, 1)


def _entry(candidate: Candidate, rates: Rates) -> Entry:
    """Factors a candidate. Its filler is the outermost constant that its word says often enough."""
    assert candidate.whole.form is not None
    constants = constants_of(candidate.whole.form)
    said = [max(rates.of(word, constant) for word in candidate.words) for constant in constants]
    filler = next(c for c, rate in zip(constants, said, strict=True) if rate >= 0.3 * max(said))
    return split_entry(candidate.words, candidate.whole, filler)


def _derivation(
    tokens: Words, form: Term, found: Candidates, tree: charts.Tree, rates: Rates
) -> list[Step]:
    """A tree's steps in shift-reduce order, with the silent words and the root."""
    steps, read = list[Step](), 0

    def write(tree: charts.Tree) -> None:
        nonlocal read
        candidate, children = found.candidates[tree.anchor], list(tree.children)
        step, start, end = found.chart.anchors[tree.anchor].tolist()
        source = None if candidate.words else children.pop(0)
        right = int(found.chart.steps[step, charts.RIGHT])
        for child in reversed(children[right:]):
            write(child)
        if source is None:
            steps.extend(Entry(Lexeme((t,)), SILENT_BEFORE) for t in tokens[read:start])
            steps.extend([_entry(candidate, rates), *[ABSORB_LEFT] * (start - read)])
            read = end
        else:
            write(source)
            category, function = candidate.whole
            assert isinstance(category, Functor) and function is not None
            steps.append(UnaryRule(category.argument, category.result, function))
        for child in children[:right]:
            write(child)
            steps.append(combinator(forward=True))
        steps.extend([combinator(forward=False)] * len(children[right:]))

    write(tree)
    for token in tokens[read:]:
        steps.extend([Entry(Lexeme((token,)), SILENT_AFTER), ABSORB_RIGHT])
    return [*steps, root_rule(form)]


def induce(
    pairs: Sequence[tuple[Words, Term]],
    listed: Iterable[Listed],
    types: Types,
    known: Mapping[Entry | UnaryRule, int] | None = None,
    *,
    alignment_iterations: int = 10,
    iterations: int = 12,
    max_constants: int = 3,
) -> list[list[Step] | None]:
    """The best derivation of each pair of tokens and form, or None if it has none.

    Args:
      pairs: The training data.
      listed: The entries of a user's lexicons.
      types: The type hierarchy.
      known: In fine-tuning, how often the model's training used each entry and rule.
      alignment_iterations: Of EM over words and constants.
      iterations: Of EM over derivations.
      max_constants: The most constants in an entry, unless a pair cannot be derived with so few.
    """
    listing = collections.defaultdict[Words, set](set)
    for entry in listed:
        listing[entry.tokens].add(bag_of(constants_of(entry.form)))
    normal = {
        number: (tokens, normal_form(form))
        for number, (tokens, form) in enumerate(pairs)
        if 0 < len(tokens) <= MAX_TOKENS and len(constants_of(form)) <= MAX_CONSTANTS
    }
    for words, bag in [x for pair in normal.values() for x in _spelled_names(*pair, listing)]:
        listing[words].add(bag)
    old, bags = collections.Counter[Candidate](), _bags(normal.values(), listing)
    for step, count in (known or {}).items():
        old[own := _as_candidate(step)] += count
        bags += [(list(own.words), list(own.bag))] * min(count, _KNOWN_PAIRS)
    rates = align(bags, alignment_iterations)
    proposed = {
        n: propose(*pair, rates, listing, types, max_constants) for n, pair in normal.items()
    }
    found = {number: one for number, one in proposed.items() if one is not None}
    derivations: list[list[Step] | None] = [None] * len(pairs)
    if not found:
        return derivations
    model = Model([normal[n][0] for n in found], list(found.values()), rates, listing, old)
    shares = [one.shares for one in found.values()]
    ends = np.cumsum([len(own) for own in shares])[:-1]
    for _ in range(max(iterations, 1)):
        weights = np.split(model.weights(np.concatenate(shares)), ends)
        shares = [
            charts.posteriors(c.chart, w) for c, w in zip(found.values(), weights, strict=True)
        ]
    for (number, one), weight, share in zip(found.items(), weights, shares, strict=True):
        for least in 0.02, 0.0:  # Pruning may leave no whole tree.
            if not len(kept := np.flatnonzero(share > least)):
                continue
            pruned = Candidates(one.chart.keeping(kept), [one.candidates[n] for n in kept], share)
            is_whole = pruned.chart.steps[-1, charts.PHRASE] == one.chart.steps[-1, charts.PHRASE]
            if is_whole and (tree := charts.best_tree(pruned.chart, weight[kept])):
                derivations[number] = _derivation(*normal[number], pruned, tree, rates)
                break
    return derivations
