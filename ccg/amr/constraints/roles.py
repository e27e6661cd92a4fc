"""The rules of a well-formed graph, in the form in which stage two obeys them as it decides.

- Only a frame has numbered roles, and only those that PropBank gives it.
- No node has an `ARGn`, `opN`, `:value`, `:unit`, `:mode` or field of a date twice.
- No node is its own argument.
- A constant is never under an inverse role, and `+`, `-` and a mode only under their own roles.

A `Ledger` holds the edges of one graph that are settled, and refuses one that breaks a rule:

>>> sleep, cat, bed = Node("sleep-01"), Node("cat"), Node("bed")
>>> ledger = Ledger(RoleRules({"sleep-01": 0b11}))
>>> ledger.add(sleep, "ARG0", cat), ledger.add(bed, "ARG0-of", sleep)
(True, False)
>>> ledger.add(sleep, "ARG2", bed), ledger.add(sleep, "location", bed)
(False, True)
"""

import copy
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ccg.amr.graph import Edge, Node, Reference, is_inverse
from ccg.amr.logical_form import ANY_ROLE, OPEN_ROLES, REL_OF, SUCH_THAT

_FRAME = re.compile(r".+-\d\d+")
_ANY_ARGUMENT, _GUESSED_ARGUMENTS = (1 << 10) - 1, 0b111
_UNDECIDED = OPEN_ROLES | {REL_OF, ANY_ROLE, SUCH_THAT}
_MODES = ("imperative", "expressive", "interrogative")
# The roles that take each special constant, the usual one first.
_OWN_ROLES = {
    "-": ("polarity", "polite", "wiki"),
    "+": ("polite",),
    **dict.fromkeys(_MODES, ("mode",)),
}
_REIFIED = {"have-polarity-91": "polarity", "be-polite-91": "polite", "have-mode-91": "mode"}
_NOTABLE = {"amr-unknown", "truth-value", "date-entity", *_REIFIED}
_ONCE = frozenset(
    """value unit mode year year2 month day weekday decade century era season quarter dayperiod
    timezone calendar""".split()  # noqa: SIM905
)


class End(NamedTuple):
    """What the rules need to know of one end of an edge.

    Attributes:
      arguments: Bit n is set if it may have `ARGn`.
      name: Its concept or its constant, if that has rules of its own.
    """

    is_node: bool
    arguments: int = 0
    name: str = ""


class _Role(NamedTuple):
    """A role's forward form, its bit among a frame's roles, and whether it is of a list."""

    forward: str
    is_inverse: bool
    bit: int
    is_listed: bool


@functools.lru_cache(maxsize=1 << 12)
def _read(role: str) -> _Role:
    forward = role.removesuffix("-of") if is_inverse(role) else role
    argument = re.fullmatch(r"ARG(\d\d?)", forward)
    is_listed = bool(re.fullmatch(r"(op|snt)\d+", forward))
    return _Role(forward, forward != role, 1 << int(argument[1]) if argument else 0, is_listed)


@functools.lru_cache(maxsize=1 << 16)
def allows(source: End, role: str, target: End) -> bool:
    """Whether an edge may have a role, whatever other edges there are."""
    role, is_inverted, bit, _ = _read(role)
    if is_inverted:
        if not target.is_node:
            return False
        source, target = target, source
    if bit and not source.arguments & bit:
        return False
    if role == "ARG2":
        role = _REIFIED.get(source.name, role)
    if not target.is_node and target.name:
        return role in _OWN_ROLES[target.name]
    if role in ("polarity", "polite", "mode"):
        is_asked = target.name == "amr-unknown" and not is_inverted
        return role == "polarity" and (is_asked or target.name == "truth-value")
    return True


def plain_role(target: Any) -> str:
    """The role that says least about a target, for an edge that can have no other."""
    return _OWN_ROLES[target][0] if type(target) is str and target in _OWN_ROLES else "mod"


class RoleRules:
    """Knows the roles of frames. A frame that it lacks may have any, but `lemma-00` has ARG0-2."""

    def __init__(self, frames: Mapping[str, int]):
        self._frames = frames
        self._node = functools.lru_cache(maxsize=1 << 16)(self._node_end)

    def _node_end(self, concept: str) -> End:
        arguments = 0
        if _FRAME.fullmatch(concept):
            unlisted = _GUESSED_ARGUMENTS if concept.endswith("-00") else _ANY_ARGUMENT
            arguments = self._frames.get(concept, unlisted)
        return End(True, arguments, concept if concept in _NOTABLE else "")

    def end(self, value: Any) -> End:
        """Of a node, a constant or a reference. An unbound reference may name any node."""
        if type(value) is Node:
            return self._node(value.concept)
        if type(value) is str:
            return End(False, 0, value if value in _OWN_ROLES else "")
        is_bound = value is not None and value.node is not None and value.node.concept
        return self._node(value.node.concept) if is_bound else End(True, _ANY_ARGUMENT)


class Ledger:
    """The settled edges of one graph."""

    def __init__(self, rules: RoleRules):
        self._end = rules.end
        self._edges: list[tuple[Any, str, Any]] = []  # Each in its forward direction.
        self._taken: dict[tuple[Any, str], Any] = {}  # The target of each role that cannot repeat.

    def copy(self) -> "Ledger":
        own = copy.copy(self)
        own._edges, own._taken = [*self._edges], {**self._taken}
        return own

    def add(self, source: Node, role: str, target: Any) -> bool:
        """Settles an edge, unless it would break a rule."""
        if not allows(self._end(source), role, self._end(target)):
            return False
        role, is_inverted, bit, is_listed = _read(role)
        if type(target) is Reference:
            target = target.node or target
        if is_inverted:
            source, target = target, source
        is_time = role == "time" and getattr(source, "concept", "") == "date-entity"
        if bit or is_listed or is_time or role in _ONCE:
            # A list's own members are renumbered in the end, so only an inverse role can clash.
            is_free = self._taken.setdefault((source, role), target) == target
            if not is_free and (is_inverted or not is_listed):
                return False
        self._edges.append((source, role, target))
        return True

    def add_given(self, order: Sequence[Node]) -> list[Edge]:
        """Settles the edges of these nodes that have roles, and returns those that it refuses."""
        return [
            edge
            for node in order
            if node.concept != "name"
            for edge in node.edges
            if edge.role not in _UNDECIDED and not self.add(node, edge.role, edge.target)
        ]

    def relabel(self, order: Sequence[Node]) -> None:
        """Gives a plain role to each edge of a finished graph that it refuses.

        A value is written in after the roles are chosen, and may have roles of its own.
        """
        for edge in self.add_given(order):
            edge.role = plain_role(edge.target)

    def may_merge(self, one: Node, other: Node, entity: Callable[[Any], Any]) -> bool:
        """Whether two entities can be one. `entity` gives the entity that a node mentions."""
        pair, values, members = (one, other), dict[str, Any](), dict[tuple, Any]()
        for (source, role), target in self._taken.items():
            if entity(source) in pair and values.setdefault(role, entity(target)) != entity(target):
                return False
        for source, role, target in self._edges:
            if (target := entity(target)) in pair:
                source = entity(source)
                if source in pair and source is not target and role != "mod":  # "John himself".
                    return False
                key = source, "" if _read(role).is_listed else role
                if members.setdefault(key, target) is not target:
                    return False
        return True
