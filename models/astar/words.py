"""What the syntactic networks know of a word: its spelling and its entry in a dictionary."""

import functools
import importlib.metadata
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from ccg.caches import remembered, source_digest
from models.layers.encoder import EncoderConfig, Featurizer


def _make_dictionary() -> dict[str, tuple[str, str]]:
    """The entry of every word in LemmInflect's tables. Its network for other words is not used."""
    import lemminflect
    from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec
    from lemminflect.codecs.OverridesCodec import OverridesCodec

    listed = LemmaLUCodec.load(lemminflect.config.lemma_lu_fn)
    listed |= OverridesCodec.load(lemminflect.config.lemma_overrides_fn)
    inflections, entries = functools.cache(lemminflect.getAllInflections), {}
    for word in filter(lambda word: word == word.lower(), listed):
        lemmas = [(x, pos) for pos, found in lemminflect.getAllLemmas(word).items() for x in found]
        paradigms = (inflections(*lemma) for lemma in lemmas)
        tags = {tag for paradigm in paradigms for tag, forms in paradigm.items() if word in forms}
        entries[word] = sys.intern(" ".join(sorted(tags))), min((x for x, _ in lemmas), key=len)
    return entries


@functools.cache
def _dictionary() -> dict[str, tuple[str, str]]:
    key = importlib.metadata.version("lemminflect"), source_digest(Path(__file__))
    return remembered(key, _make_dictionary)


def dictionary_entry(word: str) -> tuple[str, str]:
    """The Penn tags that an English dictionary allows the word, and its shortest lemma.

    >>> dictionary_entry("Flies")
    ('NNS VBZ', 'fly')
    """
    word = word.lower()
    return _dictionary().get(word) or ("", word)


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
