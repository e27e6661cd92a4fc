"""Questions of every kind, with the categories of CCGbank's questions."""

from ccg.derivation import Derivation
from training.constructions.bank import Nominal
from training.constructions.clauses import Gap, Writer
from training.constructions.phrases import change, extend, join, word
from training.constructions.statements import relative_clause

_MEASURES = "old tall long far big high deep wide large fast heavy hot cold thick often late"
_PREPOSITIONS = "in in in on at for from with to during"


def _inverted(w: Writer, gap: Gap) -> Derivation:
    """`S[q]`, or with a gap `S[q]/NP`."""
    subject, number = w.subject()
    auxiliary, form = w.auxiliary(number, "(S[q]/{})/NP", supports=True)
    return join(extend(auxiliary, subject), w.verb_phrase(form, number, gap))


def _description(w: Writer) -> Nominal:
    """What a quiz asks after: "Peru 's main crop", "the first woman to cross the Alps"."""
    noun, number = w.noun()
    name = w.nominal("name").phrase
    if w.chance(0.5):
        form = w.one_of("first first only largest longest highest oldest smallest best main real")
        noun = join(word(form, "N/N", "JJS" if form.endswith("est") else "JJ"), noun)
    if w.chance(0.25):
        return Nominal(join(join(name, word("'s", r"(NP[nb]/N)\NP", "POS")), noun), number)
    match w.weighted({"name": 6, "infinitive": 1, "relative": 1, "passive": 1}):
        case "name":
            rest = join(word(w.one_of("of of of in in for"), r"(NP\NP)/NP"), name)
        case "infinitive":
            rest = change(w.infinitive(Gap.NONE, 0), r"NP\NP")
        case kind:
            rest = relative_clause(w, number, "subject" if kind == "relative" else kind)
    return Nominal(join(join(word("the", "NP[nb]/N"), noun), rest), number)


def _be(w: Writer, predicate: str, *kinds: str) -> Derivation:
    """A form of "be" and its subject, lacking the category `predicate`."""
    subject, number = w.nominal(*kinds or ("name", "name", "phrase", "description"))
    if w.chance(0.4 if "description" in kinds else 0.08):
        subject, number = _description(w)
    verb = w.verb("be", f"(S[q]/{predicate})/NP", "dcl", number)
    return extend(
        verb._replace(word="'s") if verb.word == "is" and w.chance(0.1) else verb, subject
    )


def _noun(w: Writer, number: str = "") -> Derivation:
    """The noun after "which", at times with an of-phrase or the like."""
    if w.chance(0.12):
        kind = word(w.one_of("kind kind type sort part"), "N", "NN")
        return join(kind, word("of", r"(N\N)/NP"), change(w.noun().phrase, "NP"))
    noun = w.noun(number).phrase
    if w.chance(0.2):  # "Which Dutch painter"
        noun = join(word(w.nominal("name").phrase.leaves()[-1].word, "N/N", "NNP"), noun)
    return noun


def wh_phrase(w: Writer, result: str, number: str = "") -> Derivation:
    """A questioned noun phrase whose category is `result`."""
    match w.weighted({"pronoun": 5, "which": 4, "many": 1.6, "much": 0.6}):
        case "pronoun":
            return word(w.one_of("what what what who who"), result)
        case "which":
            determiner = w.one_of("what what what which which which whose")
            pos = "WP$" if determiner == "whose" else "WDT"
            return join(word(determiner, f"({result})/N", pos), _noun(w, number))
        case "many":
            amount, noun = word("many", "NP/N", "JJ"), w.noun("pl")
        case _:
            amount, noun = word("much", "NP/N", "JJ"), w.noun("sg")
    if w.chance(0.05 if amount.word == "many" else 0.5):
        return join(word("how", f"({result})/(NP/N)"), amount)
    return extend(word("how", f"(({result})/N)/(NP/N)"), amount, noun.phrase)


def _stranded(w: Writer) -> Derivation:
    """An inverted clause with "be" that lacks a noun phrase, usually after a preposition."""
    match w.weighted({"place": 2, "passive": 3, "agent": 1, "named": 1}):
        case "place":
            return join(_be(w, "PP"), word(w.one_of("in in on from for about"), "PP/NP", "IN"))
        case "named":
            verb = w.verb(w.one_of("call call name consider"), "VP[b]/NP", "pss")
            return join(_be(w, "VP[pss]"), verb)
        case "passive":
            frame = w.frame({"passive PP": 1})
            if "pss" in frame.category.text and (phrase := w.stranding(frame, "pss", "")):
                return join(_be(w, "VP[pss]"), phrase)
    verb = w.verb(w.frame({"NP": 1}).lemma, "VP[b]/PP", "pss")
    return join(_be(w, "VP[pss]"), verb, word(w.one_of("by by in for with"), "PP/NP"))


