"""Reruns the experiments of Misra and Artzi (2016), and writes Markdown tables and plots.

python -m experiments.amr_paper --workdir=runs/paper [--only=table1,figure6]

Each experiment trains the models that it needs, once. Scores are kept too, so the command resumes.
"""

import functools
import json
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from absl import app, flags, logging

from ccg.cli.process import cache_compilations
from ccg.english.tokenizer import tokenize
from ccg.textio import write_atomically
from experiments.cky_weights import TeacherShiftReduce
from models.amr.parser import AmrParser
from models.runtime.storage import MANIFEST
from training.amr.corpora.named import load_corpus
from training.amr.metrics.evaluate import score
from training.amr.train import TrainableAmr
from training.core.loop import report
from training.core.workdir import Workdir, to_json
from training.run import load_config
from training.task import fit

BEAMS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
LENGTHS = (5, 10, 15, 20, 25, 30, 40, 50)
COMPLETE, SYNTAX, WHOLE, DEFAULT = "complete", "no-semantics", "no-partial", "default"
VARIANTS = {
    COMPLETE: (",paper", []),
    SYNTAX: (",paper", ["--config.network.semantic_size=0"]),
    WHOLE: (",paper", ["--config.training.inexact=drop"]),
    DEFAULT: ("", []),
}


