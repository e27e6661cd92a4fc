"""The spaCy component `ccg`, which sets `doc._.ccg` to a list with one parse for each sentence.

    nlp = spacy.blank("en")
    nlp.add_pipe("ccg", config={"model": "amr"})
    print(nlp("The boy wants to go.")._.ccg[0].amr)

Installing the package registers it; in a checkout, import this module first.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

import ccg
from ccg.formats.writers import to_record
from ccg.inputs import Excerpt, sentences_of


def _sentences(doc: Doc) -> list[Excerpt]:
    """The sentences that another component has marked, or else those that we find."""
    if not doc.has_annotation("SENT_START"):
        return sentences_of(ccg.Input(doc.text))
    return [Excerpt(span.text, start=span.start_char) for span in doc.sents]


def _sentence_parse(span: Span) -> Any:
    """The parse of a span that is a sentence, and otherwise None."""
    for parse in span.doc._.ccg or ():
        start, end = parse["span"] if isinstance(parse, dict) else parse.span
        if (start, end) == (span.start_char, span.end_char):
            return parse
    return None


class CcgComponent:
    """Parses the sentences of documents, many documents at a time under `nlp.pipe`."""

    def __init__(self, model: str, beam: int | None, nbest: int, records: bool):
        self.parser = ccg.load(model)
        self.beam, self.nbest, self.records = beam, nbest, records
        Doc.set_extension("ccg", default=None, force=True)
        Span.set_extension("ccg", getter=_sentence_parse, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            sentences = [_sentences(doc) for doc in docs]
            texts = [sentence for own in sentences for sentence in own]
            parses = iter(self.parser.parse(texts, beam=self.beam, nbest=self.nbest))
            for doc, own in zip(docs, sentences, strict=True):
                found = [next(parses) for _ in own]
                doc._.ccg = list(map(to_record, found)) if self.records else found
                yield doc


@Language.factory(
    "ccg", default_config={"model": "amr", "beam": None, "nbest": 1, "records": False}
)
def make_component(
    nlp: Language, name: str, model: str, beam: int | None, nbest: int, records: bool
) -> CcgComponent:
    """With `records`, parses are stored as the `jsonl` format's values, which spaCy can save."""
    return CcgComponent(model, beam, nbest, records)
