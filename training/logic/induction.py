r"""Finds a derivation for each pair of sentence and form, with no alignments and no templates.

1. `alignment` learns which words say which constants.
2. `candidates` splits each form, and tries the pieces at the words that may say them.
3. EM, here, weighs each pair's derivations by how often the *other* pairs use the same lexemes,
   templates and unary rules. An entry that explains one sentence only gets no credit from it, so
   the pairs come to agree on a small lexicon.
4. Each pair keeps its best derivation, whose entries are factored into lexemes and templates.

Axes: L the candidates of all pairs, T their tokens.
"""

import collections
import functools
import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from ccg.categories import Functor
from ccg.lexicon import Entry, Lexeme
from ccg.logic.files import Listed
from ccg.logic.forms import constants_of, is_name, normal_form, spelling
from ccg.logic.grammar import SILENT_AFTER, SILENT_BEFORE, abstracted, root_rule, split_entry
from ccg.logic.types import Types
from ccg.semantics.grammar import (
    ABSORB_LEFT,
    ABSORB_RIGHT,
    UnaryRule,
    combinator,
)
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

Step = Entry | UnaryRule | int
MAX_TOKENS, MAX_CONSTANTS = 50, 40  # A larger pair is not learned from.
_LISTED_USES = 2.0  # A listed entry counts as this many uses.
_LISTED_NAME = 3.0  # A listed name's weight is multiplied by this for each of its tokens.
_NEW_RULE = 1e-4  # What is left of the weight of a unary rule that no other pair uses.
_NEW_SHAPE = 0.3  # The probability of a shape that no pair uses, for each atom of its category.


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


def _align(pairs: Sequence[tuple[Words, Term]], listing: Listing, iterations: int) -> Rates:
    """Aligns what the listed names leave over. Each other listed entry is one more pair."""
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
    return align(bags, iterations)


def _numbered(keys: Iterable[Hashable]) -> np.ndarray:
    numbers = dict[Hashable, int]()
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


class _Others:
    """Sums values over the rows that have a row's key and belong to other pairs."""

    def __init__(self, pairs: np.ndarray, *columns: np.ndarray):
        self.keys = functools.reduce(self._both, columns)
        self.own = self._both(self.keys, pairs)

    @staticmethod
    def _both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        everywhere = np.bincount(self.keys, values)[self.keys]
        return (everywhere - np.bincount(self.own, values)[self.own]).clip(0)


class _Model:
    """P(constants | word) P(category and form | word, constants), each from the other pairs.

    The second backs off to any word with those constants, and then to any constants of their types.
    """

    def __init__(
        self,
        sentences: Sequence[Words],
        found: Sequence[Candidates],
        rates: Rates,
        listing: Listing,
    ):
        rows = [candidate for one in found for candidate in one.candidates]
        pairs = np.repeat(np.arange(len(found)), [len(one.candidates) for one in found])
        words, bags, wholes = (_numbered(row[column] for row in rows) for column in range(3))
        distinct = [rows[first] for first in np.unique(wholes, return_index=True)[1]]
        shapes = [abstracted(row.whole) for row in distinct]
        kinds = _numbered(bag_of(constants_of(shape.form)) for shape in shapes)[wholes]  # type: ignore[arg-type]
        self.is_rule = np.array([not row.words for row in rows])
        self.by_lexeme, self.by_entry = _Others(pairs, words, bags), _Others(pairs, words, wholes)
        self.by_bag, self.by_whole = (_Others(pairs, x, self.is_rule) for x in (bags, wholes))
        self.by_kind = _Others(pairs, kinds, self.is_rule)
        self.by_shape = _Others(pairs, _numbered(shapes)[wholes], self.is_rule)
        self.new_shape = (
            _NEW_SHAPE ** np.array([str(s.category).count("N") for s in shapes])[wholes]
        )
        self.prior, self.aligned = np.array([(row.prior, row.aligned) for row in rows]).T
        self.listed = np.array([row.bag in listing.get(row.words, ()) for row in rows])
        self.named = self.listed & [len(row.bag) == 1 and is_name(row.bag[0]) for row in rows]

        tokens = [token for sentence in sentences for token in sentence]
        lengths = [len(sentence) for sentence in sentences]
        self.by_token = _Others(np.repeat(np.arange(len(found)), lengths), _numbered(tokens))
        self.token_uses = self.by_token(np.ones(len(tokens)))
        self.silent = np.exp([-rates.totals.get(token, 0.0) for token in tokens])
        self.silent += [_LISTED_USES * (() in listing.get((token,), ())) for token in tokens]
        spans = np.vstack([one.chart.anchors[:, charts.START :] for one in found])
        self.starts, self.ends = spans.T + np.cumsum([0, *lengths])[pairs]

    def weights(self, shares: np.ndarray) -> np.ndarray:
        """[L] Each candidate's odds against its words being silent, given the posteriors [L]."""
        size = len(self.silent) + 1
        said = np.cumsum(
            np.bincount(self.starts, shares, size) - np.bincount(self.ends, shares, size)
        )
        silent = (self.by_token((1 - said[:-1]).clip(0)) + self.silent) / (self.token_uses + 1)
        running = np.cumsum([0, *np.log(silent.clip(0.01, 1))])
        lexeme_uses = self.by_lexeme(shares)
        word_uses = np.where(self.ends - self.starts > 1, lexeme_uses, self.token_uses[self.starts])
        lexeme = (lexeme_uses + self.aligned + _LISTED_USES * self.listed) / (word_uses + 1)
        lexeme = np.where(self.named, _LISTED_NAME ** (self.ends - self.starts), lexeme.clip(0, 1))
        whole = (self.by_shape(shares) + self.new_shape) / (self.by_kind(shares) + 1)
        whole = (self.by_whole(shares) + 3 * whole) / (self.by_bag(shares) + 3)
        whole = (self.by_entry(shares) + 3 * whole) / (lexeme_uses + 3)
        entry = lexeme * whole / np.exp(running[self.ends] - running[self.starts])
        # A rule applies in any sentence, so one that no other pair needs does more harm than good.
        rule_uses = self.by_whole(shares)
        rule = np.sqrt((rule_uses + self.new_shape) / (self.by_bag(shares) + 1))
        rule *= (rule_uses + _NEW_RULE) / (rule_uses + 1)
        return self.prior * np.where(self.is_rule, rule, entry)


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
    rates = _align(list(normal.values()), listing, alignment_iterations)
    proposed = {
        n: propose(*pair, rates, listing, types, max_constants) for n, pair in normal.items()
    }
    found = {number: one for number, one in proposed.items() if one is not None}
    derivations: list[list[Step] | None] = [None] * len(pairs)
    if not found:
        return derivations
    model = _Model([normal[number][0] for number in found], list(found.values()), rates, listing)
    shares = [one.shares for one in found.values()]
    ends = np.cumsum([len(own) for own in shares])[:-1]
    for _ in range(iterations):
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
