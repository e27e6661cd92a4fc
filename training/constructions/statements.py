"""Statements with long-range dependencies, in CCGbank's analyses, and plain ones to contrast."""

from ccg.categories import BACKWARD, FORWARD
from ccg.derivation import Derivation
from models.astar.words import dictionary_entry
from training.constructions.bank import Frame, Nominal, inflect
from training.constructions.clauses import Gap, Writer
from training.constructions.phrases import category, change, extend, join, seeking_verb, word
from training.conversion.derive import raised
from training.conversion.english.heads import TOUGH

_COMMA = word(",", ",")
_CONTROL_ADJECTIVES = "eager ready likely able happy willing reluctant afraid glad keen unable sure"
_DEGREES = "very quite rather so really extremely fairly surprisingly always often"
_RELATIVE_PREPOSITIONS = "in in on with for to from at by about under through during"


def _pronoun(w: Writer, words: str, tag: str) -> Derivation:
    form = w.one_of(words)
    return word(form, tag, "WDT" if form == "that" else "")


def _coordinated(w: Writer, first: Derivation, second: Derivation, comma: float) -> Derivation:
    return join(extend(first, _COMMA) if w.chance(comma) else first, w.conjunction(), second)


def _predication(w: Writer, subject: Nominal, depth: int = 0) -> Derivation:
    return join(subject.phrase, w.verb_phrase("dcl", subject.number, Gap.NONE, depth))


def _in_sentence(w: Writer, phrase: Nominal) -> Derivation:
    """A statement with the noun phrase as its subject or its object."""
    if w.chance(0.55):
        return _predication(w, phrase)
    subject, number = w.subject()
    if w.chance(0.2):
        this = word(w.one_of("this that"), "NP", "DT")
        return join(this, w.verb("be", "VP[b]/NP", "dcl", "sg"), phrase.phrase)
    return join(subject, w.head(w.frame({"NP": 1}), "dcl", number), phrase.phrase)


def right_node_raising(w: Writer) -> Derivation:
    """ "Ann grows and Bob sells figs", or the same with one subject."""
    shared, comma = w.nominal("phrase", "phrase", "simple", "name", "description").phrase, 0.3
    if w.chance(0.75):
        first, second = (w.clause(Gap.LAST, depth=1) for _ in range(2))
        before = []
    else:
        subject, number = w.subject()
        first, second = (w.verb_phrase("dcl", number, Gap.LAST, 1) for _ in range(2))
        before = [subject]
    if w.chance(comma):
        return join(*before, extend(_coordinated(w, first, second, 1.0), _COMMA), shared)
    return join(*before, _coordinated(w, first, second, 0.1), shared)


def tough(w: Writer) -> Derivation:
    """ "Figs are hard to grow", and look-alikes that have no gap."""
    lemma = w.pick(sorted(TOUGH)) if w.chance(0.55) else w.one_of("easy hard difficult impossible")
    graded = inflect(lemma, "JJR") if lemma in ("easy", "hard", "cheap") and w.chance(0.2) else ""
    adjective, pos = (graded, "JJR") if graded else (lemma, "JJ")
    subject, number = w.subject()
    kind = w.weighted({"tough": 7, "for": 1.3, "too": 0.8, "noun": 0.8, "control": 1.5, "it": 1})
    if kind == "it":
        verb = w.verb("be", r"((S[b]\NP[expl])/VP[to])/AP", "dcl", "sg")
        head = extend(verb, word(adjective, "AP", pos))
        return join(word("it", "NP[expl]"), head, w.infinitive(Gap.NONE))
    rest = w.infinitive(Gap.NONE if kind == "control" else Gap.ANYWHERE, int(w.chance(0.4)))
    if kind == "noun":
        noun = join(word(lemma, "N/N", "JJ"), w.noun("sg").phrase)
        phrase = join(word("an" if lemma[0] in "aeiou" else "a", "NP[nb]/N"), noun)
        copula = w.verb("be", "VP[b]/NP", "dcl", number)
        return join(subject, copula, phrase, change(rest, r"NP\NP"))
    if kind == "too":
        phrase = join(join(word("too", "AP/AP"), w.phrase("adjective")), change(rest, r"AP\AP"))
    elif kind == "control":
        phrase = join(word(w.one_of(_CONTROL_ADJECTIVES), "AP/VP[to]", "JJ"), rest)
    elif kind == "for":
        agent = join(word("for", "(S[for]/VP[to])/NP"), w.object())
        phrase = join(word(adjective, "AP/(S[for]/NP)", pos), agent, rest)
    else:
        phrase = join(word(adjective, "AP/(VP[to]/NP)", pos), rest)
    if kind != "too" and w.chance(0.2):
        phrase = join(word(w.one_of(_DEGREES), "AP/AP", "RB"), phrase)
    if w.chance(0.08):
        return join(
            subject, extend(w.verb("find", "(VP[b]/AP)/NP", "dcl", number), w.object()), phrase
        )
    lemma = "be" if w.chance(0.8) else w.one_of("seem prove become remain look")
    if w.chance(0.15):
        modal = word(w.one_of("will can should may would"), "VP[dcl]/VP[b]", "MD")
        return join(subject, modal, w.verb(lemma, "VP[b]/AP", "b"), phrase)
    return join(subject, w.verb(lemma, "VP[b]/AP", "dcl", number), phrase)


