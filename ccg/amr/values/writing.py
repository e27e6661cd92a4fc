"""Puts the graphs of a sentence's values in the places of their stand-ins."""

from ccg.amr.graph import Edge, Node, Reference, nodes
from ccg.amr.values.graphs import AGE, NUMBER
from ccg.amr.values.stand_ins import Abridged, phrases_of
from ccg.english.morphology import PRONOUN_CONCEPTS
from ccg.result import Sentence
from ccg.terms import PREDICATE, Constant


def value_at(one: Node, sentence: Sentence | None) -> Node | None:
    """The graph that a node stands for, if it is a stand-in."""
    phrase = phrases_of(sentence).get(one.start)
    reading = phrase and phrase.readings.get(Constant(one.concept, PREDICATE))
    return reading if isinstance(reading, Node) else None


def _copy(graph: Node, start: int) -> Node:
    copied = Node(graph.concept)
    copied.start, copied.end = start, start + 1
    for edge in graph.edges:
        target = _copy(edge.target, start) if type(edge.target) is Node else edge.target
        copied.edges.append(Edge(edge.role, target, start))
    return copied


def _write_value(one: Node, graph: Node) -> None:
    """Makes a stand-in its value. What other words said of it stays, but never as part of it."""
    value = _copy(graph, one.start)
    roles = {edge.role for edge in value.edges} | {"quant", "unit", "value"}
    for edge in one.edges:
        if edge.role in roles or edge.role.startswith("op"):
            edge.role = "mod"
        elif value.concept == AGE and edge.role in ("domain", "ARG0"):
            edge.role = "ARG1"
    one.concept, one.edges = value.concept, value.edges + one.edges


def _take_place(old: Node, new: Node, edges: list[Edge], heirs: dict[Node, Node]) -> None:
    """Moves a node up into its parent's place, with more edges."""
    old.concept, old.start, old.end, old.edges = new.concept, new.start, new.end, new.edges + edges
    heirs[new] = old


def _unwrap(wrapper: Node, value: Node, heirs: dict[Node, Node]) -> None:
    """Puts a value in the place of a quantity that another word has written around it."""
    others = [e for e in wrapper.edges if e.target is not value and type(e.target) is not str]
    others = [e for e in others if getattr(e.target, "start", -1) != wrapper.start]
    for edge in others:
        edge.role = "mod" if edge.role in ("quant", "unit") else edge.role
    _take_place(wrapper, value, others, heirs)


def _write_age(age: Node, above: Edge | None, heirs: dict[Node, Node]) -> None:
    """Writes "is 30 years old" as `:age`, unless more is said of it than whose age it is."""
    value, *others = age.edges
    if len(others) == 1 and others[0].role == "ARG1" and type(others[0].target) is Node:
        _take_place(age, others[0].target, [Edge("age", value.target)], heirs)
    elif above and not others and not above.role.startswith(("op", "snt")):
        above.role = "age"
        _take_place(age, value.target, [], heirs)


def _whole_of(part: Node, sentence: Sentence) -> Node | None:
    """The cake of "half of the cake", if the model has made it depend on its amount."""
    later = [e.target for e in part.edges if type(e.target) is Node and e.target.start > part.end]
    is_portion = later and sentence.tokens[part.end].lower() == "of"
    return min(later, key=lambda one: one.start) if is_portion else None


def _write_sizes(order: list[Node], sentence: Sentence) -> None:
    """In "a population of 12,000" the number is a size, and neither an agent nor a patient."""
    for one in order:
        if sentence.tokens[one.end : one.end + 1] == ("of",):
            for edge in one.edges:
                is_number = type(edge.target) is str and edge.target[-1].isdigit()
                if is_number and edge.role in ("ARG0", "ARG1", "poss"):
                    edge.role = "quant"


def _move_to_pronoun(edge: Edge, verb: Node) -> None:
    """Gives the amount of "a third of them left" to its pronoun, which takes no modifier."""
    start = edge.target.start
    for other in verb.edges if edge.role == "quant" and verb.start > start + 2 else ():
        if (
            getattr(other.target, "concept", "") in PRONOUN_CONCEPTS
            and other.target.start == start + 2
        ):
            verb.edges.remove(edge)
            other.target.edges.append(edge)
            return


def _mend_references(order: list[Node], heirs: dict[Node, Node]) -> None:
    for one in order:
        for edge in [edge for edge in one.edges if type(edge.target) is Reference]:
            while edge.target.node in heirs:
                edge.target.node = heirs[edge.target.node]
            if edge.target.node is one or edge.target.node not in order:
                one.edges.remove(edge)


def _write_numbers(order: list[Node]) -> None:
    """Writes a number that the grammar made a node as a constant, if nothing is said of it."""
    edges = [edge for one in order for edge in one.edges]
    referents = {getattr(edge.target, "node", None) for edge in edges}
    for edge in edges:
        one = edge.target
        is_bare = type(one) is Node and one.concept == NUMBER and len(one.edges) == 1
        if is_bare and one not in referents and not edge.role.endswith("-of"):
            edge.role = edge.role if edge.role.startswith(("op", "ARG")) else "quant"
            edge.target = one.edges[0].target


def _write_phrases(root: Node, sentence: Abridged) -> None:
    order = nodes(root)
    above = {e.target: (e, one) for one in order for e in one.edges if type(e.target) is Node}
    graphs = {one: value_at(one, sentence) for one in order}
    heirs: dict[Node, Node] = {}
    for one in order[::-1]:
        if not (graph := graphs[one]):
            continue
        edge, parent = above.get(one, (None, None))
        role = sentence.phrases[one.start].role
        _write_value(one, graph)
        if one.concept == AGE:
            _write_age(one, edge if role == "age" else None, heirs)
        elif role == "quant" and (whole := _whole_of(one, sentence)):
            amount = _copy(graph, one.start)
            others = [e for e in one.edges[len(graph.edges) :] if e.target is not whole]
            _take_place(one, whole, [Edge("quant", amount), *others], heirs)
        elif not edge or not parent:
            continue
        elif parent.concept.endswith("-quantity") and not graphs[parent]:
            _unwrap(parent, one, heirs)
        elif role and not edge.role.startswith(("op", "ARG", "snt")):
            edge.role = role if role == "mod" or parent.start > one.start else edge.role
            _move_to_pronoun(edge, parent)
    _mend_references(order := nodes(root), heirs)
    for one in order:
        if one.start >= 0:
            one.start, one.end = sentence.starts[one.start], sentence.starts[one.end]


def write_values(root: Node, sentence: Sentence | None) -> None:
    """Completes a resolved graph in place. Its spans then count the whole sentence's tokens."""
    if isinstance(sentence, Abridged):
        _write_phrases(root, sentence)
    order = nodes(root)
    if any(one.concept == NUMBER for one in order):
        _write_numbers(order)
    if sentence is not None and "of" in sentence.tokens:
        _write_sizes(order, getattr(sentence, "whole", sentence))
