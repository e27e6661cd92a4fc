"""Measures the sentence splitter on the paragraphs of a Universal Dependencies treebank.

    python -m experiments.sentence_ends en_ewt-ud-dev.conllu.gz

A paragraph is its sentences joined by spaces. Only paragraphs whose sentences all
end in punctuation are used. The score is F1 over sentence ends, each paragraph's last included.
It is given for `sentencex` alone, for our splitter, and for our splitter on the same paragraphs
hard-wrapped at 72 and at 40 columns.
"""

import functools
import itertools
import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

import sentencex

from ccg.english.sentences import segment
from ccg.textio import read_lines

_PUNCTUATED = re.compile(r"""[.!?]["')\]]*$""")


def read_paragraphs(path: str) -> Iterator[list[str]]:
    """The sentences of each paragraph of a CoNLL-U file."""
    sentences: list[str] = []
    for line in read_lines(path):
        if line.startswith(("# newpar", "# newdoc")) and sentences:
            yield sentences
            sentences = []
        elif line.startswith("# text = "):
            sentences.append(" ".join(line.removeprefix("# text = ").split()))
    if sentences:
        yield sentences


def _our_ends(text: str, width: int | None = None) -> Iterable[int]:
    if width:  # Each line break replaces one space, so the offsets stay the same.
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    return (sentence.span[1] for sentence in segment(text))


def _sentencex_ends(text: str) -> Iterable[int]:
    sentences = sentencex.get_sentence_boundaries("en", text)
    return (found["start_index"] + len(found["text"].rstrip()) for found in sentences)


def score(
    paragraphs: Iterable[Sequence[str]], ends_fn: Callable[[str], Iterable[int]]
) -> dict[str, float]:
    """Precision, recall and F1, in percent, of the ends that `ends_fn` finds in the paragraphs."""
    right = found = wanted = 0
    for sentences in paragraphs:
        gold = {end - 1 for end in itertools.accumulate(len(text) + 1 for text in sentences)}
        ends = set(ends_fn(" ".join(sentences)))
        right, found, wanted = right + len(gold & ends), found + len(ends), wanted + len(gold)
    return {
        "precision": round(100 * right / max(found, 1), 2),
        "recall": round(100 * right / max(wanted, 1), 2),
        "f1": round(200 * right / max(found + wanted, 1), 2),
    }


def measure(path: str) -> dict[str, object]:
    """The scores of each splitter on a CoNLL-U file."""
    paragraphs = [
        sentences for sentences in read_paragraphs(path) if all(map(_PUNCTUATED.search, sentences))
    ]
    return {
        "paragraphs": len(paragraphs),
        "sentences": sum(map(len, paragraphs)),
        "sentencex": score(paragraphs, _sentencex_ends),
        "ours": score(paragraphs, _our_ends),
        "ours_wrapped_72": score(paragraphs, functools.partial(_our_ends, width=72)),
        "ours_wrapped_40": score(paragraphs, functools.partial(_our_ends, width=40)),
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(json.dumps(measure(sys.argv[1]), indent=1))
