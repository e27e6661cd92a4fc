"""The corpus `ud_english`, which is the English Web Treebank converted, and the PMB's supertags."""

from ccg.formats.pmb import read_conll
from training.conversion.convert import convert
from training.conversion.pmb import map_sentence
from training.core.downloads import Download, fetch, github
from training.syntax.corpora import Corpus, Example, Tagged

_EWT = ("UniversalDependencies/UD_English-EWT", "c491d62a7a0447946ac85b11308083ea61328ece")
_PMB = ("RikVN/DRS_parsing", "190838f9adea2af616eb76156d2e66c8565a6c6e")

EWT = {
    split: Download(f"ud/en_ewt-ud-{split}.conllu", github(*_EWT, f"en_ewt-ud-{split}.conllu"), sha)
    for split, sha in {
        "train": "4ee86f89e2f9949f9896cf515b41654e54ed53c8c0aa8d3390e4722084054c74",
        "dev": "705d6fe8baf41d1e8506cf095b69a718d73de14586ea9acd88ffcfbbd284ffe5",
        "test": "5343ee44f331584cfe309ae875f404ee4addaae9c8af1ff7ec1b03d18e3d3273",
    }.items()
}
PMB = {
    split: Download(
        f"ccg/pmb4-{split}.conll",
        github(*_PMB, f"parsing/layer_data/4.0.0/en/gold/{split}.conll"),
        sha,
    )
    for split, sha in {
        "train": "cdbb6035a71112ad1c0e1707b9a16f7180cc78fe6e5d308f9240ec2da22a3f7a",
        "dev": "ac2abf3c55607a13efea523d258854633b1225d6173031e69bf56023adafc761",
    }.items()
}


def load_ud_english() -> Corpus:
    """EWT's standard splits, without the few sentences that do not convert."""
    train, dev, test = (
        [Example(name, derivation) for name, derivation in convert(fetch(file), "english")]
        for file in EWT.values()
    )
    return Corpus(train, dev, {"test": test})


def load_pmb(split: str) -> list[Tagged]:
    """The PMB's `train` or `dev` sentences, with their supertags mapped."""
    return [map_sentence(sentence) for sentence in read_conll(fetch(PMB[split]))]
