"""Units of measure and currencies, by their names and symbols in Unicode's CLDR, through Babel.

>>> read_unit(["km", "/", "h"], 0)
([Unit(kind='speed', name='kilometer-per-hour', country='')], 3)
>>> [unit.kind for unit in read_unit(["pounds"], 0)[0]]
['mass', 'monetary']
>>> read_currency_sign(["CA", "$", "20"], 0)
(Unit(kind='monetary', name='dollar', country='Canada'), 2)
"""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccg.english import morphology as english
from ccg.english.numerals import word_at

MONEY, TIME = "monetary", "temporal"
# CLDR's kinds of unit, under the names that AMR gives to their quantities.
_KINDS = {"length": "distance", "duration": TIME, "digital": "memory", "electric": "current"}
_KINDS |= {"consumption": "fuel-consumption", "concentr": "concentration"}
_SAME_KINDS = "acceleration area energy force frequency mass power pressure speed volume"
_KINDS |= {kind: kind for kind in _SAME_KINDS.split()}
_OTHER_KINDS = {"volt": "voltage", "ohm": "resistance", "sievert": "radiation"}
# After a number these are more often ordinary words, or labels, than units.
_NOT_UNITS = re.compile(
    r"""point|mil|bar|bit|item|part|mole|grain|drop|pinch|rod|chain|slug|gray|henry|night|quarter
    |karat|dram|light|atmosphere|siemens|per(?:cent|mille|myriad)|of-.*|.*\[.*|.*-of-.*""",
    re.VERBOSE,
)
_NOT_SYMBOLS = english.word_set("in pm c st rd dec fur pc au ac CD Cal A C F G H J N S t mc fw pt")
_NOT_CURRENCIES = english.word_set("mark real sol dram som gold AMD PHP ALL")
# Any other code, such as "CRC" or "SHP", is as likely the name of something else.
MAJOR_CODES = english.word_set("USD EUR GBP JPY CNY CHF CAD AUD NZD HKD SGD INR SEK NOK DKK BRL")
_PREFIXES = {"p": "pico", "n": "nano", "μ": "micro", "u": "micro", "m": "milli"}
_LONGEST = 5  # Words in the name of a unit.


class Unit(NamedTuple):
    """A unit as AMR names it, its kind of quantity, and the country of a currency that says it."""

    kind: str
    name: str
    country: str = ""


_SPOKEN = {  # What CLDR does not list.
    Unit("mass", "kilogram"): "kilo kilos kgs",
    Unit("mass", "pound"): "lbs",
    Unit("mass", "tonne"): "tonne tonnes",
    Unit("mass", "kilodalton"): "kDa kD",
    Unit("mass", "microgram"): "ug mcg",
    Unit("mass", "nanogram"): "ng",
    Unit("mass", "picogram"): "pg",
    Unit("distance", "micrometer"): "micron microns",
    Unit("volume", "liter"): "l",
    Unit("volume", "milliliter"): "ml",
    Unit("volume", "microliter"): "μl μL ul",
    Unit("speed", "kilometer-per-hour"): "kph kmh",
    Unit(TIME, "millennium"): "millennium millennia",
    Unit(TIME, "hour"): "h hrs",
    Unit(TIME, "minute"): "mins",
    Unit(TIME, "second"): "s secs",
    Unit(MONEY, "dollar"): "buck bucks",
    Unit(MONEY, "cent"): "cent cents ¢",
    Unit(MONEY, "penny"): "penny pence",
    Unit(MONEY, "pound"): "quid",
    **{Unit("concentration", f"{name}molar"): f"{p}M {name}molar" for p, name in _PREFIXES.items()},
}


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+|\S", name))


def _measures() -> Iterator[tuple[str, Unit]]:
    """Each spelling of each unit of measure, larger units before smaller ones of their kind."""
    from babel import Locale

    american, british = (Locale.parse(name)._data["unit_patterns"] for name in ("en", "en_GB"))
    for key, patterns in american.items():
        kind, singular = _KINDS.get(key.split("-")[0]), patterns.get("long", {}).get("one", "")
        name = singular.removeprefix("{0} ").lower().replace(" ", "-")
        if not kind or not re.fullmatch(r"[a-z-]+", name) or _NOT_UNITS.fullmatch(name):
            continue
        unit = Unit(_OTHER_KINDS.get(name, kind), name)
        for table in patterns, british.get(key, {}):
            for width in "long", "short":
                for pattern in table.get(width, {}).values():
                    spelling = pattern.removeprefix("{0}").strip()
                    if "{" not in spelling and spelling not in _NOT_SYMBOLS:
                        yield spelling, unit
                        yield spelling.replace(" per hour", " an hour"), unit
                        yield spelling.replace("²", "2").replace("³", "3"), unit


