"""Parses a stream of lines in bounded memory, and answers as soon as the input pauses."""

import contextlib
import dataclasses
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from ccg.cli.collector import no_collection
from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError
from ccg.formats.writers import Format, agenda_format, find_format
from ccg.result import Analysis, Parse

BATCH_LINES = 2048
BATCH_CHARACTERS = 1 << 20
PAUSE_SECONDS = 0.02  # With no new line for this long, the lines so far are parsed.

Line = tuple[int, str]  # Its number and its text.


class SentenceParser(Protocol):
    """What `models.parser.Parser` offers."""

    @property
    def kind(self) -> str: ...

    @property
    def no_analysis(self) -> Analysis: ...

    def parse(
        self, sentences: Iterable[str], *, beam: int | None, nbest: int, tokenized: bool
    ) -> list[Parse]: ...


def batches(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The lines in order, in full batches while they keep coming.

    An error in reading them is raised after the lines before it.
    """
    waiting: queue.Queue[Line | Exception] = queue.Queue(BATCH_LINES)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(StopIteration())
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    end = None
    while end is None:
        batch: list[Line] = []
        size = 0
        with contextlib.suppress(queue.Empty):
            while end is None and len(batch) < BATCH_LINES and size < BATCH_CHARACTERS:
                item = waiting.get(timeout=PAUSE_SECONDS if batch else None)
                if isinstance(item, Exception):
                    end = item
                else:
                    batch.append(item)
                    size += len(item[1])
        if batch:
            yield batch
    if not isinstance(end, StopIteration):
        raise end


@dataclasses.dataclass(frozen=True)
class BatchWriter:
    """Turns numbered lines into their results, as text. It can be sent to another process."""

    parser: SentenceParser
    format: str | None = None
    beam: int | None = None
    nbest: int = 1
    tokenized: bool = False

    @property
    def output(self) -> Format:
        found = find_format(self.format, self.parser.kind)
        if self.format == "trace" and (agenda_fn := getattr(self.parser, "trace", None)):
            return agenda_format(lambda sentence: agenda_fn(sentence, beam=self.beam))
        return found

    def __call__(self, batch: Sequence[Line]) -> str:
        return "".join(self.each(batch))

    @no_collection()
    def all_or_none(self, batch: Sequence[Line]) -> list[str]:
        """Each line's result, unless something raises."""
        write, is_ranked = self.output.write, self.nbest > 1
        options: dict = {"beam": self.beam, "nbest": self.nbest, "tokenized": self.tokenized}
        parses = self.parser.parse([text for _, text in batch], **options)
        return [write(p, n, is_ranked) for (n, _), p in zip(batch, parses, strict=True)]

    def each(self, batch: Sequence[Line]) -> list[str]:
        """Each line's result. A batch that raises is halved, so only the line at fault fails."""
        try:
            return self.all_or_none(batch)
        except Exception as error:
            if type(error) is CcgError:  # The request is at fault, and not a sentence.
                raise
            reason = f"internal error: {error!r:.200}"
        if len(batch) > 1:
            return self.each(batch[: len(batch) // 2]) + self.each(batch[len(batch) // 2 :])
        ((number, text),) = batch
        print(f"sentence {number}: {reason}", file=sys.stderr)
        sentence = tokenize(text, tokenized=self.tokenized)
        failure = Parse(sentence, "failed", analysis=self.parser.no_analysis, reason=reason)
        return [self.output.write(failure, number, self.nbest > 1)]


def parse_stream(
    parser: SentenceParser,
    lines: Iterable[str],
    *,
    map_fn: Callable[[BatchWriter, Iterable[list[Line]]], Iterable[str]] = map,
    **options: Any,
) -> Iterator[str]:
    """The results of the lines that are not blank, as text, a batch at a time.

    Args:
      parser: Any parser.
      lines: A sentence each.
      map_fn: Applies a writer to batches and keeps their order, here or in other processes.
      **options: Those of `BatchWriter`.
    """
    writer = BatchWriter(parser, **options)
    header, footer = writer.output.header, writer.output.footer
    for text in map_fn(writer, batches(line for line in enumerate(lines, 1) if line[1].strip())):
        yield header + text
        header = ""
    yield header + footer
