r"""Reads the text and the id of each row of a CSV, TSV or JSON Lines file.

>>> lines = ["key;body\n", 'a1;"It rained.\n', 'We left."\n', "a2;\n"]
>>> list(rows_from_lines(lines, "rows.csv", text_field="body", id_field="key"))
[Row(id='a1', text='It rained.\nWe left.'), Row(id='a2', text='')]
"""

import collections
import csv
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ccg.errors import FormatError
from ccg.inputs import Input
from ccg.textio import STANDARD_STREAM, read_lines

MAX_CELL = 2**24  # In characters. It bounds the memory that an unclosed quote can take.
_PREAMBLE = 20  # The fields must appear within this many rows, which leaves room for titles.
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # For a table of one column, whose commas are text.
_JSON_SUFFIXES = (".jsonl", ".ndjson")
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_SURROGATE = re.compile(r"[\ud800-\udfff]")

_Lines = Iterator[tuple[int, str]]  # Each line with its number.


class Row(NamedTuple):
    """A row's text, and its id: the id field's value, or else its number, counted from 1."""

    id: str | int
    text: str


def _suffix(path: str | os.PathLike) -> str:
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def is_table(path: str | os.PathLike) -> bool:
    """Whether a file's name says that it holds rows, and so should not be read as plain text."""
    return _suffix(path) in (".csv", ".tsv", *_JSON_SUFFIXES)


def _matches(field: str | None, fields: Sequence[str]) -> list[int]:
    """Where a field is among others: as it is spelled, or else ignoring case and outer spaces."""
    if field is None:
        return []
    exact = [at for at, name in enumerate(fields) if name == field]
    key = field.strip().casefold()
    return exact or [at for at, name in enumerate(fields) if name.strip().casefold() == key]


def _find(field: str | None, fields: Sequence[str], name: str, line: int) -> int:
    """Where a field is, or an error that lists the fields."""
    found = _matches(field, fields)
    if len(found) == 1:
        return found[0]
    if field is None:
        reason = "name the field that holds the text, with --text_field"
    else:
        reason = f"{'more than one field is' if found else 'no field is'} named {field!r}"
    listed = ", ".join(repr(each[:60]) for each in fields if each.strip())
    raise FormatError(f"{reason}; the fields are {listed or 'none'}", name, line)


def _objects(lines: _Lines, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its line's number. Decimals stay as written."""
    decoder = json.JSONDecoder(parse_float=str, parse_constant=lambda _: None, strict=False)
    for number, line in lines:
        if not line.strip():
            continue
        try:
            value = decoder.decode(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large or too deeply nested")
            reason = f"this is not JSON ({cause}); JSON Lines has one whole object on each line"
            raise FormatError(reason, name, number) from None
        if not isinstance(value, dict):
            reason = "this is not a JSON object; JSON Lines has one object on each line"
            raise FormatError(reason, name, number)
        yield number, value


def _value(record: dict[str, Any], key: str, name: str, line: int) -> str | int:
    value = record.get(key)
    if isinstance(value, list | dict):
        kind = "a list" if isinstance(value, list) else "an object"
        raise FormatError(f"the field {key!r} holds {kind}, and not text", name, line)
    if isinstance(value, str):  # Half of an emoji, as in a truncated post, cannot be written out.
        return _SURROGATE.sub("\ufffd", value)
    return "" if value is None else value


def _json_rows(
    lines: _Lines, name: str, text_field: str | None, id_field: str | None
) -> Iterator[Row]:
    objects = _objects(lines, name)
    wanted = [text_field] if id_field is None else [text_field, id_field]
    head: list[tuple[int, dict[str, Any]]] = []
    fields: list[str] = []
    for number, record in itertools.islice(objects, _PREAMBLE):  # The first may omit a field.
        head.append((number, record))
        fields = list(dict.fromkeys([*fields, *record]))
        if text_field is None or all(_matches(field, fields) for field in wanted):
            break
    text_key, *id_key = (fields[_find(field, fields, name, head[0][0])] for field in wanted)
    for count, (number, record) in enumerate(itertools.chain(head, objects), 1):
        key = _value(record, id_key[0], name, number) if id_key else count
        yield Row(key, str(_value(record, text_key, name, number)))


def _cells(line: str, delimiter: str) -> list[str]:
    """The cells of a line that may be the header."""
    return next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])


