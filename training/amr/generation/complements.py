"""Sentences with a question or a comparison inside them, and with the names of languages.

Each function makes one kind of sentence. `KINDS` says how often each is drawn.
"""

from training.amr.generation import clauses, nouns
from training.amr.generation.clauses import argument
from training.amr.generation.draft import DeadEnd, Draft, Mention, Node
from training.amr.generation.nouns import PERSON
from training.amr.generation.structure import statement
from training.amr.generation.verbs import PLACE_VERBS, Phrase, Predicate, Verb, finite

_ASKING = (
    *("know-01", "know-01", "wonder-01", "ask-01", "decide-01", "remember-01", "forget-01"),
    *("explain-01", "guess-01", "discover-01", "understand-01", "say-01", "learn-01", "see-01"),
)
_ADVERBS = {"faster": "fast-02", "harder": "hard-02", "better": "good-02", "longer": "long-03"}
_ADVERBS |= {"more slowly": "slow-05", "more quickly": "quick-02", "more often": "often"}
_LANGUAGES = (
    *("English", "French", "German", "Spanish", "Italian", "Portuguese", "Russian", "Chinese"),
    *("Japanese", "Korean", "Arabic", "Greek", "Polish", "Dutch", "Swedish", "Turkish", "Hindi"),
)


def embedded_question(d: Draft) -> Phrase:
    """Ann knows who won. Tom forgot what Eve bought. Ann asked where Tom sang."""
    d.pronouns = 0.4
    asker, frame = nouns.noun_phrase(d, PERSON, "subject"), d.pick(_ASKING)
    word = d.weighted({"who": 4, "what": 4, "where": 1.5, "how": 1, "why": 1})
    asked = Node({"who": "person", "where": "location"}.get(word, "thing"))
    tense = d.pick(["past", "past", "future"])
    if word == "who" and d.chance(0.7):
        gap = Mention([], asked, "person", "he")
        inner = finite(d, gap, clauses.simple(d, gap), tense)
    elif word in ("who", "what"):
        gap = Mention([], asked, "person" if word == "who" else d.pick(clauses.THINGS), "it")
        d.gaps.append(gap)
        inner = clauses.clause(d, (), gap, tense)
    else:
        subject = argument(d, PERSON, "subject")
        body = clauses.simple(d, subject, extras=0)
        if body.state or body.node.concept in PLACE_VERBS:
            raise DeadEnd
        if word == "why":
            d.node("cause-01", ARG0=asked, ARG1=body.node)
        else:
            d.link(body.node, **{"location" if word == "where" else "manner": asked})
        inner = Phrase([*subject.words, *finite(d, subject, body, tense).words], body.node)
    node = d.node(frame, ARG0=asker, ARG1=asked)
    outer = Predicate([Verb(frame[:-3]), word, *inner.words], node, state=True)
    return statement(d, asker, outer, d.chance(0.35))


def compared_manner(d: Draft) -> Phrase:
    """Ann swam faster than Tom."""
    subject = nouns.noun_phrase(d, ("person", "person", "animal"), "subject")
    body, adverb = clauses.simple(d, subject, parts="intransitive", extras=0), d.pick([*_ADVERBS])
    if body.state:
        raise DeadEnd
    rival, quality = nouns.full_phrase(d, (subject.kind,)), Node(_ADVERBS[adverb])
    d.node("have-degree-91", ARG1=body.node, ARG2=quality, ARG3=Node("more"), ARG4=rival)
    body.words += [adverb, "than", *rival.words]
    return statement(d, subject, body)


def language(d: Draft) -> Phrase:
    """Ann is learning Greek."""
    subject, name = nouns.noun_phrase(d, PERSON, "subject"), d.pick(_LANGUAGES)
    frame = d.pick(["speak-01", "learn-01", "study-01", "teach-01", "understand-01", "know-01"])
    role = "ARG3" if frame == "speak-01" else "ARG1"
    node = d.node(frame, ARG0=subject, **{role: nouns.named(d, "language", [name])})
    body = Predicate([Verb(frame[:-3]), name], node, frame in ("know-01", "understand-01"))
    return statement(d, subject, body, d.chance(0.2))


KINDS = {embedded_question: 3, compared_manner: 0.5, language: 0.5}
