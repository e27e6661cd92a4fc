"""A sentence as the readers of values see it, with a number cut from the letters that touch it.

>>> Pieces.of(tokenize("USD20 for 5km on the 3rd")).words
['usd', '20', 'for', '5', 'km', 'on', 'the', '3rd']
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ccg.english.numerals import Number, read_number, word_at
from ccg.english.tokenizer import tokenize
from ccg.result import Sentence

_PIECES = re.compile(
    r"(-?\d+(?!(?:st|nd|rd|th)$))([^\W\d]\w*)|([A-Z]{3}|Rs)(\d+)|(°)(\w)|(\d)(')(\d\d?)"
)


class Pieces(NamedTuple):
    """A sentence's tokens, with those such as "5km" cut in two.

    Attributes:
      words: The pieces in lower case.
      glued: For each piece, and for the end, whether no space stands before it.
      places: For each piece, and for the end, the token that starts there; None inside a token.
      memory: What has been read at each place. Many readers try the same number or date.
    """

    tokens: list[str]
    words: list[str]
    glued: list[bool]
    places: list[int | None]
    memory: dict[tuple[Callable, int], Any]

    @classmethod
    def of(cls, sentence: Sentence) -> "Pieces":
        found, last = cls([], [], [], [], {}), -1
        for place, (token, span) in enumerate(zip(sentence.tokens, sentence.offsets, strict=True)):
            match = None if token.isalpha() else _PIECES.fullmatch(token)
            for number, piece in enumerate(filter(None, match.groups()) if match else (token,)):
                found.tokens.append(piece)
                found.words.append(piece.lower())
                found.glued.append(number > 0 or span[0] == last)
                found.places.append(None if number else place)
            last = span[1]
        found.glued.append(False)
        found.places.append(len(sentence.tokens))
        return found

    @classmethod
    def of_tokens(cls, tokens: Sequence[str]) -> "Pieces":
        """The pieces of some tokens with a space between them."""
        return cls.of(tokenize(" ".join(tokens), tokenized=True))

    def until(self, end: int) -> "Pieces":
        """The pieces before a place, so that nothing can be read past it."""
        return self._replace(tokens=self.tokens[:end], words=self.words[:end], memory={})

    def word(self, at: int) -> str:
        return word_at(self.words, at)

    def number(self, at: int) -> Number | None:
        """The longest number that starts at a piece."""
        if (read_number, at) not in self.memory:
            self.memory[read_number, at] = read_number(self.words, at)
        return self.memory[read_number, at]

    def mention(self, pattern: re.Pattern[str]) -> bool:
        """Whether any word of the sentence matches."""
        return any(map(pattern.fullmatch, self.words))
