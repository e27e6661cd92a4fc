r"""CCGbank's PARG format: each sentence's predicate-argument dependencies.

A sentence opens with `<s id="wsj_0001.1"> N`, where N is its last word's index, and closes with
`<\s>`. A row is the argument's index, the predicate's index, the predicate's category, the slot,
the two words, and `<XB>` or `<XU>` on a long-range dependency.
"""

import re
from collections.abc import Iterator, Sequence
from os import PathLike

from ccg.categories import parse_category
from ccg.errors import FormatError
from ccg.formats.auto import escape
from ccg.syntax.dependencies import Dependency
from ccg.textio import read_lines

_OPENING = re.compile(r'<s(?: id="([^"]*)")?>')
_CLOSINGS = ("<\\s>", "</s>")


def format_parg(name: str, tokens: Sequence[str], dependencies: Sequence[Dependency]) -> str:
    """One sentence's lines, each with its line break."""
    quoted = escape(name).replace('"', "'")
    lines = [f'<s id="{quoted}"> {len(tokens) - 1}']
    for predicate, category, slot, argument in sorted(dependencies, key=lambda d: d.argument):
        words = f"{escape(tokens[argument])} {escape(tokens[predicate])}"
        lines.append(f"{argument} \t {predicate} \t {category} \t {slot} \t {words}")
    return "\n".join([*lines, _CLOSINGS[0], ""])


def read_parg(path: str | PathLike) -> Iterator[tuple[str, list[Dependency]]]:
    """Each sentence's id and dependencies."""
    name, number = None, 0
    found: list[Dependency] = []
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if not fields:
            continue
        if name is None:
            if not (opening := _OPENING.match(line)):
                raise FormatError('expected `<s id="...">`', path, number)
            name = opening[1] or str(number)
        elif fields[0] in _CLOSINGS:
            yield name, found
            name, found = None, []
        else:
            try:
                argument, predicate, slot = (int(fields[at]) for at in (0, 1, 3))
                found.append(Dependency(predicate, parse_category(fields[2]), slot, argument))
            except (ValueError, IndexError, FormatError):
                reason = "expected two word indices, a category and a slot"
                raise FormatError(reason, path, number) from None
    if name is not None:
        raise FormatError(f"the file ends inside sentence {name}", path, number)
