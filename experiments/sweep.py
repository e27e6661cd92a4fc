"""Trains every config of a grid, and tabulates the results. Running it again resumes it.

python main.py sweep --config=configs/sr_amr.py:little_prince --grid=seed=1,2,3
"""

import collections
import csv
import io
import itertools
import json
import re
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax

from ccg.errors import CcgError
from ccg.textio import write_atomically
from training.config_checks import check_config
from training.core.loop import report
from training.core.workdir import METRICS, Workdir, digest, flatten
from training.run import default_workdir, load_config, train

HEADLINES = "smatch", "labelled_f1", "supertag_accuracy"

Point = dict[str, str]  # A value for each field of the grid, as it was typed.
Result = tuple[Point, Mapping[str, Any]]


def expand(axes: Sequence[str]) -> list[Point]:
    """Every combination of the axes' values. A comma within brackets belongs to its value.

    >>> expand(["seed=1,2", "sizes=(8,4)"])
    [{'seed': '1', 'sizes': '(8,4)'}, {'seed': '2', 'sizes': '(8,4)'}]
    """
    grid: dict[str, list[str]] = {}
    for axis in axes:
        field, _, text = axis.removeprefix("config.").partition("=")
        if not text or field in grid:
            raise CcgError(f"--grid={axis}: write FIELD=VALUE,VALUE,... once for each field")
        grid[field] = list(dict.fromkeys(map(str.strip, re.split(r",(?![^(\[]*[)\]])", text))))
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _folder_name(point: Point) -> str:
    name = "+".join(f"{field}={value}" for field, value in sorted(point.items()))
    safe = re.sub(r"[^\w.=+-]", "_", name)[:120]
    return name if safe == name else f"{safe}-{digest(point)}"


def tabulate(results: Sequence[Result]) -> str:
    """A Markdown table of the headline scores, with their mean and deviation over seeds.

    >>> print(tabulate([({"seed": s}, {"dev.smatch": f}) for s, f in [("1", 60), ("2", 62)]]))
    | runs | dev.smatch |
    | --- | --- |
    | 2 | 61.00 ± 1.41 |
    """
    fields = [field for field in results[0][0] if field != "seed"]
    names = dict.fromkeys(name for _, metrics in results for name in metrics)
    scores = [
        name for name in names if re.fullmatch(rf"(dev|test)\w*\.({'|'.join(HEADLINES)})", name)
    ]
    groups = collections.defaultdict(list)
    for point, metrics in results:
        groups[tuple(point[field] for field in fields)].append(metrics)
    rows = [[*fields, "runs", *scores], ["---"] * (len(fields) + 1 + len(scores))]
    for values, runs in groups.items():
        cells = [_spread([run[name] for run in runs if name in run]) for name in scores]
        rows.append([*values, str(len(runs)), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _spread(values: Sequence[float]) -> str:
    mean = f"{statistics.mean(values):.2f}" if values else ""
    return f"{mean} ± {statistics.stdev(values):.2f}" if values[1:] else mean


def _write_results(folder: Path, results: Sequence[Result]) -> None:
    rows, text = [{**metrics, **point} for point, metrics in results], io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(itertools.chain(results[0][0], *rows))))
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / "results.csv", text.getvalue())
    write_atomically(folder / "results.md", tabulate(results) + "\n")


def sweep(
    spec: str,
    overrides: Sequence[str],
    axes: Sequence[str],
    path: str | Path | None = None,
    cache: str | Path | None = None,
) -> str:
    """Runs the points of a grid that are not finished, and returns the table of all of them.

    Args:
      spec: The base config, as for `--config`.
      overrides: `--config.*` flags for every run.
      axes: Each `FIELD=VALUE,VALUE,...`.
      path: Gets a work directory for each point, `results.md` and `results.csv`.
      cache: The stage cache that the runs share; by default, in `path`.
    """
    points = expand(axes)
    configs = [
        load_config(spec, [*overrides, *(f"--config.{f}={value}" for f, value in point.items())])
        for point in points
    ]
    folder = Path(path or f"{default_workdir(load_config(spec, overrides))}-sweep")
    for point, config in zip(points, configs, strict=True):  # Before the first run starts.
        check_config(config, is_new=not (folder / _folder_name(point)).exists())
    results: list[Result] = []
    for number, (point, config) in enumerate(zip(points, configs, strict=True), 1):
        run = Workdir(folder / _folder_name(point), config).path
        finished = (run / METRICS).exists()
        report(f"Run {number} of {len(points)}: {run}{' (finished)' if finished else ''}")
        if not finished:
            train(config, run, cache or folder / "cache")
            jax.clear_caches()  # Or memory grows with every run's programs.
        results.append((point, dict(flatten(json.loads((run / METRICS).read_bytes())))))
        _write_results(folder, results)
    return tabulate(results)