def _pied_piped(w: Writer) -> Derivation:
    """ "In which year did it open?" """
    frame, preposition = w.frame({"-": 2, "NP": 2, "PP": 2}), w.one_of(_PREPOSITIONS)
    objects = [part for part in frame.arguments if part.category.text != "PP"]
    if frame.arguments and not objects:
        preposition = frame.arguments[0].leaves()[0].word
    wh = wh_phrase(w, "S[wq]/(S[q]/NP)")
    wh = wh._replace(word="whom") if wh.word == "who" else wh
    front = join(word(preposition, "(S[wq]/(S[q]/PP))/(S[wq]/(S[q]/NP))", "IN"), wh)
    if preposition == "in" and w.chance(0.6):  # "What year did it open?" has no preposition.
        time = word(w.one_of("year year year time day month date"), "N", "NN")
        front = join(word("what", "(S[wq]/(S[q]/PP))/N", "WDT"), time)
    if w.chance(0.35):
        verb = w.verb(w.frame({"passive -": 1}).lemma, "VP[b]/PP", "pss")
        return join(front, _be(w, "PP") if w.chance(0.3) else join(_be(w, "VP[pss]"), verb))
    subject, number = w.subject()
    auxiliary, form = w.auxiliary(number, "(S[q]/{})/NP", supports=True)
    verb = w.verb(frame.lemma, "(VP[b]/PP)/NP" if objects else "VP[b]/PP", form)
    return join(front, extend(auxiliary, subject), extend(verb, *objects))


def _polar(w: Writer) -> Derivation:
    """`S[q]`."""
    match w.weighted({"verb": 6, "passive": 3, "adjective": 1, "noun": 0.7}):
        case "verb":
            return _inverted(w, Gap.NONE)
        case "passive":
            return join(_be(w, "VP[pss]"), w.passive(with_adjunct=0.2))
        case "adjective":
            return join(_be(w, "AP"), w.phrase("adjective"))
    return join(_be(w, "NP", "name"), w.simple_np().phrase)


def question(w: Writer) -> Derivation:
    """A direct question, without its mark."""
    kinds = {"object": 7, "subject": 3, "identity": 4, "stranded": 1.3, "adverb": 2.5}
    match w.weighted(kinds | {"place": 0.6, "degree": 1, "pied": 1.3, "polar": 1.2, "count": 0.5}):
        case "count":  # "How many moons are there?"
            how = word("how", "((S[wq]/(S[q]/NP))/N)/(NP/N)")
            where = [join(word("in", "PP/NP"), w.nominal().phrase)] * w.chance(0.75)
            verb = w.verb("be", "((S[q]/NP)/PP)/NP" if where else "(S[q]/NP)/NP", "dcl")
            rest = extend(verb, word("there", "NP[thr]", "EX"), *where)
            return join(extend(how, word("many", "NP/N", "JJ"), w.noun("pl").phrase), rest)
        case "object":
            return join(wh_phrase(w, "S[wq]/(S[q]/NP)"), _inverted(w, Gap.ANYWHERE))
        case "subject":
            wh = wh_phrase(w, "S[wq]/VP[dcl]")
            number = "pl" if wh.leaves()[-1].pos == "NNS" else "sg"
            if w.chance(0.2):
                return join(wh, w.verb("be", "VP[b]/VP[pss]", "dcl", number), w.passive())
            if w.chance(0.15):  # Unlike "be", a main verb "have" does not invert.
                return join(wh, w.verb("have", "VP[b]/NP", "dcl", number), _description(w).phrase)
            if w.chance(0.12):
                place = join(word(w.one_of("in in on at"), "PP/NP"), w.nominal().phrase)
                return join(wh, w.verb("be", "VP[b]/PP", "dcl", number), place)
            return join(wh, w.verb_phrase("dcl", number, Gap.NONE))
        case "identity":
            kinds_of_subject = (
                "description",
                "description",
                "description",
                "name",
                "phrase",
                "simple",
            )
            wh = word(w.one_of("what what what who"), "S[wq]/(S[q]/NP)")
            wh = wh if w.chance(0.85) else wh_phrase(w, "S[wq]/(S[q]/NP)")
            return join(wh, _be(w, "NP", *kinds_of_subject))
        case "stranded":
            return join(wh_phrase(w, "S[wq]/(S[q]/NP)"), _stranded(w))
        case "adverb":
            return join(word(w.one_of("when when where why how"), "S[wq]/S[q]"), _polar(w))
        case "place":
            return join(word("where", "S[wq]/(S[q]/PP)"), _be(w, "PP"))
        case "degree":
            measure = word(w.one_of(_MEASURES), "AP", "JJ")
            if measure.word in ("long", "far", "fast", "often", "late") and w.chance(0.7):
                how = join(word("how", "(S[wq]/S[q])/AP"), measure._replace(pos="RB"))
                return join(how, _inverted(w, Gap.NONE))
            measure = measure if w.chance(0.6) else w.phrase("adjective")
            return join(join(word("how", "(S[wq]/(S[q]/AP))/AP"), measure), _be(w, "AP"))
        case "pied":
            return _pied_piped(w)
    return _polar(w)


def embedded_question(w: Writer) -> Derivation:
    """A statement such as "I wonder what she bought"."""
    if w.chance(0.7):
        inner = join(wh_phrase(w, "S[qem]/(S[dcl]/NP)"), w.clause(Gap.ANYWHERE))
    elif w.chance(0.5):
        inner = join(wh_phrase(w, "S[qem]/VP[dcl]"), w.verb_phrase("dcl", "sg", Gap.NONE))
    else:
        marker = word(w.one_of("whether why where when how"), "S[qem]/S[dcl]")
        inner = join(marker, w.clause(Gap.NONE))
    subject, number = w.subject()
    lemma = w.one_of("wonder wonder know ask remember forget explain discover guess understand")
    return join(subject, w.verb(lemma, "VP[b]/S[qem]", "dcl", number), inner)
