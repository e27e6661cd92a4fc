"""Which tokens spell which graph nodes: the aligner's evidence before any learning."""

import collections
import functools
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ccg.amr.fillers import FRAME, numeral_fillers
from ccg.amr.logical_form import head_of
from ccg.amr.names import letters_of
from ccg.amr.proposals import Proposer
from ccg.amr.values.stand_ins import VALUE
from ccg.english import morphology as english
from ccg.semantics.proposals import Origin
from ccg.terms import Constant, Term, subterms
from training.amr.alignment.gold import Gold

MAX_ENTRY_TOKENS = 3  # Names may be longer.
_WEAK = 0.3  # The strength of a word that often does not stand for the concept.

# Words that AMR's guidelines write as a concept or a constant, besides those in `english.CUES`.
_SURE_CUES = {"ever": "never", "-": "unless non cannot", "possible": "able unable cannot"}
_WEAK_CUES = {
    "-": "nothing nobody nowhere",
    "obligate": "have has had need got",
    "permit": "may can ca allowed",
    "allow": "let",
    "infer": "must",
    "recommend": "shall",
    "cause": "so since",
    "equal": "as",
    "have-concession": "but although though yet however despite nevertheless still anyway",
    "have-condition": "if unless otherwise",
    "instead-of": "instead rather",
    "regardless": "regardless whether matter",
    "contrast": "while yet",
    "exemplify": "example instance",
    "rate-entity": "per every each",
}
_AUXILIARIES = english.COPULAS | english.word_set(
    "do does did have has had will would can could shall should may might must whether"
)


class Match(NamedTuple):
    """Tokens that may spell a node, with a strength up to 1."""

    start: int
    length: int
    strength: float


class _Spelling(NamedTuple):
    """What a filler's tokens must spell: a date, a text, a number, or else the lemma."""

    is_date: bool
    text: str
    numbers: frozenset[str]
    lemma: str


@functools.lru_cache(maxsize=1 << 16)
def _spelling(filler: Term) -> _Spelling:
    head = head_of(filler)
    constants = [part for part in subterms(filler) if isinstance(part, Constant)]
    return _Spelling(
        head == "date-entity" and len(constants) > 1,
        letters_of("".join(c.name for c in constants if c.type == "txt")),
        frozenset(c.name for c in constants if c.type == "i"),
        match[1] if (match := FRAME.fullmatch(head)) else head,
    )


def _similarity(a: str, b: str) -> float:
    if a[:3] != b[:3]:
        return 0
    shared = len(os.path.commonprefix([a, b]))
    return (
        0.1 * shared / max(len(a), len(b)) if shared >= min(4, max(3, min(len(a), len(b)))) else 0
    )


@functools.lru_cache(maxsize=1 << 16)
def _letters(word: str) -> str:
    return "" if word[0] == "<" else letters_of(word)


class Speller:
    """Matches nodes to tokens by spelling, lemmas and the word lists."""

    def __init__(self, proposer: Proposer):
        self._senses, self._table = proposer.senses, proposer.table
        self._cues: dict[str, dict[str, float]] = collections.defaultdict(dict)
        for cues, strength in ((_WEAK_CUES, _WEAK), (_SURE_CUES, 1.0)):
            for lemma, words in cues.items():
                for word in words.split():
                    self._cues[word][lemma] = strength
        self._suggestions = functools.cache(self._suggest)
        self.is_negated = functools.cache(lambda word: bool(self._senses.negated(word)))

    def _suggest(self, word: str) -> dict[str, float]:
        """The strength with which a word spells each lemma."""
        found = dict(self._cues.get(word, {}))
        for filler, origin in self._senses.of_word(word):
            is_weak = origin in (Origin.STEM, Origin.STEM_FRAME) or word in english.WEAK_CUES
            name = _spelling(filler).lemma
            found[name] = max(found.get(name, 0), _WEAK if is_weak else 1.0)
        return found

    def is_stem(self, filler: Term, word: str) -> bool:
        """Whether a filler is what a word denies by an affix, as `safe-01` is for "unsafe"."""
        return self.is_negated(word) and (filler, Origin.NEGATED) in self._senses.of_word(word)

    def matches(self, gold: Gold) -> list[list[Match]]:
        """For each node, the spans that may spell it."""
        words = [token.lower() for token in gold.sentence.tokens]
        for at in gold.values.values():  # A stand-in spells nothing but its own value.
            words[at] = VALUE
        by_lemma: dict[str, dict[int, float]] = collections.defaultdict(dict)
        by_start: dict[str, list[int]] = collections.defaultdict(list)
        for at, word in enumerate(words):
            by_start[word[:3]].append(at)
            for lemma, strength in self._suggestions(word).items() if word != "?" else ():
                by_lemma[lemma][at] = strength
        found = []
        for filler in gold.fillers:
            is_date, text, numbers, lemma = _spelling(filler)
            if is_date and (spans := list(_dates(filler, words))):
                found.append(spans)
            elif text:
                found.append(self._name(text, words))
            elif numbers:
                found.append(list(_numbers(filler, numbers, words)))
            else:
                found.append(_concept(lemma, words, by_lemma, by_start))
        _follow_constructions(gold, words, found)
        return found

    def _name(self, text: str, words: list[str]) -> list[Match]:
        """The spans that spell a name or a string, or that are its demonym."""
        found = {match.start: match for match in _spellings(text, words)}
        if all(match.strength < 1 for match in found.values()):
            for length in (1, 2):
                for at in range(len(words) - length + 1):
                    place = self._table.place_of(" ".join(words[at : at + length]))
                    if place and letters_of(place) == text:
                        found[at] = Match(at, length, 1.0)
        return list(found.values())


