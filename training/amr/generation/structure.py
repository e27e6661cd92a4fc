"""Sentences whose difficulty is their structure: extraction, control, embedding and coordination.

Each function makes one kind of sentence. `KINDS` says how often each is drawn.
"""

from collections.abc import Callable, Sequence

from training.amr.generation import clauses, nouns
from training.amr.generation.clauses import ANYTHING, CONTROL, SUBJECTS, argument, clause
from training.amr.generation.draft import DeadEnd, Draft, Mention, Node
from training.amr.generation.nouns import PERSON, PORTABLE
from training.amr.generation.verbs import (
    PLACE_VERBS,
    Phrase,
    Predicate,
    Verb,
    auxiliary,
    finite,
    head,
    tensed,
)

_ARTIFACTS = ("thing", "furniture", "container", "vehicle", "tool", "opening")


def statement(d: Draft, subject: Mention, body: Predicate, negative: bool = False) -> Phrase:
    words, node = finite(d, subject, body, negative=negative)
    return Phrase([*subject.words, *words], node)


def question(d: Draft, front: Sequence[str], subject: Mention, body: Predicate) -> Phrase:
    """A question whose auxiliary comes before its subject."""
    verb, rest = tensed(d, subject, body, d.tense, support=True)
    return Phrase([*front, verb, *subject.words, *rest, "?"], body.node)


def command(d: Draft, make: Callable[[Mention], Predicate], addressee: str = "you") -> Phrase:
    """An imperative, whose verb phrase `make` builds for the understood subject."""
    d.tense = "present"
    body = make(nouns.introduce(d, Mention([], Node(addressee), "person", addressee)))
    if body.state and body.closed:
        raise DeadEnd
    conjuncts = [e.target for e in d.edges if e.source is body.node and e.role.startswith("op")]
    for node in conjuncts or [body.node]:
        assert isinstance(node, Node)
        d.link(node, mode="imperative")
    return Phrase(body.form("VB"), body.node)


def around(
    d: Draft,
    kinds: Sequence[str],
    make: Callable[[Sequence[str]], Mention],
    as_subject: float = 0.5,
) -> Phrase:
    """A sentence whose subject or object is the noun phrase that `make` builds for some classes."""
    kind = d.pick(kinds)
    if d.chance(as_subject):
        subject = make((kind,))
        return statement(d, subject, clauses.any_predicate(d, subject))
    verb = d.word("transitive" if d.chance(0.85) else "transitive prepositional", (), kind)
    if "person" in verb.subjects and not verb.starred and d.chance(0.12):
        return command(d, lambda you: clauses.transitive(d, you, verb, make((kind,))))
    subject = nouns.noun_phrase(d, verb.subjects, "subject")
    body = clauses.transitive(d, subject, verb, make((kind,)))
    return statement(d, subject, body)


def _relative(d: Draft, shape: str = "", depth: int = 0, nested: int = 0) -> Phrase:
    def make(kinds: Sequence[str]) -> Mention:
        return clauses.relative(d, nouns.common_noun(d, kinds, plain=True), shape, depth, nested)

    return around(d, ANYTHING, make, 0.85 if nested else 0.55)


def relative(d: Draft) -> Phrase:
    """The boy that Ann met laughed."""
    d.relatives = 0.12
    return _relative(d)


def appositive_relative(d: Draft) -> Phrase:
    """Tom, who found the key, smiled."""

    def make(_: Sequence[str]) -> Mention:
        name = nouns.person_name(d)
        name.words = [*name.words, ","]
        clauses.relative(d, name, d.pick(["subject", "subject", "whose", "object"]))
        if name.words[name.words.index(",") + 1] in ("", "that"):
            raise DeadEnd
        name.words.append(",")
        return name

    return around(d, PERSON, make, 0.7)


def long_relative(d: Draft) -> Phrase:
    """The pie that Ann thinks Tom baked is sweet."""
    d.pronouns = 0.35
    return _relative(d, "object", depth=d.weighted({1: 6, 2: 3, 3: 1}))


def centre_embedding(d: Draft) -> Phrase:
    """The rat that the cat that Ann fed chased escaped."""
    return _relative(d, "object", nested=d.weighted({1: 6, 2: 1}))


