r"""The CCG for AMR: its atoms, its coordination, and the graph that a derivation builds.

`N` and `S` are predicates of type `<e,t>`: a node that still takes modifiers. `NP` is an entity,
`PP` one that a preposition marks, `I` a number and `A` a finished graph.

Validity is settled in the lexicon: `describe` refuses a template that would give some node no
concept or two. The rules keep that property, so no derivation has to be checked.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccg.amr.binding import bind, simplified
from ccg.amr.graph import Edge, Node, identity, nodes
from ccg.amr.logical_form import IS, NOBODY, builder, entity_value, predicate_value
from ccg.categories import BACKWARD, Atom, Category, Conjunct, Functor, is_modifier, parse_category
from ccg.errors import FormatError
from ccg.lexicon import SLOT, Entry, Template
from ccg.semantics.combination import COORDINATOR, SILENT, Sign
from ccg.semantics.grammar import Action, Grammar, Tree, UnaryRule, replay, stack_at
from ccg.semantics.reduction import Value, compile_term, curry, evaluate, read_back
from ccg.terms import PREDICATE, Arrow, Constant, Term

N, NP, S, NUMBER, ROOT = (Atom(name, "") for name in ("N", "NP", "S", "I", "A"))


def arguments(category: Category) -> tuple[list[Functor], Category]:
    """The category's layers from the outermost, and the result under them all."""
    layers = []
    while isinstance(category, Functor):
        layers.append(category)
        category = category.result
    return layers, category


def as_target(value: Value, category: Category) -> Value:
    """A meaning as the value of a role: a predicate is closed into a Skolem term."""
    return Node(value) if AmrGrammar.atom_types[category.name] == PREDICATE else value  # type: ignore[union-attr]


_GIVEN = "given"  # The role of what a template passes to an argument that is itself a function.


class Hole(NamedTuple):
    """The node that stands for a missing argument, and the side that it is sought on."""

    slash: str
    node: Node


def _modify_phrase(modifier: Value, phrase: Value) -> Value:
    """A modifier of predicates at a noun phrase: it modifies being that entity."""
    return entity_value(Node(modifier(predicate_value(Node(None, [Edge(IS, phrase)]), {}))), {})


class AmrGrammar(Grammar):
    root = ROOT
    phrase_modifier = read_back(
        curry(2, _modify_phrase), Arrow(Arrow(PREDICATE, PREDICATE), Arrow("e", "e"))
    )
    atom_types = {
        "N": PREDICATE,
        "S": PREDICATE,
        "P": PREDICATE,
        "C": PREDICATE,
        "NP": "e",
        "PP": "e",
        "A": "e",
        "I": "i",
    }

    def __init__(self, unary_rules: Sequence[UnaryRule] = ()):
        super().__init__([*BASIC_RULES, *unary_rules])

    def passes(self, template: Template) -> int:
        return describe(template).passes

    def shown(self, form: Term) -> Term:
        return simplified(form)

    def commutes(self, sign: Sign) -> bool:
        return True  # A modifier adds edges to a node, and a node's edges have no order.

    def coordinates(self, category: Atom) -> bool:
        return category.name in ("N", "NP", "S")

    def coordination(self, sign: Sign, count: int) -> Term:
        return _coordination(sign.category, count)

    def graphs(self, actions: Sequence[Action], signs: Sequence[Sign]) -> list[Tree]:
        """The stack that the actions leave, with values that build graphs."""
        steps = replay(actions)
        values = self.meanings(steps, signs, _build_entry, _build_form)
        if signs[-1].category is ROOT and type(values[-1]) is Node:
            values[-1] = bind(values[-1])
        return [
            Tree(values[at], signs[at].category, steps[at].start, steps[at].end)
            for at in stack_at(steps, len(steps) - 1)
        ]

    def open_fragment(self, tree: Tree) -> tuple[Node, list[Hole]] | None:
        """The graph of any tree, with a node without a concept for each argument that it lacks."""
        value, category = tree.value, tree.category
        if category in SILENT or category is NUMBER:
            return None
        if isinstance(category, Conjunct):  # It lacks its first conjunct.
            root, _ = _saturate(self.close(value, Sign(category), _build_form), category.category)
            for number, edge in enumerate((e for e in root.edges if e.role[:2] == "op"), start=2):
                edge.role = f"op{number}"
            root.edges.insert(0, Edge("op1", Node()))
            return root, [Hole(BACKWARD, root.edges[0].target)]
        if getattr(value, "concept", "") == NOBODY.name and not value.edges:
            return None
        root, holes = _saturate(value, category)
        return (root, holes) if isinstance(root, Node) else None


def _rule(source: str, target: str, *, closes: bool) -> UnaryRule:
    close = (lambda f: entity_value(Node(f), {})) if closes else lambda x: x
    form = read_back(close, Arrow(PREDICATE if closes else "e", "e"))
    return UnaryRule(parse_category(source), parse_category(target), form)


BASIC_RULES = (
    _rule("N[x]", "NP[x]", closes=True),
    _rule("S", "A", closes=True),
    _rule("N", "A", closes=True),
    _rule("NP", "A", closes=False),
)
_TYPES = AmrGrammar()


