"""Sentences that are easy to misread: conditions, comparisons, phrasal verbs, pronouns and names.

Each function makes one kind of sentence. `KINDS` says how often each is drawn.
"""

from collections.abc import Sequence

from training.amr.generation import clauses, modality, nouns
from training.amr.generation.clauses import SUBJECTS, argument, clause
from training.amr.generation.draft import DeadEnd, Draft, Mention, Node
from training.amr.generation.nouns import PERSON
from training.amr.generation.structure import around, statement
from training.amr.generation.verbs import Phrase, Predicate, Verb, head, negate
from training.amr.generation.vocabulary import Word

_SUBORDINATORS = {"if": 4, "unless": 4, "although": 3, "though": 1, "even though": 1.5}
_SUBORDINATORS |= {"even if": 1, "because": 2.5, "when": 1.5, "after": 1, "before": 1}
_SUBORDINATORS |= {"until": 0.5, "while": 0.5, "as long as": 0.3, "provided that": 0.3}
_CONDITIONS = ("if", "unless", "even if", "as long as", "provided that")
# For each type of name: the verbs that may take it as their object.
_LANDFORMS = {
    "river": ("cross-02", "reach-01", "photograph-01", "see-01"),
    "mountain": ("climb-01", "reach-01", "photograph-01", "paint-02"),
    "lake": ("cross-02", "visit-01", "reach-01", "see-01"),
    "island": ("visit-01", "explore-01", "leave-11", "reach-01"),
    "city": ("visit-01", "explore-01", "leave-11", "love-01"),
}


def _subordinate(d: Draft, main: Node, word: str, other: Node) -> None:
    """Links a clause to the one that `word` introduces."""
    if word == "because":
        d.node("cause-01", ARG0=other, ARG1=main)
    elif word == "even if":
        d.link(main, concession=d.join("even-if", [other]))
    elif word in _CONDITIONS:
        d.link(main, condition=negate(d, other) if word == "unless" else other)
    elif word.endswith("though"):
        d.link(main, concession=other)
    else:
        d.link(main, time=other if word in ("when", "while") else d.join(word, [other]))


def adverbial_clause(d: Draft) -> Phrase:
    """Ann will go unless it snows. Although Tom was tired, he sang. If it rains, shut the gate."""
    word, fronted = d.weighted(_SUBORDINATORS), d.chance(0.45)
    d.pronouns, conditional = 0.4, word in _CONDITIONS
    d.tense = "future" if conditional else "past"
    tense = "present" if conditional else "past"

    def main() -> Phrase:
        shape = d.weighted({"plain": 5, "modal": 2 * conditional, "command": 1.5 * conditional})
        if shape == "command":
            return modality.instruction(d, d.pick(["", "please", "do not"]))
        return modality.modal_clause(d, 0.3) if shape == "modal" else clause(d, negative=0.2)

    def other() -> Phrase:
        if d.chance(0.1):
            return modality.weather(d, tense=tense)
        return clause(d, tense=tense, negative=0.15 * (word in ("if", "because", "although")))

    if fronted:
        second, first = other(), main()
        words = [word, *second.words, ",", *first.words]
    else:
        first, second = main(), other()
        words = [*first.words, "," * d.chance(0.2), word, *second.words]
    _subordinate(d, first.node, word, second.node)
    return Phrase(words, first.node)


def adverbial_phrase(d: Draft) -> Phrase:
    """Despite the storm, Ann left. Tom bought flour to bake a cake."""
    if d.chance(0.45):
        subject = argument(d, PERSON, "subject")
        body = clauses.simple(d, subject, parts="transitive", extras=0)
        goal = clauses.simple(d, subject.again(), parts="transitive", extras=0)
        if body.state or goal.state or not body.closed:
            raise DeadEnd
        d.link(body.node, purpose=goal.node)
        body.words += [d.pick(["to", "in order to"]), *goal.form("VB")]
        return statement(d, subject, body)
    word, trouble = d.pick(["despite", "in spite of", "because of"]), d.word("noun", ("trouble",))
    words, node = clause(d, negative=0.2)
    _subordinate(d, node, "because" if word == "because of" else "though", Node(trouble.concept))
    phrase = [word, "the", trouble.lemma]
    return Phrase([*phrase, ",", *words] if d.chance(0.5) else [*words, *phrase], node)


def _degree(d: Draft, entity: Mention | Node, adjective: Word, degree: str) -> Node:
    """A `have-degree-91`. An adjective that has a frame also has the entity as its argument."""
    bearer = entity if isinstance(entity, Mention) else Mention([], entity, "")
    quality = d.predicate(adjective, bearer.again() if adjective.is_frame else None)
    return d.node("have-degree-91", ARG1=entity, ARG2=quality, ARG3=Node(degree))