def wh_question(d: Draft) -> Phrase:
    """Which map did Ann say that Tom lost?"""
    form = d.weighted({"who": 4, "what": 4, "which": 4, "whose": 0.5, "adjunct": 2.5})
    unknown, depth = Node("amr-unknown"), d.weighted({0: 4, 1: 5, 2: 2, 3: 0.7})
    if form == "adjunct":
        return _adjunct_question(d, unknown)
    if form in ("who", "what"):
        kind = "person" if form == "who" else d.pick(clauses.THINGS)
        gap = Mention([form], unknown, kind, "it")
    else:
        word = nouns.noun_word(d, ANYTHING if form == "which" else PORTABLE)
        gap = nouns.introduce(d, nouns.bare_noun(d, word, not word.starred and d.chance(0.2)))
        d.link(gap.node, **{"mod" if form == "which" else "poss": unknown})
        gap.words.insert(0, "what" if form == "which" and d.chance(0.15) else form)
    d.gaps.append(gap)
    if gap.kind == "person" and not depth and d.chance(0.5):
        words, node = statement(d, gap, clauses.predicate(d, gap, ["control"] * d.chance(0.3)))
        return Phrase([*words, "?"], node)
    d.pronouns, steps = 0.35, clauses.extraction(d, gap, depth)
    subject = argument(d, clauses.subject_for(d, gap, steps), "subject")
    return question(d, gap.words, subject, clauses.predicate(d, subject, steps, gap))


def _adjunct_question(d: Draft, unknown: Node) -> Phrase:
    """Where do you think that Ann parked the van?"""
    word = d.pick(["where", "where", "when", "how", "why"])
    thinker = nouns.noun_phrase(d, PERSON, "subject") if word == "where" and d.chance(0.4) else None
    subject = argument(d, PERSON, "subject")
    body = clauses.simple(d, subject, parts=d.pick(["transitive", "intransitive"]), extras=0)
    if word == "why":
        d.node("cause-01", ARG0=unknown, ARG1=body.node)
    elif body.state or body.node.concept in PLACE_VERBS:
        raise DeadEnd
    else:
        d.link(body.node, **{{"where": "location", "when": "time", "how": "manner"}[word]: unknown})
    if thinker is None:
        return question(d, [word], subject, body)
    verb, (words, node) = d.word("report"), statement(d, subject, body)
    outer = [*head(verb), "that" * d.chance(0.4), *words]
    return question(d, [word], thinker, Predicate(outer, d.predicate(verb, thinker, node), True))


def embedded_clauses(d: Draft) -> Phrase:
    """Ann said that Tom knew that she had left."""
    d.pronouns, d.relatives = d.pick([0, 0.25, 0.6]), d.pick([0, 0, 0.2])
    return clause(d, ["report"] * d.weighted({1: 3, 2: 4, 3: 2.5, 4: 0.7}))


def control(d: Draft) -> Phrase:
    """Ann asked Tom to try to sing and dance."""
    steps = [d.weighted(CONTROL) for _ in range(d.weighted({1: 3, 2: 4, 3: 2.5}))]
    if d.chance(0.3):
        place = d.rng.randint(1, len(steps))
        steps.insert(place, "and_to" if steps[place - 1] != "gerund" and d.chance(0.4) else "and")
    if d.chance(0.12):
        steps.insert(0, d.pick(["report", "raising", "and", "perceiving"]))
    return clause(d, steps)


def coordinated_control(d: Draft) -> Phrase:
    """Ann wanted to leave and asked Tom to wait."""
    subject = argument(d, PERSON, "subject")
    parts = []
    for mention, least in ((subject, 1), (subject.again(), 0)):
        steps = [d.weighted(CONTROL) for _ in range(d.rng.randint(least, 2))]
        parts.append(clauses.predicate(d, mention, steps))
    both = clauses.conjoin(d, parts)
    if parts[1].form("VBD") == parts[1].form("VB"):  # The second could be an infinitive.
        raise DeadEnd
    return Phrase([*subject.words, *both.form("VBD")], both.node)


def raising(d: Draft) -> Phrase:
    """Tom seems to like tea. Tom is likely to win. Ann saw Tom leave."""
    if d.chance(0.65):
        first = d.weighted({"raising": 5, "expecting": 2, "perceiving": 2})
        return clause(d, [first, *[d.weighted(CONTROL)] * d.chance(0.25)])
    subject = argument(d, SUBJECTS, "subject")
    inner = clauses.simple(d, subject)
    concepts = {"likely": "likely-01", "unlikely": "likely-01", "expected": "expect-01"}
    concepts |= {"said": "say-01", "believed": "believe-01", "allowed": "allow-01"}
    word = d.pick([*concepts])
    node = d.node(concepts[word], ARG1=inner.node, polarity="-" if word == "unlikely" else None)
    return statement(d, subject, Predicate([Verb("be"), word, "to", *inner.form("VB")], node))


