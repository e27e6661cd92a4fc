"""Sentences about what is not so, or may or must be so: negation, modals, commands and questions.

Each function makes one kind of sentence. `KINDS` says how often each is drawn.
"""

from training.amr.generation import clauses, nouns
from training.amr.generation.clauses import CONTROL, SUBJECTS, THINGS, argument, clause
from training.amr.generation.draft import DeadEnd, Draft, Mention, Node
from training.amr.generation.nouns import PERSON
from training.amr.generation.structure import command, question, statement
from training.amr.generation.verbs import (
    MODALS,
    Phrase,
    Predicate,
    Verb,
    adjunct,
    auxiliary,
    finite,
    head,
    negate,
    with_not,
)

_NOBODY = {"nobody": "nobody", "no one": "no-one"}


def _subject(d: Draft) -> Mention:
    return argument(d, SUBJECTS if d.chance(0.8) else THINGS, "subject")


def _no(d: Draft) -> Mention:
    """A subject such as "nobody" or "no dog"."""
    if d.chance(0.55):
        text = d.pick([*_NOBODY])
        return Mention([text], Node(_NOBODY[text]), "person", "it")
    word = nouns.noun_word(d, SUBJECTS if d.chance(0.7) else THINGS)
    noun = nouns.bare_noun(d, word, not word.starred and d.chance(0.4))
    noun.words.insert(0, "no")
    negate(d, noun.node)
    return noun


def _with_adverb(d: Draft, subject: Mention, adverb: str, body: Predicate) -> Phrase:
    """A statement with an adverb after its auxiliary, or before its verb."""
    (verb, *rest), node = finite(d, subject, body)
    return Phrase([*subject.words, verb, adverb, *rest], node)


def plain_negation(d: Draft) -> Phrase:
    """Ann did not leave. Ann did not say that Tom left. Ann said that Tom did not leave."""
    if d.chance(0.6):
        return clause(d, negative=1)
    subject, verb = argument(d, PERSON, "subject"), d.word("report factive")
    if d.chance(0.35):
        return statement(d, subject, clauses.predicate(d, subject, [d.weighted(CONTROL)]), True)
    inner = clause(d, negative=0.6)
    words = [*head(verb), "that" * d.chance(0.7), *inner.words]
    body = Predicate(words, d.predicate(verb, subject, inner.node), True)
    return statement(d, subject, body, d.chance(0.5))


def negative_adverb(d: Draft) -> Phrase:
    """Ann never smiles. Tom barely slept."""
    subject = argument(d, SUBJECTS, "subject")
    body = (
        clauses.simple(d, subject, extras=0) if d.chance(0.8) else clauses.any_predicate(d, subject)
    )
    adverbs = {"never": 5, "hardly": 2, "barely": 2, "scarcely": 0.6, "rarely": 1, "seldom": 0.5}
    adverb = d.weighted(adverbs | {"no longer": 1, "always": 1, "often": 1, "almost": 0.7})
    if adverb in ("never", "no longer"):
        time = Node("ever" if adverb == "never" else "no-longer")
        d.link(body.node, time=time, polarity="-" if adverb == "never" else None)
    elif adverb == "rarely":
        d.node("rare-02", ARG1=body.node)
    else:
        roles = {"always": "time", "almost": "mod", "often": "frequency", "seldom": "frequency"}
        d.link(body.node, **{roles.get(adverb, "degree"): Node(adverb)})
    body.state = body.state or d.chance(0.6)
    return _with_adverb(d, subject, adverb, body)


def negative_noun(d: Draft) -> Phrase:
    """Nobody laughed. No dog barked. Ann has no car. Tom ate nothing."""
    if d.chance(0.45):
        subject = _no(d)
        return statement(d, subject, clauses.any_predicate(d, subject))
    subject, verb = nouns.noun_phrase(d, PERSON, "subject"), d.word("transitive", PERSON)
    kind, shape = (
        d.pick(verb.objects),
        d.weighted({"no": 4, "any": 1.5, "pronoun": 3, "anything": 1}),
    )
    if shape in ("no", "any"):
        word = nouns.noun_word(d, (kind,))
        thing = nouns.bare_noun(d, word, not word.starred and d.chance(0.6))
        thing.words.insert(0, shape)
    else:
        stem = "thing" if kind != "person" else d.pick(["body", "one"])
        text = ("no" if shape == "pronoun" else "any") + stem
        thing = Mention(
            [text.replace("noone", "no one")], Node(text.replace("noone", "no-one")), kind
        )
    body = clauses.transitive(d, subject, verb, thing)
    if shape == "no":
        negate(d, body.node)
    return statement(d, subject, body, shape.startswith("any"))


