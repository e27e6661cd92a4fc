"""What a joint model's stage two should decide for each training graph, and its loss.

A sentence's targets are an array [R, WIDTH + 2]. Each row is a row of `models.amr.places`,
then the hash of its right label, then 1 if it is the first row of its placeholder. A reference has
a row for each candidate node, whose label is `RIGHT` or `WRONG`.
"""

import collections
from collections.abc import Iterator, Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from ccg.amr.graph import Edge, Node
from ccg.amr.resolution import Resolution
from ccg.search.cky.loglinear import atom
from models.amr.neural_stage_two import Labels, StageTwoNetwork
from models.amr.placeholders import ROLE_KINDS, PlaceholderFinder, Placeholders
from models.amr.places import ATOMS, KIND, TOKENS, WIDTH, Kind, Row, as_rows
from training.shift_reduce.examples import NO_TARGETS

LABEL, OPENS = WIDTH, WIDTH + 1
RIGHT, WRONG = 0, -1
ROWS_PER_TOKEN = 3  # Room in a batch. The few rows past it teach nothing in that epoch.


def right_options(asked: Placeholders, resolution: Resolution) -> Iterator[tuple[list[Row], list]]:
    """For each link that has a right option, its rows and which are: any mention of the entity."""

    def entity(node: Node | None) -> Node | None:
        seen = set()  # A parser's own resolution may link a mention to another mention.
        while node in resolution.mentions and node not in seen:
            seen.add(node)
            node = resolution.mentions[node]
        return node

    first = 0
    for query, options in asked.links:
        wanted = entity(resolution.referents.get(query) if isinstance(query, Edge) else query)
        right = [option is not query and entity(option) is wanted for option in options]
        right[-1] |= options[-1] is query and not any(right)
        if any(right):
            yield asked.link_rows[first : first + len(options)], right
        first += len(options)


class TargetWriter:
    """Turns graphs and their right resolutions into targets, and counts their labels."""

    def __init__(self, frames: Mapping[str, int]):
        self.find = PlaceholderFinder(frames, joint=True)
        self.roles, self.types = collections.Counter[str](), collections.Counter[str]()

    def __call__(self, root: Node, tokens: Sequence[str], resolution: Resolution) -> np.ndarray:
        asked, every = self.find(root, tokens), self.find(root, tokens, every_edge=True)
        names = zip(asked.names, asked.name_rows, strict=True)
        types = [(row, resolution.types.get(node)) for node, row in names]
        edges = zip(asked.edges + every.edges, asked.edge_rows + every.edge_rows, strict=True)
        roles = [(row, resolution.roles.get(edge, edge.role)) for (_, edge), row in edges]
        found: list[tuple[Row, int, bool]] = []
        for counts, pairs in (self.types, types), (self.roles, roles):
            known = [(row, label) for row, label in pairs if label and label not in ROLE_KINDS]
            counts.update(label for _, label in known)
            found += [(row, atom(label), True) for row, label in known]
        for rows, right in right_options(asked, resolution):
            found += [(r, RIGHT if right[n] else WRONG, n == 0) for n, r in enumerate(rows)]
        if not found:
            return NO_TARGETS
        rows, labels, opens = zip(*found, strict=True)  # type: ignore[assignment]
        return np.column_stack([as_rows(rows), labels, opens]).astype(np.int32)

    def labels(self) -> Labels:
        """Those seen twice, and one of each kind whatever was seen."""
        roles, types = ({k for k, n in c.items() if n > 1} for c in (self.roles, self.types))
        return Labels(sorted(roles | {"mod", "ARG1-of"}), sorted(types | {"thing"}), ATOMS)


def _widened(targets: np.ndarray) -> np.ndarray:
    """Targets that an earlier release cached, with zeros for the atoms that it lacked."""
    missing = WIDTH + 2 - targets.shape[1]
    return np.insert(targets, [ATOMS - missing] * missing, 0, axis=1) if missing else targets


class TargetLoss:
    """The `StageTwoLoss` of a network that chooses among these labels."""

    def __init__(self, labels: Labels):
        self.labels = labels

    def arrange(self, targets: Sequence[tuple[np.ndarray, int]], tokens: int) -> np.ndarray:
        """A batch's targets, with its own numbers for tokens, labels and placeholders."""
        rows = np.zeros((ROWS_PER_TOKEN * tokens, WIDTH + 2), np.int32)
        rows[:, LABEL], rows[:, OPENS] = WRONG, 1
        is_token = np.zeros(WIDTH + 2, np.int32)
        is_token[TOKENS] = 1
        parts = [_widened(own) + origin * is_token for own, origin in targets if len(own)]
        found = np.vstack([rows[:0], *parts])[: len(rows)]
        first = 1
        for is_own, names in (
            (~np.isin(found[:, KIND], (Kind.LINK, Kind.TYPE)), self.labels.roles),
            (found[:, KIND] == Kind.TYPE, self.labels.types),
        ):
            hashes = np.array([*map(atom, names)]).astype(np.int32)
            matches = found[is_own, LABEL, None] == hashes
            found[is_own, LABEL] = np.where(
                matches.any(axis=1), first + matches.argmax(axis=1), WRONG
            )
            first += len(names)
        rows[: len(found)] = found
        rows[:, OPENS] = np.cumsum(rows[:, OPENS]) - 1
        return rows

    def __call__(
        self, network: StageTwoNetwork, states: jax.Array, rows: jax.Array, key: jax.Array
    ) -> jax.Array:
        """The summed negative log likelihood of arranged targets, given the `states` [T, D]."""
        logits = network(rows[:, :WIDTH], states[rows[:, TOKENS]], key)
        label, group = rows[:, LABEL], rows[:, OPENS]
        own = jnp.take_along_axis(logits, label[:, None].clip(0), axis=1)[:, 0]
        every = jax.nn.logsumexp(logits, axis=1)
        top = jax.lax.stop_gradient(jax.ops.segment_max(every, group, len(rows)))[group]
        right, total = (
            jax.ops.segment_sum(jnp.exp(x - top), group, len(rows))
            for x in (jnp.where(label == WRONG, -1e9, own), every)
        )
        return jnp.where(right > 0, jnp.log(total + 1e-20) - jnp.log(right + 1e-20), 0).sum()