def tough(d: Draft) -> Phrase:
    """The map was hard for Ann to read."""
    subject, adjective = argument(d, ANYTHING, "subject"), d.word("tough")
    d.gaps.append(subject)
    actor = nouns.noun_phrase(d, PERSON) if d.chance(0.25) else None
    inner = clauses.simple(d, actor, subject, extras=0.05)
    if inner.state and inner.node.concept not in (
        "understand-01",
        "trust-01",
        "like-01",
        "love-01",
    ):
        raise DeadEnd
    words = [adjective.lemma, *(["for", *actor.words] if actor else []), "to", *inner.form("VB")]
    return statement(
        d, subject, Predicate([Verb("be"), *words], d.predicate(adjective, inner.node))
    )


def passive(d: Draft) -> Phrase:
    """Tom was sent a map by Ann. Tom got bitten. Tom was asked to leave."""
    subject = argument(d, ANYTHING, "subject")
    if subject.kind == "person" and d.chance(0.25):
        verb = d.word("object_control")
        agent = nouns.full_phrase(d, PERSON) if d.chance(0.4) else None
        inner = clauses.predicate(d, subject.again(), ["control"] * d.chance(0.2))
        participle = Predicate(head(verb), inner.node).form("VBN")
        words = [*participle, *(["by", *agent.words] if agent else []), "to", *inner.form("VB")]
        body = Predicate([Verb("be"), *words], d.predicate(verb, agent, inner.node, subject))
    else:
        body = clauses.passive(d, subject, verb="get" if d.chance(0.12) else "be")
    if body.copular and d.chance(0.15):
        perfect = auxiliary("have", subject, d.tense == "past")
        return Phrase([*subject.words, perfect, "been", *body.words[1:]], body.node)
    return statement(d, subject, body, d.chance(0.08))


def topicalisation(d: Draft) -> Phrase:
    """That map, Ann said she lost."""
    topic = nouns.full_phrase(d, ANYTHING)
    d.gaps.append(topic)
    d.pronouns = 0.5
    words, node = clause(d, [d.pick(["report", "control"])] * d.chance(0.3), topic)
    return Phrase([*topic.words, ",", *words], node)


def shared_subject(d: Draft) -> Phrase:
    """Ann opened the box, smiled and left."""
    subject = argument(d, SUBJECTS, "subject")
    mentions = [subject, *[subject.again()] * d.weighted({1: 3, 2: 1})]
    parts = [clauses.simple(d, mention, extras=0.07) for mention in mentions]
    return statement(d, subject, clauses.conjoin(d, parts, d.weighted({"and": 9, "or": 1})))


def shared_object(d: Draft) -> Phrase:
    """Ann washed and dried the cup. Ann baked and Tom sold the pie."""
    kind, own_subjects = d.pick(ANYTHING), d.chance(0.45)
    count = 2 if own_subjects else d.weighted({2: 5, 3: 1})
    verbs = [d.word("transitive", PERSON, kind) for _ in range(count)]
    subjects = [nouns.noun_phrase(d, PERSON, "subject") for _ in range(1 + own_subjects)]
    subjects += [subjects[0].again()] * (count - len(subjects))
    thing = nouns.full_phrase(d, (kind,))
    parts = [
        clauses.transitive(d, subject, verb, thing.again() if n else thing, silent=True)
        for n, (subject, verb) in enumerate(zip(subjects, verbs, strict=True))
    ]
    if not own_subjects:
        both = clauses.conjoin(d, parts)
        both.words += thing.words
        return statement(d, subjects[0], both)
    first, second = (statement(d, *pair) for pair in zip(subjects, parts, strict=True))
    comma = "," * d.chance(0.25)
    word = d.pick(["and", "and", "and", "but"])
    words = [*first.words, comma, word, *second.words, comma, *thing.words]
    if word == "but":
        return Phrase(words, d.node("contrast-01", ARG1=first.node, ARG2=second.node))
    return Phrase(words, d.join("and", [first.node, second.node]))


def argument_cluster(d: Draft) -> Phrase:
    """Ann gave Tom a map and Eve a pen."""
    subject, verb = nouns.noun_phrase(d, PERSON, "subject"), d.word("dative")
    double, parts = d.chance(0.55), list[Predicate]()
    for _ in range(d.weighted({2: 7, 3: 1})):
        recipient = nouns.full_phrase(d, PERSON)
        thing = nouns.common_noun(d, verb.objects, plain=True)
        words = [*thing.words, verb.preposition, *recipient.words]
        node = d.predicate(verb, subject.again() if parts else subject, thing, recipient)
        parts.append(Predicate([*recipient.words, *thing.words] if double else words, node))
    both = clauses.conjoin(d, parts)
    both.words[:0] = head(verb)
    return statement(d, subject, both)