def markdown(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """A table.

    >>> print(markdown(["beam", "F"], [[1, 60.25]]))
    | beam | F |
    | --- | --- |
    | 1 | 60.2 |
    """
    lines = [header, ["---"] * len(header), *rows]
    cells = [[f"{x:.1f}" if isinstance(x, float) else str(x) for x in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


class Study:
    """The models and scores of one corpus, in one folder. Tables use the corpus's first dev set."""

    def __init__(self, folder: Path, corpus: str, seeds: int, overrides: Sequence[str] = ()):
        self.folder, self.name, self.seeds, self.overrides = folder, corpus, range(seeds), overrides
        self.corpus = load_corpus(self._workdir(DEFAULT, 0)[0])
        self.task = TrainableAmr.for_config(self._workdir(DEFAULT, 0)[0])
        self.model = functools.cache(self._model)
        self._remembering = functools.cache(self._remember)

    def _workdir(self, variant: str, seed: int) -> tuple[Any, Workdir]:
        presets, changes = VARIANTS[variant]
        changes = [*self.overrides, *changes, f"--config.seed={seed}"]
        config = load_config(f"configs/sr_amr.py:{self.name}{presets}", changes)
        return config, Workdir(self.folder / f"{variant}-{seed}", config, self.folder / "cache")

    def _model(self, variant: str, seed: int = 0) -> AmrParser:
        if variant.endswith("cky"):
            teacher: Any = self.task.load_teacher(self.corpus, *self._workdir(DEFAULT, 0))[0]
            if variant == "sr-with-cky":
                (stage,), config = teacher.first_stages, self._workdir(COMPLETE, 0)[0]
                arrays = stage.files()["teacher.safetensors"]
                stepwise = TeacherShiftReduce(stage.inventory, config, arrays)
                return AmrParser(stepwise.changed(stage_two=stage.stage_two))
            return teacher
        config, workdir = self._workdir(variant, seed)
        if not (workdir.path / MANIFEST).exists():
            fit(self.task, self.corpus, config, workdir)
        return AmrParser.restore(workdir.path)

    def _remember(self, variant: str, seed: int) -> AmrParser:
        """The model, keeping its searches' results so that an ensemble need not repeat them."""
        if variant.startswith("ensemble-"):
            members = [self._remembering(variant.removeprefix("ensemble-"), n) for n in self.seeds]
            return AmrParser.ensemble(members)
        parser = self.model(variant, seed).with_search()
        search = functools.cache(self.model(variant, seed).first_stages[0].search)
        stage: Any = parser.first_stages[0]
        stage.search = lambda sentences, *options: search(tuple(sentences), *options)
        return parser

    def scores(
        self, variant: str, seed: int = 0, beam: int | None = None, part: str = "dev"
    ) -> dict:
        path = self.folder / "scores" / f"{variant}-{seed}-{beam or 'default'}-{part}.json"
        if not path.exists():
            examples = self.corpus.test if part == "test" else next(iter(self.corpus.dev.values()))
            write_atomically(path, to_json(score(self._remembering(variant, seed), examples, beam)))
            report(f"{path.stem}: {json.loads(path.read_bytes())['smatch']}")
        return json.loads(path.read_bytes())

    def best_seed(self, variant: str) -> int:
        return max(self.seeds, key=lambda seed: self.scores(variant, seed)["smatch"])

    def row(self, title: str, variant: str, **options: Any) -> list[object]:
        """As in the paper, a trained variant's row is that of its best seed on dev."""
        is_seeded = variant in VARIANTS and variant != DEFAULT
        found = self.scores(variant, self.best_seed(variant) if is_seeded else 0, **options)
        row = [title, found["precision"], found["recall"], found["smatch"]]
        each = [self.scores(variant, seed)["smatch"] for seed in self.seeds] if is_seeded else []
        return row if "part" in options else [*row, ", ".join(f"{f:.1f}" for f in each)]

    def sentences(self, length: int, count: int) -> list[str]:
        """The dev sentences whose lengths are nearest to `length`."""
        texts = dict.fromkeys(e.text for part in self.corpus.dev.values() for e in part)
        return sorted(texts, key=lambda text: abs(len(tokenize(text).tokens) - length))[:count]

    def milliseconds(self, variant: str, beam: int | None, texts: list[str]) -> float:
        """The warm time for a sentence, from text to graph, in a batch."""
        parser, times = self.model(variant, 0), []
        for _ in range(3):
            start = time.perf_counter()
            parser.parse(texts, beam=beam)
            times.append(time.perf_counter() - start)
        return 1000 * min(times[1:]) / len(texts)

    def plot(
        self, name: str, labels: tuple[str, str], xs: Sequence[int], lines: dict, **scales: str
    ) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6, 3.6), layout="constrained")
        axes = figure.subplots()
        for label, ys in lines.items():
            axes.plot(xs, ys, marker="o", markersize=3, label=label)
        axes.set(xlabel=labels[0], ylabel=labels[1], **scales)
        axes.set_xticks(xs, map(str, xs))
        axes.legend()
        figure.savefig(self.folder / f"{name}.png", dpi=110)


def table1(study: Study) -> str:
    rows = [
        study.row("CKY", "cky"),
        study.row("Greedy CKY", "cky", beam=1),
        study.row("SR (complete model)", COMPLETE),
        study.row("w/o semantic embedding", SYNTAX),
        study.row("w/o partial derivation learning", WHOLE),
        study.row("Ensemble SR (syntax)", f"ensemble-{SYNTAX}"),
        study.row("Ensemble SR (syntax, semantics)", f"ensemble-{COMPLETE}"),
        study.row("SR with CKY model", "sr-with-cky"),
        study.row("SR (our default)", DEFAULT),
    ]
    return markdown(["Parser", "P", "R", "F", "F of each seed"], rows)


def table2(study: Study) -> str:
    part = "test" if study.corpus.test else "dev"
    named = {"CKY": "cky", "Shift-reduce (ensemble)": f"ensemble-{SYNTAX}", "Our default": DEFAULT}
    rows = [study.row(title, variant, part=part) for title, variant in named.items()]
    return markdown([f"Parser, on {part}", "P", "R", "F"], rows)


def figure6(study: Study) -> str:
    lines = {
        title: [study.scores(variant, beam=beam)["smatch"] for beam in BEAMS]
        for title, variant in (("SR (complete model)", COMPLETE), ("SR (our default)", DEFAULT))
    }
    lines["CKY"] = [study.scores("cky")["smatch"]] * len(BEAMS)
    study.plot("figure6", ("Beam size", "Smatch"), BEAMS, lines, xscale="log")
    return markdown(["Beam", *BEAMS], [[title, *ys] for title, ys in lines.items()])


def figure7(study: Study) -> str:
    parsers = {
        "CKY": ("cky", None),
        "SR, beam 512": (COMPLETE, 512),
        "SR w/o semantic embedding, beam 512": (SYNTAX, 512),
        "SR (our default)": (DEFAULT, None),
    }
    lines = {
        title: [
            study.milliseconds(*parser, study.sentences(n, 4 if parser[1] else 32)) for n in LENGTHS
        ]
        for title, parser in parsers.items()
    }
    study.plot("figure7", ("Tokens", "Milliseconds a sentence"), LENGTHS, lines, yscale="log")
    return markdown(["Milliseconds, by tokens", *LENGTHS], [[t, *ys] for t, ys in lines.items()])


def operations(study: Study) -> str:
    """Operations and time on sentences of 25 tokens."""
    texts, wanted = study.sentences(25, 64), study.scores("cky")["smatch"] - 0.5
    close = next((b for b in BEAMS if study.scores(DEFAULT, beam=b)["smatch"] >= wanted), BEAMS[-1])
    parsers = {
        "CKY": ("cky", None),
        "SR w/o semantic embedding, beam 512": (SYNTAX, 512),
        "SR w/o semantic embedding, beam 8": (SYNTAX, 8),
        "SR (complete model), beam 8": (COMPLETE, 8),
        f"SR (our default), beam {close}": (DEFAULT, close),
    }
    rows: list[list[Any]] = []
    for title, (variant, beam) in parsers.items():
        (stage,) = study.model(variant, 0).first_stages
        stage.operations = counts = list[int]()
        study.model(variant, 0).parse(texts, beam=beam)
        stage.operations, smatch = None, study.scores(variant, beam=beam)["smatch"]
        rows.append(
            [title, smatch, sum(counts) // len(texts), study.milliseconds(variant, beam, texts)]
        )
    rows = [[*row, rows[0][2] / row[2], rows[0][3] / row[3]] for row in rows]
    length = statistics.mean(len(tokenize(text).tokens) for text in texts)
    header = [
        "Dev Smatch",
        "Operations",
        "ms",
        "CKY's operations over these",
        "CKY's time over this",
    ]
    return markdown([f"{len(texts)} sentences, {length:.1f} tokens on average", *header], rows)


EXPERIMENTS: dict[str, Callable[[Study], str]] = {
    experiment.__name__: experiment for experiment in (table1, table2, figure6, figure7, operations)
}


def run(study: Study, names: Sequence[str]) -> None:
    """Prints each experiment's table, and writes it to the study's folder."""
    cache_compilations()
    for name in names:
        table = EXPERIMENTS[name](study)
        write_atomically(study.folder / f"{name}.md", table + "\n")
        print(f"{name}\n\n{table}\n", flush=True)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    given = flags.FLAGS
    run(
        Study(Path(given.workdir), given.corpus, given.seeds, [f"--config.{x}" for x in given.set]),
        given.only,
    )


if __name__ == "__main__":
    flags.DEFINE_string(
        "workdir", None, "Where models, scores, tables and plots go.", required=True
    )
    flags.DEFINE_string("corpus", "open", "A corpus that configs/sr_amr.py names.")
    flags.DEFINE_integer("seeds", 3, "How many times each of the paper's variants is trained.")
    flags.DEFINE_list("only", list(EXPERIMENTS), "The experiments to run.")
    flags.DEFINE_multi_string("set", [], "A config field of every model, as FIELD=VALUE.")
    flags.register_validator(
        "only",
        lambda names: set(names) <= EXPERIMENTS.keys(),
        f"choose from {', '.join(EXPERIMENTS)}",
    )
    app.run(main)
