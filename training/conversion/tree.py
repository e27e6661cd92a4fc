"""The dependency tree that a language's conventions rewrite and label, read from CoNLL-U."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable, Iterator
from os import PathLike
from typing import NamedTuple

import conllu
from conllu.exceptions import ParseException

from ccg.categories import Atom, Category
from ccg.english.tokenizer import MAX_TOKENS
from ccg.errors import FormatError
from ccg.textio import read_lines

MAX_DEPTH = 60  # Of a dependency tree.


class Unconvertible(Exception):
    """The sentence has no derivation. The message is the cause, the same for all like it."""


class Word(NamedTuple):
    """A row of CoNLL-U. Positions count from 0, and the root's head is -1.

    `enhanced` holds the word's enhanced dependencies, each a relation and a head.
    """

    form: str
    lemma: str
    upos: str
    xpos: str
    features: dict[str, str]
    head: int
    relation: str
    enhanced: tuple[tuple[str, int], ...]


class Role(enum.Enum):
    """How a phrase combines with its parent's."""

    ARGUMENT = enum.auto()
    ADJUNCT = enum.auto()
    CONJUNCT = enum.auto()
    COORDINATOR = enum.auto()  # Of the parent, which is a conjunct.
    INNER = enum.auto()  # What the parent, an empty node, makes by a unary rule.
    DISPLACED = enum.auto()  # Fills the gap in its parent's phrase: a topic, or a shared object.
    REMNANT = enum.auto()  # Part of a later conjunct that has no verb: "and John a record".


# A head takes its dependents in this order, as far as their positions allow.
FIRST, RIGHT, LEFT, LAST = range(4)
_NOTHING = Word("", "", "", "", {}, -1, "", ())


@dataclasses.dataclass(eq=False)
class Node:
    """A word and its phrase. An empty node is a unary rule, or a gap if it has no children.

    Attributes:
      position: The word's index; an empty node lies between words or on its inner phrase's head.
      function: The part that a function word plays, once it heads its phrase.
      category: The phrase's category as an argument, and as the input of a unary rule.
      rank: When the parent takes it, if not `RIGHT` or `LEFT` by its side.
      binds: The category of the gap inside it, if its parent is the word that was moved.
      respelled: Whether `Conventions.lexical` may change the word's category.
    """

    position: float
    word: Word = _NOTHING
    relation: str = ""
    parent: Node | None = dataclasses.field(default=None, repr=False)
    children: list[Node] = dataclasses.field(default_factory=list, repr=False)
    function: str = ""
    category: Category = Atom("NP", "")
    role: Role = Role.ADJUNCT
    rank: int | None = None
    binds: Category | None = None
    respelled: bool = True

    @property
    def is_empty(self) -> bool:
        return self.word is _NOTHING

    @property
    def is_gap(self) -> bool:
        return self.is_empty and not self.children

    @property
    def head(self) -> Node:
        """The parent of any node but the one above the root."""
        assert self.parent is not None
        return self.parent

    @property
    def precedes_head(self) -> bool:
        return self.position < self.head.position

    def find(self, *relations: str) -> list[Node]:
        """The children with these relations, or with subtypes of them, in sentence order."""
        return [
            child
            for child in self.children
            if child.relation in relations or child.relation.partition(":")[0] in relations
        ]

    def walk(self) -> list[Node]:
        """The nodes of the phrase, children before parents."""
        found = [self]
        for node in found:
            found += node.children
        return found[::-1]

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def start(self) -> float:
        return min(node.position for node in self.walk())

    def attach(self, parent: Node, relation: str | None = None) -> None:
        """Moves the phrase under `parent`."""
        if self.parent is not None:
            self.parent.children.remove(self)
        self.parent, self.relation = parent, self.relation if relation is None else relation
        parent.children.append(self)
        parent.children.sort(key=lambda child: child.position)

    def yield_to(
        self, head: Node, relation: str, rises: Callable[[Node], bool] = lambda _: False
    ) -> Node:
        """Puts `head` in this node's place, with this node and the children that rise under it."""
        head.attach(self.head, self.relation)
        for child in [child for child in self.children if rises(child)]:
            child.attach(head)
        self.attach(head, relation)
        return head

    def wrap(self, rises: Callable[[Node], bool] = lambda _: False) -> Node:
        """Puts an empty node, a unary rule, over this one."""
        wrapper = self.yield_to(Node(self.position, role=self.role, rank=self.rank), "inner", rises)
        self.role, self.rank = Role.INNER, None
        return wrapper


