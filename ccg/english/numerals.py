"""Reads numbers in digits or in words: cardinals, ordinals, decimals and fractions.

The number words come from `text2num`, and the names of the scales from Babel. This module only
says how they combine, and so where a number ends.

>>> number = read_number("two point five million people".split(), 0)
>>> number.text, number.end
('2500000', 4)
>>> read_number("two hundred and three hundred".split(), 0).text
'200'
>>> read_number("two - thirds of".split(), 0).text
'2/3'
"""

import decimal
import functools
import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from text_to_num import alpha2digit

from ccg.english import morphology as english

_DIGITS = re.compile(
    r"-?(?:(?:\d{1,3}(?:,\d{3}){1,7}|\d{1,2}(?:,\d\d){1,4},\d{3}|\d{1,24})(?:\.\d{1,24})?|\.\d{1,24})",
    re.ASCII,
)
_ORDINAL = re.compile(r"(\d{1,24})(?:st|nd|rd|th)", re.ASCII)
_FRACTION = re.compile(r"([1-9]\d{0,2})/([1-9]\d{0,3})", re.ASCII)
_PARTS = {"half": 2, "halves": 2, "quarter": 4, "quarters": 4}
_ONE = ("a", "an")


class Number(NamedTuple):
    """A number that ends before the word `end`.

    Attributes:
      scale: The scale that its last word names, as in "five thousand"; otherwise 1.
      is_fraction: Whether it was written as one, and not as a decimal.
    """

    value: Fraction
    end: int
    is_ordinal: bool = False
    scale: int = 1
    is_fraction: bool = False

    @property
    def text(self) -> str:
        """The number as AMR writes it: "2.5", or "2/3" for a fraction with no whole part."""
        value = self.value
        if 10**24 % value.denominator or (self.is_fraction and abs(value) < 1):
            return str(value)
        with decimal.localcontext(prec=100):
            return f"{decimal.Decimal(value.numerator) / value.denominator:f}"


ONE = Number(Fraction(1), 0)


def word_at(words: Sequence[str], at: int) -> str:
    """The word at a place, or "" outside the sentence."""
    return words[at] if 0 <= at < len(words) else ""


def skip(words: Sequence[str], at: int, *optional: str) -> int:
    """The place after the word at `at` if it is one of the optional ones; otherwise `at`."""
    return at + (word_at(words, at) in optional)


@functools.cache
def scales() -> dict[str, int]:
    """The words that multiply a number, from "thousand" up."""
    from babel import Locale

    patterns = Locale("en").compact_decimal_formats["long"]["one"].items()
    return {p.pattern[2:]: int(size) for size, p in patterns if p.pattern.startswith("0 ")}


@functools.lru_cache(maxsize=1 << 16)
def _word_value(word: str) -> tuple[int, bool]:
    """A number word's value and whether it is an ordinal; -1 for any other word."""
    if not word.isalpha() or len(word) < 3 or word.endswith("s"):
        return -1, False
    digits = alpha2digit(word, "en", 0)
    if match := _ORDINAL.fullmatch(digits):
        return int(match[1]), True
    return int(digits) if digits.isdecimal() else -1, False


def _small(words: Sequence[str], at: int) -> Number | None:
    """A number below a hundred, in words."""
    value, is_ordinal = _word_value(word_at(words, at))
    if not 0 <= value < 100:
        return None
    if value >= 20 and not is_ordinal:
        last = skip(words, at + 1, "-")
        ones, is_ordinal = _word_value(word_at(words, last))
        if 0 < ones < 10:
            return Number(Fraction(value + ones), last + 1, is_ordinal)
        is_ordinal = False
    return Number(Fraction(value), at + 1, is_ordinal)


def _written_fraction(word: str) -> Fraction | None:
    """The value of "3/4" or "¾". "24/7" and "9/11" are not fractions."""
    if len(word) == 1 and unicodedata.decomposition(word).startswith("<fraction>"):
        word = unicodedata.normalize("NFKC", word).replace("\u2044", "/")
    match = _FRACTION.fullmatch(word)
    return Fraction(word) if match and int(match[1]) < int(match[2]) and word != "9/11" else None


def _fraction(words: Sequence[str], at: int, *, is_sure: bool = False) -> Number | None:
    """A fraction below 1. Unless it `is_sure`, "a third" could as well be "a third attempt"."""
    word = word_at(words, at)
    if value := _written_fraction(word):
        return Number(value, at + 1, is_fraction=True)
    if word == "half" and (is_sure or word_at(words, skip(words, at + 1, "-")) in _ONE):
        return Number(Fraction(1, 2), at + 1, is_fraction=True)
    count = Number(Fraction(1), at + 1) if word in _ONE else _small(words, at)
    if count is None or count.is_ordinal:
        return None
    last = skip(words, count.end, "-")
    part, following = word_at(words, last), word_at(words, last + 1)
    size, is_ordinal = _word_value(part.removesuffix("s"))
    size = _PARTS.get(part, size if is_ordinal and size > 2 else 0)
    if not 0 < count.value < size or (count.value > 1) != part.endswith("s"):
        return None
    is_sure |= last > count.end or following == "of" or following in scales()
    if word in _ONE:
        is_sure |= word_at(words, at - 1) == "by" and not english.is_noun_or_adjective(following)
    elif part != "quarters":
        is_sure |= count.value > 1 or not english.is_noun_or_adjective(following)
    return Number(count.value / size, last + 1, is_fraction=True) if is_sure else None


