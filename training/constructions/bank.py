"""Collects real phrases from derivations, for the generator to build new sentences from.

A verb is kept with the arguments and adjuncts that it had, so a generated sentence uses it as
people do, in whatever tense and with whichever argument missing.
"""

import collections
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccg.categories import Category
from ccg.derivation import Derivation
from ccg.syntax.grammar import plain
from ccg.syntax.treebank import rebuild
from training.constructions.phrases import category
from training.syntax.substitution import headed_steps

MAX_WORDS = 6  # In a phrase of the bank, but for descriptions and clauses.
MAX_LONG = 14
MAX_USES = 12  # Of one verb in one pattern, so that common verbs do not crowd out the rest.
MAX_COPIES = 8  # Of one phrase.

_ADVERB = category(r"VP\VP")
_ARGUMENTS = {
    category(text): name
    for text, name in {"NP": "NP", "PP": "PP", "AP": "AP", "VP[to]": "TO"}.items()
}
_NOUN_TAGS = ("NN", "NNS", "NNP", "NNPS")
_UNWANTED_TAGS = frozenset("WP WDT WP$ WRB , . : `` '' -LRB- -RRB- SYM ADD NFP GW FW LS UH".split())  # noqa: SIM905


class Frame(NamedTuple):
    """One use of a verb: its lemma and category, any particle, and the phrases that followed."""

    lemma: str
    category: Category
    particle: Derivation | None
    arguments: tuple[Derivation, ...]
    adjunct: Derivation | None


class Nominal(NamedTuple):
    """A noun or a noun phrase, with the `number` that a verb agrees with: sg, pl, or I."""

    phrase: Derivation
    number: str


@functools.cache
def inflect(lemma: str, tag: str) -> str:
    """The form of a word that has this Penn tag, or "" if the dictionary lacks it."""
    import lemminflect

    return next(iter(lemminflect.getInflection(lemma, tag, inflect_oov=False)), "")


@functools.cache
def verb_lemma(form: str) -> str:
    """The lemma of a verb, or "" if the dictionary lacks it or some form of it."""
    import lemminflect

    lemma = next(iter(lemminflect.getAllLemmas(form.lower(), "VERB").get("VERB", ())), "")
    complete = lemma and all(inflect(lemma, tag) for tag in ("VBZ", "VBD", "VBG", "VBN"))
    return lemma if complete else ""


def _in_mid_sentence(step: Derivation) -> Derivation:
    keeps_capital = step.start or step.pos.startswith("NNP") or step.word == "I"
    return step if keeps_capital else step._replace(word=step.word.lower())


def _frame(phrase: Derivation) -> Frame | None:
    """The frame of a verb phrase whose verb comes first, if its dependents are short and plain."""
    after: list[Derivation] = []
    while len(phrase.children) == 2 and phrase.rule in ("fa", "ba", "bx", "gbx"):
        phrase, dependent = phrase.children
        after.insert(0, dependent)
    lemma = "" if phrase.children or not phrase.pos.startswith("VB") else verb_lemma(phrase.word)
    particle = after.pop(0) if after and after[0].pos == "RP" else None
    count = phrase.category.arity - 1
    arguments, adjuncts = after[:count], after[count:]
    if lemma in ("", "be") or len(arguments) != count or len(adjuncts) > 1:
        return None
    fits = all(plain(part.category) in _ARGUMENTS for part in arguments)
    fits &= all(part.category is _ADVERB for part in [*adjuncts, particle] if part)
    if not fits or any(part.end - part.start > MAX_WORDS for part in after):
        return None
    return Frame(lemma, phrase.category, particle, tuple(arguments), next(iter(adjuncts), None))


