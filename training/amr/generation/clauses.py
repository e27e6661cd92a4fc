"""The recursive grammar: verb phrases that may have a gap, clauses, and relative clauses.

A verb phrase is built from a list of steps, each of which embeds the rest. The steps `report` and
`control` give "said that Ann tried to ...", and a simple verb phrase ends it. A gap is a noun
phrase that was spoken earlier: it is handed down until it fills a role and adds no words.
"""

from collections.abc import Sequence

from training.amr.generation import nouns
from training.amr.generation.draft import DeadEnd, Draft, Mention, Node
from training.amr.generation.nouns import PERSON, PLACES
from training.amr.generation.verbs import (
    MODALS,
    PLACE_VERBS,
    Phrase,
    Predicate,
    Verb,
    adjunct,
    finite,
    head,
)
from training.amr.generation.vocabulary import Word, inflect

SUBJECTS = ("person",) * 22 + ("animal", "animal", "animal", "group", "group", "trouble")
THINGS = ("thing", "text", "food", "clothing", "vehicle", "device", "container", "building", "idea")
ANYTHING = ("person",) * 8 + ("animal", "animal", "furniture", "event", "show", "plant", *THINGS)
CONTROL = {"control": 6, "object_control": 6, "promising": 1.5, "expecting": 1, "gerund": 0.5}
_PREPOSITIONS = ("to", "for", "with", "about", "at", "from")
SUBJECT_GAP = "subject_gap"  # The step that leaves the gap as the subject of a reported clause.
CONTROLLER_GAP = "controller_gap"  # The step that leaves it as the object of a control verb.


def argument(
    d: Draft, kinds: Sequence[str], case: str = "object", subject: Mention | None = None
) -> Mention:
    """A noun phrase, now and then with a relative clause."""
    if d.chance(d.relatives):
        d.relatives /= 3
        return relative(d, nouns.common_noun(d, kinds, plain=True))
    return nouns.noun_phrase(d, kinds, case, subject)


def _subjects(subject: Mention | None) -> tuple[str, ...]:
    return (subject.kind,) if subject else PERSON


def subject_for(d: Draft, gap: Mention | None, steps: Sequence[str] = ()) -> Sequence[str]:
    """The classes of subject that can start these steps, or else can act on the gap."""
    if steps or gap is None:
        return PERSON if steps else SUBJECTS
    verbs = [verb for verb in d.vocabulary["transitive"] if gap.kind in verb.objects]
    return d.pick(verbs).subjects


def transitive(
    d: Draft, subject: Mention | None, verb: Word, thing: Mention, silent: bool = False
) -> Predicate:
    """A verb with its object, which adds no words if it is `silent`."""
    words = [] if silent else thing.words
    first, *particle = head(verb)
    is_pronoun = len(words) == 1 and any(words[0] in forms for forms in nouns.PRONOUNS.values())
    if is_pronoun or (len(words) < 4 and d.chance(0.4)):
        words = [first, verb.preposition, *words, *particle]
    else:
        words = [first, *particle, verb.preposition, *words]
    node = d.predicate(verb, subject, thing)
    return Predicate(words, node, verb.starred, closed=silent or not thing.heavy)


def dative(d: Draft, subject: Mention | None, gap: Mention | None = None) -> Predicate:
    """A verb of giving, with two objects or with a preposition. Either object may be the gap."""
    recipient = gap if gap and gap.kind == "person" else None
    thing = None if recipient else gap
    verb = d.word("dative", _subjects(subject), thing.kind if thing else "")
    double = d.chance(0.15 if recipient else 0.5)
    if double:
        recipient = recipient or nouns.noun_phrase(d, PERSON, "object", subject)
    thing = thing or nouns.common_noun(d, verb.objects)
    recipient = recipient or (nouns.noun_phrase if gap else argument)(d, PERSON, "object", subject)
    what, whom = ([] if part is gap else part.words for part in (thing, recipient))
    words = [*whom, *what] if double else [*what, verb.preposition, *whom]
    node = d.predicate(verb, subject, thing, recipient)
    return Predicate([*head(verb), *words], node, closed=not recipient.heavy)


