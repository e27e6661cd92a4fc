"""Noun phrases without clauses: nouns and their modifiers, names, pronouns and lists."""

from collections.abc import Sequence

from training.amr.generation.draft import DeadEnd, Draft, Mention, Node
from training.amr.generation.vocabulary import Word, inflect

PERSON = ("person",)
PORTABLE = ("thing", "tool", "clothing", "text", "food")
PLACES = ("place", "building", "room")
CASES = ("subject", "object", "possessive", "reflexive")
PRONOUNS = {
    "i": ("I", "me", "my", "myself"),
    "you": ("you", "you", "your", "yourself"),
    "we": ("we", "us", "our", "ourselves"),
    "he": ("he", "him", "his", "himself"),
    "she": ("she", "her", "her", "herself"),
    "it": ("it", "it", "its", "itself"),
    "they": ("they", "them", "their", "themselves"),
}
NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10, "twelve": 12}
_GENDERS = {"male": "he", "female": "she"}
_INDEFINITES = {"person": ("someone", "everyone", "somebody"), "thing": ("something", "everything")}
# The classes of noun that may stand before a noun of each class, as in "garage door".
_COMPOUNDS = {"device": "room", "opening": "room", "furniture": "room", "plant": "place"}
_COMPOUNDS |= {"idea": "group", "event": "group", "text": "event", "container": "food"}
# The prepositions that place something of each class, and the classes of the landmark.
_LANDMARKS = {
    "in": ("container", "room", "building", "place"),
    "under": ("furniture", "plant"),
    "behind": ("furniture", "opening", "building", "vehicle"),
    "beside": ("furniture", "opening", "plant", "building"),
    "near": ("opening", "building", "place"),
}
_SIZES = {"container": 1, "furniture": 2, "opening": 3, "room": 4, "vehicle": 5, "plant": 5}
_SIZES |= {"person": 3, "animal": 1, "building": 6, "place": 7, "event": 5, "group": 6}


def noun_phrase(
    d: Draft, kinds: Sequence[str], case: str = "object", subject: Mention | None = None
) -> Mention:
    """A pronoun, a name or a noun of one of these classes, in the clause of `subject`."""
    kind = d.pick(kinds)
    if d.chance(d.pronouns * (1 if kind == "person" else 0.3)) and (
        found := pronoun(d, kind, case, subject)
    ):
        return found
    if kind in _INDEFINITES and d.chance(0.025):
        word = d.pick(_INDEFINITES[kind])
        return introduce(d, Mention([word], Node(word), kind, "" if kind == "person" else "it"))
    return full_phrase(d, (kind,))


def full_phrase(d: Draft, kinds: Sequence[str]) -> Mention:
    """A name or a noun."""
    kind = d.pick(kinds)
    if d.chance({"person": 0.35, "group": 0.3, "place": 0.12, "building": 0.08}.get(kind, 0)):
        return name(d, kind)
    if kind == "person" and d.chance(0.1):
        owner = possessor(d)
        return possessed(d, owner, owner.words, ("relative",))
    return common_noun(d, (kind,))


def pronoun(d: Draft, kind: str, case: str, subject: Mention | None = None) -> Mention | None:
    """A pronoun whose reference is beyond doubt, if one is found."""
    known = [m.pronoun for m in d.mentions if m.kind == kind and m.pronoun]
    fresh = [*PRONOUNS.keys() - {"it"}] if kind == "person" else ["it", "it", "they"]
    return refer(
        d, d.pick(known if known and d.chance(0.6) else sorted(fresh)), kind, case, subject
    )


def refer(
    d: Draft, form: str, kind: str, case: str, subject: Mention | None = None
) -> Mention | None:
    """The pronoun `form`, or None if a reader could not tell what it refers to.

    It refers to the one earlier entity that agrees with it, or to a new entity if none does. An
    object never refers to its own clause's subject.
    """
    words = PRONOUNS[form][CASES.index(case)]
    agreeing = [m for m in d.mentions if m.pronoun == form or (not m.pronoun and "he" in form[-2:])]
    others = [m for m in agreeing if subject is None or m.node is not subject.node]
    if any(m.node is gap.node for m in agreeing for gap in d.gaps):
        return None
    if others != agreeing and (form in ("i", "you", "we") or others and form in ("it", "they")):
        return None
    if not others and form == "they" and len(d.mentions) > 1:
        return None  # It might mean several of the earlier entities together.
    if not others:
        return introduce(d, Mention([words], Node(form), kind, form))
    if len(others) == 1 and others[0].kind == kind and others[0].pronoun:
        return others[0].again(words)
    return None


