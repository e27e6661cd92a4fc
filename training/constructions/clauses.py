r"""Draws random noun phrases, verb phrases and clauses, with or without a gap.

A gap may lie at any depth: under auxiliaries, control verbs and verbs of saying, in both halves of
a coordination, and in any argument. A phrase with a gap has a category that ends in `/NP`.
"""

import enum
import random
from collections.abc import Sequence
from typing import TypeVar

from ccg.derivation import Derivation
from training.constructions.bank import Bank, Frame, Nominal, inflect
from training.constructions.phrases import change, extend, join, seeking_verb, with_form, word

Item = TypeVar("Item")

_PRONOUNS = {"I": "I", "you": "pl", "we": "pl", "they": "pl", "he": "sg", "she": "sg"}
_TAGS = {"b": "VB", "pt": "VBN", "pss": "VBN", "ng": "VBG"}
_BE = {"I": ("am", "was"), "sg": ("is", "was"), "pl": ("are", "were")}
_MODALS = "will would can could should must might may"
_CONTROL = (
    "want try hope plan need decide intend like refuse fail promise agree manage seem expect "
    "forget begin choose offer love prefer attempt have wish threaten learn"
)
_OBJECT_CONTROL = "ask tell persuade want expect urge force allow advise order convince invite beg"
_GERUND = "keep enjoy avoid stop start finish consider suggest regret recommend remember"
BRIDGE = (  # The verbs out of whose complements one can extract.
    "think think say say believe claim suppose hope know guess suspect assume feel report hear "
    "imagine expect insist argue fear decide suggest reckon swear predict admit doubt"
)
_SPARE = {
    "adjective": word("good", "AP", "JJ"),
    "adverb": word("also", "VP/VP", "RB"),
    "adjunct": word("again", r"VP\VP", "RB"),
    "opener": word("however", "S/S", "RB"),
    "modifier": word("here", r"NP\NP", "RB"),
}


class Gap(enum.Enum):
    """Whether a phrase lacks a noun phrase, and where that may be."""

    NONE = enum.auto()
    ANYWHERE = enum.auto()
    LAST = enum.auto()  # At its very end, as right-node raising needs.