def _follow_constructions(gold: Gold, words: list[str], found: list[list[Match]]) -> None:
    """Corrects the matches of the nodes whose words depend on the construction that they are in."""
    for source, role, target, _, _ in gold.relations:
        name = head_of(gold.fillers[target])
        if role == "polarity" and name == "amr-unknown":  # A yes-no question has no "who".
            marks = [Match(at, 1, 1.0) for at, word in enumerate(words) if word == "?"]
            verbs = [Match(at, 1, 1.0) for at, word in enumerate(words) if word in _AUXILIARIES]
            found[target] = marks or verbs[:1]
        elif name == "you" and role in ("ARG0", "ARG1") and gold.is_command(source):
            is_subject = role == "ARG0" or (source, "ARG0") not in [r[:2] for r in gold.relations]
            if is_subject:  # The verb makes it. A later "you" or "your" mentions it again.
                found[target] = [Match(0, 1, 1.0)] * (words[0] == "you")
        elif name == "-":  # "Whether or not" denies nothing.
            is_idle = [
                m for m in found[target] if words[m.start - 1 : m.start + 1] == ["or", "not"]
            ]
            if "whether" in words:
                found[target] = [m for m in found[target] if m not in is_idle] or found[target]
    names = list(map(head_of, gold.fillers))
    for node, name in enumerate(names):
        if name == "correlate-91":  # "The more you read, the more you know."
            articles = [at for at, word in enumerate(words[:-1]) if word == "the"]
            marked = [
                at for at in articles if words[at + 1].endswith(("er", "more", "less", "worse"))
            ]
            found[node] += [Match(at, 1, 1.0) for at in marked[1:2]]
        elif name in english.PRONOUN_CONCEPTS and name != "it" and found[node][1:]:
            uses = sum(relation.target == node for relation in gold.relations)
            if names.count(name) == 1 and uses >= len(found[node]):
                del found[node][1:]  # The later pronouns will be mentions of the first.


def _concept(
    lemma: str,
    words: list[str],
    by_lemma: dict[str, dict[int, float]],
    by_start: dict[str, list[int]],
) -> list[Match]:
    """The words that suggest or resemble a lemma, and the spans of one that has several words."""
    found = {at: Match(at, 1, strength) for at, strength in by_lemma.get(lemma, {}).items()}
    first, *rest = lemma.split("-")
    if not rest:
        for at in by_start.get(lemma[:3], ()):
            if at not in found and (strength := _similarity(words[at], lemma)):
                found[at] = Match(at, 1, strength)
        for at in by_lemma.get("re", ()) if lemma.startswith("re") else ():  # As in "re-elect".
            if words[at + 1 : at + 2] == ["-"] and at + 2 in by_lemma.get(lemma[2:], ()):
                found[at] = Match(at, 3, 1.0)
    elif first not in ("have", "be", "amr") and rest[-1] not in ("entity", "quantity"):
        for at in by_lemma.get(first, ()):
            found.setdefault(at, _phrase(rest, words, at))
    return sorted(found.values())


def _phrase(rest: Sequence[str], words: list[str], at: int) -> Match:
    """The span of a concept of several words, given its first word and the `rest`."""
    end = at + 1
    while rest and end < min(len(words), at + MAX_ENTRY_TOKENS):
        if rest[0] in (words[end], *english.analyze(words[end]).lemmas, words[end][:-1]):
            rest = rest[1:]
        elif words[end] != "-":
            break
        end += 1
    if not rest:
        return Match(at, end - at, 1.0)
    return Match(at, 1, 1.0 if rest[0] in words[end:] else _WEAK)  # "Turn the lights off."


def _numbers(filler: Term, numbers: frozenset[str], words: list[str]) -> Iterator[Match]:
    for at, word in enumerate(words):
        if any(isinstance(f, Constant) and f.name in numbers for f, _ in numeral_fillers(word)):
            yield Match(at, 1, 1.0 if isinstance(filler, Constant) else 0.1)
        elif word in numbers:
            yield Match(at, 1, 0.1)


def _dates(filler: Term, words: list[str]) -> Iterator[Match]:
    for at, word in enumerate(words):
        if any(own == filler for own, _ in numeral_fillers(word.capitalize())):
            yield Match(at, 1, 1.0)


def _spellings(text: str, words: list[str]) -> Iterator[Match]:
    """The spans whose letters and digits are `text`, and the words that resemble it."""
    letters = list(map(_letters, words))
    for start, first in enumerate(letters):
        spelled, end = first, start + 1
        while first and spelled != text and text.startswith(spelled) and end < len(words):
            spelled, end = spelled + letters[end], end + 1
        if spelled == text:
            yield Match(start, end - start, 1.0)
        elif len(first) > 2 and (first in text or text in first):
            yield Match(start, 1, 0.05)
        elif similarity := _similarity(first, text):
            yield Match(start, 1, similarity)
