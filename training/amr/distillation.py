"""Distillation: a larger model's derivations of plain text are silver data for a smaller one."""

import hashlib
from collections.abc import Sequence

from ccg.amr.values.stand_ins import abridge
from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError
from ccg.textio import read_lines
from models.amr.parser import AmrParser
from models.runtime.loading import find_model
from models.runtime.storage import MANIFEST, ModelFolder
from training.amr.corpora.named import Corpus, plain
from training.amr.stage_two_loss import TargetWriter
from training.conversion.corpus import EWT, load_pmb
from training.core.downloads import fetch
from training.core.loop import progress
from training.shift_reduce.examples import Example

LENGTHS = range(3, 41)  # Shorter lines teach little, and longer ones are more often wrong.
_CHUNK = 1024


def _public_text() -> list[str]:
    """The training sentences of EWT and the PMB, less any that their dev or test sets repeat."""
    ewt = {
        split: [line[9:].strip() for line in read_lines(fetch(file)) if line[:9] == "# text = "]
        for split, file in EWT.items()
    }
    pmb = {
        split: [" ".join(one.tokens).replace("~", " ") for one in load_pmb(split)]
        for split in ("train", "dev")
    }
    held_out = set(map(plain, ewt["dev"] + ewt["test"] + pmb["dev"]))
    return [text for text in ewt["train"] + pmb["train"] if plain(text) not in held_out]


def load_text(source: str, corpus: Corpus) -> list[str]:
    """The distinct lines of a file, or of the `public` text, less the corpus's own sentences."""
    known = corpus.held_out() | {plain(example.text) for example in corpus.train}
    distinct = {plain(t): t for t in (_public_text() if source == "public" else read_lines(source))}
    return [
        t for key, t in distinct.items() if key not in known and len(tokenize(t).tokens) in LENGTHS
    ]


def fingerprint(model: str) -> str:
    """A hash of all the model's files."""
    saved = ModelFolder(find_model(model), AmrParser.kind)
    if not saved.config.joint.enabled:
        raise CcgError(f"joint.distil_from must name a joint model, and {model} is not one")
    return hashlib.sha256((saved.path / MANIFEST).read_bytes()).hexdigest()


def label(model: str, texts: Sequence[str], write_targets: TargetWriter) -> list[Example]:
    """Silver examples of the sentences that the model parses completely."""
    parser, found = AmrParser.restore(find_model(model)), []
    grammar = parser.first_stages[0].inventory.grammar
    sentences = sorted(
        (abridge(tokenize(text)) for text in texts), key=lambda sentence: len(sentence.tokens)
    )
    for first in progress(range(0, len(sentences), _CHUNK), "distil"):
        chunk = sentences[first : first + _CHUNK]
        for sentence, forms in zip(chunk, parser.rank(chunk), strict=True):
            if forms and not (form := forms[0]).reason and form.resolution:
                tree = grammar.operations(form.hypothesis.actions)
                targets = write_targets(form.meaning, sentence.tokens, form.resolution)
                found.append(Example(sentence, [tree], silver=True, targets=targets))
    return found