class Writer:
    """Draws phrases from a bank, and puts them together."""

    def __init__(self, bank: Bank, seed: int):
        self.bank, self.rng = bank, random.Random(seed)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, items: Sequence[Item]) -> Item:
        return self.rng.choice(items)

    def one_of(self, words: str) -> str:
        """One of the words between spaces. A word that is listed twice is twice as likely."""
        return self.rng.choice(words.split())

    def weighted(self, weights: dict[Item, float]) -> Item:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def phrase(self, kind: str) -> Derivation:
        """One of the bank's `phrases`. A small bank may have none of some kind."""
        return self.pick(self.bank.phrases.get(kind) or [_SPARE[kind]])

    def frame(self, patterns: dict[str, float]) -> Frame:
        """A verb's frame, in one of the patterns that the bank has."""
        known = {name: weight for name, weight in patterns.items() if name in self.bank.frames}
        return self.pick(self.bank.frames[self.weighted(known or {"NP": 1})])

    def noun(self, number: str = "") -> Nominal:
        """A common noun with any adjectives, in the given number if the bank has one."""
        drawn = [self.pick(self.bank.nominals["noun"]) for _ in range(20 if number else 1)]
        return next((noun for noun in drawn if noun.number == number), drawn[0])

    def simple_np(self) -> Nominal:
        """A determiner and a noun, or a bare plural: what a relative clause usually modifies."""
        noun, number = self.noun()
        if number == "pl" and self.chance(0.3):
            return Nominal(change(noun, "NP"), number)
        more = "a a every this that" if number == "sg" else "those these some"
        determiner = self.one_of(f"the the the the the the the {more}")
        if determiner == "a" and noun.leaves()[0].word[0] in "aeiou":
            determiner = "an"
        return Nominal(join(word(determiner, "NP[nb]/N", "DT"), noun), number)

    def nominal(self, *kinds: str) -> Nominal:
        """A noun phrase of one of the bank's kinds, or by default of any."""
        kind = self.pick(kinds or ("name", "name", "phrase", "phrase", "simple"))
        found = self.bank.nominals.get(kind)
        return self.pick(found) if found else self.simple_np()

    def subject(self) -> Nominal:
        if self.chance(0.35):
            pronoun = self.pick(list(_PRONOUNS))
            return Nominal(word(pronoun, "NP", "PRP"), _PRONOUNS[pronoun])
        return self.nominal()

    def object(self) -> Derivation:
        if self.chance(0.2):
            return word(self.one_of("me you him her us them"), "NP", "PRP")
        return self.nominal().phrase

    def conjunction(self) -> Derivation:
        return word(self.one_of("and and and and but but or"), "conj")

    def verb(self, lemma: str, tag: str, form: str, number: str = "pl") -> Derivation:
        """A verb whose category is `tag` with `VP[b]` or the like changed to the form `form`.

        The forms are CCGbank's attributes, and `past` and `present` for `dcl` in one tense.
        """
        if form == "dcl":
            form = "past" if self.chance(0.6) else "present"
        present = "VBZ" if number == "sg" else "VBP"
        pos = _TAGS.get(form, "VBD" if form == "past" else present)
        if lemma == "be" and form not in _TAGS:
            spelled = _BE[number][form == "past"]
        else:
            spelled = lemma if pos in ("VB", "VBP") else inflect(lemma, pos)
        verb = word(spelled, tag, pos)
        if tag.lstrip("(").startswith("S[q]"):
            return verb
        return word(spelled, with_form(verb.category, form if form in _TAGS else "dcl"), pos)

    def head(self, frame: Frame, form: str, number: str, tag: str = "") -> Derivation:
        """The frame's verb with its particle."""
        verb = self.verb(frame.lemma, tag or frame.category.text, form, number)
        return extend(verb, frame.particle) if frame.particle else verb

    def modified(self, phrase: Derivation, frame: Frame | None = None) -> Derivation:
        """The verb phrase, often with the adjunct that its verb had, and at times with another."""
        if frame and frame.adjunct and self.chance(0.7):
            return extend(phrase, frame.adjunct)
        return extend(phrase, self.phrase("adjunct")) if self.chance(0.15) else phrase

    def _whole(self, form: str, number: str) -> Derivation:
        if form != "ng" and self.chance(0.15):
            copula = self.verb("be", "VP[b]/AP", form, number)
            return join(copula, self.phrase("adjective"))
        frame = self.frame({"-": 4, "NP": 5, "PP": 1.5, "NP PP": 0.7, "NP NP": 0.3, "AP": 0.2})
        return self.modified(extend(self.head(frame, form, number), *frame.arguments), frame)

    def stranding(self, frame: Frame, form: str, number: str) -> Derivation | None:
        """The frame without the object of its last preposition, if it ends in a plain one."""
        *before, last = frame.arguments
        preposition = last.children[0] if last.rule == "fa" else last
        if preposition.children or preposition.category.text != "PP/NP":
            return None
        return extend(self.head(frame, form, number), *before, preposition)

    def _gapped(self, form: str, number: str, gap: Gap) -> Derivation:
        """A verb and its dependents, of which one noun phrase is missing."""
        inner = gap is Gap.ANYWHERE
        patterns = {"NP": 12, "PP": 2.5, "NP PP": 3 if inner else 0.3, "NP NP": 0.7}
        frame = self.frame(patterns | ({"NP AP": 0.4, "NP TO": 1} if inner else {}))
        first, *rest = frame.arguments
        phrase = None
        if frame.arguments[-1].category.text == "PP" and not (inner and rest and self.chance(0.7)):
            phrase = self.stranding(frame, form, number)
            if phrase is None:
                return self._gapped(form, number, gap)
        elif rest and rest[0].category.text == "NP":  # "The book that I gave her."
            phrase = extend(self.head(frame, form, number), first)
        else:
            phrase = extend(self.head(frame, form, number), *map(seeking_verb, rest))
        return self.modified(phrase, frame) if inner else phrase

    def infinitive(self, gap: Gap, depth: int = 1) -> Derivation:
        return join(word("to", "VP[to]/VP[b]"), self.verb_phrase("b", "pl", gap, depth))

    def _embedding(self, form: str, number: str, gap: Gap, depth: int) -> Derivation:
        """A verb phrase whose gap, if any, lies in a complement or in two conjuncts."""

        def verb(lemmas: str, tag: str) -> Derivation:
            return self.verb(self.one_of(lemmas), tag, form, number)

        kinds = {"control": 3, "object": 1.3, "gerund": 0.5, "bridge": 3, "both": 1.6}
        match self.weighted(kinds | ({"subject": 2.2} if gap is Gap.ANYWHERE else {})):
            case "control":
                return join(verb(_CONTROL, "VP[b]/VP[to]"), self.infinitive(gap, depth))
            case "object":
                head = extend(verb(_OBJECT_CONTROL, "(VP[b]/VP[to])/NP"), self.object())
                return join(head, self.infinitive(gap, depth))
            case "gerund":
                return join(verb(_GERUND, "VP[b]/VP[ng]"), self.verb_phrase("ng", "pl", gap, 0))
            case "subject":  # "Who do you think left?"
                rest = self.verb_phrase("dcl", self.one_of("sg sg pl"), Gap.NONE, 0)
                return join(verb(BRIDGE, "(VP[b]/NP)/VP[dcl]"), rest)
            case "bridge":
                that = [word("that", "S[em]/S[dcl]")] if self.chance(0.35) else []
                wanted = "S[em]" if that else "S[dcl]"
                head = verb(BRIDGE, f"VP[b]/{wanted}")
                if self.chance(0.12):
                    head = extend(verb("tell", f"(VP[b]/{wanted})/NP"), self.object())
                return join(head, *that, self.clause(gap, depth))
        first, second = (self.verb_phrase(form, number, gap, 0) for _ in range(2))
        return join(first, self.conjunction(), second)

    def auxiliary(self, number: str, result: str, supports: bool = False) -> tuple[Derivation, str]:
        """An auxiliary, and the form of the verb after it.

        Args:
          number: What it agrees with.
          result: Its category, with `{}` for the verb phrase that it takes.
          supports: It is usually "do", as in a question.
        """
        lemma = self.weighted({"do": 8 if supports else 1, "": 3, "have": 1.5, "be": 1.2})
        form = {"have": "pt", "be": "ng"}.get(lemma, "b")
        tag = result.format(f"VP[{form}]")
        if not lemma:
            return word(self.one_of(_MODALS), tag, "MD"), form
        return self.verb(lemma, tag, "dcl", number), form

    def verb_phrase(self, form: str, number: str, gap: Gap, depth: int = 2) -> Derivation:
        """A verb phrase in the form `form`, with up to `depth` levels of complements."""
        if form == "dcl" and self.chance(0.25):
            auxiliary, form = self.auxiliary(number, "VP[dcl]/{}")
            if auxiliary.word in ("do", "does", "did") or self.chance(0.1):
                contracts = auxiliary.pos != "MD" and auxiliary.word != "am" and self.chance(0.5)
                auxiliary = extend(auxiliary, word("n't" if contracts else "not", r"VP\VP"))
            return join(auxiliary, self.verb_phrase(form, number, gap, depth))
        if depth and self.chance(0.15 if gap is not Gap.ANYWHERE else 0.33):
            return self._embedding(form, number, gap, depth - 1)
        phrase = self._whole(form, number) if gap is Gap.NONE else self._gapped(form, number, gap)
        return join(self.phrase("adverb"), phrase) if self.chance(0.06) else phrase

    def clause(self, gap: Gap, depth: int = 2) -> Derivation:
        """A statement: `S[dcl]`, or with a gap `S[dcl]/NP`."""
        subject, number = self.subject()
        clause = join(subject, self.verb_phrase("dcl", number, gap, depth))
        if gap is Gap.ANYWHERE and depth == 2 and self.chance(0.07):
            return join(clause, self.conjunction(), self.clause(gap, 0))
        return clause

    def passive(self, with_adjunct: float = 0.6) -> Derivation:
        """A passive verb phrase, `S[pss]\\NP`."""
        frame = self.frame({"passive -": 3, "passive PP": 2, "NP": 3, "NP PP": 1})
        active = "pss" not in frame.category.text
        rest = frame.arguments[1:] if active else frame.arguments
        phrase = extend(self.head(frame, "pss", "", "VP[pss]/PP" if rest else "VP[pss]"), *rest)
        if rest or not self.chance(with_adjunct):
            return phrase
        agent = join(word("by", r"(VP\VP)/NP"), self.object())
        other = agent if self.chance(0.3) else self.phrase("adjunct")
        return extend(phrase, frame.adjunct or other)
