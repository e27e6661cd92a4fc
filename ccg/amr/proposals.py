"""The lexemes that may start at each token of a sentence.

Besides those in the lexicon there are lexemes relative to the word: its lemma, its lemma's
frames, the frames of the verb that it derives from, and the name, number or date that starts at
it. So every template can serve a word that training never saw.
"""

import collections
import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.amr.fillers import FRAME, concept, date_filler, is_literal, is_name, numeral_fillers
from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import NAMED, constant_term, head_of, predicate
from ccg.amr.names import (
    KnownName,
    folded,
    known_names,
    name_filler,
    name_parts,
    name_runs,
    respelled,
)
from ccg.amr.values.stand_ins import VALUE, Phrase, abridge, phrases_of, restored
from ccg.amr.words.table import WordTable
from ccg.english import morphology as english
from ccg.english.numerals import word_at
from ccg.lexicon import Lexeme
from ccg.result import Sentence
from ccg.semantics.proposals import (
    FIELD_LIMITS,
    MAX_PROPOSALS,
    SLOT_TYPES,
    Fields,
    Origin,
    Proposal,
    evidence,
    packed_row,
    padded_rows,
)
from ccg.semantics.signs import ATTRIBUTES
from ccg.terms import PREDICATE, Constant, Lambda, Term

_CONCEPT = re.compile(r"\w[\w.'+&-]*")
_NAME_TOKEN = re.compile(r"\w[\w.'&]*")
_SYMBOL = re.compile(r"[A-Za-z]|[IVX]+|(?=.*\d)(?=.*[A-Za-z])[\w.]+|\d+:\d\d")  # B, IV, V600E
_HYPHEN = frozenset("-")
_DEFAULT_NAME_TYPES = ("person", "thing", "organization")


def _name_shape(words: Iterable[str]) -> bool:
    """Whether a name has digits, as symbols of genes and products do."""
    return any(c.isdigit() for word in words for c in word)