def without(d: Draft) -> Phrase:
    """Ann left without paying. Tom opened the box without a knife."""
    subject = argument(d, PERSON, "subject")
    body = clauses.simple(d, subject, extras=0)
    if body.state or not body.closed:
        raise DeadEnd
    if d.chance(0.7):
        omitted = clauses.simple(d, subject.again(), extras=0)
        d.link(body.node, manner=negate(d, omitted.node))
        body.words += ["without", *omitted.form("VBG")]
    else:
        tool, lacking = d.word("noun", ("tool",)), d.chance(0.5)
        d.link(body.node, instrument=d.node(tool.concept, polarity="-" if lacking else None))
        body.words += ["without" if lacking else "with", "a", tool.lemma]
    return statement(d, subject, body)


def neither_nor(d: Draft) -> Phrase:
    """Neither Ann nor Tom sang. Ann neither sang nor danced. Tom likes neither tea nor milk."""

    def pair(kinds: tuple[str, ...]) -> Mention:
        kind = d.pick(kinds)
        first, second = nouns.full_phrase(d, (kind,)), nouns.full_phrase(d, (kind,))
        words = ["neither", *first.words, "nor", *second.words]
        return Mention(words, d.join("or", [first, second]), kind, second.pronoun)

    shape = d.pick(["subject", "object", "verb"])
    subject = pair(SUBJECTS) if shape == "subject" else nouns.noun_phrase(d, PERSON, "subject")
    if shape == "verb":
        parts = [clauses.simple(d, mention, extras=0) for mention in (subject, subject.again())]
        words = ["neither", *parts[0].words, "nor", *parts[1].words]
        node = d.join("and", [negate(d, part.node) for part in parts])
        return statement(d, subject, Predicate(words, node, True))
    if shape == "subject":
        body = clauses.simple(d, subject)
    else:
        verb = d.word("transitive", PERSON)
        body = clauses.transitive(d, subject, verb, pair(verb.objects))
    negate(d, body.node)
    return statement(d, subject, body)


def negative_prefix(d: Draft) -> Phrase:
    """The rule is unfair. The rule is not unfair. Ann rejected the unfair rule."""
    adjective = d.pick(d.vocabulary["negative"])
    if d.chance(0.25):
        subject = nouns.noun_phrase(d, PERSON, "subject")
        thing = nouns.common_noun(d, adjective.subjects, [adjective])
        verb = d.word("transitive", PERSON, thing.kind)
        return statement(d, subject, clauses.transitive(d, subject, verb, thing))
    subject = argument(d, adjective.subjects, "subject")
    return statement(d, subject, clauses.copular(d, subject, "negative"), d.chance(0.4))


def whether(d: Draft) -> Phrase:
    """Ann asked whether or not Tom had left. Ann will sing whether or not it is late."""
    subject = argument(d, PERSON, "subject")
    regardless = d.chance(0.2)
    verb = d.word("wondering")
    main = clauses.simple(d, subject, extras=0) if regardless else None
    inner = clause(d, negative=0)
    markers = [("whether or not", ""), ("whether", "or not"), ("whether", ""), ("if", "")]
    before, after = d.pick(markers[:2] if regardless else markers)
    words = [before, *inner.words, after]
    if main:
        d.node("regardless-91", ARG1=main.node, ARG2=inner.node)
        return statement(d, subject, Predicate([*main.words, ",", *words], main.node, True))
    truth = Node("truth-value")
    d.link(inner.node, polarity=truth)
    body = Predicate([*head(verb), *words], d.predicate(verb, subject, truth), verb.starred)
    return statement(d, subject, body, d.chance(0.7 if verb.starred else 0.1))


