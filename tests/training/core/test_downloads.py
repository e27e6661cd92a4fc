import functools
import gzip
import hashlib
import http.server
import threading

import pooch
import pytest

from ccg.errors import CcgError
from training.core.downloads import Download, fetch

DATA = b"(a / b)\n"
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The address of a local server with one file, and an empty cache."""
    monkeypatch.delenv("CCG_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache" / name)
    (tmp_path / "corpus.txt").write_bytes(DATA)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_downloaded_once(served, tmp_path):
    file = Download("amr/corpus.txt", f"{served}/corpus.txt", SHA256)
    assert fetch(file).read_bytes() == DATA
    (tmp_path / "corpus.txt").unlink()
    assert fetch(file).read_bytes() == DATA


def test_a_failed_download_is_explained_and_not_kept(served, tmp_path):
    with pytest.raises(CcgError, match="wrong SHA-256"):
        fetch(Download("corpus.txt", f"{served}/corpus.txt", "0" * 64))
    with pytest.raises(CcgError, match="cannot download .*absent.txt.*CCG_DATA"):
        fetch(Download("absent.txt", f"{served}/absent.txt", SHA256))
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_ccg_data_stands_in_for_the_download(tmp_path, monkeypatch):
    monkeypatch.setenv("CCG_DATA", str(tmp_path))
    file = Download("corpus.txt", "unused", SHA256)
    with pytest.raises(CcgError, match="has no corpus.txt"):
        fetch(file)
    (tmp_path / "corpus.txt.gz").write_bytes(gzip.compress(DATA))
    assert fetch(file) == tmp_path / "corpus.txt.gz"
    (tmp_path / "corpus.txt").write_bytes(DATA[:-3])
    with pytest.raises(CcgError, match="wrong SHA-256"):
        fetch(file)
