import unicodedata

import pytest

from ccg.amr.entries import read_entries
from ccg.amr.grammar import AmrGrammar


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [(unicodedata.normalize("NFD", "café"), "café"), ("o\ufb03\u00adce", "office")],
)
def test_a_pasted_lexicon_reads_as_its_clean_form(tmp_path, pasted, plain):
    found = []
    for word in pasted, plain:
        (path := tmp_path / "own.lex").write_text(f"{word}\u00a0:- N[sg] : {word}:<e,t>\n", "utf-8")
        found.append(list(read_entries(path, AmrGrammar())))
    assert found[0] == found[1] and found[0][0].lexeme.tokens == (plain,)
