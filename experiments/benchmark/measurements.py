"""The benchmark's measurements inside a process. Each runs in a new one, and returns plain values.

The libraries are imported late, so that the benchmark's own process stays small.
"""

import functools
import gc
import itertools
import operator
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


def _parser(setting: Setting) -> Callable[[Sequence[str]], list[ccg.Parse]]:
    gc.set_threshold(100_000)  # As the manual advises.
    return functools.partial(setting.load().parse, beam=setting.beam)


def _writer(setting: Setting) -> Callable[[Sequence[str]], str]:
    parse = _parser(setting)
    return lambda texts: ccg.dumps(parse(texts))


def python_call(setting: Setting, texts: Sequence[str], limit: float) -> dict[str, Any]:
    """From text to the default format: 100 sentences, then as many as `limit` seconds allow.

    No sentence is parsed twice. Medians leave out the calls that load or compile a program.
    """
    write, size = _writer(setting), min(100, max(len(texts) // 10, 1))
    hundreds = [_seconds(write, texts[at : at + size]) for at in range(0, 5 * size, size)]
    rate, done = size / statistics.median(hundreds), 5 * size
    chunk = round(max(min(CHUNK, (len(texts) - done) // 3, limit * rate / 4), 1))
    calls: list[float] = []
    while done + chunk <= len(texts) and (sum(calls) < limit or len(calls) < 3):
        calls.append(_seconds(write, texts[done : done + chunk]))
        done += chunk
    many = chunk / statistics.median(calls)
    return {"Sentences": done, "A second": many, "A second, in calls of 100": rate}


def _content(parse: ccg.Parse) -> str:
    """The parse in its default format, without the lines that hold its id and its score."""
    lines = ccg.dumps([parse]).splitlines()
    return "\n".join(line for line in lines if not line.startswith(("#", "ID=")))


def alone(setting: Setting, texts: Sequence[str], short: Sequence[str]) -> dict[str, Any]:
    """The median time of one new sentence, and how many parses a batch would have changed."""
    parse, singles, seconds = _parser(setting), [], []
    for text in *short, *texts:
        began = time.perf_counter()
        singles.append(_content(parse([text])[0]))
        seconds.append(time.perf_counter() - began)
    together = map(_content, parse(texts))
    return {
        "Short, ms": 1000 * statistics.median(seconds[: len(short)]),
        "Any length, ms": 1000 * statistics.median(seconds[len(short) :]),
        "Differ in a batch": sum(map(operator.ne, singles[len(short) :], together)),
        "Of": len(texts),
    }


def breakdown(setting: Setting, texts: Sequence[str]) -> dict[str, float]:
    """Each stage's share of the time in percent, when they do not overlap.

    Half of the sentences load the programs, and the other half is timed.
    """
    from experiments.benchmark.stages import PARSING, timed

    write = _writer(setting)
    write(texts[::2])
    with timed(PARSING) as seconds:
        write(texts[1::2])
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
    return {"Longest pause, s": max(waits)}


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
    from experiments.benchmark.stages import training_seconds

    return training_seconds(spec)


def hub_folder() -> str:
    """Where pretrained encoders have been downloaded."""
    from huggingface_hub import constants

    return constants.HF_HOME


def bart(graphs: str) -> dict[str, Any]:
    from experiments.benchmark.bart import throughput

    return throughput(graphs)


def depccg(model: str, corpus: str) -> dict[str, Any]:
    from ccg.english.tokenizer import tokenize
    from experiments.astar_depccg import compare
    from training.amr.corpora.named import CORPORA

    train, dev, test = CORPORA[corpus]()
    texts = dict.fromkeys(e.text for part in (train, *dev.values(), test) for e in part)
    return compare(Setting(model).load(), [tokenize(text).tokens for text in texts], repeats=3)