def modal_clause(d: Draft, negative: float = 0.45, asks: bool = False) -> Phrase:
    """A clause with a modal verb, whose "not" has the scope that is usual for that verb."""
    d.tense = "present"
    no_one = not asks and d.chance(0.1)
    subject = _no(d) if no_one else _subject(d)
    is_thing = subject.kind not in SUBJECTS
    body = clauses.passive(d, subject, 0.3) if is_thing and d.chance(0.6) else None
    body = body or clauses.any_predicate(d, subject)
    modal = d.weighted({"can": 4, "could": 1.5, "may": 2.5, "might": 1.5, "must": 4, "should": 3})
    frame, role, negates_event = MODALS[modal]
    if modal == "may" and not body.state and (no_one or asks or subject.pronoun == "you"):
        frame, negates_event = "permit-01", False
    node = d.node(frame, **{role: body.node})
    if asks:
        return Phrase([modal, *subject.words, *body.form("VB")], node)
    if not no_one and d.chance(negative):
        never = d.chance(0.12) and not body.copular
        negated = body.node if negates_event else node
        if negate(d, negated) is not negated:
            raise DeadEnd
        d.link(negated, time=Node("ever") if never else None)
        modal = f"{modal} never" if never else with_not(d, modal)
    return Phrase([*subject.words, modal, *body.form("VB")], node)


def modal(d: Draft) -> Phrase:
    """You must not wait. Tom cannot swim. No one may leave. Ann thinks that Tom might win."""
    d.pronouns = 0.35
    if d.chance(0.85):
        return modal_clause(d)
    subject, verb = nouns.noun_phrase(d, PERSON, "subject"), d.word("report")
    inner = modal_clause(d)
    words = [*head(verb), "that" * d.chance(0.6), *inner.words]
    return statement(d, subject, Predicate(words, d.predicate(verb, subject, inner.node), True))


def semi_modal(d: Draft) -> Phrase:
    """Ann does not have to wait. Tom need not pay. Eve was unable to sleep."""
    d.pronouns = 0.35
    subject = argument(d, PERSON, "subject")
    form = d.weighted({"have": 4, "need": 2, "able": 2, "unable": 1, "allowed": 2, "ought": 0.5})
    inner = clauses.simple(d, subject.again() if form == "need" else subject)
    rest = inner.form("VB")
    if form == "need":
        node = d.node("need-01", ARG0=subject, ARG1=inner.node, polarity="-")
        return Phrase([*subject.words, d.pick(["need not", "need not", "needn't"]), *rest], node)
    if form == "ought":
        return Phrase([*subject.words, "ought to", *rest], d.node("recommend-01", ARG1=inner.node))
    if form == "have":
        body = Predicate([Verb("have"), "to", *rest], d.node("obligate-01", ARG2=inner.node), True)
    else:
        frame = "allow-01" if form == "allowed" else "possible-01"
        node = d.node(frame, ARG1=inner.node, polarity="-" if form == "unable" else None)
        body = Predicate([Verb("be"), form, "to", *rest], node)
    return statement(d, subject, body, form != "unable" and d.chance(0.5))


def instruction(d: Draft, opening: str = "") -> Phrase:
    """A command, which may open with "please", "don't", "never" or "let's"."""
    d.pronouns = 0.1

    def action(you: Mention, parts: str) -> Predicate:
        body = clauses.simple(d, you, parts=parts)
        if body.state:
            raise DeadEnd
        return body

    def make(you: Mention) -> Predicate:
        parts = {"": 6, "transitive": 4, "unlisted": 2.5, "phrasal": 3, "placing": 0.7, "dative": 1}
        shape = d.weighted({"one": 15, "two": 1.5 * (opening == ""), "control": 1.5, "list": 1})
        if shape == "control":
            return clauses.predicate(d, you, ["object_control"])
        if shape == "list":
            verb = d.word("transitive", PERSON, kind := d.pick(nouns.PORTABLE))
            return clauses.transitive(d, you, verb, nouns.listed(d, (kind,), d.rng.randint(2, 4)))
        first = action(you, d.weighted(parts))
        if shape == "one":
            return first
        return clauses.conjoin(d, [first, action(you.again(), d.weighted(parts))])

    words, node = command(d, make, "we" if opening.startswith("let") else "you")
    if any(word in opening for word in ("n't", "not", "never")):
        d.link(negate(d, node), time=Node("ever") if opening == "never" else None)
    d.link(node, polite="+" if "please" in opening else None)
    return Phrase([*words, opening] if opening == ", please" else [opening, *words], node)


