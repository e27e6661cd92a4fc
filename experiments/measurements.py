"""The benchmark's measurements inside a process. Each runs in a new one, and returns plain values.

The libraries are imported late, so that the benchmark's own process stays small and their loading
can be timed.
"""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ccg

CHUNK = 2048  # Sentences in one call, as a program with a large corpus would pass them.
GROWTH_LENGTHS = (10, 50, 100, 200)


class Setting(NamedTuple):
    """A model and how it searches."""

    model: str
    beam: int | None = None
    decoder: str = ""

    def load(self) -> Any:
        parser: Any = ccg.load(self.model)
        return parser.with_search(decoder=self.decoder) if self.decoder else parser

    @property
    def flags(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self._asdict().items() if value]


def _seconds(function: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def _writer(setting: Setting) -> Callable[[Sequence[str]], str]:
    parser = setting.load()
    return lambda texts: ccg.dumps(parser.parse(texts, beam=setting.beam))


def _examples(corpus: str) -> list[Any]:
    from training.amr.corpora.named import CORPORA

    train, dev, test = CORPORA[corpus]()
    return list({e.text: e for part in (train, *dev.values(), test) for e in part}.values())


def sentences(corpus: str) -> list[str]:
    """A corpus's distinct sentences."""
    return [example.text for example in _examples(corpus)]


def python_call(setting: Setting, texts: Sequence[str], size: int, limit: float) -> dict[str, Any]:
    """From text to the default format: one sentence, 100, and `size` or all that `limit` allows."""
    began = time.perf_counter()
    write = _writer(setting)
    write(texts[:1])
    found: dict[str, Any] = {"load and first sentence, s": time.perf_counter() - began}
    singles = [_seconds(write, [text]) for text in texts[1:42]]
    found["one sentence, ms"] = 1000 * statistics.median(singles)
    hundreds = [_seconds(write, texts[at : at + 100]) for at in (0, 100, 200) * 2]
    found["100, sentences/s"] = 100 / statistics.median(hundreds[3:])
    stream = itertools.cycle(texts)
    chunk = round(min(CHUNK, size, max(limit * found["100, sentences/s"] / 4, 100)))
    write(list(itertools.islice(stream, chunk)))  # Loads the larger programs.
    calls: list[float] = []
    while len(calls) * chunk < size and (sum(calls) < limit or len(calls) < 3):
        calls.append(_seconds(write, list(itertools.islice(stream, chunk))))
    # The median leaves out a call that compiles a rarer shape, as a long run would.
    many = min(size, len(calls) * chunk)
    return found | {"many": many, "many, sentences/s": chunk / statistics.median(calls)}


def breakdown(setting: Setting, texts: Sequence[str]) -> dict[str, float]:
    """Each stage's share of the time in percent, when they do not overlap."""
    from experiments.stages import PARSING, timed

    write = _writer(setting)
    write(texts)
    with timed(PARSING) as seconds:
        write(texts)
    return {name: 100 * own / sum(seconds.values()) for name, own in seconds.items()}


def _of_length(texts: Sequence[str], length: int, count: int) -> list[str]:
    """Running text, cut every `length` words."""
    from ccg.english.tokenizer import tokenize

    words = itertools.cycle(word for text in texts for word in tokenize(text).tokens)
    return [" ".join(itertools.islice(words, length)) for _ in range(count)]


def pauses(setting: Setting, texts: Sequence[str]) -> dict[str, float]:
    """The longest wait for a sentence of a new length, after a first short one."""
    write = _writer(setting)
    write(_of_length(texts, 5, 1))
    waits = [_seconds(write, _of_length(texts, length, 1)) for length in (12, 30, 60, 70, 130, 240)]
    return {"longest pause, s": max(waits)}


def growth(setting: Setting, texts: Sequence[str], tokens: int) -> dict[str, float]:
    """Microseconds a token at each length, over about this many tokens."""
    write, found = _writer(setting), {}
    for length in GROWTH_LENGTHS:
        batch = _of_length(texts, length, max(tokens // length, 1))
        write(batch)
        spent = min(_seconds(write, batch) for _ in range(2))
        found[f"{length} tokens"] = 1e6 * spent / (length * len(batch))
    return found


def training(spec: str) -> dict[str, float]:
    from ccg.cli.process import reuse_freed_memory

    reuse_freed_memory()  # As the command does.
    from experiments.stages import training_seconds

    return training_seconds(spec)


def bart(corpora: dict[str, str]) -> dict[str, Any]:
    from experiments.bart import throughput

    return throughput({name: _examples(corpus) for name, corpus in corpora.items()})


def depccg(model: str, texts: Sequence[str]) -> dict[str, Any]:
    from ccg.english.tokenizer import tokenize
    from experiments.astar_depccg import compare

    return compare(Setting(model).load(), [tokenize(text).tokens for text in texts], repeats=3)
