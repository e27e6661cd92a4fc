"""A sentence under construction: its graph, and the words and entities that it has used.

>>> draft = Draft(random.Random(0), {})
>>> boy = Mention(["the", "boy"], Node("boy"), "person")
>>> want = draft.node("want-01", ARG0=boy, ARG1=draft.node("go-02", ARG0=boy.again()))
>>> draft.penman(want)
'(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b))'
"""

import collections
import dataclasses
import random
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from training.amr.generation.vocabulary import Vocabulary, Word

T = TypeVar("T")
_TAKES_AN = re.compile(r"\b([aA]) (?=(?i:[aeio]|u(?!s[eu]|ni[fov]|kr)|honest|hour))")


class DeadEnd(Exception):
    """The choices so far admit no good sentence, so the generator starts another."""


@dataclasses.dataclass(eq=False)
class Node:
    """A node of the graph."""

    concept: str


@dataclasses.dataclass
class Mention:
    """A noun phrase.

    Attributes:
      kind: Its class in the vocabulary.
      pronoun: The pronoun that agrees with it. This is empty for one person of unknown gender.
      repeated: Whether its node was mentioned before, so that an edge to it is a re-entrancy.
      heavy: Whether it ends in a clause or a phrase, after which an adjunct would be ambiguous.
    """

    words: list[str]
    node: Node
    kind: str
    pronoun: str = ""
    repeated: bool = False
    heavy: bool = False

    def again(self, *words: str) -> "Mention":
        """Another mention of the same entity."""
        return dataclasses.replace(self, words=[*words], repeated=True, heavy=False)

    @property
    def plural(self) -> bool:
        return self.pronoun in ("we", "you", "they")


Target = Node | Mention | str | None  # A string is a constant, and None adds no edge.


class Edge(NamedTuple):
    source: Node
    role: str
    target: Node | str
    reentrant: bool


class Draft:
    """The state of one sentence, which is generated from left to right.

    Attributes:
      mentions: The entities so far, to which a pronoun may refer.
      gaps: The entities whose relative clause or question is still open.
      pronouns: The chance that a noun phrase is a pronoun.
      relatives: The chance that a noun phrase has a relative clause.
      tense: The tense of the main clause: `past`, `present` or `future`.
      spoken: Whether to write the sentence as from speech, with no capital and no final mark.
    """

    def __init__(self, rng: random.Random, vocabulary: Vocabulary):
        self.rng, self.vocabulary = rng, vocabulary
        self.edges: list[Edge] = []
        self.used: set[str] = set()
        self.mentions: list[Mention] = []
        self.gaps: list[Mention] = []
        self.pronouns, self.relatives, self.spoken = 0.2, 0.02, False
        self.tense = self.weighted({"past": 7, "present": 2, "future": 1})

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise DeadEnd
        return self.rng.choice(options)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.rng.choices([*weights], [*weights.values()])[0]

    def word(self, parts: str, subjects: Collection[str] = (), object_: str = "") -> Word:
        """An unused word of one of these parts of speech that suits a subject and an object."""
        word = self.pick(
            [
                word
                for part in parts.split()
                for word in self.vocabulary[part]
                if (not subjects or any(kind in subjects for kind in word.subjects))
                and (not object_ or object_ in word.objects)
                and word.lemma not in self.used
                and word.concept not in self.used
            ]
        )
        self.used |= {word.lemma, word.concept}
        return word

    def node(self, concept: str, **roles: Target) -> Node:
        """A new node with these edges."""
        return self.link(Node(concept), **roles)

    def link(self, source: Node, **roles: Target) -> Node:
        """Adds edges to a node, and returns it."""
        for role, target in roles.items():
            if isinstance(target, Mention):
                self.edges.append(Edge(source, role, target.node, target.repeated))
            elif target is not None:
                self.edges.append(Edge(source, role, target, False))
        return source

    def predicate(self, word: Word, *arguments: Target) -> Node:
        """The node of a verb or an adjective, with its arguments in the entry's order."""
        roles = {word.role(slot): argument for slot, argument in enumerate(arguments)}
        return self.node(word.concept, polarity="-" if word.negated else None, **roles)

    def join(self, concept: str, parts: Sequence[Target]) -> Node:
        """A node such as `and` or `name`, whose parts are `:op1`, `:op2` and so on."""
        return self.node(concept, **{f"op{n}": part for n, part in enumerate(parts, 1)})

    def penman(self, top: Node) -> str:
        """The graph, with each node written at its first mention."""
        written = self._spanning_tree()
        variables: dict[Node, str] = {}
        counts = collections.Counter[str]()

        def variable(node: Node) -> str:
            if node not in variables:
                counts[letter := node.concept[0]] += 1
                variables[node] = letter + (str(counts[letter]) if counts[letter] > 1 else "")
            return variables[node]

        def write(node: Node, arrived_by: int) -> str:
            head, branches = f"{variable(node)} / {node.concept}", []
            for number, (source, role, target, _) in enumerate(self.edges):
                if number == arrived_by:
                    continue
                if source is node and isinstance(target, str):
                    branches.append((role, target))
                elif source is node and isinstance(target, Node):
                    text = write(target, number) if number in written else variable(target)
                    branches.append((role, text))
                elif target is node and number in written:
                    inverse = {"domain": "mod", "mod": "domain"}.get(role, f"{role}-of")
                    branches.append((inverse, write(source, number)))
            branches.sort(key=lambda b: b[0] if re.fullmatch(r"ARG\d|name", b[0]) else "other")
            return "(" + " :".join([head, *map(" ".join, branches)]) + ")"

        return write(top, -1)

    def _spanning_tree(self) -> set[int]:
        """The edges along which nodes are written. A re-entrancy is used only as a last resort."""
        leader: dict[Node, Node] = {}

        def find(node: Node) -> Node:
            return find(leader[node]) if node in leader else node

        tree = set()
        for number, edge in sorted(enumerate(self.edges), key=lambda pair: pair[1].reentrant):
            if isinstance(edge.target, Node) and find(edge.source) is not find(edge.target):
                leader[find(edge.target)] = find(edge.source)
                tree.add(number)
        return tree


def spell(words: Sequence[str]) -> str:
    """Words and punctuation as running text.

    >>> spell(["Ann", "'s", "dog", "ate", "a", "egg", ",", "."])
    "Ann's dog ate an egg."
    """
    text = re.sub(r" (?=[,.?!]|'s\b)", "", " ".join(filter(None, words)))
    return _TAKES_AN.sub(r"\1n ", re.sub(r",+(?=[,.?!]|$)", "", text))
