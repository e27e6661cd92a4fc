"""Lists the nodes that a pronoun, a repeated noun or an unbound reference may stand for.

English rules most nodes out, so the scorers see only those that are left:

- A pronoun agrees with its antecedent. "I" and "we" name a noun only beside quoted speech.
- A reflexive is another argument of its own predicate, and any other pronoun is not (Principles A
  and B of binding theory). In "He said that John left", he is not John (Principle C).
- A repeated noun is a new entity if it is indefinite, or differs in number or in its modifiers.
"""

import functools
from collections.abc import Callable, Sequence

from ccg.amr.constraints import agreement
from ccg.amr.constraints.agreement import BITS, PEOPLE, THIRD_PERSON, Traits
from ccg.amr.conventions import SENTENCES
from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import NAMED, REL_OF, SUCH_THAT
from ccg.english import morphology as english
from ccg.search.cky.loglinear import atom
from models.amr.places import NODE_COLUMNS, Place, Row, far_end

NameType = Callable[[Sequence[str]], str | None]  # The type of a name, where a word list knows it.

_NO_NODE = (0,) * len(NODE_COLUMNS)
_SIZES = [0, 1, 2, 3, 4, 4, 4, 5, 5, 5, 5, 5] + [6] * 500
_SIGNED = _SIZES + [-size for size in _SIZES[:0:-1]]  # A gap's size in classes, by the gap.
_MOST_FAR = 12  # Candidates beyond the nearest: arguments of higher clauses, and people.
_QUOTES = frozenset({'"', "'", ":"})
_NEW = english.word_set("a an another other some no any every each different second")
_ARTICLES = _NEW | english.DETERMINERS


def _is_argument(edge: Edge, node: Node) -> bool:
    """Whether a predicate's own word made the edge, and not a preposition or a relative pronoun."""
    return edge.token == node.start and edge.role not in (REL_OF, SUCH_THAT)


