"""Reads an amount: a number with its sign, its scale and its unit or currency, if it has them.

>>> from ccg.english.tokenizer import tokenize
>>> (amount,) = read_amounts(Pieces.of(tokenize("It sold for $3bn.")), 3)
>>> amount.number.text, amount.unit.name
('3000000000', 'dollar')
>>> [(a.number.text, a.unit and a.unit.name) for a in read_amounts(Pieces.of(tokenize("5m")), 0)]
[('5', 'meter'), ('5000000', None)]
"""

import re
from typing import NamedTuple

from ccg.english import cues
from ccg.english import morphology as english
from ccg.english.numerals import ONE, Number, read_number, skip, word_at
from ccg.english.pieces import Pieces
from ccg.english.units import MAJOR_CODES, MONEY, Unit, read_currency_sign, read_unit

PERCENT, ANGLE = Unit("percentage", "percent"), Unit("angle", "degree")
TEMPERATURE = Unit("temperature", "degree")  # Any other of its kind is named for its scale.
_ONLY_GLUED = {"p": Unit(MONEY, "penny"), "in": Unit("distance", "inch")}
_SCALES = {"c": "celsius", "centigrade": "celsius", "f": "fahrenheit", "k": "kelvin"}
_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "mln": 6, "mil": 6, "b": 9, "bn": 9, "bln": 9}
_SHORT_SCALES |= {"t": 12, "tn": 12, "trn": 12, "mm": 6}


class Amount(NamedTuple):
    """A number of some unit, or of none, which ends before the piece `end`."""

    number: Number
    unit: Unit | None
    end: int


def _number(pieces: Pieces, at: int) -> Number | None:
    """A number whose thousands may be set apart by spaces, where one of them starts with 0."""
    end = at + 1
    while re.fullmatch(r"\d{3}", pieces.word(end), re.ASCII) and end - at < 6:
        end += 1
    is_spaced = any(word[0] == "0" for word in pieces.words[at + 1 : end])
    if is_spaced and (number := read_number([",".join(pieces.words[at:end])], 0)):
        return number._replace(end=end)
    return pieces.number(at)


def _with_short_scale(pieces: Pieces, number: Number) -> Number | None:
    power = _SHORT_SCALES.get(pieces.word(number.end))
    if power is None or not pieces.word(number.end - 1)[-1:].isdigit():
        return None
    return Number(number.value * 10**power, number.end + 1, scale=10**power)


def _degrees(pieces: Pieces, number: Number, at: int) -> list[Amount]:
    """A temperature or an angle."""
    end = skip(pieces.words, at, "°", "º", "degree", "degrees", "deg")
    word = pieces.word(end)
    scale = (
        _SCALES.get(word, word) if len(word) > 1 or word_at(pieces.tokens, end).isupper() else ""
    )
    is_seat = 0 < number.value <= 12 or cues.LABEL.fullmatch(pieces.word(at - 2))  # "Figure 2C"
    is_named = len(word) > 1 or end > at or (word != "k" and not is_seat and number.value < 500)
    if scale in _SCALES.values() and is_named:
        return [Amount(number, Unit(TEMPERATURE.kind, scale), end + 1)]
    if end == at or (
        pieces.word(at)[0] == "d" and 0 < number.value < 7 and pieces.mention(cues.STUDY)
    ):
        return []
    if pieces.words[end : end + 2] == ["below", "zero"]:
        return [Amount(number._replace(value=-number.value), TEMPERATURE, end + 2)]
    is_angle = pieces.mention(cues.ANGLE) and not pieces.mention(cues.HEAT)
    return [Amount(number, ANGLE if is_angle else TEMPERATURE, end)]


def _likely_units(pieces: Pieces, number: Number, units: list[Unit], end: int) -> list[Unit]:
    """Those of a word's units that its sentence leaves possible."""
    name, following = units[0].name, pieces.word(end)
    if len(units) > 1 and name == "pound":
        weighs = pieces.mention(cues.WEIGHT) or (following == "of" and number.scale == 1)
        costs = pieces.mention(cues.PRICE) or number.scale > 1000
        if (following == "of" and weighs) or weighs != costs:
            return [unit for unit in units if (unit.kind == "mass") == weighs]
    if name in ("cup", "stone", "knot", "barrel"):
        is_unit = following == "of" or number.value > 9 or pieces.mention(cues.WEIGHT)
    elif pieces.word(end - 1) == "second":  # "two second chances"
        is_unit = number.value == 1 or not pieces.word(end - 2).isalpha()
    elif name == "foot":  # "on his own two feet"
        is_unit = number.value > 2 or pieces.word(end - 3) not in ("own", *english.POSSESSIVES)
    else:
        is_unit = name != "won" or (number.value >= 100 and following not in english.DETERMINERS)
    return units if is_unit else []


def _is_symbol(token: str, number: Number) -> bool:
    """Whether a currency's code is more likely part of something else, as in "SHP2"."""
    return len(token) == 3 and token.isupper() and token not in MAJOR_CODES and number.value < 50


