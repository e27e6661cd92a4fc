"""The shift-reduce transition system of Misra and Artzi (2016, section 3.1), on arrays of integers.

A configuration is a stack of trees and a buffer of tokens. SHIFT pushes a lexical entry for the
next tokens, BINARY combines the top two trees, and UNARY changes the top one. Actions are numbered:
K shifts, one for each candidate at the next token; then R binary rules; then U unary rules.

A configuration is stored as one `Item`: the top of its stack. Its `below` points to the
configuration whose top is the next tree down, so stacks share their tails and have no depth limit.
Tokens are numbered across a whole batch.

Here the one token has one entry, of sign 2, and no rule exists. At first only SHIFT is legal:

>>> from ccg.search.tables import tabulate
>>> no_rules = SignTables(tabulate({}, 3), None, jnp.zeros((3, 1), int), jnp.zeros(3, bool))
>>> candidates = Candidates(*jnp.array([[[2]], [[1]], [[0]]]))
>>> empty = (Item(*jnp.zeros(len(Item._fields), int)),) * VISIBLE
>>> tables = jax.tree.map(jnp.asarray, no_rules)
>>> legal_actions(tables, candidates, observe(empty, stop=1)).tolist()
[True, False, False, False]
>>> top = transition(tables, candidates, empty, row=0, action=jnp.int32(0), origin=0)
>>> int(top.sign), int(top.end), int(top.depth)
(2, 1, 1)
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ccg.search.tables import HEAD, RESULT, RULE
from ccg.semantics.combination import ABSORB_RIGHT, FIRST_UNARY, OPEN
from ccg.semantics.signs import NONE, ROOT, RULES_PER_PAIR, SignTables

SHIFT = -1  # The rule of an item that was shifted.
VISIBLE = 3  # How many trees of the stack a scorer sees.


class Item(NamedTuple):
    """A configuration. Every field is an int32 array of the same shape.

    Attributes:
      sign: The top tree's sign; `NONE` for an empty stack.
      head: Its head token.
      concept: The concept of that token's entry.
      attached: The concept of the last tree that was attached to that head.
      start: Its first token.
      end: The token after it, which is the next in the buffer.
      below: The row of the configuration that this tree was pushed on.
      depth: How many trees the stack has.
      rule: The rule that made the tree, or `SHIFT`.
      choice: The candidate that was shifted.
      previous: The row of the configuration before that action.
      meaning: A hash of the tree's entries and attachments. Trees that differ only in the order
        of modifiers that commute have the same hash; other meanings have other hashes.
      signature: A hash of all that scorers, rules and the final meaning can depend on.
    """

    sign: Any
    head: Any
    concept: Any
    attached: Any
    start: Any
    end: Any
    below: Any
    depth: Any
    rule: Any
    choice: Any
    previous: Any
    meaning: Any
    signature: Any

    def pack(self) -> jax.Array:
        """The fields as the last axis of one array, so that a look-up is one gather."""
        return jnp.stack(jnp.broadcast_arrays(*self), axis=-1).astype(jnp.int32)

    @classmethod
    def unpack(cls, packed: Any) -> "Item":
        return cls(*(packed[..., field] for field in range(len(cls._fields))))


class Candidates(NamedTuple):
    """The entries that can be shifted at each token, each [T, K]. A length of 0 is no entry.

    `unary` may be `applicable_rules`. The unary actions are then the columns of that table.
    """

    sign: Any
    length: Any
    concept: Any
    unary: Any = None


def applicable_rules(tables: SignTables) -> np.ndarray:
    """[S, C] The unary rules that apply to each sign, padded with rules that do not.

    A sign has far fewer of them than the grammar has, and a search pays for every action.
    """
    applies = np.asarray(tables.unary) != NONE
    order = np.argsort(~applies, axis=1, kind="stable")
    return order[:, : max(applies.sum(axis=1).max(), 1)].astype(np.int32)


class Frontier(NamedTuple):
    """What a scorer sees of some configurations.

    Attributes:
      sign, head, concept, attached, start: [..., VISIBLE] Of the top trees, the topmost first.
      position: [...] The next token of the buffer.
      remaining: [...] How many tokens the buffer has.
      after_unary: [...] Whether a unary rule made the top tree.
    """

    sign: Any
    head: Any
    concept: Any
    attached: Any
    start: Any
    position: Any
    remaining: Any
    after_unary: Any


TREE_FIELDS = Frontier._fields[:5]


def observe(stack: tuple[Item, ...], stop: jax.Array) -> Frontier:
    """The frontier of the top `VISIBLE` items, in a sentence that ends before the token `stop`."""
    top = stack[0]
    trees = [jnp.stack([getattr(item, name) for item in stack], -1) for name in TREE_FIELDS]
    return Frontier(*trees, top.end, stop - top.end, top.rule >= FIRST_UNARY)  # type: ignore[call-arg]


class BinarySteps(NamedTuple):
    """Binary steps: the sign that each makes, its rule, and whether the top tree is its head.

    Where there is no such step, all three are 0.
    """

    sign: Any
    rule: Any
    from_top: Any


def _binary_step(tables: SignTables, left: Any, right: Any, option: Any) -> BinarySteps:
    steps = tables.rules.steps[tables.rules.first[left, right] + option]
    return BinarySteps(steps[..., RESULT], steps[..., RULE].clip(0), steps[..., HEAD] == 1)


def binary_options(tables: SignTables, frontier: Frontier) -> BinarySteps:
    """[..., R] The steps that may combine the top two trees."""
    top, second = frontier.sign[..., :1], frontier.sign[..., 1:2]
    return _binary_step(tables, second, top, jnp.arange(RULES_PER_PAIR))


def legal_actions(tables: SignTables, candidates: Candidates, frontier: Frontier) -> jax.Array:
    """[..., K + R + U] Unary rules do not chain, and only a whole sentence becomes the root."""
    lengths = candidates.length[frontier.position]
    shifts = (lengths > 0) & (lengths <= frontier.remaining[..., None])
    made: Any = tables.unary
    if candidates.unary is not None:
        made = jnp.take_along_axis(made, candidates.unary, axis=1)
    made = made[frontier.sign[..., 0]]
    is_whole = (frontier.remaining == 0) & (frontier.sign[..., 1] == NONE)
    unary = (
        (made != NONE) & ~frontier.after_unary[..., None] & ((made != ROOT) | is_whole[..., None])
    )
    return jnp.concatenate([shifts, binary_options(tables, frontier).sign != NONE, unary], axis=-1)


def log_probabilities(logits: jax.Array, legal: jax.Array) -> jax.Array:
    """The softmax over the legal actions; -inf for the others."""
    # A finite mask keeps a configuration with no legal action from giving NaN.
    return jnp.where(legal, jax.nn.log_softmax(jnp.where(legal, logits, -1e30)), -jnp.inf)


def mix(*values: jax.Array | int) -> jax.Array:
    """A 32-bit hash of some integers."""
    code = jnp.uint32(0x9E3779B9)
    for value in values:
        code = (code ^ jnp.asarray(value).astype(jnp.uint32)) * jnp.uint32(0x85EBCA6B)
        code = (code ^ code >> 15) * jnp.uint32(0xC2B2AE35)
        code ^= code >> 13
    return code.astype(jnp.int32)


def transition(
    tables: SignTables,
    candidates: Candidates,
    stack: tuple[Item, ...],
    row: jax.Array,
    action: jax.Array,
    origin: jax.Array,
) -> Item:
    """The configurations that legal actions lead to.

    Args:
      tables: The rules.
      candidates: The entries.
      stack: The top three items of the configurations at `row`.
      row: Where those configurations are kept.
      action: An action for each.
      origin: The first token of each one's sentence. Hashes count tokens from there, so that they
        do not depend on a sentence's place in its batch.
    """
    top, second, third = stack
    shifts = candidates.sign.shape[1]
    choice, at = jnp.minimum(action, shifts - 1), top.end
    shifted = top._replace(
        sign=candidates.sign[at, choice],
        head=at,
        concept=candidates.concept[at, choice],
        attached=0,
        start=at,
        end=at + candidates.length[at, choice],
        below=row,
        depth=top.depth + 1,
        rule=SHIFT,
        meaning=mix(at - origin, choice),
        signature=top.signature,
    )
    option = jnp.clip(action - shifts, 0, RULES_PER_PAIR - 1)
    sign, rule, from_top = _binary_step(tables, second.sign, top.sign, option)
    functor = jnp.where(rule < OPEN, jnp.where(rule & 1 == 1, top.sign, second.sign), sign)
    heads = second.head - origin, top.head - origin
    attachment = mix(*heads, jnp.where(rule < OPEN, functor, -rule))
    # A sum forgets the order in which its terms were added, and a hash of them does not.
    summed = second.meaning + top.meaning + jnp.where(rule >= ABSORB_RIGHT, 0, attachment)
    is_unordered = tables.commutes[functor] | (rule >= ABSORB_RIGHT)
    combined = top._replace(
        sign=sign,
        head=jnp.where(from_top, top.head, second.head),
        concept=jnp.where(from_top, top.concept, second.concept),
        attached=jnp.where(from_top, second.concept, top.concept),
        start=second.start,
        below=second.below,
        depth=second.depth,
        rule=rule,
        meaning=jnp.where(is_unordered, summed, mix(second.meaning, top.meaning, rule)),
        signature=third.signature,
    )
    unary = jnp.maximum(action - shifts - RULES_PER_PAIR, 0)
    unary = unary if candidates.unary is None else candidates.unary[top.sign, unary]
    made, marked = tables.unary[top.sign, unary], top.meaning + mix(top.head - origin, unary, 0, 0)
    changed = top._replace(
        sign=made,
        rule=FIRST_UNARY + unary,
        meaning=jnp.where(tables.commutes[made], marked, mix(marked)),
        signature=second.signature,
    )
    is_shift, is_binary = action < shifts, action < shifts + RULES_PER_PAIR
    new = Item(
        *(
            jnp.where(is_shift, a, jnp.where(is_binary, b, c))
            for a, b, c in zip(shifted, combined, changed, strict=True)
        )
    )
    own = new.sign, new.head - origin, new.end - origin, new.meaning, new.attached
    return new._replace(
        choice=choice, previous=row, signature=mix(new.signature, *own, new.rule >= FIRST_UNARY)
    )
