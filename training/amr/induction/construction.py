r"""Reads a CCG derivation, and so lexical entries, off a dependency tree.

A word takes its bare core dependents as arguments. Every other dependent is a modifier: through its
preposition, as a lexical modifier if it stands alone, or by a unary rule. Modifiers have only the
categories `P/P` and `P\P`, for nouns and clauses alike, and compose with a head that still lacks
arguments. Composition also carries a lifted word's slot up to its host. Words that make no part of
the graph are determiners, copulas, punctuation or identity functions.
"""

import functools
from collections.abc import Callable, Sequence

from ccg.amr.grammar import NP, NUMBER, AmrGrammar, N, S, as_target
from ccg.amr.graph import Edge, Node, Reference
from ccg.amr.logical_form import entity_value, placeholder, predicate_value
from ccg.amr.values.stand_ins import VALUE, phrases_of
from ccg.categories import BACKWARD, FORWARD, Atom, Category, Functor, parse_category
from ccg.english import morphology as english
from ccg.lexicon import ATTRIBUTE_SLOT, SLOT, Entry, Lexeme, Template
from ccg.semantics.grammar import (
    ABSORB_LEFT,
    ANY_PREDICATE,
    CLOSE,
    COORDINATOR,
    EXTEND,
    MAX_DEGREE,
    OPEN,
    UnaryRule,
    combinator,
)
from ccg.semantics.reduction import Value, curry, evaluate, read_back, symbol
from ccg.terms import Constant, Lambda, type_of
from training.amr.alignment.gold import Gold
from training.amr.induction.dependency_tree import DependencyTree, Word
from training.amr.induction.phrase_types import CORE, ORDERED, PhraseTypes
from training.amr.induction.phrases import MARK, Change, FreeWords, Leaf, Phrase, Step, Unplaceable

MAX_ARGUMENTS = 6

_GRAMMAR = AmrGrammar()


def _template(category: Category, meaning: Callable[..., Value]) -> Template:
    value = curry(category.arity, meaning)
    return Template(category, read_back(value, _GRAMMAR.semantic_type(category)))


def _attach(head: Value, role: str, target: Value) -> Value:
    return predicate_value(Node(head, [Edge(role, target)]), {})


@functools.cache
def _marker(modifier: Functor, slash: str, atom: Atom, role: str) -> Template:
    """A word that makes a modifier of the phrase beside it."""
    category = Functor(modifier, slash, atom)
    return _template(category, lambda own, head: _attach(head, role, as_target(own, atom)))


@functools.cache
def _copula(subject: Atom, role: str) -> Template:
    category = Functor(Functor(S, BACKWARD, subject), FORWARD, ANY_PREDICATE)
    return _template(category, lambda head, own: _attach(head, role, as_target(own, subject)))


@functools.cache
def _modifier_rule(modifier: Functor, atom: Atom, role: str) -> UnaryRule:
    form = _marker(modifier, FORWARD, atom, role).form
    assert form is not None
    return UnaryRule(atom, modifier, form)


_DETERMINER = _template(parse_category("NP[x]/N[x]"), lambda f: entity_value(Node(f), {}))
_BARE, *_ROOTS = _GRAMMAR.unary_rules


