"""The sparse features of actions, in the groups of Misra and Artzi (2016).

Each function gives, for each group that its actions have, a list of features. A feature is a tuple
of integer arrays, which broadcast to the shape of the actions.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from ccg.search.shift_reduce.transitions import SHIFT, Frontier, binary_options
from ccg.semantics.combination import FIRST_UNARY, OPEN
from ccg.semantics.inventory import SKIP_TEMPLATE, Inventory
from ccg.semantics.proposals import Fields, Origin
from ccg.semantics.signs import SignTables
from models.layers.frozen import Frozen
from models.shift_reduce.lexical import TemplateArrays

Features = dict[str, list[tuple]]


class Constants(NamedTuple):
    """The arrays of an `Inventory` that the network reads, and in training any frozen layers.

    A parser, whose weights do not change, also keeps the network's `sign_vectors` and
    `shift_vectors` here, so that they are computed once. `unary` is as in `Candidates`.
    """

    tables: SignTables
    templates: TemplateArrays
    searched: TemplateArrays
    syntax: jax.Array
    attributes: jax.Array
    frozen: Frozen | None
    sign_vectors: jax.Array | None = None
    shift_vectors: jax.Array | None = None
    unary: jax.Array | None = None

    @classmethod
    def of(cls, inventory: Inventory, limit: int, frozen: Frozen | None = None) -> "Constants":
        """`limit` is that of the `searched` templates, or 0 for none."""
        templates = TemplateArrays.of(inventory), TemplateArrays.of(inventory, limit)
        arrays = inventory.tables, *templates, inventory.syntax, inventory.attributes
        return cls(*jax.device_put(arrays), frozen)  # type: ignore[call-arg]


def _around(tags: jax.Array, start: jax.Array, end: jax.Array) -> Features:
    """The tags of two tokens on each side of a span, stopping at the edges of its sentence."""
    before, after = tags[start - 1], tags[end]
    return {
        "tag_before": [(before,)],
        "tag_after": [(after,)],
        "second_tag_before": [(jnp.where(before != 0, tags[start - 2], 0),)],
        "second_tag_after": [(jnp.where(after != 0, tags[end + 1], 0),)],
    }


def shift_features(
    constants: Constants, tags: jax.Array, at: jax.Array, fields: Fields, template: jax.Array
) -> Features:
    """Of shifting the proposals `fields` in some templates at the tokens `at`."""
    own, category = constants.templates.parts[template, 0], constants.templates.parts[template, 1]
    end, tag = at + fields.length, tags[at]
    sequence = tag, tags[end - 1], fields.length
    lexeme = fields.concept, fields.attribute
    return _around(tags, at, end) | {
        "rule": [(SHIFT,)],
        "lexical": [lexeme, (own,), (category,), (*lexeme, own), (own, *sequence)],
        "attribute_tag": [(fields.attribute, tag)],
        "template_previous_tag": [(own, tags[at - 1])],
        "template_next_tag": [(own, tags[end])],
        "shifted_tag": [sequence],
        "dynamic": [(fields.origin,), (fields.word_evidence,)],
        "borrowed": [(fields.origin == Origin.BORROWED,)],
        "skip": [(template == SKIP_TEMPLATE,)],
    }


def binary_features(constants: Constants, tags: jax.Array, frontier: Frontier) -> Features:
    """Of the binary rules [..., R] over the top two trees."""
    _, rule, from_top = binary_options(constants.tables, frontier)

    def of_head(values: jax.Array, head: jax.Array = from_top) -> jax.Array:
        return jnp.where(head, values[..., :1], values[..., 1:2])

    head, child = of_head(frontier.concept), of_head(frontier.concept, ~from_top)
    syntax = constants.syntax[frontier.sign]
    role = of_head(syntax, rule & 1 == 1)  # The functor's category stands for the role.
    composed = jnp.where((rule > 1) & (rule < OPEN), rule, 0)
    return _around(tags, frontier.start[..., 1:2], frontier.position[..., None]) | {
        "rule": [(rule,)],
        "attachment": [(head, role, child), (head, role), (role, child)],
        "crossing": [(composed, jnp.where(composed > 0, of_head(syntax, rule & 1 == 0), 0))],
        "repetition": [((of_head(frontier.attached) == child) & (child > 0),)],
    }


def unary_features(constants: Constants, tags: jax.Array, frontier: Frontier) -> Features:
    """Of the unary rules [..., U] on the top tree."""
    rules = FIRST_UNARY + jnp.arange(constants.tables.unary.shape[1])
    return _around(tags, frontier.start[..., :1], frontier.position[..., None]) | {
        "rule": [(rules,)],
        "unary_rule": [(rules,)],
        "unary_concept": [(rules, frontier.concept[..., :1])],
    }
