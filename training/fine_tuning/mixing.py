"""The three ways in which fine-tuning keeps what a model knew.

It rehearses the model's own parses among the new sentences, it changes the layers that every
sentence passes through more slowly than the embeddings, and it may keep only part of the change.
"""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from ml_collections import ConfigDict

from ccg.textio import read_lines

MAX_PASSES = 4  # How often one sentence may come in an epoch.
# The names of the networks' embedding tables, of which a sentence reads only a few rows.
_TABLES = (
    *("words", "features", "lexeme_fields", "template_fields", "parts", "shift_parts"),
    *("syntax", "attributes", "symbols", "tables", "atoms"),
)
# General English that a language model wrote for this project: stories, talk, news and science.
TEXT = Path(__file__).with_name("rehearsal.txt")


def rehearsal_text(settings: ConfigDict, *, is_english: bool = True) -> list[str]:
    """The sentences to rehearse under a `fine_tuning` section: the user's, or the embedded ones."""
    if not settings.rehearsal or not (settings.text or is_english):
        return []
    return [*dict.fromkeys(filter(None, map(str.strip, read_lines(settings.text or TEXT))))]


class Mix(NamedTuple):
    """How many new sentences there are and an epoch takes, and the same of those to rehearse.

    >>> settings = ConfigDict({"min_sentences": 400, "rehearsal": 0.5})
    >>> new, rehearsed = Mix.of(150, 120, settings).draw(np.random.default_rng(0))
    >>> [len(part) for part in new], [len(part) for part in rehearsed]
    ([150, 150, 100], [120, 80])
    """

    new: int
    new_taken: int
    old: int
    old_taken: int

    @classmethod
    def of(cls, new: int, old: int, settings: ConfigDict) -> "Mix":
        """The mix under a config's `fine_tuning` section."""
        taken = max(new, min(settings.min_sentences, MAX_PASSES * new))
        return cls(new, taken, old, min(round(settings.rehearsal * taken), MAX_PASSES * old))

    def draw(self, rng: np.random.Generator) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """An epoch's new and rehearsed sentences, by number, in passes that repeat none."""

        def passes(size: int, taken: int) -> list[np.ndarray]:
            return [rng.permutation(size)[: taken - done] for done in range(0, taken, size or 1)]

        return passes(self.new, self.new_taken), passes(self.old, self.old_taken)


def with_layer_rate(section: ConfigDict, settings: ConfigDict) -> ConfigDict:
    """A config section for `make_optimizer`, with the `fine_tuning` section's slower layers."""
    return ConfigDict(section.to_dict() | {"layer_rate": settings.layer_rate, "tables": _TABLES})


def interpolate(start: Any, end: Any, share: float) -> Any:
    """The weights that lie `share` of the way from `start` to `end` (Wortsman et al., 2022)."""
    return jax.tree.map(lambda a, b: jax.device_put(a + share * (np.asarray(b) - a)), start, end)
