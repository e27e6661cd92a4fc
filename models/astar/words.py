"""What the syntactic networks know of a word: its spelling and its entry in a dictionary."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from models.layers.encoder import EncoderConfig, Featurizer


@functools.lru_cache(maxsize=1 << 17)
def _look_up(word: str) -> tuple[str, str]:
    import lemminflect  # Only its tables are used, not its network for unknown words.

    lemmas = [(pos, x) for pos, found in lemminflect.getAllLemmas(word).items() for x in found]
    paradigms = (lemminflect.getAllInflections(lemma, pos) for pos, lemma in lemmas)
    tags = {tag for paradigm in paradigms for tag, forms in paradigm.items() if word in forms}
    return " ".join(sorted(tags)), min((x for _, x in lemmas), key=len, default=word)


def dictionary_entry(word: str) -> tuple[str, str]:
    """The Penn tags that an English dictionary allows the word, and its shortest lemma.

    >>> dictionary_entry("Flies")
    ('NNS VBZ', 'fly')
    """
    return _look_up(word.lower())


def fit_featurizer(
    config: ConfigDict, sentences: Iterable[Sequence[str]], known_words: Iterable[str] = ()
) -> Featurizer:
    """The vocabularies of a network, from its `words` section of the config."""
    return Featurizer.fit(
        sentences,
        min_count=config.min_feature_count,
        min_word_count=config.min_word_count,
        known_words=known_words,
        affix_length=config.affix_length,
        shape=config.shape,
        extra_fn=dictionary_entry if config.dictionary else None,
    )


def restore_featurizer(config: ConfigDict, data: Mapping[str, Any]) -> Featurizer:
    """The featurizer whose `to_json` gave `data`."""
    return Featurizer.from_json(data, dictionary_entry if config.dictionary else None)


def encoder_config(config: ConfigDict, **changes: Any) -> EncoderConfig:
    """The `encoder` section of a config."""
    return EncoderConfig(**config.to_dict() | changes)
