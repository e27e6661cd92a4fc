"""Parses a stream of lines in bounded memory, and answers as soon as the input pauses."""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from ccg.errors import CcgError
from ccg.formats.writers import agenda_format, find_format
from ccg.result import Analysis, Parse
from ccg.tokenizer import tokenize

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


def parse_stream(
    parser: SentenceParser,
    lines: Iterable[str],
    *,
    format: str | None = None,
    beam: int | None = None,
    nbest: int = 1,
    tokenized: bool = False,
) -> Iterator[str]:
    """The results of the lines that are not blank, as text, a batch at a time."""
    output = find_format(format, parser.kind)
    if format == "trace" and (agenda_fn := getattr(parser, "trace", None)):
        output = agenda_format(lambda sentence: agenda_fn(sentence, beam=beam))

    def write(batch: Sequence[Line]) -> str:
        texts = [text for _, text in batch]
        parses = parser.parse(texts, beam=beam, nbest=nbest, tokenized=tokenized)
        pairs = zip(batch, parses, strict=True)
        return "".join([output.write(parse, number, nbest > 1) for (number, _), parse in pairs])

    def give_up(line: Line, error: Exception) -> str:
        number, text = line
        reason = f"internal error: {error!r:.200}"
        print(f"sentence {number}: {reason}", file=sys.stderr)
        sentence = tokenize(text, tokenized=tokenized)
        failure = Parse(sentence, "failed", analysis=parser.no_analysis, reason=reason)
        return output.write(failure, number, nbest > 1)

    header = output.header
    for batch in batches(line for line in enumerate(lines, 1) if line[1].strip()):
        yield header + _isolating(batch, write, give_up)
        header = ""
    yield header + output.footer


def _isolating(
    batch: Sequence[Line],
    write_fn: Callable[[Sequence[Line]], str],
    give_up_fn: Callable[[Line, Exception], str],
) -> str:
    """Halves a batch that raises, so that only the line at fault is given up."""
    try:
        return write_fn(batch)
    except Exception as error:
        if type(error) is CcgError:  # The request is at fault, and not a sentence.
            raise
        if len(batch) == 1:
            return give_up_fn(batch[0], error)
    halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
    return "".join(_isolating(half, write_fn, give_up_fn) for half in halves)