class _Builder(PhraseTypes):
    def __init__(self, gold: Gold, tree: DependencyTree):
        super().__init__(gold, tree)
        self.free = FreeWords(self.words, self.taken)
        self.atoms: dict[Word, Atom] = {}  # The category of each word's phrase as an argument.

    def _fragment(self, word: Word, node: int, slots: dict[Word, Value]) -> Value:
        """The part of the word's fragment under a node, with the anchor as the slot."""
        filler = self.gold.fillers[node]
        value = symbol(Constant(SLOT, type_of(filler))) if node == word.anchor else evaluate(filler)
        if self.gold.is_constant(node):
            return value
        inside = [(role, self._fragment(word, n, slots)) for role, n in self.tree.inside[node]]
        filled = [(d.role, target) for d, target in slots.items() if d.site == node]
        referred = [Edge(placeholder(role), Reference()) for role in self.tree.references[node]]
        edges = [Edge(self.gold.placeholder(role), target) for role, target in inside + filled]
        return Node(value, edges + referred)

    def _leaf(self, word: Word, template: Template, wants: Sequence[int], atom: Atom) -> Phrase:
        tokens = tuple(self.words[word.start : word.end])
        attribute = "pl" if english.analyze(tokens[-1]).plural else "sg"
        if word.start in phrases_of(self.gold.sentence):
            tokens = (VALUE,)
        attribute = attribute if template.category is Atom("N", ATTRIBUTE_SLOT) else ""
        entry = Entry(Lexeme(tokens, self.gold.fillers[word.anchor], attribute), template)
        conjuncts = tuple(conjunct.start for conjunct in self.conjuncts[word])
        wrong = word.host.start if word.host and word.misplaced else -1
        return Phrase(
            [Leaf(word.start, entry, tuple(wants), conjuncts, wrong)], word.start, word.end, atom
        )

    def _head(self, word: Word, atom: Atom, needs: list[Word]) -> Phrase:
        """The word's own entry. `needs` are its arguments, the outermost last."""
        if len(needs) > MAX_ARGUMENTS:
            raise Unplaceable(needs[0])
        category: Category = Atom("N", ATTRIBUTE_SLOT) if atom is N and not needs else atom
        for other in needs:
            slash = FORWARD if other.start > word.start else BACKWARD
            category = Functor(category, slash, self.argument_atom(other))

        def meaning(*values: Value) -> Value:
            pairs = zip(needs[::-1], values, strict=True)
            root = self._fragment(
                word, word.root, {d: as_target(v, self.atoms[d]) for d, v in pairs}
            )
            if not isinstance(root, Node):
                return root
            return (entity_value if atom is NP else predicate_value)(root, {})

        phrase = self._leaf(
            word, _template(category, meaning), [d.start for d in needs[::-1]], atom
        )
        phrase.pending = list(needs)
        return phrase

    def argument_atom(self, word: Word) -> Atom:
        filler = self.gold.fillers[word.root]
        if isinstance(filler, Constant) and filler.type in ("e", "txt"):
            raise Unplaceable(word)
        is_number = isinstance(filler, Constant) and filler.type == "i"
        return self.atoms.setdefault(
            word, NUMBER if is_number else S if self.kinds[word] is S else NP
        )

    def argument(self, word: Word) -> Phrase:
        """The word's phrase as an `S`, an `NP` or a number."""
        atom, text = self.argument_atom(word), self.words[word.start]
        filler = self.gold.fillers[word.anchor]
        whole = text in english.PRONOUNS or text in english.STANDALONE or isinstance(filler, Lambda)
        bare = self.free.last(self.free.free_before(word.start), english.ARTICLES) is None
        if self.gold.is_constant(word.root) or (
            atom is NP and whole and bare and self.stands_alone(word)
        ):
            return self._head(word, atom, [])
        if atom is NP and self.conjuncts[word] and self.conjuncts[word] == self.hosted[word]:
            return self._coordination(word, self.argument)
        phrase = self.phrase(word)
        if phrase.atom is not N:
            self.atoms[word] = phrase.atom
            return phrase
        article = self.free.last(self.free.free_before(phrase.start), english.ARTICLES)
        if article is not None:
            self.free.prefix(phrase, article, _DETERMINER)
        elif phrase.pending:
            self.atoms[word] = N
            return phrase
        else:
            phrase.steps.append(Change(_BARE))
        phrase.atom = NP
        return phrase

    def _coordination(self, word: Word, build: Callable[[Word], Phrase]) -> Phrase:
        parts = [build(conjunct) for conjunct in self.conjuncts[word]]
        if len({part.atom for part in parts}) > 1:
            raise Unplaceable(word)
        template = _template(
            COORDINATOR, lambda: predicate_value(self._fragment(word, word.root, {}), {})
        )
        phrase = self._leaf(word, template, [], parts[0].atom)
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

    def _modifier(self, word: Word, head: Word, atom: Atom) -> Phrase | None:
        """The word's phrase as a modifier of `atom`, or None if it has to be an argument."""
        before, role = word.start < head.start, self.gold.placeholder(word.role)
        modifier = Functor(ANY_PREDICATE, FORWARD if before else BACKWARD, ANY_PREDICATE)
        constant = self.gold.is_constant(word.root)
        core = CORE.fullmatch(word.role) and not (before and atom is N and word.role != "domain")
        if word.governor is not head or word.site != head.root or self.escapes(word):
            return None
        if ORDERED.fullmatch(word.role) and type_of(self.gold.fillers[word.root]) not in (
            "e",
            "txt",
        ):
            return None
        first, last = self.edges(word)
        gap, after = self.free.free_before(first), self.free.free_after(last)
        adverb = (
            self.stands_alone(word) and "ADV" in english.analyze(self.words[word.start]).classes
        )
        at = None
        if not constant and not (before and (atom is N or core or adverb)):
            relative = english.RELATIVIZERS if role == "REL-of" and atom is N else frozenset()
            at = self.free.last(gap, english.PREPOSITIONS | relative)
        if (
            core
            and not constant
            and (
                at is None or (self.kinds[word] is S and self.words[at] == english.INFINITIVE_MARK)
            )
        ):
            return None
        wants = word.start, head.start
        if (
            before
            and after
            and self.words[after[0]] in english.POSSESSIVE_MARKS
            and atom is N
            and not constant
        ):
            phrase = self.argument(word)
            mark = self.free.function_word(
                after[0], _marker(modifier, BACKWARD, phrase.atom, role), wants
            )
            phrase.join(mark, combinator(forward=False))
            return phrase
        if at is not None:
            phrase = self.argument(word)
            if at not in self.taken:  # Something inside the phrase may have taken it.
                self.free.prefix(phrase, at, _marker(modifier, FORWARD, phrase.atom, role), wants)
                return phrase
        elif self.stands_alone(word):
            own = self._fragment(word, word.root, {})
            template = _template(modifier, lambda value: _attach(value, role, own))
            return self._leaf(word, template, [head.start], atom)
        else:
            phrase = self.phrase(word)
        phrase.steps.append(Change(_modifier_rule(modifier, phrase.atom, role), *wants))
        return phrase

    def _copula_at(self, subject: Word, head: Word) -> int | None:
        """The copula that joins a subject to a head with no other argument left to take."""
        others = [d for d in self.hosted[head] if d.start < subject.start]
        fits = (
            subject.role == "domain"
            and subject.start < head.start
            and (subject.governor, subject.site) == (head, head.root)
            and not self.escapes(head)
            and all(d.governor is head and not self.escapes(d) for d in self.hosted[head])
            and not any(CORE.fullmatch(d.role) or d.site != head.root for d in others)
            and not any(head in members for members in self.conjuncts.values())
            and head.host is head.governor
            and not self.gold.is_constant(subject.root)
        )
        return (
            self.free.last(self.free.free_after(self.edges(subject)[1]), english.COPULAS)
            if fits
            else None
        )

    def phrase(self, head: Word) -> Phrase:
        """The word with all that it hosts, as an `N` or an `S`."""
        others = [d for d in self.hosted[head] if d not in self.conjuncts[head]]
        right = [d for d in others if d.start > head.start]
        left = [d for d in others if d.start < head.start][::-1]
        parts, is_argument, copulas, atom = {}, set(), dict[Word, int](), self.kinds[head]
        for word in right + left:
            at = None if copulas else self._copula_at(word, head)
            modifier = self._modifier(word, head, atom) if at is None else None
            parts[word] = modifier or self.argument(word)
            if at is not None:
                copulas[word], atom = at, S
            elif modifier is None:
                is_argument.add(word)
        order = _order(head, left, right, {d: parts[d].pending for d in is_argument})
        if order is None:
            raise Unplaceable(next(d for d in others + self.tree.words if d.governor is not d.host))
        lifted = [d for d in self.governed[head] if d.host is not head]
        needs = sorted(lifted, key=lambda d: -abs(d.start - head.start))
        needs += [d for d in order[::-1] if d in is_argument and d.governor is head]
        if self.conjuncts[head]:
            phrase = self._coordination(head, self.phrase)
        else:
            phrase = self._head(head, self.kinds[head], needs)
        for word in order:
            part, before = parts[word], word.start < head.start
            if word in copulas:
                template = _copula(part.atom, placeholder(word.role))
                self.free.prefix(phrase, copulas[word], template, (head.start, word.start))
                phrase.atom, phrase.pending = S, [word]
            if before:
                self.free.absorb_left(phrase)
                self.free.absorb_right(part, ())
            else:
                self.free.absorb_right(phrase, english.PARTICLES if word in is_argument else None)
                self.free.absorb_left(part)
            if word in is_argument or word in copulas:
                if len(part.pending) > MAX_DEGREE or phrase.pending[-1] is not word:
                    raise Unplaceable(word)
                phrase.join(part, combinator(forward=not before, degree=len(part.pending)))
                phrase.pending = phrase.pending[:-1] + part.pending
            else:
                phrase.modify(part)
        return phrase

    def sentence(self) -> list[Step]:
        top = self.tree.top
        phrase = self.argument(top)
        self.free.absorb_left(phrase)
        self.free.absorb_right(phrase)
        for at in reversed(range(phrase.start)):
            phrase.join(self.free.function_word(at, MARK), ABSORB_LEFT)
        if isinstance(phrase.steps[-1], Change):  # Unary rules do not chain.
            phrase.steps.pop()
            phrase.atom = N
        return [*phrase.steps, Change(next(r for r in _ROOTS if r.source is phrase.atom))]


