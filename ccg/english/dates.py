"""Reads dates and times of day, as the fields of AMR's `date-entity`.

>>> read_date(Pieces.of_tokens("Dec. 25 , 2019 at 5:30 p.m. EST".split()), 0)
({'month': 12, 'day': 25, 'year': 2019, 'time': '17:30', 'timezone': 'EST'}, 8)
>>> read_date(Pieces.of_tokens("the fifth century BC".split()), 1)
({'century': 5, 'era': 'BC'}, 4)
>>> read_date(Pieces.of_tokens("May I go".split()), 0) is None
True
"""

import calendar
import functools
import re

from ccg.english import cues
from ccg.english import morphology as english
from ccg.english.numerals import is_number_word, read_number, skip, word_at
from ccg.english.pieces import Pieces
from ccg.english.units import read_unit

Fields = dict[str, int | str]
Date = tuple[Fields, int]  # With the place after its last token.

YEAR = re.compile(r"1\d\d\d|20\d\d|2100", re.ASCII)
_CLOCK = re.compile(r"([01]?\d|2[0-4])([:.])([0-5]\d(?::[0-5]\d)?)", re.ASCII)
_ISO = re.compile(r"([12]\d{3})[-/.](\d\d?)[-/.](\d\d?)(?:t(\d\d)(:[\d:]+)(z)?)?", re.ASCII)
_STAMP = re.compile(r"(19\d\d|20\d\d)(\d\d)(\d\d)", re.ASCII)
_NUMERIC = re.compile(r"(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|(?<=/)\d\d)", re.ASCII)
_ZONE = re.compile(r"UTC|MSK|[A-Z]{1,3}T")
_ERAS = {"BC": "BC", "BCE": "BC", "AD": "AD", "CE": "AD"}
_SEASONS = ("spring", "summer", "autumn", "fall", "winter")
_PERIODS = ("morning", "afternoon", "evening", "night")
_MIDDLES = ("noon", "midday", "midnight")
_ALSO_WORDS = ("may", "march", "august", "mar", "dec", "sep", "jan")  # Months only with a capital.
_JOINING = {"weekday", "day", "time", "dayperiod"}  # Parts with one of these fields make one date.
_BEFORE_A_DAY = ("on", "by", "until", "till", "since", "before", "after")


@functools.cache
def _names() -> tuple[dict[str, int], dict[str, str]]:
    """The months' numbers and the weekdays' names, by their full and short names."""
    from babel.dates import get_day_names, get_month_names

    months, days = {"sept": 9}, {"tues": "tuesday", "thurs": "thursday"}
    for width in "wide", "abbreviated":
        months |= {name.lower(): n for n, name in get_month_names(width, locale="en").items()}
        for number, name in get_day_names(width, locale="en").items():
            days[name.lower()] = get_day_names("wide", locale="en")[number].lower()
    return months, days


@functools.lru_cache(maxsize=1 << 16)
def is_date_word(word: str) -> bool:
    """Whether a date can start with this lower-cased word, which is not a number."""
    word = word.replace(".", "")
    named = any(
        word in table for table in (*_names(), _SEASONS, _MIDDLES, ("ad", "quarter", "half"))
    )
    return named or (word.endswith("ties") and read_number([word[:-3] + "y"], 0) is not None)


def _is_valid(fields: Fields) -> bool:
    year, month, day = (int(fields.get(name, 4)) for name in ("year", "month", "day"))
    return 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year or 4, month)[1]


def read_month(word: str) -> Fields | None:
    """The month that a lower-cased word may name."""
    month = _names()[0].get(word.removesuffix("."))
    return {"month": month} if month else None


def read_stamp(word: str) -> Fields | None:
    """The date that eight digits may be, as "20120229" is."""
    if not (match := _STAMP.fullmatch(word)):
        return None
    fields: Fields = {"year": int(match[1]), "month": int(match[2]), "day": int(match[3])}
    return fields if _is_valid(fields) else None


