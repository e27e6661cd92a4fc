"""The concepts that a word suggests by its spelling and by the word lists.

>>> senses = Senses(WordTable({"teach-01": 7, "safe-01": 7}, unused=["unsafe-01"]), [])
>>> def show(word):
...     return [f"{filler.name} {origin.name}" for filler, origin in senses.of_word(word)]
>>> show("taught")
['teach LEMMA', 'teach-01 FIRST_FRAME', 'taught SURFACE']
>>> show("unsafe")
['unsafe LEMMA', 'safe-01 NEGATED', 'safe NEGATED', 'unsafe SURFACE']
>>> show("reboot")
['reboot LEMMA', 'reboot-00 FIRST_FRAME', 'reboot SURFACE']
"""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from ccg.amr.fillers import FRAME, concept
from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import constant_term, head_of, predicate
from ccg.amr.words.table import UNLISTED_SENSE, WordTable
from ccg.english import morphology as english
from ccg.english.affixes import american, negated_base, stems
from ccg.english.numerals import word_at
from ccg.semantics.proposals import Origin
from ccg.terms import Term

PARTICLE_REACH = 7  # How many tokens after its verb a particle, such as "off", may be.
_NOUN_REACH = 3  # And any other part of a verb, such as the "place" of "take place".
_MAX_LISTED = 3
_CONCEPT = re.compile(r"\w[\w.'+&-]*")
_VERB_ENDINGS = ("ed", "ing", "ize", "ise", "ify")