def _graded(d: Draft, kind: str, degree: str) -> tuple[Word, str]:
    """An adjective for a class, and its spelling with `more`, `most` or another degree."""
    short = {word.concept for word in d.vocabulary["comparative"]}
    if degree in ("more", "most") and d.chance(0.7):
        word = d.word("comparative", (kind,))
        irregular = {"better": "best", "worse": "worst"}
        superlative = irregular.get(word.lemma, word.lemma[:-1] + "st")
        return word, word.lemma if degree == "more" else superlative
    word = d.word("adjective", (kind,))
    if degree in ("more", "most", "less", "least") and (
        word.concept in short or len(word.lemma) < 6
    ):
        raise DeadEnd
    return word, f"{word.lemma} enough" if degree == "enough" else f"{degree} {word.lemma}"


def comparison(d: Draft) -> Phrase:
    """Ann is taller than Tom. The box is as heavy as the desk. Tom is too tired to sing."""
    kinds = (
        "person",
        "person",
        "person",
        "animal",
        "vehicle",
        "text",
        "food",
        "building",
        "device",
    )
    subject = argument(d, kinds, "subject")
    degree = d.weighted({"more": 6, "less": 1, "as": 1.5, "too": 2, "enough": 1.5})
    adjective, spelled = _graded(d, subject.kind, degree)
    node = _degree(d, subject, adjective, "equal" if degree == "as" else degree)
    words = [Verb("be"), spelled]
    if degree not in ("too", "enough"):
        other = nouns.full_phrase(d, (subject.kind,))
        d.link(node, ARG4=other)
        words += ["as" if degree == "as" else "than", *other.words]
    elif d.chance(0.8):
        actor, gap = (
            (subject.again(), None) if subject.kind in SUBJECTS else (None, subject.again())
        )
        result = clauses.simple(d, actor, gap, extras=0)
        d.link(node, ARG6=result.node)
        words += ["to", *result.form("VB")]
    return statement(d, subject, Predicate(words, node), d.chance(0.15))


def superlative(d: Draft) -> Phrase:
    """Ann bought the cheapest coat. Tom is the tallest boy in the village."""
    degree = d.weighted({"most": 15, "least": 1})

    def make(kinds: Sequence[str]) -> Mention:
        noun = nouns.introduce(d, nouns.bare_noun(d, nouns.noun_word(d, kinds)))
        adjective, spelled = _graded(d, noun.kind, degree)
        _degree(d, noun.node, adjective, degree)
        noun.words[:0] = ["the", spelled]
        return noun

    if d.chance(0.55):
        return around(d, ("person", "animal", "vehicle", "text", "food", "building", "thing"), make)
    subject = nouns.full_phrase(d, ("person", "person", "animal", "building"))
    if subject.plural:
        raise DeadEnd
    noun = nouns.bare_noun(d, d.word("noun", (subject.kind,)))
    adjective, spelled = _graded(d, noun.kind, degree)
    node = _degree(d, subject, adjective, degree)
    place = nouns.name(d, "place")
    d.link(node, ARG5=d.link(noun.node, location=place))
    words = [Verb("be"), "the", spelled, *noun.words, "in", *place.words]
    return statement(d, subject, Predicate(words, node))


def quantity(d: Draft) -> Phrase:
    """Ann bought more pens than Tom. Tom drank too much tea."""
    subject = nouns.noun_phrase(d, PERSON, "subject")
    word = nouns.noun_word(d, ("food", "drink", "thing", "text", "clothing"))
    thing = nouns.bare_noun(d, word, not word.starred)
    verb = d.word("transitive", PERSON, thing.kind)
    much = "much" if word.starred else "many"
    spellings = {"more": "more", "less": "less" if word.starred else "fewer", "too": f"too {much}"}
    spellings |= {"enough": "enough", "equal": f"as {much}"}
    degree = d.pick(["more", *spellings])
    node = d.node("have-quant-91", ARG1=thing, ARG3=Node(degree))
    thing.words.insert(0, spellings[degree])
    if degree in ("more", "less", "equal"):
        rival = nouns.full_phrase(d, PERSON)
        theirs = Node(thing.node.concept)
        d.predicate(verb, rival, theirs)
        d.link(node, ARG4=theirs)
        thing.words += ["as" if degree == "equal" else "than", *rival.words]
    return statement(d, subject, clauses.transitive(d, subject, verb, thing))


