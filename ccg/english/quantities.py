"""Recognises numbers, dates and times of day in lower-cased tokens.

>>> read_number(["twenty", "-", "two", "years"], 0)
('22', 3, False)
>>> read_date(["dec.", "25", ",", "2019"], 0)
({'month': 12, 'day': 25, 'year': 2019}, 4)
>>> read_date(["5:30", "p.m."], 0)
({'time': '"17:30"'}, 2)
"""

import calendar
import decimal
import re
from collections.abc import Sequence


def _count(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * n for n, word in enumerate(words.split())}


_SMALL = _count(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen""",
    0,
) | _count("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _count(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth""",
    1,
) | _count("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_TIMES = {"once": 1, "twice": 2}
_MONTHS = _count(
    "january february march april may june july august september october november december", 1
)
_MONTHS |= {name[:3] + dot: n for name, n in _MONTHS.items() for dot in ("", ".")}
_MONTHS |= {"sept": 9, "sept.": 9}
_DIGITS = re.compile(r"-?(?:\d{1,3}(?:,\d{3}){1,7}|\d{1,24})(?:\.\d{1,24})?", re.ASCII)
_DIGIT_ORDINAL = re.compile(r"(\d{1,9})(?:st|nd|rd|th)", re.ASCII)
_DAY = re.compile(r"(\d\d?)(?:st|nd|rd|th)?", re.ASCII)
_YEAR = re.compile(r"1\d\d\d|20\d\d", re.ASCII)
_STAMP = re.compile(r"(1\d\d\d|20\d\d)-?(\d\d)-?(\d\d)", re.ASCII)
_CLOCK = re.compile(r"(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?(?:([ap])\.?m\.?|o'clock)", re.ASCII)
_MAX_NUMBER_TOKENS = 24
# Nouns that AMR writes inside a node of their own kind, such as a `mass-quantity`.
UNITS = {
    unit: kind
    for kind, units in enumerate(
        (
            "second minute hour day week month year decade century millennium",
            "dollar cent euro pound yen yuan franc rupee peso ruble penny",
            "meter metre kilometer kilometre centimeter millimeter mile yard foot inch km cm",
            "gram kilogram milligram ton tonne ounce kilo kg",
            "liter litre milliliter gallon barrel pint",
            "monday tuesday wednesday thursday friday saturday sunday morning afternoon evening "
            "night spring summer autumn winter",
        )
    )
    for unit in units.split()
}


def may_start(word: str) -> bool:
    """Whether a number or a date can start with this word."""
    tables = (_SMALL, _ORDINALS, _SCALES, _TIMES, _MONTHS)
    return word.lstrip("-")[:1].isdigit() or any(word in table for table in tables)


def read_number(words: Sequence[str], start: int) -> tuple[str, int, bool] | None:
    """The longest number at `start`: its digits, its length, and whether it is an ordinal."""
    first = words[start]
    if first in _TIMES:
        return str(_TIMES[first]), 1, False
    if match := _DIGIT_ORDINAL.fullmatch(first):
        return str(int(match[1])), 1, True
    total = group = decimal.Decimal(0)
    room, end, ordinal = 100, start, False  # A word that adds must be below `room`.
    with decimal.localcontext(prec=200):
        for at in range(start, min(len(words), start + _MAX_NUMBER_TOKENS)):
            word = words[at]
            value = _SMALL.get(word, _ORDINALS.get(word))
            scale = _SCALES.get(word.removesuffix("s") if at > start else word)
            if at == start and _DIGITS.fullmatch(word):
                group, room = decimal.Decimal(word.replace(",", "")), 0
            elif value is not None and value < room:
                group, room, ordinal = group + value, 10 if value >= 20 else 0, word in _ORDINALS
            elif scale is not None and (group or at == start):
                group, room = (group or decimal.Decimal(1)) * scale, 100
                if scale >= 1000:
                    total, group = total + group, decimal.Decimal(0)
            elif at == end > start and (word == "-" or (word in ("and", ",") and room == 100)):
                continue
            else:
                break
            end = at + 1
            if ordinal:
                break
        digits = f"{(total + group).normalize():f}"
    return (digits, end - start, ordinal) if end > start else None


def _read_time(words: Sequence[str], start: int) -> tuple[dict[str, int | str], int] | None:
    for length in (1, 2):
        first, *rest = words[start : start + length]
        if match := _CLOCK.fullmatch(" ".join([str(_SMALL.get(first, first)), *rest])):
            hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[1])
            return {"time": f'"{hour}:{match[2] or "00"}"'}, length
    return None


def read_date(words: Sequence[str], start: int) -> tuple[dict[str, int | str], int] | None:
    """The longest date at `start`: its year, month and day, or its time; and its length."""
    if time := _read_time(words, start):
        return time
    if stamp := _STAMP.fullmatch(words[start]):
        year, month, day = map(int, stamp.groups())
        if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]:
            return {"year": year, "month": month, "day": day}, 1
    fields: dict[str, int | str] = {}
    best = None
    for at in range(start, min(len(words), start + 5)):
        word, day_match = words[at], _DAY.fullmatch(words[at])
        if word in _MONTHS and "month" not in fields:
            fields["month"] = _MONTHS[word]
        elif day_match and "day" not in fields and 1 <= int(day_match[1]) <= 31:
            fields["day"] = int(day_match[1])
        elif _YEAR.fullmatch(word) and ("month" in fields or not fields):
            return {**fields, "year": int(word)}, at + 1 - start
        elif word in (",", "of") and fields:
            continue
        else:
            break
        if "month" in fields:
            best = dict(fields), at + 1 - start
    return best