def _records(
    lines: _Lines, name: str, delimiter: str, *, padded: bool
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, with the number of its first line.

    Spreadsheets quote the cells of a TSV file, but most programs do not. So a row with tabs is
    taken literally if its quotes do not pair up, or if they would join rows that are complete.
    """
    used: list[tuple[int, str]] = []
    again: collections.deque[tuple[int, str]] = collections.deque()

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, None)):
            used.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=padded
            ):
                if delimiter == "\t" and len(used) > 1 and all("\t" in text for _, text in used):
                    tabs = {text.count("\t") for _, text in used}
                    if len(tabs) == 1 and min(tabs) + 1 >= len(cells):
                        break
                yield used[0][0], cells
                used.clear()
            else:
                return
        except csv.Error as error:
            if delimiter != "\t" and not (delimiter == _NO_DELIMITER and _suffix(name) == ".tsv"):
                reason = 'a quoted cell is not closed properly; write a quote inside one as ""'
                if "field limit" in str(error):
                    reason = f"a cell has over {MAX_CELL:,} characters, or its quote is not closed"
                raise FormatError(reason, name, used[0][0]) from None
        yield used[0][0], used[0][1].rstrip("\r\n").split(delimiter)
        again.extendleft(reversed(used[1:]))
        used.clear()


def _find_header(
    lines: _Lines, name: str, text_field: str | None
) -> tuple[tuple[int, str], str] | None:
    """Reads past a `sep=` line and any titles. Gives the header's line and the delimiter."""
    delimiters = "\t" + _DELIMITERS if _suffix(name) == ".tsv" else _DELIMITERS
    guess: tuple[tuple[int, str], str] | None = None  # For the message, if no header has the field.
    wide = False  # Whether the guess has several cells.
    widest = 0  # A header is wider than the titles above it. Otherwise it is a row of values.
    for number, line in itertools.islice(lines, _PREAMBLE):
        if declared := _SEP_LINE.fullmatch(line.rstrip("\r\n")):
            delimiters = declared[1]
            continue
        splits = {each: _cells(line[:100_000], each) for each in delimiters}
        named = [each for each in splits if _matches(text_field, splits[each])]
        delimiter = max(named or splits, key=lambda each: len(splits[each]))
        cells = splits[delimiter]
        filled = sum(bool(cell.strip()) for cell in cells)
        if named and filled > widest:
            return (number, line), _NO_DELIMITER if len(cells) == 1 else delimiter
        if len(cells) > 1 and line.count('"') % 2 and widest < 2:  # A name holds a line break.
            return (number, line), delimiter
        if filled > widest and not wide:
            guess, wide = ((number, line), delimiter), filled > 1
        widest = max(widest, filled) if filled else 0  # A blank row ends a title of any width.
    return guess


def _delimited_rows(
    lines: _Lines, name: str, text_field: str | None, id_field: str | None
) -> Iterator[Row]:
    # The csv module's limit is one for the whole process, so it is raised but never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    found = _find_header(lines, name, text_field)
    if not found:
        raise FormatError(f"no header names the fields in the first {_PREAMBLE} rows", name)
    header, delimiter = found
    padded = header[1].count(delimiter + " ") == header[1].count(delimiter) > 0
    records = _records(itertools.chain([header], lines), name, delimiter, padded=padded)
    number, fields = next(records)
    text_at = _find(text_field, fields, name, number)
    id_at = None if id_field is None else _find(id_field, fields, name, number)
    count = 0
    for number, cells in records:
        # In a table of one column, `""` is a row with empty text. Elsewhere it is a blank row.
        if not any(map(str.strip, cells)) and not (cells == [""] and len(fields) == 1):
            continue
        # Files that were joined repeat their header, and a pasted one may end in a code fence.
        if cells in (fields, ["```"]) and len(fields) > 1:
            continue
        if any(map(str.strip, cells[len(fields) :])):
            reason = (
                f"this row has {len(cells)} cells but the header has {len(fields)}; "
                f"put a cell that holds {delimiter!r} in double quotes"
            )
            raise FormatError(reason, name, number)
        cells += [""] * (len(fields) - len(cells))
        count += 1
        yield Row(count if id_at is None else cells[id_at].strip(), cells[text_at])


def rows_from_lines(
    lines: Iterable[str], name: str, text_field: str | None = None, id_field: str | None = None
) -> Iterator[Row]:
    """Each row of a table, lazily. Blank rows are skipped, but rows with empty text are not.

    Args:
      lines: The file's lines with their line endings, which a quoted cell keeps as they are.
      name: The file's name, for messages. Unless it ends as a table's does, the file is JSON Lines
        if it starts with "{". The delimiter of other files is read from their header.
      text_field: The field that holds the text.
      id_field: The field that holds the id. Without it, the rows are numbered from 1.

    Raises:
      FormatError: A row is malformed; or a field is unknown or `text_field` is missing, in which
        case the message lists the file's fields.
    """
    numbered: _Lines = enumerate(lines, 1)
    first = next((line for line in numbered if line[1].strip()), None)
    if first is None:
        return
    is_json = _suffix(name) in (*_JSON_SUFFIXES, ".json") or (
        not is_table(name) and first[1].lstrip().startswith("{")
    )
    read = _json_rows if is_json else _delimited_rows
    yield from read(itertools.chain([first], numbered), name, text_field, id_field)


def read_rows(
    path: str | os.PathLike, text_field: str | None = None, id_field: str | None = None
) -> Iterator[Row]:
    """Each row of a file, which may be compressed (`.gz`) or standard input (`-`).

    See `rows_from_lines`. Every line break within a cell is read as one line feed.
    """
    name = "standard input" if path == STANDARD_STREAM else os.fspath(path)
    return rows_from_lines((f"{line}\n" for line in read_lines(path)), name, text_field, id_field)


def read_texts(
    path: str | os.PathLike, text_field: str | None = None, id_field: str | None = None
) -> Iterator[str | Input]:
    """What `parse` reads from a file: each row of a table, or else each line with its ending."""
    if text_field is None and id_field is None and not is_table(path):
        return read_lines(path, endings=True)
    return (Input(row.text, row.id) for row in read_rows(path, text_field, id_field))
