"""Splits a sentence of any language into tokens, without its case and punctuation.

>>> tokenize("¿Cuántos ríos hay en St. Louis?").tokens
('cuántos', 'ríos', 'hay', 'en', 'st', 'louis')
>>> tokenize("哪些河流").tokens
('哪', '些', '河', '流')
"""

import functools
import re
import unicodedata

from ccg.result import Sentence

# A text is matched through the kind of each of its characters: see `_kind`.
_TOKEN = re.compile(r"(?:(?<![wd])-(?=d))?[wd](?:[wd]|(?<=d)\.(?=d))*|[cs]")
_SPACED = re.compile(r"-(?=d)\S*[wdcs]|[wdcs](?:\S*[wdcs])?")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA")
# Turkish has an i with a dot and one without. Capitals do not keep them apart.
_DOTS = str.maketrans({"ı": "i", "\u0307": None, "\u00ad": None})


@functools.cache
def _kind(character: str) -> str:
    """A space, a digit `d`, a letter `w`, a character `c` or a symbol `s` that is a token alone,
    a mark `.` that may be inside a number, a hyphen, or other punctuation `p`."""
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc" or character in "\u200b\ufeff":
        return " "
    if character in ".,:/-":
        return "-" if character == "-" else "."
    if category[0] in "PS":
        return "p" if category[0] == "P" and character not in "%#&@*" else "s"
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return "c"
    return "d" if category == "Nd" else "w"


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The word without its case, in one Unicode spelling."""
    return "".join(unicodedata.normalize("NFKC", word).casefold().translate(_DOTS).split()) or word


def tokenize(text: str, *, tokenized: bool = False) -> Sentence:
    """The folded tokens of a text, with their places in it.

    Chinese and Japanese have a token for each character. With `tokenized`, only white space
    separates tokens, and only the punctuation at their ends is left out.
    """
    kinds = "".join(map(_kind, text))
    spans = [match.span() for match in (_SPACED if tokenized else _TOKEN).finditer(kinds)]
    return Sentence(text, tuple([fold(text[start:end]) for start, end in spans]), tuple(spans))
