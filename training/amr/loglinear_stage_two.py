"""Trains stage two on the underspecified graphs of the teacher's correct trees."""

from collections.abc import Mapping, Sequence

import numpy as np
from ml_collections import ConfigDict

from ccg.amr.graph import Node
from ccg.amr.resolution import Resolution
from ccg.amr.words.table import WordTable
from ccg.search.cky import loglinear
from models.amr.loglinear_stage_two import LogLinearStageTwo
from models.amr.places import as_rows
from models.amr.stage_two import normalize_groups
from training.amr.stage_two_loss import right_options
from training.core.loop import progress


def train_stage_two(
    graphs: Sequence[tuple[Node, Sequence[str], Resolution]],
    frames: Mapping[str, int],
    settings: ConfigDict,
    seed: int,
    start: LogLinearStageTwo | None = None,
) -> LogLinearStageTwo:
    """Maximises the likelihood of the right resolutions with AdaGrad, a sentence at a time.

    Each graph comes with its tokens. Fine-tuning goes on from the weights and roles of `start`.
    """
    roles = sorted({"mod", "ARG1-of"}.union(*(r.roles.values() for *_, r in graphs)))
    roles = [*dict.fromkeys([*(start.labels if start else ()), *roles])]
    arrays = start.files()["stage_two.safetensors"] if start else None
    model, role_data, link_data = LogLinearStageTwo(roles, WordTable(frames), arrays), [], []
    for root, tokens, resolution in graphs:
        asked = model.find(root, tokens)
        edges = zip(asked.edges, asked.edge_rows, strict=True)
        known = [
            (row, resolution.roles[edge]) for (_, edge), row in edges if edge in resolution.roles
        ]
        if known:
            rows, labels = zip(*known, strict=True)
            role_data.append((as_rows(rows), np.array(labels)[:, None] == np.array(roles)))
        link_data += [
            (as_rows(r), np.array(right)) for r, right in right_options(asked, resolution)
        ]

    rng = np.random.default_rng(seed)
    for trained, data in ((model.role_model, role_data), (model.link_model, link_data)):
        squares = np.zeros_like(trained.weights)
        for _ in progress(range(settings.epochs), "stage two"):
            for index in rng.permutation(len(data)):
                rows, is_right = data[index]
                noisy = trained._replace(
                    dropout=int(256 * settings.dropout), seed=int(rng.integers(1 << 60))
                )
                if trained is model.role_model:
                    gradient = is_right - np.exp(model.role_log_probabilities(rows, noisy))
                else:  # Any mention of the entity is right.
                    scores = loglinear.score(noisy, rows, 1)[:, 0]
                    chances = np.exp(normalize_groups(scores, [len(rows)]), dtype=float)
                    gradient = (chances * is_right / (chances @ is_right) - chances)[:, None]
                loglinear.update(noisy, squares, rows, gradient, settings.learning_rate)
    return model
