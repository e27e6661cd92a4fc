"""Names as fillers: made from tokens, taken apart, and spelled as the text spells them.

>>> filler = name_filler("person", ("de", "gaulle"))
>>> name_parts(respelled(filler, ["De", "Gaulle"])), name_parts(respelled(filler, ["Charles"]))
(('De', 'Gaulle'), ('de', 'gaulle'))
"""

import functools
import itertools
from collections.abc import Sequence

from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import builder, head_of, predicate
from ccg.evaluation import evaluate
from ccg.terms import Lambda, Term


@functools.lru_cache(maxsize=1 << 14)
def name_filler(entity_type: str, parts: tuple[str, ...]) -> Term:
    name = Node("name", [Edge(f"op{n}", f'"{part}"') for n, part in enumerate(parts, start=1)])
    return predicate(Node(entity_type, [Edge("name", name)]))


@functools.lru_cache(maxsize=1 << 16)
def name_parts(filler: Term | None) -> tuple[str, ...]:
    """The words of a named entity's name; none for any other filler."""
    if not isinstance(filler, Lambda):
        return ()
    evaluate(filler, lambda constant: builder(constant)(-1, -1))(node := Node())
    name = next((e.target for e in node.edges if e.role == "name"), None)
    return tuple(edge.target.strip('"') for edge in name.edges) if isinstance(name, Node) else ()


def respelled(filler: Term, tokens: Sequence[str]) -> Term:
    """A name with the capitals of the tokens, if they spell it; otherwise the filler as it is."""
    parts, text = name_parts(filler), "".join(tokens)
    own = "".join(parts)
    if not parts or own == text or len(own) != len(text) or own.lower() != text.lower():
        return filler
    ends = [0, *itertools.accumulate(map(len, parts))]
    return name_filler(head_of(filler), tuple(text[a:b] for a, b in itertools.pairwise(ends)))


def folded(filler: Term | None) -> Term | None:
    """The same filler for names that differ only in capitals."""
    parts = name_parts(filler)
    return name_filler(head_of(filler), tuple(map(str.lower, parts))) if parts else filler