def introduce(d: Draft, mention: Mention) -> Mention:
    d.mentions.append(mention)
    return mention


def named(d: Draft, concept: str, words: Sequence[str]) -> Node:
    """A named entity of this type."""
    return d.node(concept, name=d.join("name", [f'"{word}"' for word in words]))


def name_words(d: Draft, *lists: str) -> list[str]:
    """A name that has a part from each of these lists."""
    return [word for kind in lists for word in d.word("name", (kind,)).lemma.split()]


def person_name(d: Draft, gender: str = "") -> Mention:
    gender = gender or d.pick([*_GENDERS])
    words = name_words(d, gender, "surname") if d.chance(0.15) else name_words(d, gender)
    return introduce(d, Mention(words, named(d, "person", words), "person", _GENDERS[gender]))


def name(d: Draft, kind: str) -> Mention:
    """The name of a person, a group, a place or a building, which may come with its type."""
    if kind == "person":
        return person_name(d)
    before, after = list[str](), list[str]()
    if kind == "place":
        concept = d.weighted({"city": 5, "country": 4, "island": 1, "state": 1, "continent": 1})
        is_country = concept == "country"
        words = [d.word("demonym").concept] if is_country else name_words(d, concept)
        before = ["the"] if words == ["Netherlands"] else []
    elif kind == "group":
        concept = "company"
        words = name_words(d, "brand", "trade") if d.chance(0.4) else name_words(d, "brand")
    else:
        concept = d.pick(["hotel", "hotel", "restaurant", "museum", "theater", "hospital"])
        before, words = ["the"], name_words(d, "epithet", "emblem")
        words, after = (words, [concept]) if d.chance(0.5) else ([*words, concept.title()], [])
    return introduce(d, Mention([*before, *words, *after], named(d, concept, words), kind, "it"))


def bare_noun(d: Draft, word: Word, plural: bool = False) -> Mention:
    """A noun with no determiner. It is not yet among the draft's mentions."""
    kind, gender = word.subjects[0], _GENDERS.get(word.part, "")
    if word.part == "relative":
        kind, gender = "person", _GENDERS.get(kind, "")
    node = Node(word.concept if word.part in ("noun", *_GENDERS) else "person")
    if word.part == "doer":
        d.node(word.concept, ARG0=node)
    elif word.part == "official":
        d.node("have-org-role-91", ARG0=node, ARG2=Node(word.concept))
    form = "they" if plural else gender if kind == "person" else "it"
    return Mention([inflect(word.lemma, "NNS") if plural else word.lemma], node, kind, form)


def noun_word(d: Draft, kinds: Sequence[str]) -> Word:
    kind = d.pick(kinds)
    parts = d.weighted({"noun": 4, "male female": 3, "doer": 3, "official": 1})
    return d.word(parts if kind == "person" else "noun", (kind,))


def describe(d: Draft, mention: Mention, adjective: Word) -> str:
    """Adds an adjective to an entity, and returns its spelling."""
    d.predicate(adjective, mention.node)
    if adjective.lemma == "wooden":  # The material is a role of the thing, and not a property.
        edge = d.edges.pop()
        d.link(mention.node, **{"consist-of": edge.source})
    return adjective.lemma


def common_noun(
    d: Draft, kinds: Sequence[str], adjectives: Sequence[Word] = (), plain: bool = False
) -> Mention:
    """A noun with its determiner. If `plain`, that is an article and no adjective is added."""
    word = noun_word(d, kinds)
    kind = word.subjects[0]
    owned = kind not in ("person", "place", "trouble", "group", "event")
    if owned and not plain and not adjectives and d.chance(0.12):
        owner = possessor(d)
        return possessed(d, owner, owner.words, word=word)
    plural = not word.starred and kind != "trouble" and d.chance(0.2)
    noun = bare_noun(d, word, plural)
    if kind in _COMPOUNDS and not adjectives and d.chance(0.1):
        first = d.word("noun", (_COMPOUNDS[kind],))
        d.link(noun.node, mod=Node(first.concept))
        noun.words.insert(0, first.lemma)
    if not adjectives and not plain and kind != "trouble" and d.chance(0.14):
        if kind in ("person", "group", "vehicle", "food", "show") and d.chance(0.3):
            demonym = d.word("demonym")
            d.link(noun.node, mod=named(d, "country", [demonym.concept]))
            noun.words.insert(0, demonym.lemma)
        else:
            adjectives = [d.word("adjective", (kind,))]
    noun.words[:0] = [describe(d, noun, adjective) for adjective in adjectives]
    article = "" if plural or word.starred else "a"
    determiner = d.weighted({"the": 12, article: 4 if article else 2, "other": 0 if plain else 2})
    if determiner == "other":
        determiner = _determine(d, noun.node, plural, word.starred)
    noun.words[:0] = determiner.split()
    return introduce(d, noun)