def simple(
    d: Draft,
    subject: Mention | None,
    gap: Mention | None = None,
    parts: str = "",
    extras: float = 0.15,
) -> Predicate:
    """A verb with its noun phrases and, with the chance `extras`, an adjunct."""
    kind = _subjects(subject)[0]
    if not parts and kind == "person":
        weights = {"transitive": 12, "prepositional": 2.5, "dative": 1.5, "placing": 0.4}
        parts = d.weighted(weights if gap else weights | {"intransitive": 6})
        fillers = {kind for verb in d.vocabulary[parts] for kind in verb.objects}
        if gap and gap.kind not in fillers and (parts, gap.kind) != ("dative", "person"):
            parts = "transitive"
    elif not parts:
        acts = gap or (kind in SUBJECTS and d.chance(0.6))
        parts = "transitive" if acts else "intransitive"
    if parts == "dative":
        return dative(d, subject, gap)
    verb = d.word(parts, (kind,), gap.kind if gap else "")
    if parts == "intransitive":
        result = Predicate(head(verb), d.predicate(verb, subject), verb.starred, closed=True)
        extras *= 2
    else:
        thing = gap or argument(d, verb.objects, "object", subject)
        result = transitive(d, subject, verb, thing, silent=gap is not None)
    if parts == "placing":
        word = nouns.noun_word(d, ("container", "furniture"))
        place = nouns.introduce(d, nouns.bare_noun(d, word))
        d.link(result.node, ARG2=place)
        result.words += [word.preposition or "in", "the", *place.words]
    elif result.closed and not result.state and d.chance(extras):
        result.words += adjunct(d, result.node, agent=kind in ("person", "animal"))
    return result


def copular(d: Draft, subject: Mention, parts: str = "adjective") -> Predicate:
    """A form of "be" with an adjective."""
    word = d.word(parts, (subject.kind,))
    node = d.predicate(word, subject)
    degree = d.pick(["very", "very", "quite", "so", "extremely"]) if d.chance(0.15) else ""
    d.link(node, degree=Node(degree.removesuffix("ly")) if degree else None)
    return Predicate([Verb("be"), degree, word.lemma], node, state=True)


def passive(d: Draft, subject: Mention, agent: float = 0.65, verb: str = "be") -> Predicate:
    """A passive, which names its agent with the chance `agent`."""
    of_giving = subject.kind in ("person", "thing", "text") and d.chance(0.3)
    receives = of_giving and subject.kind == "person"
    word = d.word("dative" if of_giving else "transitive", (), "" if receives else subject.kind)
    if word.concept in ("have-03", "marry-01") or (receives and word.preposition == "for"):
        raise DeadEnd
    first, *words = word.lemma.split()
    objects = [subject]
    if receives:
        objects.insert(0, nouns.common_noun(d, word.objects))
        words += objects[0].words
    elif of_giving:
        objects.append(nouns.noun_phrase(d, PERSON))
        words += [word.preposition, *objects[1].words]
    doer = argument(d, word.subjects, "object", subject) if d.chance(agent) else None
    node = d.predicate(word, doer, *objects)
    words += ["by", *doer.words] if doer else adjunct(d, node, False) if d.chance(0.5) else []
    return Predicate([Verb(verb), inflect(first, "VBN"), *words], node, state=True)


def predicate(
    d: Draft, subject: Mention, steps: Sequence[str] = (), gap: Mention | None = None
) -> Predicate:
    """A verb phrase in which each step embeds those after it."""
    if not steps:
        return simple(d, subject, gap)
    step, *rest = steps
    if step in ("report", SUBJECT_GAP):
        return _report(d, subject, rest, gap, step == SUBJECT_GAP)
    if step == "and":
        first = simple(d, subject, extras=0.05)
        return conjoin(d, [first, predicate(d, subject.again(), rest)])
    if step == "raising":
        verb = d.word(step)
        inner = predicate(d, subject, rest, gap) if rest or gap else any_predicate(d, subject)
        return Predicate(
            [*head(verb), "to", *inner.form("VB")], d.predicate(verb, inner.node), True
        )
    return _control(d, subject, step, rest, gap)