def correlation(d: Draft) -> Phrase:
    """The more Ann reads, the happier she is. The less you sleep, the worse you sing."""
    d.pronouns, tense = 0.6, d.pick(["VB", "VB", "VBD"])

    def half() -> Phrase:
        shape = d.weighted({"amount": 5, "quality": 3, "manner": 2})
        kinds = ("person", "person", "food", "text", "vehicle") if shape == "quality" else PERSON
        subject = nouns.noun_phrase(d, kinds, "subject")
        degree = d.weighted({"more": 3, "less": shape == "amount"})
        if shape == "quality":
            adjective, spelled = _graded(d, subject.kind, degree)
            node = _degree(d, subject, adjective, degree)
            verb = d.pick(["be", "be", "get", "become"])
            body = Predicate([Verb(verb)], node, True)
        else:
            parts = "intransitive" if d.chance(0.75) else "transitive"
            body, spelled = clauses.simple(d, subject, parts=parts, extras=0), degree
            if shape == "manner":
                ways = {"better": "good-02", "faster": "fast-02", "harder": "hard-02"}
                spelled = d.pick([*ways, "longer"])
                quality = Node(ways.get(spelled, "long-03"))
                node = d.node("have-degree-91", ARG1=body.node, ARG2=quality, ARG3=Node(degree))
            else:
                node = d.node("have-quant-91", ARG1=body.node, ARG3=Node(degree))
        body.state, d.tense = True, "past" if tense == "VBD" else "present"
        (top,) = (e.target for e in d.edges if e.source is node and e.role == "ARG3")
        assert isinstance(top, Node)
        return Phrase(["the", spelled, *statement(d, subject, body).words], top)

    first, second = half(), half()
    node = d.node("correlate-91", ARG1=first.node, ARG2=second.node)
    return Phrase([*first.words, ",", *second.words], node)


def phrasal_verb(d: Draft) -> Phrase:
    """Ann turned the lamp off. Tom gave up."""
    subject = argument(d, PERSON, "subject")
    return statement(d, subject, clauses.simple(d, subject, parts="phrasal"), d.chance(0.1))


def _known_person(d: Draft, gender: str = "") -> Mention:
    """A name, or a noun that shows its gender."""
    gender = gender or d.pick(["male", "female"])
    if d.chance(0.7):
        return nouns.person_name(d, gender)
    noun = nouns.bare_noun(d, d.word(gender))
    noun.words.insert(0, "the")
    return nouns.introduce(d, noun)


def _pronoun(d: Draft, form: str, kind: str, case: str, subject: Mention | None = None) -> Mention:
    found = nouns.refer(d, form, kind, case, subject)
    if found is None:
        raise DeadEnd
    return found


def reported_pronoun(d: Draft) -> Phrase:
    """Tom said that he won. Tom said that she won. Tom told Ann that she had hurt him."""
    d.pronouns = 0.1
    speaker = _known_person(d) if d.chance(0.75) else nouns.common_noun(d, PERSON, plain=True)
    neutral = not speaker.pronoun
    speaker.pronoun = speaker.pronoun or d.pick(["he", "she"])
    verb = d.word("telling" if d.chance(0.45) and not neutral else "report factive")
    other = "female" if speaker.pronoun == "he" else "male"
    hearers = [_known_person(d, other)] if verb.part == "telling" else []
    forms = [speaker.pronoun, *([] if neutral else ["he", "she"])]
    if d.chance(0.8):
        subject = _pronoun(d, d.pick(forms), "person", "subject")
    else:
        subject = nouns.common_noun(d, ("animal", "group", "trouble"), plain=True)
    if subject.kind != "person" or d.chance(0.45):
        thing = _pronoun(d, d.pick(forms), "person", "object", subject)
        body = clauses.transitive(
            d, subject, d.word("transitive", (subject.kind,), "person"), thing
        )
    else:
        body = clauses.any_predicate(d, subject)
    inner = statement(d, subject, body, d.chance(0.1))
    words = [
        *head(verb),
        *(hearers[0].words if hearers else []),
        "that" * d.chance(0.8),
        *inner.words,
    ]
    return statement(
        d, speaker, Predicate(words, d.predicate(verb, speaker, inner.node, *hearers), True)
    )


def local_pronoun(d: Draft) -> Phrase:
    """Tom hurt himself. Tom hurt him. Tom lost his key. Tom lost her key."""
    subject = _known_person(d) if d.chance(0.6) else nouns.noun_phrase(d, SUBJECTS, "subject")
    own = subject.pronoun = subject.pronoun or d.pick(["he", "she"])
    shape = d.weighted({"reflexive": 2, "object": 1.5, "possessive": 4})
    form = d.pick([own, own, "he", "she"]) if own in ("he", "she") else own
    if shape == "possessive":
        verb = d.word("transitive", (subject.kind,))
        owner, kind = _pronoun(d, form, subject.kind, "possessive"), d.pick(verb.objects)
        thing = nouns.possessed(d, owner, owner.words, ("relative" if kind == "person" else kind,))
    else:
        verb = d.word("transitive", (subject.kind,), subject.kind)
        thing = subject.again(nouns.PRONOUNS[own][3])
        if shape == "object":
            thing = _pronoun(d, form, subject.kind, "object", subject)
        elif verb.concept in ("marry-01", "meet-02", "follow-01", "approach-01", "chase-01"):
            raise DeadEnd
    return statement(d, subject, clauses.transitive(d, subject, verb, thing), d.chance(0.1))


