"""Verb phrases before and after they get a tense, and the adjuncts that they may take."""

import dataclasses
from typing import NamedTuple

from training.amr.generation import nouns
from training.amr.generation.draft import Draft, Mention, Node
from training.amr.generation.vocabulary import Word, inflect

# With these verbs a place would be an argument, and not an adjunct.
PLACE_VERBS = {"go-02", "come-01", "arrive-01", "return-01", "sit-01", "sit-down-02", "stay-01"}
PLACE_VERBS |= {"leave-11", "fall-01", "move-01", "hide-01", "keep-01", "travel-01", "stand-01"}
# Each modal's frame, the role of its event, and whether its "not" negates that event instead.
MODALS = {
    "can": ("possible-01", "ARG1", False),
    "could": ("possible-01", "ARG1", False),
    "may": ("possible-01", "ARG1", True),
    "might": ("possible-01", "ARG1", True),
    "must": ("obligate-01", "ARG2", True),
    "should": ("recommend-01", "ARG1", True),
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_AUXILIARIES = {  # In the past and the present: after "I", a singular and a plural subject.
    "be": ("was was were", "am is are"),
    "have": ("had had had", "have has have"),
    "do": ("did did did", "do does do"),
}


class Verb(str):
    """The lemma of a verb that heads a phrase, and that has yet to be inflected."""


class Phrase(NamedTuple):
    """Words, and the top node of their meaning."""

    words: list[str]
    node: Node


@dataclasses.dataclass
class Predicate:
    """A verb phrase whose heads are still `Verb`s.

    Attributes:
      state: Whether it has no progressive.
      closed: Whether a further adjunct would clearly belong to its top node.
    """

    words: list[str]
    node: Node
    state: bool = False
    closed: bool = False

    def form(self, tag: str) -> list[str]:
        """Its words, with each head in the form of this Penn Treebank tag."""
        return [inflect(str(word), tag) if isinstance(word, Verb) else word for word in self.words]

    @property
    def copular(self) -> bool:
        return self.words[0] == "be"


def head(word: Word) -> list[str]:
    """A verb's entry as a head and its particle, if it has one."""
    verb, *particle = word.lemma.split()
    return [Verb(verb), *particle]


def auxiliary(lemma: str, subject: Mention | None, past: bool) -> str:
    """The form of "be", "have" or "do" that agrees with a subject."""
    person = 1 if subject is None else 0 if subject.pronoun == "i" else 1 + subject.plural
    return _AUXILIARIES[lemma][not past].split()[person]


def tensed(
    d: Draft, subject: Mention | None, predicate: Predicate, tense: str, support: bool = False
) -> tuple[str, list[str]]:
    """A predicate's auxiliary and its other words. Without `support`, the first may be empty."""
    past = tense == "past"
    if tense == "future":
        return d.weighted({"will": 6, "would": 1}), predicate.form("VB")
    if predicate.copular:
        return auxiliary("be", subject, past), predicate.words[1:]
    if not predicate.state and d.chance(0.07 if past else 0.4):
        return auxiliary("be", subject, past), predicate.form("VBG")
    if not predicate.state and d.chance(0.06 if past else 0.5):
        return auxiliary("have", subject, past), predicate.form("VBN")
    if support:
        return auxiliary("do", subject, past), predicate.form("VB")
    singular = auxiliary("do", subject, False) == "does"
    return "", predicate.form("VBD" if past else "VBZ" if singular else "VB")


def with_not(d: Draft, verb: str) -> str:
    """An auxiliary and "not", which may be contracted."""
    if verb in ("am", "may", "might") or d.chance(0.5):
        return "cannot" if verb == "can" else f"{verb} not"
    return {"will": "won't", "can": "can't"}.get(verb, f"{verb}n't")


def negate(d: Draft, node: Node) -> Node:
    """Negates a node. If it is negative already, the result is a new node above it."""
    if any(edge.source is node and edge.role == "polarity" for edge in d.edges):
        return d.node("have-polarity-91", ARG1=node, ARG2="-")
    return d.link(node, polarity="-")


def finite(
    d: Draft, subject: Mention | None, predicate: Predicate, tense: str = "", negative: bool = False
) -> Phrase:
    """A predicate with a tense, which by default is the draft's."""
    verb, rest = tensed(d, subject, predicate, tense or d.tense, negative)
    if negative:
        return Phrase([with_not(d, verb), *rest], negate(d, predicate.node))
    return Phrase([verb, *rest], predicate.node)


def adjunct(d: Draft, node: Node, agent: bool = True) -> list[str]:
    """Adds a time, a place or, for an event with an agent, a manner; and returns its words."""
    place = 0 if node.concept in PLACE_VERBS else 3
    kind = d.weighted({"place": place, "manner": 3 * agent, "day": 1, "word": 2, "event": 1})
    if kind in ("day", "word") and d.chance(0.35):
        which = d.pick(["this", "last" if d.tense == "past" else "next"])
        period = d.pick(["week", "weekend", "month", "year", "term", "season"])
        d.link(node, time=d.node(period, mod=Node(which)))
        return [which, period]
    if kind == "place" and d.chance(0.25):
        name = nouns.name(d, d.pick(["place", "place", "building"]))
        d.link(node, location=name)
        return ["in" if name.kind == "place" else "at", *name.words]
    if kind == "place":
        return nouns.location(d, node, nouns.PLACES).words
    if kind == "manner":
        adverb = d.word("manner")
        d.link(node, manner=Node(adverb.concept))
        return [adverb.lemma]
    if kind == "day":
        day = d.pick(_WEEKDAYS)
        period = d.pick(["morning", "afternoon", "evening"])
        role, words = d.pick([("weekday", ["on", day]), ("dayperiod", ["in", "the", period])])
        d.link(node, time=d.node("date-entity", **{role: Node(words[-1].lower())}))
        return words
    if kind == "event":
        when, event = d.pick(["before", "after", "during"]), d.word("noun", ("event",))
        time = Node(event.concept)
        d.link(node, time=time if when == "during" else d.join(when, [time]))
        return [when, "the", event.lemma]
    word = d.pick(["today", "again", {"past": "yesterday"}.get(d.tense, "today"), "early"])
    d.link(node, **{"mod" if word == "again" else "time": Node(word)})
    return [word]
