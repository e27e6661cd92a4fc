"""What a parser is given: a text, with its id and whatever the caller already knows of it."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ccg.errors import CcgError
from ccg.result import Sentence

MAX_CHARACTERS = 100_000  # A longer sentence fails without being tokenized.


@dataclasses.dataclass(frozen=True)
class Input:
    """A text to parse, which may stand wherever a string does.

    Attributes:
      text: A sentence, or with `split=True` a document.
      id: A string or a number, which every result of this text carries.
      names: For AMR, the known names, each as `(start, end)` or `(start, end, type)` in characters.
      supertags: For syntax, the category that a token must have, by the token's index from 0.
      brackets: For syntax, the spans `(start, end)` of tokens that must be constituents.
    """

    text: str
    id: Any = None
    names: Sequence[tuple] = ()
    supertags: Mapping[int, str] | None = None
    brackets: Sequence[tuple[int, int]] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise CcgError(f"an Input's text must be a string, and not {self.text!r:.60}")

    def tokenize(self, tokenized: bool = False) -> Sentence:
        """The text as one sentence. With `tokenized`, it is split at white space only."""
        from ccg.english.tokenizer import tokenize  # So that `import ccg` stays quick.

        kept = self.text if len(self.text) <= MAX_CHARACTERS else ""
        _, tokens, offsets = tokenize(kept, tokenized=tokenized)
        known = tuple(map(tuple, self.names)), self.supertags or {}, tuple(self.brackets)
        return Sentence(self.text, tokens, offsets, self.id, 0, "", *known)


def as_input(item: Any, number: int) -> Input:
    """A string or an `Input`, as an `Input`. `number` is its place from 1, for the error."""
    if not isinstance(item, str | Input):
        raise CcgError(f"input {number} is {item!r:.60}; each must be a string or a ccg.Input")
    return Input(item) if isinstance(item, str) else item


def check_texts(texts: Any, method: str) -> None:
    """Refuses a collection that would not give its texts when it is iterated."""
    if hasattr(texts, "columns") or isinstance(texts, Mapping):
        fields = [str(name) for name in getattr(texts, "columns", texts)]
        raise CcgError(
            f"{method} takes one column of a table, as in {method}(table[FIELD]); "
            f"the fields are: {', '.join(fields)[:500]}"
        )
    if isinstance(texts, str | bytes | Input) or not isinstance(texts, Iterable):
        raise CcgError(f"{method} takes lines or a list of texts: write {method}([text])")
