"""A module as a cheap argument of a jitted function.

JAX walks and hashes a module's whole structure at every call, which takes longer than a small
batch's work. This does both once.
"""

from typing import Any, Generic, TypeVar

import jax
from flax import nnx

from models.runtime.devices import replicate

Module = TypeVar("Module", bound=nnx.Module)


class _Structure:
    def __init__(self, graph: Any, tree: Any):
        self.parts = graph, tree
        self._hash = hash(self.parts)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return self is other or self.parts == getattr(other, "parts", None)


@jax.tree_util.register_pytree_node_class
class Packed(Generic[Module]):
    """A module's weights, on every device, and how to put it together again."""

    def __init__(self, structure: _Structure, weights: Any):
        self._structure, self._weights = structure, weights

    @classmethod
    def of(cls, module: Module) -> "Packed[Module]":
        graph, state = nnx.split(module)
        weights, tree = jax.tree.flatten(state)
        return cls(_Structure(graph, tree), replicate(weights))

    def unpack(self) -> Module:
        graph, tree = self._structure.parts
        return nnx.merge(graph, jax.tree.unflatten(tree, self._weights))

    def tree_flatten(self) -> tuple[Any, _Structure]:
        return self._weights, self._structure

    @classmethod
    def tree_unflatten(cls, structure: _Structure, weights: Any) -> "Packed":
        return cls(structure, weights)