def any_predicate(d: Draft, subject: Mention) -> Predicate:
    """A verb phrase of any of the common shapes."""
    shape = d.weighted({"simple": 12, "adjective": 3, "passive": 1, "control": 1.2})
    if subject.kind not in SUBJECTS and d.chance(0.5):
        shape = d.pick(["adjective", "adjective", "passive"])
    if shape == "adjective" and subject.kind != "trouble":
        return copular(d, subject)
    if shape == "passive":
        return passive(d, subject)
    controls = shape == "control" and subject.kind == "person"
    return predicate(d, subject, [d.weighted(CONTROL)] if controls else [])


def conjoin(d: Draft, parts: Sequence[Predicate], conjunction: str = "and") -> Predicate:
    """Coordinated verb phrases."""
    words = [word for part in parts[:-1] for word in (*part.words, ",")][:-1]
    node = d.join(conjunction, [part.node for part in parts])
    return Predicate([*words, conjunction, *parts[-1].words], node, any(p.state for p in parts))


def _control(
    d: Draft, subject: Mention, step: str, rest: Sequence[str], gap: Mention | None
) -> Predicate:
    """A verb whose complement has an understood subject."""
    verb = d.word("object_control" if step == CONTROLLER_GAP else step)
    other: Mention | None = None
    spoken, actor = [], subject.again()
    if step == CONTROLLER_GAP:
        other, gap = gap, None
    elif step not in ("control", "gerund"):
        other = argument(d, PERSON, "object", subject)
        spoken = other.words
    if other and step in ("expecting", "perceiving"):
        actor = other
        other = None  # The noun phrase is no argument of this verb.
    elif other and step != "promising":
        actor = other.again()
    if rest[:1] == ["and_to"]:
        parts = [simple(d, actor, extras=0), predicate(d, actor.again(), rest[1:])]
        parts[1].words.insert(0, "to")
        inner = conjoin(d, parts)
    elif not rest and not gap and step != "perceiving" and d.chance(0.05):
        inner = passive(d, actor)
    else:
        inner = predicate(d, actor, rest, gap)
    marker = "" if step in ("gerund", "perceiving") else "to"
    if marker and not rest and d.chance(0.05):
        marker = "not to"
        d.link(inner.node, polarity="-")
    words = [*head(verb), *spoken, marker, *inner.form("VBG" if step == "gerund" else "VB")]
    others = [other] if other else []
    return Predicate(words, d.predicate(verb, subject, inner.node, *others), state=True)


def _report(
    d: Draft, subject: Mention, rest: Sequence[str], gap: Mention | None, gap_is_subject: bool
) -> Predicate:
    """A verb of saying or thinking, with a clause."""
    verb = d.word(
        d.weighted({"report": 5, "factive": 0.5 if gap else 3, "telling": 0.5 if gap else 1.5})
    )
    hearers = [nouns.noun_phrase(d, PERSON, "object", subject)] if verb.part == "telling" else []
    tense = "past" if d.tense == "past" or d.chance(0.4) else d.tense
    if gap and gap_is_subject:
        that, inner = "", finite(d, gap, predicate(d, gap, rest), tense)
    else:
        that = "that" if d.chance(0.5 if verb.part == "report" else 0.85) else ""
        inner = clause(d, rest, gap, tense, modal=0.04)
    words = [*head(verb), *(hearers[0].words if hearers else []), that, *inner.words]
    return Predicate(words, d.predicate(verb, subject, inner.node, *hearers), state=True)


