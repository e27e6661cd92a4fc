"""What every trained parser offers."""

import abc
import functools
import io
import itertools
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from ccg.english.tokenizer import MAX_TOKENS
from ccg.errors import CcgError
from ccg.inputs import MAX_CHARACTERS, Input, as_input, check_texts, split_documents
from ccg.result import Analysis, Parse, Sentence
from ccg.streaming import BatchWriter, numbered, parse_stream, read_ahead, read_here
from ccg.textio import write_atomically
from models.runtime.calls import giving_way, parse_call
from models.runtime.devices import batch_scale, device_count, refuse_after_fork

# `warm_up` parses 1, 2, 3, 5, 9, ... sentences of each of these lengths, until they fill any batch.
_WARM_UP_LENGTHS = 3, 13, 17, 21, 27, 33, 55, 65, MAX_TOKENS
_WARM_UP_TOKENS = 2048
_WARM_UP_TEXT = "She gave him her old book and they sold it"


def _from_files(kind: type["Parser"], files: dict[str, bytes]) -> "Parser":
    try:
        refuse_after_fork()
    except CcgError:  # A pool would lose its task if unpickling raised, so `parse` raises instead.
        return kind.__new__(kind)
    folder = tempfile.TemporaryDirectory()
    for name, data in files.items():
        write_atomically(Path(folder.name, name), data)
    parser = kind.restore(Path(folder.name))
    weakref.finalize(parser.folder_reader, folder.cleanup)
    return parser


class Parser(abc.ABC):
    """Turns strings into `Parse` objects. `ccg.load` returns one."""

    kind: ClassVar[str]  # The config's `parser` field.
    no_analysis: ClassVar[Analysis] = Analysis()  # What a failed parse holds.
    tokenize_fn: ClassVar[Callable | None] = None  # In place of `ccg.english.tokenizer.tokenize`.

    def parse(
        self,
        sentences: Iterable[str | Input],
        *,
        beam: int | None = None,
        nbest: int = 1,
        tokenized: bool = False,
        split: bool = False,
    ) -> list[Parse]:
        """One `Parse` for each sentence, in order. Any number of threads may call this at once.

        Args:
          sentences: One sentence in each string or `ccg.Input`.
          beam: The beam size; None for the model's default search.
          nbest: How many parses to keep. All but the best are in `Parse.alternatives`.
          tokenized: Split the strings at white space only.
          split: Each text is a document. Its sentences' parses carry its id, or else its number
            from 1, and their spans in it.
        """
        refuse_after_fork()
        check_texts(sentences, "parse")
        if nbest < 1 or (beam is not None and beam < 1):
            raise CcgError("beam and nbest must be at least 1")
        items = enumerate(split_documents(sentences) if split else sentences, 1)
        texts = [as_input(item, number) for number, item in items]
        # Programs that span devices must start in one order, so such calls run one at a time.
        with parse_call(len(texts), alone=device_count() > 1):
            given = [text.tokenize(tokenized, type(self).tokenize_fn) for text in giving_way(texts)]
            fits = [0 < len(sentence.tokens) <= MAX_TOKENS for sentence in given]
            accepted = list(itertools.compress(given, fits))
            parses = self.parse_sentences(accepted, beam=beam, nbest=nbest) if accepted else []
        found = iter(parses)
        return [next(found) if ok else self._refuse(s) for s, ok in zip(given, fits, strict=True)]

    def parse_stream(
        self,
        lines: Iterable[str | Input],
        *,
        split: bool = False,
        workers: int | None = None,
        **options: Any,
    ) -> Iterator[Any]:
        """What the `parse` command writes for these lines, in pieces and in bounded memory.

        Args:
          lines: A sentence each, as from an open file. Blank ones give nothing, but every
            `ccg.Input` gives a result. They are read on the caller's thread, unless from a pipe.
          split: The lines are running text, and each `ccg.Input` is a document.
          workers: How many processes share a long input; by default, as for the command.
          **options: `format`, `beam`, `nbest` and `tokenized`, as for the command. With
            `objects=True`, each result is a `Parse` in place of text.
        """
        from models.runtime.workers import in_processes

        refuse_after_fork()
        check_texts(lines, "parse_stream")
        if workers is not None and workers < 1:
            raise CcgError("workers must be at least 1")
        is_pipe = isinstance(lines, io.IOBase) and not lines.seekable()
        arrivals = (read_ahead if is_pipe else read_here)(numbered(lines, split))
        map_fn = functools.partial(in_processes, workers=workers)
        return parse_stream(BatchWriter(self, **options), arrivals, map_fn)

    def warm_up(self, *, beam: int | None = None, nbest: int = 1) -> None:
        """Compiles every shape of batch, so that no later call with these options compiles."""
        words = itertools.cycle(_WARM_UP_TEXT.split())
        for length in _WARM_UP_LENGTHS:
            most = batch_scale() * _WARM_UP_TOKENS // (length + 1)
            for count in 1, *(2**power + 1 for power in range(most.bit_length() - 1)), most:
                texts = [" ".join(itertools.islice(words, length)) for _ in range(count)]
                self.rehearse([Input(text).tokenize(True) for text in texts], beam, nbest)

    def rehearse(self, sentences: Sequence[Sentence], beam: int | None, nbest: int) -> None:
        """Runs every program that sentences of these lengths may need."""
        self.parse_sentences(sentences, beam=beam, nbest=nbest)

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

    @property
    def folder_reader(self) -> object:
        """The part that may still read the model's folder, even after this parser is gone."""
        return self

    def __reduce__(self) -> tuple:
        """A parser goes to another process as the files of its model folder."""
        with tempfile.TemporaryDirectory() as name:
            self.save(folder := Path(name))
            paths = filter(Path.is_file, folder.rglob("*"))
            files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        return _from_files, (type(self), files)

    def _refuse(self, sentence: Sentence) -> Parse:
        reason = f"more than {MAX_TOKENS} tokens" if sentence.tokens else "no tokens"
        if len(sentence.text) > MAX_CHARACTERS:
            reason = f"more than {MAX_CHARACTERS:,} characters"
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
