"""What bound variables leave in a graph: re-entrancies, relative clauses and unsaid subjects.

A logical form may use one entity twice, as `want` uses its subject for itself and for its
infinitive. Evaluating it gives two edges to one node, and `bind` makes a tree of that again, with
a `Reference` on the deeper edge. A relative clause hangs from its noun by `SUCH_THAT` until stage
two has chosen the role of its gap. `turn_relatives` then writes it as AMR does:

>>> import penman
>>> from ccg.amr.graph import from_tree, to_tree
>>> root = from_tree(penman.parse("(b / book :SUCH-THAT (s / say-01 :ARG1 (r / read-01 :ARG1 b)))"))
>>> turn_relatives(root)
>>> penman.format(to_tree(root)[0], indent=None)
'(b / book :ARG1-of (r / read-01 :ARG1-of (s / say-01)))'
"""

from ccg.amr.graph import Edge, Node, Reference, invert, nodes
from ccg.amr.logical_form import ID, IS, NOBODY, REFERENCE, ROLE_PREFIX, SKOLEM, SUCH_THAT, builder
from ccg.semantics.reduction import Value, evaluate
from ccg.terms import AND, Lambda, Literal, Term, Variable, literal, operands


def _merged(node: Node, merged: dict[Node, Node]) -> Node:
    """The node that another `IS`, which takes over its edges."""
    while node.concept is None:
        if node not in merged:
            if (same := next((edge for edge in node.edges if edge.role == IS), None)) is None:
                break
            node.edges.remove(same)
            if type(same.target) is not Node:  # It has no word.
                node.concept, node.start, node.end = "thing", same.token, same.token + 1
                break
            merged[node] = same.target
            same.target.edges += node.edges
        node = merged[node]
    return node


def bind(root: Node) -> Node:
    """Makes a tree of an evaluated logical form, in place, and returns its top.

    Each node stays under its shallowest edge. An edge to `NOBODY` is left out, unless something is
    said of it; then it is "it". A node that a rule made belongs to its parent's word.
    """
    merged: dict[Node, Node] = {}
    order = [_merged(root, merged)]
    seen = {order[0]}
    for node in order:
        if node.concept == NOBODY.name:
            node.concept = "it"
        for edge in node.edges:
            if type(target := edge.target) is not Node:
                continue
            if target.concept is None:
                edge.target = target = _merged(target, merged)
            if target in seen:
                edge.target = Reference(target)
            elif target.concept == NOBODY.name and not target.edges:
                node.edges = [other for other in node.edges if other is not edge]
            else:
                if target.start < 0 and target.concept is not None:
                    target.start, target.end = node.start, node.end
                seen.add(target)
                order.append(target)
    return order[0]


def _path_to_gap(clause: Edge, noun: Node) -> list[tuple[Node, Edge]]:
    """The edges, each with its source, from a clause's top to its nearest reference to the noun."""
    paths: list[tuple[Node, list[tuple[Node, Edge]]]] = [(clause.target, [])]
    for node, path in paths:
        for edge in node.edges:
            if type(edge.target) is Node:
                paths.append((edge.target, [*path, (node, edge)]))
            elif type(edge.target) is Reference and edge.target.node is noun:
                return [*path, (node, edge)]
    return []


def turn_relatives(root: Node) -> None:
    """Hangs each relative clause from its noun by its gap, inverting the roles down to the gap."""
    clauses = [(n, edge) for n in nodes(root) for edge in n.edges if edge.role == SUCH_THAT]
    for noun, clause in reversed(clauses):
        path = _path_to_gap(clause, noun) if type(clause.target) is Node else []
        if not path:
            clause.role = "mod"
            continue
        noun.edges.remove(clause)
        for source, edge in path:
            source.edges.remove(edge)
            above = edge.target if type(edge.target) is Node else noun
            above.edges.append(Edge(invert(edge.role), source, edge.token))


def from_term(form: Term) -> Node:
    """The graph of a logical form. A reference to a placeholder stays unresolved."""
    named: dict[str, Node] = {}
    references: list[tuple[Reference, str]] = []

    def skolem(identifier: str, predicate: Value) -> Node:
        named[identifier] = builder(SKOLEM)(-1, -1)(identifier, predicate)
        return named[identifier]

    def refer(identifier: str) -> Reference:
        references.append((Reference(), identifier))
        return references[-1][0]

    special = {SKOLEM: skolem, REFERENCE: refer}
    root = evaluate(form, lambda constant: special.get(constant) or builder(constant)(-1, -1))
    for reference, identifier in references:
        reference.node = None if identifier == ID.name else named[identifier]
    turn_relatives(root := bind(root))
    return root


def _instantiated(body: Term, variable: Variable, depth: int = 0) -> Term:
    """The body of a lambda, with a variable from outside the lambda in place of its own."""
    if isinstance(body, Variable) and body.distance >= depth:
        return Variable(variable.distance + depth if body.distance == depth else body.distance - 1)
    if isinstance(body, Lambda):
        return Lambda(body.type, _instantiated(body.body, variable, depth + 1))
    if isinstance(body, Literal):
        parts = [_instantiated(part, variable, depth) for part in (body.predicate, *body.arguments)]
        return literal(parts[0], parts[1:])
    return body


def _is_skolem(term: Term) -> bool:
    return isinstance(term, Literal) and term.predicate == SKOLEM


def _identified(term: Term) -> tuple[Variable, Term, Term] | None:
    """For `IS(x, a(id, λy.body))`: `x`, the identifier and the body."""
    match term:
        case Literal(role, (Variable() as own, Literal(_, (name, Lambda(_, body))) as entity)):
            if getattr(role, "name", "") == ROLE_PREFIX + IS and _is_skolem(entity):
                return own, name, body
    return None


def _reduced(term: Term) -> Term:
    if isinstance(term, Lambda):
        return Lambda(term.type, _reduced(term.body))
    if not isinstance(term, Literal):
        return term
    arguments = list(term.arguments)
    if term.predicate == AND:
        arguments = [a for a in arguments if getattr(a, "arguments", ())[1:] != (NOBODY,)]
    while _is_skolem(term) and isinstance(arguments[1], Lambda):  # It takes its other's name.
        found = [_identified(part) for part in operands(arguments[1].body)]
        if not (same := next((own for own in found if own and own[0] == Variable(0)), None)):
            break
        parts = zip(operands(arguments[1].body), found, strict=True)
        body = [_instantiated(same[2], same[0]) if own is same else part for part, own in parts]
        arguments = [arguments[0] if same[1] == ID else same[1], Lambda("e", literal(AND, body))]
    if same := _identified(term):
        return _reduced(_instantiated(same[2], same[0]))
    return literal(term.predicate, map(_reduced, arguments)) if arguments else term


def simplified(form: Term) -> Term:
    """A logical form as a proof shows it.

    An entity that `IS` another is written as one, a role of `NOBODY` is left out, and an entity
    with an identifier is written once, and referred to after that.
    """
    written: set[Term] = set()

    def once(term: Term) -> Term:
        if isinstance(term, Lambda):
            return Lambda(term.type, once(term.body))
        if not isinstance(term, Literal):
            return term
        if _is_skolem(term) and (name := term.arguments[0]) != ID:
            if name in written:
                return Literal(REFERENCE, (name,))
            written.add(name)
        if term.predicate == AND:  # The shortest first, so an entity stands at its highest place.
            return literal(AND, map(once, sorted(term.arguments, key=lambda a: len(str(a)))))
        return literal(term.predicate, map(once, term.arguments))

    return once(_reduced(form))