def _determine(d: Draft, node: Node, plural: bool, mass: bool) -> str:
    """A determiner that the graph shows."""
    if plural:
        word = d.pick(["these", "those", "some", "many", "several", d.pick([*NUMBERS]), "all"])
    else:
        word = d.pick(["this", "that", "some"] if mass else ["this", "that", "every", "another"])
    if word in NUMBERS:
        d.link(node, quant=str(NUMBERS[word]))
    elif word in ("some", "many", "several"):
        d.link(node, quant=Node(word))
    else:
        d.link(node, mod=Node({"these": "this", "those": "that"}.get(word, word)))
    return word


def possessor(d: Draft) -> Mention:
    """A possessive pronoun, or a person with `'s`."""
    if d.chance(0.7) and (found := pronoun(d, "person", "possessive")):
        return found
    owner = person_name(d) if d.chance(0.7) else common_noun(d, PERSON, plain=True)
    if owner.plural:
        raise DeadEnd
    owner.words = [*owner.words, "'s"]
    return owner


def possessed(
    d: Draft,
    owner: Mention,
    before: Sequence[str],
    kinds: Sequence[str] = (),
    word: Word | None = None,
) -> Mention:
    """Someone's thing or, for the class `relative`, someone's kin or friend."""
    if word is None:
        kind = d.pick(kinds)
        word = d.word("relative") if kind == "relative" else d.word("noun", (kind,))
    noun = bare_noun(d, word)
    if word.part == "relative":
        d.node("have-rel-role-91", ARG0=noun.node, ARG1=owner, ARG2=Node(word.concept))
    else:
        d.link(noun.node, poss=owner)
    noun.words[:0] = before
    return introduce(d, noun)


def location(d: Draft, node: Node, kinds: Sequence[str], preposition: str = "in") -> Mention:
    """Places a node at a new landmark, whose words start with the preposition."""
    word = noun_word(d, kinds)
    landmark = introduce(d, bare_noun(d, word))
    if preposition == "near":
        d.node("near-02", ARG1=node, ARG2=landmark)
    else:
        d.link(node, location=landmark if preposition == "in" else d.join(preposition, [landmark]))
    if d.chance(0.12):
        landmark.words.insert(0, describe(d, landmark, d.word("adjective", word.subjects)))
    preposition = word.preposition or "in" if preposition == "in" else preposition
    landmark.words[:0] = [preposition, "a" if d.chance(0.15) else "the"]
    return landmark


def add_places(d: Draft, mention: Mention, count: int) -> Mention:
    """Adds a chain of phrases such as "in the box under the bed", each about the last noun."""
    last = mention
    for _ in range(count):
        preposition = d.pick(["in", "in", "in", *_LANDMARKS])
        size = _SIZES.get(last.kind, 0)
        kinds = [*_LANDMARKS[preposition], *["furniture"] * (preposition == "in")]
        fitting = [k for k in kinds if size + (preposition == "in") <= _SIZES[k] <= size + 4]
        last = location(d, last.node, fitting, preposition)
        mention.words = [*mention.words, *last.words]
    mention.heavy = True
    return mention


def stacked(d: Draft, kinds: Sequence[str], count: int) -> Mention:
    """An artifact with several adjectives, in their natural order."""
    order = ["opinion", "size", "age", "colour", "material"]
    parts = sorted(d.rng.sample(order, count), key=order.index)
    return common_noun(d, kinds, [d.word(part) for part in parts])


def listed(d: Draft, kinds: Sequence[str], count: int, conjunction: str = "and") -> Mention:
    """A list of noun phrases, such as "pens, cups and a map"."""
    style = d.pick(["bare", "bare", "any", "names" if "person" in kinds else "any"])
    items = []
    for _ in range(count):
        if style == "bare":
            word = noun_word(d, kinds)
            items.append(introduce(d, bare_noun(d, word, plural=not word.starred)))
        else:
            items.append(person_name(d) if style == "names" else common_noun(d, kinds, plain=True))
    words = [word for item in items[:-1] for word in (*item.words, ",")]
    words = words if count > 2 and d.chance(0.4) else words[:-1]
    form = "they" if conjunction == "and" else items[-1].pronoun
    node = d.join(conjunction, items)
    return introduce(d, Mention([*words, conjunction, *items[-1].words], node, items[0].kind, form))
