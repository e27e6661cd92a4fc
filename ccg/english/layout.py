r"""Reads a document's layout: its list marks, and which line breaks no sentence runs over.

A line break ends a heading, a list item or a chat message. In a hard-wrapped paragraph it is only
a space. `read_layout` tells the two apart, and `ccg.english.sentences` then reads the punctuation.

>>> for line in read_layout(["Terms\n1. The Tenant pays the\nLandlord.\n"]):
...     print(line.opens, line.mark, line.text[line.indent :].strip())
True None Terms
True 1 The Tenant pays the
False None Landlord.
"""

import collections
import dataclasses
import enum
import re
from collections.abc import Iterable, Iterator, Sequence

MAX_CHARACTERS = 4000  # A longer line is read in parts, and a longer sentence is cut.
_MAX_WRAP = 135  # Nobody wraps text at a greater width than this.
_MAX_ITEM = 45  # A longer line that is followed by a small letter was wrapped.
_MAX_HELD = 6  # How many lines may wait for a sign that they are one wrapped paragraph.


def word_set(words: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(words.split())


# Words that have a capital letter only at the start of a sentence, or in a title.
STARTERS = word_set("""
    A After All Also Although An And Another Any Are As At Because Before Both But By Can Could
    Did Do Does During Each Even Every Everyone For From Had Has Have He Her Here His How However
    If In Instead Is It Its Later Let Many Maybe Meanwhile Most My Neither No Nobody None Not
    Nothing Now On Once Only Our Please See She Should Since So Some Such Thank Thanks That The
    Their Then There Therefore These They This Those Though Thus To Today Unless Was We Were What
    When Where Which While Who Why With Would Yes Yet You Your
""")
# Words that call for more words, so that a line that ends in one goes on.
_DANGLING = word_set("""
    a an the my your our their its of to for from with by at into onto as than and or but nor
    between among against during via per including because although if whether whose is are was
    were & + = Mr Mrs Ms Dr Prof
""")
# Words that usually call for more, but also end phrases such as "log in".
_PARTICLES = word_set("in on about over under after before near through since that when his her")

_LINE_END = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_MARGIN = re.compile(r"[\s\ufeff]*+(?:>(?=[\s>A-Za-z]|$)\s*+)*+")  # With the marks of quoted mail.
_RULE = re.compile(r"(?:[-=*_~–—─] ?){3,}+|\|?(?: ?:?-{2,}+:? ?\|)++(?: ?:?-{2,}+:?)?")
_HEADING = re.compile(r"#{1,6}\s+")
_BULLET = re.compile(
    r"(?:[-*+–—·](?:\s+|$)|[•◦‣⁃∙▪▫■□●○◆►▸➢➤✓✔☐☑\uf0a7\uf0b7]\s*|o\t\s*)(?:\[[ xX]\]\s+)?"
)
_LABEL = r"\d{1,3}(?:\.\d{1,2}){0,5}|[A-Za-z]|[ivx]{2,5}|[IVX]{2,5}"
NUMBER = re.compile(
    rf"""
    (?: \((?P<bracketed>{_LABEL})\) | \[(?P<note>\d{{1,3}})\] | (?P<closed>{_LABEL})\.?\)
      | (?P<dotted>{_LABEL})\.
      | (?P<clause>\d{{1,2}}(?:\.\d{{1,2}}){{1,5}})  # Not the amount in "2.5 GB" or "1.5 Million".
        (?=\s+(?![MB]illion)[*"“(]*(?:[A-Z][a-z]|[A-Z]{{4}}|A\ ))
    )\s+(?=\S)
    """,
    re.VERBOSE,
)
_ROMAN = [tens + ones for tens in ("", "x", "xx") for ones in (
    "", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"
)]  # fmt: skip
_TIME = r"(?:\d[\d/.-]{4,9},?[ T])?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp]\.?[Mm]\.?)?"
_NAME = r"[\w@][\w.'’@-]{0,30}(?: [A-Z0-9(][\w.'’()-]{0,30}){0,3}"
_MESSAGE = re.compile(
    rf"""[\[(]{_TIME}[\])] | {_TIME}[\s|–-]+(?:<|(?-x:{_NAME}):\s) | <[\w-]{{1,30}}>\s
    | (?-x:{_NAME}),?\s+(?:[\[(]{_TIME}[\])]|{_TIME}:\s) | \d{{4}}-\d\d-\d\d[\ T]\d\d:\d\d
    """,
    re.VERBOSE,
)
_SPEAKER = re.compile(rf"\**{_NAME}\**:\**\s")  # Also a mail header, such as "Subject: ".
_ALONE = re.compile(r"\|.*\||\*\*[^*]+\*\*:?|\[[^\]]+\]: \S+|!\[[^\]]*\]\(\S+\)")
_GREETING = re.compile(
    r"(?:Dear|Hi|Hello|Hey|Good \w+|Thanks|Thank you|Many thanks|Cheers|Sincerely|Yours|Best"
    r"|(?:[A-Z]\w+ )?[Rr]egards|Love)\b[^,]{0,30},"
)
_ADDRESSEE = re.compile(r"[A-Z]\w+,")
_AUTHOR = re.compile(r"[A-Z]\w+(?:,? (?:and |& )?[A-Z]\.| et al| \(\d{4}| wrote| said)")
_REFERENCE = re.compile(r"(?:\b(?:No|Sec|Fig)\.|clauses?|paragraphs?|[Ss]ections?|§)$")
_STOP = re.compile(r"""[.!?…]["'”’)\]*_]*(?:\s+[^\sa-z\d]|\s*$)""")
_FINAL_STOP = re.compile(r"""[.!?…]["'”’)\]*_]*$""")
_WORD = re.compile(r"[^\W\d_]+")


@dataclasses.dataclass(slots=True)
class Line:
    """A line of a document, or a part of a very long one."""

    text: str  # As given, with its line ending.
    whole: bool  # Whether it reaches the end of its line.
    indent: int = 0  # How many characters at its start are white space and marks.
    mark: str | None = None  # The number or letter of the list item that it starts.
    opens: bool = False  # No sentence runs into it from the line before.
    closes: bool = False  # No sentence runs out of it into the next line.
    code: bool = False  # It is in a fenced block of code, so its punctuation ends no sentence.


class _Break(enum.Enum):
    HARD = enum.auto()  # It ends a sentence.
    SOFT = enum.auto()  # It is a space.
    DOUBTFUL = enum.auto()  # It is a space if the next lines turn out to be prose.


def cut_at_space(text: str, start: int) -> int:
    """Where to cut the text from `start` on, so that it has at most `MAX_CHARACTERS`."""
    end = start + MAX_CHARACTERS
    return text.rfind(" ", start + MAX_CHARACTERS // 2, end) + 1 or end


def _lines(pieces: Iterable[str]) -> Iterator[Line]:
    """The same lines, however the text was cut into pieces."""
    text = ""
    for piece in pieces:
        text, start = text + piece, 0
        while start < len(text):
            ending = _LINE_END.search(text, start, start + MAX_CHARACTERS + 2)
            whole = ending is not None and ending.start() <= start + MAX_CHARACTERS
            if ending and whole:
                end = ending.end()
                if end == len(text) and ending[0] == "\r":  # Its "\n" may be in the next piece.
                    break
            elif len(text) > start + MAX_CHARACTERS:
                end = cut_at_space(text, start)
            else:
                break
            yield Line(text[start:end], whole)
            start = end
        text = text[start:]
    if text:
        yield Line(text, whole=True)


def label_of(number: re.Match[str]) -> str:
    """The number or letter in a match of `NUMBER`, without its punctuation."""
    return number[number.lastgroup or 0]


def continues_list(label: str, earlier: Sequence[str]) -> bool:
    """Whether a label is the first of a list, or comes next after one of the earlier ones."""
    head, dot, last = label.rpartition(".")
    if last in ("1", "a", "A", "i", "I"):
        return True
    if last.isdigit():
        return f"{head}{dot}{int(last) - 1}" in earlier
    if len(last) == 1 and chr(ord(last) - 1) in earlier:
        return True
    before = _ROMAN[_ROMAN.index(last.lower()) - 1] if last.lower() in _ROMAN else ""
    return (before.upper() if last.isupper() else before) in earlier


def _is_title(text: str) -> bool:
    return not any(len(word) > 4 and word.islower() for word in text.split()) and (
        sum(word[0].islower() for word in text.split()) * 3 <= text.count(" ") + 1
    )


class _Reader:
    """Classifies each line in turn, from what it remembers of the lines before."""

    def __init__(self) -> None:
        self.previous = ""  # The last line without its marks, or "" if nothing can continue it.
        self.length = 0  # The last line's length.
        self.width = 0  # The length of the latest lines that were surely wrapped.
        self.wrapped = False  # Whether the current paragraph has such a line.
        self.quotes = 0  # How many ">" the last line had.
        self.spoken = False  # Whether the current paragraph began with a speaker.
        self.listed = False  # Whether it began with a mark.
        self.in_code = False
        self.labels: collections.deque[str] = collections.deque(maxlen=30)

    def read(self, line: Line) -> _Break:
        """Fills in what the line says of itself, and judges the break before it."""
        text = line.text.rstrip()
        margin = _MARGIN.match(text)
        assert margin
        line.indent, quotes = margin.end(), margin[0].count(">")
        body = text[line.indent :]
        fence = body.startswith("```") and "`" not in body.lstrip("`") and body.count(" ") < 2
        self.in_code ^= fence
        if not body or _RULE.fullmatch(body):
            line.indent, line.closes = len(line.text), True
        elif fence or self.in_code or _ALONE.fullmatch(body):
            line.closes, line.code = True, fence or self.in_code
        kind = _Break.HARD
        if not line.closes:
            if self.previous and quotes == self.quotes and not _MESSAGE.match(body):
                kind = self._judge(body, len(text), indented=text[0].isspace())
            if self._read_marks(line, text, kind):
                kind = _Break.HARD
            body = text[line.indent :]
        if kind is _Break.HARD:
            self.wrapped, self.listed = False, line.indent > margin.end()
            self.spoken = bool(_SPEAKER.match(body) or _MESSAGE.match(body))
        elif kind is _Break.SOFT and not _FINAL_STOP.search(self.previous[-8:]):
            self.width = max(self.width, self.length) if self.wrapped else self.length
            self.wrapped = True
        self.previous, self.length, self.quotes = "" if line.closes else body, len(text), quotes
        return kind

    def _judge(self, body: str, length: int, *, indented: bool) -> _Break:
        """The kind of break between the last line and this one, whose marks are not yet read."""
        previous = self.previous
        first, last = body.split(None, 1)[0], previous.rsplit(None, 1)[-1]
        stopped = _FINAL_STOP.search(last)
        # A line is full if the next word would not have fitted on it.
        width = self.width
        if not self.wrapped:
            width = width if _MAX_ITEM < width < length <= _MAX_WRAP else length
        full = 0.8 * width < self.length + 1 + len(first) and self.length <= _MAX_WRAP
        small = first[0].islower()
        spoken = self.spoken and not (small and self.length > 60 and previous[0].isupper())
        if _SPEAKER.match(body) and (spoken or stopped or not (full or small)):
            return _Break.HARD
        if stopped:  # The punctuation decides, unless the line was left short.
            short = self.wrapped and not full and not small
            return _Break.HARD if short else _Break.SOFT
        last = last.lower() if last.isupper() and len(last) > 2 else last
        dangles = last in _DANGLING or last[-1] in ",;-–—([“\xad"
        if first.lstrip("\"'“‘([*_`")[:1].islower() and "://" not in first:
            joined = dangles or indented or self.wrapped or last in _PARTICLES or first in _DANGLING
            # Short lines with no punctuation may be a list or a chat, written in small letters.
            return _Break.SOFT if joined or self.length > _MAX_ITEM else _Break.DOUBTFUL
        if not self.wrapped and (_GREETING.fullmatch(previous) or _ADDRESSEE.fullmatch(previous)):
            return _Break.HARD
        if dangles:
            return _Break.SOFT
        if _GREETING.fullmatch(body):
            return _Break.HARD
        word = _WORD.match(first)
        if not full or (word and word[0] in STARTERS and not first.endswith(".")):
            return _Break.SOFT if full and self.wrapped and last in _PARTICLES else _Break.HARD
        if self.wrapped or _STOP.search(previous):
            return _Break.SOFT
        if last[-1] == ":" or (_is_title(previous) and last not in _PARTICLES):
            return _Break.HARD
        return _Break.DOUBTFUL

    def _read_marks(self, line: Line, text: str, kind: _Break) -> bool:
        """Moves the line's indent past its heading mark, bullet and numbers, if it has any."""
        start = line.indent
        if heading := _HEADING.match(text, start):
            line.indent, line.closes = heading.end(), True
        elif bullet := _BULLET.match(text, start):
            dash = text[start] in "-–—" and text[bullet.end() : bullet.end() + 1].islower()
            if dash and self.wrapped and not self.listed and self._is_mid_sentence(kind):
                return False
            line.indent = bullet.end()
        for _ in range(2):  # As in "4. (a) The Tenant pays."
            number = NUMBER.match(text, line.indent)
            if not number or not self._is_mark(number, kind if line.indent == start else None):
                break
            line.indent, line.mark = number.end(), label_of(number)
            self.labels.append(line.mark)
        return line.indent > start

    def _is_mid_sentence(self, kind: _Break | None) -> bool:
        return (
            kind in (_Break.SOFT, _Break.DOUBTFUL)
            and not self.previous.endswith((":", ";", "; and", "; or", ", and", ", or"))
            and not _FINAL_STOP.search(self.previous[-8:])
        )

    def _is_mark(self, number: re.Match[str], kind: _Break | None) -> bool:
        """Tells a list's number from an initial, and from a number that was wrapped."""
        label, rest = label_of(number), number.string[number.end() :]
        expected = continues_list(label, self.labels)
        if number["dotted"] and label.isalpha() and len(label) == 1:
            word = _WORD.match(rest)
            if rest[1:2] == "." or _AUTHOR.match(rest):
                return False
            if not (expected or (word and word[0] in STARTERS)):
                return False
        if kind and _REFERENCE.search(self.previous[-12:]):  # As in "clause / (c) below".
            if kind is _Break.SOFT and not (self.listed and expected and rest[0].isupper()):
                return False
            if rest.startswith(("above", "below", "of ")):
                return False
        if not self._is_mid_sentence(kind):
            return True
        if number["bracketed"] or number["closed"] or label[-1] not in "1AI":
            return expected or (not self.wrapped and kind is _Break.DOUBTFUL)
        return self.previous.rsplit(None, 1)[-1] not in _DANGLING and not self.wrapped


def read_layout(pieces: Iterable[str]) -> Iterator[Line]:
    """Every line of a text that comes in pieces, lazily, with what the layout says about it."""
    reader, whole = _Reader(), True
    held: list[Line] = []  # Lines after doubtful breaks. They are hard breaks unless prose follows.
    for line in _lines(pieces):
        if whole:
            kind = reader.read(line)
        else:
            kind, reader.previous = _Break.SOFT, line.text.strip()
        whole, line.opens = line.whole, kind is not _Break.SOFT
        held.append(line)
        if kind is _Break.SOFT or (kind is _Break.DOUBTFUL and _STOP.search(line.text)):
            for waiting in held:
                waiting.opens = False
        elif kind is _Break.DOUBTFUL and len(held) < _MAX_HELD:
            continue
        yield from held
        held.clear()
    yield from held