def _and_a_fraction(words: Sequence[str], at: int) -> Number | None:
    """The end of "two and a half"."""
    at = skip(words, at, "-")
    if word_at(words, at) != "and":
        return None
    at = skip(words, at + 1, "-")
    return _fraction(words, at, is_sure="half" in words[at : at + 3]) or (
        _fraction(words, at, is_sure=True) if "quarter" in words[at + 1 : at + 2] else None
    )


def _decimals(words: Sequence[str], whole: Number) -> Number:
    """A number with the "point two five" that follows it, if any does."""
    digits, at = "", whole.end + 1
    while word_at(words, whole.end) == "point" and len(digits) < 24:
        more = _small(words, at)
        if word_at(words, at) == "oh":
            more = Number(Fraction(0), at + 1)
        if more is None or more.is_ordinal:
            break
        digits, at = digits + more.text, more.end
    return Number(whole.value + Fraction(f"0.{digits}"), at) if digits else whole


def _group(words: Sequence[str], at: int) -> Number | None:
    """What a scale may multiply: digits, or words up to "ninety-nine hundred and ninety-nine"."""
    word = word_at(words, at)
    in_digits = bool(_DIGITS.fullmatch(word))
    if in_digits:
        number: Number | None = Number(Fraction(word.replace(",", "")), at + 1)
    elif word in _ONE and word_at(words, at + 1) in ("hundred", "dozen", *scales()):
        number = Number(Fraction(1), at + 1)
    elif word in ("hundred", "dozen", *scales()):
        number = Number(Fraction(1), at)
    else:
        number = _small(words, at)
    if number is None or number.is_ordinal:
        return number
    following = skip(words, number.end, "-")
    part = _written_fraction(word_at(words, following)) if word.lstrip("-").isdigit() else None
    if part:
        number = Number(number.value + (-part if word[0] == "-" else part), following + 1)
    elif more := _and_a_fraction(words, number.end):
        number = Number(number.value + more.value, more.end)
    following = skip(words, number.end, "-")
    if word_at(words, following) == "dozen":
        return Number(12 * number.value, following + 1, scale=12)
    if word_at(words, following) == "hundred":
        number = Number(100 * number.value, following + 1, scale=100)
        rest = _small(words, skip(words, skip(words, skip(words, number.end, "-"), "and"), "-"))
        if rest and not in_digits and word_at(words, rest.end) != "hundred":
            number = Number(number.value + rest.value, rest.end, rest.is_ordinal)
    return _decimals(words, number)


def _scaled(words: Sequence[str], number: Number) -> Number:
    """A number times the scales that follow it, as in "two thousand million"."""
    scale, end = 1, number.end
    while True:
        at = skip(words, end, "-")
        if (size := scales().get(word_at(words, at).removesuffix("s"), 0)) <= scale:
            break
        scale, end = scale * size, at + 1
    if scale == 1 or number.is_ordinal:
        return number
    return Number(number.value * scale, end, scale=scale)


def _cardinal(words: Sequence[str], at: int) -> Number | None:
    group = _group(words, at)
    if group is None:
        return None
    number = _scaled(words, group)
    limit = number.scale
    while limit >= 1000 and words[at].isalpha():
        if more := _and_a_fraction(words, number.end):
            return Number(number.value + more.value * limit, more.end)
        start = skip(words, number.end, "and", ",", "-")
        if not _small(words, start) or not (group := _group(words, start)):
            break
        rest = _scaled(words, group)
        if rest.value >= limit or (words[number.end] == "," and rest.value < 100):
            break
        number, limit = Number(number.value + rest.value, rest.end, rest.is_ordinal), rest.scale
    return number


def read_number(words: Sequence[str], at: int) -> Number | None:
    """The longest number that starts at a place among some lower-cased words."""
    word = word_at(words, at)
    if match := _ORDINAL.fullmatch(word):
        return Number(Fraction(match[1]), at + 1, is_ordinal=True)
    size, is_ordinal = _word_value(word)
    if is_ordinal and size >= 100:  # "hundredth"
        return Number(Fraction(size), at + 1, is_ordinal=True)
    if word == "point" and word_at(words, at - 1) not in ("", *english.DETERMINERS):
        number = _decimals(words, Number(Fraction(0), at))
        is_free = not english.is_noun_or_adjective(words[at - 1]) and word_at(words, number.end)
        return number if number.end > at and is_free and words[number.end].isalpha() else None
    if part := _fraction(words, at):
        rest = skip(words, skip(words, part.end, "of", "-"), *_ONE)  # "a quarter of a million"
        if word_at(words, rest) == "dozen":
            return Number(12 * part.value, rest + 1)
        whole = _scaled(words, part._replace(end=rest))
        return whole if whole.scale > 1 else part
    return _cardinal(words, at)


def plural_scale(word: str) -> int:
    """The size that "tens", "dozens", "hundreds" and so on name; 0 for any other word."""
    sizes = {"ten": 10, "dozen": 12, "hundred": 100, **scales()}
    return sizes.get(word[:-1], 0) if word.endswith("s") else 0


@functools.lru_cache(maxsize=1 << 16)
def is_number_word(word: str) -> bool:
    """Whether a lower-cased word is a number, or a scale, by itself."""
    return read_number([word], 0) is not None
