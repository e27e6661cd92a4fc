"""Finds each verb's subject and gaps, so that the grammar and not stage two supplies them.

In "the book that Mary wants to read", the graph joins "read" to "book" and to "Mary", though
neither is its neighbour. Each such edge becomes a `Slot` of "read": an argument that stays open
until a word further up binds it. Here "wants" gives its own subject, and "that" gives the noun.
"""

from collections.abc import Iterator, Sequence

from ccg.amr.graph import invert, is_inverse
from ccg.amr.logical_form import SUCH_THAT, head_of
from ccg.categories import BACKWARD, FORWARD
from ccg.english import morphology as english
from training.amr.induction.dependency_tree import Slot, Word
from training.amr.induction.meanings import Unsaid
from training.amr.induction.phrase_types import CORE, PhraseTypes

_DUMMIES = english.word_set("it there")
_QUESTION_WORDS = english.RELATIVIZERS | {"what", "how"}


def _rank(slot: Slot) -> str:
    return "ARG1" if slot.role == "domain" else slot.role


class Clauses(PhraseTypes):
    """Gives the words of a dependency tree their `subject`, `gaps` and `copula`."""

    def find_slots(self) -> None:
        words = self.tree.words
        for word in words:
            self._turn_relative(word)
        for word in words:
            self._find_copula(word)
        for word in sorted(words, key=lambda word: -len(word.path())):
            self._share(word)
            if self.is_clause(word):
                self._find_subject(word)
                self._inherit(word)
                self._find_gaps(word)
        for word in words:
            self._find_dummy(word)

    def _is_plain(self, word: Word) -> bool:
        return word.anchor in self.tree.plain

    def _moves(self, slot: Slot) -> bool:
        """Whether a slot may be filled from a distance."""
        return not (isinstance(slot.filler, Word) and self._is_plain(slot.filler))

    def _stranded_after(self, word: Word) -> int | None:
        """A preposition without an object that ends a word's phrase."""
        free = self.free.free_after(self.edges(word)[1])[:2]
        return next((at for at in free if at in self.guide.stranded), None)

    def _turn_relative(self, verb: Word) -> None:
        """Hangs a relative clause from its noun by its highest word, and gives its verb a gap."""
        noun, role = verb.governor, invert(verb.role)
        if (
            noun is None
            or verb.start < noun.start
            or verb.site != noun.root
            or verb.role == SUCH_THAT
        ):
            return
        if self._is_plain(noun) or self.is_clause(noun) or not self.is_clause(verb):
            return
        if self.gold.is_constant(noun.root) or not (is_inverse(verb.role) or verb.role == "mod"):
            return
        chain = [verb]
        while above := next(self._embedding(chain[-1], noun), None):
            chain.append(above)
        before = [self.words[at] for at in self.free.free_before(self.edges(verb)[0])]
        is_pied_piped = before[1:] and before[-2] in english.PREPOSITIONS and before[-1][:2] == "wh"
        is_argument = CORE.fullmatch(role) and not is_pied_piped
        if not (is_argument or chain[1:] or self._stranded_after(verb) is not None):
            return
        roles = [invert(word.role) for word in chain[1:]]
        for word, above, own in zip(chain, [*chain[1:], noun], [*roles, SUCH_THAT], strict=True):
            word.hang(above, own)
        verb.gaps.append(Slot(noun, self.entity(noun), verb.root, role, FORWARD, is_needed=True))

    def _embedding(self, word: Word, noun: Word) -> Iterator[Word]:
        """The words that the tree hangs from a clause, though they take it as an argument."""
        for other in word.dependents:
            takes = is_inverse(other.role) and CORE.fullmatch(invert(other.role))
            is_above = noun.start < other.start < word.start or other.role == "op1-of"
            if takes and is_above and other.site == word.root:
                yield other

    def _find_copula(self, word: Word) -> None:
        """Makes a clause of a noun that a copula joins to its subject."""
        if self.is_clause(word) or self.gold.is_constant(word.root):
            return
        subjects = [d for d in word.dependents if d.start < word.start and CORE.fullmatch(d.role)]
        subjects = [d for d in subjects if d.site == word.root and d.role[:2] != "op"]
        for subject in subjects[::-1]:
            between = range(subject.end, word.start)
            if (at := self._copula(between, word)) is not None:
                word.copula = at
                return
        has_subject = any(slot.role == "domain" for slot in self._references(word))
        before = self.free.free_before(self.edges(word)[0])
        if has_subject or self.free.last(before, _DUMMIES) is not None:
            word.copula = self._copula(before, word)

    def _copula(self, tokens: range, word: Word) -> int | None:
        """The last free copula that is inside no dependent of the word."""
        inside = {at for d in word.dependents for at in range(*self.edges(d))}
        free = (at for at in reversed(tokens) if at not in self.taken and at not in inside)
        at = next((at for at in free if self.words[at] in english.COPULAS), None)
        is_possessive = at is not None and self.guide.pos[at] == "POS"
        return None if is_possessive or self._is_plain(word) else at

    def _references(self, word: Word) -> list[Slot]:
        """The word's edges that the tree lacks, as slots that a binder may fill."""
        return [
            Slot(Unsaid.REFERENCE, self.gold.entity[target], node, role, FORWARD)
            for node, role, target in word.references
            if CORE.fullmatch(role) and role[:2] != "op"
        ]

    def _spare_objects(self, word: Word) -> int:
        """How many objects the syntax gives a verb beyond those that follow it."""
        after = [d for d in word.dependents if d.start > word.start and not self.is_clause(d)]
        bare = sum(self.marker(d) is None and bool(CORE.fullmatch(d.role)) for d in after)
        return max(self.guide.objects(word.start) - bare, self._stranded_after(word) is not None)

    def _overt(self, word: Word) -> list[Slot]:
        """The noun phrases before a word that it takes as arguments, the nearest first."""
        before = word.start if word.copula is None else word.copula
        return [
            Slot(d, self.entity(d), d.site, d.role, FORWARD, is_needed=True)
            for d in reversed(word.dependents)
            if d.start < before and CORE.fullmatch(d.role) and d.role[:2] != "op"
            if not self.is_clause(d) and not self.gold.is_constant(d.root)
        ]

    def _commanded(self, word: Word) -> list[Slot]:
        """The unsaid "you" of a command."""
        return [
            Slot(Unsaid.YOU, node, word.root, role, FORWARD)
            for role, node in self.tree.inside[word.root]
            if head_of(self.gold.fillers[node]) == "you" and node != word.anchor
            if CORE.fullmatch(role) and not self.tree.inside[node]
            if not any(d.site == node for d in word.dependents)
        ]

    def _find_subject(self, word: Word) -> None:
        overt, guide, at = self._overt(word), self.guide, word.start
        if word.subject or not (overt or word.copula is not None or guide.has_subject(at)):
            return
        others = [s for s in word.gaps if CORE.fullmatch(s.role)]
        others += self._references(word) + self._commanded(word)
        options = overt[:1] + others
        if guide.is_passive(at) and guide.has_subject(at):
            options = [slot for slot in options if slot.role != "ARG0"] or options[: len(overt)]
        nearest = overt[0].filler if overt else None
        is_beside = isinstance(nearest, Word) and not (
            any(nearest.start < above.start < at for above in word.path()[:-1] if above.subject)
            or self.words[self.edges(nearest)[0]] in _QUESTION_WORDS
            or self._is_fronted(nearest, word)
        )
        best = overt[0] if is_beside else min(options, key=_rank, default=None)
        if best and not is_beside and best.role not in ("ARG0", "domain"):
            spare = self._spare_objects(word) - (len(options) - 1)
            best = None if spare > 0 and not guide.is_passive(at) else best
        nobody = Slot(Unsaid.NOBODY, -1, word.root, "ARG0", BACKWARD)
        word.subject = self._claim(word, best) if best else nobody
        word.subject.slash = BACKWARD

    def _is_fronted(self, phrase: Word, verb: Word) -> bool:
        """Whether a higher word stands between a phrase and its verb, and shows it is no subject.

        That word has a subject of its own, or is an adjective before a verb that lacks its object.
        """
        between = (above for above in verb.path()[:-1] if phrase.start < above.start < verb.start)
        lacks_object = self._spare_objects(verb) > 0
        return any(
            self._overt(above) or (lacks_object and not self.guide.is_verb(above.start))
            for above in between
        )

    def _claim(self, word: Word, slot: Slot) -> Slot:
        """Takes an edge out of the word's fragment or its gaps, since it is now this slot."""
        if slot in word.gaps:
            word.gaps.remove(slot)
        elif slot.filler is Unsaid.YOU:
            self.tree.inside[slot.site].remove((slot.role, slot.entity))
        elif slot.filler is Unsaid.REFERENCE:
            word.references.remove(
                next(edge for edge in word.references if edge[:2] == (slot.site, slot.role))
            )
        return slot

    def _clause_arguments(self, word: Word) -> list[Word]:
        return [d for d in word.dependents if CORE.fullmatch(d.role) and d.subject]

    def _pass_on(self, word: Word, slot: Slot, slash: str) -> Slot:
        """A slot of a higher word that only passes its filler down to another slot."""
        filler = slot.filler
        if isinstance(filler, Word) and slot.is_needed and word in filler.path():
            filler.hang(word, "")
        return Slot(filler, slot.entity, word.root, "", slash, slot.is_needed)

    def _inherit(self, word: Word) -> None:
        """Gives a modal, "seem" or "easy" the subject or the gap of the clause after it."""
        if word.subject and word.subject.filler is not Unsaid.NOBODY:
            return
        for clause in self._clause_arguments(word):
            assert clause.subject
            is_tough = word.subject and not self.guide.is_verb(word.start)
            gaps = clause.gaps if is_tough and clause.subject.filler is Unsaid.NOBODY else []
            for slot in [*gaps[:1], clause.subject] if clause.start > word.start else ():
                filler = slot.filler
                is_before = not isinstance(filler, Word) or filler.start < word.start
                is_before &= self._moves(slot)
                is_adverb = word.governor is not None and self.guide.modifies(word.start)
                if is_before and (word.subject or slot.is_needed or is_adverb):
                    word.subject = self._pass_on(word, slot, BACKWARD)
                    return

    def _find_gaps(self, word: Word) -> None:
        """Makes gaps of the objects that stand before a verb, or that another word supplies."""
        filled = [slot.filler for slot in word.slots]
        if word.subject:
            word.gaps += [s for s in self._overt(word) if s.filler not in filled and self._moves(s)]
        spare = self._spare_objects(word) - len(word.gaps)
        for slot in self._references(word)[: max(spare, 0) * (not self._is_plain(word))]:
            word.gaps.append(self._claim(word, slot))
        if word.gaps and (at := self._stranded_after(word)) is not None:
            word.gaps[-1].preposition = at
            self.taken.add(at)

    def _share(self, word: Word) -> None:
        """Lifts the subject or the object that joined clauses share up to their conjunction."""
        parts = [d for d in word.dependents if CORE.fullmatch(d.role) and self.is_clause(d)]
        if len(parts) < 2 or not parts[0].start < word.start < parts[-1].start:
            return
        if self._is_plain(word) or self.guide.is_verb(word.start) or word.copula is not None:
            return
        first, *others = (part.subject for part in parts)
        is_shared = first and all(
            s and not s.is_needed and s.entity == first.entity for s in others
        )
        if first and is_shared and self._moves(first):
            word.subject = self._pass_on(word, first, BACKWARD)
        for slot in [*parts[0].gaps[:1], *self._last_object(parts[-1])]:
            own = [self._gap_for(part, slot) for part in parts]
            if all(own) and not word.gaps:
                for part, gap in zip(parts, own, strict=True):
                    assert gap
                    part.gaps += [] if gap in part.gaps else [self._claim(part, gap)]
                word.gaps.append(self._pass_on(word, slot, FORWARD))

    def _last_object(self, verb: Word) -> Sequence[Slot]:
        """The noun phrase that ends a verb's clause, as a gap of that verb."""
        return [
            Slot(d, self.entity(d), d.site, d.role, FORWARD, is_needed=True)
            for d in verb.dependents[-1:]
            if d.start > verb.start and CORE.fullmatch(d.role) and not self._is_plain(d)
            if not (self.is_clause(d) or self.gold.is_constant(d.root))
        ]

    def _gap_for(self, verb: Word, slot: Slot) -> Slot | None:
        """The verb's edge to the same entity as a slot, as a gap."""
        if isinstance(slot.filler, Word) and slot.filler.governor is verb and not verb.gaps:
            return slot
        options = [*verb.gaps, *self._references(verb)]
        return next((own for own in options if own.entity == slot.entity), None)

    def _find_dummy(self, word: Word) -> None:
        """Makes a free "it" or "there" the subject of a verb that has no other."""
        slot, above = word.subject, word.governor
        if slot is None or slot.filler is not Unsaid.NOBODY:
            return
        if (
            above
            and above.subject
            and above.subject.filler is slot.filler
            and not above.subject.role
        ):
            return
        before = self.free.free_before(min(self.edges(word)[0], word.copula or word.start))
        inside = [at for at in range(before.start, word.start) if at not in self.taken]
        inside = [
            at for at in inside if not any(at in range(*self.edges(d)) for d in word.dependents)
        ]
        at = self.free.last(inside, _DUMMIES)
        if at is not None and not self._is_plain(word) and at < (word.copula or word.start):
            slot.dummy = at
            self.taken.add(at)
