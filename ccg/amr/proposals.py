"""The lexemes that may start at each token of a sentence.

Besides those in the lexicon there are lexemes relative to the word: its lemma, its lemma's
frames, the frames of the verb that it derives from, and the name, number or date that starts at
it. So every template can serve a word that training never saw. `ccg.amr.words` finds them; this
module ranks them and describes each to the scorers.
"""

import collections
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.amr.fillers import FRAME, concept, date_filler, is_literal, is_name, numeral_fillers
from ccg.amr.logical_form import head_of
from ccg.amr.names import (
    KnownName,
    folded,
    known_names,
    may_stand_for,
    name_filler,
    name_parts,
    respelled,
)
from ccg.amr.values.stand_ins import VALUE, Phrase, abridge, phrases_of, restored
from ccg.amr.words.casing import Casing, Recased
from ccg.amr.words.entities import Entities
from ccg.amr.words.senses import PARTICLE_REACH, Senses
from ccg.amr.words.table import UNLISTED_ROLES, UNLISTED_SENSE, WordTable
from ccg.english import morphology as english
from ccg.english.numerals import word_at
from ccg.lexicon import Lexeme
from ccg.result import Sentence
from ccg.semantics.proposals import (
    FIELD_LIMITS,
    MAX_PROPOSALS,
    SLOT_TYPES,
    Origin,
    Proposal,
    evidence,
    packed_row,
    padded_rows,
)
from ccg.semantics.signs import ATTRIBUTES
from ccg.terms import PREDICATE, Constant, Lambda, Term

_SYMBOL = re.compile(r"[A-Za-z]|[IVX]+|(?=.*\d)(?=.*[A-Za-z])[\w.]+|\d+:\d\d")  # B, IV, V600E
_HYPHEN = frozenset("-")
_OBJECT_OPENERS = english.DETERMINERS | english.word_set("it them me us him all")

_Counts = Mapping[Term | None, int]


class _WordProposals(NamedTuple):
    word: str  # Lower-cased.
    proposals: tuple[Proposal, ...]
    rows: bytes  # Padded to MAX_PROPOSALS.
    may_be_name: bool
    needs_context: bool
    followers: frozenset[str]  # It also does if one of these is the next word,
    particles: frozenset[str]  # or if one of these comes soon after it.


def _count(counts: dict[Term | None, int], filler: Term | None, count: int) -> None:
    """Adds to a plain dict, which is much faster to make and to load than a `Counter`."""
    counts[filler] = counts.get(filler, 0) + count


def _as_written(proposals: Sequence[Proposal], tokens: Sequence[str]) -> list[Proposal]:
    """The proposals that start at the first token, with their names spelled as the tokens are."""
    found = list(proposals)
    for number, (lexeme, origin, row) in enumerate(proposals):
        if isinstance(lexeme.filler, Lambda):
            filler = respelled(lexeme.filler, tokens[: len(lexeme.tokens)])
            found[number] = Proposal(lexeme._replace(filler=filler), origin, row)
    return found


