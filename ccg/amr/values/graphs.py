"""The graphs of values, as AMR's guidelines write them."""

from collections.abc import Sequence

from ccg.amr.graph import Edge, Node
from ccg.english.amounts import PERCENT, TEMPERATURE, Amount
from ccg.english.dates import Fields

AGE = "age-01"  # The concept of "30 years old", until it is known whose age that is.
NUMBER = "numerical-quantity"  # The concept of a bare number where the grammar needs a node.
RATE = "rate-entity-91"
Reading = Node | str  # A graph, or a constant as PENMAN writes it.


def node(concept: str, **roles: Reading) -> Node:
    return Node(concept, [Edge(role, target) for role, target in roles.items()])


def listed(concept: str, members: Sequence[Reading]) -> Node:
    """A node whose members are its `op1`, `op2` and so on."""
    return Node(concept, [Edge(f"op{n}", member) for n, member in enumerate(members, start=1)])


def date_entity(fields: Fields) -> Node:
    def target(role: str, value: int | str) -> Reading:
        if role in ("weekday", "season", "dayperiod"):
            return Node(value)
        return str(value) if isinstance(value, int) else f'"{value}"'

    return Node("date-entity", [Edge(role, target(role, value)) for role, value in fields.items()])


def quantity(amount: Amount) -> Reading:
    """A number, an ordinal, a percentage, or a quantity with its unit."""
    text, unit = amount.number.text, amount.unit
    number = f'"{text}"' if "/" in text else text
    if unit is None:
        return node("ordinal-entity", value=number) if amount.number.is_ordinal else number
    if unit == PERCENT:
        return node("percentage-entity", value=number)
    role = "scale" if unit.kind == TEMPERATURE.kind and unit != TEMPERATURE else "unit"
    named = Node(unit.name)
    if unit.country:
        name = listed("name", [f'"{word}"' for word in unit.country.split()])
        named.edges.append(Edge("mod", node("country", name=name)))
    return node(f"{unit.kind}-quantity", quant=number, **{role: named})


def kind_of(reading: Reading) -> str:
    """The concept of a value or of its members, so that a range of prices is a price.

    A number is of the kind "number", and a range of numbers of the kind "count".
    """
    if isinstance(reading, str):
        return "number"
    if reading.concept == RATE:
        return kind_of(reading.edges[0].target)
    if reading.edges[0].role != "op1" or reading.concept in ("date-interval", "before"):
        return reading.concept
    inner = kind_of(reading.edges[-1].target)
    return "count" if inner == "number" else inner
