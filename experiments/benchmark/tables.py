"""Writes measurements as Markdown tables."""

from collections.abc import Mapping
from typing import Any

Table = dict[str, dict[str, Any]]  # Rows by name.


def markdown(rows: Table) -> str:
    """
    >>> print(markdown({"a": {"x": 1234.5, "y": 0.123}, "b": {"y": 7}}))
    | | x | y |
    | --- | --- | --- |
    | a | 1,234 | 0.12 |
    | b |  | 7 |
    """

    def cell(value: Any) -> str:
        digits = 0 if isinstance(value, int) else (abs(value) < 100) + (abs(value) < 10)
        return f"{value:,.{digits}f}"

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [f"| | {' | '.join(columns)} |", "| --- " * (len(columns) + 1) + "|"]
    for name, row in rows.items():
        lines.append(
            f"| {name} | {' | '.join(cell(row[c]) if c in row else '' for c in columns)} |"
        )
    return "\n".join(lines)


def document(tables: Mapping[str, Table]) -> str:
    """Each table under its title."""
    return "\n".join(f"### {title}\n\n{markdown(rows)}\n" for title, rows in tables.items())
