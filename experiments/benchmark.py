"""Times every model through the command and the Python call, beside BART-base and depccg.

pip install ".[peers]" && pip install --no-deps depccg==3.0.0
python -m experiments.benchmark

It prints Markdown tables. Each measurement has a process of its own, and the compilation cache
starts empty. A peer that is not installed is left out. It needs a POSIX system.
"""

import dataclasses
import importlib.util
import itertools
import math
import multiprocessing
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from absl import app, flags

from experiments import measurements
from experiments.measurements import Setting

SETTINGS = {
    "amr, greedy": Setting("amr", beam=1),
    "amr": Setting("amr"),
    "amr-large": Setting("amr-large"),
    "syntax, local": Setting("syntax", decoder="local"),
    "syntax": Setting("syntax"),
}
CORPORA = {"short": "little_prince", "long": "bio"}
PARTS = ("start", "throughput", "stages", "growth", "decoder", "training")
TRAINING = ("sr_amr:little_prince", "sr_amr:little_prince,encoder", "astar_ccg:ud_english")

Table = dict[str, dict[str, Any]]  # Rows by name.


def _megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def _with_memory(function: Callable, *arguments: Any) -> tuple[Any, float]:
    return function(*arguments), _megabytes(resource.getrusage(resource.RUSAGE_SELF))


def apart(function: Callable, *arguments: Any) -> tuple[Any, float]:
    """A function's result in a new process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_memory, function, *arguments).result()


def command(arguments: Sequence[str], lines: Sequence[str] = ()) -> tuple[float, float]:
    """The seconds that the command takes over some lines, and its largest process's MB."""
    with tempfile.TemporaryFile() as given:
        given.write("".join(f"{line}\n" for line in lines).encode())
        given.seek(0)
        began, words = time.perf_counter(), [sys.executable, "-m", "ccg", *arguments]
        with subprocess.Popen(words, stdin=given, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(words)} failed")
    return time.perf_counter() - began, _megabytes(usage)


def _installed(*names: str) -> bool:
    return all(importlib.util.find_spec(name) for name in names)


@dataclasses.dataclass
class Benchmark:
    """Each of `PARTS` is a method that yields tables with their titles.

    Attributes:
      corpora: Named AMR corpora. Their sentences are repeated to make the large input.
      size: Sentences in the large input.
      seconds: A large input is cut to about as many sentences as take this long.
    """

    settings: Mapping[str, Setting]
    corpora: dict[str, str]
    size: int
    seconds: float
    configs: Sequence[str]

    def __post_init__(self) -> None:
        self.texts = {n: apart(measurements.sentences, c)[0] for n, c in self.corpora.items()}
        for texts in self.texts.values():
            random.Random(0).shuffle(texts)
        self.short = next(iter(self.texts.values()))
        self.defaults = {name: s for name, s in self.settings.items() if s == Setting(s.model)}

    def start(self) -> Iterator[tuple[str, Table]]:
        rows: Table = {"--help": {"again, s": min(command(["--help"])[0] for _ in range(3))}}
        for name, setting in self.defaults.items():
            runs = [command(["parse", *setting.flags], self.short[:1])[0] for _ in range(3)]
            rows[name] = {"first, s": runs[0], "again, s": min(runs[1:])}
            for when in "first", "again":
                found, _ = apart(measurements.pauses, setting, self.short)
                rows[name][f"pause at a new length, {when}, s"] = found["longest pause, s"]
        yield "One sentence from the shell, and later ones in the same process", rows

    def throughput(self) -> Iterator[tuple[str, Table]]:
        has_amr = any(setting.model != "syntax" for setting in self.settings.values())
        has_peer = has_amr and _installed("torch", "transformers")
        bart = apart(measurements.bart, self.corpora) if has_peer else None
        for corpus, texts in self.texts.items():
            calls, commands = dict[str, dict](), dict[str, dict]()
            for name, setting in self.settings.items():
                row, peak = apart(measurements.python_call, setting, texts, self.size, self.seconds)
                calls[name], arguments = row | {"MB": peak}, ["parse", *setting.flags]
                lines = list(itertools.islice(itertools.cycle(texts), row["many"]))
                few, (many, peak) = command(arguments, texts[:100])[0], command(arguments, lines)
                commands[name] = {"100, s": few, "many": len(lines), "many, s": many}
                commands[name] |= {"many, sentences/s": len(lines) / many, "MB": peak}
                if bart and setting.model != "syntax":
                    for own in calls[name], commands[name]:
                        own["times BART"] = own["many, sentences/s"] / bart[0][corpus]
            if bart:
                peer = {"many, sentences/s": bart[0][corpus], "MB": bart[1]}
                calls[f"BART-base, {bart[0]['dtype']}"] = peer
                calls["BART-base, unpadded"] = {"many, sentences/s": bart[0]["unpadded"][corpus]}
            yield f"The Python call, {corpus} sentences", calls
            yield f"The command with its start-up, {corpus} sentences", commands

    def stages(self) -> Iterator[tuple[str, Table]]:
        rows = {
            n: apart(measurements.breakdown, s, self.short)[0] for n, s in self.settings.items()
        }
        yield "Each stage's share of the time, in percent", rows

    def growth(self) -> Iterator[tuple[str, Table]]:
        settings = {
            n: s for n, s in self.settings.items() if s.model not in ("syntax", "amr-large")
        }
        tokens = min(self.size, 16_000)
        rows = {
            n: apart(measurements.growth, s, self.short, tokens)[0] for n, s in settings.items()
        }
        yield "Microseconds a token, by sentence length", rows

    def decoder(self) -> Iterator[tuple[str, Table]]:
        if _installed("depccg"):
            rows = {n: apart(measurements.depccg, "syntax", t)[0] for n, t in self.texts.items()}
            yield "The local A* decoder beside depccg's", rows

    def training(self) -> Iterator[tuple[str, Table]]:
        runs = {spec: apart(measurements.training, spec) for spec in self.configs}
        yield "Training, in seconds", {n: row | {"MB": peak} for n, (row, peak) in runs.items()}


