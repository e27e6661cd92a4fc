import datetime
import re
from fractions import Fraction

import penman
import pytest
from babel.dates import format_date, format_time
from babel.numbers import format_compact_decimal, format_currency, format_decimal
from babel.units import format_unit
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.amr.graph import to_tree
from ccg.amr.values.phrases import find_values
from ccg.amr.values.stand_ins import abridge
from ccg.english.numerals import read_number
from ccg.english.tokenizer import tokenize

quick = settings(derandomize=True, max_examples=60, deadline=None)
SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}


def in_words(number, british=False):
    for name, size in SCALES.items():
        if number >= size:
            count, rest = divmod(number, size)
            link = " and " if british and rest < 100 else " "
            ending = link + in_words(rest, british) if rest else ""
            return f"{in_words(count, british)} {name}{ending}"
    if number < 20:
        return SMALL.split()[number]
    return TENS.split()[number // 10 - 2] + (f"-{in_words(number % 10)}" if number % 10 else "")


def written(reading):
    if isinstance(reading, str):
        return reading
    return re.sub(r"\(\w+ / ", "(", penman.format(to_tree(reading)[0], indent=None))


def values(text):
    return [" | ".join(map(written, value.readings)) for value in find_values(tokenize(text))]


def amount(kind, number, unit):
    return f"({kind}-quantity :quant {number} :unit ({unit}))"


@quick
@given(st.integers(0, 10**14), st.booleans())
def test_a_number_comes_back_from_its_words_and_its_digits(number, british):
    for text in in_words(number, british), str(number), format_decimal(number, locale="en_IN"):
        words = tokenize(text).tokens
        assert read_number(words, 0)[:2] == (number, len(words))


@quick
@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from([100, 1000, 10**6]))
def test_a_range_keeps_its_two_ends(low, gap, scale):
    low, high = (low % 9 + 1, 10 + gap % 9) if scale == 100 else (low, low + gap)
    low, high = low * scale, high * scale
    for write in in_words, "{:,}".format:
        for shape in "between {} and {} people", "{} to {} people":
            text = shape.format(write(low), write(high))
            assert values(text) == [f"(between :op1 {low} :op2 {high})"], text


@quick
@given(
    st.integers(1, 999),
    st.sampled_from([1, 1000, 10**6, 10**9]),
    st.sampled_from([("USD", "dollar"), ("EUR", "euro"), ("GBP", "pound"), ("JPY", "yen")]),
)
def test_money_comes_back(count, scale, currency):
    number, (code, unit) = count * scale, currency
    sign = format_currency(0, code, "¤", locale="en", currency_digits=False)[0]
    short, long = (
        format_compact_decimal(number, format_type=kind, locale="en") for kind in ("short", "long")
    )
    for text in (
        format_currency(number, code, locale="en"),
        format_currency(number, code, locale="en", format_type="name").replace("US ", ""),
        *(sign + short, sign + long, f"{code} {long}", f"{number} {code}"),
        f"{in_words(number)} {unit}" + "s" * (unit != "yen"),
    ):
        (found,) = values(f"It cost {text}.")
        assert found.startswith(amount("monetary", number, unit)[:-2]), text


@quick
@given(
    st.decimals(-999, 999, places=2).filter(bool),
    st.sampled_from(["length-meter", "length-mile", "mass-kilogram", "volume-liter", "mass-ounce"]),
    st.sampled_from(["en_US", "en_GB"]),
)
def test_a_measure_comes_back(number, unit, locale):
    kind, name = unit.replace("length", "distance").split("-")
    for length in "long", "short":
        text = format_unit(number, unit, length, locale=locale).replace("-", "\u2212")
        assert values(f"It was {text} in all.") == [amount(kind, f"{number.normalize():f}", name)]


@quick
@given(st.dates(datetime.date(1000, 1, 1), datetime.date(2099, 12, 31)))
def test_a_date_comes_back(date):
    wanted = {f":year {date.year}", f":month {date.month}", f":day {date.day}"}
    for shape in (
        "MMMM d, y",
        "MMM d, y",
        "d MMMM y",
        "EEEE, MMMM d, y",
        "M/d/y",
        "y-MM-dd",
        "d-MMM-y",
    ):
        (found,) = values(f"It was on {format_date(date, shape, locale='en')}.")
        assert set(re.findall(r":\w+ \d+", found)) == wanted


@quick
@given(st.times())
def test_a_time_comes_back(time):
    for shape in "H:mm", "HH:mm", "h:mm a", "h:mma", "h.mm a":
        for text in (clock := format_time(time, shape, locale="en")), clock.lower():
            assert values(f"Come at {text}.") == [f'(date-entity :time "{time.hour}:{time:%M}")']