class Tree:
    """A sentence's words, and the nodes of all but its punctuation, under the empty node `top`."""

    def __init__(self, words: list[Word]):
        if len(words) > MAX_TOKENS:
            raise Unconvertible(f"more than {MAX_TOKENS} words")
        self.words, self.top = words, Node(-1)
        self.nodes = [Node(at, word, word.relation) for at, word in enumerate(words)]
        for node in self.nodes:
            heads = [node.word.head]
            while 0 <= heads[-1] < len(words) and len(heads) <= MAX_DEPTH:
                heads.append(words[heads[-1]].head)
            if heads[-1] != -1:
                raise Unconvertible(f"not a tree of at most {MAX_DEPTH} levels")
            if node.relation != "punct" or heads[0] == -1:
                kept = (h for h in heads[:-1] if words[h].relation != "punct" or words[h].head < 0)
                node.attach(next((self.nodes[head] for head in kept), self.top))
        if len(self.top.children) != 1:
            raise Unconvertible("not exactly one root")

    @property
    def root(self) -> Node:
        return self.top.children[0]

    def marks_before(self, phrase: Node) -> list[Node]:
        """The punctuation, not in the tree, that lies directly before a phrase."""
        at = end = min(int(node.position) for node in phrase.walk() if not node.is_empty)
        while at and self.nodes[at - 1].parent is None:
            at -= 1
        return self.nodes[at:end]

    def make_projective(self, lifted: Callable[[Node], None]) -> None:
        """Lifts each phrase whose arc crosses another to its grandparent, and reports it."""
        while node := self._crossing():
            node.attach(node.head.head)
            lifted(node)

    def _crossing(self) -> Node | None:
        nodes = self.root.walk()
        inside: dict[Node, set[Node]] = {}
        for node in nodes:
            inside[node] = {node}.union(*(inside[child] for child in node.children))
        solid = [node for node in nodes if not node.is_empty or node.is_gap]
        crossing = []
        for node in nodes[:-1]:
            low, high = sorted((node.position, node.head.position))
            if any(low < n.position < high and n not in inside[node.head] for n in solid):
                crossing.append((high - low, node))
        return min(crossing, key=lambda pair: pair[0])[1] if crossing else None


def read_conllu(path: str | PathLike) -> Iterator[tuple[str, list[Word]]]:
    """Each sentence's id and words. Multiword tokens and empty nodes are left out."""
    name, first = "", 0
    words: list[Word] = []
    for number, line in enumerate(_then_blank(read_lines(path)), 1):
        if not line.strip():
            if words:
                yield name or str(first), words
            name, words = "", []
        elif line.startswith("#"):
            key, _, value = line[1:].partition("=")
            name = value.strip() if key.strip() == "sent_id" else name
        else:
            try:
                word = _parse_row(line, len(words) + 1)
            except (ParseException, ValueError) as error:
                raise FormatError(f"not CoNLL-U: {str(error)[:80]}", path, number) from None
            first = first if words else number
            words += [word] if word else []


def _then_blank(lines: Iterator[str]) -> Iterator[str]:
    yield from lines
    yield ""


def _parse_row(line: str, expected: int) -> Word | None:
    fields = line.split("\t")
    if len(fields) != len(conllu.parser.DEFAULT_FIELDS):
        raise ValueError(f"{len(fields)} tab-separated columns, where 10 are needed")
    # The library also splits at runs of spaces, which a word may hold.
    row = "\t".join(" ".join(field.split()) or "_" for field in fields)
    token = conllu.parser.parse_line(row, conllu.parser.DEFAULT_FIELDS)
    if isinstance(token["id"], tuple):
        return None
    if token["id"] != expected or token["head"] is None:
        raise ValueError(f"expected word {expected}, with a head")
    listed = token["deps"] if isinstance(token["deps"], list) else []
    return Word(
        *(token["form"], token["lemma"].lower(), token["upos"], token["xpos"] or ""),
        *(token["feats"] or {}, token["head"] - 1, token["deprel"]),
        tuple((relation, head - 1) for relation, head in listed if isinstance(head, int)),
    )