def clause(
    d: Draft,
    steps: Sequence[str] = (),
    gap: Mention | None = None,
    tense: str = "",
    subject: Mention | None = None,
    negative: float = 0.04,
    modal: float = 0,
) -> Phrase:
    """A subject and a finite verb phrase. `negative` and `modal` are the chances of those forms."""
    kinds = subject_for(d, gap, steps) if steps or gap or d.chance(0.85) else THINGS
    subject = subject or argument(d, kinds, "subject")
    body = predicate(d, subject, steps, gap) if steps or gap else any_predicate(d, subject)
    if d.chance(modal):
        verb = d.pick([*MODALS])
        frame, role, _ = MODALS[verb]
        return Phrase([*subject.words, verb, *body.form("VB")], d.node(frame, **{role: body.node}))
    words, node = finite(d, subject, body, tense, "and" not in steps[:1] and d.chance(negative))
    return Phrase([*subject.words, *words], node)


def extraction(d: Draft, gap: Mention, depth: int) -> list[str]:
    """Steps that take a gap down through `depth` verbs."""
    steps = [d.weighted({"report": 5, "control": 1.3, "object_control": 1}) for _ in range(depth)]
    if steps and steps[-1] == "report" and d.chance(0.5 if gap.kind in SUBJECTS else 0.1):
        steps[-1] = SUBJECT_GAP
    elif steps and steps[-1] == "object_control" and gap.kind == "person" and d.chance(0.5):
        steps[-1] = CONTROLLER_GAP
    return steps


def relative(d: Draft, noun: Mention, shape: str = "", depth: int = 0, nested: int = 0) -> Mention:
    """Adds a relative clause to a noun phrase.

    Args:
      d: The draft.
      noun: The head.
      shape: What the head is within the clause. By default this is drawn at random.
      depth: How many verbs lie between an object's clause and its gap.
      nested: How many more relative clauses are centre-embedded in an object's clause.
    """
    person = noun.kind == "person"
    shapes = {"subject": 6 if noun.kind in SUBJECTS else 1.5, "object": 6, "passive": 1.2}
    shapes |= {
        "active": noun.kind in SUBJECTS,
        "whose": 1.5 * person,
        "where": 5 * (noun.kind in PLACES),
    }
    shape = shape or d.weighted(shapes)
    gap = Mention([], noun.node, noun.kind, noun.pronoun)
    marker = d.pick(["who", "who", "that"] if person else ["which", "that", "that"])
    tense = "past" if d.tense == "past" or d.chance(0.6) else "present"
    d.gaps.append(gap)
    if shape == "subject":
        words = finite(d, gap, any_predicate(d, gap), tense, d.chance(0.05)).words
    elif shape == "object":
        steps, subject = extraction(d, gap, depth), None
        if nested:
            subject = nouns.common_noun(d, subject_for(d, gap, steps), plain=True)
            relative(d, subject, "object" if d.chance(0.85) else "subject", nested=nested - 1)
        marker = "" if d.chance(0.25) else "whom" if person and d.chance(0.1) else marker
        words = [word for word in clause(d, steps, gap, tense, subject, modal=0.04).words if word]
        if words[-1] in _PREPOSITIONS and not steps and d.chance(0.3):
            marker, words = f"{words[-1]} {'whom' if person else 'which'}", words[:-1]
    elif shape == "passive":
        marker, words = "", passive(d, gap, agent=0.8).words[1:]
        if len(words) == 1:
            raise DeadEnd
    elif shape == "active":
        body = simple(d, gap, extras=0.5)
        marker, words = "", body.form("VBG")
        if body.state:
            raise DeadEnd
    elif shape == "whose":
        kinds = ("relative", "relative", "animal", "vehicle", "text", "building", "clothing")
        owned, marker = nouns.possessed(d, gap, [], kinds), "whose"
        if d.chance(0.65):
            words = [*owned.words, *finite(d, owned, any_predicate(d, owned), tense).words]
        else:
            d.gaps.append(owned)
            words = [*owned.words, *clause(d, (), owned, tense).words]
            d.gaps.pop()
    else:
        subject = nouns.noun_phrase(d, PERSON, "subject")
        body = simple(d, subject, extras=0)
        if body.state or body.node.concept in PLACE_VERBS:
            raise DeadEnd
        d.link(body.node, location=gap)
        marker, words = "where", [*subject.words, *finite(d, subject, body, tense).words]
    d.gaps.pop()
    noun.words, noun.heavy = [*noun.words, marker, *words], True
    return noun
