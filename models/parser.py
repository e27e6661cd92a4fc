"""What every trained parser offers."""

import abc
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

from ccg.errors import CcgError
from ccg.result import Analysis, Parse, Sentence
from ccg.tokenizer import MAX_TOKENS, tokenize


class Parser(abc.ABC):
    """Turns strings into `Parse` objects. `ccg.load` returns one."""

    kind: ClassVar[str]  # "amr" or "syntax": the config's `parser` field.
    no_analysis: ClassVar[Analysis] = Analysis()  # What a failed parse holds.

    def parse(
        self,
        sentences: Iterable[str],
        *,
        beam: int | None = None,
        nbest: int = 1,
        tokenized: bool = False,
    ) -> list[Parse]:
        """One `Parse` for each string, in order.

        Args:
          sentences: One sentence in each string.
          beam: The beam size; None for the model's default search.
          nbest: How many parses to keep. All but the best are in `Parse.alternatives`.
          tokenized: Split the strings at white space only.
        """
        if isinstance(sentences, str):
            raise CcgError("parse takes a list of sentences: write parse([text])")
        if nbest < 1 or (beam is not None and beam < 1):
            raise CcgError("beam and nbest must be at least 1")
        split = [tokenize(text, tokenized=tokenized) for text in sentences]
        fits = [0 < len(sentence.tokens) <= MAX_TOKENS for sentence in split]
        accepted = [sentence for sentence, ok in zip(split, fits, strict=True) if ok]
        found = iter(self.parse_sentences(accepted, beam=beam, nbest=nbest) if accepted else ())
        return [
            next(found) if ok else self._refuse(sentence)
            for sentence, ok in zip(split, fits, strict=True)
        ]

    def _refuse(self, sentence: Sentence) -> Parse:
        reason = f"more than {MAX_TOKENS} tokens" if sentence.tokens else "no tokens"
        return Parse(sentence, "failed", analysis=self.no_analysis, reason=reason)

    @abc.abstractmethod
    def parse_sentences(
        self, sentences: Sequence[Sentence], *, beam: int | None = None, nbest: int = 1
    ) -> list[Parse]:
        """Parses sentences of 1 to `MAX_TOKENS` tokens."""

    @classmethod
    @abc.abstractmethod
    def restore(cls, folder: Path) -> "Parser":
        """Opens a model folder."""

    @abc.abstractmethod
    def save(self, folder: Path) -> None:
        """Writes a model folder."""
