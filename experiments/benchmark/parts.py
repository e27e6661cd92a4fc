"""The benchmark's parts. Each measures one thing for every model, and gives tables."""

import dataclasses
import importlib.util
import itertools
import statistics
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from experiments.benchmark import measurements
from experiments.benchmark.measurements import Setting
from experiments.benchmark.processes import Run, apart, command
from experiments.benchmark.tables import Table
from experiments.benchmark.text import LENGTHS, endless, words

SETTINGS = {
    "amr, greedy": Setting("amr", beam=1),
    "amr": Setting("amr"),
    "amr-large": Setting("amr-large"),
    "syntax, local": Setting("syntax", decoder="local"),
    "syntax": Setting("syntax"),
}
PARTS = (
    *("warm_up", "headline", "start", "alone", "first_run", "throughput", "memory"),
    *("stages", "growth", "decoder", "evaluate", "training"),
)
TRAINING = (
    "sr_amr init_from=amr corpus=little_prince",
    "astar_ccg:sample init_from=syntax",
    "sr_amr:little_prince",
    "sr_amr:little_prince,encoder",
    "astar_ccg:ud_english",
)
SHARES = {"amr-large": 0.15}  # A slow model gets only this share of a large input.
CORPORA = {"short": "little_prince", "long": "bio"}  # For the decoder.

Tables = Iterator[tuple[str, Table]]  # With their titles.