def imperative(d: Draft) -> Phrase:
    """Please close the door. Don't wait. Let's eat. Unmute the laptop."""
    openings = {"": 11, "please": 4, ", please": 1, "don't": 1.5, "do not": 1.2, "never": 0.5}
    opening = d.weighted(openings | {"please don't": 0.5, "let's": 1.5, "let's not": 0.2})
    words, node = instruction(d, opening)
    d.spoken = d.chance(0.25)
    return Phrase([*words, "!"] if d.chance(0.1) else words, node)


def yes_no_question(d: Draft) -> Phrase:
    """Did Ann leave? Can you swim? Isn't the tea hot?"""
    d.pronouns, d.spoken = 0.4, d.chance(0.08)
    if d.chance(0.25):
        words, node = modal_clause(d, asks=True)
        return Phrase([*words, "?"], d.link(node, polarity=Node("amr-unknown")))
    subject = _subject(d)
    reports = subject.kind == "person" and d.chance(0.15)
    body = (
        clauses.predicate(d, subject, ["report"]) if reports else clauses.any_predicate(d, subject)
    )
    d.link(body.node, polarity=Node("amr-unknown"))
    return question(d, [], subject, body)


def dummy_it(d: Draft) -> Phrase:
    """It is likely that Ann won. It was hard to sleep. It seems that Tom left. It snowed."""
    shape = d.weighted({"that": 4, "to": 4, "seems": 1.5, "weather": 1.5})
    if shape == "weather":
        return weather(d, extras=0.9)
    if shape == "to":
        adjective = d.word("tough")
        actor = nouns.noun_phrase(d, PERSON) if d.chance(0.3) else None
        inner = clauses.simple(d, actor)
        words = [*(["for", *actor.words] if actor else []), "to", *inner.form("VB")]
        body = Predicate([Verb("be"), adjective.lemma, *words], d.predicate(adjective, inner.node))
    else:
        word = d.word("evaluative") if shape == "that" else d.pick(d.vocabulary["raising"][:2])
        start = [Verb("be"), word.lemma] if shape == "that" else head(word)
        words, node = clause(d)
        body = Predicate([*start, "that", *words], d.predicate(word, node), True)
    words, node = finite(d, None, body, "past" if d.chance(0.3) else "present", d.chance(0.2))
    return Phrase(["it", *words], node)


def weather(d: Draft, extras: float = 0, tense: str = "") -> Phrase:
    """A clause such as "it was snowing"."""
    verb = d.word("weather")
    body = Predicate(head(verb), Node(verb.concept))
    body.words += adjunct(d, body.node, agent=False) if d.chance(extras) else []
    if d.chance(0.4):
        return Phrase(
            ["it", auxiliary("be", None, d.tense == "past"), *body.form("VBG")], body.node
        )
    body.state = True
    words, node = finite(d, None, body, tense, d.chance(0.1))
    return Phrase(["it", *words], node)


def dummy_there(d: Draft) -> Phrase:
    """There is a key in the box. There were no cups on the shelf. Is there a dog in the yard?"""
    word = nouns.noun_word(d, (*nouns.PORTABLE, "person", "animal", "furniture"))
    noun = nouns.bare_noun(d, word, not word.starred and d.chance(0.4))
    counted = d.pick([*nouns.NUMBERS]) if noun.plural else "" if word.starred else "a"
    determiner = d.weighted({counted: 3, "no": 1})
    d.link(noun.node, polarity="-" if determiner == "no" else None)
    d.link(noun.node, quant=str(nouns.NUMBERS[determiner]) if determiner in nouns.NUMBERS else None)
    nouns.add_places(d, noun, d.weighted({1: 4, 2: 1}))
    verb = auxiliary("be", noun, d.tense == "past")
    if determiner != "no" and d.chance(0.15):
        d.link(noun.node, polarity=Node("amr-unknown"))
        return Phrase([verb, "there", determiner, *noun.words, "?"], noun.node)
    return Phrase(["there", verb, determiner, *noun.words], noun.node)


KINDS = {
    plain_negation: 2,
    negative_adverb: 2,
    negative_noun: 1.8,
    without: 0.9,
    neither_nor: 0.7,
    negative_prefix: 2,
    whether: 1.3,
    modal: 4.5,
    semi_modal: 1.3,
    imperative: 5,
    yes_no_question: 2.2,
    dummy_it: 1.5,
    dummy_there: 0.8,
}
