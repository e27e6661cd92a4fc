"""Gives one tree for the several ways in which UD's releases annotate the same English.

Since 2.9, UD has renamed some relations and moved some heads. The rest of the conversion sees the
tree that this module leaves, so a sentence gets the same derivation from either release.
"""

from training.conversion.english.heads import SUBJECTS, is_month, kind
from training.conversion.tree import Node, Tree

_RENAMED = {
    **dict.fromkeys(("obl:tmod", "obl:npmod"), "obl:unmarked"),
    **dict.fromkeys(("nmod:tmod", "nmod:npmod"), "nmod:unmarked"),
    "obl:agent": "obl",
    "nmod:desc": "compound",  # A title, as in "President Bush".
}


def harmonise(tree: Tree) -> None:
    """Rewrites the relations and heads on which the releases differ."""
    for node in tree.root.walk():
        node.relation = _RENAMED.get(node.relation, node.relation)
    for node in tree.root.walk()[:-1]:
        head, adjacent = node.head, abs(node.position - node.head.position) == 1
        if node.relation in ("nsubj:outer", "csubj:outer"):
            _raise_copula(node)
        elif node.relation == "advcl:relcl":
            cleft = any(child.word.lemma == "it" for child in head.find("expl"))
            node.relation = "acl:relcl" if cleft or head.word.xpos == "WRB" else "advcl"
        elif node.relation == "ccomp" and _opens_with_which(node, tree):  # It modifies a clause.
            node.relation = "advcl"
        elif node.relation == "mark" and node.word.lemma == "how" and adjacent:
            node.relation = "advmod" if head.word.upos in ("ADJ", "ADV") else "mark"
        elif node.relation == "nmod:unmarked" and head.word.form[:1].isdigit():
            if is_month(node) or node.word.lemma.replace(".", "") in ("am", "pm"):
                head.yield_to(node, "nummod", lambda _: True)  # "September 11", "4 PM"
        elif node.relation == "nummod" and adjacent and _is_label(node):  # "Chapter 11"
            node.relation = "flat"
    for node in tree.root.walk()[:-1]:
        if node.relation == "nmod:unmarked" and is_month(node.head) and node.word.upos == "NUM":
            node.relation = "nummod"  # The year.


def _raise_copula(subject: Node) -> None:
    """In "The answer is that he left", makes "is" the verb of the outer subject."""
    clause, subject.relation = subject.head, kind(subject)
    copulas = clause.find("cop")
    if not copulas or not subject.position < copulas[0].position < clause.position:
        return
    copula = copulas[0]
    opening = [c for c in clause.find("mark", *SUBJECTS) if c.position > copula.position]
    start = min((child.position for child in opening), default=copula.position + 1)
    copula.word = copula.word._replace(upos="VERB")
    clause.yield_to(copula, "ccomp", lambda child: child.position < start)


def _opens_with_which(clause: Node, tree: Tree) -> bool:
    """Whether ", which" begins the clause, and is a pronoun there."""
    first = tree.nodes[int(clause.start())]
    after_comma = first.position > 0 and tree.words[int(first.position) - 1].form == ","
    return after_comma and first.word.lemma == "which" and first.relation != "det"


def _is_label(number: Node) -> bool:
    noun = number.head
    counted = noun.word.xpos == "$" or is_month(noun) or noun.word.upos not in ("NOUN", "PROPN")
    return not number.precedes_head and not number.children and not counted
