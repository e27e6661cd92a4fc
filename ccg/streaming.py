"""Parses a stream of lines in bounded memory, and answers as soon as the input pauses."""

import contextlib
import dataclasses
import itertools
import queue
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, Protocol

from ccg.errors import CcgError
from ccg.formats.writers import Format, agenda_format, find_format
from ccg.inputs import Input, as_input, excerpts, split_documents
from ccg.result import Analysis, Parse

BATCH_LINES = 2048
BATCH_CHARACTERS = 1 << 20
PAUSE_SECONDS = 0.02  # With no new line for this long, the lines so far are parsed.
SLOW_SECONDS = 0.1  # A line that took this long to arrive is parsed without waiting for more.

Line = tuple[int, Input]  # A sentence and its number.
Arrivals = Generator[Line | None, None, None]  # None marks a pause in the input.


class SentenceParser(Protocol):
    """What `models.parser.Parser` offers."""

    @property
    def no_analysis(self) -> Analysis: ...

    def parse(
        self, sentences: Iterable[Input], *, beam: int | None, nbest: int, tokenized: bool
    ) -> list[Parse]: ...


def _split(lines: Iterable[Any]) -> Iterator[Input]:
    """Strings are the lines of one document, and each `Input` is a document of its own."""
    for is_line, run in itertools.groupby(lines, lambda line: isinstance(line, str)):
        if is_line:
            yield from excerpts(
                line if line.endswith(("\n", "\r")) else f"{line}\n" for line in run
            )
        else:
            yield from split_documents(run)


def numbered(lines: Iterable[str | Input], split: bool = False) -> Iterator[Line]:
    """Each `Input` and each line that is not blank, or their sentences, numbered from 1."""
    for number, line in enumerate(_split(lines) if split else lines, 1):
        if not isinstance(line, str):
            yield number, as_input(line, number)
        elif line.strip():
            yield number, Input(line.rstrip("\r\n"))


def read_here(lines: Iterable[Line]) -> Arrivals:
    """Reads on the caller's thread. A pause is expected after any line that was slow to come."""
    asked = time.monotonic()
    for line in lines:
        was_slow = time.monotonic() - asked > SLOW_SECONDS
        yield from (line, None) if was_slow else (line,)
        asked = time.monotonic()


def read_ahead(lines: Iterable[Line]) -> Arrivals:
    """Reads on another thread, which shows a pause while it lasts. Closing this ends the thread."""
    waiting: queue.Queue[Line | Exception] = queue.Queue(BATCH_LINES)
    closed = threading.Event()

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
                if closed.is_set():
                    return
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    (reader := threading.Thread(target=read, daemon=True)).start()
    try:
        item = waiting.get()
        while not isinstance(item, Exception):
            yield item
            try:
                item = waiting.get(timeout=PAUSE_SECONDS)
            except queue.Empty:
                yield None
                item = waiting.get()
        if not isinstance(item, StopIteration):
            raise item
    finally:
        closed.set()
        for _ in range(waiting.qsize()):
            waiting.get()
        reader.join(SLOW_SECONDS)  # If it is waiting for a line, it ends when that comes.


def batches(arrivals: Iterable[Line | None]) -> Iterator[list[Line]]:
    """The lines in order, in full batches while they keep coming. An empty batch marks a pause.

    An error in reading them is raised after the lines before it.
    """
    batch: list[Line] = []
    size = 0
    try:
        for line in arrivals:
            if line:
                batch.append(line)
                size += len(line[1].text)
            if batch and (not line or len(batch) == BATCH_LINES or size >= BATCH_CHARACTERS):
                yield batch
                batch, size = [], 0
            if not line:
                yield []
    except Exception:
        yield batch
        raise
    yield batch


@dataclasses.dataclass(frozen=True)
class BatchWriter:
    """Turns numbered lines into their results. It can be sent to another process.

    A result is text in `format`, or with `objects` a `Parse`.
    """

    parser: SentenceParser
    format: str | None = None
    beam: int | None = None
    nbest: int = 1
    tokenized: bool = False
    objects: bool = False

    @property
    def output(self) -> Format:
        found = find_format(self.format, self.parser.no_analysis)
        if self.format == "trace" and (agenda_fn := getattr(self.parser, "trace", None)):
            return agenda_format(lambda sentence: agenda_fn(sentence, beam=self.beam))
        return found

    def _results(self, batch: Sequence[Line], parses: Sequence[Parse]) -> list[Any]:
        if self.objects:
            return list(parses)
        write, is_ranked = self.output.write, self.nbest > 1
        return [write(p, n, is_ranked) for (n, _), p in zip(batch, parses, strict=True)]

    def all_or_none(self, batch: Sequence[Line]) -> list[Any]:
        """Each line's result, unless something raises."""
        options: dict = {"beam": self.beam, "nbest": self.nbest, "tokenized": self.tokenized}
        return self._results(batch, self.parser.parse([given for _, given in batch], **options))

    def __call__(self, batch: Sequence[Line]) -> list[Any]:
        """Each line's result. A batch that raises is halved, so only the line at fault fails."""
        try:
            return self.all_or_none(batch) if batch else []
        except Exception as error:
            if type(error) is CcgError:  # The request is at fault, and not a sentence.
                raise
            reason = f"internal error: {error!r:.200}"
        if len(batch) > 1:
            return self(batch[: len(batch) // 2]) + self(batch[len(batch) // 2 :])
        ((number, given),) = batch
        print(f"sentence {number}: {reason}", file=sys.stderr)
        sentence = given.tokenize(self.tokenized)
        failure = Parse(sentence, "failed", analysis=self.parser.no_analysis, reason=reason)
        return self._results(batch, [failure])


def parse_stream(
    writer: BatchWriter,
    arrivals: Arrivals,
    map_fn: Callable[[BatchWriter, Iterable[list[Line]]], Iterable[list[Any]]] = map,
) -> Iterator[Any]:
    """The lines' results: as text a batch at a time, or as one `Parse` after another.

    Args:
      writer: The parser, and what to make of its parses.
      arrivals: The lines, from `read_here` or `read_ahead`.
      map_fn: Applies a writer to batches and keeps their order, here or in other processes.
    """
    header, footer = writer.output.header, writer.output.footer
    with contextlib.closing(arrivals):
        for results in filter(None, map_fn(writer, batches(arrivals))):
            yield from results if writer.objects else [header + "".join(results)]
            header = ""
    if not writer.objects:
        yield header + footer
