"""What every trained parser offers."""

import abc
import functools
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from ccg.cli.collector import no_collection
from ccg.english.tokenizer import MAX_TOKENS, tokenize
from ccg.errors import CcgError
from ccg.result import Analysis, Parse, Sentence
from ccg.streaming import BatchWriter, parse_stream
from ccg.textio import write_atomically
from models.runtime.compilation import cache_compilations


def _from_files(kind: type["Parser"], files: dict[str, bytes]) -> "Parser":
    cache_compilations()
    folder = tempfile.TemporaryDirectory()
    for name, data in files.items():
        write_atomically(Path(folder.name, name), data)
    parser = kind.restore(Path(folder.name))
    weakref.finalize(parser, folder.cleanup)  # A pretrained encoder's copy is read again to save.
    return parser


class Parser(abc.ABC):
    """Turns strings into `Parse` objects. `ccg.load` returns one."""

    kind: ClassVar[str]  # "amr" or "syntax": the config's `parser` field.
    no_analysis: ClassVar[Analysis] = Analysis()  # What a failed parse holds.

    @no_collection()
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

    def parse_stream(
        self, lines: Iterable[str], *, workers: int | None = None, **options: Any
    ) -> Iterator[str]:
        """What the `parse` command writes for these lines, in pieces and in bounded memory.

        Args:
          lines: A sentence each, as from an open file. Blank ones give nothing.
          workers: How many processes share a long input; by default, as for the command.
          **options: `format`, `beam`, `nbest` and `tokenized`, as for the command.
        """
        from models.runtime.workers import in_processes

        if isinstance(lines, str):
            raise CcgError("parse_stream takes lines: give it an open file, or a list")
        if workers is not None and workers < 1:
            raise CcgError("workers must be at least 1")
        lines = (line.rstrip("\r\n") for line in lines)
        return parse_stream(
            self, lines, map_fn=functools.partial(in_processes, workers=workers), **options
        )

    def parse_dataset(self, dataset: Any, *, workers: int | None = None, **options: Any) -> Any:
        """Parses a Ray dataset with the columns `line`, a number, and `text`.

        Args:
          dataset: A `ray.data.Dataset`.
          workers: The most actors; by default, one for each of the cluster's cores.
          **options: `format`, `beam`, `nbest` and `tokenized`, as for the `parse` command.

        Returns:
          The dataset in the order of `line`, with each result as text in the column `output`.
        """
        from models.runtime.cluster import parse_dataset

        return parse_dataset(BatchWriter(self, **options), dataset, workers)

    def __reduce__(self) -> tuple:
        """A parser goes to another process as the files of its model folder."""
        with tempfile.TemporaryDirectory() as name:
            self.save(folder := Path(name))
            paths = filter(Path.is_file, folder.rglob("*"))
            files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        return _from_files, (type(self), files)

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
