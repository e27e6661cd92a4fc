"""Takes derived words apart: their stems, the affixes that negate, and British spellings.

>>> "teach" in stems("teacher")
True
>>> [negated_base(word) for word in ("unsafe", "careless", "inflame", "uninstall")]
['safe', 'care', '', '']
>>> american("organise"), american("colour")
('organize', 'color')
"""

import re

from ccg.english.morphology import FUNCTION_WORDS, analyze, word_set

_SUFFIXES = {  # Derivational endings, and what the stem may end in.
    "ily": ("y",),
    "bly": ("ble",),
    "ably": ("", "e"),
    "ally": ("",),
    "ly": ("",),
    "iness": ("y",),
    "ness": ("",),
    "ation": ("ate", "e", ""),
    "ion": ("", "e"),
    "ment": ("",),
    "ance": ("", "e", "ant"),
    "ence": ("", "ent"),
    "ent": ("", "ence"),
    "ility": ("le",),
    "ity": ("", "e"),
    "er": ("", "e"),
    "or": ("", "e"),
    "able": ("", "e"),
    "ive": ("", "e"),
    "ful": ("",),
    "ous": ("", "e", "y"),
    "al": ("", "e"),
    "ing": ("", "e"),
    "ed": ("", "e"),
}
_ANY_SUFFIX = tuple(_SUFFIXES)
_OPAQUE_ADVERBS = word_set("hardly lately")  # They do not mean "in a hard or late way".

_NEGATING_PREFIX = re.compile(
    r"non-?|un(?!der)|im(?=[bmp])|il(?=l)|ir(?=r)|in(?![bmplr])"
    r"|dis(?=honest|loyal|obe|similar|respect|satisf|continu|proportion|comfort|belie|pleas|trust)"
)
_LESS = re.compile(r"(.{3,})less(?:ly|ness)?")
_QUALITY = re.compile(r".{3,}(?:ity|ty|ness|ance|ence|cy|ment)|justice|comfort|belief|respect")
# The beginnings of words that only look negated.
_NOT_NEGATED = tuple(
    word_set(
        """illicit immedia immemorial immigra impassive impending improv incoming indifferen infam
        inflam informat informed inhabit inland inmost inside install instat intens invaluabl invest
        inward nonetheless nonplus uncanny uncouth listless nevertheless priceless reckless
        regardless ruthless infancy infight informer ingot ingrown insole insure"""
    )
)
_BRITISH = re.compile(r"(?<=...)(?:is(?=e$|ation$|er$)|ys(?=e$)|our|(?<=[tb])re$|ence$|ogue$)")
_AMERICAN = {"is": "iz", "ys": "yz", "our": "or", "re": "er", "ence": "ense", "ogue": "og"}


def stems(word: str) -> list[str]:
    """What a word may be derived from by a suffix. Most of these are not words."""
    if not word.endswith(_ANY_SUFFIX) or word in _OPAQUE_ADVERBS:
        return []
    found = (
        word[: -len(suffix)] + ending
        for suffix, endings in _SUFFIXES.items()
        if word.endswith(suffix)
        for ending in endings
    )
    return [stem for stem in dict.fromkeys(found) if len(stem) > 2]


def _describes(word: str) -> bool:
    """Whether a word is an adjective, an adverb, a participle or the name of a quality."""
    found = analyze(word)
    if "ADJ" in found.classes or "ADV" in found.classes:
        return True
    if "VERB" in found.classes and found.lemmas[-1] != word and word[-1] != "s":
        return True
    if word.endswith(("able", "ably")):  # Any verb can take these suffixes.
        return any("VERB" in analyze(stem).classes for stem in stems(word[:-1] + "e"))
    return bool(found.classes and _QUALITY.fullmatch(word))


def negated_base(word: str) -> str:
    """The word that a lower-cased word denies by an affix; empty if it denies none.

    On a verb, "un" reverses an action and does not deny it: to uninstall is to do something.
    """
    prefix, less = _NEGATING_PREFIX.match(word), _LESS.fullmatch(word)
    if not (prefix or less) or word.startswith(_NOT_NEGATED) or word in FUNCTION_WORDS:
        return ""
    if less:
        base = re.sub("i$", "y", less[1])
        return base if analyze(base).classes else ""
    assert prefix
    base, found = word[prefix.end() :], analyze(word)
    if len(base) < 3 or ("VERB" in found.classes and not _describes(word)):
        return ""
    if prefix[0].startswith("non"):
        return base if analyze(base).classes else ""
    if prefix[0][0] == "i" and "VERB" in found.classes:  # "Imported" is a verb's own participle.
        return ""
    return base if _describes(base) else ""


def american(word: str) -> str:
    """How a word would be spelled in America if its ending is British. It may not be a word."""
    return _BRITISH.sub(lambda match: _AMERICAN[match[0]], word)
