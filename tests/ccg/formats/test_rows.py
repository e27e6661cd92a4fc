import csv
import gzip
import io
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.errors import FormatError
from ccg.formats.rows import is_table, read_rows, rows_from_lines

ROWS = [("007", 'He said, "Go; now."'), ("a2", ""), ("a3", "It rained.\nZoë left.")]
CLEAN = 'key,body\n007,"He said, ""Go; now."""\na2,\na3,"It rained.\nZoë left."\n'


def rows(text, name="rows.csv", text_field="body", id_field="key"):
    return list(rows_from_lines(io.StringIO(text, newline=""), name, text_field, id_field))


def table(records, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows([("key", "body"), *records])
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        table(ROWS, delimiter=";"),
        table(ROWS, delimiter="\t"),
        table(ROWS, quoting=csv.QUOTE_ALL),
        "sep=^\n" + table(ROWS, delimiter="^"),
        "Survey answers,\nExported today, at noon\n\n" + CLEAN,
        CLEAN.replace("a2,\n", ",\n\na2\nkey,body\n") + ",\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("key,body", " Key ,BODY,,"),
        CLEAN.replace("key,body", 'key,body,"long\nname"'),
        CLEAN.replace(',"', ', "').replace("key,", "key, "),
    ],
)
def test_a_table_as_it_is_saved(tmp_path, text):
    (tmp_path / "rows.csv").write_bytes(text.encode())
    assert list(read_rows(tmp_path / "rows.csv", "body", "key")) == ROWS


def test_compressed_json_lines(tmp_path):
    path = tmp_path / "rows.jsonl.gz"
    lines = [json.dumps({"key": key, "body": body}) + "\n\n" for key, body in ROWS]
    path.write_bytes(gzip.compress("".join(lines).encode()))
    assert is_table(path) and is_table("A.CSV") and not is_table("a.txt.gz")
    assert list(read_rows(path, "body", "key")) == ROWS
    assert [row.id for row in read_rows(path, "body")] == [1, 2, 3]


def test_json_values_that_are_not_plain_text():
    text = '{"key": 1}\n{"key": 2.50, "body": null}\n{"body": 7}\n{"key": 0, "body": "\\ud83d"}'
    assert rows(text, "rows.jsonl") == [(1, ""), ("2.50", ""), ("", "7"), (0, "\ufffd")]


@pytest.mark.parametrize(
    ("header", "line"), [("key;body\n", "a;Go.\n"), ("", '{"key": "a", "body": "Go."}\n')]
)
def test_an_unnamed_stream_is_recognised_and_read_lazily(header, line):
    lines = itertools.chain([header], itertools.repeat(line))
    assert next(rows_from_lines(lines, "standard input", "body", "key")) == ("a", "Go.")


def test_one_column_keeps_its_commas_and_its_empty_text():
    found = rows('body\nYes, go; now.\n""\n\n"No, stay."\n', id_field=None)
    assert found == [(1, "Yes, go; now."), (2, ""), (3, "No, stay.")]


def test_quotes_in_an_unquoted_tsv_file_are_text():
    records = [("1", '"Go," she said.'), ("2", '"It is late.'), ("3", 'We must go."'), ("4", '"A')]
    text = "key\tbody\n" + "".join(f"{key}\t{body}\n" for key, body in records)
    assert rows(text, "rows.tsv") == records


def test_a_long_cell():
    assert rows(table([("a", "word " * 50_000)])) == [("a", "word " * 50_000)]


@pytest.mark.parametrize(
    ("name", "text", "fields", "message"),
    [
        ("a.csv", CLEAN, (None, None), "a.csv:1: .*--text_field; the fields are 'key', 'body'"),
        (
            "a.csv",
            "Title\nkey;body\n",
            ("x", None),
            "a.csv:2: no field is named 'x'.*'key', 'body'",
        ),
        ("a.csv", CLEAN, ("body", "id"), "a.csv:1: no field is named 'id'.*'key', 'body'"),
        ("a.csv", "kind,body\ntext,Go.\n", ("text", None), "a.csv:1: no field is named 'text'"),
        ("a.csv", "body,body\n", ("body", None), "a.csv:1: more than one field"),
        ("a.csv", CLEAN + "a4,Yes, go.\n", ("body", None), "a.csv:6: this row has 3 cells"),
        ("a.csv", CLEAN + 'a4,"Go.\na5,No.\n', ("body", None), "a.csv:6: a quoted cell is not"),
        ("a.jsonl", '{"a": 1, "b": 2}', (None, None), "a.jsonl:1: .*the fields are 'a', 'b'"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', ("a", None), "a.jsonl:2: this is not JSON"),
        ("a.jsonl", '[{"a": 1}]', ("a", None), "a.jsonl:1: this is not a JSON object"),
        ("a.jsonl", '{"a": ["x"]}', ("a", None), "a.jsonl:1: the field 'a' holds a list"),
        pytest.param("a.jsonl", "[" * 100_000, ("a", None), "a.jsonl:1: .*nested", id="deep"),
    ],
)
def test_a_message_names_the_place_and_the_cause(name, text, fields, message):
    with pytest.raises(FormatError, match=message):
        rows(text, name, *fields)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text('a ,;"\r\n|é', max_size=8), max_size=5), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(bodies, delimiter):
    records = [(f"r{at}", body) for at, body in enumerate(bodies)]
    assert rows(table(records, delimiter=delimiter)) == records