def later_pronoun(d: Draft) -> Phrase:
    """Ann found a coin and gave it to Tom. Tom sold the cups because they were ugly."""
    d.pronouns = 0
    subject = _known_person(d)
    thing = nouns.common_noun(d, (*nouns.PORTABLE, "vehicle", "device", "animal"), plain=True)
    if d.chance(0.25):
        d.mentions.remove(thing)
        thing = _known_person(d, "female" if subject.pronoun == "he" else "male")
    first = clauses.transitive(d, subject, d.word("transitive", PERSON, thing.kind), thing)
    word = d.pick(["and", "and", "because", "because", "but", "after", "before", "although"])
    if word != "and" and d.chance(0.5):
        actor = _pronoun(d, thing.pronoun, thing.kind, "subject")
        second = clauses.any_predicate(d, actor)
    else:
        actor = subject.again(*[subject.pronoun] * (word != "and"))
        it = _pronoun(d, thing.pronoun, thing.kind, "object", actor)
        second = clauses.transitive(d, actor, d.word("transitive", PERSON, thing.kind), it)
    if word == "and":
        return statement(d, subject, clauses.conjoin(d, [first, second]))
    d.tense = "past"
    main, other = statement(d, subject, first), statement(d, actor, second, word == "but")
    words = [*main.words, "," * (word == "but"), word, *other.words]
    if word == "but":
        return Phrase(words, d.node("contrast-01", ARG1=main.node, ARG2=other.node))
    _subordinate(d, main.node, word, other.node)
    return Phrase(words, main.node)


def names(d: Draft) -> Phrase:
    """Ann Clark founded Orion Labs. Tom crossed the Danube. Eve stayed at the Blue Swan hotel."""
    shape = d.weighted({"group": 4, "building": 3, "landform": 3})
    if shape == "group" and d.chance(0.5):
        subject = nouns.name(d, "group")
        verb = d.word("transitive", ("group",))
        kind = d.pick(verb.objects)
        thing = (
            nouns.name(d, kind) if kind in ("group", "person") else nouns.common_noun(d, (kind,))
        )
        return statement(d, subject, clauses.transitive(d, subject, verb, thing))
    subject = nouns.noun_phrase(d, PERSON, "subject")
    if shape == "landform":
        kind = d.pick([*_LANDFORMS])
        words, frame = nouns.name_words(d, kind), d.pick(_LANDFORMS[kind])
        thing = Mention(["the" * (kind == "river"), *words], nouns.named(d, kind, words), "place")
        verb = Word(frame[:-3], frame, "transitive", PERSON, starred=frame == "love-01")
    elif shape == "building" and d.chance(0.5):
        thing = nouns.name(d, shape)
        frame, role = d.pick([("stay-01", "ARG1"), ("stay-01", "ARG1"), ("dine-01", "ARG0")])
        node = d.node(frame, **{role: subject, "location": thing})
        return statement(d, subject, Predicate([Verb(frame[:-3]), "at", *thing.words], node))
    else:
        thing, verb = nouns.name(d, shape), d.word("transitive prepositional", PERSON, shape)
    return statement(d, subject, clauses.transitive(d, subject, verb, thing))


def demonym(d: Draft) -> Phrase:
    """The Swedish ship left."""

    def make(kinds: Sequence[str]) -> Mention:
        word, origin = nouns.noun_word(d, kinds), d.word("demonym")
        noun = nouns.introduce(d, nouns.bare_noun(d, word, not word.starred and d.chance(0.25)))
        d.link(noun.node, mod=nouns.named(d, "country", [origin.concept]))
        article = "the" if noun.plural or word.starred else d.pick(["the", "a"])
        noun.words[:0] = [article, origin.lemma]
        return noun

    return around(
        d, ("person", "person", "group", "vehicle", "food", "drink", "show", "text"), make
    )


KINDS = {
    adverbial_clause: 5,
    adverbial_phrase: 1.4,
    comparison: 1.8,
    superlative: 0.9,
    quantity: 0.4,
    correlation: 0.7,
    phrasal_verb: 1.2,
    reported_pronoun: 2.7,
    local_pronoun: 2,
    later_pronoun: 1.6,
    names: 1.8,
    demonym: 0.7,
}
