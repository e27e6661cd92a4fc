"""What the AMR parser knows of English before training: closed classes and morphology."""

import functools
import importlib.metadata
import re
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ccg.caches import remembered, source_digest


def word_set(text: str) -> frozenset[str]:
    """The words of a text, as a short way to write a word list."""
    return frozenset(text.split())


def by_word(concepts: dict[str, str]) -> dict[str, str]:
    """Turns lists of words by their concept into the concept of each word."""
    return {word: concept for concept, words in concepts.items() for word in words.split()}


ARTICLES = word_set("the a an")
COPULAS = word_set("be am is are was were been being 'm 's 're")
POSSESSIVE_MARKS = word_set("'s '")
POSSESSIVES = word_set("my your his her its our their")
DEMONSTRATIVES = word_set("this that these those")
DETERMINERS = ARTICLES | POSSESSIVES | DEMONSTRATIVES
PARTICLES = word_set("up out off down away back over on in around along about through forward")
RELATIVIZERS = word_set("that which who whom whose where when why")
PREPOSITIONS = word_set(
    """about above across after against along among amongst around as at before behind below beneath
    beside besides between beyond by despite during except for from in inside into like near of off
    on onto outside over per than through throughout to toward towards under until upon via with
    within without if unless when whenever while where whether although though because since so"""
)
# Words that stand for a whole noun phrase.
STANDALONE = DEMONSTRATIVES | word_set(
    """what who whom which something anything nothing everything someone anyone everyone somebody
    anybody nobody everybody"""
)
PRONOUNS = by_word(
    {
        "i": "i me my mine myself",
        "you": "you your yours yourself yourselves",
        "he": "he him his himself",
        "she": "she her hers herself",
        "it": "it its itself",
        "we": "we us our ours ourselves",
        "they": "they them their theirs themselves",
    }
)
PRONOUN_CONCEPTS = frozenset(PRONOUNS.values())
_THIRD_PERSON = word_set("he she it they")
# The concepts and constants that AMR's guidelines give to function words.
CUES = by_word(
    {
        "-": "not n't no never without neither nor none",
        "amr-unknown": "what who whom whose which where when why how ?",
        "contrast-01": "but however whereas",
        "cause-01": "because therefore thus hence",
        "possible-01": "can ca could may might perhaps maybe",
        "obligate-01": "must",
        "recommend-01": "should ought",
        "resemble-01": "like",
        "this": "these",
        "that": "those",
        "person": "people",
        "and": "& ;",
        "+": "please",
    }
)
FUNCTION_WORDS = (
    ARTICLES | COPULAS | PREPOSITIONS | STANDALONE | PRONOUNS.keys() | CUES.keys()
) | word_set("and or do does did has have had will would shall")
# Words that say "not". To drop one is to state the opposite.
NEGATIONS = word_set("not n't no never without neither nor none nothing nobody unless cannot")
# Words that a graph may leave out without losing a fact.
_GRAMMATICAL = (FUNCTION_WORDS | PARTICLES) - NEGATIONS - {"people"} | word_set(
    """to there 'll 'd 've ll ve re wo sha ai 'em having doing done get gets got gotten getting let
    lets going gon na ta used either both such own one ones some any then else till per unto oh"""
)
# What may stand inside a name: as a word of its own, and with no space around it.
NAME_LINKS, NAME_MARKS = word_set("of the & de van"), word_set("- / &")
NEVER = "never"
WEAK_CUES = word_set("never & ;")  # They often do not stand for their concept in `CUES`.
INFINITIVE_MARK = "to"
# What may stand between the last two members of a list, the likeliest first. None is any word.
SEPARATORS = {
    "and": ("and", "&", None, ";", ",", "/", "--", "-", ":", ".", "!"),
    "or": ("or", "nor", None, ",", "/", ";"),
    "multi-sentence": (".", "?", "!", ";", "...", ":", "--", ",", "-", None),
}
TIMES = {"once": "1", "twice": "2", "thrice": "3"}
# Nouns that AMR writes inside a node of their own kind, such as a `mass-quantity`. A class is
# a feature that trained networks have weights for, so this list does not follow `units.py`.
UNIT_CLASSES = {
    unit: kind
    for kind, units in enumerate(
        (
            "second minute hour day week month year decade century millennium",
            "dollar cent euro pound yen yuan franc rupee peso ruble penny",
            "meter metre kilometer kilometre centimeter millimeter mile yard foot inch km cm",
            "gram kilogram milligram ton tonne ounce kilo kg",
            "liter litre milliliter gallon barrel pint",
            "monday tuesday wednesday thursday friday saturday sunday morning afternoon evening "
            "night spring summer autumn winter",
        )
    )
    for unit in units.split()
}

_OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "ADV")
# They make new verbs of old ones, as in "reboot" and "preheat".
_VERB_PREFIX = re.compile(r"(re|pre|un|de|mis|over|under|out)([a-z]{3,})")