def topicalisation(w: Writer) -> Derivation:
    """ "Figs, we grow." """
    topic = w.nominal("phrase", "simple", "simple", "name").phrase
    marked = w.chance(0.8)
    if not marked:  # Without a comma, only a demonstrative tells it from a relative clause.
        noun, number = w.noun()
        pointer = w.one_of("this that" if number == "sg" else "these those")
        topic = join(word(pointer, "NP[nb]/N", "DT"), noun)
    topic = raised(extend(topic, _COMMA) if marked else topic, category("S"), FORWARD, FORWARD)
    return join(topic, w.clause(Gap.ANYWHERE, depth=1))


def _cluster(frame: Frame, parts: list[Derivation]) -> Derivation:
    first, second = parts
    if len(frame.arguments) == 1:
        return join(seeking_verb(first), second)
    return join(seeking_verb(first, f"VP/{second.category.text}"), seeking_verb(second))


def _like(w: Writer, part: Derivation) -> Derivation:
    """Another phrase of the same category, with the same preposition if it has one."""
    first = part.children[0] if part.rule == "fa" and part.category.text != "NP" else None
    if first and not first.children and first.category.text.endswith("/NP"):
        return join(first, w.nominal().phrase)
    return w.nominal("phrase", "simple").phrase if part.category.text == "NP" else part


def argument_clusters(w: Writer) -> Derivation:
    """ "She sent Ann figs and Bob nuts", also with prepositions and adjuncts."""
    frame = w.frame({"NP NP": 5, "NP PP": 4, "NP": 3})
    parts = list(frame.arguments)
    if len(parts) == 1:
        parts.append(frame.adjunct or w.phrase("adjunct"))
    elif parts[1].category.text == "NP" and w.chance(0.7):
        parts[0] = w.nominal("name", "phrase", "simple").phrase
    named = w.chance(0.35)  # Clusters tend to be parallel: both start with names, or neither does.
    bare = parts[1].category.text == "NP" and w.chance(0.35)

    def like() -> list[Derivation]:
        first = w.nominal("name").phrase if named else _like(w, parts[0])
        return [first, change(w.noun().phrase, "NP") if bare else _like(w, parts[1])]

    def another() -> Derivation:
        return _cluster(frame, like())

    conjuncts = [word(w.one_of("and and and and or"), "conj"), another()]
    middle = [_COMMA, another()] if w.chance(0.1) else []
    first = another() if named or bare else _cluster(frame, parts)
    first = extend(first, _COMMA) if not middle and w.chance(0.15) else first
    both, (subject, number) = join(first, *middle, *conjuncts), w.subject()
    if w.chance(0.25):
        auxiliary, form = w.auxiliary(number, "VP[dcl]/{}")
        return join(subject, auxiliary, w.head(frame, form, number), both)
    return join(subject, w.head(frame, "dcl", number), both)


def _after_pronoun(w: Writer, number: str, lacks_object: bool) -> Derivation:
    return w.clause(Gap.ANYWHERE) if lacks_object else w.verb_phrase("dcl", number, Gap.NONE, 1)


