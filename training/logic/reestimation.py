"""The model under which induction weighs a pair's candidates: how often *other* pairs use them.

An entry's weight is P(constants | word) P(category and form | word, constants). The second backs
off to any word with those constants, and then to any constants of their types. Every count leaves
out the pair's own, so an entry that explains one sentence only gets no credit from it, and the
pairs come to agree on a small lexicon.

Axes: L the candidates of all pairs.
"""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from ccg.logic.forms import constants_of, is_name
from ccg.logic.grammar import abstracted
from training.logic import chart as charts
from training.logic.alignment import Rates
from training.logic.candidates import Candidate, Candidates, Listing, Words, bag_of

_LISTED_USES = 2.0  # A listed entry counts as this many uses.
_LISTED_NAME = 3.0  # A listed name's weight is multiplied by this for each of its tokens.
_BACKOFF_USES = 3.0  # The more general estimate of a template counts as this many uses.
_NEW_RULE = 1e-4  # What is left of the weight of a unary rule that no other pair uses.
_NEW_SHAPE = 0.3  # The probability of a shape that no pair uses, for each N or NP in its category.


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


class Model:
    """Turns the candidates' posteriors into their next weights.

    Args:
      sentences: The tokens of each pair.
      found: Its candidates.
      rates: The word alignment, which stands in where there are no counts.
      listing: The entries of a user's lexicons.
      known: In fine-tuning, the uses of the model's entries and rules. A silent entry has no form.
        They count as those of one more pair.
    """

    def __init__(
        self,
        sentences: Sequence[Words],
        found: Sequence[Candidates],
        rates: Rates,
        listing: Listing,
        known: Mapping[Candidate, int],
    ):
        lengths = [len(sentence) for sentence in sentences]
        sizes, offsets = [len(one.candidates) for one in found], np.cumsum([0, *lengths])
        spans = [
            one.chart.anchors[:, charts.START :] + at
            for one, at in zip(found, offsets, strict=False)
        ]
        rows = [candidate for one in found for candidate in one.candidates]
        tokens = [token for sentence in sentences for token in sentence]
        token_uses, self.known_uses = [1] * len(tokens), list[int]()
        for candidate, count in known.items():
            if candidate.whole.form is not None:
                rows.append(candidate)
                spans.append(np.array([[0, len(candidate.words)]]) + len(tokens))
                self.known_uses.append(count)
            tokens += candidate.words
            token_uses += [count] * len(candidate.words)
        pairs = np.repeat(np.arange(len(found) + 1), [*sizes, len(self.known_uses)])
        self.starts, self.ends = np.vstack(spans).T

        words, bags, wholes = (_numbered(row[column] for row in rows) for column in range(3))
        shapes = [
            abstracted(rows[first].whole) for first in np.unique(wholes, return_index=True)[1]
        ]
        kinds = _numbered(bag_of(constants_of(shape.form)) for shape in shapes)[wholes]  # type: ignore[arg-type]
        self.is_rule = np.array([not row.words for row in rows])
        self.by_lexeme, self.by_entry = _Others(pairs, words, bags), _Others(pairs, words, wholes)
        self.by_bag, self.by_whole, self.by_kind, self.by_shape = (
            _Others(pairs, keys, self.is_rule)
            for keys in (bags, wholes, kinds, _numbered(shapes)[wholes])
        )
        atoms = np.array([shape.category.text.count("N") for shape in shapes])
        self.new_shape = _NEW_SHAPE ** atoms[wholes]
        self.prior, self.aligned = np.array([(row.prior, row.aligned) for row in rows]).T
        self.listed = np.array([row.bag in listing.get(row.words, ()) for row in rows])
        self.named = self.listed & [len(row.bag) == 1 and is_name(row.bag[0]) for row in rows]

        owners = np.repeat(np.arange(len(found) + 1), [*lengths, len(tokens) - offsets[-1]])
        self.by_token, self.own_uses = (
            _Others(owners, _numbered(tokens)),
            np.array(token_uses, float),
        )
        self.token_uses = np.append(self.by_token(self.own_uses), 0)  # A rule may start at the end.
        self.silent = np.exp([-rates.totals.get(token, 0.0) for token in tokens])
        self.silent += [_LISTED_USES * (() in listing.get((token,), ())) for token in tokens]

    def _silence(self, shares: np.ndarray) -> np.ndarray:
        """[L] The probability that each candidate's words are all silent."""
        size = len(self.silent) + 1
        changes = np.bincount(self.starts, shares, size) - np.bincount(self.ends, shares, size)
        uses = self.by_token((self.own_uses - np.cumsum(changes)[:-1]).clip(0))
        silent = (uses + self.silent) / (self.token_uses[:-1] + 1)
        running = np.cumsum([0, *np.log(silent.clip(0.01, 1))])
        return np.exp(running[self.ends] - running[self.starts])

    def weights(self, posteriors: np.ndarray) -> np.ndarray:
        """[L] Each candidate's odds against its words being silent, given the posteriors [L]."""
        shares, lengths = np.append(posteriors, self.known_uses), self.ends - self.starts
        lexeme_uses, whole_uses, bag_uses = (
            self.by_lexeme(shares),
            self.by_whole(shares),
            self.by_bag(shares),
        )
        word_uses = np.where(lengths > 1, lexeme_uses, self.token_uses[self.starts])
        lexeme = (lexeme_uses + self.aligned + _LISTED_USES * self.listed) / (word_uses + 1)
        lexeme = np.where(self.named, _LISTED_NAME**lengths, lexeme.clip(0, 1))
        whole = (self.by_shape(shares) + self.new_shape) / (self.by_kind(shares) + 1)
        whole = (whole_uses + _BACKOFF_USES * whole) / (bag_uses + _BACKOFF_USES)
        whole = (self.by_entry(shares) + _BACKOFF_USES * whole) / (lexeme_uses + _BACKOFF_USES)
        # A rule applies in any sentence, so one that no other pair needs does more harm than good.
        rule = np.sqrt((whole_uses + self.new_shape) / (bag_uses + 1))
        rule *= (whole_uses + _NEW_RULE) / (whole_uses + 1)
        found = np.where(self.is_rule, rule, lexeme * whole / self._silence(shares))
        return (self.prior * found)[: len(posteriors)]
