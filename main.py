"""The command: `python main.py --help`. Installed, it is `ccg`.

Each command imports what it needs when it runs, so that help and flag errors are quick.
"""

import functools
import gc
import itertools
import json
import logging
import os
import sys
from collections.abc import Iterable
from typing import Any

import ccg
from ccg.cli.collector import no_collection
from ccg.cli.command import Request, UsageError, help_text, read_request
from ccg.textio import open_output, read_lines

PROGRAM = f"python {sys.argv[0]}" if __name__ == "__main__" else "ccg"
REAL_CORPORA = {"amr": "sr_amr.py:little_prince", "syntax": "astar_ccg.py:ud_english"}


def _paths(value: str | None) -> list[str]:
    """The paths between commas, unless the whole value is a path."""
    return [value] if value and os.path.exists(value) else value.split(",") if value else []


def _write(request: Request, pieces: Iterable[str]) -> None:
    """Writes to `--output`, which is left alone until the first piece is ready."""
    values, pieces = request.flags, iter(pieces)
    inputs = [values[name].value for name in ("input", "lexicon") if name in values]
    inputs += _paths(values.predictions) if "predictions" in values else []
    first = next(pieces)
    with open_output(values.output, inputs=filter(None, inputs)) as output:
        for piece in itertools.chain([first], pieces):
            output.write(piece)
            output.flush()


@no_collection()
def _load(request: Request) -> Any:
    values = request.flags.flag_values_dict()
    model = values["model"]
    parser: Any = ccg.load(model if "," not in model or os.path.isdir(model) else model.split(","))
    search = {name: values[name] for name in ("decoder", "roots") if values.get(name)}
    if parser.kind != "syntax" and search:
        raise ccg.CcgError("only syntax models take --decoder and --roots")
    if parser.kind != "amr" and (values.get("lexicon") or request.command == "lexicon"):
        raise ccg.CcgError("only AMR models have a lexicon; a syntax model has a supertagger")
    if values.get("lexicon"):
        parser.add_entries(values["lexicon"])
    gc.freeze()  # The model lives as long as the command, so the cycle collector can skip it.
    return parser.with_search(**search) if search else parser


def train(request: Request) -> None:
    from models.runtime.memory import reuse_freed_memory

    reuse_freed_memory()
    from training.core.workdir import to_json
    from training.run import default_workdir, load_config, train

    config = load_config(request.flags.config, request.overrides)
    workdir = request.flags.workdir or default_workdir(config)
    print(to_json(train(config, workdir, request.flags.cache)), end="", flush=True)
    print(f"To parse with this model:\n  {PROGRAM} parse --model={workdir}", file=sys.stderr)
    if config.corpus == "sample":
        print(
            "This was the small embedded sample, so the scores mean little. For a real corpus:\n"
            f"  {PROGRAM} --config=configs/{REAL_CORPORA[config.parser]}",
            file=sys.stderr,
        )


def parse(request: Request) -> None:
    # Workers share the GPU, so no process may reserve most of its memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    parser = _load(request)
    from ccg.english.sentences import split_sentences
    from ccg.streaming import parse_stream
    from models.runtime.cluster import on_cluster
    from models.runtime.workers import in_processes

    values, lines = request.flags, read_lines(request.flags.input)
    lines = split_sentences(lines) if values.split else lines
    options = {name: getattr(values, name) for name in ("format", "beam", "nbest", "tokenized")}
    spread: Any = functools.partial(on_cluster, address=values.ray) if values.ray else in_processes
    map_fn = functools.partial(spread, workers=values.workers)
    _write(request, parse_stream(parser, lines, map_fn=map_fn, **options))


def evaluate(request: Request) -> None:
    values = request.flags
    if values.predictions or values.format != "json":
        from training.evaluation import report

        parser, paths = _load(request) if values.model else None, _paths(values.predictions)
        options = {"beam": values.beam, "format": values.format}
        _write(request, report(gold=values.input, parser=parser, predictions=paths, **options))
        return
    from training.core.workdir import to_json
    from training.run import evaluate

    metrics = evaluate(_load(request), request.flags.input, request.flags.beam)
    _write(request, [to_json(metrics, indent=None)])


def lexicon(request: Request) -> None:
    _write(request, [str(_load(request).lexicon).rstrip("\n") + "\n"])


def convert(request: Request) -> None:
    from training.conversion.convert import convert_file

    values = request.flags
    with open_output(values.output, inputs=[values.input]) as output:
        report = convert_file(values.input, output, language=values.language)
    print(json.dumps(report, indent=1), file=sys.stderr)


def sweep(request: Request) -> None:
    from experiments.sweep import sweep

    values = request.flags
    table = sweep(values.config, request.overrides, values.grid, values.workdir, values.cache)
    with open_output("-", inputs=()) as output:
        print(table, file=output)


def run() -> None:
    """Runs the command in `sys.argv`. Whatever the user can fix is one line on standard error."""
    arguments = sys.argv[1:]
    logging.getLogger("penman").setLevel(logging.ERROR)  # It remarks on every repeated triple.
    try:
        if arguments == ["--version"]:
            print(ccg.__version__)
        elif (
            not arguments or {"-h", "--help", "--helpfull"} & {*arguments} or arguments[0] == "help"
        ):
            print(help_text(PROGRAM, arguments))
        else:
            request = read_request(arguments)
            commands = train, parse, evaluate, lexicon, convert, sweep
            {command.__name__: command for command in commands}[request.command](request)
        sys.stdout.flush()
        gc.freeze()  # Or Python would spend most of a second on collecting as it exits.
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits.
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except (ccg.CcgError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)


if __name__ == "__main__":
    run()
