r"""Reads a CCG derivation, and so lexical entries, off a dependency tree.

A word takes its bare core dependents as arguments, and a verb also those whose preposition the
syntax calls `PP/NP`. Every other dependent is a modifier: through its preposition, as a lexical
modifier, or by a unary rule. A modifier is `P/P` or `P\P`, for nouns and clauses alike, and
composes with a head that still lacks arguments. A slot that a phrase leaves open is bound by the
word that takes the phrase, if that word has the same entity, and is otherwise carried up by
composition. Words that make no part of the graph are determiners, copulas, punctuation or identity
functions.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ccg.amr.grammar import BASIC_RULES, NP, NUMBER, ROOT, N, S
from ccg.amr.logical_form import IS, SUCH_THAT
from ccg.categories import BACKWARD, FORWARD, Atom, parse_category
from ccg.english import morphology as english
from ccg.lexicon import Template
from ccg.semantics.combination import (
    ABSORB_LEFT,
    ANY_PREDICATE,
    CLOSE,
    CLUSTER,
    COORDINATOR,
    EXTEND,
    MARKED,
    OPEN,
    combinator,
)
from ccg.semantics.grammar import Operation
from ccg.terms import Constant, Lambda
from training.amr.alignment.gold import Gold
from training.amr.induction.dependency_tree import DependencyTree, Slot, Word
from training.amr.induction.entries import EntryWriter
from training.amr.induction.guide import Guide
from training.amr.induction.meanings import Argument, Fragment, Meaning, Unsaid, template
from training.amr.induction.phrase_types import CORE, ORDERED
from training.amr.induction.phrases import MARK, Phrase, Unplaceable

_BARE, *_ROOTS = BASIC_RULES
_ARTICLE = Template(parse_category("NP[x]/N[x]"), _BARE.form)
_PREPOSITION = template(Meaning(0, (Argument(FORWARD, NP),), MARKED))
_DUMMY = template(Meaning(Unsaid.NOBODY, (), NP))


class _Part(NamedTuple):
    """A dependent's phrase, with the slot that it fills. A modifier fills none."""

    phrase: Phrase
    slot: Slot | None = None
    word: Word | None = None


def _filling(parts: Iterable[_Part]) -> dict[Slot, Phrase]:
    return {part.slot: part.phrase for part in parts if part.slot}


