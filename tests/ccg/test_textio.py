import gzip
import os

import pytest

from ccg.errors import CcgError, FormatError
from ccg.textio import read_lines, write_atomically, write_output

CLEAN = "Zoë left.\n\nWe stayed.\n".encode()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("clean.txt", CLEAN),
        ("bom.txt", b"\xef\xbb\xbf" + CLEAN),
        ("crlf.txt", CLEAN.replace(b"\n", b"\r\n")),
        ("cr.txt", CLEAN.replace(b"\n", b"\r")),
        ("no-last-newline.txt", CLEAN[:-1]),
        ("packed.txt.gz", gzip.compress(CLEAN, mtime=0)),
    ],
)
def test_files_as_people_save_them(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert list(read_lines(tmp_path / name)) == ["Zoë left.", "", "We stayed."]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("latin.txt", b"fine\nZo\xeb\n", "latin.txt:2: this is not UTF-8"),
        ("wide.txt", "fine\n".encode("utf-16"), "wide.txt:1: this is not UTF-8"),
        ("cut.gz", gzip.compress(CLEAN, mtime=0)[:15], "cut.gz:1: damaged gzip"),
        ("plain.gz", CLEAN, "plain.gz:1: damaged gzip"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(FormatError, match=message):
        list(read_lines(tmp_path / name))


def test_missing_file(tmp_path):
    with pytest.raises(FormatError, match="absent.txt: cannot read"):
        list(read_lines(tmp_path / "absent.txt"))


def test_a_failed_write_is_reported_and_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(CcgError, match="cannot write"):
        write_atomically(tmp_path / "folder", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


@pytest.mark.parametrize(
    ("name", "parts"),
    [("out", ["out.partial", "out.partial-2"]), ("out.gz", ["out.partial.gz", "out.partial-2.gz"])],
)
def test_an_interrupted_output_is_kept_beside_the_old_one(tmp_path, name, parts):
    def interrupted(*pieces):
        yield from pieces
        raise KeyboardInterrupt

    write_output(path := str(tmp_path / name), ["old\n"])
    with pytest.raises(KeyboardInterrupt):
        write_output(path, interrupted(""))
    for part in parts:
        with pytest.raises(KeyboardInterrupt, match=part):
            write_output(path, interrupted(part))
    found = {file.name: list(read_lines(file)) for file in tmp_path.iterdir()}
    assert found == {name: ["old"]} | {part: [part] for part in parts}


def test_an_output_keeps_its_link_and_its_mode(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    write_output("~/link", ["new"])
    assert (tmp_path / "link").is_symlink() and (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_a_named_pipe_gets_each_piece_at_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    def pieces():
        yield "first"
        yield os.read(reader, 99).decode().upper()

    write_output(str(tmp_path / "pipe"), pieces())
    assert os.read(reader, 99) == b"FIRST"
    os.close(reader)