class Senses:
    """Finds the concepts of words and phrasal verbs.

    Args:
      table: The word lists.
      seen: The concepts that training used, the commonest first.
    """

    def __init__(self, table: WordTable, seen: Iterable[str]):
        self._table = table
        self._frames: dict[str, list[str]] = {}  # By lemma, the commonest first.
        unused = frozenset(table.unused)
        listed = (frame for frame in table.frames if frame not in unused)
        # Silver graphs use some frames that AMR does not, so those are no evidence.
        used = (name for name in seen if self.is_allowed(name) and name not in unused)
        for frame in dict.fromkeys([*used, *listed]):
            if match := FRAME.fullmatch(frame):
                self._frames.setdefault(match[1], []).append(frame)
        self._particles: dict[str, set[str]] = collections.defaultdict(set)
        for phrase in itertools.chain(self._frames, table.related if table.has_propbank else ()):
            if "-" in phrase:
                verb, particle, *_ = phrase.split("-")
                self._particles[verb].add(particle)

    def is_allowed(self, name: str) -> bool:
        """Whether a word that training never gave this concept may have it."""
        table = self._table
        return not table.has_propbank or name in table.frames or not FRAME.fullmatch(name)

    def unlisted_verb(self, lemma: str) -> Term:
        """The frame of a verb that the table lacks. Without PropBank, it is a guess."""
        return concept(lemma + (UNLISTED_SENSE if self._table.has_propbank else "-01"))

    def _frames_of(self, lemma: str) -> Sequence[str]:
        return self._frames.get(lemma) or self._frames.get(american(lemma), ())

    def _listed(self, word: str) -> list[str]:
        """The frames that the lists relate to a word."""
        related = self._table.related
        others = related.get(word) or related.get(american(word), ())
        found = (self._frames[other][0] if other in self._frames else other for other in others)
        return list(filter(self.is_allowed, found))[:_MAX_LISTED]

    def negated(self, word: str) -> str:
        """The word that this one denies by an affix, unless it has a frame of its own."""
        base = negated_base(word)
        if not base or not self._table.has_propbank:
            return base
        return base if self._frames.keys().isdisjoint(english.analyze(word).lemmas) else ""

    def of_word(self, word: str) -> Iterator[tuple[Term, Origin]]:
        """The fillers that a lower-cased word suggests, the likeliest first. Some may repeat."""
        if cue := english.PRONOUNS.get(word) or english.CUES.get(word):
            yield (constant_term(cue) if cue in "+-" else concept(cue)), Origin.CUE
        if word in english.PRONOUNS or english.is_punctuation(word):
            return
        if not _CONCEPT.fullmatch(word):
            entity = "url-entity" if word.startswith(("http", "www")) else "string-entity"
            text = re.sub(r'["\\]', "", word)
            yield predicate(Node(entity, [Edge("value", f'"{text}"')])), Origin.STRING
            return
        found = english.analyze(word)
        senses = [self._frames_of(lemma) for lemma in found.lemmas]
        for lemma, frames in zip(found.lemmas, senses, strict=True):
            yield concept(lemma), Origin.LEMMA
            if frames:
                yield concept(frames[0]), Origin.FIRST_FRAME
        listed = [
            name for form in dict.fromkeys((word, *found.lemmas)) for name in self._listed(form)
        ]
        if not any(senses):
            yield from self._new_verb(word, found, is_listed=bool(listed))
        for name in listed:
            yield concept(name), Origin.LISTED
        if base := self.negated(word):
            yield from self._negated(base)
        else:
            # A short stem of a word that has its own frame is chance: "liable" is not of "lie".
            own = dict.fromkeys(stems(word) + stems(found.lemmas[0]))
            yield from self._stems(stem for stem in own if len(stem) > 3 or not any(senses))
        yield concept(word), Origin.SURFACE
        for frames in senses:
            for frame in frames[1:]:
                yield concept(frame), Origin.OTHER_FRAME

    def _new_verb(
        self, word: str, found: english.Word, *, is_listed: bool
    ) -> Iterator[tuple[Term, Origin]]:
        """The frame of a word that has none in the table, if the word can be a verb."""
        lemma = found.lemmas[-1]
        if not self._table.has_propbank:
            if "VERB" in found.classes or word.endswith("ed"):
                yield self.unlisted_verb(lemma), Origin.GUESSED_FRAME
        elif is_listed or word in english.FUNCTION_WORDS:
            return
        elif found.classes == ("VERB",):  # It is as surely a frame as any listed verb is.
            yield self.unlisted_verb(lemma), Origin.FIRST_FRAME
        elif "VERB" in found.classes or (not found.classes and word.endswith(_VERB_ENDINGS)):
            yield self.unlisted_verb(lemma), Origin.GUESSED_FRAME

    def _stems(self, candidates: Iterable[str]) -> Iterator[tuple[Term, Origin]]:
        for stem in candidates:
            if frames := self._frames_of(stem):
                yield concept(frames[0]), Origin.STEM_FRAME
            classes = english.analyze(stem).classes
            if "ADJ" in classes or "NOUN" in classes:
                yield concept(stem), Origin.STEM

    def _negated(self, base: str) -> Iterator[tuple[Term, Origin]]:
        """The concepts of the word that an affix denies. A template must add the negation."""
        found = english.analyze(base)
        names = [frame for lemma in found.lemmas for frame in self._frames_of(lemma)[:2]]
        names += self._listed(base)[:2]
        fillers: list[Term] = [*map(concept, names), concept(found.lemmas[0])]
        fillers += [filler for filler, _ in self._stems([] if names else stems(base))]
        for filler in fillers:
            yield filler, Origin.NEGATED if self._table.has_propbank else self._as_stem(filler)

    @staticmethod
    def _as_stem(filler: Term) -> Origin:
        """The origin by which models without PropBank know a negated word's stem."""
        return Origin.STEM_FRAME if FRAME.fullmatch(head_of(filler)) else Origin.STEM

    def particles(self, word: str) -> frozenset[str]:
        """The words that can make a phrasal verb of this one."""
        lemmas = english.analyze(word).lemmas
        return frozenset().union(*(self._particles.get(lemma, ()) for lemma in lemmas))

    def _phrase_frames(self, phrase: str) -> list[str]:
        return [*self._frames.get(phrase, ()), *self._listed(phrase)][:2]

    def of_phrase(self, words: Sequence[str], at: int) -> Iterator[tuple[int, Term, Origin]]:
        """The phrasal verbs and hyphenated words that start at a word, with their lengths.

        A verb whose particle stands apart, as in "turn the lights off", has the length 1.
        """
        for lemma in english.analyze(words[at]).lemmas:
            particles = self._particles.get(lemma, ())
            for distance, particle in enumerate(words[at + 1 : at + 1 + PARTICLE_REACH]):
                is_far = distance >= _NOUN_REACH
                if is_far and english.is_punctuation(words[at + distance]):
                    break
                if particle not in particles or (is_far and particle not in english.PARTICLES):
                    continue
                if not distance and (third := word_at(words, at + 2)):
                    for frame in self._phrase_frames(f"{lemma}-{particle}-{third}"):
                        yield 3, concept(frame), Origin.PHRASAL
                for frame in self._phrase_frames(f"{lemma}-{particle}"):
                    yield 1 if distance else 2, concept(frame), Origin.PHRASAL
        if word_at(words, at + 1) == "-" and word_at(words, at + 2):
            compound = f"{words[at]}-{english.analyze(words[at + 2]).lemmas[0]}"
            if _CONCEPT.fullmatch(compound) and compound[0].isalpha() and compound[-1].isalpha():
                yield 3, concept(compound), Origin.COMPOUND
                for spelling in (
                    compound,
                    compound.replace("-", ""),
                ):  # "Re-elect" is `reelect-01`.
                    for frame in self._phrase_frames(spelling)[:1]:
                        yield 3, concept(frame), Origin.PHRASAL
