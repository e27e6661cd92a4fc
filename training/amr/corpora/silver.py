"""Silver data: graphs that some parser wrote, from public corpora or from the user's files.

`load_silver` reads them as they are, and keeps them packed, as there may be hundreds of thousands.
`Cleaner` then makes each one fit to learn from, or drops it.
"""

import contextlib
import csv
import hashlib
import pickle
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import penman

from ccg.errors import FormatError
from ccg.formats.penman import AmrExample, parse_amr, split_entries
from ccg.textio import read_lines
from training.amr.corpora import named
from training.amr.corpora.draft import Draft
from training.amr.corpora.modernize import modernize
from training.amr.corpora.named import Corpus, plain
from training.amr.corpora.repair import Repair, Repairer
from training.amr.corpora.sources import pinned
from training.amr.suites.cases import SUITES, read_cases
from training.conversion.corpus import EWT, load_pmb
from training.core.downloads import fetch

# The public corpora. Of a sentence that is in several, the last one's graph is kept.
NAMES = "sts", "para", "sick", "speeches", "fallacies", "arguments", "events", "pairs", "relatives"
AS_SPEECH = 10  # One public sentence in this many loses its capitals and its final punctuation.
BRACKETED = 40  # And one in this many gets square brackets that mean nothing.

_NO_TRIPLES = penman.Graph()  # Training reads only the trees.
_HEADER = re.compile(r"#\d String|sentence_\w")  # A column's name, which the parser also parsed.
_FAILED_ROLES = frozenset(["rel", "instance"])
# The frames that Bio uses for references, and the words that they need in any other text.
_NEEDS_WORD = {"cite-01": "cit", "describe-01": "descri", "publication-91": "publi"}
_SPACED = [  # What tokenizers did to the public text, and how to undo it.
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\s+", " "),
        (r" - - ", " -- "),
        (r"(?<=\w) @?-@? (?=\w)", "-"),
        (r"\b([A-Za-z]) \. (?=[A-Za-z] ?\.)", r"\1."),
        (r"(?<=\d) , (?=\d{3}\b)", ","),
        (r"(?<=\d) ([.:]) (?=\d)", r"\1"),
        (r"(?<=\w) ?(['’]) (?=(?:s|t|re|ve|ll|d|m)\b)", r"\1"),
        (r" (?=[.,;:!?%)\]](?!\w)|n['’]t\b|['’](?:s|re|ve|ll|d|m)\b)", ""),
        (r"(?<=[(\[$]) ", ""),
    )
]
_TOKENIZED = frozenset(["speeches", "events"])
_NOUN = re.compile(r"\b(?:[Tt]he|[Aa]n?) [a-z]+(?=[ ,.])")


class Silver(NamedTuple):
    """A sentence with its pickled tree, and the name of its corpus if that is public."""

    text: str
    packed: bytes
    corpus: str = ""


def detokenize(text: str) -> str:
    """Tokenized text as people write it.

    >>> detokenize("The U . S . does n't owe $ 1 , 200 to its so - called friends .")
    "The U.S. doesn't owe $1,200 to its so-called friends."
    """
    for pattern, replacement in _SPACED:
        text = pattern.sub(replacement, text)
    return text.strip()


