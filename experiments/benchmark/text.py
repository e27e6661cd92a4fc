"""The benchmark's text: the Brown corpus, on which no bundled model was trained or distilled.

It is a million words of edited American English in 15 genres (Francis and Kučera 1964), as NLTK
distributes it, for non-commercial use.
"""

import hashlib
import html
import itertools
import random
import re
import zipfile
from collections.abc import Iterator, Sequence

from ccg.errors import CcgError
from training.core.downloads import Download, fetch, github

_ADDRESS = github("nltk/nltk_data", "gh-pages", "packages/corpora/brown_tei.zip")
BROWN = Download("text/brown_tei.zip", _ADDRESS, "")
_DIGEST = "4d556e06b2ded12a60a260bc68bbaacf97508e312767d0e9f5b89e68544c8247"  # Of the sentences.
LENGTHS = {"short": range(3, 11), "long": range(25, 51)}  # In words.
_WORDS = range(3, 51)


def as_written(tagged: str) -> str:
    """A sentence of the corpus as ordinary text. The corpus writes each `?`, `!` and `;` twice.

    >>> as_written("<c>``</c> <w>Who</w> came ( late ) '' <c>?</c> <c>?</c> ")
    '"Who came (late)"?'
    """
    text = " ".join(html.unescape(re.sub("<[^>]*>", "", tagged)).split())
    text = re.sub(r"([?!;]) \1", r"\1", text)
    text = re.sub(r"(?<=[(\[`]) | (?=[.,;:?!)\]](?: |$)|'')", "", text)
    return re.sub("``|''", '"', text)


def brown_sentences() -> list[str]:
    """The distinct sentences of 3 to 50 words, shuffled in the same way each time."""
    with zipfile.ZipFile(path := fetch(BROWN)) as archive:
        names = sorted(name for name in archive.namelist() if re.search(r"/[a-r]\d\d.xml$", name))
        xml = "".join(archive.read(name).decode() for name in names)
    written = map(as_written, re.findall(r"<s n[^>]*>(.*?)</s>", xml, re.DOTALL))
    sentences = [text for text in dict.fromkeys(written) if words(text) in _WORDS]
    if hashlib.sha256("\n".join(sentences).encode()).hexdigest() != _DIGEST:
        raise CcgError(f"{path} is not the expected text; get it again from {BROWN.url}")
    random.Random(0).shuffle(sentences)
    return sentences


def words(text: str) -> int:
    """How many words a sentence has between its spaces."""
    return text.count(" ") + 1


def endless(sentences: Sequence[str]) -> Iterator[str]:
    """Distinct lines without end. After the first pass, each has a word that no other line has.

    >>> list(itertools.islice(endless(["It rains.", "Go!"]), 4))
    ['It rains.', 'Go!', 'Zc: It rains.', 'Zd: Go!']
    """
    yield from sentences
    letters = str.maketrans("0123456789", "abcdefghij")
    for number, text in enumerate(itertools.cycle(sentences), len(sentences)):
        yield f"Z{str(number).translate(letters)}: {text}"
