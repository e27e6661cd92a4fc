"""Matrix products with gradients that are fast on a CPU.

There XLA transposes large arrays very slowly, and computes a product with a transposed operand in
float32, at half the speed of bfloat16. The gradients here are written so that it does neither.
"""

import jax
import jax.numpy as jnp
from flax import nnx


def turned(a: jax.Array) -> jax.Array:
    """`a.T`, kept apart from the steps before and after it."""
    return jax.lax.optimization_barrier(jax.lax.optimization_barrier(a).T)


def _dot(a: jax.Array, b: jax.Array, like: jax.Array) -> jax.Array:
    return jnp.dot(a.astype(like.dtype), b.astype(like.dtype), preferred_element_type=jnp.float32)


@jax.custom_vjp
def _product(x: jax.Array, w: jax.Array, w_turned: jax.Array | None) -> jax.Array:
    return _dot(x, w, w)


def _backward(inputs: tuple, g: jax.Array) -> tuple:
    x, w, w_turned = inputs
    of_w = turned(_dot(turned(g), x, w)) if g.shape[1] < x.shape[1] else _dot(turned(x), g, w)
    of_x = _dot(g, turned(w) if w_turned is None else w_turned, w)
    return of_x.astype(x.dtype), of_w.astype(w.dtype), None


_product.defvjp(lambda x, w, w_turned: (_dot(x, w, w), (x, w, w_turned)), _backward)


def product(x: jax.Array, w: jax.Array, w_turned: jax.Array | None = None) -> jax.Array:
    """`x` [..., I] times `w` [I, O], in `w`'s precision but summed in float32.

    `w_turned` is `w.T`, if that is at hand.
    """
    return _product(x.reshape(-1, x.shape[-1]), w, w_turned).reshape(*x.shape[:-1], w.shape[1])


def dense(layer: nnx.Linear, x: jax.Array) -> jax.Array:
    """A linear layer with a bias, by way of `product`."""
    assert layer.bias is not None
    return product(x, layer.kernel[...]) + layer.bias[...]
