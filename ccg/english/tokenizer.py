r"""Splits English text into words, with offsets. Text that is already split stays as it is.

>>> tokenize("They can’t pay $1,299.50 (Mr. Lee's well-known price).").tokens
('They', 'ca', "n't", 'pay', '$', '1,299.50', '(', 'Mr.', 'Lee', "'s", 'well', '-', 'known', 'price', ')', '.')
"""  # noqa: E501

import re
import unicodedata

from ccg.english.cleaning import clean
from ccg.result import Sentence

MAX_TOKENS = 250  # A longer sentence gets a `failed` result.

_IN_URL = r"""[^\s"<>()\\]"""
URL = rf"""
    (?: (?i:(?:https?|ftp)://|www\.)
      | (?:[A-Za-z\d-]{{1,63}}\.){{1,4}}(?:com|org|net|edu|gov|io|co\.uk|ac\.uk)\b(?![@-]) )
    (?: (?:{_IN_URL}|\({_IN_URL}*\))* (?:[\w/=]|\({_IN_URL}*\)) (?<!'s) )?
"""
EMAIL_ADDRESS = r"\w[\w.+'-]{0,63}@\w[\w.-]*\w"
_LETTER = r"[\w\u0300-\u036f]"  # With the combining accents of decomposed text.
_CLITIC = rf"(?i:n't|'(?:s|re|ve|ll|d|m))(?!{_LETTER})"
_SHORT = (
    "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Inc|Ltd|Corp|Co|Ave|Fig|Figs|vs|etc|al"
    "|Jan|Feb|Aug|Sep|Sept|Oct|Nov|Dec"
)
_TOKEN = re.compile(
    rf"""
    (?!(?i:cannot))[A-Za-z]++(?=\s)             # The common case first.
    | {EMAIL_ADDRESS} | {URL}
    | (?:[A-Z]{{1,3}}&[A-Z]{{1,3}}s?|[a-z]&[a-z])(?!\w)     # AT&T, R&D.
    | \d{{4}}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?Z?       # An ISO time stamp.
    | (?<![^\s($€£=<>~])-?\.\d+                 # .5
    | </?[a-z][a-z-]*(?:\ [a-z-]+="[^"<>]*")*>        # Markup.
    | (?:[A-Za-z]\.){{2,}} | (?:{_SHORT})\.(?!\s*$) | [A-HJ-Z]\.(?=\ [A-Z])
    | (?:(?<![^\s(\["=])-)?\d+(?:[.,:/]\d+)+ | (?<![^\s(\["=])-\d+ | \d{{4}}-\d\d-\d\d
    | {_CLITIC} | (?i:can(?=not\b))
    | (?:(?!{_CLITIC})(?:{_LETTER}|(?<=\w)'(?=\w)))+
    | \.{{2,}} | -{{2,}} | [:;]-[()]
    | [^\s\ufeff\u200b]
    """,
    re.VERBOSE,
)
_FIELD = re.compile(r"\S+")


def tokenize(text: str, *, tokenized: bool = False) -> Sentence:
    """The tokens of the text's clean form. Offsets refer to `text` as it was given.

    Args:
      text: One sentence.
      tokenized: Split at white space only.
    """
    cleaned = clean(text, characters_only=tokenized)
    matches = list((_FIELD if tokenized else _TOKEN).finditer(cleaned.text))
    tokens, offsets = [match[0] for match in matches], [match.span() for match in matches]
    if not isinstance(cleaned.starts, range):
        tokens, offsets = _as_given(tokens, [cleaned.span(*span) for span in offsets])
    if "<" in cleaned.text:  # No token holds a space, so that every format can carry it.
        tokens = [token.replace(" ", "_") for token in tokens]
    return Sentence(text, tuple(tokens), tuple(offsets))


def _as_given(
    tokens: list[str], offsets: list[tuple[int, int]]
) -> tuple[list[str], list[tuple[int, int]]]:
    """Joins tokens that come from one character, as "°" and "C" do from "℃"."""
    joined, spans = tokens[:1], offsets[:1]
    for token, (start, end) in zip(tokens[1:], offsets[1:], strict=True):
        if start < spans[-1][1]:
            token, start = joined.pop() + token, spans.pop()[0]
        joined.append(token)
        spans.append((start, end))
    return [unicodedata.normalize("NFC", token) for token in joined], spans
