r"""Lists the entries and unary rules that could take part in a correct derivation of one pair.

Each split of the form is tried at each word that the alignment allows, with its arguments in every
order and on either side. So nothing here prefers one word order. A split with at most one constant
may also be a unary rule: this is how `N N` becomes a conjunction, and how a bare noun gets its
quantifier.
"""

import collections
import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ccg.categories import BACKWARD, EITHER, FORWARD, Atom, Functor
from ccg.lexicon import Template
from ccg.logic.forms import category_of, constants_of, is_name
from ccg.logic.types import TRUTH, Types
from ccg.terms import Arrow, Constant, Term
from training.logic import chart as charts
from training.logic.alignment import NO_WORD, Rates
from training.logic.chart import Chart
from training.logic.splitting import MAX_HOLES, UNSAID, Split, Splitter, members

Words = tuple[str, ...]
Bag = tuple[Constant, ...]  # Sorted by `bag_of`.
Listing = Mapping[Words, set[Bag]]  # What a user's lexicons say that some words can bring.

_LEAST_SHARE = 0.003  # Of a constant's alignment, for a word to be tried as its anchor.
_NARROW_SHARE = 0.05  # The same, for a chart that would be too large.
_LEAST_POSTERIOR = 1e-4  # Of an anchor that is kept.
_MAX_ANCHORS = 500_000  # In one chart, before it is pruned.
_LISTED_NAME = 20.0  # The weight of a listed name, for each of its tokens.
_EXTRA_CONSTANT = 0.25  # An entry's weight falls by this for each constant after its first.
_CONJOINING_ENTRY = 0.03  # And by this if it does the work of the conjunction rule.
_UNSAID_QUANTIFIER, _UNSAID_CONSTANT = 1.0, 0.003  # The weights of unary rules with a constant.


def bag_of(constants: Sequence[Constant]) -> Bag:
    return tuple(sorted(constants, key=str))


class Candidate(NamedTuple):
    """An entry for some `words`, or a unary rule if there are none.

    Attributes:
      whole: Its category and form. A unary rule's outermost argument is its source.
      prior: How much induction likes its shape, whatever the counts say.
      aligned: Its probability under the word alignment alone.
    """

    words: Words
    bag: Bag
    whole: Template
    prior: float
    aligned: float


def listed_spans(tokens: Words, form: Term, listing: Listing) -> Iterator[tuple[int, int, Bag]]:
    """The places of the listed entries whose constants are all in the form."""
    held = set(constants_of(form))
    for start, end in itertools.combinations(range(len(tokens) + 1), 2):
        for bag in sorted(listing.get(tokens[start:end], ()), key=str):
            if bag and held.issuperset(bag):
                yield start, end, bag


def _quantifies(constant: Constant) -> bool:
    """Whether a constant takes just a predicate, and gives a truth value or one such entity."""
    takes, gives = constant.type if isinstance(constant.type, Arrow) else (None, None)
    return isinstance(takes, Arrow) and takes.result == TRUTH and gives in takes


class _Width(NamedTuple):
    """How much is tried: `_LEAST_SHARE`, and the limits of a `Splitter`."""

    least_share: float
    constants: int
    conjuncts: int


class _TooLarge(Exception):
    """A chart would have more than `_MAX_ANCHORS`."""