class Word(NamedTuple):
    """A lower-cased word's possible parts of speech and lemmas, the likeliest lemma first."""

    classes: tuple[str, ...]  # Empty for a word that is not in the dictionary.
    lemmas: tuple[str, ...]
    plural: bool


def _read_dictionary() -> dict[str, dict[str, str]]:
    from lemminflect import config  # Imported on first use: it loads spaCy if that is installed.
    from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec
    from lemminflect.codecs.OverridesCodec import OverridesCodec

    entries = LemmaLUCodec.load(config.lemma_lu_fn)
    for word, overrides in OverridesCodec.load(config.lemma_overrides_fn).items():
        entries[word] = entries.get(word, {}) | overrides
    return {
        word: {sys.intern(name): sys.intern(lemmas[0].lower()) for name, lemmas in entry.items()}
        for word, entry in entries.items()
        if word == word.lower()
    }


@functools.cache
def dictionary_version() -> tuple[str, str]:
    """What `analyze` depends on, for the keys of tables that are kept on disk."""
    return importlib.metadata.version("lemminflect"), source_digest(Path(__file__))


@functools.cache
def _dictionary() -> dict[str, dict[str, str]]:
    """Each word of LemmInflect's tables, with its likeliest lemma as each part of speech."""
    return remembered(dictionary_version(), _read_dictionary)


def _guessed(word: str, part_of_speech: str) -> dict[str, str]:
    """The entry of a word that the dictionary lacks, from LemmInflect's network."""
    import lemminflect

    return {name: own[0] for name, own in lemminflect.getAllLemmasOOV(word, part_of_speech).items()}


@functools.lru_cache(maxsize=1 << 16)
def analyze(word: str) -> Word:
    """Looks up a lower-cased word.

    >>> analyze("foxes").lemmas, analyze("saw").lemmas, analyze("blorfed").lemmas
    (('fox',), ('saw', 'see'), ('blorf',))
    """
    found = _dictionary().get(word) or {}
    if not found and (parts := _VERB_PREFIX.fullmatch(word)):
        verb = _dictionary().get(parts[2], {}).get("VERB")
        found = {"VERB": parts[1] + verb} if verb else {}
    classes = tuple(sorted(found))
    if not found and word.isascii() and word.isalpha() and 3 < len(word) < 30:
        guess = "VERB" if word.endswith(("ed", "ing")) else "NOUN" if word[-1] == "s" else None
        found = _guessed(word, guess) if guess else {}
    lemmas = filter(None, map(found.get, ("AUX", *_OPEN_CLASSES)))
    return Word(classes, tuple(dict.fromkeys(lemmas)) or (word,), found.get("NOUN", word) != word)


def is_noun_or_adjective(word: str) -> bool:
    """Whether a lower-cased word could go on a noun phrase. An unknown word could."""
    if not word.isalpha() or word in FUNCTION_WORDS:
        return False
    classes = analyze(word).classes
    return not classes or "NOUN" in classes or "ADJ" in classes


def continues_noun_phrase(word: str) -> bool:
    """Whether a lower-cased word is more likely the rest of a noun phrase than a verb after it."""
    found = analyze(word)
    is_inflected_verb = "VERB" in found.classes and found.lemmas[-1] != word and not found.plural
    return is_noun_or_adjective(word) and not is_inflected_verb


def is_plural(word: str) -> bool:
    """Whether a lower-cased word can be a plural noun."""
    return word in ("people", "staff", "police", "cattle") or analyze(word).plural


def may_name(pronoun: str | None, concept: str) -> bool:
    """Whether a pronoun can name a node of another concept. In a quotation, "I" can be "he"."""
    if pronoun not in PRONOUN_CONCEPTS:
        return False
    return (concept not in PRONOUN_CONCEPTS and concept != "multi-sentence") or (
        concept in _THIRD_PERSON and pronoun not in _THIRD_PERSON
    )


@functools.lru_cache(maxsize=1 << 16)
def is_punctuation(token: str) -> bool:
    """Whether a token is made of punctuation marks, or is a markup tag."""
    is_tag = len(token) > 2 and token[0] == "<" and token[-1] == ">"
    return is_tag or all(unicodedata.category(c)[0] in "PCZ" or c in "`<>~^|=" for c in token)


@functools.lru_cache(maxsize=1 << 16)
def is_content_word(token: str) -> bool:
    """Whether a graph that has nothing for this token has lost part of the sentence's meaning."""
    return token[0].isalnum() and token.lower() not in _GRAMMATICAL


def word_features(token: str) -> tuple[str, str, str]:
    """A token's lemma, its word classes and its closed class, for a sentence encoder."""
    word = token.lower()
    found = analyze(word)
    groups = (ARTICLES, COPULAS, POSSESSIVES, PRONOUNS, STANDALONE, PREPOSITIONS)
    group = next((str(n) for n, members in enumerate(groups) if word in members), "")
    inflected = "inflected" if word not in found.lemmas else ""
    group = "mark" if is_punctuation(token) else group or inflected
    return found.lemmas[-1], "+".join(found.classes), group
