"""Reads `vocabulary.txt`, the words that generated sentences are made of.

A line gives a part of speech, the classes of its subject and object, and some entries. An entry is
`[word=]concept[+preposition][/roles][*]`, where the word is by default the concept without its
sense. The roles are the numbers of the arguments, subject first; by default they are 0, 1, 2 for a
verb and 1 for an adjective. A `-` before the concept negates it.

>>> word = read_entry("talk-01+to/02", "prepositional", ["person", "person"])
>>> word.lemma, word.concept, word.preposition, word.role(1)
('talk', 'talk-01', 'to', 'ARG2')
"""

import collections
import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ARTIFACTS = "thing,tool,clothing,furniture,container,vehicle,device,opening"
_ENTRY = re.compile(r"(?:([^=]+)=)?(-)?([^+/*]+)(?:\+(\w+))?(?:/(\d+))?(\*)?")
_SENSE = re.compile(r"-\d\d$")
_ADJECTIVES = "adjective negative comparative tough evaluative opinion size age colour material"


class Word(NamedTuple):
    """An entry of the vocabulary.

    Attributes:
      part: Its part of speech, which for a verb says what follows it.
      subjects: The classes that its subject may have. For a noun, this is its own class.
      objects: The classes that its object may have.
      starred: Whether it is a mass noun, or a verb of state.
    """

    lemma: str
    concept: str
    part: str
    subjects: tuple[str, ...]
    objects: tuple[str, ...] = ()
    preposition: str = ""
    roles: str = "012"
    negated: bool = False
    starred: bool = False

    @property
    def is_frame(self) -> bool:
        return bool(_SENSE.search(self.concept))

    def role(self, slot: int) -> str:
        """The role of an argument; the subject is slot 0."""
        return f"ARG{self.roles[slot]}" if self.is_frame else "domain"


Vocabulary = Mapping[str, Sequence[Word]]  # By part of speech.


def read_entry(entry: str, part: str, classes: Sequence[str]) -> Word:
    """One entry of a line that has this part of speech and these classes."""
    match = _ENTRY.fullmatch(entry)
    assert match, entry
    lemma, negated, concept, preposition, roles, star = match.groups("")
    lemma = lemma or re.sub("[-_]", " ", _SENSE.sub("", concept))
    subjects, *objects = (tuple(c.replace("artifact", ARTIFACTS).split(",")) for c in classes)
    roles = roles or ("1" if part in _ADJECTIVES.split() or part == "raising" else "012")
    return Word(
        lemma,
        concept,
        part,
        subjects,
        sum(objects, ()),
        preposition,
        roles,
        bool(negated),
        bool(star),
    )


def read_vocabulary(frames: Mapping[str, int]) -> Vocabulary:
    """The vocabulary. A verb marked `unlisted` is kept only if `frames` has no sense of it."""
    listed = {_SENSE.sub("", frame) for frame in frames}
    words = collections.defaultdict[str, list[Word]](list)
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            heading, entries = line.split(": ")
            part, *classes = heading.split()
            words[part] += (read_entry(entry, part, classes) for entry in entries.split())
    words["unlisted"] = [
        word._replace(concept=f"{word.lemma}-00")
        for word in words["unlisted"]
        if word.lemma not in listed
    ]
    words["phrasal"] = [word for word in words["transitive"] if " " in word.lemma]
    return dict(words)


@functools.cache
def inflect(lemma: str, tag: str) -> str:
    """The form of a word for a Penn Treebank tag.

    >>> inflect("give", "VBN"), inflect("mouse", "NNS")
    ('given', 'mice')
    """
    import lemminflect  # Imported on first use: it loads spaCy if that is installed.

    if (lemma, tag) == ("wake", "VBN"):
        return "woken"
    return lemma if tag == "VB" else lemminflect.getInflection(lemma, tag)[0]
