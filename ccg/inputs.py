"""What a parser is given: a text, with its id and whatever the caller already knows of it."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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

    def tokenize(self, tokenized: bool = False, tokenize_fn: Callable | None = None) -> Sentence:
        """The text as one sentence, split as English unless another tokenizer is given."""
        from ccg.english.tokenizer import tokenize  # So that `import ccg` stays quick.

        kept = self.text if len(self.text) <= MAX_CHARACTERS else ""
        _, tokens, offsets = (tokenize_fn or tokenize)(kept, tokenized=tokenized)
        known = tuple(map(tuple, self.names)), self.supertags or {}, tuple(self.brackets)
        start, mark = (self.start, self.mark) if isinstance(self, Excerpt) else (None, "")
        return Sentence(self.text, tokens, offsets, self.id, start, mark, *known)


@dataclasses.dataclass(frozen=True)
class Excerpt(Input):
    """One sentence of a document, with where it starts and the number of its list item."""

    start: int | None = None
    mark: str = ""


def excerpts(document: str | Iterable[str], id: Any = None) -> Iterator[Excerpt]:
    """Each sentence of a document, which may come in pieces, such as lines with their endings."""
    from ccg.english.sentences import segment

    for text, (start, _), mark in segment(document):
        yield Excerpt(text, id, start=start, mark=mark or "")


def sentences_of(document: Input) -> list[Excerpt]:
    """The sentences of a document, each with its own names. A text with none gives one empty one.

    >>> [s.names for s in sentences_of(Input("It rose. We met Al.", names=[(16, 18, "person")]))]
    [[], [(7, 9, 'person')]]
    """
    if document.supertags or document.brackets:
        raise CcgError(
            "supertags and brackets count one sentence's tokens, so they cannot be split"
        )
    found = list(excerpts(document.text, document.id)) or [Excerpt("", document.id, start=0)]
    if not document.names:
        return found
    names = collections.deque(sorted(document.names, key=lambda name: name[0]))
    joined: list[Excerpt] = []
    reach = 0  # The end of the last name so far. No sentence ends inside a name.
    for sentence in found:
        start, own = sentence.start or 0, []
        end = start + len(sentence.text)
        if start < reach:
            sentence = joined.pop()
            start, own = sentence.start or 0, list(sentence.names)
        while names and (names[0][0] < end or end >= len(document.text.rstrip())):
            first, last, *kind = names.popleft()
            own.append((first - start, last - start, *kind))
            reach = max(reach, last)
        joined.append(dataclasses.replace(sentence, text=document.text[start:end], names=own))
    return joined


def as_input(item: Any, number: int) -> Input:
    """A string or an `Input`, as an `Input`. `number` is its place from 1, for the error."""
    if not isinstance(item, str | Input):
        raise CcgError(f"input {number} is {item!r:.60}; each must be a string or a ccg.Input")
    return Input(item) if isinstance(item, str) else item


def split_documents(documents: Iterable[Any]) -> Iterator[Excerpt]:
    """The sentences of each document in turn. One with no id is given its number, from 1."""
    for number, item in enumerate(documents, 1):
        if (document := as_input(item, number)).id is None:
            document = dataclasses.replace(document, id=number)
        yield from sentences_of(document)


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