def relative_clause(w: Writer, number: str, kind: str) -> Derivation:
    r"""An `NP\NP` of the named kind, for a noun of that number."""
    lacks_object = kind == "object" or kind != "subject" and w.chance(0.4)
    rest = r"(NP\NP)/" + ("(S[dcl]/NP)" if lacks_object else "VP[dcl]")
    match kind:
        case "object" | "subject":
            pronoun = _pronoun(
                w, "that that that which which who who" + " whom" * lacks_object, rest
            )
            return join(pronoun, _after_pronoun(w, number, lacks_object))
        case "bare":
            return change(w.clause(Gap.ANYWHERE), r"NP\NP")
        case "infinitive":
            return change(w.infinitive(Gap.ANYWHERE, 0), r"NP\NP")
        case "passive":
            return change(w.passive(with_adjunct=0.95), r"NP\NP")
        case "progressive":
            return change(w.verb_phrase("ng", number, Gap.NONE, 0), r"NP\NP")
        case "whose":
            noun, number = w.noun()
            whose = join(word("whose", f"({rest})/N"), noun)
            return join(whose, _after_pronoun(w, number, lacks_object))
        case "partitive":  # "some of whom", "the cover of which"
            form = w.one_of("some all both each none many most two several half one neither")
            part = word(form, "NP") if form in "some all both each none neither" else None
            part = part or change(word(form, "N", "CD" if form in "one two" else "JJ"), "NP")
            part, number = (part, "pl") if w.chance(0.65) else w.simple_np()
            piped = join(raised(part, category("NP"), FORWARD, BACKWARD), word("of", r"(NP\NP)/NP"))
            pronoun = _pronoun(w, "which whom", rf"({rest})\(NP/NP)")
            return join(join(piped, pronoun), _after_pronoun(w, number, lacks_object))
        case "pied":
            preposition = word(w.one_of(_RELATIVE_PREPOSITIONS), r"(NP\NP)/NP", "IN")
            pronoun = _pronoun(w, "which which whom", r"((NP\NP)/S[dcl])\((NP\NP)/NP)")
            return join(join(preposition, pronoun), w.clause(Gap.NONE, 1))
    return join(word(w.one_of("where where when"), r"(NP\NP)/S[dcl]"), w.clause(Gap.NONE, 1))


def relative(w: Writer) -> Derivation:
    """A statement with a relative clause of any kind."""
    kinds = {"object": 7, "bare": 3.5, "subject": 1.3, "whose": 2, "pied": 1.5, "partitive": 1.2}
    kind = w.weighted(kinds | {"passive": 2, "progressive": 0.8, "infinitive": 0.4, "where": 0.4})
    noun, number = w.simple_np()
    clause = relative_clause(w, number, kind)
    first = clause.leaves()[0]
    if kind == "partitive" or first.pos[:1] == "W" and first.word != "that" and w.chance(0.25):
        noun, number = w.nominal()
        phrase = join(extend(noun, _COMMA), clause)
        if w.chance(0.5):
            return _predication(w, Nominal(extend(phrase, _COMMA), number))
        subject, number = w.subject()
        return join(subject, w.head(w.frame({"NP": 1}), "dcl", number), phrase)
    return _in_sentence(w, Nominal(join(noun, clause), number))


def garden_path(w: Writer) -> Derivation:
    """A reduced relative whose participle looks like a past tense, until the main verb comes."""
    frames = (w.frame({"NP": 2, "-": 1, "passive -": 1}) for _ in range(20))
    lemma = next(
        (f.lemma for f in frames if inflect(f.lemma, "VBD") == inflect(f.lemma, "VBN")), "walk"
    )
    participle = extend(w.verb(lemma, "VP[b]", "pss"), w.phrase("adjunct"))
    noun, number = w.simple_np()
    main = w.verb(w.frame({"-": 1}).lemma, "VP[b]", "past", number)
    return join(join(noun, change(participle, r"NP\NP")), w.modified(main))