class Proposer:
    """Proposes lexemes.

    Args:
      counts: How often training used each lexeme.
      table: The word lists.
      concepts: The concepts that have an id of their own, from 1.
      added: A user's lexemes, each with its template's number. Where one fits, no other does.
        One with capitals fits only those capitals, or a word in all capitals.
    """

    def __init__(
        self,
        counts: Mapping[Lexeme, int],
        table: WordTable,
        concepts: Sequence[str],
        added: Iterable[tuple[Lexeme, int]] = (),
    ):
        self.table = table
        self.concepts = {name: number for number, name in enumerate(concepts, start=1)}
        self._entities = Entities(counts, table)
        self._counts = counts
        self._untyped = self._entities.untyped
        self._by_words: dict[tuple[str, ...], dict[Term | None, int]] = {}
        self._by_lemma: dict[str, dict[Term | None, int]] = {}
        self._frequency: collections.Counter[str] = collections.Counter()
        self._lengths: dict[str, set[int]] = collections.defaultdict(set)
        self._seconds: dict[str, set[str]] = collections.defaultdict(set)
        self._spellings = spellings = dict[tuple, Term | None]()  # A name's first, in the lexicon.
        for (words, filler, _), count in counts.items():
            if parts := name_parts(filler):
                if not may_stand_for(words, parts):
                    continue
                filler = spellings.setdefault((words, folded(filler)), filler)
            _count(self._by_words.setdefault(words, {}), filler, count)
            self._frequency[head_of(filler)] += count
            if len(words) > 1:
                self._lengths[words[0]].add(len(words))
                self._seconds[words[0]].add(words[1])
            elif filler is not None:
                for lemma in english.analyze(words[0]).lemmas:
                    _count(self._by_lemma.setdefault(lemma, {}), filler, count)
        self.senses = Senses(table, (name for name, _ in self._frequency.most_common()))
        self._filler_fields = functools.lru_cache(maxsize=1 << 16)(self._describe_filler)
        self._word = functools.lru_cache(maxsize=1 << 16)(self._propose_word)
        self.proposal = functools.lru_cache(maxsize=1 << 16)(self._proposal)
        self._added: dict[str, list[tuple[tuple[str, ...], Proposal]]] = collections.defaultdict(
            list
        )
        self._added_words: set[str] = set()
        for lexeme, template in added:
            words = tuple(token.lower() for token in lexeme.tokens)
            own = self._proposal(words, lexeme.filler, Origin.SEEN, lexeme.attribute, template)
            self._added[words[0]].append((lexeme.tokens, own))
            self._added_words.update(words)

    @functools.cached_property
    def _casing(self) -> Casing:
        """Only parsing needs it."""
        return Casing(self._counts, self.table)

    def __getstate__(self) -> dict[str, Any]:
        """What is pickled: the tables, and not the counts that they were made from."""
        return vars(self) | {"_casing": self._casing, "_counts": {}}

    def __call__(self, sentence: Sentence) -> tuple[list[Sequence[Proposal]], np.ndarray]:
        """The proposals at each token, and their fields [T, MAX_PROPOSALS, F]."""
        known = [self._word(token) for token in sentence.tokens]
        words = [entry.word for entry in known]
        proposals: list[Sequence[Proposal]] = [entry.proposals for entry in known]
        rows = [entry.rows for entry in known]
        phrases = phrases_of(restored(sentence))
        for at in phrases:  # No other lexeme may take in a stand-in.
            words[at], known[at] = "", known[at]._replace(may_be_name=False, word="")
        for at, entry in enumerate(known):
            if at in phrases:
                proposals[at] = self._stand_ins(phrases[at])
                rows[at] = padded_rows(proposals[at])
            elif (
                entry.needs_context
                or word_at(words, at + 1) in entry.followers
                or (
                    entry.particles
                    and not entry.particles.isdisjoint(words[at + 1 : at + 1 + PARTICLE_REACH])
                )
            ):
                found = self._in_context(sentence, known, words, at)
                if found is not entry.proposals:
                    proposals[at], rows[at] = found, padded_rows(found)
        for start, name in known_names(sentence).items() if sentence.names else ():
            self._insist(proposals, sentence.tokens, start, name)
            rows = [padded_rows(own) for own in proposals]
        if not (self._added or sentence.names) and all(
            map(english.is_punctuation, sentence.tokens)
        ):
            proposals = [own[:1] for own in proposals]  # Punctuation alone says nothing.
            rows = [padded_rows(own) for own in proposals]
        if isinstance(sentence, Recased):
            proposals = [
                _as_written(own, sentence.written[at:]) for at, own in enumerate(proposals)
            ]
        fields = np.frombuffer(b"".join(rows), np.int32)
        return proposals, fields.reshape(len(known), MAX_PROPOSALS, -1)

    def _insist(
        self,
        proposals: list[Sequence[Proposal]],
        tokens: Sequence[str],
        start: int,
        name: KnownName,
    ) -> None:
        """Leaves a known name as the only lexeme that can cover its first token."""
        for at in range(start):
            fitting = [p for p in proposals[at] if at + len(p.lexeme.tokens) <= start]
            proposals[at] = fitting or self._word(tokens[at]).proposals
        types = [name.type] if name.type and not self._untyped else self._entities.types(name.parts)
        words = tuple(map(str.lower, tokens[start : name.end]))
        proposals[start] = [
            self.proposal(words, name_filler(kind, name.parts), Origin.NAME) for kind in types
        ]

    def abridge(self, sentence: Sentence) -> Sentence:
        """The sentence as the models see it: with its usual capitals, and stand-ins for values.

        Where a user's entry fits, the tokens stay as they are.
        """
        words = [token.lower() for token in sentence.tokens] if self._added else []
        fits = ((at, p) for at in range(len(words)) for p in self._added_at(sentence, words, at))
        keep = {at + n for at, p in fits for n in range(len(p.lexeme.tokens))}
        return self._casing(abridge(sentence, keep), keep=self._added_words)

    def _stand_ins(self, phrase: Phrase) -> list[Proposal]:
        """A lexeme for each reading of a value phrase, described as one that training knows."""
        found = []
        for filler in phrase.readings:
            like: Term = filler
            origin = Origin.NUMBER
            if head_of(filler) == "date-entity":
                like, origin = date_filler({"year": 2012}), Origin.DATE
            elif head_of(filler) != "<i>":
                like, origin = concept(phrase.like) if phrase.like else filler, Origin.LEMMA
            known = self.proposal((phrase.word.lower(),), like, origin)
            found.append(known._replace(lexeme=Lexeme((VALUE,), filler, known.lexeme.attribute)))
        return found

    def _describe_filler(self, filler: Term | None) -> tuple[int, int, int, int]:
        """The fields that do not depend on the words: slot type, concept, kind and frequency."""
        head, table = head_of(filler), self.table
        slot_type = filler.type if isinstance(filler, Constant) else filler and PREDICATE
        kind = slot = SLOT_TYPES.index(slot_type)
        if isinstance(filler, Lambda):
            kind = 5 + is_name(filler)
        elif FRAME.fullmatch(head):
            roles = table.frames.get(head, UNLISTED_ROLES * head.endswith(UNLISTED_SENSE))
            kind = 16 + (roles & 7)
        elif head in english.PRONOUN_CONCEPTS:
            kind = 7
        elif self._untyped and head in english.UNIT_CLASSES:
            kind = 10 + english.UNIT_CLASSES[head]
        elif head in table.role_nouns:
            kind = 7 + table.role_nouns[head]
        # A frame too rare for an id of its own borrows that of the frame that its gloss names.
        number = self.concepts.get(head) or self.concepts.get(table.synonyms.get(head, ""), 0)
        frequency = min(self._frequency.get(head, 0).bit_length(), FIELD_LIMITS.frequency - 1)
        return slot, number, kind, frequency

    def _lemma_counts(self, words: tuple[str, ...]) -> _Counts:
        """How often training gave each filler to any form of a single word."""
        lemmas = english.analyze(words[0]).lemmas if len(words) == 1 else ()
        found = [self._by_lemma[lemma] for lemma in lemmas if lemma in self._by_lemma]
        total = dict(found[0]) if found else {}
        for own in found[1:]:
            for filler, count in own.items():
                _count(total, filler, count)
        return total

    def _proposal(
        self,
        words: tuple[str, ...],
        filler: Term | None,
        origin: Origin,
        attribute: str = "",
        forced: int = 0,
        by_lemma: _Counts | None = None,
    ) -> Proposal:
        slot, number, kind, frequency = self._filler_fields(filler)
        if SLOT_TYPES[slot] == PREDICATE and not forced:
            attribute = "pl" if english.analyze(words[-1]).plural else "sg"
        known = filler
        if isinstance(filler, Lambda):
            known = self._spellings.get((words, folded(filler)), filler)
        row = packed_row(  # In the order of `Fields`.
            len(words),
            slot,
            ATTRIBUTES.index(attribute),
            number,
            kind,
            origin.field,
            evidence(self._by_words.get(words, {}), known),
            evidence(self._lemma_counts(words) if by_lemma is None else by_lemma, known),
            frequency,
            forced,
        )
        return Proposal(Lexeme(words, filler, attribute), origin, row)

    def _origins(self, token: str, seen: _Counts) -> dict[Term | None, Origin]:
        """Every filler of a single token, with the most specific reason for it."""
        word, origins = token.lower(), dict[Term | None, Origin]({None: Origin.NONE})
        if token != word or "VERB" not in english.analyze(word).classes:  # "Polish", not "polish".
            origins.setdefault(self._entities.place_of([word]), Origin.LISTED)
        for filler, origin in self.senses.of_word(word):
            origins.setdefault(filler, origin)
        is_negated = Origin.NEGATED in origins.values()
        for own in seen:  # Training may know another concept for it, as `capable-01` for "unable".
            lost_affix = is_negated and not head_of(own).startswith((word[:-2], "-"))
            origins.setdefault(own, Origin.NEGATED if lost_affix else Origin.SEEN)
        for lemma in () if word in english.FUNCTION_WORDS else english.analyze(word).lemmas:
            counts = self._by_lemma.get(lemma, {})
            for other in sorted(counts, key=counts.__getitem__, reverse=True)[:2]:
                if not is_literal(other) and self.senses.is_allowed(head_of(other)):
                    origins.setdefault(other, Origin.BORROWED)
        if self._untyped and _SYMBOL.fullmatch(token):
            origins.setdefault(Constant(token, "txt"), Origin.STRING)
        return origins

    def _propose_word(self, token: str) -> _WordProposals:
        word = token.lower()
        words = (word,)
        own = self._by_words.get(words, {})
        seen = {filler and respelled(filler, [token]): count for filler, count in own.items()}
        origins = self._origins(token, seen)
        # The sort is stable, so fillers that were not seen keep the order of `Senses.of_word`.
        order = sorted(
            origins,
            key=lambda f: (f is not None, -seen.get(f, 0), origins[f] is Origin.OTHER_FRAME),
        )
        by_lemma = self._lemma_counts(words)
        proposals = tuple(
            self._proposal(words, filler, origins[filler], by_lemma=by_lemma)
            for filler in order[: MAX_PROPOSALS - 3]
        )
        may_be_name = self._entities.may_be_name(token, was_name=any(map(name_parts, own)))
        needs_context = may_be_name or word in self._added or bool(numeral_fillers(token))
        followers = _HYPHEN.union(self._seconds[word]) if word in self._seconds else _HYPHEN
        rest = may_be_name, needs_context, followers, self.senses.particles(word)
        return _WordProposals(word, proposals, padded_rows(proposals), *rest)

    def _in_context(
        self, sentence: Sentence, known: list[_WordProposals], words: list[str], at: int
    ) -> Sequence[Proposal]:
        word, found = words[at], dict[tuple[int, Term | None], Origin]()
        if own := self._added_at(sentence, words, at):
            return own[-MAX_PROPOSALS:]
        for filler, origin in numeral_fillers(sentence.tokens[at]):
            found[1, filler] = origin
        certain = bool(found) and not word.isalpha()  # Digits can only be a number or a date.
        if not certain:
            for length, filler, origin in self._several_words(words, at):
                filler = respelled(filler, sentence.tokens[at : at + length])
                found.setdefault((length, filler), origin)
            if known[at].may_be_name:
                for length, filler, origin in self._names(sentence, known, words, at):
                    found.setdefault((length, filler), origin)
        if not found:
            return known[at].proposals
        extra = [self.proposal(tuple(words[at : at + n]), f, why) for (n, f), why in found.items()]
        if certain:
            return extra
        lexemes = {proposal.lexeme for proposal in extra}
        own = [p for p in known[at].proposals if p.lexeme not in lexemes]
        # Only a joint model may leave any word silent, so only it could lose a number or a name.
        is_number = Origin.NUMBER in found.values() and word not in ("one", "zero", *english.TIMES)
        if self._untyped and is_number:
            own = []
        elif (
            self._untyped
            and at
            and known[at].may_be_name
            and self._is_new_name(sentence.tokens, at)
        ):
            own = [p for p in own if p.lexeme.filler is not None]
        return (own[:5] + extra + own[5:])[:MAX_PROPOSALS]

    def _is_new_name(self, tokens: Sequence[str], at: int) -> bool:
        """Whether a token has a capital inside a sentence, and is not known to say nothing."""
        word, before = (
            tokens[at].lower(),
            [t for t in tokens[max(at - 2, 0) : at] if t not in "\"'"],
        )
        is_inside = bool(before) and before[-1][0].isalnum() and tokens[at] != word
        is_silent = (
            word in english.FUNCTION_WORDS or self._by_words.get((word,), {}).get(None, 0) > 2
        )
        return is_inside and not is_silent and word[-1] != "."

    def _added_at(self, sentence: Sentence, words: list[str], at: int) -> list[Proposal]:
        """The user's entries that fit at a token."""
        return [
            proposal
            for written, proposal in self._added.get(words[at], ())
            if [*proposal.lexeme.tokens] == words[at : at + len(written)]
            and all(
                own == own.lower() or token in (own, own.upper())
                for own, token in zip(written, sentence.tokens[at:], strict=False)
            )
        ]

    def _several_words(self, words: list[str], at: int) -> Iterator[tuple[int, Term, Origin]]:
        """Phrasal verbs, hyphenated words and the lexicon's longer lexemes."""
        yield from self.senses.of_phrase(words, at)
        for length in sorted(self._lengths.get(words[at], ())):
            if at + length <= len(words):
                for seen in filter(None, self._by_words.get(tuple(words[at : at + length]), ())):
                    yield length, seen, Origin.SEEN

    def _names(
        self, sentence: Sentence, known: list[_WordProposals], words: list[str], at: int
    ) -> Iterator[tuple[int, Term, Origin]]:
        """The names that may start at a token, or the verb if it opens a command."""
        if at == 0 and self.table.has_propbank and word_at(words, 1) in _OBJECT_OPENERS:
            classes = english.analyze(words[0]).classes
            if "VERB" in classes:  # "Reboot the server" has no name, unless training saw one.
                return
            is_new = not classes and words[0].isalpha() and words[0] not in english.FUNCTION_WORDS
            if is_new and all(p.origin is not Origin.FIRST_FRAME for p in known[0].proposals):
                yield 1, self.senses.unlisted_verb(words[0]), Origin.GUESSED_FRAME
        yield from self._entities.names(sentence, words, at, lambda n: known[n].may_be_name)