class _Builder:
    """Makes the chart of one pair."""

    def __init__(
        self, tokens: Words, form: Term, rates: Rates, listing: Listing, types: Types, width: _Width
    ):
        self.tokens, self.rates, self.types = tokens, rates, types
        self.listed = collections.defaultdict[Bag, list](list)
        for start, end, bag in listed_spans(tokens, form, listing):
            self.listed[bag].append((start, end))
        self.least_share = width.least_share
        self.splitter = Splitter(
            form, self._anchors, width.constants, width.conjuncts, self._middle
        )
        self.places = functools.cache(self._places)

    def _middle(self, conjunct: Term) -> float:
        """The mean position of a conjunct's words, among which the surest count most."""
        weights = np.full(len(self.tokens), 1e-9)
        for constant in constants_of(conjunct):
            rates = np.array([self.rates.of(token, constant) for token in self.tokens])
            for start, _ in self.listed.get((constant,), ()):
                rates[start] += _LISTED_NAME
            weights += (rates / rates.sum()) ** 4
        return float(np.average(range(len(weights)), weights=weights))

    def _anchors(self, constant: Constant) -> int:
        """Bit 0 is a unary rule, bit 1 a listed entry, and the others are the tokens."""
        found = UNSAID * (not is_name(constant)) | 2 * any(constant in bag for bag in self.listed)
        if is_name(constant) and (constant,) in self.listed and self.least_share:
            return found
        rates = [self.rates.of(token, constant) for token in self.tokens]
        least = self.least_share * sum(rates)
        return found | sum(4 << at for at, rate in enumerate(rates) if rate >= least)

    def _places(self, kept: int, anchors: int) -> list[tuple[int, int, float]]:
        """The spans that may say some constants, each with its odds against being silent."""
        bag, places = bag_of(self.splitter.constants(kept)), {}
        for at in members(anchors >> 2):
            rates = [self.rates.of(self.tokens[at], constant) for constant in bag]
            places[at, at + 1] = math.prod(min(rate, 1) * math.exp(min(rate, 1)) for rate in rates)
        for start, end in self.listed.get(bag, ()):
            is_named = len(bag) == 1 and is_name(bag[0])
            places[start, end] = _LISTED_NAME ** (end - start) if is_named else math.e ** len(bag)
        return [(*span, odds) for span, odds in places.items()]

    def _rank(self, phrase: int) -> int:
        """How much some conjuncts are like a noun: the depth of the narrowest type they assert."""
        heads = [self.splitter.nodes[number].head for number in members(phrase)]
        takes = [h.type[0] for h in heads if isinstance(h, Constant) and h.type[1:] == (TRUTH,)]
        return max((len(self.types.lineage(t)) for t in takes if isinstance(t, str)), default=0)

    def _conjoins(self, phrase: int, holes: Sequence[int]) -> bool:
        """Whether a function of these holes does what the conjunction rule could do for it."""
        groups = [(self.splitter.conjunction(hole), self.splitter.free(hole)) for hole in holes]
        return len(set(groups)) < len(groups) or any(hole & phrase for hole in holes)

    def _rules(self, phrase: int, split: Split) -> Iterator[tuple[tuple[int, ...], float]]:
        """The orders of the holes in which a split may be a unary rule, each with its weight."""
        splitter, bag = self.splitter, self.splitter.constants(split.kept)
        if len(bag) > 1 or not split.anchors & UNSAID or len(split.holes) > 2:
            return
        weight = 1.0 if not bag else _UNSAID_QUANTIFIER if _quantifies(bag[0]) else _UNSAID_CONSTANT
        if bag:
            weight *= _CONJOINING_ENTRY ** self._conjoins(0, split.holes)
        for holes in itertools.permutations(split.holes) if split.holes else ():
            is_atom = isinstance(category_of(splitter.type(holes[0])), Atom)
            # Of two like conjuncts, the one that is less like a noun modifies the other.
            are_alike = not bag and splitter.type(holes[0]) == splitter.type(holes[1])
            if (is_atom or not bag) and not (
                are_alike and self._rank(holes[0]) > self._rank(holes[1])
            ):
                yield holes, weight

    def build(self) -> tuple[Chart, np.ndarray, list[int], list[tuple[int, float]]]:
        """The chart, its anchors' weights, its phrases, and each step's kept nodes and prior."""
        splitter, numbers = self.splitter, dict[int, int]()
        steps, anchors, weights, details = list[tuple](), list[tuple](), list[float](), []

        def add(phrase: int, source: int, holes: tuple, places: list, detail: tuple) -> None:
            if len(anchors) > _MAX_ANCHORS:
                raise _TooLarge
            arguments = [numbers[hole] for hole in holes] + [0] * (MAX_HOLES - len(holes))
            for right in range(len(holes) + 1):
                for start, end, odds in places:
                    anchors.append((len(steps), start, end))
                    weights.append(odds * detail[1])
                steps.append((numbers[phrase], source, right, len(holes), *arguments))
                details.append(detail)

        def visit(phrase: int) -> None:
            splits = splitter.splits(phrase)
            for hole in (hole for split in splits for hole in split.holes if hole not in numbers):
                visit(hole)
            numbers[phrase] = len(numbers)
            for split in splits:
                for holes, weight in self._rules(phrase, split):
                    add(phrase, numbers[holes[0]], holes[1:], [(0, 0, 1.0)], (split.kept, weight))
                if split.kept and (places := self.places(split.kept, split.anchors)):
                    prior = _EXTRA_CONSTANT ** (split.kept.bit_count() - 1)
                    prior *= _CONJOINING_ENTRY ** self._conjoins(phrase, split.holes)
                    for holes in itertools.permutations(split.holes):
                        add(phrase, -1, holes, places, (split.kept, prior))

        visit(splitter.whole)
        if not steps or steps[-1][charts.PHRASE] != len(numbers) - 1:
            steps, anchors, weights = [], [], []
        table = np.array(steps, np.int64).reshape(-1, charts.ARGUMENTS + MAX_HOLES)
        chart = Chart(table, np.array(anchors, np.int64).reshape(-1, 3), len(self.tokens))
        return chart, np.array(weights), list(numbers), details

    def wholes(self, step: list[int], phrases: list[int]) -> list[Template]:
        """The category and form of a step. A bare relation gets one for each direction."""
        splitter, (phrase, source, right, count, *arguments) = self.splitter, step
        holes = [phrases[number] for number in [source] * (source >= 0) + arguments[:count]]
        slashes = [EITHER] * (source >= 0) + [FORWARD] * right + [BACKWARD] * (count - right)
        form, found = splitter.function(phrases[phrase], holes), []
        for last_slash in (EITHER,) if holes else (FORWARD, BACKWARD):
            category = category_of(splitter.type(phrases[phrase]), last_slash)
            for hole, slash in zip(holes[::-1], slashes[::-1], strict=True):
                category = Functor(category, slash, category_of(splitter.type(hole)))
            found.append(Template(category, form))
        return list(dict.fromkeys(found))

    def aligned(self, words: Words, bag: Bag) -> float:
        """The probability that a word brings these constants and no others."""
        rates = [min(self.rates.of(words[0] if words else NO_WORD, c), 1) for c in bag]
        others = self.rates.totals.get(words[0], 0.0) - sum(rates) if words else 0.0
        return math.prod(rates) * math.exp(-max(others, 0.0))