@quick
@given(st.integers(1, 9), st.sampled_from([(3, "third"), (5, "fifth"), (10, "tenth")]))
def test_a_fraction_comes_back(count, part):
    count, (size, name) = count % (part[0] - 1) + 1, part
    name += "s" * (count > 1)
    for text in f"{count}/{size}", f"{in_words(count)} {name}", f"{in_words(count)}-{name}":
        assert values(f"He ate {text} of it.") == [f'"{Fraction(count, size)}"']


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("between four and five thousand boys", "(between :op1 4000 :op2 5000)"),
        ("between one hundred and twenty and two hundred", "(between :op1 120 :op2 200)"),
        ("five hundred and one million", "501000000"),
        ("a billion and a half atoms", "1500000000"),
        ("a quarter of a million", "250000"),
        ("two dozen eggs", "24"),
        ("12\u202f000 men", "12000"),
        ("two or three hundred", "(or :op1 200 :op2 300)"),
        ("several hundred boys", "(several :op1 100)"),
        ("the twenty-first time", "(ordinal-entity :value 21)"),
        ("pages 320-325", "(value-interval :op1 320 :op2 325)"),
        ("Figure 3-4", '"3-4"'),
        ("They won 3-2.", "(score-entity :op1 3 :op2 2)"),
        ("1½ hours", amount("temporal", 1.5, "hour")),
        ("half a gallon", amount("volume", '"1/2"', "gallon")),
        ("-$5m", amount("monetary", -5000000, "dollar")),
        ("He weighs 180 pounds.", amount("mass", 180, "pound")),
        ("ten pounds", f"{amount('mass', 10, 'pound')} | {amount('monetary', 10, 'pound')}"),
        ("5m people", "5000000"),
        ("10 ng/ml", amount("concentration", 10, "nanogram-per-milliliter")),
        ("250°C", "(temperature-quantity :quant 250 :scale (celsius))"),
        ("Turn it 90 degrees.", amount("angle", 90, "degree")),
        ("more than 25 per cent", "(more-than :op1 (percentage-entity :value 25))"),
        ("30 years ago", f"(before :op1 (now) :quant {amount('temporal', 30, 'year')})"),
        ("Ann, 45, said", f"(age-01 :ARG2 {amount('temporal', 45, 'year')})"),
        (
            "5'10\"",
            f"(sum-of :op1 {amount('distance', 5, 'foot')} :op2 {amount('distance', 10, 'inch')})",
        ),
        ("tens of thousands of men", "(multiple :op1 10000)"),
        (
            "$3 a day",
            f"(rate-entity-91 :ARG1 {amount('monetary', 3, 'dollar')} "
            f":ARG2 {amount('temporal', 1, 'day')})",
        ),
        ("half past four", '(date-entity :time "4:30")'),
        ("at six in the evening", '(date-entity :time "18:00")'),
        ("AD 79", '(date-entity :year 79 :era "AD")'),
        ("nineteen eighty-four", "(date-entity :year 1984)"),
        ("the '60s", "(date-entity :decade 1960)"),
        ("summer 2011", "(date-entity :season (summer) :year 2011)"),
        ("1939-45", "(date-interval :op1 (date-entity :year 1939) :op2 (date-entity :year 1945))"),
        ("+44 20 7946 0958", '(phone-number-entity :value "+44-20-7946-0958")'),
    ],
)
def test_a_phrase_has_its_whole_graph(text, expected):
    assert values(text) == [expected]


def test_the_two_ends_of_a_change_share_their_unit_and_stay_apart():
    expected = [amount("monetary", number, "euro") for number in (3000000, 4000000)]
    assert values("Sales rose from 3 to 4 million euros.") == expected


@pytest.mark.parametrize(
    "text",
    [
        "One of them may march.",
        "May I have second thoughts?",
        "IL-6 and COVID-19 days",
        "SHP2 and ERK 1/2 in six CRC lines",
        "See Figure 2g and John 3:16.",
        "a third attempt on the 29th floor",
        "One day he stood on his own two feet.",
        "She holds two degrees.",
        "He was in his 60s on Good Friday.",
        "It is open 24/7 in 1080p.",
    ],
)
def test_what_only_looks_like_a_value(text):
    assert values(text) == []


PARTS = """1 12 1999 2000 0 00 3:30 5m 1/2 ½ ² ٣ 3rd two hundred million half quarter point a an of
and or to - , . / ( ) + $ USD % ° C degrees pounds foot old years ago age between from about May
Monday pm BC the on at in s past several minus 2012-02-30 third century o'clock UTC"""


@settings(quick, max_examples=400)
@given(st.lists(st.sampled_from(PARTS.split()), max_size=7), st.sampled_from([" ", ""]))
def test_the_stand_ins_of_any_text_cover_it_in_order(words, space):
    whole = tokenize(space.join(words))
    starts = getattr(shown := abridge(whole), "starts", range(len(whole.tokens) + 1))
    assert list(starts) == sorted(set(starts)) and starts[-1] == len(whole.tokens)
    assert len(starts) == len(shown.tokens) + 1
