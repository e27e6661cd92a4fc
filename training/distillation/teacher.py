"""The teacher: the tagger's own output layers on a pretrained encoder, fine-tuned whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
import optax
from flax import nnx
from ml_collections import ConfigDict

from ccg.categories import Category
from ccg.errors import CcgError
from models.astar.tagger import Tagger, TaggerNetwork
from models.layers.batching import ROW, pack
from models.layers.encoder import Featurizer
from models.layers.transformer import load_pretrained
from training.core.loop import make_optimizer, progress, run_epochs
from training.syntax.tagger import MASK, Labelled, labelled_pieces, tagging_loss

CHECKPOINT_STEPS = 220  # Updates between checkpoints.


def fit(
    network: TaggerNetwork,
    optimizer: optax.GradientTransformation,
    loss_fn: Callable[..., jax.Array],
    batches_fn: Callable[[np.random.Generator], Iterable[tuple]],
    steps: int,
    **loop: Any,
) -> TaggerNetwork:
    """The network after `steps` updates on `loss_fn(network, *batch, key)`.

    `batches_fn` gives endless batches. `loop` has the name, seed and folders for `run_epochs`.
    """
    graph, weights = nnx.split(network)

    @jax.jit(donate_argnums=0)
    def update(state: Any, batch: tuple, step: int) -> tuple[Any, jax.Array]:
        def loss(weights: Any) -> jax.Array:
            return loss_fn(nnx.merge(graph, weights), *batch, jax.random.key(step))

        value, gradients = jax.value_and_grad(loss)(state[0])
        changes, moments = optimizer.update(gradients, state[1], state[0])
        return (optax.apply_updates(state[0], changes), moments), value

    def epoch(state: Any, number: int, rng: np.random.Generator) -> tuple[Any, dict[str, float]]:
        own = range(steps)[number * CHECKPOINT_STEPS :][:CHECKPOINT_STEPS]
        for step, batch in zip(progress(own, loop["name"]), batches_fn(rng), strict=False):
            state, value = update(state, batch, step)
        if not np.isfinite(value):
            raise CcgError(f"the {loop['name']}'s training diverged; lower its learning rate")
        return state, {"loss": float(value)}

    first = jax.jit(lambda weights: (weights, optimizer.init(weights)))(weights)
    (weights, _), _ = run_epochs(first, epoch, epochs=-(-steps // CHECKPOINT_STEPS), **loop)
    return nnx.merge(graph, weights)


def shuffled(count: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless batches of `size` numbers below `count`, each number once in a pass."""
    waiting = np.zeros(0, np.int64)
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, rng.permutation(count)])
        batch, waiting = waiting[:size], waiting[size:]
        yield batch


def train_teacher(
    config: ConfigDict,
    train: Sequence[Labelled],
    tags: Sequence[Category],
    pos: Sequence[str],
    **loop: Any,
) -> Tagger:
    """A tagger that is too large to ship. `config` is the whole config; `loop` is `fit`'s."""
    options = config.teacher
    dtype = "float32" if jax.default_backend() == "cpu" else "bfloat16"
    encoder, pieces = load_pretrained(options.encoder, layers=options.layers, dtype=dtype)
    section = ConfigDict(config.tagger.to_dict())
    section.update(attention_size=options.attention_size, hidden_size=options.hidden_size)
    section.encoder.update(layers=0, word_size=encoder.output_size)
    teacher = Tagger.create(
        section, Featurizer(affix_length=0, shape=False), tags, pos, config.seed
    )
    teacher.featurizer, teacher.network.encoder = pieces, encoder  # type: ignore[assignment]
    lengths, ids, labels = labelled_pieces(teacher, train)
    rng = np.random.default_rng(config.seed)
    layout = pack(lengths, ROW, rng)
    inputs, outputs = layout.spread(ids), layout.spread(labels, MASK)
    steps = options.epochs * layout.rows // options.batch_rows

    def batches(rng: np.random.Generator) -> Iterator[tuple]:
        return ((inputs[at], outputs[at]) for at in shuffled(layout.rows, options.batch_rows, rng))

    def pretrained(weights: Any) -> Any:
        return jax.tree.map_with_path(lambda path, _: "encoder" in str(path[0]), weights)

    slower = optax.masked(optax.scale(options.encoder_rate / options.learning_rate), pretrained)
    teacher.network = fit(
        teacher.network,
        optax.chain(make_optimizer(options, steps), slower),
        lambda network, *batch: tagging_loss(network, section, *batch),
        batches,
        steps,
        name="teacher",
        **loop,
    )
    return teacher
