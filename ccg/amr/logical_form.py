"""AMR graphs as lambda terms with Skolem terms, and back (Artzi et al., 2015).

>>> import penman
>>> from ccg.amr.binding import from_term
>>> from ccg.amr.graph import from_tree, to_tree
>>> form = to_term(from_tree(penman.parse("(l / love-01 :ARG0 (i / i) :time i)")))
>>> print(underspecify(form))  # doctest: +NORMALIZE_WHITESPACE
(a:<id,<<e,t>,e>> na:id (lambda $0:e (and:<t*,t> (love-01:<e,t> $0)
  (c_ARG0:<e,<e,t>> $0 (a:<id,<<e,t>,e>> na:id (lambda $1:e (i:<e,t> $1))))
  (c_REL:<e,<e,t>> $0 (ref:<id,e> na:id)))))
>>> penman.format(to_tree(from_term(form))[0], indent=None)
'(l / love-01 :ARG0 (i / i) :time i)'
"""

import functools
import re
from collections.abc import Callable, Mapping

from ccg.amr.graph import Edge, Node, Reference, is_inverse, nodes
from ccg.errors import FormatError
from ccg.semantics.reduction import Symbol, Value, read_back, symbol
from ccg.terms import (
    AND,
    PREDICATE,
    Arrow,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    map_constants,
    operands,
)

SKOLEM = Constant("a", Arrow("id", Arrow(PREDICATE, "e")))
REFERENCE = Constant("ref", Arrow("id", "e"))
ID = Constant("na", "id")  # The placeholder for an identifier.
REL, REL_OF = "REL", "REL-of"  # The placeholders for a role.
# The same for the subject, the object and the second object of a verb.
SUBJECT, OBJECT, SECOND_OBJECT = "SUBJ", "OBJ", "OBJ2"
OPEN_ROLES = frozenset({REL, SUBJECT, OBJECT, SECOND_OBJECT})
ANY_ROLE = "ROLE"  # For any role at all, on an edge that joins two fragments.
NAMED = "ENTITY"  # The placeholder for the type of a named entity.
# Two roles that no finished graph has; see `ccg.amr.binding`. By `IS`, a node with no concept is
# the same entity as another. `SUCH_THAT` joins a noun to a clause that has the noun in its gap.
IS, SUCH_THAT = "IS", "SUCH-THAT"
NOBODY = Constant("NOBODY", "e")  # A subject that stands for nothing, as in "it rains".
ROLE_PREFIX = "c_"
NAME_PARTS = "ops"  # The one role of a name, whose text joins op1, op2, ... with `++`.

_KEPT = re.compile(r"ARG[01]|ops?\d*|snt\d+|year|month|day|name|IS|SUCH-THAT")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FRACTION = re.compile(r"-?[\d.]+[/-]")  # Or a label, such as "3-4".
_NAME_PART = re.compile(r'"[^+]+(\+[^+]+)*"')


@functools.cache
def placeholder(role: str) -> str:
    """The role as stage one sees it."""
    return role if _KEPT.fullmatch(role) else REL_OF if is_inverse(role) else REL


def underspecify(form: Term) -> Term:
    """The form with placeholders for its identifiers and for most of its roles."""

    def hide(constant: Constant) -> Constant:
        if _is_role(constant):
            role = placeholder(constant.name.removeprefix(ROLE_PREFIX))
            return Constant(ROLE_PREFIX + role, constant.type)
        return ID if constant.type == "id" else constant

    return map_constants(form, hide)


def _is_role(constant: Constant) -> bool:
    return constant.name.startswith(ROLE_PREFIX) and constant.type in _ROLE_TYPES.values()


_ROLE_TYPES: dict[Type, Type] = {t: Arrow("e", Arrow(t, "t")) for t in ("e", "i", "txt")}


def constant_term(value: str) -> Constant:
    """The constant for a value as PENMAN writes it: a string, a number or a symbol."""
    if value.startswith('"'):
        return Constant(value[1:-1], "txt")
    return Constant(value, "i" if _NUMBER.fullmatch(value) else "e")


