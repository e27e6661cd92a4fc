r"""Turns a labelled dependency tree into a derivation, after Hockenmaier and Steedman (2007).

Categories pass down the tree. A head of `X` with an argument `Y` is `X/Y` or `X\Y`; an adjunct
of `X` is `X/X` or `X\X`; a conjunct of `X` is `X`. The derivation is then built upward by the
rule engine. A gap is an argument that is never found, so its slash rises by composition.
An argument that follows a gap, or that belongs to a coordinated cluster, is type-raised.
"""

import abc
import functools
from typing import NamedTuple

from ccg import rules
from ccg.categories import BACKWARD, FORWARD, Atom, Category, Functor, map_atoms, strip
from ccg.derivation import Derivation, branch, leaf
from ccg.syntax.coindexation import target
from ccg.syntax.grammar import Grammar, plain
from ccg.syntax.treebank import CONJ
from training.conversion.tree import LAST, LEFT, RIGHT, Node, Role, Tree, Unconvertible, Word

MAX_ATOMS = 32  # In a lexical category. Each modifier of a modifier doubles the count.
_RULES = Grammar((), (), ())
_CLAUSE = Atom("S", "X")
_BRACKETS = dict.fromkeys("([{<", "LRB") | dict.fromkeys(")]}>", "RRB")


class Conventions(abc.ABC):
    """What a language decides."""

    @abc.abstractmethod
    def label(self, tree: Tree) -> None:
        """Rewrites the tree into a projective one, and gives each node its role and category."""

    def changes(self, source: Category, result: Category) -> bool:
        """Whether there is such a unary rule. If not, the phrase's head gives `result` itself."""
        return False

    def modified(self, category: Category) -> Category:
        r"""The `X` of an adjunct `X/X` or `X\X` of this category."""
        return strip(category)

    def lexical(self, category: Category) -> Category:
        """The spelling of a word's category."""
        return category

    def pos(self, word: Word) -> str:
        return word.upos

    def punctuation(self, word: Word) -> Category:
        """The category of a mark that is absorbed, or that coordinates."""
        if word.form in (",", ";"):
            return Atom(word.form, "")
        ends = set(word.form) <= set(".?!。") and not word.form.startswith("..")
        return Atom("." if ends else _BRACKETS.get(word.form[0], ":"), "")


def join_conjunct(tree: Tree, node: Node, alike: bool) -> bool:
    """Makes the phrase a conjunct, if a word or a mark before it can join it to its parent.

    Phrases of different categories do not coordinate, so there the coordinator heads an adjunct.
    """
    start = node.start()
    words = [child for child in node.find("cc") if child.start() == start and child.precedes_head]
    marks = [mark for mark in tree.marks_before(node) if mark.word.form in (",", ";", "/", "-")]
    if node.precedes_head or not (words or alike and marks):
        return False
    if not alike:
        node.yield_to(words[0], "complement").role, node.role = Role.ADJUNCT, Role.ARGUMENT
        words[0].rank, node.rank = node.rank, None
        return True
    coordinator = (words or marks)[0]
    coordinator.attach(node)
    coordinator.role, node.role = Role.COORDINATOR, Role.CONJUNCT
    return True


def _order(node: Node) -> list[Node]:
    """The dependents in the order that the head takes them."""
    apart = (Role.INNER, Role.COORDINATOR, Role.REMNANT)
    taken = [child for child in node.children if child.role not in apart]
    ranked = []
    for side, usual in (
        ([child for child in taken if not child.precedes_head], RIGHT),
        ([child for child in reversed(taken) if child.precedes_head], LEFT),
    ):
        ranks = [usual if child.rank is None else child.rank for child in side]
        last_argument = max((i for i, c in enumerate(side) if c.role is Role.ARGUMENT), default=-1)
        for at, child in enumerate(side):
            if usual == RIGHT and at < last_argument:
                ranks[at] = RIGHT
            ranked.append((max(ranks[: at + 1]), child))
    return [child for _, child in sorted(ranked, key=lambda pair: pair[0])]


def _cluster_start(verb: Node, remnants: list[Node]) -> Node:
    """The first of the verb's dependents that the remnants match, one for one."""
    before = [c for c in _order(verb) if verb.position < c.position < remnants[0].position]
    if len(before) < len(remnants):
        raise Unconvertible("unlike argument clusters")
    return before[-len(remnants)]


def _branch_lists_right(node: Node) -> None:
    """In "A, B and C", makes C a conjunct of B."""
    order = _order(node)
    for first, second in reversed(list(zip(order, order[1:], strict=False))):
        if first.role is second.role is Role.CONJUNCT:
            second.attach(first)
            second.rank = LAST