def _installed(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


@dataclasses.dataclass
class Benchmark:
    """Each of `PARTS` is a method that yields tables with their titles.

    Attributes:
      settings: The models, by the names of their rows.
      texts: Distinct sentences, in random order.
      size: Sentences in a large input.
      seconds: `throughput` cuts its inputs to about as many sentences as take this long.
      lengths: The names, in `LENGTHS`, of its inputs.
      configs: What to train.
      against: A checkout of another commit, which `headline` and `start` time too.
    """

    settings: Mapping[str, Setting]
    texts: Sequence[str]
    size: int
    seconds: float
    lengths: Sequence[str]
    configs: Sequence[str]
    against: Path | None = None

    def __post_init__(self) -> None:
        self.defaults = {name: s for name, s in self.settings.items() if s == Setting(s.model)}
        self.short = [text for text in self.texts if words(text) in LENGTHS["short"]] or self.texts
        self.checkouts: list[Path | None] = [None, self.against] if self.against else [None]

    def _share(self, setting: Setting, size: int) -> int:
        return max(round(size * SHARES.get(setting.model, 1)), 1)

    def warm_up(self) -> Tables:
        """Fills the caches of compiled code from the end of the text, which is seldom timed."""
        for setting, checkout in itertools.product(self.defaults.values(), self.checkouts):
            lines = self.texts[-self._share(setting, measurements.CHUNK + 300) :]
            command(["parse", *setting.flags], lines, checkout)
        yield from ()

    def headline(self) -> Tables:
        """Distinct sentences through the command, start-up included, beside BART."""
        rows: Table = {}
        outputs = []
        for name, setting in self.defaults.items():
            lines = self.texts[: self._share(setting, self.size)]
            run, *other = (command(["parse", *setting.flags], lines, c) for c in self.checkouts)
            rows[name] = _speed(run, len(lines))
            for before in other:
                rows[name]["Other commit, a second"] = len(lines) / before.seconds
                rows[name]["Times that"] = before.seconds / run.seconds
            outputs.append(run.text)
        graphs = next((text for text in outputs if text.startswith("# ::id")), None)
        if graphs and _installed("ctranslate2"):
            rows["BART-base"], _ = apart(measurements.bart, graphs)
            for row in rows.values():
                row["Times BART"] = row["A second"] / rows["BART-base"]["A second"]
        mean = statistics.mean(map(words, self.texts[: self.size]))
        yield f"The command, on distinct sentences of {mean:.1f} words", rows

    def start(self) -> Tables:
        rows: Table = {"--help": {"Seconds": min(command(["--help"]).seconds for _ in range(3))}}
        for name, setting in self.defaults.items():
            rows[name] = {}
            for column, checkout in zip(("Seconds", "Other commit"), self.checkouts, strict=False):
                runs = [command(["parse", *setting.flags], [t], checkout) for t in self.short[:3]]
                rows[name][column] = statistics.median(run.seconds for run in runs)
        yield "One sentence from the shell", rows

    def alone(self) -> Tables:
        texts, short = self.texts[: min(self.size, 1000)], self.short[-100:]
        rows = {n: apart(measurements.alone, s, texts, short)[0] for n, s in self.defaults.items()}
        yield "One sentence in a warm process", rows

    def first_run(self) -> Tables:
        """The waits of a new installation, whose caches are empty."""
        rows: Table = {}
        for name, setting in self.defaults.items():
            with tempfile.TemporaryDirectory() as folder:
                empty: Any = {"XDG_CACHE_HOME": folder, "NUMBA_CACHE_DIR": folder}
                empty["HF_HOME"] = measurements.hub_folder()
                run = command(["parse", *setting.flags], self.short[:1], **empty)
            rows[name] = {"First run, s": run.seconds}
            rows[name] |= apart(measurements.pauses, setting, self.short)[0]
        yield "The first run, and the longest later pause at a new length", rows

    def throughput(self) -> Tables:
        for length in self.lengths:
            texts = [text for text in self.texts if words(text) in LENGTHS[length]][: self.size]
            calls, commands = dict[str, dict](), dict[str, dict]()
            for name, setting in self.settings.items():
                row, peak = apart(measurements.python_call, setting, texts, self.seconds)
                lines, arguments = texts[: row["Sentences"]], ["parse", *setting.flags]
                calls[name] = row | {"MB": peak}
                commands[name] = _speed(command(arguments, lines), len(lines))
                commands[name]["100 sentences, s"] = command(arguments, texts[:100]).seconds
            yield f"The Python call, {length} sentences", calls
            yield f"The command, {length} sentences", commands

    def memory(self) -> Tables:
        """The memory over ten large inputs: the most in each quarter of the output."""
        rows: Table = {}
        for name, setting in self.defaults.items():
            count = self._share(setting, 10 * self.size)
            run = command(["parse", *setting.flags], itertools.islice(endless(self.texts), count))
            rows[name] = {"Lines": count, "Peak": run.megabytes}
            for at, megabytes in enumerate(run.memory):
                column = f"Quarter {1 + 4 * at // len(run.memory)}"
                rows[name][column] = max(megabytes, rows[name].get(column, 0))
        yield "Memory over a long stream of distinct lines, in MB", rows

    def stages(self) -> Tables:
        texts = self.texts[: min(self.size, 2 * measurements.CHUNK)]
        rows = {n: apart(measurements.breakdown, s, texts)[0] for n, s in self.settings.items()}
        yield "Each stage's share of the time, in percent", rows

    def growth(self) -> Tables:
        settings = {
            n: s for n, s in self.settings.items() if s.model not in ("syntax", "amr-large")
        }
        tokens = min(self.size, 16_000)
        rows = {
            n: apart(measurements.growth, s, self.short, tokens)[0] for n, s in settings.items()
        }
        yield "Microseconds a token, by sentence length", rows

    def decoder(self) -> Tables:
        if _installed("depccg"):
            rows = {n: apart(measurements.depccg, "syntax", CORPORA[n])[0] for n in self.lengths}
            yield "The local A* decoder beside depccg's", rows

    def evaluate(self) -> Tables:
        """Each model's own parses stand in for a gold file."""
        rows: Table = {}
        texts = self.texts[: min(self.size, 1000)]
        for name, setting in self.defaults.items():
            parsed = command(["parse", *setting.flags], texts)
            with tempfile.TemporaryDirectory() as folder:
                (gold := Path(folder, "gold.txt")).write_text(parsed.text, encoding="utf-8")
                scored = command(["evaluate", *setting.flags, f"--input={gold}"])
            rows[name] = {"parse": parsed.seconds, "evaluate": scored.seconds}
        yield f"Seconds to parse and to evaluate {len(texts):,} sentences", rows

    def training(self) -> Tables:
        runs = {spec: apart(measurements.training, spec) for spec in self.configs}
        rows = {spec: row | {"MB": peak} for spec, (row, peak) in runs.items()}
        yield "Fine-tuning and training, in seconds", rows


def _speed(run: Run, sentences: int) -> dict[str, Any]:
    return {
        "Sentences": sentences,
        "A second": sentences / run.seconds,
        "Cores busy": run.cpu_seconds / run.seconds,
        "MB": run.megabytes,
    }