def predicate_value(node: Node, identifiers: Mapping[Node | None, Constant]) -> Value:
    """What a node says of its variable, as a symbolic value of type `<e,t>`.

    To build a lexical template, a concept or a target may itself be a symbolic value. Nodes
    without an identifier get the placeholder.
    """
    concept, edges = node.concept, node.edges
    if concept == "name" and edges and _has_plain_parts(node):
        edges = [Edge(NAME_PARTS, '"' + "++".join(edge.target[1:-1] for edge in edges) + '"')]
    if isinstance(concept, str):
        concept = symbol(Constant(concept, PREDICATE))

    def says(edge: Edge, variable: Symbol) -> Symbol:
        value = edge.target
        if isinstance(value, Node):
            value = entity_value(value, identifiers)
        elif isinstance(value, Reference):
            value = symbol(REFERENCE)(symbol(identifiers.get(value.node, ID)))
        elif isinstance(value, str):
            value = symbol(constant_term(value))
        role_type = _ROLE_TYPES.get(value.type, _ROLE_TYPES["e"])
        return symbol(Constant(ROLE_PREFIX + edge.role, role_type))(variable, value)

    return lambda x: symbol(AND)(*[concept(x)] if concept else (), *[says(e, x) for e in edges])


def entity_value(node: Node, identifiers: Mapping[Node | None, Constant]) -> Symbol:
    """The Skolem term of a node, as a symbolic value."""
    return symbol(SKOLEM)(symbol(identifiers.get(node, ID)), predicate_value(node, identifiers))


def predicate(node: Node) -> Term:
    """A small graph as one filler."""
    return read_back(predicate_value(node, {}), PREDICATE)


def head_of(filler: Term | None) -> str:
    """The concept or symbol at the root of a filler; numbers and strings have a class instead."""
    if isinstance(filler, Lambda):
        first = operands(filler.body)[0]
        assert isinstance(first, Literal)
        return head_of(first.predicate)
    if not isinstance(filler, Constant):
        return "<none>"
    return f"<{filler.type}>" if filler.type in ("i", "txt") else filler.name


def _has_plain_parts(name: Node) -> bool:
    return all(
        edge.role == f"op{n}" and isinstance(edge.target, str) and _NAME_PART.fullmatch(edge.target)
        for n, edge in enumerate(name.edges, start=1)
    )


def to_term(root: Node) -> Term:
    """The logical form of a graph."""
    numbered = enumerate(nodes(root), start=1)
    return read_back(
        entity_value(root, {node: Constant(f"!{n}", "id") for n, node in numbered}), "e"
    )


def _skolem(_: object, predicate: Value) -> Node:
    predicate(node := Node())
    return node


@functools.lru_cache(maxsize=1 << 15)
def builder(constant: Constant) -> Callable[[int, int], Value]:
    """The graph-building value of a constant, given the tokens that it comes from.

    An entity is a `Node`, and a predicate writes on the node that it is applied to.
    """
    name = constant.name
    if constant.type == PREDICATE:

        def concept(start: int, end: int) -> Value:
            def write(node: Node) -> None:
                node.concept, node.start, node.end = name, start, end

            return write

        return concept
    if _is_role(constant):
        role = name.removeprefix(ROLE_PREFIX)
        if role == NAME_PARTS and constant.type == _ROLE_TYPES["txt"]:
            return lambda start, _: (
                lambda node, text: node.edges.extend(
                    Edge(f"op{n}", f'"{part}"', start)
                    for n, part in enumerate(text[1:-1].split("++"), start=1)
                )
            )
        return lambda start, _: lambda node, value: node.edges.append(Edge(role, value, start))
    if constant == NOBODY:
        return lambda start, end: _skolem(ID, builder(Constant(name, PREDICATE))(start, end))
    logic = {AND: lambda *_: None, SKOLEM: _skolem, REFERENCE: lambda _: Reference()}
    if constant not in logic and constant.type not in ("e", "i", "txt", "id"):
        raise FormatError(f"{constant} has no place in an AMR")
    # A fraction is a number to the grammar, and a string to PENMAN.
    is_string = constant.type == "txt" or (constant.type == "i" and _FRACTION.match(name))
    fixed = logic.get(constant, f'"{name}"' if is_string else name)
    return lambda *_: fixed