def free_relative(w: Writer) -> Derivation:
    """ "What we grow sells well", and pseudo-clefts."""
    lacks_object = w.chance(0.75)
    words = "what what what what whatever" + " whoever" * (1 if lacks_object else 3)
    pronoun = _pronoun(w, words, "NP/(S[dcl]/NP)" if lacks_object else "NP/VP[dcl]")
    phrase = join(pronoun, _after_pronoun(w, "sg", lacks_object))
    if w.chance(0.3):
        return join(phrase, w.verb("be", "VP[b]/NP", "dcl", "sg"), w.nominal().phrase)
    return _in_sentence(w, Nominal(phrase, "sg"))


def cleft(w: Writer) -> Derivation:
    """ "It was Ann who left", "It was in May that we met"."""
    focus, number = w.nominal()
    rest = relative_clause(w, number, w.one_of("subject object"))
    tag = r"((S[b]\NP[expl])/(NP\NP))/NP"
    if w.chance(0.15):
        focus = join(word(w.one_of("in in at on for with after"), "PP/NP", "IN"), focus)
        rest = join(word("that", "S[em]/S[dcl]"), w.clause(Gap.NONE, 0))
        tag = r"((S[b]\NP[expl])/S[em])/PP"
    verb = w.verb("be", tag, "dcl", "sg")
    verb = extend(verb, word("not", r"VP\VP")) if w.chance(0.08) else verb
    return join(word("it", "NP[expl]"), extend(verb, focus), rest)


def _amount(w: Writer) -> Derivation:
    """A noun phrase such as "more than 40 figs" or "less than $ 5"."""
    bound, than = word(w.one_of("more more less fewer"), "AP", "JJR"), "than"
    figure = str(w.rng.randint(2, 99) * 10 ** w.rng.randint(0, 2))
    figure = figure if w.chance(0.7) else w.one_of("two three four five six ten twenty")
    if figure.isdigit() and w.chance(0.35):
        price = change(join(word("$", "N/N[num]", "$"), word(figure, "N[num]", "CD")), "NP")
        return join(join(bound, word(than, r"(NP/NP)\AP")), price)
    count = join(join(bound, word(than, r"((N/N)/(N/N))\AP")), word(figure, "N/N", "CD"))
    return change(join(count, w.noun("pl").phrase), "NP")


def _comparison(w: Writer) -> Derivation:
    """ "taller than Ann" or "as tall as Ann", as a predicate."""
    adjective = w.phrase("adjective")
    graded, other = inflect(adjective.word, "JJR"), w.nominal().phrase
    if w.chance(0.25):
        return join(join(word("as", "(AP/PP)/AP", "RB"), adjective), word("as", "PP/NP"), other)
    degree = [] if graded else [word(w.one_of("more more less"), "AP/AP", "RBR")]
    form, pos = (graded, "JJR") if graded else (adjective.word, "JJ")
    if w.chance(0.3):
        subject, number = w.subject()
        verb = w.verb(w.one_of("think expect be look seem hope"), "VP[b]", "dcl", number)
        clause = join(word("than", r"(AP\AP)/S[dcl]"), subject, verb)
        return join(join(*degree, word(form, "AP", pos)), clause)
    return join(*degree, word(form, "AP/PP", pos), word("than", "PP/NP"), other)


def comparative(w: Writer) -> Derivation:
    """Comparisons of degree and of amount."""
    subject, number = w.subject()
    kind = w.weighted({"degree": 4, "amount": 2, "nouns": 3})
    if kind == "degree":
        return join(subject, w.verb("be", "VP[b]/AP", "dcl", number), _comparison(w))
    if kind == "amount":
        return _in_sentence(w, Nominal(_amount(w), "pl"))
    more = word(w.one_of("more more more fewer"), "N/N", "JJR")
    nouns, than = change(join(more, w.noun("pl").phrase), "NP"), w.nominal().phrase
    if w.chance(0.55):  # "More figs than Bob sold": the figs fill a gap.
        than = join(word("than", r"(NP\NP)/(S[dcl]/NP)"), w.clause(Gap.LAST, 1))
    else:
        than = join(word("than", r"(NP\NP)/NP"), than)
    return join(subject, w.head(w.frame({"NP": 1}), "dcl", number), nouns, than)


def _verb_like_noun(w: Writer) -> Derivation:
    """A plural noun that is spelled as a verb is, such as "plans"."""
    forms = (inflect(w.frame({"-": 1, "NP": 1}).lemma, "VBZ") for _ in range(50))
    return word(next((f for f in forms if "NNS" in dictionary_entry(f)[0]), "plans"), "N", "NNS")


