import pytest

from ccg.errors import FormatError
from training.syntax.embeddings import read_embeddings


def test_a_header_is_skipped_and_the_first_spelling_wins(tmp_path):
    (tmp_path / "v.txt").write_text("3 2\nThe 1 2\nthe 3 4\n\nfly -1 0.5 \n")
    vectors = read_embeddings(tmp_path / "v.txt", 2)
    assert {word: v.tolist() for word, v in vectors.items()} == {"the": [1, 2], "fly": [-1, 0.5]}


@pytest.mark.parametrize("line", ["b 1", "b 1 x", "b 1 nan"])
def test_a_bad_line_is_located(tmp_path, line):
    (tmp_path / "v.txt").write_text(f"a 1 2\n{line}\n")
    with pytest.raises(FormatError, match=r"v\.txt:2"):
        read_embeddings(tmp_path / "v.txt", 2)
