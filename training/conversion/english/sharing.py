"""Finds the conjuncts that share material: right-node raising, and argument clusters.

In "John likes and Mary hates beans", each conjunct gets a gap, and "beans" fills both. In "gave
Mary a book and John a record", the words after "and" are remnants that share the verb.
"""

from training.conversion.english.heads import SUBJECTS, is_verb, kind
from training.conversion.tree import Node, Tree

_IN_A_CLUSTER = ("obj", "iobj", "obl", "advmod")


def mark_shared(tree: Tree) -> list[tuple[Node, list[Node]]]:
    """Relabels the objects that unlike conjuncts share, and returns each with its verbs.

    UD hangs such an object on the first verb, past the others. Its enhanced graph also shows an
    object of the last verb that belongs to the first. Bare verbs, as in "cut and ate it", simply
    coordinate, and are left alone.
    """
    found = []
    for first in filter(is_verb, tree.root.walk()):
        later = [child for child in first.find("conj") if is_verb(child)]
        for shared in later[-1].find("obj") if later and not first.find("obj") else ():
            if ("obj", first.position) in shared.word.enhanced and not shared.precedes_head:
                shared.attach(first)
        for shared in first.find("obj"):
            verbs = [first, *(verb for verb in later if verb.position < shared.position)]
            unlike = any(verb.find(*SUBJECTS, "aux", "obl", "xcomp") for verb in verbs[1:])
            if unlike and not any(verb.find("obj") for verb in verbs[1:]):
                shared.relation = "shared"
                found.append((shared, verbs))
    return found


def mark_clusters(tree: Tree) -> None:
    """Hangs a verbless conjunct's parts on the verb as `remnant`s, if they match its own."""
    for verb in filter(is_verb, tree.root.walk()):
        conjuncts = verb.find("conj")
        if len(conjuncts) != 1 or not conjuncts[0].find("cc"):
            continue
        remnants = [conjuncts[0], *conjuncts[0].find("orphan")]
        own = [c for c in verb.children if verb.position < c.position < conjuncts[0].position]
        models = own[-len(remnants) :]
        in_order = all(orphan.position > conjuncts[0].position for orphan in remnants[1:])
        if 1 < len(remnants) <= len(own) and in_order and all(map(_matches, models, remnants)):
            for remnant in remnants:
                remnant.attach(verb, "remnant")


def _matches(model: Node, remnant: Node) -> bool:
    def shape(node: Node) -> tuple[bool, bool]:
        return bool(node.find("case")), node.word.upos in ("ADJ", "ADV", "VERB")

    return kind(model) in _IN_A_CLUSTER and shape(model) == shape(remnant)
