"""The recursive embedding ψ of logical forms (Misra and Artzi, 2016, Figure 3).

With `g(u, v) = tanh(W [u; v] + b)`: a constant is `g(name, type)`, a variable is its type's vector,
a lambda term is `g(ψ(variable), ψ(body))`, and a literal is `g(ψ(predicate), arguments)`, whose
arguments are folded from the right with `g`.

So an embedding is a binary tree of `g` over table rows. `MeaningGraph` interns those trees, and
each distinct node is computed once however many stacks and sentences hold it. Trees have no fixed
shape, so the forward and backward passes are Numba loops on the host.

In `fox(x)`, the constant is one node and the literal another. Building it twice adds nothing:

>>> from ccg.terms import parse_term
>>> graph, fox = MeaningGraph(Grammar([]), ["fox", ":e", ":<e,t>"]), parse_term("fox:<e,t>")
>>> nodes = [graph.node(evaluate(fox)(Symbol(0, "e")), "t") for _ in range(2)]
>>> nodes[0] == nodes[1], len(graph.children)
(True, 2)

Axes: V table rows, N nodes (the first V are the rows), D the embedding's size.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from ccg.categories import Category
from ccg.lexicon import SLOT, Entry
from ccg.semantics.combination import SILENT, Sign
from ccg.semantics.grammar import Grammar
from ccg.semantics.reduction import Symbol, Value, evaluate
from ccg.terms import AND, PREDICATE, Arrow, Constant, Type, applied, expected

UNSEEN, NO_MEANING, FIRST_NAME = 0, 1, 2  # Table rows. The first is always zero.


class Weights(NamedTuple):
    table: Any  # [V, D]
    matrix: Any  # [2 * D, D]
    bias: Any  # [D]


class Meaning(NamedTuple):
    """A tree's value, for further rules, and the node of its embedding."""

    value: Value
    node: int
    category: Category = SILENT[0]


class MeaningGraph:
    """Builds the meanings of trees, as nodes over the table rows of some `names`.

    ψ tells variables apart only by type. A finished entity can therefore be replaced by its node,
    and a finished predicate by its conjuncts' nodes, so a rule's cost does not grow with its trees.
    """

    def __init__(self, grammar: Grammar, names: Sequence[str]):
        self.grammar, self.rows = grammar, FIRST_NAME + len(names)
        self._names = {name: row for row, name in enumerate(names, start=FIRST_NAME)}
        self.children: list[tuple[int, int]] = []  # Of the nodes from `rows` on.
        self._nodes: dict[tuple[int, int], int] = {}
        self._keys = list(range(self.rows))  # Hashes that do not depend on the order of creation.
        self.meanings = [Meaning(None, NO_MEANING)]
        self._made: dict[object, int] = {}
        self._evaluate = functools.cache(evaluate)
        self._constant = functools.cache(self._constant_node)
        self._type = functools.cache(lambda of_type: self._names.get(f":{of_type}", UNSEEN))
        self._type_of = functools.cache(grammar.semantic_type)

    def shift(self, entry: Entry) -> int:
        """The index in `meanings` of an entry's meaning."""
        form, filler = entry.template.form, entry.lexeme.filler
        if form is not None and (form, filler) not in self._made:
            value = evaluate(form, lambda c: self._evaluate(filler if c.name == SLOT else c))
            self._made[form, filler] = self._add(value, entry.template.category)
        return self._made.get((form, filler), 0)

    def reduce(self, rule: int, sign: Sign, left: int, right: int) -> int:
        """The index of the meaning that a rule makes of two; a unary rule ignores `left`."""
        if (found := self._made.get((rule, left, right))) is None:
            children = self.meanings[left].value, self.meanings[right].value
            categories = self.meanings[left].category, self.meanings[right].category
            value = self.grammar.apply(rule, sign, *children, *categories, self._evaluate)
            found = left if value is children[0] else right if value is children[1] else None
            if found is None:
                found = self._add(value, sign.category, sign)
            self._made[rule, left, right] = found
        return found

    def _add(self, value: Value, category: Category, sign: Sign | None = None) -> int:
        if category in SILENT:
            return 0
        of_type = self._type_of(category)
        if isinstance(value, tuple):
            assert sign is not None
            node = self.node(self.grammar.close(value, sign, self._evaluate), of_type)
        elif of_type == PREDICATE:
            conjuncts = self._conjuncts(value(Symbol(0, "e")))
            value = lambda _: conjuncts  # noqa: E731
            node = self.node(value, of_type)
        else:
            node = self.node(value, of_type)
            value = value if isinstance(of_type, Arrow) else node
        self.meanings.append(Meaning(value, node, category))
        return len(self.meanings) - 1

    def _pair(self, left: int, right: int) -> int:
        if (node := self._nodes.get((left, right))) is None:
            node = self._nodes[left, right] = len(self._keys)
            self.children.append((left, right))
            self._keys.append(hash((self._keys[left], self._keys[right])))
        return node

    def _constant_node(self, constant: Constant) -> int:
        return self._pair(self._names.get(constant.name, UNSEEN), self._type(constant.type))

    def _conjuncts(self, value: Value) -> list[int]:
        if type(value) is list:
            return value
        if value.head == AND:
            return [node for part in value.arguments for node in self._conjuncts(part)]
        return [self.node(value, "t")]

    def node(self, value: Value, of_type: Type) -> int:
        """The node of a symbolic value."""
        if type(value) is int:
            return value
        if isinstance(of_type, Arrow):
            body = self.node(value(Symbol(0, of_type.argument)), of_type.result)
            return self._pair(self._type(of_type.argument), body)
        if type(value) is list or value.head == AND:
            arguments = sorted(self._conjuncts(value), key=self._keys.__getitem__)
            if len(arguments) == 1:
                return arguments[0]
            head = self._constant(AND)
        else:
            head = self._type(value.type) if value.head == 0 else self._constant(value.head)
            arguments, remaining = [], value.type
            for argument in value.arguments:
                arguments.append(self.node(argument, expected(remaining)))
                remaining = applied(remaining)
            if not arguments:
                return head
        folded = arguments[-1]
        for argument in arguments[-2::-1]:
            folded = self._pair(argument, folded)
        return self._pair(head, folded)


