"""Recognises web addresses, e-mail addresses and telephone numbers.

>>> from ccg.english.tokenizer import tokenize
>>> read_phone_number(Pieces.of(tokenize("1 (800) 555-0142")), 0)
('1-800-555-0142', 7)
"""

import re

from ccg.english import cues
from ccg.english.pieces import Pieces
from ccg.english.tokenizer import EMAIL_ADDRESS, URL

_URL, _EMAIL_ADDRESS = re.compile(URL, re.VERBOSE), re.compile(EMAIL_ADDRESS)
_PHONE = re.compile(r"(\+ ?)?(\d{1,4}[ .-]?)?(\( ?\d{1,5} ?\)[ -]?)?\d+([ ./-]\d+)*", re.ASCII)
_EMERGENCY = ("911", "999", "112")
_LONGEST = 16  # Pieces in a telephone number.


def is_url(token: str) -> bool:
    return not token.isalpha() and bool(_URL.fullmatch(token))


def is_email_address(token: str) -> bool:
    return "@" in token and bool(_EMAIL_ADDRESS.fullmatch(token))


def read_phone_number(pieces: Pieces, at: int) -> tuple[str, int] | None:
    """A telephone number with a hyphen between its groups of digits, and the piece after it.

    Digits that could be a large number or a range are one only in a sentence about calling.
    """
    text, found = "", None
    for end, word in enumerate(pieces.words[at : at + _LONGEST], start=at + 1):
        if word.strip("0123456789./+-()") or word == ".":
            break
        text += word if word == "-" or text[-1:] in "-" else f" {word}"
        if _PHONE.fullmatch(text):
            found = text, end
    if found is None:
        return None
    text, end = found
    groups = re.findall(r"\d+", text)
    sizes = [len(group) for group in groups]
    has_stray_number = sizes[1:] == [3, 3, 4] and sizes[0] > 3  # As a postal code may be.
    if text in _EMERGENCY:
        is_phone = bool(cues.CALL.fullmatch(pieces.word(at - 1)))
    elif text.count(".") == 1 or not 7 <= sum(sizes) <= 15 or has_stray_number:
        is_phone = False
    elif sum(sizes) > 8 and (text[0] in "+0" or sizes[-3:] == [3, 3, 4]):
        is_phone = True
    else:
        is_called = any(map(cues.CALL.fullmatch, pieces.words[max(at - 6, 0) : at]))
        is_phone = is_called or (sizes == [3, 4] and groups[1][0] == "0")
    return ("+" * (text[0] == "+") + "-".join(groups), end) if is_phone else None