class _Builder(EntryWriter):
    def _closed(self, phrase: Phrase) -> Phrase:
        """A noun as a noun phrase, unless it still lacks something."""
        if phrase.atom is N and not phrase.pending:
            phrase.change(_BARE, NP)
        return phrase

    def _argument(self, word: Word, *, bare: bool = False) -> Phrase:
        if self.gold.is_constant(word.root):
            filler = self.gold.fillers[word.root]
            if not (isinstance(filler, Constant) and filler.type == "i"):
                raise Unplaceable(word)
        return self._closed(self.phrase(word, bare=bare))

    def _attributive(self, word: Word, head: Word) -> bool:
        """Whether a word stands before a noun, inside that noun's determiner."""
        is_noun = not self.is_clause(head) or (head.copula is not None and head.copula < word.start)
        is_possessor = self._possessive_mark(word) is not None
        return is_noun and word.start < head.start and not is_possessor

    def _possessive_mark(self, word: Word) -> int | None:
        after = self.free.free_after(self.edges(word)[1])[:1]
        at = self.free.last(after, english.POSSESSIVE_MARKS)
        return at if at is not None and self.guide.pos[at] in ("POS", "''", "") else None

    def _marker(self, word: Word, head: Word) -> int | None:
        """The free word that links a dependent to its head."""
        if word.role == SUCH_THAT:
            return self.marker(word, english.RELATIVIZERS)
        is_before, is_core = word.start < head.start, CORE.fullmatch(word.role)
        is_adverb = not word.hosted and self.guide.pos[word.start].startswith("RB")
        if self.gold.is_constant(word.root) or ORDERED.fullmatch(word.role):
            return None
        if is_before and (is_core or is_adverb or self._attributive(word, head)):
            return None
        linking = frozenset() if self.is_clause(head) or is_before else english.RELATIVIZERS
        return self.marker(word, english.PREPOSITIONS | linking)

    def _is_adverbial(self, word: Word, head: Word) -> bool:
        """Whether a verb's argument looks like an adjunct, as "down the hill" and "away" do."""
        looks = self.guide.modifies(word.start) or self.guide.marks_argument(word.start)
        follows = word.start > head.start and self.guide.is_verb(head.start) and not head.cluster
        return looks and follows and not (self.is_clause(word) or self.guide.is_nominal(word.start))

    def _part(self, word: Word, head: Word, bare: bool) -> _Part:
        """A dependent as an argument of its head, or as a modifier."""
        inside = self._attributive(word, head)
        slot = next((slot for slot in head.slots if slot.filler is word), None)
        if slot or word.governor is not head:
            return _Part(self._argument(word, bare=inside and not slot), slot, word)
        at, is_core = self._marker(word, head), CORE.fullmatch(word.role)
        is_symbol = self.atom_of(word) is None
        is_marked = at is not None and (self.guide.marks_argument(at) or bool(head.cluster))
        is_marked &= not (self.is_clause(word) or head.gaps)
        is_marked &= bool((is_core or head.cluster) and head.subject) and word.start > head.start
        is_bare = is_core and at is None and not self.gold.is_constant(word.root)
        is_bare = is_bare and (self.is_clause(head) or word.start > head.start)
        is_bare = is_bare and not (inside and word.role != "domain")
        is_bare = is_bare and not self._is_adverbial(word, head)
        is_listed = ORDERED.fullmatch(word.role) and not is_symbol
        if word.site != head.root or is_bare or is_listed or is_marked or self.escapes(word):
            self.taken.update([at] if is_marked and at is not None else [])
            phrase = self._argument(word, bare=inside and not is_listed)
            if is_marked and at is not None:
                if phrase.atom is NP:
                    self.free.prefix(phrase, at, _PREPOSITION)
                    phrase.atom = MARKED
                else:
                    self.taken.remove(at)
            slash = BACKWARD if word.start < head.start else FORWARD
            return _Part(phrase, Slot(word, self.entity(word), word.site, word.role, slash), word)
        return _Part(self._modifier(word, head, at, inside, bare), None, word)

    def _modifier(self, word: Word, head: Word, at: int | None, inside: bool, bare: bool) -> Phrase:
        role, before = self.gold.placeholder(word.role), word.start < head.start
        target, result = Argument(FORWARD if before else BACKWARD, ANY_PREDICATE), ANY_PREDICATE
        mark = (
            self._possessive_mark(word) if before and not self.gold.is_constant(word.root) else None
        )
        is_noun = inside or (mark is not None and not self.guide.has_subject(head.start))
        if is_noun and not bare and (mark is not None or self._is_determiner(word)):
            target, result = Argument(FORWARD, N), NP
        self.taken.update(token for token in (at, mark) if token is not None)
        if at is not None and self.words[at] == "whose" and (whose := self._whose(word, at, role)):
            return whose
        phrase = self.phrase(word, bare=inside)
        visible: dict[int, int | Unsaid] = {}
        if word.role == SUCH_THAT:
            visible[self.entity(head)] = Unsaid.SELF
        rest: tuple[Argument, ...] = (target,)
        subject = head.subject
        is_inside = not before or any(d.start < word.start for d in head.hosted)
        shared = subject.entity if subject and head.anchor not in self.tree.plain else -1
        if is_inside and any(slot.entity == shared != -1 for slot in phrase.pending[:1]):
            visible[shared], result = 2, S
            rest = Argument(target.slash, S, ((BACKWARD, NP, 2),)), Argument(BACKWARD, NP)
        if at is None and mark is None and phrase.meaning and self._is_lexical(word, phrase):
            graph, own, _ = phrase.meaning
            whole = Meaning(Fragment(len(own), ((role, graph),)), (*own, *rest), result)
            return self.rewritten(word, phrase, whole)
        if at is not None or mark is not None:
            self._closed(phrase)
        taken = self.bound(phrase, BACKWARD if mark is not None else FORWARD, visible, whole=True)
        whole = Meaning(Fragment(1, ((role, 0),)), (taken, *rest), result)
        if mark is not None:
            self.free.absorb_right(phrase, ())
            phrase.join(self.free.function_word(mark, template(whole)), combinator(forward=False))
            self.taken.discard(-1 if at is None else at)
        elif at is not None:
            self.free.prefix(phrase, at, template(whole))
        else:
            self.free.absorb_auxiliaries(phrase)
            self.changed(phrase, whole)
        phrase.atom, phrase.modified = result, len(rest) - 1
        return phrase

    def _is_determiner(self, word: Word) -> bool:
        is_listed = self.words[word.start] in english.POSSESSIVES
        return not word.hosted and (is_listed or self.guide.is_determiner(word.start))

    def _is_lexical(self, word: Word, phrase: Phrase) -> bool:
        """Whether a word's own entry can make its phrase a modifier."""
        is_link = self.guide.modifies(word.start) or self.guide.marks_argument(word.start)
        return not phrase.pending and (not word.hosted or is_link)

    def _whose(self, word: Word, at: int, role: str) -> Phrase | None:
        """ "whose" takes a noun, and then the clause that has that noun in its gap."""
        if not word.hosted or (clause := word.hosted[-1]).role != SUCH_THAT:
            return None
        word.hosted.remove(clause)
        noun, rest = self.phrase(word, bare=True), self.phrase(clause)
        word.hosted.append(clause)
        if noun.atom is not N or noun.pending:
            raise Unplaceable(word)
        taken = self.bound(rest, FORWARD, {self.entity(word): Unsaid.SELF}, whole=True)
        graph = Fragment(2, ((role, Fragment(0, ((SUCH_THAT, 1),))),))
        arguments = Argument(FORWARD, N), taken, Argument(BACKWARD, ANY_PREDICATE)
        self.free.prefix(noun, at, template(Meaning(graph, arguments, ANY_PREDICATE)))
        self.free.absorb_left(rest)
        self.free.absorb_right(noun)
        noun.join(rest, combinator(forward=True))
        noun.atom = ANY_PREDICATE
        return noun

    def _listed(self, word: Word, parts: list[Phrase]) -> Phrase:
        """Joins conjuncts by their coordinator's entry."""
        phrase = self.leaf(word, Meaning(self.fragment(word, word.root, {}), (), COORDINATOR))
        phrase.atom, phrase.meaning = parts[0].atom, None
        self.free.absorb_right(phrase, ())
        self.free.absorb_left(parts[-1])
        phrase.join(parts.pop(), OPEN)
        while parts:
            part = parts.pop()
            self.free.absorb_right(part)
            if parts:
                self.free.absorb_left(part)
            phrase.join(part, EXTEND if parts else CLOSE)
        return phrase

    def _coordination(self, word: Word, conjuncts: list[Word], bare: bool) -> Phrase:
        first = conjuncts[0].start
        bare |= any(self._attributive(d, word) for d in word.hosted if d.start < first and d.role)
        parts = [self.phrase(conjunct, bare=bare) for conjunct in conjuncts]
        shared = [] if word.copula is not None else word.slots
        for part in parts:
            if any(other.atom is not N for other in parts) or not bare:
                self._closed(part)
            if not shared and part.pending and part.atom is S:
                self.free.absorb_auxiliaries(part)
                self.changed(part, Meaning(0, (self.bound(part, FORWARD, {}, whole=True),), S))
                part.atom = S
            if [(s.slash, s.entity) for s in part.pending] != [(s.slash, s.entity) for s in shared]:
                raise Unplaceable(word)
        if len({part.atom for part in parts}) > 1:
            raise Unplaceable(word)
        phrase = self._listed(word, parts)
        phrase.pending = list(shared)
        return phrase

    def _clusters(self, word: Word, parts: list[_Part], subject: list[_Part]) -> Phrase:
        """The verb of "gave Ann tea and Bob milk", with all its pairs of objects."""
        assert word.cluster
        pairs = [parts[at : at + 2] for at in range(0, len(parts), 2)]
        shapes = {tuple(part.phrase.atom for part in pair) for pair in pairs}
        is_plain = all(part.slot and not part.phrase.pending for part in parts)
        if not (is_plain and word.subject and shapes in ({(NP, NP)}, {(NP, MARKED)})):
            raise Unplaceable(word)
        phrase = self.head(word, S, _filling(pairs[0] + subject))
        for (first, _, _), (second, _, _) in pairs:
            self.free.absorb_left(second)
            first.join(second, CLUSTER)
        clusters = self._listed(word.cluster, [pair[0].phrase for pair in pairs])
        self.free.absorb_right(phrase)
        phrase.join(clusters, combinator(forward=False))
        del phrase.pending[-2:]
        return phrase

    def _function_parts(self, word: Word) -> Iterable[_Part]:
        """A verb's dummy subject and its stranded preposition."""
        for slot in word.slots:
            if slot.dummy is not None:
                yield _Part(self.free.function_word(slot.dummy, _DUMMY, NP), slot)
            elif slot.preposition is not None:
                phrase = self.free.function_word(slot.preposition, _PREPOSITION, MARKED)
                phrase.pending = [slot]
                yield _Part(phrase, slot.marked())

    def _is_whole(self, word: Word) -> bool:
        """Whether a word is a noun phrase by itself, as a pronoun or a name is."""
        text, filler = self.words[word.start], self.gold.fillers[word.anchor]
        is_whole = text in english.PRONOUNS or text in english.STANDALONE
        is_whole |= isinstance(filler, Lambda) or self.guide.tags[word.start].text == "NP"
        return is_whole and self._article(word.start) is None

    def _article(self, start: int) -> int | None:
        return self.free.last(self.free.free_before(start), english.ARTICLES)

    def phrase(self, word: Word, *, bare: bool = False) -> Phrase:
        """The word with all that it hosts. A `bare` noun takes no determiner."""
        try:
            return self._phrase(word, bare)
        except Unplaceable as failure:
            raise Unplaceable(failure.word or word) from None

    def _phrase(self, word: Word, bare: bool) -> Phrase:
        if word.copula is not None:
            self.taken.add(word.copula)
            bare = False
        conjuncts = self.conjuncts(word)
        parts = [*self._function_parts(word)]
        others = [d for d in word.hosted if d not in conjuncts]
        after = [d for d in others if d.start > word.start]
        parts += [self._part(d, word, bare) for d in after + others[::-1][len(after) :]]
        parts.sort(key=lambda part: part.phrase.start)
        right = [part for part in parts if part.phrase.start > word.start]
        left = parts[::-1][len(right) :]
        atom = self.atom_of(word)
        if conjuncts:
            phrase = self._coordination(word, conjuncts, bare)
        elif word.cluster:
            phrase, right = self._clusters(word, right, [part for part in left if part.slot]), []
        else:
            local = _filling(right + left)
            is_whole = atom is N and not local and self._is_whole(word)
            is_whole &= not any(self._attributive(d, word) for d in word.hosted)
            phrase = self.head(word, NP if is_whole else atom or NUMBER, local)
        if phrase.atom is N or word.copula is not None:
            self._nominal(word, phrase, left, right, bare)
        self._attach_all(word, phrase, left, right)
        return phrase

    def _nominal(
        self, word: Word, phrase: Phrase, left: list[_Part], right: list[_Part], bare: bool
    ) -> None:
        """Gives a noun its arguments, adjectives and determiner, and then any copula."""
        while any(part.slot and part.slot in phrase.pending for part in right):
            self._attach(word, phrase, right.pop(0))
        first = -1 if word.copula is None else word.copula
        while phrase.atom is N:
            if not bare and (at := self._article(phrase.start)) is not None:
                self.free.prefix(phrase, at, _ARTICLE)
                phrase.atom = NP
            elif left and left[0].phrase.start > first and self._fits(phrase, left[0]):
                self._attach(word, phrase, left.pop(0))
            else:
                break
        if not bare and (right or word.copula is not None):
            self._closed(phrase)
        if word.copula is not None and (subject := word.subject):
            inner = [part for part in left if part.phrase.start > first]
            del left[: len(inner)]
            self._attach_all(word, phrase, inner, right)
            if phrase.atom is not NP or phrase.pending or word.gaps:
                raise Unplaceable(word)
            graph = Fragment(None, ((IS, 0), (self.role_of(subject, word), 1)))
            copula = Meaning(graph, (Argument(FORWARD, NP), Argument(BACKWARD, NP)), S)
            self.free.prefix(phrase, word.copula, template(copula))
            phrase.atom, phrase.pending = S, [subject]

    @staticmethod
    def _slot(phrase: Phrase, part: _Part) -> Slot | None:
        """The open slot that a part fills: its own, or one that composition has carried here."""
        slots = (
            s for s in phrase.pending if s is part.slot or (part.word and s.filler is part.word)
        )
        return next(slots, None)

    def _fits(self, phrase: Phrase, part: _Part) -> bool:
        """Whether a part can join a phrase now."""
        if part.slot is None and part.word and part.word.host is part.word.governor:
            return part.phrase.modified <= len(phrase.pending)
        slot = self._slot(phrase, part)
        is_subject = slot and slot is phrase.pending[0] and slot.slash == BACKWARD
        can_raise = is_subject and phrase.atom is S and part.phrase.atom is NP
        return bool(
            slot and (slot is phrase.pending[-1] or (can_raise and not part.phrase.pending))
        )

    def _attach_all(self, word: Word, phrase: Phrase, left: list, right: list) -> None:
        while left or right:
            side = next((own for own in (right, left) if own and self._fits(phrase, own[0])), None)
            if side is None:
                raise Unplaceable((left or right)[0].word or word)
            self._attach(word, phrase, side.pop(0))

    def _attach(self, word: Word, phrase: Phrase, part: _Part) -> None:
        own, slot = part.phrase, self._slot(phrase, part)
        if not self._fits(phrase, part):
            raise Unplaceable(part.word or word)
        before = own.start < phrase.start
        is_fronted = slot is not None and (slot.slash == FORWARD or self._is_question(part, phrase))
        if is_fronted := is_fronted and before and slot is phrase.pending[-1]:
            self._front(phrase, own, part.word or word)
        if before:
            self.free.absorb_left(phrase)
            self.free.absorb_right(own, ())
        else:
            self.free.absorb_right(phrase, english.PARTICLES if slot else None)
            self.free.absorb_left(own)
        if slot is None:
            phrase.modify(own)
            phrase.atom = NP if own.atom is NP else phrase.atom
        elif slot is not phrase.pending[-1]:  # A subject, raised over a gap.
            phrase.pending.remove(slot)
            phrase.join(own, combinator(forward=True, degree=len(phrase.pending)))
            phrase.meaning = None
        elif is_fronted:
            phrase.join(own, combinator(forward=True))
            phrase.meaning, phrase.pending = None, []
        else:
            if own.atom is not slot.atom:
                raise Unplaceable(part.word or word)
            phrase.take(own)

    def _is_question(self, part: _Part, phrase: Phrase) -> bool:
        """Whether a subject is a question word, which takes its verb phrase."""
        is_raised = part.word and self.guide.tags[part.word.start].text.startswith("S[wq]/")
        return bool(is_raised and len(phrase.pending) == 1 and phrase.atom is S)

    def _front(self, phrase: Phrase, own: Phrase, word: Word) -> None:
        """Raises a topic or a question word, to take the clause that lacks it."""
        if phrase.pending[1:] or own.pending or phrase.atom is not S or own.atom is not NP:
            raise Unplaceable(word)
        (slot,) = phrase.pending
        if own.meaning and not word.hosted:
            clause = Argument(FORWARD, S, ((slot.slash, NP, own.meaning.graph),))
            self.rewritten(word, own, Meaning(0, (clause,), S))
        else:
            clause = Argument(FORWARD, S, ((slot.slash, NP, 0),))
            self.changed(own, Meaning(1, (Argument(FORWARD, NP), clause), S))

    def sentence(self) -> list[Operation]:
        self.find_slots()
        self.tree.lift()
        self.find_lifted()
        phrase = self._argument(self.tree.top)
        self.free.absorb_left(phrase)
        self.free.absorb_right(phrase)
        for at in reversed(range(phrase.start)):
            phrase.join(self.free.function_word(at, MARK), ABSORB_LEFT)
        if phrase.pending:
            self.changed(phrase, Meaning(0, (self.bound(phrase, FORWARD, {}, whole=True),), ROOT))
            return phrase.steps if phrase.sign.category is ROOT else []
        atom: Atom = phrase.undo_change(_BARE)
        if (
            rule := next((rule for rule in _ROOTS if rule.source is atom), None)
        ) is None or phrase.sign.passes:
            raise Unplaceable(self.tree.top)
        return [*phrase.steps, rule]


def construct(gold: Gold, guide: Guide) -> tuple[list[Operation], list[tuple[int, int]]]:
    """A derivation of an aligned graph, and the pairs of tokens that it wrongly joins.

    Where a word cannot be placed, it first does without gaps and shared arguments, and then keeps
    to its host. The derivation is empty if that fails too.
    """
    tree = DependencyTree(gold)
    while True:
        try:
            return _Builder(tree, guide).sentence(), tree.wrong_arcs()
        except Unplaceable as failure:
            if not tree.simplify(failure.word):
                return [], []