def compound_subject(w: Writer) -> Derivation:
    """ "Price cuts help buyers": the second word is a noun, for the third is the verb."""
    modifier = w.noun("sg").phrase.leaves()[-1]
    if w.chance(0.25):  # The look-alike, "Smoke rises like a ghost", whose second word is the verb.
        verb = w.verb(w.frame({"-": 1}).lemma, "VP[b]", "present", "sg")
        simile = join(word("like", r"(VP\VP)/NP", "IN"), word("a", "NP[nb]/N"), w.noun("sg").phrase)
        return join(change(word(modifier.word, "N", modifier.pos), "NP"), verb, simile)
    noun = join(word(modifier.word, "N/N", modifier.pos), _verb_like_noun(w))
    frame = w.frame({"NP": 1})
    if w.chance(0.4):  # The commonest verbs with a plural subject, which the bank holds few of.
        lemma = w.one_of("like like love need want eat prefer hate use make cause")
        frame = Frame(lemma, frame.category, None, (), None)
    thing = change(w.noun("pl").phrase, "NP") if w.chance(0.5) else w.nominal().phrase
    return join(change(noun, "NP"), w.head(frame, "present", "pl"), thing)


def request(w: Writer) -> Derivation:
    """A command to a search engine, such as "List towns with more than 40 schools"."""
    noun = change(_verb_like_noun(w) if w.chance(0.3) else w.noun("pl").phrase, "NP")
    noun = noun if w.chance(0.6) else w.simple_np().phrase
    match w.weighted({"amount": 2, "bound": 2, "modifier": 2, "relative": 2}):
        case "amount":
            rest = join(word(w.one_of("with with for of"), r"(NP\NP)/NP"), _amount(w))
        case "bound":
            figure = word(str(w.rng.randint(2, 999)), "N", "CD")
            if w.chance(0.5):
                figure = join(word("$", "N/N[num]", "$"), word(figure.word, "N[num]", "CD"))
            limit = join(word("than", "PP/NP"), change(figure, "NP"))
            bound = word(w.one_of("more less greater higher lower"), "AP/PP", "JJR")
            measure = change(w.noun().phrase, "NP")
            rest = join(word("with", r"(NP\NP)/NP"), measure, change(join(bound, limit), r"NP\NP"))
        case "modifier":
            rest = w.phrase("modifier")
        case _:
            rest = relative_clause(w, "pl", w.one_of("subject object passive"))
    lemma = w.one_of("show show list find name give display get count return select describe")
    if lemma in ("show", "give", "find") and w.chance(0.4):
        return join(extend(w.verb(lemma, "(VP[b]/NP)/NP", "b"), word("me", "NP")), noun, rest)
    return join(w.verb(lemma, "VP[b]/NP", "b"), noun, rest)


def headline(w: Writer) -> Derivation:
    """A headline: no articles, the present tense, and no form of "be"."""

    def bare() -> Nominal:
        noun, number = w.noun()
        return w.nominal("name") if w.chance(0.35) else Nominal(change(noun, "NP"), number)

    subject, number = bare()
    kind = w.weighted({"present": 6, "passive": 1.2, "future": 1})
    if kind == "passive":
        return join(subject, w.passive(with_adjunct=0.9))
    frame = w.frame({"NP": 6, "-": 1, "PP": 1})
    parts = [bare().phrase if part.category.text == "NP" else part for part in frame.arguments]
    phrase = extend(w.head(frame, "b" if kind == "future" else "present", number), *parts)
    if not parts or w.chance(0.45):
        preposition = w.one_of("in after over on for amid as at despite before")
        phrase = extend(phrase, join(word(preposition, r"(VP\VP)/NP", "IN"), bare().phrase))
    return join(subject, *[word("to", "VP[to]/VP[b]")] * (kind == "future"), phrase)


def plain_statement(w: Writer) -> Derivation:
    """No gap at all, from the same words, so that the generator's style alone predicts none."""
    first = w.clause(Gap.NONE)
    return _coordinated(w, first, w.clause(Gap.NONE, 0), 0.3) if w.chance(0.55) else first
