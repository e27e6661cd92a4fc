"""The command line's grammar: its commands, their absl flags, and their help."""

import difflib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from absl import flags

from ccg.errors import CcgError
from ccg.textio import read_lines, write_output

# Each command's summary and flags. `train` is the default.
COMMANDS = {
    "train": ("Train, save and evaluate a parser.", "config workdir cache"),
    "parse": (
        "Parse one sentence a line, a document, or the rows of a table.",
        "model input output format beam nbest tokenized split text_field id_field lexicon decoder "
        "roots workers ray",
    ),
    "evaluate": (
        "Score a model, or a file of predictions, on a gold file.",
        "model predictions input output format beam lexicon decoder roots",
    ),
    "lexicon": ("Print a semantic model's lexicon.", "model output"),
    "convert": ("Convert CoNLL-U dependencies to AUTO derivations.", "input output language"),
    "sweep": ("Train a grid of configs, and tabulate it.", "config grid workdir cache"),
}
_REQUIRED = "config", "model", "grid"
_EXAMPLES = """\
  {0} --config=configs/sr_amr.py:little_prince --workdir=runs/lp --config.seed=1
  {0} parse --model=runs/lp --input=in.txt --output=out.amr
  {0} evaluate --model=runs/lp --input=gold.amr"""


class UsageError(CcgError):
    """A mistake on the command line."""


class Request(NamedTuple):
    """A command, its flags, and the `--config.*` arguments, which only a config can check."""

    command: str
    flags: flags.FlagValues
    overrides: list[str]

    def paths(self, flag: str) -> list[str]:
        """The paths between the commas of a flag's value, unless the whole value is a path."""
        value = self.flags[flag].value if flag in self.flags else None
        return [] if not value else [value] if os.path.exists(value) else value.split(",")

    def write(self, pieces: Iterable[str]) -> None:
        """Writes to `--output`, unless that is one of the command's inputs."""
        inputs = [path for flag in ("input", "lexicon", "predictions") for path in self.paths(flag)]
        write_output(self.flags.output, pieces, inputs=inputs)


def _define(command: str) -> flags.FlagValues:
    values = flags.FlagValues()
    texts = {
        "config": "FILE[:CORPUS,PRESET,...]. Set any field with --config.FIELD=VALUE.",
        "workdir": "Where the run is kept and resumed. Default: a folder under runs/.",
        "cache": "A folder of cached stages to share with other runs.",
        "model": "A work directory, or a bundled model: amr, amr-large or syntax. "
        "A,B is an ensemble.",
        "format": "penman (AMR); lf (semantic); deps (syntax); auto, supertags, jsonl, xml, text, "
        "latex, html, trace. Default: penman, lf or auto, by the kind of model.",
        "text_field": "The field of a CSV, TSV or JSON Lines input that holds the text.",
        "id_field": "The field that holds each row's id. Default: the row's number.",
        "lexicon": "A text file of lexical entries to add to a semantic model.",
        "decoder": "A syntax model's search: global, local or rerank. Default: the model's.",
        "roots": "The categories that a syntax model may give a sentence, between spaces.",
        "ray": "Parse on the Ray cluster at this address; `local` starts one here.",
    }
    if command == "evaluate":
        del texts["format"]
        formats = ["json", "jsonl", "html"]
        flags.DEFINE_enum("format", "json", formats, "The scores, or each sentence's.", values)
        predictions = "A file of parses to score, in place of --model. A,B compares two."
        flags.DEFINE_string("predictions", None, predictions, values)
    for name, text in texts.items():
        flags.DEFINE_string(name, None, text, values)
    flags.DEFINE_string("input", "-", "A UTF-8 file, which may be .gz, or standard input.", values)
    flags.DEFINE_string("output", "-", "A file, which may be .gz, or standard output.", values)
    flags.DEFINE_integer("beam", None, "The beam size. Default: the model's.", 1, None, values)
    flags.DEFINE_integer("nbest", 1, "How many parses to write for a sentence.", 1, None, values)
    workers = "Processes for a long input. Default: up to one a core, with a GPU or four cores."
    flags.DEFINE_integer("workers", None, workers, 1, None, values)
    flags.DEFINE_bool("tokenized", False, "Split tokens at white space only.", values)
    flags.DEFINE_bool("split", False, "The input is running text: split its sentences.", values)
    flags.DEFINE_enum("language", "auto", ["auto", "english", "plain"], "The conventions.", values)
    flags.DEFINE_multi_string("grid", None, "FIELD=VALUE,VALUE,... for one axis.", values)
    values.remove_flag_values([name for name in values if name not in COMMANDS[command][1].split()])
    values.set_gnu_getopt()
    return values


