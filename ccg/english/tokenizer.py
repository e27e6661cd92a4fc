r"""Splits English text into words, with offsets. Text that is already split stays as it is.

>>> tokenize("They can’t pay $1,299.50 (Mr. Lee's well-known price).").tokens
('They', 'ca', "n't", 'pay', '$', '1,299.50', '(', 'Mr.', 'Lee', "'s", 'well', '-', 'known', 'price', ')', '.')
"""  # noqa: E501

import re
import unicodedata

from ccg.result import Sentence

MAX_TOKENS = 250  # A longer sentence gets a `failed` result.

_QUOTES = str.maketrans("‘’ʼ“”„", "'''\"\"\"")
_LETTER = r"[\w\u0300-\u036f]"  # With the combining accents of decomposed text.
_CLITIC = rf"(?i:n't|'(?:s|re|ve|ll|d|m))(?!{_LETTER})"
_SHORT = (
    "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Inc|Ltd|Corp|Co|Ave|Fig|Figs|vs|etc|al"
    "|Jan|Feb|Aug|Sep|Sept|Oct|Nov|Dec"
)
_TOKEN = re.compile(
    rf"""
    (?!(?i:cannot))[A-Za-z]++(?=\s)             # The common case first.
    | (?:https?://|www\.)\S*[\w/]               # Web and mail addresses.
    | [\w.+-]{{1,64}}@\w[\w.-]*\w
    | </?[a-z]+(?:\ [a-z-]+="[^"<>]*")*>        # Markup.
    | (?:[A-Za-z]\.){{2,}} | (?:{_SHORT})\.(?!\s*$) | [A-HJ-Z]\.(?=\ [A-Z])
    | (?:(?<![^\s(])-)?\d+(?:[.,:/]\d+)+ | (?<![^\s(])-\d+ | \d{{4}}-\d\d-\d\d
    | {_CLITIC} | (?i:can(?=not\b))
    | (?:(?!{_CLITIC})(?:{_LETTER}|(?<=\w)'(?=\w)))+
    | \.{{2,}} | -{{2,}} | [:;]-[()]
    | [^\s\ufeff\u200b]
    """,
    re.VERBOSE,
)
_FIELD = re.compile(r"\S+")


def tokenize(text: str, *, tokenized: bool = False) -> Sentence:
    """The text's tokens, in composed Unicode with straight quotes. Offsets refer to `text`.

    Args:
      text: One sentence.
      tokenized: Split at white space only.
    """
    plain = text.isascii()
    matches = list(
        (_FIELD if tokenized else _TOKEN).finditer(text if plain else text.translate(_QUOTES))
    )
    tokens = [match[0] if plain else unicodedata.normalize("NFC", match[0]) for match in matches]
    if "<" in text:  # No token holds a space, so that every format can carry it.
        tokens = [token.replace(" ", "_") for token in tokens]
    return Sentence(text, tuple(tokens), tuple([match.span() for match in matches]))
