"""Runs a command line, and turns whatever the user can fix into one line on standard error."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable
from typing import NoReturn

import ccg
from ccg.cli.command import Request, UsageError, help_text, read_request


def _terminate(number: int, _: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def dispatch(program: str, commands: Iterable[Callable[[Request], None]]) -> None:
    """Calls the one of `commands` that `sys.argv` names. `program` is the name that help shows."""
    arguments = sys.argv[1:]
    logging.getLogger("penman").setLevel(logging.ERROR)  # It remarks on every repeated triple.
    try:
        if arguments == ["--version"]:
            print(ccg.__version__)
        elif (
            not arguments or {"-h", "--help", "--helpfull"} & {*arguments} or arguments[0] == "help"
        ):
            print(help_text(program, arguments))
        else:
            request = read_request(arguments)
            if "output" in request.flags:  # So that `kill` too says where the finished part is.
                signal.signal(signal.SIGTERM, _terminate)
            {command.__name__: command for command in commands}[request.command](request)
        sys.stdout.flush()
        gc.freeze()  # Or Python would spend most of a second on collecting as it exits.
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits.
        sys.exit(141)
    except KeyboardInterrupt as stop:
        for note in getattr(stop, "__notes__", ()):
            print(f"interrupted: {note}", file=sys.stderr)
        sys.exit(128 + (stop.args[0] if stop.args else signal.SIGINT))
    except (ccg.CcgError, OSError) as error:
        print("; ".join([f"error: {error}", *getattr(error, "__notes__", ())]), file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