def _measured(pieces: Pieces, number: Number) -> list[Amount]:
    """The number with each unit that may follow it."""
    words = pieces.words
    at = skip(words, number.end, "-")
    if at > number.end and not pieces.glued[at] and not word_at(pieces.tokens, at).islower():
        return []  # The dash of "2000 - Year of change".
    if number.is_fraction:  # "half a mile", "a quarter of an hour"
        at = skip(words, skip(words, skip(words, at, "of"), "a", "an"), "-")
        if at > number.end and words[at - 1] == "of":
            return []
    if pieces.word(at) in ("%", "percent", "pct"):
        return [Amount(number, PERCENT, at + 1)]
    if words[at : at + 2] == ["per", "cent"]:
        return [Amount(number, PERCENT, at + 2)]
    if pieces.word(at) == "'" and pieces.glued[at] and pieces.places[at] is None:  # 5'10"
        return [Amount(number, Unit("distance", "foot"), at + 1)]
    if degrees := _degrees(pieces, number, at):
        return degrees
    if pieces.glued[at] and (unit := _ONLY_GLUED.get(word_at(pieces.tokens, at))):
        return [Amount(number, unit, at + 1)] if number.value < 100 else []  # Not "1080p".
    if not (found := read_unit(pieces.tokens, at)):
        return []
    units, end = found
    if units[0].kind == MONEY and _is_symbol(pieces.tokens[at], number):
        return []
    if words[number.end - 1].isalpha() and end == at + 1 and words[at] in ("s", "m", "g", "h", "l"):
        return []  # A letter is a unit only after digits.
    if pieces.word(at) == "s" and pieces.glued[at] and number.value % 10 == 0:
        return []  # "in his 30s"
    if words[end : end + 3] == ["and", "a", "half"] and number.value.denominator == 1:
        number, end = number._replace(value=(2 * number.value + 1) / 2), end + 3
    return [Amount(number, unit, end) for unit in _likely_units(pieces, number, units, end)]


def _unsigned(pieces: Pieces, at: int) -> list[Amount]:
    if sign := read_currency_sign(pieces.tokens, at):
        unit, start = sign
        is_negative = pieces.word(start) == "-"
        number = _number(pieces, start + is_negative)
        if number is None or number.is_ordinal:
            return []
        number = _with_short_scale(pieces, number) or number
        if _is_symbol(pieces.tokens[at], number):
            return []
        end = number.end
        again = read_unit(pieces.tokens, end)  # "$5 million dollars", "$20 CAD"
        for other in again[0] if again else ():
            if other.kind == MONEY and other.name == unit.name and pieces.word(end) != "$":
                unit, end = other if other.country else unit, again[1]  # type: ignore[index]
        return [Amount(number._replace(value=-number.value) if is_negative else number, unit, end)]
    number = _number(pieces, at)
    if number is None or number.is_ordinal:
        return [Amount(number, None, number.end)] if number else []
    found = _measured(pieces, number)
    scaled = _with_short_scale(pieces, number)
    if scaled is None or pieces.word(number.end) in ("mm", "t"):
        return found or [Amount(number, None, number.end)]
    following, is_sure = pieces.word(scaled.end), len(pieces.word(number.end)) > 1
    if measured := _measured(pieces, scaled):  # "5m euros"
        return measured
    if is_sure or english.is_plural(following):
        return [Amount(scaled, None, scaled.end)]
    if (
        pieces.tokens[number.end] == "m"
        and following not in cues.EXTENTS
        and pieces.glued[number.end]
    ):
        return [*found, Amount(scaled, None, scaled.end)]
    if pieces.tokens[number.end] == "k":
        return [Amount(scaled, None, scaled.end)]
    return found or [Amount(number, None, number.end)]


def read_amounts(pieces: Pieces, at: int) -> list[Amount]:
    """The readings of the amount that starts at a piece. They all end at the same place."""
    word, before = pieces.word(at), pieces.word(at - 1)
    is_mark = (
        word in ("-", "+") and pieces.glued[at + 1] and (not pieces.glued[at] or before == "(")
    )
    is_word = word in ("minus", "negative") and not pieces.number(at - 1)
    if is_word or (is_mark and not before[-1:].isdigit()):
        sign, found = 1 if word == "+" else -1, _unsigned(pieces, at + 1)
        if is_word and found and not found[0].unit and english.is_plural(pieces.word(found[0].end)):
            return []  # "It came minus two parts."
        return [a._replace(number=a.number._replace(value=sign * a.number.value)) for a in found]
    return _unsigned(pieces, at)


def read_one_unit(pieces: Pieces, at: int) -> list[Amount]:
    """The amount of "an hour" or "a mile"."""
    if pieces.word(at) not in ("a", "an") or len(pieces.word(at + 1)) < 3:
        return []
    found = _measured(pieces, ONE._replace(end=at + 1))
    return [a for a in found if a.unit and a.unit.name != "degree"]


def shared(first: Amount, last: Amount) -> Amount:
    """An amount with the scale and unit that a later one says for both: "3 to 4 million euros"."""
    number, scale = first.number, last.number.scale
    if number.scale < scale and 0 < number.value * scale < last.number.value:
        number = number._replace(value=number.value * scale, is_fraction=False)
    is_vague = first.unit == TEMPERATURE and last.unit and last.unit.kind == TEMPERATURE.kind
    return Amount(number, last.unit if is_vague else first.unit or last.unit, first.end)
