"""Measures the lambda-calculus parser on Geo880.

    python -m experiments.geo folds --workdir=runs/geo [--parts=5] [--config.FIELD=VALUE ...]
    python -m experiments.geo test --workdir=runs/geo

`folds` is for choosing settings. It cuts the ten training folds into parts, and scores each part
with a parser that was trained on the others. `test` trains on all ten, and scores the 280 test
sentences: with three seeds, with the names as the only lexicon, and with those names on a copy of
the corpus whose sentences and names are reversed word by word.
"""

import argparse
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ccg.logic.files import read_pairs
from ccg.logic.types import Types
from ccg.textio import read_lines, write_atomically
from training.logic.corpora import FOLDS, geo_file
from training.run import load_config, train

SEEDS = 0, 1, 2


def _backwards(words: str) -> str:
    """
    >>> _backwards("rivers in new york")
    'york new in rivers'
    """
    return " ".join(reversed(words.split()))


def write_reversed(folder: Path) -> dict[str, Path]:
    """Writes Geo880 and its names with their words reversed. Returns the config's fields."""
    files = {name: folder / f"{name}.txt" for name in ("corpus", "test_files", "lexicon")}
    for field, names in ("corpus", FOLDS), ("test_files", ["test.ccg"]):
        pairs = [pair for name in names for pair in read_pairs(geo_file(name), Types())]
        write_atomically(
            files[field], "".join(f"{_backwards(p.text)}\n{p.form}\n\n" for p in pairs)
        )
    entries = [line.split(":-") for line in read_lines(geo_file("np-list.lex")) if ":-" in line]
    write_atomically(
        files["lexicon"], "".join(f"{_backwards(w)} :-{rest}\n" for w, rest in entries)
    )
    return files | {"types": geo_file("geo.types")}


def _exact_match(folder: Path, overrides: Sequence[str], **fields: Any) -> float:
    """Trains, or finds a finished run, and gives its score on the config's test files."""
    flags = [*overrides, *(f"--config.{field}={value}" for field, value in fields.items())]
    metrics = train(load_config("sr_lambda:geo880", flags), folder, folder.parent / "cache")
    return metrics["test"]["exact_match"]


def cross_validate(workdir: Path, parts: int, overrides: Sequence[str]) -> dict[str, Any]:
    """Each part's exact match, and their mean. `parts` must divide the ten folds evenly."""
    folds, size, scores = [str(geo_file(name)) for name in FOLDS], len(FOLDS) // parts, []
    lexicons = ",".join(str(geo_file(name)) for name in ("np-list.lex", "seed.lex"))
    shared = [f"--config.types={geo_file('geo.types')}", f"--config.lexicon={lexicons}", *overrides]
    for part in range(parts):
        held_out = folds[part * size : (part + 1) * size]
        rest = ",".join(fold for fold in folds if fold not in held_out)
        folder = workdir / f"part{part}"
        scores.append(_exact_match(folder, shared, corpus=rest, test_files=",".join(held_out)))
    return {"parts": scores, "exact_match": round(statistics.mean(scores), 2)}


def score_test(workdir: Path, overrides: Sequence[str]) -> dict[str, Any]:
    """Exact match on the test sentences, under each condition."""
    seeds = [_exact_match(workdir / f"seed{seed}", overrides, seed=seed) for seed in SEEDS]
    return {
        "seeds": seeds,
        "exact_match": round(statistics.mean(seeds), 2),
        "names_only": _exact_match(workdir / "names", overrides, lexicon=geo_file("np-list.lex")),
        "reversed": _exact_match(
            workdir / "reversed", overrides, **write_reversed(workdir / "data")
        ),
    }


def main() -> None:
    reader = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    reader.add_argument("experiment", choices=("folds", "test"))
    reader.add_argument("--workdir", type=Path, required=True)
    reader.add_argument("--parts", type=int, choices=(2, 5, 10), default=10)
    flags, overrides = reader.parse_known_args()
    if flags.experiment == "folds":
        print(json.dumps(cross_validate(flags.workdir, flags.parts, overrides)))
    else:
        print(json.dumps(score_test(flags.workdir, overrides)))


if __name__ == "__main__":
    main()
