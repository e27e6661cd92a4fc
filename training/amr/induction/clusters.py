"""Finds argument clusters, where a graph repeats a verb that the sentence says once.

"She gave Ann tea and Bob milk" has two `give-01` nodes under an `and`. Its dependency tree is made
as if one verb had all four objects, and the coordination rule then makes the node twice.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccg.amr.fillers import FRAME
from ccg.amr.logical_form import head_of
from training.amr.alignment.gold import Gold, Relation


class Cluster(NamedTuple):
    """The nodes of a conjunction, of the verb that has a word, and of its copies."""

    conjunction: int
    verb: int
    copies: tuple[int, ...]


class Graph(NamedTuple):
    """What a dependency tree is made of: `size` nodes, and the first token of each one's word."""

    relations: Sequence[Relation]
    top: int
    size: int
    position: Callable[[int], int]


def _is_cluster(gold: Gold, conjunction: int, verbs: Sequence[int]) -> bool:
    """Whether one word gives all the verbs, and each has the same two roles after that word."""
    spoken = [gold.spans[verb][0] for verb in verbs if verb in gold.spans]
    filler, *others = {gold.fillers[verb] for verb in verbs}
    if others or len(spoken) != 1 or not FRAME.fullmatch(head_of(filler)):
        return False
    shapes, places = set(), [spoken[0]]
    for verb in verbs:
        own = [r for r in gold.relations if r.source == verb]
        after = sorted((gold.position(r.target), r.role) for r in own)
        after = [(at, role) for at, role in after if at > spoken[0]]
        roles = tuple(role for _, role in after)
        shapes.add((roles, frozenset(r[1:3] for r in own if r.role not in roles)))
        places += [at for at, _ in after]
    places.insert(-2, gold.position(conjunction))
    return len(shapes) == 1 and len(places) == 2 * len(verbs) + 2 and places == sorted({*places})


def find_clusters(gold: Gold) -> list[Cluster]:
    """The graph's clusters. All the nodes of each one's verb are given to the verb's word."""
    found = []
    for conjunction in [n for n in gold.spans if head_of(gold.fillers[n]) in ("and", "or")]:
        members = sorted(r for r in gold.relations if r.source == conjunction)
        verbs = [r.target for r in members]
        is_list = all(r.role == f"op{n}" for n, r in enumerate(members, start=1))
        if is_list and verbs[1:] and _is_cluster(gold, conjunction, verbs):
            gold.spans[verbs[0]] = next(gold.spans.pop(v) for v in verbs if v in gold.spans)
            gold.anchor[:] = [
                verbs[0] if node in verbs or own in verbs else own
                for node, own in enumerate(gold.anchor)
            ]
            found.append(Cluster(conjunction, verbs[0], tuple(verbs[1:])))
    return found


def without_clusters(gold: Gold, clusters: Sequence[Cluster]) -> Graph:
    """The graph in which each cluster's verb stands for its copies and for their conjunction."""
    same = {node: own.verb for own in clusters for node in (*own[:2], *own.copies)}
    moved = (
        r._replace(source=same.get(r.source, r.source), target=same.get(r.target, r.target))
        for r in sorted(gold.relations, key=lambda r: bool(clusters) and r.reentrant)
        if not (r.source in same and r.target in same)
    )
    relations = [*{r[:3]: r for r in [*moved][::-1]}.values()][::-1] if clusters else gold.relations
    return Graph(relations, same.get(0, 0), len(gold.fillers), gold.position)
