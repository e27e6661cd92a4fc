import gzip

import pytest

from ccg.errors import CcgError, FormatError
from ccg.textio import read_lines, write_atomically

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