def markdown(rows: Table) -> str:
    """
    >>> print(markdown({"a": {"x": 1234.5, "y": 0.123}, "b": {"y": 7}}))
    | | x | y |
    | --- | --- | --- |
    | a | 1,234 | 0.12 |
    | b |  | 7 |
    """

    def cell(value: Any) -> str:
        digits = 0 if isinstance(value, int) else (abs(value) < 100) + (abs(value) < 1)
        return f"{value:,.{digits}f}"

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [f"| | {' | '.join(columns)} |", "| --- " * (len(columns) + 1) + "|"]
    for name, row in rows.items():
        lines.append(
            f"| {name} | {' | '.join(cell(row[c]) if c in row else '' for c in columns)} |"
        )
    return "\n".join(lines)


def main(_: list[str]) -> None:
    values = flags.FLAGS
    settings = {model: Setting(model) for model in values.model or ()}
    settings = settings or {name: SETTINGS[name] for name in values.setting}
    corpora = {name: CORPORA[name] for name in values.sentences}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path(folder, "jax"))
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.02"
        os.environ["NUMBA_CACHE_DIR"] = str(Path(folder, "numba"))
        benchmark = Benchmark(settings, corpora, values.size, values.seconds, values.train)
        for part in values.part:
            for title, rows in getattr(benchmark, part)():
                print(f"### {title}\n\n{markdown(rows)}\n", flush=True)


if __name__ == "__main__":
    flags.DEFINE_multi_enum("part", list(PARTS), PARTS, "What to measure.")
    flags.DEFINE_multi_enum("setting", list(SETTINGS), SETTINGS, "Which bundled models to time.")
    flags.DEFINE_multi_enum("sentences", list(CORPORA), CORPORA, "On which sentences.")
    flags.DEFINE_multi_string("model", None, "A model folder to time in place of the bundled ones.")
    flags.DEFINE_multi_string("train", list(TRAINING), "`FILE:NAMES FIELD=VALUE ...` to train.")
    flags.DEFINE_integer("size", 100_000, "Sentences in the large input.", 1)
    flags.DEFINE_float("seconds", math.inf, "Cut a large input to about this much work.", 0.1)
    app.run(main)
