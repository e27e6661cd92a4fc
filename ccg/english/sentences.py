r"""Splits a document into sentences, and says where each one is.

`ccg.english.layout` first finds the headings, list items and paragraphs. Within each, the
`sentencex` segmenter judges the full stops. The rules here add what it lacks: more abbreviations,
sentences inside quotations, ellipses, emoticons and missing spaces.

>>> for sentence in segment('# Terms\n1. Dr. Lee said "Go." We\nwent to St. Louis.\n'):
...     print(sentence)
Segment(text='Terms', span=(2, 7), mark=None)
Segment(text='Dr. Lee said "Go."', span=(11, 29), mark='1')
Segment(text='We\nwent to St. Louis.', span=(30, 51), mark=None)
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sentencex

from ccg.english.layout import (
    MAX_CHARACTERS,
    NUMBER,
    STARTERS,
    Line,
    continues_list,
    cut_at_space,
    label_of,
    read_layout,
    word_set,
)

# Abbreviations that stand before what they belong to, and so end no sentence.
_PREFIXES = word_set("Mr Mrs Ms Mx Messrs Prof e.g E.g eg i.e I.e ie cf Cf viz vs v")
# Abbreviations that end a sentence only before a word such as "The", and not before a name.
_BEFORE_NAMES = word_set("""
    Adm Amb Assoc Asst Atty Brig Capt Cdr Cmdr Col Cpl Det Dr Drs Fr Ft Gen Gov Hon Insp Lt Maj
    Mme Mlle Msgr Mt Pres Pvt Rep Reps Rev Rt Sen Sens Sgt St Ste Supt Dept Univ Natl Intl Fed Civ
    Crim Proc Cir Ct Supp Stat Reg App Ch Fig Sec Eq Vol Ex incl excl esp approx feat
""")
# Abbreviations that end no sentence before a small letter or a number, in any case of letters.
_ABBREVIATIONS = word_set("""
    abbr acct addr adj admin al approx appt apr apt assn assoc attn aug ave avg bldg blvd bros ca
    cf ch chap co corp cu dec def dept dia doz ed eds encl eq eqn eqs esp esq est etc excl ext feb
    fig figs fl fri ft gal govt hr hrs ibid inc incl intl jan jr jul jun lb lbs ltd max mfg mgr mi
    min mins misc mo mon mos nos nov oct op orig oz para pkg pop pp pt qt qty ref refs resp sec
    secs sect sep sept sp spp sq sr st tbsp tel temp thu thur thurs tsp tue tues vol vols wk yd yr
    yrs ect
""")
# Ordinary words that are abbreviations before a number, as in "No. 4" and "Art. 12".
_BEFORE_NUMBERS = word_set("no art mar tab ex cl pg rm sched ver rev exh sat sun wed")
# Words after which one capital letter is a label or the pronoun, and not an initial.
_LETTERED = word_set("""
    plan vitamin option exhibit appendix annex schedule section part type grade class group figure
    table phase level series hepatitis war point
""")
_BEFORE_I = word_set("am did do was than and have can will would")
_TIME_WORDS = word_set("""
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May June
    July August September October November December Jan Feb Aug Sept Oct Nov Dec Eastern Central
    Mountain Pacific