class _WordProposals(NamedTuple):
    word: str  # Lower-cased.
    proposals: tuple[Proposal, ...]
    rows: bytes  # Padded to MAX_PROPOSALS.
    may_be_name: bool
    needs_context: bool
    followers: frozenset[str]  # It also does if one of these is among the next three words.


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
        tally: Any = functools.partial(collections.defaultdict, collections.Counter)
        self._by_words, self._by_lemma, self._name_types = tally(), tally(), tally()
        self._frequency: collections.Counter[str] = collections.Counter()
        self._lengths: dict[str, set[int]] = collections.defaultdict(set)
        self._seconds: dict[str, set[str]] = collections.defaultdict(set)
        self._spellings = spellings = dict[tuple, Term | None]()  # A name's first, in the lexicon.
        for (words, filler, _), count in counts.items():
            filler = spellings.setdefault((words, folded(filler)), filler)
            self._by_words[words][filler] += count
            self._frequency[head_of(filler)] += count
            if len(words) > 1:
                self._lengths[words[0]].add(len(words))
                self._seconds[words[0]].add(words[1])
            elif filler is not None:
                for lemma in english.analyze(words[0]).lemmas:
                    self._by_lemma[lemma][filler] += count
            if is_name(filler):
                self._name_types[_name_shape(words)][head_of(filler)] += 1
        self._untyped = NAMED in self._frequency  # Whether stage two gives names their types.
        self._frames: dict[str, list[str]] = collections.defaultdict(list)
        seen = [name for name, _ in self._frequency.most_common()]
        unused = set(table.unused)
        for frame in dict.fromkeys([*seen, *(f for f in table.frames if f not in unused)]):
            if match := FRAME.fullmatch(frame):
                self._frames[match[1]].append(frame)
        self._particles: dict[str, set[str]] = collections.defaultdict(set)
        for verb, _, particle in (lemma.partition("-") for lemma in self._frames if "-" in lemma):
            self._particles[verb].add(particle)
        self._word = functools.lru_cache(maxsize=1 << 16)(self._propose_word)
        self.proposal = functools.lru_cache(maxsize=1 << 16)(self._proposal)
        self._added: dict[str, list[tuple[tuple[str, ...], Proposal]]] = collections.defaultdict(
            list
        )
        for lexeme, template in added:
            words = tuple(token.lower() for token in lexeme.tokens)
            own = self._proposal(words, lexeme.filler, Origin.SEEN, lexeme.attribute, template)
            self._added[words[0]].append((lexeme.tokens, own))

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
            elif entry.needs_context or not entry.followers.isdisjoint(words[at + 1 : at + 4]):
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
        types = [NAMED] if self._untyped else [name.type] if name.type else self._types(name.parts)
        words = tuple(map(str.lower, tokens[start : name.end]))
        proposals[start] = [
            self.proposal(words, name_filler(kind, name.parts), Origin.NAME) for kind in types
        ]

    def abridge(self, sentence: Sentence) -> Sentence:
        """The sentence with a stand-in for each value phrase, except where a user's entry fits."""
        words = [token.lower() for token in sentence.tokens] if self._added else []
        fits = ((at, p) for at in range(len(words)) for p in self._added_at(sentence, words, at))
        return abridge(sentence, {at + n for at, p in fits for n in range(len(p.lexeme.tokens))})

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

    def _proposal(
        self,
        words: tuple[str, ...],
        filler: Term | None,
        origin: Origin,
        attribute: str = "",
        forced: int = 0,
    ) -> Proposal:
        head, found = head_of(filler), english.analyze(words[-1])
        slot_type = filler.type if isinstance(filler, Constant) else filler and PREDICATE
        if slot_type == PREDICATE and not forced:
            attribute = "pl" if found.plural else "sg"
        by_lemma: dict[Term | None, int] = {}
        for lemma in found.lemmas if len(words) == 1 else ():
            for other, count in self._by_lemma.get(lemma, {}).items():
                by_lemma[other] = by_lemma.get(other, 0) + count
        known = self._spellings.get((words, folded(filler)), filler)
        if isinstance(filler, Lambda):
            kind = 5 + is_name(filler)
        elif FRAME.fullmatch(head):
            kind = 16 + (self.table.frames.get(head, 0) & 7)
        elif head in english.PRONOUNS.values():
            kind = 7
        elif self._untyped and head in english.UNIT_CLASSES:
            kind = 10 + english.UNIT_CLASSES[head]
        else:
            kind = SLOT_TYPES.index(slot_type)
            kind = 7 + self.table.role_nouns[head] if head in self.table.role_nouns else kind
        fields = Fields(
            length=len(words),
            slot_type=SLOT_TYPES.index(slot_type),
            attribute=ATTRIBUTES.index(attribute),
            concept=self.concepts.get(head, 0),
            kind=kind,
            origin=origin,
            word_evidence=evidence(self._by_words.get(words, {}), known),
            lemma_evidence=evidence(by_lemma, known),
            frequency=min(self._frequency[head].bit_length(), FIELD_LIMITS.frequency - 1),
            forced=forced,
        )
        return Proposal(Lexeme(words, filler, attribute), origin, packed_row(*fields))

    def relative(self, word: str) -> Iterator[tuple[Term, Origin]]:
        """The fillers that a lower-cased word suggests by its spelling, the likeliest first."""
        found, frames = english.analyze(word), self._frames
        if cue := english.PRONOUNS.get(word) or english.CUES.get(word):
            yield (constant_term(cue) if cue in "+-" else concept(cue)), Origin.CUE
        if word in english.PRONOUNS or english.is_punctuation(word):
            return
        if not _CONCEPT.fullmatch(word):
            entity = "url-entity" if word.startswith(("http", "www")) else "string-entity"
            text = re.sub(r'["\\]', "", word)
            yield predicate(Node(entity, [Edge("value", f'"{text}"')])), Origin.STRING
            return
        for lemma in found.lemmas:
            yield concept(lemma), Origin.LEMMA
            if lemma in frames:
                yield concept(frames[lemma][0]), Origin.FIRST_FRAME
        if not frames.keys() & found.lemmas and ("VERB" in found.classes or word.endswith("ed")):
            yield concept(f"{found.lemmas[-1]}-01"), Origin.GUESSED_FRAME
        for form in (word, *found.lemmas):
            for other in self.table.related.get(form, ()):
                yield concept(frames[other][0] if other in frames else other), Origin.LISTED
        for stem in dict.fromkeys(english.stems(word) + english.stems(found.lemmas[0])):
            if stem in frames:
                yield concept(frames[stem][0]), Origin.STEM_FRAME
            if {"ADJ", "NOUN"} & set(english.analyze(stem).classes):
                yield concept(stem), Origin.STEM
        yield concept(word), Origin.SURFACE
        for lemma in found.lemmas:
            for frame in frames.get(lemma, ())[1:]:
                yield concept(frame), Origin.OTHER_FRAME

    def _propose_word(self, token: str) -> _WordProposals:
        word = token.lower()
        origins: dict[Term | None, Origin] = {None: Origin.NONE}
        for filler, origin in self.relative(word):
            origins.setdefault(filler, origin)
        own = self._by_words.get((word,), {})
        seen = collections.Counter({f and respelled(f, [token]): n for f, n in own.items()})
        for filler in seen:
            origins.setdefault(filler, Origin.SEEN)
        for lemma in () if word in english.FUNCTION_WORDS else english.analyze(word).lemmas:
            for filler, _ in self._by_lemma.get(lemma, collections.Counter()).most_common(2):
                if not is_literal(filler):
                    origins.setdefault(filler, Origin.BORROWED)
        if self._untyped and _SYMBOL.fullmatch(token):
            origins.setdefault(Constant(token, "txt"), Origin.STRING)
        # The sort is stable, so fillers that were not seen keep the order of `relative`.
        order = sorted(
            origins, key=lambda f: (f is not None, -seen[f], origins[f] == Origin.OTHER_FRAME)
        )
        words = (word,)
        proposals = tuple(self._proposal(words, f, origins[f]) for f in order[: MAX_PROPOSALS - 3])
        shouted = token.isupper() and len(token) > 3 and english.analyze(word).classes
        may_be_name = bool(
            _NAME_TOKEN.fullmatch(token)
            and (token != word or (_name_shape([word]) and word[0].isalpha()))
            and not (shouted or word in english.PRONOUNS and len(word) < 2)
        )
        if self._untyped and word.isalnum() and not word.isdigit() and not may_be_name:
            is_unknown = not (english.analyze(word).classes or word in english.FUNCTION_WORDS)
            may_be_name = is_unknown or any(map(name_parts, own))
        may_be_name |= (
            self._untyped
            and bool(shouted)
            and word not in english.FUNCTION_WORDS
            and token.isalpha()
        )
        needs_context = may_be_name or word in self._added or bool(numeral_fillers(token))
        particles = (self._particles.get(lemma, ()) for lemma in english.analyze(word).lemmas)
        followers = _HYPHEN.union(self._seconds.get(word, ()), *particles)
        followers = followers if len(followers) > 1 else _HYPHEN  # Most words share this one.
        rows = padded_rows(proposals)
        return _WordProposals(word, proposals, rows, may_be_name, needs_context, followers)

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
                for length, filler, origin in self._names(sentence, known, at):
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
        for lemma in english.analyze(words[at]).lemmas:
            for distance, particle in enumerate(words[at + 1 : at + 4]):
                for frame in self._frames.get(f"{lemma}-{particle}", ())[:2]:
                    yield 1 if distance else 2, concept(frame), Origin.PHRASAL
        if words[at + 1 : at + 2] == ["-"] and word_at(words, at + 2):
            compound = f"{words[at]}-{english.analyze(words[at + 2]).lemmas[0]}"
            if _CONCEPT.fullmatch(compound) and compound[0].isalpha() and compound[-1].isalpha():
                yield 3, concept(compound), Origin.COMPOUND
        for length in sorted(self._lengths.get(words[at], ())):
            if at + length <= len(words):
                for filler in self._by_words.get(tuple(words[at : at + length]), ()):
                    yield length, filler, Origin.SEEN

    def _names(
        self, sentence: Sentence, known: list[_WordProposals], at: int
    ) -> Iterator[tuple[int, Term, Origin]]:
        """The longest runs of capitalised tokens from `at`, as the commonest types or as none."""
        tokens = sentence.tokens
        if known[at].word in english.FUNCTION_WORDS and not tokens[at][1:].isupper():
            return
        spans = name_runs(sentence, at, lambda n: known[n].may_be_name, hyphens=self._untyped)
        spans = [span for span in spans if all(k.word for k in known[at : at + span[0]])]
        if self._untyped:
            for length, name in dict([spans[-1], *spans[:4]]).items():
                origin = Origin.NAME if length == spans[-1][0] else Origin.PART_OF_NAME
                yield length, name_filler(NAMED, name), origin
            if (
                tokens[at].endswith("an")
                and tokens[at].istitle()
                or tokens[at][-1] == "s"
                and tokens[at][:-1].isupper()
            ):  # A Tunisian is of Tunisia.
                yield 1, name_filler(NAMED, (tokens[at][:-1],)), Origin.STEM
            return
        for rank, (length, name) in enumerate(spans[:-3:-1]):
            for entity_type in self._types(name)[: 2 if rank else 4]:
                origin = Origin.PART_OF_NAME if rank else Origin.NAME
                yield length, name_filler(entity_type, name), origin

    def _types(self, name: Sequence[str]) -> list[str]:
        """The four commonest types of names that look like this one."""
        common = (kind for kind, _ in self._name_types[_name_shape(name)].most_common(4))
        return list(dict.fromkeys([*common, *_DEFAULT_NAME_TYPES]))[:4]
