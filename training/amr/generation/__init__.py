"""Generates sentences with their AMR graphs, for the constructions that corpora seldom have.

A small recursive grammar builds a sentence and its graph together, from the words of
`vocabulary.txt`. `structure.py`, `modality.py`, `meaning.py` and `complements.py` list the kinds of
sentence.
"""

import random
import re
from collections.abc import Iterator

from ccg.amr.proposals import WordTable
from ccg.formats.penman import AmrExample, parse_amr
from training.amr.generation import complements, meaning, modality, structure
from training.amr.generation.draft import DeadEnd, Draft, spell
from training.amr.generation.vocabulary import read_vocabulary
from training.amr.suites.cases import SUITES, read_cases

MAX_WORDS = 25
KINDS = structure.KINDS | modality.KINDS | meaning.KINDS | complements.KINDS


def fingerprint(text: str) -> str:
    """What two sentences share if they differ only in case, spacing and punctuation."""
    return re.sub(r"\W", "", text.lower())


def generate(count: int, seed: int, table: WordTable) -> list[AmrExample]:
    """Distinct sentences with their graphs. None of them is in a test suite.

    Args:
      count: How many to make.
      seed: The seed of all the random choices.
      table: The word lists, which say which verbs PropBank lacks.
    """
    return list(parse_amr(_entries(count, seed, table), "generated"))


def _entries(count: int, seed: int, table: WordTable) -> Iterator[str]:
    """The lines of a PENMAN file. Each id ends with the sentence's kind."""
    rng, vocabulary = random.Random(seed), read_vocabulary(table.frames)
    seen = {fingerprint(case.text) for path in SUITES.values() for case in read_cases(path)}
    for number, kind in enumerate(rng.choices([*KINDS], [*KINDS.values()], k=count), 1):
        while True:
            draft = Draft(rng, vocabulary)
            try:
                words, top = kind(draft)
            except DeadEnd:
                continue
            text = spell(words if words[-1] in ("?", "!") else [*words, "."])
            if len(text.split()) <= MAX_WORDS and fingerprint(text) not in seen:
                break
        seen.add(fingerprint(text))
        yield f"# ::id generated.{number}.{kind.__name__}"
        yield f"# ::snt {text.rstrip('.?!') if draft.spoken else text[0].upper() + text[1:]}"
        yield draft.penman(top)
