import os

import pytest
from ml_collections import ConfigDict

from ccg.errors import CcgError
from training.amr.corpora.named import load_corpus


def load(corpus, **fields):
    return load_corpus(ConfigDict({"corpus": str(corpus), **fields}))


def write(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"# ::snt {n}\n(t / thing :wiki - :quant {n})\n" for n in range(count)))
    return path


def sizes(corpus):
    return len(corpus.train), [len(part) for part in corpus.dev.values()], len(corpus.test)


def test_the_sample_has_a_separate_dev_part():
    corpus = load("sample")
    assert sizes(corpus) == (175, [25], 0)
    assert len({example.text for example in corpus.train + corpus.dev["sample"]}) == 200


@pytest.mark.parametrize("inner", ["data/amrs/split", "data/split"])
def test_an_ldc_release_keeps_its_split(tmp_path, inner):
    for name, count in ("training/a", 3), ("training/b", 4), ("dev/a", 2), ("test/a", 1):
        write(tmp_path / "LDC [1]" / inner / f"{name}.txt", count)
    corpus = load(tmp_path / "LDC [1]")
    assert sizes(corpus) == (7, [2], 1)
    assert not corpus.train[0].graph.attributes(role=":wiki")


def test_a_release_is_read_once_and_has_a_proxy_split(tmp_path):
    for part, count in ("training", 4), ("dev", 2), ("test", 1):
        folder = tmp_path / "data/split" / part
        write(folder / f"amr-release-1.0-{part}-proxy.txt", count)
        write(folder / f"amr-release-1.0-{part}-bolt.txt", 10 * count)
        for copy in ".txt", ".txt.snt", ".txt.aligned":  # What JAMR's scripts leave.
            write(folder / f"{part}{copy}", 11 * count)
        write(folder / f"amr-release-1.0-{part}-proxy.txt.aligned", count)
    assert sizes(load(tmp_path)) == (44, [22], 11)
    assert sizes(load(f"proxy:{tmp_path}")) == (4, [2], 1)
    with pytest.raises(CcgError, match="is not an LDC release"):
        load(f"proxy:{tmp_path / 'data/split/dev'}")


@pytest.mark.parametrize("graph", ["(a / and :op1 (a / ant))", "(a / and :op1 (b))", "(a / b c d)"])
def test_one_bad_graph_is_reported_and_skipped(tmp_path, capsys, graph):
    path = write(tmp_path / "a.amr", 10)
    path.write_text(f"{path.read_text()}# ::snt Ants.\n{graph}\n{path.read_text()}")
    assert sizes(load(path)) == (18, [2], 0)
    assert f"Skipped a graph: {path}:22: " in capsys.readouterr().err


def test_own_files(tmp_path):
    first, second = write(tmp_path / "a.amr", 20), write(tmp_path / "b.amr", 10)
    assert sizes(load(first)) == (18, [2], 0)
    assert sizes(load(f"{first},{second}")) == sizes(load(tmp_path / "*.amr")) == (27, [3], 0)
    assert sizes(load(first, dev_files=str(second), test_files=str(first))) == (20, [10], 20)
    before = load(first).digest()
    first.write_text(first.read_text().replace(":quant 3", ":quant 4"))
    assert load(first).digest() != before


def test_mistakes(tmp_path):
    with pytest.raises(CcgError, match="no file matches litle_prince; the named corpora are"):
        load("litle_prince")
    with pytest.raises(CcgError, match="too small to split"):
        load(write(tmp_path / "small.amr", 3))
    (tmp_path / "bare.amr").write_text("\n(a / b)")
    with pytest.raises(CcgError, match="bare.amr:2: this graph has no `# ::snt`"):
        load(tmp_path / "bare.amr")


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="CCG_DATA is not set")
def test_the_public_corpora():
    corpus = load("open")
    assert sizes(corpus) == (3520, [145, 500], 143)
    assert (corpus.train[0].id, corpus.test[0].id) == ("lpp_1943.289", "lpp_1943.146")
    assert sizes(load("bio"))[:2] == (838, [500])
