"""Times every model on distinct, unseen sentences, beside BART-base and depccg.

pip install ".[peers]" && pip install --no-deps depccg==3.0.0
python -m experiments.benchmark --output=speed

It prints Markdown tables, and docs/speed.md explains them. Each measurement has a process of its
own. A peer that is not installed is left out. It needs a POSIX system.
"""

import json
import math
from pathlib import Path

from absl import app, flags

from ccg.textio import read_lines, write_atomically
from experiments.benchmark.measurements import Setting
from experiments.benchmark.parts import PARTS, SETTINGS, TRAINING, Benchmark
from experiments.benchmark.tables import Table, document
from experiments.benchmark.text import LENGTHS, brown_sentences


def main(_: list[str]) -> None:
    values = flags.FLAGS
    settings = {model: Setting(model) for model in values.model or ()}
    lines = read_lines(values.text) if values.text else brown_sentences()
    benchmark = Benchmark(
        settings or {name: SETTINGS[name] for name in values.setting},
        list(dict.fromkeys(filter(None, map(str.strip, lines)))),
        size=values.size,
        seconds=values.seconds,
        lengths=values.sentences,
        configs=values.train,
        against=values.against and Path(values.against).resolve(),
    )
    tables: dict[str, Table] = {}
    for part in values.part:
        for title, rows in getattr(benchmark, part)():
            tables[title] = rows
            print(document({title: rows}), flush=True)
            if values.output:  # After each table, so that a run that is stopped loses little.
                write_atomically(Path(f"{values.output}.md"), document(tables))
                write_atomically(Path(f"{values.output}.json"), json.dumps(tables, indent=1))


if __name__ == "__main__":
    flags.DEFINE_multi_enum("part", list(PARTS), PARTS, "What to measure.")
    flags.DEFINE_multi_enum("setting", list(SETTINGS), SETTINGS, "Which bundled models to time.")
    flags.DEFINE_multi_string("model", None, "A model folder to time in place of the bundled ones.")
    flags.DEFINE_string("text", None, "A file with a sentence a line. Default: the Brown corpus.")
    flags.DEFINE_integer("size", 20_000, "Sentences in a large input.", 1)
    flags.DEFINE_string("against", None, "A checkout of another commit, to time beside this one.")
    flags.DEFINE_string("output", None, "Also write the tables to OUTPUT.md and OUTPUT.json.")
    flags.DEFINE_multi_enum("sentences", list(LENGTHS), LENGTHS, "For the part `throughput`.")
    flags.DEFINE_float("seconds", math.inf, "Cut that part's inputs to about this much work.", 0.1)
    flags.DEFINE_multi_string("train", list(TRAINING), "`FILE:NAMES FIELD=VALUE ...` to train.")
    app.run(main)