@functools.lru_cache(maxsize=512)
def _coordination(category: Category, count: int) -> Term:
    """Conjuncts become op1, op2, ... and share their arguments; modifiers just stack."""
    layers, result = arguments(category)

    def stacked(_: Value, *parts: Value) -> Value:
        return lambda value: functools.reduce(lambda inner, part: part(inner), parts, value)

    def listed(coordinator: Value, *parts: Value) -> Value:
        def body(*shared: Value) -> Value:
            values = [functools.reduce(lambda f, x: f(x), shared, part) for part in parts]
            edges = [Edge(f"op{n}", as_target(v, result)) for n, v in enumerate(values, start=1)]
            is_open = _TYPES.semantic_type(result) == PREDICATE
            return (predicate_value if is_open else entity_value)(Node(coordinator, edges), {})

        return curry(len(layers), body)

    whole = part_type = _TYPES.semantic_type(category)
    for _ in range(count):
        whole = Arrow(part_type, whole)
    meaning = curry(count + 1, stacked if is_modifier(category) else listed)
    return read_back(meaning, Arrow(_TYPES.semantic_type(COORDINATOR), whole))


@functools.lru_cache(maxsize=1 << 15)
def _builders(form: Term, filler: Term | None) -> tuple:
    build, constants = compile_term(form)

    def fill(start: int, end: int) -> Value:
        assert filler is not None
        return evaluate(filler, lambda constant: builder(constant)(start, end))

    def choose(constant: Constant) -> Value:
        if constant.name != SLOT or filler is None:
            return builder(constant)
        return builder(filler) if isinstance(filler, Constant) else fill

    return build, [choose(constant) for constant in constants]


def _build_entry(entry: Entry, start: int) -> Value:
    build, makers = _builders(entry.template.form, entry.lexeme.filler)
    end = start + len(entry.lexeme.tokens)
    return build(*[make(start, end) for make in makers])


@functools.lru_cache(maxsize=1024)
def _build_form(form: Term) -> Value:
    return evaluate(form, lambda constant: builder(constant)(-1, -1))


def _saturate(
    value: Value, category: Category, probe: Callable[[int], str | None] = lambda _: None
) -> tuple[Value, list[Hole]]:
    """Feeds a function stand-ins for its arguments; the nth has the concept `probe(n)`."""
    holes: dict[int, Hole] = {}

    def stand_in(number: int, layer: Functor) -> Value:
        inner_layers, result = arguments(layer.argument)

        def body(*inner: Value) -> Value:
            def mark(node: Node) -> Node:
                node.concept = probe(number) or node.concept
                if probe(number):
                    node.edges += [Edge(f"{_GIVEN}{n}", given) for n, given in enumerate(inner)]
                holes[number] = Hole(layer.slash, node)
                return node

            if is_modifier(layer.argument):
                return inner[0]
            return mark if _TYPES.semantic_type(result) == PREDICATE else mark(Node())

        return curry(len(inner_layers), body)

    layers, result = arguments(category)
    for number, layer in enumerate(layers):
        value = value(stand_in(number, layer))
    if _TYPES.semantic_type(result) == PREDICATE:
        value(root := Node())
        value = root
    value = bind(value) if isinstance(value, Node) else value
    return value, [holes[number] for number in sorted(holes)]


class Description(NamedTuple):
    """What a template does.

    Attributes:
      passes: As in `Sign`.
      arguments: For each argument from the outermost, its slash, category and role.
      references: The roles whose values are references, and what it passes to its arguments.
      rest: Everything else that it says, as `concept` or `role=value`.
      shape: Equal for templates that build the same graph from their arguments.
    """

    passes: int
    arguments: tuple[str, ...]
    references: tuple[str, ...]
    rest: tuple[str, ...]
    shape: int = 0


@functools.cache
def describe(template: Template) -> Description:
    """Builds a template's graph around stand-ins. Raises `FormatError` if it is not a valid AMR."""
    if template.form is None:
        return Description(0, (), (), ())
    written: list[Node] = []

    def watch(constant: Constant) -> Value:
        value = builder(constant)(-1, -1)
        if constant.type != PREDICATE:
            return value

        def write(node: Node) -> None:
            written.append(node)
            value(node)

        return write

    def probe(number: int) -> str:
        return f" {number}"  # No concept starts with a space.

    layers, _ = arguments(template.category)
    try:
        root, _ = _saturate(evaluate(template.form, watch), template.category, probe)
    except AttributeError:
        raise FormatError("a role or a concept is given to something that is not a node") from None
    if not isinstance(root, Node):
        if template.category.arity == 0 and template.category is not NUMBER:
            raise FormatError("a phrase must stand for a node")
        return Description((1 << len(layers)) - 1, (), (), ())
    if root.concept == "it" and not written:  # A dummy subject.
        return Description(0, (), (), ())
    roles, references, rest = {root.concept: "head"}, [], []
    for node in nodes(root):
        is_argument = (node.concept or "").startswith(" ")
        if written.count(node) + is_argument != 1:
            raise FormatError("every node needs exactly one concept")
        if not is_argument:
            rest.append(node.concept if node is root else f"below {node.concept}")
        for edge in node.edges:
            target = getattr(edge.target, "node", edge.target)
            if target is None:
                references.append(edge.role)
            elif edge.role.startswith(_GIVEN):
                references.append(f"{edge.role}={getattr(target, 'concept', target).strip()}")
            elif isinstance(target, Node) and (target.concept or "").startswith(" "):
                roles[target.concept] = edge.role
            else:
                rest.append(f"{edge.role}={getattr(edge.target, 'concept', edge.target)}")
    head = next((n for n in range(len(layers)) if root.concept == probe(n)), None)
    passes = 0 if head is None else 1 << head if template.slot_type else (2 << head) - 1
    described = [f"{a.slash}{a.argument} {roles.get(probe(n))}" for n, a in enumerate(layers)]
    return Description(passes, tuple(described), tuple(references), tuple(rest), identity(root))