def _entries(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each sentence of a public file, with the lines of its graph."""
    if ".csv" not in path.suffixes:
        for _, metadata, lines in split_entries(read_lines(path)):
            yield metadata.get("snt", ""), lines
        return
    for row in csv.DictReader(f"{line}\n" for line in read_lines(path)):
        lines = (row.get("amr") or row["amr_string"]).split("\n")
        yield " ".join((row.get("text") or lines[0].removeprefix("# ::tok")).split()), lines


def _public(name: str) -> Iterator[Silver]:
    """The distinct sentences of a public corpus. Only their graphs are parsed."""
    files = named.SILVER if name == "sts" else pinned(f"amr-silver/{name}/")
    entries = {plain(own[0]): own for file in files for own in _entries(fetch(file))}
    for text, lines in entries.values():
        with contextlib.suppress(FormatError):  # A parser's output is not always a graph.
            for example in parse_amr(lines, name, wiki=False):
                yield Silver(text, pickle.dumps(example.tree.node), name)


def load_silver(sources: str, corpus: Corpus) -> list[Silver]:
    """The distinct sentences of some sources, less any that the corpus has.

    Args:
      sources: Separated by commas: names in `NAMES`, `all` for all of them, or PENMAN files.
      corpus: The gold data.
    """
    distinct: dict[str, Silver] = {}
    for source in named.split_sources(sources):
        if source in (*NAMES, "all"):
            found = (one for name in NAMES if source in (name, "all") for one in _public(name))
        else:
            pairs = named.iter_files(source, [*NAMES, "all"])
            found = (Silver(e.text, pickle.dumps(e.tree.node)) for e in pairs)
        distinct |= {plain(one.text): one for one in found}
    known = corpus.held_out() | {plain(example.text) for example in corpus.train}
    return [one for key, one in distinct.items() if key not in known]


def silver_digest(silver: Iterable[Silver]) -> str:
    """What `Corpus.digest` gives for a corpus of these, with one tree in memory at a time."""
    found = hashlib.sha256(b"[[")
    for number, (text, packed, _) in enumerate(silver):
        found.update((", " * bool(number) + ascii((text, pickle.loads(packed)))).encode())
    found.update(b"]]")
    return found.hexdigest()[:16]


def treebank_text(split: str) -> list[str]:
    """The sentences of one split of EWT and of the PMB, whose test set we do not use."""
    lines = read_lines(fetch(EWT[split]))
    ewt = [line[9:].strip() for line in lines if line.startswith("# text = ")]
    pmb = load_pmb(split) if split != "test" else []
    return ewt + [" ".join(one.tokens).replace("~", " ") for one in pmb]


def public_held_out() -> set[str]:
    """The sentences of the public dev and test sets and of our suites, as `plain` writes them."""
    suites = (case.text for path in SUITES.values() for case in read_cases(path))
    texts = *treebank_text("dev"), *treebank_text("test"), *suites
    return named.CORPORA["all"]().held_out() | set(map(plain, texts))


def _has_failed(draft: Draft, text: str) -> bool:
    """Whether the parser gave up on a part, or saw a reference where the text has none."""
    words = [word for concept in draft.concepts.values() if (word := _NEEDS_WORD.get(concept))]
    return any(word not in text.lower() for word in words) or any(
        edge.relation in _FAILED_ROLES or (edge.is_inverted and edge.child not in draft.concepts)
        for edge in draft.edges
    )


def _restore_capitals(draft: Draft, text: str) -> None:
    """Spells names as the sentence does. Some parsers write them in lower case."""
    for edge in draft.edges:
        if draft.concepts[edge.parent] == "name" and edge.child[0] == '"' and edge.child.islower():
            word, lower = edge.child[1:-1], text.lower()
            if word and len(lower) == len(text):
                places = [m.start() for m in re.finditer(re.escape(word), lower)]
                starts = [at for at in places if not text[at - 1 : at].isalnum()]
                if spellings := [text[at : at + len(word)] for at in starts]:
                    edge.child = f'"{min(spellings)}"'  # Capitals sort first.


def _varied(text: str) -> str:
    """A few sentences in forms that the corpora lack, so that these do not change a parse.

    Without such examples, square brackets would mean a citation, as they always do in Bio.
    """
    draw = zlib.crc32(text.encode())
    if draw % AS_SPEECH == 0:
        return text.lower().rstrip(".?! ") or text
    return _NOUN.sub(r"[\g<0>]", text, count=1) if draw % BRACKETED == 1 else text


class Cleaned(NamedTuple):
    """A silver sentence, its graph unless that was dropped, and whether the graph had a fault."""

    text: str
    example: AmrExample | None
    is_doubtful: bool


class Cleaner:
    """Repairs silver graphs. Public ones are also brought to AMR 3, with their text tidied."""

    def __init__(self, frames: Mapping[str, int]):
        self._repairer = Repairer(frames)

    def __call__(self, silver: Silver) -> Cleaned:
        text, draft = silver.text, Draft(penman.Tree(pickle.loads(silver.packed)))
        if silver.corpus:
            text = detokenize(text) if silver.corpus in _TOKENIZED else text
            if _HEADER.fullmatch(text) or _has_failed(draft, text):
                return Cleaned(text, None, True)
            _restore_capitals(draft, text)
            modernize(draft, text)
            text = _varied(text)
        elif any(edge.relation in _FAILED_ROLES for edge in draft.edges):
            return Cleaned(text, None, True)
        if (repair := self._repairer.mend(draft)) is Repair.GUESSED:
            return Cleaned(text, None, True)
        example = AmrExample("", text, None, draft.tree(), _NO_TRIPLES, silver.corpus, 0)
        return Cleaned(text, example, repair is not Repair.NONE)
