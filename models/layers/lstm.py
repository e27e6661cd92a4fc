"""One direction of one LSTM layer.

Axes: T tokens, B rows, I inputs, H hidden units, G gates times H.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from models.layers.products import dense, turned


def sigmoid(x: jax.Array) -> jax.Array:
    """The logistic function by way of tanh, which XLA computes faster on a CPU."""
    return 0.5 * jnp.tanh(0.5 * x) + 0.5


def _scan(reverse: bool, recurrent: jax.Array, mask: jax.Array, inputs: tuple) -> Any:
    """The cells and outputs, given the gates' inputs [T, B, G], the first state and peepholes."""
    projected, first, peepholes = inputs

    def step(state: Any, inputs: Any) -> tuple[Any, Any]:
        (c, h), (projected, real) = state, inputs
        z = projected + h @ recurrent
        if peepholes is None:
            i, f, u, o = jnp.split(z, 4, axis=-1)
            cell = sigmoid(f + 1) * c + sigmoid(i) * jnp.tanh(u)  # Remember at first.
        else:
            i, u, o = jnp.split(z, 3, axis=-1)
            i = sigmoid(i + c @ peepholes[0])
            cell = i * jnp.tanh(u) + (1 - i) * c
            o = o + cell @ peepholes[1]
        output = sigmoid(o) * jnp.tanh(cell)
        state = jnp.where(real, cell, first[0]), jnp.where(real, output, first[1])
        return state, state

    c, h = jnp.broadcast_to(first[:, None], (2, mask.shape[1], len(recurrent)))
    return jax.lax.scan(step, (c, h), (projected, mask[..., None]), reverse=reverse)[1]


def _forward(reverse: bool, recurrent: jax.Array, mask: jax.Array, inputs: tuple) -> Any:
    found, pull_back = jax.vjp(functools.partial(_scan, reverse, recurrent, mask), inputs)
    return found, (pull_back, found[1], inputs[1][1])


def _backward(reverse: bool, kept: tuple, gradient: Any) -> tuple:
    """The recurrent matrix's gradient is one product, where JAX would add one at every step."""
    pull_back, outputs, first = kept
    (of_inputs,) = pull_back(gradient)
    before = jnp.roll(outputs, -1 if reverse else 1, axis=0).at[-1 if reverse else 0].set(first)
    before, gates = (x.reshape(-1, x.shape[-1]) for x in (before, of_inputs[0]))
    return turned(before) @ gates, None, of_inputs


_run = jax.custom_vjp(_scan, nondiff_argnums=(0,))
_run.defvjp(_forward, _backward)


class Lstm(nnx.Module):
    """One direction of one layer. Its learned first state stands for a start or end marker."""

    def __init__(self, inputs: int, size: int, *, peephole: bool, reverse: bool, rngs: nnx.Rngs):
        self.peephole, self.reverse = peephole, reverse
        gates = 3 if peephole else 4
        glorot = nnx.initializers.glorot_uniform()
        self.input = nnx.Linear(inputs, gates * size, kernel_init=glorot, rngs=rngs)
        self.recurrent = nnx.Param(glorot(rngs.params(), (size, gates * size)))
        self.initial = nnx.Param(jnp.zeros((2, size)))
        if peephole:
            self.peepholes = nnx.Param(0.1 * glorot(rngs.params(), (2, size, size)))

    def __call__(self, x: jax.Array, mask: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The cells and outputs [T, B, H] for inputs [T, B, I]. Padding resets the state."""
        peepholes = self.peepholes[...] if self.peephole else None
        inputs = dense(self.input, x), self.initial[...], peepholes
        return _run(self.reverse, self.recurrent[...], mask, inputs)