class _Reader:
    """Each method reads one part of a date at a place, and gives None if it is not there."""

    def __init__(self, pieces: Pieces):
        self.pieces, self.word = pieces, pieces.word
        self.tokens, self.words = pieces.tokens, pieces.words

    def integer(self, at: int, low: int, high: int, ordinal: bool | None) -> tuple[int, int] | None:
        """A whole number within bounds, and its end. `ordinal` says whether it must be one."""
        number = self.pieces.number(at)
        if not number or number.value.denominator > 1 or not low <= number.value <= high:
            return None
        return (int(number.value), number.end) if ordinal in (None, number.is_ordinal) else None

    def counts_something(self, end: int) -> bool:
        """Whether the number before a place is an amount: a unit or a plural follows it."""
        word = self.word(end)
        is_plural = english.analyze(word).plural and "VERB" not in english.analyze(word).classes
        return word in ("%", "percent") or is_plural or read_unit(self.tokens, end) is not None

    def month(self, at: int) -> Date | None:
        word = self.word(at).removesuffix(".")
        if word not in _names()[0] or (word in _ALSO_WORDS and self.tokens[at].islower()):
            return None
        has_dot = len(word) < 5 and self.word(at + 1) == "." and self.word(at + 2)[:1].isdigit()
        return {"month": _names()[0][word]}, at + 1 + has_dot

    def era(self, at: int) -> Date | None:
        era = _ERAS.get(word_at(self.tokens, at).replace(".", ""))
        if era is None and list(self.tokens[at : at + 3]) in (["B", ".", "C"], ["A", ".", "D"]):
            return {"era": self.tokens[at] + self.tokens[at + 2]}, at + 3
        return ({"era": era}, at + 1) if era else None

    def year(self, at: int, *, is_sure: bool = False) -> Date | None:
        """A year with its era or in words, and if a year `is_sure` here, four digits too."""
        if (era := self.era(at)) and era[0]["era"] == "AD":
            number = self.integer(era[1], 1, 9999, False)
            return ({"year": number[0], "era": "AD"}, number[1]) if number else None
        if not (number := self.integer(at, 1, 10**6, False)):
            return None
        if era := self.era(number[1]):
            return {"year": number[0], **era[0]}, era[1]
        if self.word(at).isalpha() and 13 <= number[0] <= 20 and self.word(number[1]).isalpha():
            is_oh = self.word(number[1]) == "oh"  # "nineteen oh five"
            if rest := self.integer(number[1] + is_oh, *((1, 9) if is_oh else (10, 99)), False):
                return {"year": 100 * number[0] + rest[0]}, rest[1]
        return ({"year": number[0]}, at + 1) if is_sure and YEAR.fullmatch(self.word(at)) else None

    def with_year(self, fields: Fields, end: int) -> Date:
        year = self.year(at := skip(self.words, end, ",", "of", "-"), is_sure=True)
        if not year or (self.word(at - 1) == "," and "day" not in fields and self.is_amount(year)):
            return fields, end
        return fields | year[0], year[1]

    def is_amount(self, date: Date) -> bool:
        return self.counts_something(date[1])

    def numeric(self, at: int) -> Date | None:
        word, end = self.word(at), at + 1
        if self.word(at + 1) == self.word(at + 3) == "-":
            word, end = "".join(self.words[at : at + 5]), at + 5
        fields: Fields
        if match := _ISO.fullmatch(self.word(at)):
            fields, end = {"year": int(match[1]), "month": int(match[2])}, at + 1
            fields["day"] = int(match[3])
            fields |= {"time": f"{int(match[4])}{match[5]}"} if match[4] else {}
            fields |= {"timezone": "UTC"} if match[6] else {}
        elif match := _NUMERIC.fullmatch(word):
            month, day, year = int(match[1]), int(match[3]), int(match[4])
            if month > 12 or (match[2] == "." and day <= 12):
                month, day = day, month
            year += 0 if year > 99 else 2000 if year < 50 else 1900
            fields = {"month": month, "day": day, "year": year}
        elif self.word(at - 1) == "on" and re.fullmatch(r"\d\d?/\d\d?", word, re.ASCII):
            month, day = map(int, word.split("/"))
            fields = {"month": month, "day": day} if month < 13 else {"month": day, "day": month}
            if self.word(end) == "of" or self.counts_something(end):
                return None
        else:
            return None
        return (fields, end) if _is_valid(fields) else None

    def calendar_date(self, at: int) -> Date | None:
        """A month with its day or its year, or both."""
        if month := self.month(at):
            fields, end = month
            start = skip(self.words, end, "the")
            day = self.integer(start, 1, 31, True if start > end else None)
            if day and _is_valid(fields | {"day": day[0]}):
                dated = self.with_year(fields | {"day": day[0]}, day[1])
                in_words = self.word(start).isalpha() and not self.integer(start, 1, 31, True)
                is_amount = self.word(start).isdigit() and read_unit(self.tokens, day[1])
                if "year" in dated[0] or not (in_words or is_amount):
                    return dated
            dated = self.with_year(fields, end)
            is_named = word_at(self.tokens, end)[:1].isupper() or self.word(end) == "'s"
            is_sure = self.word(at - 1) in ("in", "since", "until", "during") and not is_named
            return dated if "year" in dated[0] or is_sure else None
        if day := self.integer(at, 1, 31, None):
            is_ordinal = self.integer(at, 1, 31, True) is not None
            month = self.month(skip(self.words, day[1], "of" if is_ordinal else "-"))
            if month and (is_ordinal or self.word(at).isdigit()):
                fields = {"day": day[0], **month[0]}
                return self.with_year(fields, month[1]) if _is_valid(fields) else None
        return None

    def lone_day(self, at: int) -> Date | None:
        """The day of "on the 29th", but not of "on the 29th floor"."""
        day, before = self.integer(at, 1, 31, True), self.word(at - 2)
        if not day or self.word(at - 1) != "the":
            return None
        is_sure = before in _BEFORE_A_DAY or before in _names()[1]
        if self.word(at).isalpha():
            is_sure = before == "on" and day[0] > 2
        following = self.word(day[1])
        goes_on = english.is_noun_or_adjective(following) or following in ("of", "-", "and", "or")
        return ({"day": day[0]}, day[1]) if is_sure and not goes_on else None

    def decade(self, at: int) -> Date | None:
        word, end = self.word(at), at + 2
        is_short = self.word(at - 1) in ("the", "'", "early", "late", "-")
        is_short &= english.POSSESSIVES.isdisjoint(self.words[max(at - 4, 0) : at])
        if word.endswith("ties") and (tens := read_number([word[:-3] + "y"], 0)):
            word, end = tens.text, at + 1
        elif self.word(at + 1) not in ("s", "'s"):
            return None
        if re.fullmatch(r"1\d00", word):
            return {"century": int(word[:2]) + 1}, end
        if YEAR.fullmatch(word) and word[-1] == "0":
            return {"decade": int(word)}, end
        is_decade = is_short and re.fullmatch(r"[2-9]0", word)
        return ({"decade": 1900 + int(word)}, end) if is_decade else None

    def period(self, at: int) -> Date | None:
        """A century, or a season or a quarter of some year."""
        fields: Fields
        number = self.integer(at, 1, 40, True)
        noun = skip(self.words, number[1], "-") if number else at
        if number and self.word(noun) == "century":
            era = self.era(noun + 1) or ({}, noun + 1)
            return {"century": number[0], **era[0]}, era[1]
        if number and number[0] < 5 and self.word(noun) == "quarter":
            fields = {"quarter": number[0]}
        elif re.fullmatch(r"q[1-4]", self.word(at)):
            fields, noun = {"quarter": int(self.word(at)[1])}, at
        elif self.word(at) in _SEASONS:
            fields = {"season": self.word(at)}
        else:
            return None
        dated = self.with_year(fields, noun + 1)
        return dated if "year" in dated[0] and not self.is_amount(dated) else None

    def clock(self, at: int) -> tuple[int, str, int, bool] | None:
        """An hour, its minutes, their end, and whether they can only be a time."""
        word = self.word(at)
        if match := _CLOCK.fullmatch(word):
            is_verse = at > 1 and self.tokens[at - 1].istitle()  # "John 3:16"
            is_verse &= not is_date_word(self.word(at - 1))
            is_sure = match[2] == ":" and not is_verse and not self.pieces.mention(cues.RATIO)
            return int(match[1]), match[3], at + 1, is_sure
        minutes = {"half": (30, at + 1), "quarter": (15, at + 1)}.get(word)
        if minutes := minutes or self.integer(at, 1, 29, False):
            link = self.word(minutes[1])
            is_linked = link == "past" or (link == "to" and word == "quarter")
            if is_linked and (hour := self.integer(minutes[1] + 1, 1, 12, False)):
                if link == "to":
                    return hour[0] - 1 or 12, "45", hour[1], True
                return hour[0], f"{minutes[0]:02}", hour[1], True
        if not (hour := self.integer(at, 1, 12, False)):
            return None
        start = skip(self.words, hour[1], "-", ":")
        goes_on = self.word(start).isalpha() if word.isalpha() else self.word(hour[1]) == ":"
        if goes_on and (minutes := self.integer(start, 10 * word.isalpha(), 59, False)):
            is_sure = self.word(at - 1) == "at" and not self.counts_something(minutes[1])
            return hour[0], f"{minutes[0]:02}", minutes[1], is_sure
        following = self.word(hour[1])
        is_last = not following or following in (".", "!", "?", "on", "tomorrow", "today", "sharp")
        is_sure = is_last and self.word(at - 1) == "at" and self.pieces.mention(cues.APPOINTMENT)
        return hour[0], "00", hour[1], is_sure

    def time(self, at: int) -> Date | None:
        if self.word(at) in _MIDDLES and self.word(at - 1) in ("at", *_BEFORE_A_DAY):
            return {"dayperiod": self.word(at)}, at + 1
        if not (clock := self.clock(at)):
            return None
        hour, minutes, end, is_sure = clock
        if self.word(end) in ("o'clock", "noon") or (hour, self.word(end)) == (12, "midnight"):
            hour -= 12 * (self.word(end) == "midnight")
            end, is_sure = end + 1, True
        half = self.word(end).replace(".", "")
        rest = self.words[end : end + 3]
        if half in ("am", "pm") and self.tokens[end] != "pM":  # That is a concentration.
            end, is_sure = end + 1, True
        elif rest in (["a", ".", "m"], ["p", ".", "m"]):
            half, end, is_sure = rest[0] + "m", end + 3, True
        elif not is_sure and self.word(at - 1) not in ("at", "until", "by", "around", "about"):
            half = ""
        elif rest[:2] == ["in", "the"] and self.word(end + 2) in _PERIODS:
            half, end, is_sure = "am" if rest[2] == "morning" else "pm", end + 3, True
        elif rest[:2] == ["at", "night"]:
            half, end, is_sure = "pm" if 5 < hour < 12 else "am", end + 2, True
        if half in ("am", "pm") and hour <= 12:
            hour = hour % 12 + 12 * (half == "pm")
        fields: Fields = {"time": f"{hour}:{minutes}"}
        zone = word_at(self.tokens, end)
        if _ZONE.fullmatch(zone) and zone.lower() not in english.FUNCTION_WORDS:
            is_sure |= len(zone) > 2 and self.word(at - 1) == "at"
            offset = "".join(self.words[end + 1 : end + 3])
            has_offset = zone in ("UTC", "GMT") and re.fullmatch(r"[+-]\d[\d:]*", offset)
            fields["timezone"], end = (zone + offset, end + 3) if has_offset else (zone, end + 1)
        return (fields, end) if is_sure else None

    def weekday(self, at: int) -> Date | None:
        word = self.word(at)
        if word not in _names()[1]:
            return None
        fields: Fields = {"weekday": _names()[1][word]}
        if not word.endswith("day"):  # "Sat" and "Sun" are days only before a date.
            end = skip(self.words, at + 1, ".")
            is_day = self.tokens[at].istitle() and self.calendar_date(skip(self.words, end, ","))
            return (fields, end) if is_day else None
        if self.word(at + 1) in _PERIODS:
            return fields | {"dayperiod": self.word(at + 1)}, at + 2
        near = [word_at(self.tokens, n) for n in (at - 1, at + 1)]  # "Good Friday", "Sunday Times"
        is_name = any(
            t.istitle() and english.is_noun_or_adjective(t.lower()) and not is_date_word(t.lower())
            for t in (near[1:] if at < 2 else near)
        )
        return None if is_name else (fields, at + 1)

    def part(self, at: int) -> Date | None:
        word = self.word(at)
        if word.isalpha() and not is_number_word(word) and not is_date_word(word):
            return None
        readers = self.weekday, self.numeric, self.calendar_date, self.time, self.decade
        for read in (*readers, self.period, self.year, self.lone_day):
            if found := read(at):
                return found
        return None


def read_date(pieces: Pieces, at: int) -> Date | None:
    """The longest phrase at a piece that can only be a date or a time. "1984" alone is not one."""
    if (read_date, at) not in pieces.memory:
        pieces.memory[read_date, at] = _read_date(pieces, at)
    return pieces.memory[read_date, at]


def _read_date(pieces: Pieces, at: int) -> Date | None:
    reader = _Reader(pieces)
    if not (found := reader.part(at)):
        return None
    fields, end = found
    while fields.keys() & _JOINING:
        start = skip(
            pieces.words, skip(pieces.words, skip(pieces.words, end, ","), "at", "on", "@"), "the"
        )
        more = reader.part(start)
        if not more or more[0].keys() & fields.keys() or not more[0].keys() & _JOINING:
            break
        fields, end = fields | more[0], more[1]
    return fields, end
