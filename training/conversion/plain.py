"""Conventions for any language, from the universal relations alone: `S`, `NP` and `PP`."""

from ccg.categories import BACKWARD, Atom, Category, Functor
from training.conversion.derive import Conventions, join_conjunct
from training.conversion.tree import LAST, Node, Role, Tree

S, NP, PP = (Atom(name, "") for name in ("S", "NP", "PP"))
VP = Functor(S, BACKWARD, NP)
_CLAUSES = (S, VP)
_ARGUMENTS = ("nsubj", "csubj", "obj", "iobj", "ccomp", "xcomp", "expl", "complement")


class Plain(Conventions):
    """Core relations are arguments, and the others adjuncts. Adpositions head their phrases."""

    def label(self, tree: Tree) -> None:
        for node in tree.root.walk():
            node.category = _category(node)
        for node in tree.root.walk():
            markers = node.find("case", "mark")
            if markers and (not node.find("cop") or markers[0].relation == "mark"):
                marker = max(markers, key=lambda child: abs(child.position - node.position))
                marker.category = PP if marker.relation == "case" else node.category
                marker.function = "marker"
                node.yield_to(marker, "complement", _is_marked_conjunct)
        tree.make_projective(lambda node: None)
        for node in tree.root.walk()[:-1]:
            if node in node.head.find(*_ARGUMENTS):
                node.role = Role.ARGUMENT
            elif node.relation in ("conj", "parataxis"):
                node.rank = LAST if node.category is not VP else None
        for node in tree.root.walk():
            for conjunct in node.find("conj"):
                join_conjunct(tree, conjunct, _alike(node, conjunct))
        for node in tree.root.walk()[:-1]:
            if node.role is Role.ADJUNCT and node.category in _CLAUSES and not node.function:
                node.wrap()

    def changes(self, source: Category, result: Category) -> bool:
        return source in _CLAUSES


def _is_marked_conjunct(node: Node) -> bool:
    return node.relation == "conj" and node.function == "marker"


def _category(node: Node) -> Category:
    if node.find("nsubj", "csubj", "expl"):
        return S
    if node.word.upos in ("VERB", "AUX") or node.find("cop", "aux"):
        return VP if node.relation in ("xcomp", "conj") else S
    return NP


def _alike(first: Node, second: Node) -> bool:
    if second.category is VP:  # It shares the first's subject, if any.
        return first.category is not NP and first.category is not PP
    return first.category is second.category
