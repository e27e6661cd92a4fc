"""Which pronouns can stand for a noun phrase, by its person, number, gender and animacy.

A `Traits` says so as a set of bits, one for each pronoun. Where English does not tell, as of a
flower in a story, every pronoun of the right number stays possible.

>>> [names_of(noun_traits(*noun)) for noun in [("girl", "girl"), ("person", "teachers")]]
[['she'], ['they']]
>>> names_of(name_traits(("Tom",))), names_of(name_traits(("France",), "country"))
(['he'], ['it', 'they'])
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ccg.amr.constraints import people
from ccg.amr.fillers import FRAME
from ccg.english import morphology as english

HE, SHE, IT, THEY, SPEAKER, SPEAKERS, HEARER = (1 << n for n in range(7))
BITS = {"he": HE, "she": SHE, "it": IT, "they": THEY, "i": SPEAKER, "we": SPEAKERS, "you": HEARER}
THIRD_PERSON = HE | SHE | IT | THEY
PEOPLE = frozenset({"gendered", "titled", "first name"})  # The kinds that are surely a he or a she.
_ONE_PERSON = HE | SHE
_TITLES = english.word_set("mr mrs ms miss sir lady lord king queen prince princess uncle aunt")


class Traits(NamedTuple):
    """The pronouns that may stand for a phrase, and a name for what is known of it."""

    pronouns: int
    kind: str


def names_of(traits: Traits) -> list[str]:
    """The pronouns that some traits allow."""
    return [pronoun for pronoun, bit in BITS.items() if traits.pronouns & bit]


def is_reflexive(word: str) -> bool:
    return word.endswith(("self", "selves"))


def in_speech(pronouns: int) -> int:
    """The first and second persons by which a quotation may name the same entity.

    >>> names_of(Traits(in_speech(SHE), ""))
    ['i', 'you']
    """
    return (SPEAKER | HEARER if pronouns & _ONE_PERSON else 0) | (
        SPEAKERS | HEARER if pronouns & THEY else 0
    )


@functools.lru_cache(maxsize=1 << 15)
def noun_traits(concept: str, word: str) -> Traits:
    """Of a node that is no name, given its concept and its last word in lower case."""
    if concept in BITS:
        return Traits(BITS[concept], concept)
    found = english.analyze(word)
    # "Boy" stands in for a value phrase such as "a 30-year-old", whose concept is `person`.
    lemmas = {concept} if word == "boy" else {concept, word, *found.lemmas}
    genders = (HE, people.MALE_NOUNS), (SHE, people.FEMALE_NOUNS)
    gender = next((bit for bit, nouns in genders if not nouns.isdisjoint(lemmas)), 0)
    is_person = gender or not people.PERSON_NOUNS.isdisjoint(lemmas)
    if concept in ("and", "or"):
        return Traits(THEY | IT, "list")
    if english.is_plural(word) and word not in english.FUNCTION_WORDS:
        if is_person:
            return Traits(THEY, "people")
        may_be_one = FRAME.fullmatch(concept) or word in found.lemmas or word == concept
        return Traits(THEY | IT if may_be_one else THEY, "plural")
    if gender:
        return Traits(gender, "gendered")
    if is_person:
        is_young = not lemmas.isdisjoint(("baby", "infant", "child"))
        return Traits(_ONE_PERSON | THEY | (IT if is_young else 0), "person")
    if not people.GROUP_NOUNS.isdisjoint(lemmas):
        return Traits(THIRD_PERSON if word in ("sheep", "fish", "deer") else IT | THEY, "group")
    if FRAME.fullmatch(concept):
        return Traits(IT, "event")
    if word in english.FUNCTION_WORDS or word in ("one", "other", "each", "some", "all", "many"):
        return Traits(0 if concept == "multi-sentence" else THIRD_PERSON, "function")
    if concept.endswith(("-entity", "-quantity")):
        return Traits(IT | THEY, "value")
    if found.classes and "NOUN" not in found.classes:
        return Traits(IT if "VERB" in found.classes else 0, "modifier")
    return Traits(_ONE_PERSON | IT if found.classes else THIRD_PERSON, "noun")


def name_traits(parts: Sequence[str], known_type: str = "", before: str = "") -> Traits:
    """Of a named entity, given its type if that is known, and the lower-cased word before it."""
    if known_type not in ("", "person", "animal", "thing"):
        return Traits(IT | THEY, "named thing")
    first = parts[0].lower()
    for bit, nouns, names in (
        (HE, people.MALE_NOUNS, people.MALE_NAMES),
        (SHE, people.FEMALE_NOUNS, people.FEMALE_NAMES),
    ):
        if first in nouns or (before in nouns and before.rstrip(".") in _TITLES):
            return Traits(bit, "titled")
        if first in names:  # "Walt Disney" may be a company.
            return Traits(bit | IT | THEY if parts[1:] else bit, "first name")
    if known_type == "person" or first in people.PERSON_NOUNS or before in people.PERSON_NOUNS:
        return Traits(_ONE_PERSON | THEY, "named person")
    return Traits(THIRD_PERSON, "name")