def raised(phrase: Derivation, result: Category, outer: str, inner: str) -> Derivation:
    r"""The step that raises a phrase `X` to `T/(T\X)`, `T\(T/X)` or `T/(T/X)`. `T` is `result`."""
    clause = target(result)
    variable = Atom("S", "X") if strip(clause).text == "S" else clause
    result = map_atoms(result, lambda atom: variable if atom is clause else atom)
    category = Functor(result, outer, Functor(result, inner, plain(phrase.category)))
    return branch(category, rules.TYPE_RAISING, phrase)


class _Built(NamedTuple):
    """A phrase's derivation, and whether its category ends in the slash of a gap."""

    derivation: Derivation
    gap: bool = False


class _Builder:
    def __init__(self, tree: Tree, conventions: Conventions):
        self.tree, self.conventions = tree, conventions

    def sentence(self) -> Derivation:
        root = self.tree.root
        for node in root.walk():
            _branch_lists_right(node)
        derivation, gap = self.phrase(root, root.category)
        if gap:
            raise Unconvertible("a gap outside the phrase that binds it")
        if derivation.start:
            derivation = self.combine(self.absorb(self.mark(0), derivation.start), derivation, "lp")
        return self.absorb(derivation, len(self.tree.words))

    def leaf(self, position: int, category: Category) -> Derivation:
        word = self.tree.words[position]
        if self.tree.nodes[position].respelled:
            category = self.conventions.lexical(category)
        return leaf(category, word.form, position, self.conventions.pos(word))

    def mark(self, position: int) -> Derivation:
        return self.leaf(position, self.conventions.punctuation(self.tree.words[position]))

    def absorb(self, left: Derivation, end: int) -> Derivation:
        """The phrase with the punctuation that follows it, up to `end`."""
        if left.end > end:
            raise Unconvertible("crossing dependencies")
        if left.rule == rules.TYPE_RAISING:  # A mark joins the phrase before that is raised.
            inner = self.absorb(left.children[0], end)
            return branch(left.category, left.rule, inner)
        for position in range(left.end, end):
            if self.tree.nodes[position].parent is not None:
                raise Unconvertible("crossing dependencies")
            left = branch(plain(left.category), "rp", left, self.mark(position))
        return left

    def combine(self, left: Derivation, right: Derivation, *names: str) -> Derivation:
        """The step that one of the named rules of CCGbank's grammar makes."""
        left = self.absorb(left, right.start)
        for step in _RULES.binary(left.category, right.category):
            if step.rule in names:
                return branch(step.category, step.rule, left, right, head=step.head)
        raise Unconvertible("a step that no rule makes")

    def phrase(self, node: Node, category: Category) -> _Built:
        """The derivation of a node's phrase, whose category is `category` but for any gap."""
        if category.text.count("/") + category.text.count("\\") >= MAX_ATOMS:
            raise Unconvertible(f"a category of more than {MAX_ATOMS} atoms")
        wanted = []  # Each dependent and its category, outermost first.
        pending = 0  # The arguments on the right that the head has yet to take.
        for child in reversed(_order(node)):
            slash = BACKWARD if child.precedes_head else FORWARD
            if child.role is Role.ARGUMENT:
                taken = Functor(child.category, FORWARD, child.binds) if child.binds else None
                category = Functor(category, slash, taken or child.category)
                pending = 0 if child.precedes_head else pending + 1
                wanted.append((child, child.category))
            elif child.role is Role.CONJUNCT:
                wanted.append((child, category))
            elif child.role is Role.DISPLACED:
                wanted.append((child, child.category))
            else:
                modified = self.modified(category, 0 if child.precedes_head else pending)
                other = FORWARD if child.precedes_head else BACKWARD
                wanted.append((child, Functor(modified, other, modified)))
        built = self.head(node, category)
        remnants = [child for child in node.children if child.role is Role.REMNANT]
        while wanted:
            if remnants and wanted[-1][0] is _cluster_start(node, remnants):
                built = self.clusters(built, [wanted.pop() for _ in remnants], remnants)
            else:
                built = self.attach(built, *wanted.pop())
        return built

    def clusters(
        self, verb: _Built, first: list[tuple[Node, Category]], remnants: list[Node]
    ) -> _Built:
        """The verb with its dependents `first`, coordinated with the like dependents `remnants`."""

        def cluster(nodes: list[Node]) -> Derivation:
            category, parts = verb.derivation.category, []
            for node, (model, own) in zip(nodes, first, strict=True):
                derivation, gap = self.phrase(node, own)
                if gap or verb.gap or not isinstance(category, Functor):
                    raise Unconvertible("a gap in an argument cluster")
                if model.role is Role.ARGUMENT:
                    category = category.result
                    derivation = raised(derivation, category, BACKWARD, FORWARD)
                parts.append(derivation)
            return functools.reduce(lambda a, b: self.combine(a, b, "bc"), parts)

        opened = self.combine(self.coordinator(remnants[0]), cluster(remnants), "conj")
        both = self.combine(cluster([node for node, _ in first]), opened, "coord")
        return _Built(self.combine(verb.derivation, both, "ba"))

    def modified(self, category: Category, pending: int) -> Category:
        """What an adjunct modifies. Crossed composition lets it come before a verb's arguments."""
        core = category
        for _ in range(pending):
            assert isinstance(core, Functor)
            core = core.result
        composes = pending <= 2 and strip(target(core)).text == "S" and core.arity <= 1
        return self.conventions.modified(core if composes else category)

    def head(self, node: Node, category: Category) -> _Built:
        if not node.is_empty:
            return _Built(self.leaf(int(node.position), category))
        inner = next(child for child in node.children if child.role is Role.INNER)
        source = Functor(inner.category, FORWARD, inner.binds) if inner.binds else inner.category
        if not self.conventions.changes(source, category):
            if inner.binds:
                raise Unconvertible("a reduced relative clause of a modifier")
            return self.phrase(inner, category)
        derivation, gap = self.phrase(inner, inner.category)
        if gap != bool(inner.binds):
            raise Unconvertible("a gap under a unary rule")
        return _Built(branch(category, rules.UNARY, derivation))

    def attach(self, head: _Built, child: Node, category: Category) -> _Built:
        """The head's phrase with one more dependent, which has `category`."""
        if child.is_gap:
            if head.gap:
                raise Unconvertible("two gaps in a phrase")
            return _Built(head.derivation, gap=True)
        derivation, gap = self.phrase(child, category)
        if child.binds and not gap:
            raise Unconvertible("a gap outside the phrase that binds it")
        gap = gap and not child.binds
        if child.role is Role.CONJUNCT:
            if gap != head.gap:
                raise Unconvertible("a gap in only one conjunct")
            opened = self.combine(self.coordinator(child), derivation, "conj")
            return _Built(self.combine(head.derivation, opened, "coord"), gap)
        if child.role is Role.DISPLACED:
            if gap or not head.gap:
                raise Unconvertible("a gap outside the phrase that binds it")
            if not child.precedes_head:
                return _Built(self.combine(head.derivation, derivation, "fa"))
            topic = raised(derivation, _CLAUSE, FORWARD, FORWARD)
            return _Built(self.combine(topic, head.derivation, "fa"))
        if gap and (head.gap or child.precedes_head):
            raise Unconvertible("a gap in a subject or an adjunct")
        if child.precedes_head:
            return _Built(self.join_left(derivation, head, child.role), head.gap)
        return _Built(self.join_right(head, _Built(derivation, gap), child.role), gap or head.gap)

    def join_left(self, dependent: Derivation, head: _Built, role: Role) -> Derivation:
        """A head's phrase with the dependent before it. A subject is raised to pass a gap on."""
        if not head.gap:
            return self.combine(dependent, head.derivation, "fa" if role is Role.ADJUNCT else "ba")
        if role is Role.ARGUMENT:
            dependent = raised(dependent, _CLAUSE, FORWARD, BACKWARD)
        return self.combine(dependent, head.derivation, "fc")

    def join_right(self, head: _Built, dependent: _Built, role: Role) -> Derivation:
        """A head's phrase with the dependent after it. At most one of them has a gap."""
        left, right = head.derivation, dependent.derivation
        if role is Role.ADJUNCT and dependent.gap:  # "The city that she is [the mayor] [of]."
            if strip(left.category).text != "NP":
                raise Unconvertible("a gap in a subject or an adjunct")
            return self.combine(raised(left, strip(left.category), FORWARD, BACKWARD), right, "fc")
        if role is Role.ADJUNCT:
            return self.combine(left, right, "ba", "bx", "gbx")
        if not head.gap:
            return self.combine(left, right, "fc" if dependent.gap else "fa")
        rest = left.category.result if isinstance(left.category, Functor) else None
        if not isinstance(rest, Functor) or strip(rest.result).text != r"S\NP":
            raise Unconvertible("a gap before another argument")
        return self.combine(left, raised(right, rest.result, BACKWARD, FORWARD), "bx")

    def coordinator(self, conjunct: Node) -> Derivation:
        node = next(child for child in conjunct.children if child.role is Role.COORDINATOR)
        if node.relation == "punct" and node.word.form in (",", ";"):
            return self.mark(int(node.position))
        return self.phrase(node, CONJ).derivation


def derive(words: list[Word], conventions: Conventions) -> Derivation:
    """A sentence's derivation. Every binary step is one that the grammar's rules make.

    Raises:
      Unconvertible: With the cause.
    """
    tree = Tree(words)
    conventions.label(tree)
    return _Builder(tree, conventions).sentence()
