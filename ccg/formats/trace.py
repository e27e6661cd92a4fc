r"""Replays a derivation as the actions of a shift-reduce parser.

>>> from ccg.formats.auto import parse_auto
>>> tree = parse_auto(r"(<T S 1 2> (<L NP X X Dogs NP>) (<L S\NP X X bark S\NP>) )")
>>> print(*shift_reduce_trace(["Dogs", "bark"], tree), sep="\n")
step  action      stack     buffer
1     SHIFT Dogs  NP        bark
2     SHIFT bark  NP  S\NP
3     BINARY <    S
"""

from collections.abc import Sequence

from ccg.derivation import Derivation
from ccg.formats.proof import printable, rule_symbol
from ccg.rules import FRAGMENTS

SHOWN = 5  # Items of the stack and tokens of the buffer.


def shift_reduce_trace(tokens: Sequence[str], derivation: Derivation) -> list[str]:
    """A table of the actions, each with the top of the stack and the buffer that it leaves."""
    rows, read = [("step", "action", "stack", "buffer")], 0
    stack: list[str] = []

    def record(action: str) -> None:
        top = "  ".join(["..."] * (len(stack) > SHOWN) + stack[-SHOWN:])
        front = " ".join([*tokens[read : read + SHOWN], *["..."] * (len(tokens) > read + SHOWN)])
        rows.append((str(len(rows)), printable(action), top, printable(front)))

    def skip_to(position: int) -> None:
        nonlocal read
        while read < position:
            read += 1
            record(f"SKIP {tokens[read - 1]}")

    for step in derivation.steps():
        if step.rule == FRAGMENTS:  # No action joins fragments: they stay on the stack.
            continue
        if step.children:
            del stack[-len(step.children) :]
            action = f"{'BINARY' if step.children[1:] else 'UNARY'} {rule_symbol(step.rule)}"
        else:
            skip_to(step.start)
            action, read = f"SHIFT {step.word}", step.end
        stack.append(step.category.text)
        record(action)
    skip_to(len(tokens))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
