"""Finds the value phrases of a sentence, each with its whole graph.

A value phrase is a number, an amount, an age, a range, a date, a time or an address. Its meaning
follows from its spelling, so it is read by rule and never left to a model.

>>> import penman
>>> from ccg.amr.graph import to_tree
>>> from ccg.english.tokenizer import tokenize
>>> (value,) = find_values(tokenize("Prices rose 3-4%."))
>>> value.start, value.end
(2, 6)
>>> print(penman.format(to_tree(value.readings[0])[0]))
(b / between
   :op1 (p / percentage-entity
           :value 3)
   :op2 (p2 / percentage-entity
            :value 4))
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ccg.amr.graph import Node
from ccg.amr.values.graphs import AGE, RATE, Reading, date_entity, kind_of, listed, node, quantity
from ccg.english import cues
from ccg.english import morphology as english
from ccg.english.addresses import is_email_address, is_url, read_phone_number
from ccg.english.amounts import PERCENT, Amount, read_amounts, read_one_unit, shared
from ccg.english.dates import YEAR, is_date_word, read_date
from ccg.english.intervals import is_link, read_date_interval
from ccg.english.numerals import ONE, is_number_word, plural_scale, skip
from ccg.english.pieces import Pieces
from ccg.english.units import TIME, Unit, currency_sign_starts, is_part_of, read_unit
from ccg.result import Sentence

_Found = tuple[Sequence[Reading], int] | None  # A phrase's readings, and the piece after it.
# A phrase may start with one of these if a number or a date follows within `_REACH` tokens.
_OPENERS = english.word_set("a an between from aged age minus negative point ( + -").union(
    cues.ROUGH_COUNTS, (words[0] for words in cues.APPROXIMATORS + cues.BOUNDS)
)
_REACH = 5
_PLAIN_UNITS = english.word_set("mile kilometer kilometre inch gallon liter litre kilo ounce acre")
_PLAIN_UNITS |= {"dollar", "euro"}  # After "a", these can only be units.
_LIST_LIMIT = 8  # Numbers that share one unit.
_LONGEST_NUMBER = 16  # In pieces, as the first end of a range.


class Value(NamedTuple):
    """The tokens `start` to `end`, and what they can mean, the likeliest first."""

    start: int
    end: int
    readings: Sequence[Reading]


class _Finder:
    """Each method reads one kind of phrase at a piece, and gives None if it is not there."""

    def __init__(self, pieces: Pieces):
        self.pieces, self.words, self.word = pieces, pieces.words, pieces.word

    def address(self, at: int) -> _Found:
        token = self.pieces.tokens[at]
        if is_email_address(token) or is_url(token):
            concept = "email-address-entity" if is_email_address(token) else "url-entity"
            return [node(concept, value=f'"{token}"')], at + 1
        return None

    def phone_number(self, at: int) -> _Found:
        found = read_phone_number(self.pieces, at)
        return found and ([node("phone-number-entity", value=f'"{found[0]}"')], found[1])

    def date_interval(self, at: int) -> _Found:
        found = read_date_interval(self.pieces, at)
        return found and ([listed("date-interval", [*map(date_entity, found[:2])])], found[2])

    def date(self, at: int) -> _Found:
        found = read_date(self.pieces, at)
        return found and ([date_entity(found[0])], found[1])

    def _amounts(self, at: int, stop: int | None = None) -> list[Amount]:
        pieces = self.pieces if stop is None else self.pieces.until(stop)
        return read_amounts(pieces, at) or read_one_unit(pieces, at)

    def _range(self, low: Amount, highs: list[Amount], concept: str) -> _Found:
        pairs = [(shared(low, high), high._replace(unit=high.unit or low.unit)) for high in highs]
        return self._aged([listed(concept, [*map(quantity, pair)]) for pair in pairs], pairs[0][1])

    def between(self, at: int) -> _Found:
        """Any "and" may be the one that joins the ends, so the reading that goes furthest wins."""
        options = []
        for link in range(at + 2, at + _LONGEST_NUMBER) if self.word(at) == "between" else ():
            lows = self._amounts(at + 1, link) if is_link(self.word(link), "between") else []
            if lows and lows[0].end == link and (highs := self._amounts(link + 1)):
                is_rising = shared(lows[0], highs[0]).number.value < highs[0].number.value
                options.append(((highs[0].end, is_rising), self._range(lows[0], highs, "between")))
        return max(options, key=lambda option: option[0])[1] if options else None

    def _joined(self, at: int, low: Amount) -> _Found:
        """A range such as "3-4%", a score such as "3-2", or a label such as "Figure 3-4"."""
        link, before = self.word(low.end), self.word(at - 1)
        start = skip(self.words, low.end + 1, "to") if link == "-" else low.end + 1
        highs = read_amounts(self.pieces, start + (start > low.end + 1 and self.word(start) == "-"))
        if not is_link(link) or not highs or low.number.is_ordinal or highs[0].number.is_ordinal:
            return None
        high, first = highs[0], shared(low, highs[0])
        is_bare = not (low.unit or high.unit) and high.number.scale == 1
        is_bare &= not english.is_plural(self.word(high.end))
        label = cues.LABEL.fullmatch(self.word(at - 2) + "." if before == "." else before)
        if is_bare and link == "-" and label and not label.lastgroup:
            return [f'"{low.number.text}-{high.number.text}"'], high.end
        if is_bare and not label and before != "from" and self.pieces.mention(cues.CONTEST):
            return self._range(low, highs, "score-entity")
        is_change = link == "to" and self.pieces.mention(cues.CHANGE)
        if is_change and before == "from":  # "rose from 3 to 4%" has two values, with two roles.
            return None if first == low else ([quantity(first)], low.end)
        if link == "to" and low.unit and (is_change or not high.unit):
            return None  # "rose $2 to $30", "gave $5 to 10 people"
        if first.unit and high.unit and first.unit.kind != high.unit.kind:
            return None
        if first.number.value >= high.number.value and first.unit == (high.unit or low.unit):
            is_code = is_bare and link == "-" and self.pieces.glued[low.end]
            return ([f'"{low.number.text}-{self.word(start)}"'], high.end) if is_code else None
        is_interval = is_bare and (label or before in ("(", "[", ","))
        return self._range(low, highs, "value-interval" if is_interval else "between")

    def _alternatives(self, first: Amount) -> _Found:
        """Numbers that share the scale or the unit of the last: "two or three hundred"."""
        members, link = [first], ""
        while not link and not members[-1].unit and len(members) < _LIST_LIMIT:
            at = skip(self.words, members[-1].end, ",")
            link = self.word(at) if self.word(at) in ("and", "or") else ""
            found = read_amounts(self.pieces, at + bool(link))
            if not found or (at == members[-1].end and not link):
                return None
            members.append(found[0])
        last = members[-1]
        whole = [*(shared(member, last) for member in members[:-1]), last]
        values = [member.number.value for member in whole]
        shares = last.unit or (link == "or" and values[0] != first.number.value)
        if not link or not shares or values != sorted(values) or first.number.is_ordinal:
            return None
        return self._aged([listed(link, [*map(quantity, whole)])], last)

    def _sum(self, first: Amount) -> _Found:
        """An amount in several units: "5 feet 10 inches"."""
        parts = [first]
        while large := parts[-1].unit:
            start = skip(self.words, skip(self.words, parts[-1].end, ","), "and")
            found = read_amounts(self.pieces, start)
            if large.name == "foot" and not (found and found[0].unit):  # "six foot two"
                found = self._inches(skip(self.words, parts[-1].end, "-"))
            if not (more := [a for a in found if a.unit and is_part_of(a.unit, large)]):
                break
            parts.append(more[0])
        if len(parts) == 1:
            return None
        return self._aged([listed("sum-of", [*map(quantity, parts)])], parts[-1])

    def _inches(self, at: int) -> list[Amount]:
        found = [a for a in read_amounts(self.pieces, at) if 0 < a.number.value < 12]
        found = [a for a in found if not a.number.is_ordinal and not a.unit]
        is_count = found and english.is_plural(self.word(found[0].end))
        ends = [skip(self.words, a.end, '"') if self.word(at - 1) == "'" else a.end for a in found]
        inches = [Amount(a.number, Unit("distance", "inch"), ends[0]) for a in found]
        return [] if is_count else inches

    def _aged(self, readings: list[Reading], last: Amount) -> _Found:
        """Some readings, as an age if "old" or "of age" follows their last amount."""
        end = skip(self.words, last.end, "-")
        if last.unit and last.unit.kind == TIME:
            is_noun = end > last.end and not english.continues_noun_phrase(self.word(end + 1))
            is_noun &= self.word(end + 1) != "," and self.word(end) == "old"
            if is_noun or self.word(end) == "olds":
                return [node("person", age=readings[0])], end + 1
            if self.word(end) == "old" or self.words[end : end + 2] == ["of", "age"]:
                return [node(AGE, ARG2=readings[0])], end + 1 + (self.word(end) == "of")
        return readings, last.end

    def age(self, at: int) -> _Found:
        """The ages of "a man aged 30" and "at the age of 30"."""
        if self.word(at) not in ("aged", "age"):
            return None
        start = skip(self.words, at + 1, "of")
        is_between = self.word(start) == "between"
        found = read_amounts(self.pieces, start + is_between)
        if not found or found[0].number.is_ordinal:
            return None
        if is_link(self.word(found[0].end), self.word(start)):
            found = found[:1] + read_amounts(self.pieces, found[0].end + 1)[:1]
        unit = found[-1].unit or Unit(TIME, "year")
        ends = [quantity(amount._replace(unit=amount.unit or unit)) for amount in found]
        age = node(AGE, ARG2=listed("between", ends) if ends[1:] else ends[0])
        return ([age], found[-1].end) if unit.kind == TIME else None

    def bare_age(self, at: int) -> _Found:
        """The ages of "Ann, 45, said", "she is 30" and "he turned 18"."""
        number, before = self.pieces.number(at), self.word(at - 1)
        if not number or number.is_ordinal or number.value not in range(2, 111) or at < 2:
            return None
        name, following = self.pieces.tokens[at - 2], self.word(number.end)
        if before == following == ",":
            is_age = name.istitle() and name.isalpha() and not is_date_word(name.lower())
            is_age &= self.word(number.end + 1).isalpha() and not self.pieces.number(number.end + 1)
            is_age &= not cues.LABEL.fullmatch(name.lower()) and self.word(at).isdigit()
        else:
            is_age = name.lower() in ("i", "he", "she") and before in (*english.COPULAS, "turned")
            is_age &= following in ("", ".", ",", "!", "when", "now", "in", "today", "last")
        years = quantity(Amount(number, Unit(TIME, "year"), number.end))
        return ([node(AGE, ARG2=years)], number.end) if is_age else None

    def multiple(self, at: int) -> _Found:
        """The vague amounts of "thousands of people" and "tens of millions of dollars"."""
        size, end = 1, at
        while (factor := plural_scale(self.word(end))) and self.word(end + 1) == "of":
            size, end = size * factor, end + 2
        if size <= 10:
            return None
        rest = Pieces.of_tokens([str(size), *self.pieces.tokens[end:]])
        first, *_ = read_amounts(rest, 0)
        if first.unit:
            return [listed("multiple", [quantity(first)])], end + first.end - 1
        return [listed("multiple", [str(size)])], end - 1

    def _rate(self, readings: Sequence[Reading], end: int) -> tuple[Sequence[Reading], int]:
        """Some readings of an amount, as a rate if "an hour" or "per gallon" follows them."""
        if self.word(end) in ("a", "an", "per", "/") and kind_of(readings[0]).endswith("-quantity"):
            found = read_unit(self.pieces.tokens, end + 1)
            if found and not english.continues_noun_phrase(self.word(found[1])):
                one = quantity(Amount(ONE, found[0][0], found[1]))
                if self.word(found[1]) != "ago":
                    return [node(RATE, ARG1=reading, ARG2=one) for reading in readings], found[1]
        return readings, end

    def amount(self, at: int) -> _Found:
        is_rough = self.word(at) in cues.ROUGH_COUNTS
        found = read_amounts(self.pieces, at + is_rough)
        if not found and (one := read_one_unit(self.pieces, at)):
            # "A day" is often no amount, and "a dollar store" never is.
            is_modifier = english.continues_noun_phrase(self.word(one[0].end))
            is_plain = self.word(at + 1) in _PLAIN_UNITS or one[0].number.value != 1
            found = one if is_plain and not is_modifier else []
        if not found:
            return None
        first, before = found[0], self.word(at - 1)
        if is_rough:  # "several hundred"
            is_scale = self.word(at + 1).isalpha() and first.number.value == first.number.scale > 1
            return ([listed(self.word(at), [quantity(first)])], first.end) if is_scale else None
        if whole := self._joined(at, first) or self._sum(first):
            return whole
        is_label = cues.LABEL.fullmatch(before) and self.word(at)[0].isdigit()
        if is_label and len(self.word(first.end - 1)) < 2 and first.unit != PERCENT:
            return None  # "Figure 2g"
        may_share = not is_label and not YEAR.fullmatch(self.word(at))
        if may_share and (whole := self._alternatives(first)):
            return whole
        if "/" in self.word(at) and at > 1 and self.pieces.tokens[at - 1][0].isupper():
            return None  # "ERK 1/2", "October 26/27"
        if self.words[at : first.end] == ["one", "day"] and before not in ("for", "in", "within"):
            return None  # "One day he left."
        if first.end == at + 1 and not first.number.is_fraction:
            return None
        return self._aged([quantity(amount) for amount in found], first)

    def approximation(self, at: int) -> _Found:
        """An amount after such words as "about" or "more than"."""
        options = cues.APPROXIMATORS + cues.BOUNDS
        words = next((w for w in options if w == (*self.words[at : at + len(w)],)), ())
        if not words or (words == ("about",) and cues.TOPIC.fullmatch(self.word(at - 1))):
            return None
        start = at + len(words)
        if start == len(self.words) or self.date_interval(start) or self.date(start):
            return None
        if not (found := self.amount(start)) or kind_of(found[0][0]) in (
            "person",
            "ordinal-entity",
        ):
            return None
        is_path = kind_of(found[0][0]) in ("temporal-quantity", "distance-quantity")
        is_goal = cues.CHANGE.fullmatch(self.word(at - 1))  # "went up to 5%"
        if words in cues.BOUNDS and (is_goal if words[0] == "up" else is_path):
            return None
        concept, (first, *_), end = "-".join(words).replace("fewer", "less"), *found
        if kind_of(first) == AGE:
            return [node(AGE, ARG2=listed(concept, [first.edges[0].target]))], end  # type: ignore[union-attr]
        return [listed(concept, [reading]) for reading in found[0]], end

    def value(self, at: int) -> _Found:
        glued, tokens = self.pieces.glued, self.pieces.tokens
        is_suffix = at > 1 and glued[at] and glued[at - 1] and self.word(at - 1) == "-"
        if is_suffix and tokens[at - 2][0].isalpha() and not tokens[at - 2].islower():
            return None  # "IL-6", "COVID-19"
        readers = self.address, self.date_interval, self.date, self.phone_number, self.between
        for read in (
            *readers,
            self.age,
            self.bare_age,
            self.multiple,
            self.approximation,
            self.amount,
        ):
            if (found := read(at)) and self.pieces.places[found[1]] is not None:
                (first, *_), end = found
                if self.word(end) == "ago" and kind_of(first) == "temporal-quantity":
                    return [node("before", op1=Node("now"), quant=first)], end + 1
                return self._rate(*found)
        return None


@functools.lru_cache(maxsize=1 << 16)
def _may_start(token: str) -> bool:
    """Whether a value can start with this token."""
    word = token.lower()
    if not word.isalpha() and (any(map(str.isnumeric, word)) or "@" in word or is_url(token)):
        return True
    is_counted = is_number_word(word) or plural_scale(word) > 0 or word in _PLAIN_UNITS
    return is_counted or is_date_word(word) or token in currency_sign_starts()


def find_values(sentence: Sentence) -> list[Value]:
    """The sentence's value phrases, from left to right.

    A number or a year of one token is not among them: it has no parts to keep together.
    """
    starts = [*map(_may_start, sentence.tokens)]
    if not any(starts):
        return []
    pieces, values = Pieces.of(sentence), list[Value]()
    finder = _Finder(pieces)
    for at, place in enumerate(pieces.places[:-1]):
        if place is None or (values and place < values[-1].end):
            continue
        may_open = pieces.words[at] in _OPENERS and any(starts[place : place + _REACH])
        if (starts[place] or may_open) and (found := finder.value(at)):
            values.append(Value(place, pieces.places[found[1]] or 0, found[0]))
    return values
