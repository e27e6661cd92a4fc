"""The command: `python main.py --help`. Installed, it is `ccg`.

Each command imports what it needs when it runs, so that help and flag errors are quick.
"""

import functools
import json
import sys
from typing import Any

import ccg
from ccg.cli.command import Request
from ccg.cli.dispatch import dispatch
from ccg.cli.process import (
    cache_compilations,
    loading_a_model,
    releasing_memory,
    reuse_freed_memory,
)
from ccg.textio import write_output

PROGRAM = f"python {sys.argv[0]}" if __name__ == "__main__" else "ccg"
REAL_CORPORA = {
    "amr": "sr_amr.py:little_prince",
    "syntax": "astar_ccg.py:ud_english",
    "lambda": "sr_lambda.py:geo880",
}


def _load(request: Request) -> Any:
    """The parser that `--model` names, with the flags that change it applied."""
    values, models = request.flags.flag_values_dict(), request.paths("model")
    with loading_a_model():
        parser: Any = ccg.load(models if models[1:] else models[0])
    if (values.get("lexicon") or request.command == "lexicon") and not hasattr(parser, "lexicon"):
        raise ccg.CcgError("only semantic models have a lexicon; a syntax model has a supertagger")
    if values.get("lexicon"):
        parser.add_entries(values["lexicon"])
    search = {name: values[name] for name in ("decoder", "roots") if values.get(name)}
    if search and "decoder" not in parser.config.search:
        raise ccg.CcgError("only syntax models take --decoder and --roots")
    return parser.with_search(**search) if search else parser


def train(request: Request) -> None:
    reuse_freed_memory()
    cache_compilations()
    from training.core.workdir import to_json
    from training.run import default_workdir, load_config, train

    config = load_config(request.flags.config, request.overrides)
    workdir = request.flags.workdir or default_workdir(config)
    print(to_json(train(config, workdir, request.flags.cache)), end="", flush=True)
    print(f"To parse with this model:\n  {PROGRAM} parse --model={workdir}", file=sys.stderr)
    if config.corpus == "sample" and config.parser in REAL_CORPORA:
        print(
            "This was the small embedded sample, so the scores mean little. For a real corpus:\n"
            f"  {PROGRAM} --config=configs/{REAL_CORPORA[config.parser]}",
            file=sys.stderr,
        )


def parse(request: Request) -> None:
    parser = _load(request)
    from ccg.formats.rows import read_texts
    from ccg.streaming import BatchWriter, numbered, parse_stream, read_ahead
    from models.runtime.cluster import on_cluster
    from models.runtime.workers import in_processes

    values = request.flags
    lines = numbered(read_texts(values.input, values.text_field, values.id_field), values.split)
    writer = BatchWriter(parser, values.format, values.beam, values.nbest, values.tokenized)
    spread: Any = functools.partial(on_cluster, address=values.ray) if values.ray else in_processes
    map_fn = functools.partial(spread, workers=values.workers)
    request.write(releasing_memory(parse_stream(writer, read_ahead(lines), map_fn)))


def evaluate(request: Request) -> None:
    values = request.flags
    parser = _load(request) if values.model else None
    from training.evaluation import report

    request.write(
        report(values.input, parser, request.paths("predictions"), values.beam, values.format)
    )


def lexicon(request: Request) -> None:
    request.write([str(_load(request).lexicon).rstrip("\n") + "\n"])


def convert(request: Request) -> None:
    from ccg.formats.auto import format_entry
    from training.conversion.convert import Report, convert

    converted = convert(request.flags.input, request.flags.language, report := Report())
    request.write(format_entry(name, derivation, "CONVERTED") for name, derivation in converted)
    print(json.dumps(report.to_json(), indent=1), file=sys.stderr)


def sweep(request: Request) -> None:
    cache_compilations()
    from experiments.sweep import sweep

    values = request.flags
    table = sweep(values.config, request.overrides, values.grid, values.workdir, values.cache)
    write_output("-", [f"{table}\n"])


def run() -> None:
    """Runs the command in `sys.argv`."""
    dispatch(PROGRAM, [train, parse, evaluate, lexicon, convert, sweep])


if __name__ == "__main__":
    run()