class Antecedents:
    """The candidates in one graph.

    Args:
      places: The graph's nodes.
      tokens: Its sentence.
      nearest: How many of the nearest candidates are kept.
      ahead: How many times further away a later node counts than an earlier one.

    Attributes:
      apart: Pairs of nodes that are different entities, even through a chain of mentions.
    """

    def __init__(
        self,
        places: dict[Node, Place],
        tokens: Sequence[str],
        nearest: int,
        ahead: float,
        name_type: NameType,
    ):
        self._places, self._nearest, self._ahead = places, nearest, ahead
        self._words, self._name_type = [token.lower() for token in tokens], name_type
        self._has_speech = not _QUOTES.isdisjoint(tokens)
        self.apart: list[tuple[Node, Node]] = []

    @functools.cached_property
    def traits(self) -> dict[Node, Traits]:
        """The pronouns that agree with each node."""
        found, words = {}, self._words
        for node, place in self._places.items():
            if place.name:
                known = self._name_type(place.name) if node.concept == NAMED else node.concept
                before = words[node.start - 1] if node.start else ""
                found[node] = agreement.name_traits(place.name, known or "", before)
            else:
                found[node] = agreement.noun_traits(node.concept, words[node.end - 1])
        return found

    def _arguments(self, node: Node) -> list[Node]:
        """The nodes that fill a predicate's own slots."""
        ends = [far_end(edge) for edge in node.edges if _is_argument(edge, node)]
        place = self._places[node]
        if place.edge and place.edge.role == REL_OF:
            ends.append(place.parent)
        return [end for end in ends if end in self._places]

    def _co_arguments(self, node: Node) -> list[Node]:
        place = self._places[node]
        if not (place.parent and place.edge and _is_argument(place.edge, place.parent)):
            return []
        return [other for other in self._arguments(place.parent) if other is not node]

    def _agreeing(self, node: Node, same: list[Node]) -> list[Node]:
        bit, words, traits = BITS[node.concept], self._words, self.traits
        found = [other for other in same if other.start < node.start]
        if bit & THIRD_PERSON:
            return found + [o for o, t in traits.items() if t.pronouns & bit and o not in same]
        for other, (pronouns, kind) in traits.items() if self._has_speech or "," in words else ():
            is_addressed = (
                bit == agreement.HEARER
                and kind not in BITS
                and "," in words[max(other.start - 1, 0) : other.end + 1]
            )
            if (self._has_speech or is_addressed) and agreement.in_speech(pronouns) & bit:
                found.append(other)
        return found

    def _of_pronoun(self, node: Node, same: list[Node]) -> tuple[list[Node], bool]:
        """Its candidates, and whether it must be one of them."""
        word, place = self._words[node.start], self._places[node]
        found = self._agreeing(node, same)
        if agreement.is_reflexive(word):
            for above in place.path[-2::-1]:
                local = [other for other in self._arguments(above) if other in found]
                if local := [other for other in local if other.start < node.start]:
                    return local, True
            return found, False
        ruled_out = []
        is_owner = word in english.POSSESSIVES and word != "her"
        for other in () if is_owner else self._co_arguments(node):
            is_same_speaker = (
                other.concept == node.concept and not BITS[node.concept] & THIRD_PERSON
            )
            if not (is_same_speaker or agreement.is_reflexive(self._words[other.start])):
                ruled_out.append(other)
        if word in ("he", "she", "they") and place.parent and place.parent.start > node.start:
            ruled_out += [
                other
                for other in found
                if other.start > node.start and place.parent in self._places[other].path
            ]
        self.apart += [(node, other) for other in ruled_out]
        found = [other for other in found if other not in ruled_out and other is not place.parent]
        is_speaker = node.concept == "i" and not self._has_speech
        return found, is_speaker

    def _determiner(self, node: Node) -> str:
        """The article before a noun and its adjectives, if it has one."""
        for word in self._words[max(node.start - 3, 0) : node.start][::-1]:
            if word in _ARTICLES:
                return word
            if not english.is_noun_or_adjective(word):
                break
        return ""

    def _of_noun(self, node: Node, same: list[Node]) -> list[Node]:
        found = [other for other in same if other.start < node.start]
        if not found or self._places[node].name:
            return found
        if self._determiner(node) in _NEW:
            return []

        def modifiers(one: Node) -> set[str]:
            children = (edge.target for edge in one.edges if type(edge.target) is Node)
            return {child.concept for child in children if one.start - 3 < child.start <= one.start}

        own, plural = modifiers(node), english.is_plural(self._words[node.end - 1])
        ruled_out = [self._places[node].parent, *self._co_arguments(node)]
        return [
            other
            for other in found
            if other not in ruled_out
            and english.is_plural(self._words[other.end - 1]) == plural
            and (not own or own <= modifiers(other))
        ]

    def _commands(self, other: Node, path: tuple[Node, ...]) -> bool:
        """Whether a node is a child of one of the nodes on a path."""
        return self._places[other].parent in path

    def options(self, query: Edge | Node, node: Node, same: list[Node]) -> list[Node]:
        """What a node, or a reference from it, may be. A node that may be new is its last option.

        `same` has the nodes with its concept or its name.
        """
        start, ahead, must_link = node.start, self._ahead, True
        if query is not node:
            found = [o for o in self._places if o is not node and o.concept != SENTENCES]
        elif node.concept in BITS:
            found, must_link = self._of_pronoun(node, same)
        else:
            found, must_link = self._of_noun(node, same), False
        if not found:
            return found
        found.sort(key=lambda o: start - o.start if o.start <= start else (o.start - start) * ahead)
        if len(found) > self._nearest:
            path = self._places[node].path
            far = [o for o in found[self._nearest :] if o.start < start]
            people = [o for o in far if self.traits[o].kind in PEOPLE]
            higher = [o for o in far if o not in people and self._commands(o, path)]
            found[self._nearest :] = (people + higher)[:_MOST_FAR]
        return found if must_link else [*found, node]

    def rows(self, query: Edge | Node, node: Node, options: list[Node]) -> list[Row]:
        """A row of `LINK_COLUMNS` for each option."""
        start, concept, places = node.start, node.concept, self._places
        name = query.role if isinstance(query, Edge) else concept if concept in BITS else ""
        place, kind, traits = places[node], atom(name), self.traits
        own, ups = (place.role, place.parent_concept, *place.atoms), place.path
        above = (place.parent or node).start
        form = self._words[start] if name in BITS else name or self._determiner(node)
        kinds = [traits[other].kind for other in options if other is not query]
        sure = sum(kind in PEOPLE for kind in kinds)
        rivals = f"{name} {min(len(kinds), 4)} {min(sure, 2)}"
        found = []
        for rank, other in enumerate(options):
            if other is query:
                context = atom(f"{name} {min(sure, 1)} {name in kinds}"), atom(form), atom(rivals)
                found.append(
                    (kind, -1, 0, -1, 2, 0, 0, *own, *_NO_NODE, *context, 0, start, start, above)
                )
                continue
            atoms, parent, role, parent_concept, downs, _, _ = places[other]
            shared = min(len(ups), len(downs))
            while ups[shared - 1] is not downs[shared - 1]:
                shared -= 1
            up, down = len(ups) - shared, len(downs) - shared
            is_subject = parent is not None and other.start < parent.start
            found.append(
                (
                    kind,
                    4 * (up if up < 4 else 4) + (down if down < 3 else 3),
                    _SIGNED[other.start - start],
                    rank if rank < 4 else 4,
                    other.concept == concept,
                    role,
                    parent_concept,
                    *own,
                    *atoms,
                    atom(f"{name} {kinds[rank]}"),
                    atom(f"{form} {min(down, 2)} {is_subject} {other.start < start}"),
                    atom(f"{rivals} {kinds[rank] in PEOPLE}"),
                    0,
                    start,
                    other.start,
                    above,
                )
            )
        return found