@numba.njit(cache=True, fastmath=True)
def forward(
    vectors: np.ndarray, children: np.ndarray, first: int, matrix: np.ndarray, bias: np.ndarray
) -> None:
    """Fills `vectors` [N, D] from the node `first` on, for nodes with these `children` [n, 2]."""
    size = len(bias)
    for number in range(len(children)):
        total = bias.copy()
        for side in range(2):
            for at in range(size):
                value, row = vectors[children[number, side], at], matrix[side * size + at]
                for out in range(size):
                    total[out] += value * row[out]
        for out in range(size):
            vectors[first + number, out] = np.tanh(total[out])


@numba.njit(cache=True, fastmath=True)
def _backward(
    vectors: np.ndarray, children: np.ndarray, matrix: np.ndarray, gradients: np.ndarray
) -> None:
    """Passes `gradients` [N, D] down, and leaves each inner node's as that of its input to tanh."""
    size, first = vectors.shape[1], len(vectors) - len(children)
    for number in range(len(children) - 1, -1, -1):
        own = gradients[first + number]
        for out in range(size):
            own[out] *= 1 - vectors[first + number, out] ** 2
        for side in range(2):
            for at in range(size):
                total, row = 0.0, matrix[side * size + at]
                for out in range(size):
                    total += own[out] * row[out]
                gradients[children[number, side], at] += total


def embed(
    graph: MeaningGraph, weights: Weights, nodes: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], Weights]]:
    """The vectors [..., D] of some nodes, and a function from their gradient to the weights'."""
    under, pending = set(), np.unique(nodes).tolist()
    while pending:
        if (node := pending.pop()) >= graph.rows and node not in under:
            under.add(node)
            pending += graph.children[node - graph.rows]
    kept = np.array([*range(graph.rows), *sorted(under)])
    pairs = np.array([graph.children[node - graph.rows] for node in kept[graph.rows :]], int)
    children, numbers = np.searchsorted(kept, pairs.reshape(-1, 2)), np.searchsorted(kept, nodes)
    table, matrix, bias = map(np.array, weights)
    vectors = np.pad(table, ((0, len(children)), (0, 0)))
    vectors[UNSEEN] = 0
    forward(vectors, children, graph.rows, matrix, bias)

    def pull_back(incoming: np.ndarray) -> Weights:
        gradients = np.zeros_like(vectors)
        np.add.at(gradients, numbers, incoming)
        _backward(vectors, children, matrix, gradients)
        gradients[UNSEEN] = 0
        inner, inputs = gradients[graph.rows :], vectors[children].reshape(-1, len(matrix))
        return Weights(gradients[: graph.rows], inputs.T @ inner, inner.sum(axis=0))

    return vectors[numbers], pull_back


class MeaningVectors:
    """The vectors of a growing graph under fixed weights. Each is computed once."""

    def __init__(self, graph: MeaningGraph, weights: Weights):
        self.graph, self._done = graph, 0
        self._vectors, self._matrix, self._bias = map(np.array, weights)
        self._vectors[UNSEEN] = 0

    def __call__(self, nodes: np.ndarray) -> np.ndarray:
        new = np.array(self.graph.children[self._done :], int).reshape(-1, 2)
        first = self.graph.rows + self._done
        if first + len(new) > len(self._vectors):
            self._vectors = np.pad(self._vectors, ((0, first + len(new)), (0, 0)))
        forward(self._vectors, new, first, self._matrix, self._bias)
        self._done += len(new)
        return self._vectors[nodes]