@functools.cache
def _currencies() -> tuple[dict[tuple[str, ...], Unit], list[tuple[str, Unit]]]:
    """The signs and codes that stand before an amount, and the names that stand after one."""
    from babel import Locale
    from babel.numbers import get_currency_name

    locale, signs, names = Locale("en"), dict[tuple[str, ...], Unit](), []
    for code, symbol in locale.currency_symbols.items():
        forms = [get_currency_name(code, count, locale) for count in (1, 2)]
        bare = Unit(MONEY, forms[0].split()[-1].lower())
        if code[0] == "X" or not bare.name.isalpha():
            continue
        own = bare._replace(country=locale.territories.get(code[:2], "") * (code != "EUR"))
        if code not in _NOT_CURRENCIES and not english.analyze(code.lower()).classes:
            signs[code,] = own if bare.name == "dollar" and code != "USD" else bare
            names.append((code, signs[code,]))
        if symbol != code:
            signs[_words(symbol)] = own if len(symbol) > 1 else bare
            names.append((symbol, signs[_words(symbol)]))
        names += [(form, own) for form in forms]
        if bare.name not in _NOT_CURRENCIES:
            names += [(form.split()[-1].lower(), bare) for form in forms]
    for sign, code in {"US$": "USD", "U.S.$": "USD", "C$": "CAD", "AU$": "AUD"}.items():
        signs[(sign[:-1], "$")] = Unit(MONEY, "dollar", locale.territories[code[:2]])
    signs |= {("Rs",): signs["₹",], ("Rs", "."): signs["₹",], ("₽",): Unit(MONEY, "ruble")}
    return signs, names


@functools.cache
def _spellings() -> dict[tuple[str, ...], list[Unit]]:
    """The units that each sequence of words can name. Only short symbols keep their capitals."""
    spoken = [(word, unit) for unit, words in _SPOKEN.items() for word in words.split()]
    found: dict[tuple[str, ...], list[Unit]] = {}
    for spelling, unit in [*_measures(), *_currencies()[1], *spoken]:
        own = found.setdefault(_words(spelling if len(spelling) < 4 else spelling.lower()), [])
        if all(other.kind != unit.kind for other in own):
            own.append(unit)
    return found


@functools.cache
def _ranks() -> dict[Unit, int]:
    units = dict.fromkeys(unit for found in _spellings().values() for unit in found)
    return {unit: rank for rank, unit in enumerate(units)}


def is_part_of(small: Unit, large: Unit) -> bool:
    """Whether an amount of one unit can add to an amount of another, as inches do to feet."""
    if small.kind == MONEY:
        return large.kind == MONEY and small.name in ("cent", "penny") and small != large
    return small.kind == large.kind and _ranks().get(small, 0) > _ranks().get(large, math.inf)


def _named_unit(tokens: Sequence[str], at: int) -> tuple[list[Unit], int] | None:
    for end in range(min(at + _LONGEST, len(tokens)), at, -1):
        written = tuple(tokens[at:end])
        lower = tuple(map(str.lower, written))
        units = _spellings().get(written)
        if units := units or (_spellings().get(lower) if len("".join(lower)) > 2 else None):
            return units, end
    return None


def read_unit(tokens: Sequence[str], at: int) -> tuple[list[Unit], int] | None:
    """The units that the tokens from `at` can name, and the place after them."""
    found = _named_unit(tokens, at)
    if found and word_at(tokens, found[1]) == "/" and (below := _named_unit(tokens, found[1] + 1)):
        (unit, *_), (divisor, *_) = found[0], below[0]
        kind = "speed" if (unit.kind, divisor.kind) == ("distance", TIME) else ""
        kind = "concentration" if {unit.kind, divisor.kind} <= {"mass", "volume"} else kind
        if kind:
            return [Unit(kind, f"{unit.name}-per-{divisor.name}")], below[1]
    return found


def read_currency_sign(tokens: Sequence[str], at: int) -> tuple[Unit, int] | None:
    """The currency whose sign or code starts at a token, and the place after it."""
    signs = _currencies()[0]
    for end in at + 2, at + 1:
        if end <= len(tokens) and (unit := signs.get(tuple(tokens[at:end]))):
            return unit, end
    return None


@functools.cache
def currency_sign_starts() -> frozenset[str]:
    """The tokens with which a currency's sign or code can start."""
    return frozenset(sign[0] for sign in _currencies()[0])