class Candidates(NamedTuple):
    """A pair's chart, with what each anchor [L] stands for, and its first posterior."""

    chart: Chart
    candidates: list[Candidate]
    shares: np.ndarray


def propose(
    tokens: Words, form: Term, rates: Rates, listing: Listing, types: Types, max_constants: int
) -> Candidates | None:
    """The likely candidates of a pair whose form is normal, or None if it has no derivation.

    If the alignment allows no derivation, more is tried. If it allows too many, less is.
    """
    widths = [
        _Width(_LEAST_SHARE, max_constants, 4),
        _Width(0, max_constants, 5),
        _Width(0, max_constants + 2, 5),
    ]
    while widths:
        builder = _Builder(tokens, form, rates, listing, types, width := widths.pop(0))
        if not builder.splitter.is_phrase(builder.splitter.whole):
            return None
        try:
            chart, weights, phrases, details = builder.build()
        except _TooLarge:
            widths = [_Width(_NARROW_SHARE, min(max_constants, 2), 2)] * (width.conjuncts > 2)
            continue
        if (shares := charts.posteriors(chart, weights)).max(initial=0) > _LEAST_POSTERIOR:
            break
    else:
        return None
    (kept,) = np.nonzero(shares > _LEAST_POSTERIOR)
    wholes = functools.cache(lambda step: builder.wholes(chart.steps[step].tolist(), phrases))
    rows, candidates, spread = [], [], []
    for row, (step, start, end) in zip(kept, chart.anchors[kept].tolist(), strict=True):
        words, (nodes, prior) = tokens[start:end], details[step]
        bag = bag_of(builder.splitter.constants(nodes))
        for whole in wholes(step):
            rows.append(row)
            candidates.append(Candidate(words, bag, whole, prior, builder.aligned(words, bag)))
            spread.append(shares[row] / len(wholes(step)))
    return Candidates(chart.keeping(np.array(rows)), candidates, np.array(spread))
