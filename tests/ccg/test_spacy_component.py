import importlib

import pytest


def test_documents_keep_their_own_sentences_and_records_can_be_saved(sample_run):
    spacy = pytest.importorskip("spacy")
    importlib.import_module("ccg.spacy_component")
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("ccg", config={"model": str(sample_run[0]), "records": True})
    first, empty, last = nlp.pipe(["The dog barked. Anna laughed.", "", "The cat sleeps."])
    assert [span._.ccg["text"] for span in first.sents] == ["The dog barked.", "Anna laughed."]
    assert empty._.ccg == [] and first[1:3]._.ccg is None
    restored = spacy.tokens.Doc(nlp.vocab).from_bytes(last.to_bytes())
    assert "sleep-01" in restored._.ccg[0]["amr"]
