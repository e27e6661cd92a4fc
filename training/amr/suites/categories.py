"""Measures how many words have the same category in an AMR proof as in a syntactic one.

    python -m training.amr.suites.categories amr-large

That command parses The Little Prince's dev set with the model and with `syntax`. Attributes are
ignored, and the coordinator `conj` is our `C`. Names, values and punctuation are left out.
"""

import collections
import sys
from collections.abc import Iterator, Sequence

import ccg
from ccg.categories import strip
from ccg.english.morphology import is_punctuation
from ccg.result import Parse
from models.parser import Parser
from training.amr.corpora.named import CORPORA

_VALUES = ("-entity", "-quantity", "-interval")


def _pairs(semantic: Parse, syntactic: Parse) -> Iterator[tuple[str, str]]:
    """Each word's category in the syntactic derivation, and in the semantic one."""
    if semantic.derivation is None or syntactic.derivation is None or semantic.amr is None:
        return
    spans, tags = semantic.alignments or {}, syntactic.derivation.leaves()
    special = {
        at
        for variable, _, concept in semantic.amr.instances()
        if concept == "name" or str(concept).endswith(_VALUES)
        for at in range(*spans[variable])
    }
    for leaf in semantic.derivation.leaves():
        for at in range(leaf.start, leaf.end):
            if not (at in special or tags[at].pos == "CD" or is_punctuation(tags[at].word)):
                yield strip(tags[at].category).text.replace("conj", "C"), strip(leaf.category).text


def agreement(parser: Parser, syntax: Parser, texts: Sequence[str]) -> tuple[float, list]:
    """The percentage of words whose categories agree, and the commonest pairs that do not."""
    parses = zip(parser.parse(list(texts)), syntax.parse(list(texts)), strict=True)
    pairs = [pair for both in parses for pair in _pairs(*both)]
    others = collections.Counter(pair for pair in pairs if pair[0] != pair[1])
    return round(100 * (1 - others.total() / len(pairs)), 1), others.most_common(12)


def main(model: str) -> None:
    texts = [example.text for example in CORPORA["little_prince"]().dev["little_prince"]]
    share, others = agreement(ccg.load(model), ccg.load("syntax"), texts)
    for (wanted, found), count in others:
        print(f"{count:4} times {found} for {wanted}")
    print(f"{share}% of words agree")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
