import importlib

import pytest


def test_documents_keep_their_own_sentences_and_records_can_be_saved():
    spacy = pytest.importorskip("spacy")
    importlib.import_module("ccg.spacy_component")
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("ccg", config={"model": "amr", "records": True})
    first, empty, last = nlp.pipe(["The dog barked. Anna laughed.", "", "The cat sleeps."])
    assert [span._.ccg["text"] for span in first.sents] == ["The dog barked.", "Anna laughed."]
    assert [first.text[slice(*record["span"])] for record in first._.ccg][1] == "Anna laughed."
    assert empty._.ccg == [] and first[1:3]._.ccg is None
    restored = spacy.tokens.Doc(nlp.vocab).from_bytes(last.to_bytes())
    assert "sleep-01" in restored._.ccg[0]["amr"]
    nlp.remove_pipe("sentencizer")
    assert [record["span"] for record in nlp("Dr. Lee left. We stayed.")._.ccg] == [
        (0, 13),
        (14, 24),
    ]