class Bank:
    """The phrases of some derivations, by kind.

    Attributes:
      frames: By the pattern of their arguments, such as `NP PP`; `-` for none. `passive` comes
        first for a passive verb.
      nominals: The kinds `noun`, `name`, `phrase` (other noun phrases) and `description` (longer
        ones that begin with "the").
      phrases: The kinds `adjective`, `adverb` (before a verb), `adjunct` (after one), `opener`
        (before a clause), `modifier` (after a noun phrase) and `clause`.
    """

    def __init__(self, derivations: Iterable[Derivation]):
        self.frames: dict[str, list[Frame]] = collections.defaultdict(list)
        self.nominals: dict[str, list[Nominal]] = collections.defaultdict(list)
        self.phrases: dict[str, list[Derivation]] = collections.defaultdict(list)
        self._seen: collections.Counter[tuple] = collections.Counter()
        for derivation in derivations:
            tree = rebuild(derivation, _in_mid_sentence)
            words = tree.leaves()
            for step, head in self._plain_steps(tree, words):
                self._add(step, words[step.start : step.end], head)

    @staticmethod
    def _plain_steps(
        tree: Derivation, words: list[Derivation]
    ) -> Iterator[tuple[Derivation, Derivation]]:
        """The short phrases that have no marks and no wh-words, each with its head word."""
        unwanted = [0]
        for word in words:
            odd = word.pos in _UNWANTED_TAGS or not word.word.replace(".", "").strip("'$").isalnum()
            unwanted.append(unwanted[-1] + odd)
        for step, head, _ in headed_steps(tree):
            if step.end - step.start <= MAX_LONG and unwanted[step.end] == unwanted[step.start]:
                yield step, words[head]

    def _is_new(self, limit: int, *key: object) -> bool:
        self._seen[key] += 1
        return self._seen[key] <= limit

    def _add(self, step: Derivation, words: list[Derivation], head: Derivation) -> None:
        name, short = plain(step.category).text, len(words) <= MAX_WORDS
        tags = [word.pos for word in words]
        if name in (r"S[dcl]\NP", r"S[b]\NP", r"S[pt]\NP", r"S[ng]\NP", r"S[pss]\NP"):
            if frame := _frame(step):
                pattern = " ".join(_ARGUMENTS[plain(a.category)] for a in frame.arguments) or "-"
                pattern = f"passive {pattern}" if "pss" in name else pattern
                if self._is_new(MAX_USES, pattern, frame.lemma):
                    self.frames[pattern].append(frame)
        elif not self._is_new(MAX_COPIES, name, *(word.word for word in words)):
            return
        elif name in ("N", "NP") and head.pos in _NOUN_TAGS and step.rule != "coord":
            kind = self._nominal_kind(name, words, tags)
            if kind:
                self.nominals[kind].append(Nominal(step, "pl" if head.pos[-1] == "S" else "sg"))
        elif name == "S[dcl]":
            self.phrases["clause"].append(step)
        elif name == r"S[adj]\NP" and tags == ["JJ"]:
            self.phrases["adjective"].append(step)
        elif name == r"(S\NP)/(S\NP)" and tags == ["RB"] and head.word not in ("not", "n't"):
            self.phrases["adverb"].append(step)
        elif short and (tags[0] == "IN" and len(tags) > 1 or head.word.endswith(("ly", "day"))):
            kinds = {_ADVERB.text: "adjunct", "S/S": "opener", r"NP\NP": "modifier"}
            if name in kinds:
                self.phrases[kinds[name]].append(step)

    @staticmethod
    def _nominal_kind(name: str, words: list[Derivation], tags: list[str]) -> str:
        if name == "N":
            common = len(tags) <= 3 and set(tags) <= {"JJ", "NN", "NNS"} and tags[-1] != "JJ"
            return "noun" if common else ""
        if set(tags) == {"NNP"}:
            return "name" if len(tags) <= 3 and all(w.word.istitle() for w in words) else ""
        if words[0].word == "the" and len(words) > 3 and "IN" in tags:
            return "description"
        determined = tags[0] in ("DT", "PRP$", "CD") or "POS" in tags or tags[-1] == "NNS"
        return "phrase" if len(words) <= MAX_WORDS and determined else ""
