"""Reads a stretch of time between two dates. Each end borrows what only the other one says.

>>> from ccg.english.tokenizer import tokenize
>>> read_date_interval(Pieces.of(tokenize("March 8-9, 2012")), 0)
({'month': 3, 'day': 8, 'year': 2012}, {'month': 3, 'day': 9, 'year': 2012}, 6)
"""

from ccg.english import cues
from ccg.english import morphology as english
from ccg.english.amounts import read_amounts
from ccg.english.dates import YEAR, Date, Fields, read_date, read_month
from ccg.english.pieces import Pieces


def is_link(word: str, opener: str = "") -> bool:
    """Whether a word joins the two ends of a range that began with `opener`."""
    own = {"between": ("and",), "from": ("until", "till")}.get(opener, ())
    return word in ("-", "to", "through") or word in own


def _end_point(pieces: Pieces, at: int) -> Date | None:
    """A date, which in a range may be a bare year or month."""
    word = pieces.word(at)
    if date := read_date(pieces, at):
        return date
    if YEAR.fullmatch(word):
        return {"year": int(word)}, at + 1
    month = read_month(word) if word and pieces.tokens[at] != word else None
    return (month, at + 1) if month else None


def _are_years(pieces: Pieces, low: int, high: int, end: int) -> bool:
    """Whether two numbers that could be years do not count something, as "1000 to 2000 men" do."""
    amounts = read_amounts(pieces, end - 1)
    counts = low % 100 == high % 100 == 0 and english.is_plural(pieces.word(end))
    has_unit = amounts and amounts[0].unit and pieces.word(end) != "year"
    return low < high and not counts and not has_unit


def _ends(pieces: Pieces, start: int, link: int, first: Date | None) -> tuple[Date | None, ...]:
    tokens, last = pieces.tokens, _end_point(pieces, link + 1)
    if last and (first is None or (first[0].keys() == {"year"} and "era" in last[0])):
        other = pieces.number(link + 1)  # "8-9 March", "9 to 11 am"
        rest = tokens[other.end : last[1]] if other else []
        first = read_date(Pieces.of_tokens([*tokens[start:link], *rest]), 0) if rest else None
    elif first and last is None and "day" in first[0]:  # "March 8-9"
        month = next((token for token in tokens[start:link] if read_month(token.lower())), "")
        found = read_date(Pieces.of_tokens([month, *tokens[link + 1 :]]), 0) if month else None
        last = found and (found[0], link + found[1])
    elif first and last is None and first[0].keys() == {"year"} and tokens[link] == "-":
        year = tokens[start][:2] + pieces.word(link + 1)  # "1939-45"
        last = ({"year": int(year)}, link + 2) if YEAR.fullmatch(year) else None
    if (
        first
        and last
        and "time" in first[0]
        and "time" in last[0]
        and tokens[link - 1][-1] not in "mM."
    ):
        hour, minutes = str(first[0]["time"]).split(":", 1)  # "9 to 5 pm", "5:00-6:30 pm"
        is_written_in_full = int(hour) > 12 and pieces.word(link - 1).startswith(hour)
        latest = int(str(last[0]["time"]).split(":")[0])
        if not is_written_in_full and "pm" in "".join(pieces.words[link : last[1]]).replace(
            ".", ""
        ):
            own = int(hour) % 12
            first = first[0] | {"time": f"{own + 12 * (own + 12 <= latest)}:{minutes}"}, link
    return first, last


def read_date_interval(pieces: Pieces, at: int) -> tuple[Fields, Fields, int] | None:
    """The two ends of the interval at a piece, and the piece after it."""
    opener = pieces.word(at) if pieces.word(at) in ("between", "from") else ""
    start = at + bool(opener)
    first = _end_point(pieces, start)
    number = None if first else pieces.number(start)
    link = first[1] if first else number.end if number else start
    if link == start or not is_link(pieces.word(link), opener):
        return None
    first, last = _ends(pieces, start, link, first)
    if not first or not last or not first[0].keys() & last[0].keys():
        return None
    (low, _), (high, end) = first, last
    if pieces.word(link) == "to" and opener != "between":
        before = pieces.words[max(at - 4, 0) : at]  # "moved from Monday to Friday"
        if any(map(cues.CHANGE.fullmatch, before)) and "year" not in high:
            return None
    are_bare = low.keys() == high.keys() == {"year"}
    if are_bare and not _are_years(pieces, int(low["year"]), int(high["year"]), end):
        return None
    shared = ("timezone", "era") if "year" in low or "time" in low else ("year", "era")
    return low | {name: high[name] for name in shared if name in high.keys() - low}, high, end
