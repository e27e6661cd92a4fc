"""The log likelihood of a batch's actions, lexical entries and arcs under the network."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ccg.search.shift_reduce.transitions import (
    SHIFT,
    binary_options,
    legal_actions,
    log_probabilities,
)
from ccg.semantics.proposals import MAX_NAME_TOKENS
from ccg.semantics.signs import ROOT, RULES_PER_PAIR
from models.shift_reduce.action_features import Constants
from models.shift_reduce.arcs import Arcs
from models.shift_reduce.context import Context, Tokens
from models.shift_reduce.lexical import Entries, unpack_fields
from models.shift_reduce.network import Network
from training.shift_reduce.confgen import Decisions


def log_likelihoods(
    network: Network,
    constants: Constants,
    tokens: Tokens,
    rows: jax.Array,
    forms: jax.Array | None,
    key: jax.Array | None,
    **sizes: int,
) -> tuple[jax.Array, jax.Array, Context]:
    """Each decision's log probability [N], that of the first T's entries [T], and their context.

    The softmax spans every legal action. An entry that is not among its token's candidates takes
    the place of the skip, which training never offers.
    """
    keys = (None,) * 4 if key is None else jax.random.split(key, 4)
    context, lexeme_scores, queries = network.prepare(constants, tokens, key=keys[0], **sizes)
    frontier, _, action, proposal, template = Decisions.unpack(rows)  # type: ignore[arg-type]
    size, shifts = context.candidates.sign.shape
    at, fields = frontier.position[:size], tokens.fields[frontier.position[:size], proposal[:size]]
    template_scores = network.lexical.templates(constants.templates, queries[at], fields, keys[1])
    lexical = (
        lexeme_scores[at, proposal[:size]] + template_scores[jnp.arange(size), template[:size]]
    )
    entries = Entries(proposal[:size], template[:size], jax.lax.stop_gradient(lexical))  # type: ignore[arg-type]
    own = network.shifts(constants, tokens.tags, at, unpack_fields(fields), entries)

    if key is not None and network.score_dropout:
        # Lexical scores are too good on training text; weakened, they make SHIFT heed the stack.
        is_kept = jax.random.bernoulli(keys[3], 1 - network.score_dropout, (size,))  # type: ignore[arg-type]
        kept = jnp.where(is_kept, 1.0, 0.25)
        context = context._replace(
            shifts=context.shifts._replace(bias=context.shifts.bias * kept[:, None])
        )
        own = own._replace(bias=own.bias * kept[at])

    vector = network.configuration(constants, context, frontier, forms, keys[2])
    logits = network.logits(constants, context, frontier, vector)
    logits = logits.at[:size, shifts - 1].set((own.vector * vector[:size]).sum(axis=-1) + own.bias)
    offered = jax.tree.map(lambda x: x[frontier.position], context.entries)
    same = (offered.proposal == proposal[:, None]) & (offered.template == template[:, None])
    slot = jnp.where(same.any(axis=1), same.argmax(axis=1), shifts - 1)
    target = jnp.where(action == SHIFT, slot, shifts + action)
    legal = (
        legal_actions(constants.tables, context.candidates, frontier).at[:, shifts - 1].set(False)
    )
    is_target = jnp.arange(logits.shape[1]) == target[:, None]
    scores = log_probabilities(logits, legal | is_target)
    return jnp.where(is_target, scores, 0).sum(axis=1), lexical, context


def arc_likelihoods(constants: Constants, arcs: Arcs, tokens: Tokens, rows: jax.Array) -> jax.Array:
    """[N] The log probability of the arcs that each decision makes.

    The later tokens of an entry attach to its first.
    """
    frontier, _, action, proposal, _ = Decisions.unpack(rows)  # type: ignore[arg-type]
    top, second, at = frontier.head[:, 0], frontier.head[:, 1], frontier.position

    def score(dependent: jax.Array, head: jax.Array, is_made: Any) -> jax.Array:
        return jnp.where(is_made, arcs.scores[dependent, head % arcs.scores.shape[1]], 0)

    options = binary_options(constants.tables, frontier).from_top
    from_top = options[jnp.arange(len(rows)), action.clip(0, RULES_PER_PAIR - 1)]
    is_binary = (action >= 0) & (action < RULES_PER_PAIR)
    total = score(jnp.where(from_top, second, top), jnp.where(from_top, top, second), is_binary)
    made = constants.tables.unary[frontier.sign[:, 0], (action - RULES_PER_PAIR).clip(0)]
    total += score(top, top, (action >= RULES_PER_PAIR) & (made == ROOT))
    length = unpack_fields(tokens.fields[at, proposal]).length
    later = np.arange(1, MAX_NAME_TOKENS)[:, None]
    return total + score(at + later, at, (action == SHIFT) & (later < length)).sum(axis=0)
