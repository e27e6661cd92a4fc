r"""Rewrites pasted text in its clean form, and remembers where each character came from.

Word processors, PDFs and web pages leave ligatures, invisible marks, typographic dashes and
several kinds of quotation mark in a text. A parser should read none of that as a new word.

>>> clean("The o\ufb03ce didn´t re\u00adopen at \u22125.").text
"The office didn't reopen at -5."
>>> clean("o\ufb03ce hours").span(7, 12)  # "hours" starts earlier in the text as given.
(5, 10)
"""

import functools
import html
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

# Unicode's kinds of decomposition that change only a character's look. Superscripts and fractions
# are not among them: "10²" is not 102.
_LOOKS = ("<compat>", "<wide>", "<narrow>", "<font>", "<small>", "<square>")
_NEGATED = "do|does|did|is|are|was|were|has|have|had|could|would|should|must|need|ai"
_CHARACTERS = r"""
    (?P<accented>[^\W\d_](?:[\u0300-\u036f]|[\u1160-\u11ff])+)
    | (?P<apostrophe>(?<=[^\W\d_])[`´′](?=[^\W\d_]) | (?<=s)´)
    | (?P<foreign>[^\x00-\x7f]+?(?=[\x00-\x7f]|\Z|.[\u0300-\u036f\u1160-\u11ff]))
"""
_DIRT = re.compile(
    rf"""
    (?P<negation>(?<=[nN])(?:\ ['’´`]\ ?|['’´`]\ )(?=[tT]\b))
    | (?P<unmarked>(?<![\w@/.-])(?i:(?:{_NEGATED}|ca|(?<!is\ )(?<!as\ )(?<!her\ )wo)nt)(?![\w@/]))
    | (?P<quote>``|''|´´) | (?P<entity>&(?:[a-z]{{2,6}}|\#\d{{2,5}}|\#x[\dA-Fa-f]{{2,4}});)
    | {_CHARACTERS}
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRTY_CHARACTERS = re.compile(_CHARACTERS, re.VERBOSE | re.DOTALL)
# A quick test of ASCII text. It has one first character, which a search skips to.
_MAY_BE_DIRTY = re.compile(
    r"[`&'tT](?:(?<=[`&])|(?<=')[' ]|(?<=[nN] ')|\b(?i:(?<=[dost]nt)|(?<=(?:[rv]e|ai|ca)nt)))"
)
_MOJIBAKE = re.compile("[ÂÃÅâ][^\x00-\x7f]")  # How UTF-8 starts if it was read as Windows-1252.


class Cleaned(NamedTuple):
    """A clean text. Its nth character stands for `starts[n]` to `ends[n]` of the text as given."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where some characters of the clean text lie in the text as given."""
        return self.starts[start], self.ends[end - 1]


@functools.lru_cache(maxsize=1 << 12)
def _plain(character: str) -> str:
    """What a character that is not ASCII is written as: itself, others, or nothing."""
    from ftfy.fixes import uncurl_quotes

    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Cf" or name.startswith("VARIATION SELECTOR"):
        return ""
    if category == "Zs":
        return " "
    if category == "Pd" or name == "MINUS SIGN":
        return "--" if name in ("EM DASH", "HORIZONTAL BAR") else "-"
    if name in ("FRACTION SLASH", "DIVISION SLASH"):
        return "/"
    if name.endswith("DOUBLE ANGLE QUOTATION MARK"):
        return '"'
    if name == "ACUTE ACCENT":
        return "'"
    if unicodedata.decomposition(character).startswith(_LOOKS) and category not in ("No", "Sk"):
        return unicodedata.normalize("NFKC", character)
    return uncurl_quotes(unicodedata.normalize("NFC", character))


def _pieces(match: re.Match[str]) -> list[tuple[str, int]]:
    """A match's replacement in pieces, each with the number of characters that it replaces."""
    found, kind = match[0], match.lastgroup
    if kind == "unmarked":
        return [*((letter, 1) for letter in found[:-1]), ("'" + found[-1], 1)]
    if kind in ("negation", "apostrophe", "quote"):
        return [('"' if kind == "quote" else "'", len(found))]
    if kind == "foreign":
        if not _MOJIBAKE.match(found):
            return [(_plain(character), 1) for character in found]
        from ftfy import fix_encoding

        if (whole := fix_encoding(found)) == found:
            return [(_plain(character), 1) for character in found]
    else:
        whole = html.unescape(found) if kind == "entity" else unicodedata.normalize("NFC", found)
    return [("".join([c if c.isascii() else _plain(c) for c in whole]), len(found))]


def clean(text: str, *, characters_only: bool = False) -> Cleaned:
    """The text in composed Unicode, with plain letters, spaces, dashes and quotation marks.

    Args:
      text: Any text.
      characters_only: Leave alone what a treebank may have written on purpose: TeX's quotation
        marks, HTML entities and contractions that lack their apostrophe.
    """
    is_clean = text.isascii() and not _MAY_BE_DIRTY.search(text)
    matches = () if is_clean else (_DIRTY_CHARACTERS if characters_only else _DIRT).finditer(text)
    parts, starts, ends, at = list[str](), list[int](), list[int](), 0
    for match in matches:
        parts.append(text[at : match.start()])
        starts += range(at, match.start())
        ends += range(at + 1, match.start() + 1)
        at = match.start()
        for piece, length in _pieces(match):
            parts.append(piece)
            starts += [at] * len(piece)
            ends += [at + length] * len(piece)
            at += length
    if not parts:
        return Cleaned(text, range(len(text)), range(1, len(text) + 1))
    starts += range(at, len(text))
    ends += range(at + 1, len(text) + 1)
    return Cleaned("".join(parts) + text[at:], starts, ends)
