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
_TOKEN = re.compile(r"(?:(?<![wd])-(?=d))?[wd](?:[wdm]|(?<=d)\.(?=d))*|[cs]m*")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA")
# Turkish has an i with a dot and one without. Capitals do not keep them apart.
_DOTS = str.maketrans({"ı": "i", "\u0307": None, "\u00ad": None})


@functools.cache
def _kind(character: str) -> str:
    """The one character that stands for a character's kind in `_TOKEN`.

    It is a space, `d` for a digit, `w` for a letter, `m` for an accent, `c` or `s` for a character
    or symbol that is a token alone, `.` for what may be inside a number, `-`, or `p` for a mark.
    """
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc" or character in "\u200b\ufeff":
        return " "
    if character in ".,:/-":
        return "-" if character == "-" else "."
    if category[0] in "PS":
        return "p" if category[0] == "P" and character not in "%#&@*" else "s"
    if category[0] == "M":
        return "m"
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return "c"
    return "d" if category == "Nd" else "w"


@functools.lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """The word without its case, in one Unicode spelling."""
    return "".join(unicodedata.normalize("NFKC", word).casefold().translate(_DOTS).split()) or word


def tokenize(text: str, *, tokenized: bool = False) -> Sentence:
    """The folded tokens of a text, with their places in it.

    Chinese and Japanese have a token for each character. `tokenized` changes nothing, since a model
    only knows the tokens that this function made of its training sentences.
    """
    kinds = "".join(map(_kind, text))
    spans = [match.span() for match in _TOKEN.finditer(kinds)]
    return Sentence(text, tuple([fold(text[start:end]) for start, end in spans]), tuple(spans))