""")
_REPORTING = re.compile(
    r"(?:[A-Z][\w.]* ){1,3}(?:asked|said|cried|shouted|replied|yelled|whispered|exclaimed)[.,]"
)

_SMILEY = r"(?:[:;=]-?[()DPp]+|<3|[\u2600-\u27bf\U0001f300-\U0001faff][\ufe0f\u200d]?)"
_STOP = re.compile(
    rf"""
    (?=[.!?…。！？:;])
    (?: (?P<stop>[.!?…。！？]++(?:\ [.!?]++(?![^\s"'”’)])){{0,8}}+)
        (?P<closers>(?:["'”’»)\]*_」』]|\ [”»)](?!\S))*+)
        (?:\[\d{{1,3}}(?:[,–-]\ ?\d{{1,3}})*\]|\[[a-z\ ]{{1,20}}\](?!\()|[¹²³⁰⁴-⁹])*+   # Footnotes.
        (?:\ *+{_SMILEY}++(?!\w))*+
      | (?<=\s)(?P<smiley>[:;]-?[()DP]++)(?!\S)
      | (?P<colon>:)(?=\s++1[.)]\s++[A-Z])
    )
    """,
    re.VERBOSE,
)
_NEXT = re.compile(r"""(\s*+)(["'“‘«(\[*_`¿¡]*+)(\w{0,30})""")
_OPEN_BRACKET = re.compile(r"""\s(?:\((?![\s:;])[^()]*|\[[^\[\]]*|`[^`]+)$""")
_PLAIN_WORDS = re.compile(r"""["'“‘(]?[A-Za-z'’-]*[a-z]["”’)]?""")
_DOTTED = re.compile(r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]{1,2}")
_SPACE = re.compile(r"[^\S ]")
_TEXT = re.compile(r"[^\s\ufeff]")
_CONTEXT = 120  # How many characters before a stop bear on it.


class Segment(NamedTuple):
    """A sentence of a document."""

    text: str  # Exactly the characters of its span, with any line breaks.
    span: tuple[int, int]
    mark: str | None  # The number or letter of the list item that it starts, for AMR's `:li`.


def _segmenter_splits(word: str, following: str) -> bool:
    """Whether `sentencex` ends a sentence at a full stop between two words."""
    return len(sentencex.segment("en", f"and {word}. {following} then")) > 1


def _full_stop_ends(before: str, following: str) -> bool:
    """Whether a full stop ends the sentence `before`, given the next word and its first marks."""
    chunk = before.rpartition(" ")[2][-30:]
    last = re.match(r"\w+(?:[.'’&]\w+)*", chunk[::-1])
    if not last:
        return True
    word, first = last[0][::-1], following[:1]
    if word in _PREFIXES:
        return False
    if word.isdigit() or word[-1].isdigit():
        return True
    dotted = _DOTTED.fullmatch(word) is not None
    initial = len(word) == 1
    known = dotted or initial or word in _BEFORE_NAMES or word.lower() in _ABBREVIATIONS
    if first.isdigit():
        return not (known or word.lower() in _BEFORE_NUMBERS) and _segmenter_splits(word, following)
    if not first.isupper():
        return not known and _segmenter_splits(word, following)
    if following in STARTERS:
        return chunk != before or not known
    if word.lower() in ("a.m", "p.m"):
        is_zone = following.isupper() and len(following) > 1
        return not (is_zone or following in _TIME_WORDS or before.count(" ") < 3)
    if following == "I":
        return word not in _BEFORE_NAMES
    if word in _BEFORE_NAMES or (known and following in _TIME_WORDS):
        return False
    if initial:
        previous = before.split()[-2:][0].lower()
        if chunk[-2:-1] == "°" or (word in "CFK" and previous.isdigit()):
            return True
        return previous in _LETTERED or word.islower() or (word == "I" and previous in _BEFORE_I)
    if dotted and word.isupper():
        return word == "D.C"
    if word in ("Inc", "Corp", "Co", "Ltd") and following in ("Ltd", "Inc", "Chief", "CEO"):
        return False
    if word.islower() or word == "No" or (word.isupper() and not known):
        return True  # The segmenter takes some of these, such as "OK", for abbreviations.
    return _segmenter_splits(word, following)


def _ends_sentence(before: str, stop: re.Match[str], gap: str, opener: str, word: str) -> bool:
    """Whether a sentence ends at a stop.

    Args:
      before: The end of the sentence up to the stop.
      stop: A match of `_STOP`.
      gap: The white space after it.
      opener: The quotation marks and brackets after the gap.
      word: The next word, or "" if something else comes next.
    """
    marks, closers = stop["stop"], stop["closers"]
    after = stop.string[stop.end() + len(gap) : stop.end() + len(gap) + 60]
    if not marks:
        return bool(stop["colon"] or word[:1].isupper())
    if marks[-1] in "。！？":
        return True
    if not gap:  # As in "Is it late?We should go.", but not in an address or in code.
        return (
            not opener
            and _PLAIN_WORDS.fullmatch(before.rpartition(" ")[2]) is not None
            and (word in STARTERS or word == "I" or (marks[-1] in "?!" and word.istitle()))
            and re.match(r"\w+(?:[\s,'’]|[.!?]+(?!\S)|$)", after) is not None
            and (marks != "." or _full_stop_ends(before, word))
            and not marks.endswith("..")
        )
    if after[:1] in (",", ";", ":") or not any(map(str.isalnum, before)):
        return False
    if _OPEN_BRACKET.search(before + closers):
        return False
    small = word[:1].islower() and word[1:] == word[1:].lower()
    if closers and (small or after[:1] in "-–—") and (marks != "." or before[:1].isupper()):
        return False
    if marks == ".":
        if closers:
            return word in STARTERS or not _OPEN_BRACKET.search(before) or word[:1].isupper()
        if opener[:1] in ("(", "[") and word not in STARTERS:
            word = "then"  # As in "Acme Inc. (ACME)".
        elif after[len(opener) + 1 : len(opener) + 2] == "." and word in ("A", "I"):
            word = "B"  # An initial, and not the article or the pronoun.
        return _full_stop_ends(before, word)
    if marks[-1] in ".…" and marks[0] in ".…":
        return word[:1].isupper() and (word != "I" or len(marks) != 3)
    if closers and _REPORTING.match(after):
        return False
    if closers and _OPEN_BRACKET.search(before) and word not in STARTERS:
        return word[:1].isupper()
    return not before.endswith(("Yahoo", "Jeopardy")) or word in STARTERS


class _Splitter:
    """Holds the text that has been read but is not yet part of a finished sentence."""

    def __init__(self) -> None:
        self.text = ""
        self.plain = ""  # The same characters, with spaces for marks and line breaks.
        self.offset = 0  # Where `text` starts in the document.
        self.start = 0  # Where the unfinished sentence starts in `text`.
        self.scanned = 0  # The stops before this place in `text` have been judged.
        self.mark: str | None = None  # The unfinished sentence's list mark.
        self.last_mark = ""

    def read(self, line: Line) -> Iterator[Segment]:
        """The sentences that one more line completes."""
        if line.opens:
            yield from self.finish(len(self.text))
            self.mark = line.mark
        self.text = self.text[self.start :] + line.text
        self.plain = (
            self.plain[self.start :] + " " * line.indent + _SPACE.sub(" ", line.text[line.indent :])
        )
        self.offset, self.scanned = self.offset + self.start, max(self.scanned - self.start, 0)
        self.start = 0
        self._skip_marks(numbers=False)
        if not line.code:
            yield from self._scan(line.whole)
        while len(self.text) - self.start > MAX_CHARACTERS:
            yield from self.finish(cut_at_space(self.plain, self.start))
        if line.closes and line.whole:
            yield from self.finish(len(self.text))

    def _scan(self, at_line_end: bool) -> Iterator[Segment]:
        plain = self.plain
        for stop in _STOP.finditer(plain, self.scanned):
            if stop.start() < self.start:
                continue
            before = plain[max(self.start, stop.start() - _CONTEXT) : stop.start()]
            following = _NEXT.match(plain, stop.end())
            assert following
            if following.end(1) < len(plain):
                ends = _ends_sentence(before, stop, *following.groups())
            elif at_line_end and all(
                _ends_sentence(before, stop, " ", "", word) for word in ("then", "Smith", "4")
            ):
                ends = True  # Whatever comes next, so there is no need to wait for it.
            else:
                self.scanned = stop.start()
                return
            if ends:
                yield from self.finish(stop.end())
        self.scanned = len(plain)

    def finish(self, end: int) -> Iterator[Segment]:
        """Ends the unfinished sentence, and gives it unless it is empty."""
        start, mark = self.start, self.mark
        length = len(self.plain[start:end].rstrip())
        self.start, self.mark, self.last_mark = end, None, mark or self.last_mark
        self._skip_marks(numbers=True)
        if length:
            span = (self.offset + start, self.offset + start + length)
            yield Segment(self.text[start : start + length], span, mark)

    def _skip_marks(self, *, numbers: bool) -> None:
        """Moves the start past white space, and past the number of an item within a line."""
        text = _TEXT.search(self.plain, self.start)
        self.start = text.start() if text else len(self.plain)
        number = NUMBER.match(self.plain, self.start) if numbers else None
        if not number or (number["dotted"] or "0").isalpha() or number["note"]:
            return
        if continues_list(label_of(number), [self.last_mark]):
            self.start, self.mark = number.end(), label_of(number)


def segment(document: str | Iterable[str]) -> Iterator[Segment]:
    """Each sentence of a document, as soon as enough text has been read to know its end.

    Only white space and the marks of lists, headings and rules lie between the sentences. Text
    with no sentence end is cut at a space every `MAX_CHARACTERS` or so.

    Args:
      document: A string, or its pieces in order, such as lines with their line endings. Spans
        count the characters of the pieces, and do not depend on where the pieces were cut.
    """
    splitter = _Splitter()
    for line in read_layout([document] if isinstance(document, str) else document):
        yield from splitter.read(line)
    yield from splitter.finish(len(splitter.text))