def help_text(program: str, arguments: Sequence[str]) -> str:
    """The help of the command that the arguments name, or else the list of commands."""
    if command := next((argument for argument in arguments if argument in COMMANDS), None):
        values = _define(command)
        return (
            f"Usage: {program} {command} [flags]\n\n{COMMANDS[command][0]}\n"
            + values.get_help(include_special_flags=False).split(":\n", 1)[1].join("\n\n")
            + "  --flagfile: A file of more flags, one a line."
        )
    commands = "\n".join(f"  {name:<10}{summary}" for name, (summary, _) in COMMANDS.items())
    return (
        f"Usage: {program} [COMMAND] [flags]\n\n{commands}\n\nWith no command, --config trains. "
        f"`{program} COMMAND --help` lists a command's flags.\n\n{_EXAMPLES.format(program)}"
    )


def _expand(arguments: Sequence[str], within: tuple[str, ...] = ()) -> Iterator[str]:
    """The arguments, with each flag file replaced by its lines."""
    remaining = iter(arguments)
    for argument in remaining:
        if not (match := re.fullmatch(r"--?flagfile(?:=(.*))?", argument)):
            yield argument
            continue
        if (path := match[1] or next(remaining, "")) in within:
            raise UsageError(f"the flag file {path} includes itself")
        lines = [line.strip() for line in read_lines(path)]
        kept = [line for line in lines if line and not line.startswith(("#", "//"))]
        yield from _expand(kept, (*within, path))


def _unknown(what: str, name: str, known: Sequence[str]) -> UsageError:
    close = difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return UsageError(f"{what} {name}; {hint}")


def read_request(arguments: Sequence[str]) -> Request:
    """Reads a command line, without the program's name."""
    arguments = list(_expand(arguments))
    bare = (  # Not a flag, and not the value in `--flag value`.
        at
        for at, (before, argument) in enumerate(itertools.pairwise(["", *arguments]))
        if not argument.startswith("-") and not re.fullmatch(r"-[^=]+", before)
    )
    command = "train" if (at := next(bare, None)) is None else arguments.pop(at)
    if command not in COMMANDS:
        raise _unknown("there is no command", command, list(COMMANDS))
    values = _define(command)
    try:
        _, *rest = values(["ccg", *arguments], known_only=True)
    except flags.Error as error:
        raise UsageError(str(error)) from None
    for argument in rest:
        if "config" in values and re.match(r"--?(no)?config\.", argument):
            continue
        if argument.startswith("--"):
            known = [f"--{name}" for name in values]
            raise _unknown(f"{command} has no flag", argument.split("=")[0], known)
        if "config" not in values:
            raise UsageError(f"unexpected argument {argument!r}; name a file with --input=FILE")
    for name in "workdir", "cache":  # A shell leaves the `~` of `--flag=~/folder` as it is.
        if name in values and (folder := values[name].value):
            values[name].value = os.path.expanduser(folder)
    if "predictions" in values:
        if bool(values.model) == bool(values.predictions):
            raise UsageError("evaluate needs either --model or --predictions, and not both")
        for name in "beam", "lexicon", "decoder", "roots":
            if values.predictions and values[name].present:
                raise UsageError(f"--{name} needs --model: it cannot change saved predictions")
        return Request(command, values, rest)
    for name in _REQUIRED:
        if name in values and not values[name].value:
            raise UsageError(f"{command} needs --{name}: {values[name].help}")
    return Request(command, values, rest)
