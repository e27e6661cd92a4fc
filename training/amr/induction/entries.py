"""Writes the entry of each word of a dependency tree, and binds the slots of its arguments."""

from collections.abc import Mapping, Sequence

from ccg.amr.grammar import BASIC_RULES, NP, NUMBER, N, S
from ccg.amr.logical_form import OBJECT, REL, SECOND_OBJECT, SUBJECT
from ccg.amr.values.stand_ins import VALUE, phrases_of
from ccg.categories import BACKWARD, FORWARD, Atom
from ccg.english import morphology as english
from ccg.lexicon import ATTRIBUTE_SLOT, SLOT, Entry, Lexeme
from ccg.semantics.combination import MARKED
from ccg.semantics.grammar import replay
from ccg.terms import Constant, type_of
from training.amr.induction.clauses import Clauses
from training.amr.induction.dependency_tree import Slot, Word
from training.amr.induction.meanings import (
    Argument,
    Fragment,
    Meaning,
    Part,
    Unsaid,
    template,
    unary_rule,
)
from training.amr.induction.phrase_types import CORE
from training.amr.induction.phrases import Phrase, Unplaceable

MAX_ARGUMENTS = 6
_NOUN = Atom("N", ATTRIBUTE_SLOT)


class EntryWriter(Clauses):
    """The part of induction that decides what each word's own entry says and takes."""

    def atom_of(self, word: Word) -> Atom | None:
        """What a word's entry gives in the end. A symbol, such as `-`, can only be a modifier."""
        filler = self.gold.fillers[word.root]
        if isinstance(filler, Constant) and self.gold.is_constant(word.root):
            return NUMBER if filler.type == "i" else None
        return S if self.is_clause(word) and word.copula is None else N

    def find_lifted(self) -> None:
        """Gives a word a slot for each dependent that joins the sentence further up."""
        for word in self.tree.words:
            above = word.governor
            if above is None or word.host is above or any(s.filler is word for s in above.slots):
                continue
            if (own := self.atom_of(word)) is None:
                raise Unplaceable(word)
            atom = S if self.is_clause(word) else NP if own is N else own
            is_fronted = atom is NP and above.subject and word.anchor not in self.tree.plain
            slash = FORWARD if word.start > above.start or is_fronted else BACKWARD
            edge = self.entity(word), word.site, word.role
            above.gaps.append(Slot(word, *edge, slash, is_needed=True, atom=atom))

    def escapes(self, word: Word) -> bool:
        """Whether something in a word's phrase governs a word outside it."""
        inside = [word]
        for member in inside:
            inside += member.hosted
        needed = (s.filler for member in inside for s in member.slots if s.is_needed)
        noun = word.governor if not CORE.fullmatch(word.role) else None
        return any(filler not in inside and filler is not noun for filler in needed)

    def role_of(self, slot: Slot, word: Word, slots: Sequence[Slot] = ()) -> str:
        """A slot's role as stage one writes it. An open one is named after its place."""
        role = self.gold.placeholder(slot.role)
        if role != REL or not (slot is word.subject or CORE.fullmatch(slot.role)):
            return role
        if slot is word.subject:
            return SUBJECT
        objects = [
            s.role for s in slots if s.atom is NP and s.slash == FORWARD and s.role[:1] == "A"
        ]
        if slot.atom is not NP or slot.slash != FORWARD or not word.subject or not objects:
            return REL
        return OBJECT if slot.role == min(objects) else SECOND_OBJECT

    def fragment(
        self, word: Word, node: int, filled: Mapping[int, list], visible: Mapping[int, int] = {}
    ) -> Fragment:
        """The part of the word's fragment under a node, with the anchor as the slot.

        Args:
          word: The word.
          node: A node of its fragment.
          filled: For each node, its roles whose values are arguments, with their numbers.
          visible: The number of the argument that is each entity, which a re-entrancy then uses.
        """
        filler, placeholder = self.gold.fillers[node], self.gold.placeholder
        edges = [
            (placeholder(r), self.fragment(word, n, filled, visible))
            for r, n in self.tree.inside[node]
        ]
        edges += filled.get(node, ())
        referred = [
            (placeholder(role), visible.get(self.gold.entity[target], Unsaid.REFERENCE))
            for source, role, target in word.references
            if source == node
        ]
        return Fragment(
            Constant(SLOT, type_of(filler)) if node == word.anchor else filler,
            (*edges, *referred),
        )

    def _entry(self, word: Word, meaning: Meaning) -> Entry:
        tokens, attribute = tuple(self.words[word.start : word.end]), ""
        if meaning.result is N and not meaning.arguments:
            attribute = "pl" if english.analyze(tokens[-1]).plural else "sg"
            meaning = meaning._replace(result=_NOUN)
        if word.start in phrases_of(self.gold.sentence):
            tokens = (VALUE,)
        return Entry(Lexeme(tokens, self.gold.fillers[word.anchor], attribute), template(meaning))

    def leaf(self, word: Word, meaning: Meaning) -> Phrase:
        """The word alone, with this meaning."""
        steps = [self._entry(word, meaning)]
        return Phrase(steps, word.start, word.end, meaning.result, meaning=meaning)  # type: ignore[arg-type]

    def rewritten(self, word: Word, phrase: Phrase, meaning: Meaning) -> Phrase:
        """The phrase with another entry for its head word."""
        phrase.undo_change(BASIC_RULES[0])
        steps = replay(phrase.steps)
        at = next(n for n, step in enumerate(steps) if phrase.start + step.start == word.start)
        entry = self._entry(word, meaning)
        phrase.replace([*phrase.steps[:at], entry, *phrase.steps[at + 1 :]], meaning.result)
        phrase.meaning = None
        return phrase

    def changed(self, phrase: Phrase, meaning: Meaning) -> None:
        """Applies the unary rule of a meaning. Such rules do not chain, so two become one."""
        taken, *rest = meaning.arguments
        if (atom := phrase.undo_change(BASIC_RULES[0])) is N:
            meaning = meaning._replace(arguments=(taken._replace(atom=atom), *rest))
        phrase.change(unary_rule(meaning), meaning.result)

    def bound(
        self, phrase: Phrase, slash: str, visible: Mapping[int, Part], *, whole: bool = False
    ) -> Argument:
        """The phrase as an argument, with as many of its slots bound as can be, from the innermost.

        Args:
          phrase: It keeps the slots that are not bound, for composition to carry up.
          slash: The side on which it is taken.
          visible: What the word that takes it can give for each entity.
          whole: Whether every slot must be bound.
        """
        given: list[tuple[str, Atom, Part]] = []
        for slot in phrase.pending:
            part = visible.get(slot.entity) if slot.atom is NP else None
            if part is None and isinstance(slot.filler, Unsaid) and slot.slash == BACKWARD:
                part = slot.filler
            if part is None:
                break
            given.append((slot.slash, slot.atom, part))
        phrase.pending = phrase.pending[len(given) :]
        for slot in phrase.pending:
            if whole or not slot.is_needed or slot.entity in visible:
                raise Unplaceable(slot.owner(self.tree.words))
        return Argument(slash, phrase.atom, tuple(given))

    def _slots(self, word: Word, local: Mapping[Slot, Phrase]) -> list[Slot]:
        """The arguments of a word's entry, from the innermost.

        An open subject comes first, so that a word above can bind it. Then come the others on the
        left, the gaps, and the neighbours on the right, each from the farthest.
        """
        own = [slot for slot in word.slots if slot.preposition is None and slot not in local]
        slots = own + [*local][::-1]
        if word.copula is not None:
            slots = [slot for slot in slots if slot is not word.subject]

        def place(slot: Slot) -> tuple[bool, bool, bool]:
            is_forward = slot.slash == FORWARD
            is_beside = slot in local and (local[slot].start > word.start) == is_forward
            return slot in local or slot is not word.subject, is_forward, is_beside

        return sorted(slots, key=place)

    def head(self, word: Word, atom: Atom, local: Mapping[Slot, Phrase]) -> Phrase:
        """The word's own entry. It takes the `local` phrases, the nearest first on each side."""
        for slot, phrase in local.items():
            slot.atom = slot.atom if slot is word.subject else phrase.atom
        if len(slots := self._slots(word, local)) > MAX_ARGUMENTS:
            raise Unplaceable(word)
        numbered = [*enumerate(slots[::-1])]
        visible = {
            slot.entity: number
            for number, slot in numbered
            if slot.atom in (NP, MARKED) and (slot.entity >= 0 or not slot.role)
        }
        arguments, filled = [], dict[int, list]()
        for number, slot in numbered:
            argument = Argument(slot.slash, slot.atom)
            if slot in local and slot.atom is not MARKED:
                others = {entity: n for entity, n in visible.items() if n != number}
                argument = self.bound(local[slot], slot.slash, others)
            arguments.append(argument)
            if slot.role:
                filled.setdefault(slot.site, []).append((self.role_of(slot, word, slots), number))
        passed = {part for argument in arguments for *_, part in argument.given}
        if any(not slot.role and number not in passed for number, slot in numbered):
            raise Unplaceable(word)
        graph = self.fragment(word, word.root, filled, visible)
        phrase = self.leaf(word, Meaning(graph, (*arguments,), atom))
        phrase.pending = slots
        return phrase