def coordinated_clauses(d: Draft) -> Phrase:
    """Ann sang, but Tom slept."""
    d.pronouns = 0.35
    first, second = clause(d), clause(d, negative=0.2)
    word = d.pick(["and", "and", "but"])
    both = [first.node, second.node]
    node = (
        d.join(word, both) if word == "and" else d.node("contrast-01", ARG1=both[0], ARG2=both[1])
    )
    return Phrase([*first.words, "," * d.chance(0.6), word, *second.words], node)


def long_list(d: Draft) -> Phrase:
    """Ann bought pens, cups, maps and tea."""
    count = d.weighted({2: 2, 3: 5, 4: 4, 5: 3, 6: 2, 7: 1.5, 8: 1.5})
    conjunction = d.weighted({"and": 4, "or": 1})
    kinds = ("person", "person", "animal", "food", "food", "thing", "clothing", "text", "place")
    return around(d, kinds, lambda kind: nouns.listed(d, kind, count, conjunction), 0.2)


def stacked_adjectives(d: Draft) -> Phrase:
    """Ann found a lovely small old box."""
    count = d.weighted({2: 4, 3: 4, 4: 2})

    def make(kinds: Sequence[str]) -> Mention:
        return nouns.stacked(d, kinds, count)

    return around(d, _ARTIFACTS, make, 0.3)


def place_chain(d: Draft) -> Phrase:
    """The key in the box under the bed vanished."""
    count = d.weighted({1: 3, 2: 4, 3: 2, 4: 0.5})

    def make(kinds: Sequence[str]) -> Mention:
        return nouns.add_places(d, nouns.common_noun(d, kinds, plain=True), count)

    if d.chance(0.4):
        return around(d, ("person", "animal"), make, 1)
    return around(d, (*PORTABLE, "container"), make, 0.4)


def predicate_nominal(d: Draft) -> Phrase:
    """Ann is a pilot. Tom is Eve's brother. The key is in the box."""
    shape = d.weighted({"noun": 5, "official": 1, "relative": 1.5, "place": 2})
    subject = argument(d, (*PORTABLE, *PERSON) if shape == "place" else PERSON, "subject")
    if shape == "place":
        word = nouns.noun_word(
            d, nouns.PLACES if subject.kind == "person" else ("furniture", "container")
        )
        node = d.node("be-located-at-91", ARG1=subject, ARG2=Node(word.concept))
        words = [word.preposition or "in", "the", word.lemma]
    elif subject.plural:
        raise DeadEnd
    elif shape == "noun":
        noun = nouns.bare_noun(d, d.word("noun", PERSON))
        if d.chance(0.4):
            noun.words.insert(0, nouns.describe(d, noun, d.word("adjective", PERSON)))
        if d.chance(0.2):
            clauses.relative(d, noun)
        node, words = d.link(noun.node, domain=subject), ["a", *noun.words]
    elif shape == "official":
        word, group = d.word("official"), nouns.full_phrase(d, ("group",))
        node = d.node("have-org-role-91", ARG0=subject, ARG1=group, ARG2=Node(word.concept))
        words = ["the", word.lemma, "of", *group.words]
    else:
        gender = {"he": "male", "she": "female"}.get(subject.pronoun, "person")
        owner, word = nouns.possessor(d), d.word("relative", (gender, "person"))
        if owner.node is subject.node:
            raise DeadEnd
        node = d.node("have-rel-role-91", ARG0=subject, ARG1=owner, ARG2=Node(word.concept))
        words = [*owner.words, word.lemma]
    return statement(d, subject, Predicate([Verb("be"), *words], node), d.chance(0.1))


KINDS = {
    relative: 10,
    appositive_relative: 0.7,
    long_relative: 5,
    centre_embedding: 3,
    wh_question: 6,
    embedded_clauses: 5.5,
    control: 6,
    coordinated_control: 1,
    raising: 1.7,
    tough: 1.2,
    passive: 3,
    topicalisation: 0.8,
    shared_subject: 1.8,
    shared_object: 2.5,
    argument_cluster: 1.2,
    coordinated_clauses: 1,
    long_list: 2.8,
    stacked_adjectives: 1.6,
    place_chain: 2,
    predicate_nominal: 1.7,
}
