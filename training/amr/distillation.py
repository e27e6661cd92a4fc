"""Distillation: a stronger model's derivations of plain text are silver data for another.

That model, the teacher, may be an ensemble, and may search with a wider beam than its own.
"""

import hashlib
from collections.abc import Iterator, Sequence

from ccg.amr.results.dropped import dropped_words
from ccg.amr.values.stand_ins import abridge
from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError
from ccg.textio import read_lines
from models.amr.parser import AmrParser
from models.runtime.loading import find_model
from models.runtime.storage import MANIFEST, ModelFolder
from training.amr.corpora.named import Corpus, plain, split_sources
from training.amr.corpora.silver import treebank_text
from training.amr.stage_two_loss import TargetWriter
from training.core.loop import progress
from training.shift_reduce.examples import Example

LENGTHS = range(3, 41)  # Shorter lines teach little, and longer ones are more often wrong.
_CHUNK = 1024


def _public_text() -> list[str]:
    """The training sentences of EWT and the PMB, less any that their dev or test sets repeat."""
    held_out = set(map(plain, treebank_text("dev") + treebank_text("test")))
    return [text for text in treebank_text("train") if plain(text) not in held_out]


def fits(text: str) -> bool:
    """Whether a sentence has a length that is worth labelling."""
    return len(tokenize(text).tokens) in LENGTHS


def load_text(sources: str, corpus: Corpus) -> list[str]:
    """The distinct lines of some files, or of the `public` text, less the corpus's sentences."""
    known = corpus.held_out() | {plain(example.text) for example in corpus.train}
    distinct = {
        plain(text): text
        for source in split_sources(sources)
        for text in (_public_text() if source == "public" else read_lines(source))
    }
    return [text for key, text in distinct.items() if key not in known and fits(text)]


def fingerprint(models: str) -> str:
    """A hash of all the files of some models, whose names are separated by commas."""
    found = hashlib.sha256()
    for model in split_sources(models):
        saved = ModelFolder(find_model(model), AmrParser.kind)
        if not saved.config.joint.enabled:
            raise CcgError(f"joint.distil_from must name a joint model, and {model} is not one")
        found.update((saved.path / MANIFEST).read_bytes())
    return found.hexdigest()


def label(
    models: str, texts: Sequence[str], write_targets: TargetWriter, beam: int = 0
) -> Iterator[tuple[str, Example]]:
    """Each text that the teacher parses completely, with no content word lost, and its example.

    Args:
      models: The teacher's models, separated by commas.
      texts: The sentences.
      write_targets: Writes what stage two should decide.
      beam: The size of the beam; 0 for the teacher's own.
    """
    parser = AmrParser.ensemble([AmrParser.restore(find_model(m)) for m in split_sources(models)])
    ordered = sorted(texts, key=len)
    for first in progress(range(0, len(ordered), _CHUNK), "distil"):
        chunk = ordered[first : first + _CHUNK]
        sentences = [abridge(tokenize(text)) for text in chunk]
        ranked = parser.rank(sentences, beam or None)
        for text, sentence, forms in zip(chunk, sentences, ranked, strict=True):
            if not forms or (form := forms[0]).reason or not form.resolution:
                continue
            actions = form.hypothesis.actions
            if not dropped_words(form.meaning, form.resolution.types, actions, sentence):
                tree = form.stage.inventory.grammar.operations(actions)
                targets = write_targets(form.meaning, sentence.tokens, form.resolution)
                yield text, Example(sentence, [tree], silver=True, targets=targets)
