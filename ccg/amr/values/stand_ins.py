"""Shows each value phrase to the models as one familiar word, and puts its graph back afterwards.

The search sees "She paid $2.5 million." as "She paid cash.", so it cannot take the amount apart.
It chooses that word's category, and stage two chooses its role. The finished derivation has one
leaf over the whole phrase, with the whole graph as its meaning.

>>> shown = abridge(tokenize("She paid $2.5 million on May 5."))
>>> shown.tokens, shown.starts
(('She', 'paid', 'cash', 'on', 'today', '.'), [0, 1, 2, 5, 6, 8, 9])
"""

import dataclasses
import itertools
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from ccg.amr.graph import Node
from ccg.amr.logical_form import predicate
from ccg.amr.values.graphs import AGE, NUMBER, Reading, kind_of, node
from ccg.amr.values.phrases import Value, find_values
from ccg.english.numerals import word_at
from ccg.english.tokenizer import tokenize
from ccg.lexicon import Entry, Lexeme
from ccg.result import Sentence
from ccg.semantics.grammar import Action
from ccg.terms import PREDICATE, Constant

VALUE = "<value>"  # The token of every stand-in's lexeme, so that no real word learns from it.
# By a value's kind: the word that stands in for it, and a concept that it resembles. Models that
# were trained with these words depend on them.
WORDS = {
    "number": ("300", ""),
    "count": ("several", "several"),
    "portion": ("some", "some"),
    "monetary-quantity": ("cash", "money"),
    "temporal-quantity": ("years", "time"),
    "distance-quantity": ("feet", "distance"),
    "percentage-entity": ("cash", "money"),
    "date-entity": ("today", ""),
    "year": ("2012", ""),
    "date-interval": ("yesterday", ""),
    "before": ("yesterday", "yesterday"),
    "ordinal-entity": ("third", "next"),
    AGE: ("young", "young"),
    "person": ("boy", "boy"),
    "url-entity": ("this", "this"),
    "email-address-entity": ("this", "this"),
    "phone-number-entity": ("this", "this"),
    "": ("miles", "distance"),
}
_AMBIGUOUS = "pounds"  # It stands in for its own two readings.
_STAND_INS = frozenset(
    form for word, _ in (*WORDS.values(), (_AMBIGUOUS, "")) for form in (word, word.capitalize())
)
_PORTIONS = ("number", "count", "mass", "volume", "area", "percentage", "memory")


class Phrase(NamedTuple):
    """A value phrase as the models see it.

    Attributes:
      word: The token that stands in for it.
      like: A concept that the networks know, whose features it borrows; empty for its own.
      readings: What it can mean, by the filler that stands for each meaning in the search.
      role: The role that it has as a modifier of a noun, if only one is possible.
    """

    word: str
    like: str
    readings: Mapping[Constant, Reading]
    role: str = ""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Abridged(Sentence):
    """A sentence in which one token stands for each value phrase.

    Attributes:
      whole: The sentence as it was.
      phrases: The value phrases, by the places of their stand-ins.
      starts: For each token, and for the end, its place in the whole sentence.
    """

    whole: Sentence
    phrases: dict[int, Phrase]
    starts: list[int]


def phrases_of(sentence: Sentence | None) -> Mapping[int, Phrase]:
    """A sentence's value phrases by the places of their stand-ins; none unless it is abridged."""
    return sentence.phrases if isinstance(sentence, Abridged) else {}


def _filler(reading: Reading) -> Constant:
    """What stands for a value in the search and in stage two: a number, or its kind's concept."""
    if isinstance(reading, str):
        return Constant(reading.strip('"'), "i")
    kind = kind_of(reading)
    concepts = {"count": "many", NUMBER: "many", "date-interval": "date-entity"}
    return Constant(concepts.get(kind, kind), PREDICATE)


def _phrase(value: Value, words: Sequence[str]) -> Phrase:
    readings, kind, role = value.readings, kind_of(value.readings[0]), ""
    first = readings[0] if isinstance(readings[0], Node) else Node()
    if word_at(words, value.end) == "of" and kind.split("-")[0] in _PORTIONS:
        kind, role = "portion", "quant"  # "Two gallons of milk" is milk.
        readings = [node(NUMBER, quant=r) if isinstance(r, str) else r for r in readings]
    elif kind == "count":
        role = "mod" if first.concept in ("value-interval", "score-entity") else "quant"
    elif kind == AGE and words[value.start] != "age":  # "At the age of 30" is a time.
        role = "age"
    elif kind == "date-entity":
        kind = kind if any(e.role in ("day", "weekday", "time") for e in first.edges) else "year"
    elif kind == "date-interval" and words[value.start] not in ("from", "between"):
        kind = "year"
    word, like = WORDS.get(kind, WORDS[""])
    if len(readings) > 1:  # The model chooses, so it sees what each reading is.
        word, like = _AMBIGUOUS if words[value.end - 1] == _AMBIGUOUS else word, ""
    word = word.capitalize() if value.start == 0 else word
    return Phrase(word, like, {_filler(reading): reading for reading in readings}, role)


def abridge(sentence: Sentence, keep: Container[int] = ()) -> Sentence:
    """The sentence with a stand-in for each value phrase that has none of the tokens to `keep`."""
    values = [v for v in find_values(sentence) if not any(n in keep for n in range(*v[:2]))]
    for first, last, *_ in sentence.names:  # A name that the user has marked is no value.
        spans = [sentence.characters(value[:2]) for value in values]
        values = [v for v, (a, b) in zip(values, spans, strict=True) if b <= first or last <= a]
    if not values:
        return sentence
    tokens, words = list[str](), [token.lower() for token in sentence.tokens]
    starts, phrases, at = list[int](), {}, 0
    for value in values:
        phrase, end = _phrase(value, words), value.end
        starts += range(at, value.start + 1)
        tokens += [*sentence.tokens[at : value.start], phrase.word]
        phrases[len(tokens) - 1], at = phrase, end
    starts += range(at, len(words) + 1)
    offsets = map(sentence.characters, itertools.pairwise(starts))
    shown = sentence.text, (*tokens, *sentence.tokens[at:]), tuple(offsets)
    return Abridged(*shown, names=sentence.names, whole=sentence, phrases=phrases, starts=starts)


def restored(sentence: Sentence) -> Sentence:
    """An abridged sentence again, from only its text, tokens and offsets, as training saves it."""
    text, tokens, offsets = sentence
    if isinstance(sentence, Abridged) or _STAND_INS.isdisjoint(tokens):
        return sentence
    pairs = zip(tokens, offsets, strict=True)
    if all(text[start:end] == token for token, (start, end) in pairs if token in _STAND_INS):
        return sentence
    return again if (again := abridge(tokenize(text))).tokens == tokens else sentence


def whole_actions(sentence: Sentence, actions: Sequence[Action]) -> list[Action]:
    """A derivation of an abridged sentence, as one of the whole sentence."""
    found, at = list(actions), 0
    if not isinstance(sentence, Abridged):
        return found
    for step, entry in enumerate(actions):
        if isinstance(entry, Entry):
            tokens, filler, attribute = entry.lexeme
            if at in sentence.phrases:
                own = sentence.whole.tokens[sentence.starts[at] : sentence.starts[at + 1]]
                reading = sentence.phrases[at].readings.get(filler)  # type: ignore[arg-type]
                filler = predicate(reading) if isinstance(reading, Node) else filler
                lexeme = Lexeme(tuple(map(str.lower, own)), filler, attribute)
                found[step] = Entry(lexeme, entry.template)
            at += len(tokens)
    return found