def _order(
    head: Word, left: list[Word], right: list[Word], carries: dict[Word, list[Word]]
) -> list[Word] | None:
    """An order to take a head's dependents in, right ones first if composition allows.

    An argument brings its own open slots along, and these must be filled before the head takes
    another argument of its own.
    """

    @functools.cache
    def search(lefts: int, rights: int, slots: tuple[Word, ...]) -> tuple[Word, ...] | None:
        options = [(d, 0) for d in right[rights : rights + 1]] + [
            (d, 1) for d in left[lefts : lefts + 1]
        ]
        for word, side in options:
            rest = slots
            if word in carries:
                if slots[-1:] != (() if word.governor is head else (word,)):
                    continue
                rest = (*slots[:-1], *carries[word])
            if (found := search(lefts + side, rights + 1 - side, rest)) is not None:
                return word, *found
        return None if options else ()

    found = search(0, 0, ())
    return None if found is None else list(found)


def construct(gold: Gold) -> list[Step] | None:
    """A derivation of an aligned graph. A word that cannot reach its governor keeps to its host."""
    tree = DependencyTree(gold)
    while True:
        try:
            return _Builder(gold, tree).sentence()
        except Unplaceable as failure:
            word = failure.word
            if word.host is None or (word.governor, word.site) == (word.host, word.host.root):
                return None
            word.governor, word.site, word.misplaced = word.host, word.host.root, True
