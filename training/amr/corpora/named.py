"""The AMR corpora: the embedded sample, the public ones, and the user's own files."""

import glob
import hashlib
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ml_collections import ConfigDict

from ccg.errors import CcgError, FormatError
from ccg.formats.penman import AmrExample, iter_amr, parse_amr
from ccg.textio import read_lines
from training.amr.corpora import guidelines
from training.amr.corpora.sources import pinned
from training.core.downloads import Download, fetch, find_local, github

SAMPLE = Path(__file__).with_name("sample.amr")
PROXY = "proxy:"  # Before an LDC folder: only its newswire, the split of Misra and Artzi (2016).
HELD_OUT = 10  # Without dev files, every tenth training sentence is dev.

# As in amr-release-1.0-dev-proxy.txt and deft-p2-amr-r1-amrs-test-dfa.txt.
_LDC_FILE = re.compile(r".*amr.*-(?:training|dev|test)-[\w-]+\.txt(?:\.gz)?")

_WORLD = "flipz357/AMR-World", "e088f76b928661a6028632dc7b0a4a0c419ba08a"
_BANK, _LISTS = github(*_WORLD, "data/reference_amrs"), github(*_WORLD, "data/dictionaries")
_WISER = github("emorynlp/wiser", "bea0996b2379a7208891dd67762258a516a7cea0", "wiser-dialogue")
_QALD = github("IBM/AMR-annotations", "5f1f224f208ce0f2ed2c5487699cde5c5e2139ea", "qald-9-amr")
_BAMBOO = github(
    "flipz357/bamboo-amr-benchmark", "df6943cb2aececd4784611fd9bf34b277646bafe", "sts/main"
)
_BOXER = github(
    "chrzyki/candc", "8216ced1007c1812475ff2da844f3a41f0189c77", "candc/src/prolog/boxer/knowledge"
)


def _pinned(name: str, upstream: str, sha256: str) -> Download:
    return Download(name, f"{upstream}/{Path(name).name}", sha256)


LITTLE_PRINCE = _pinned(
    "amr/amr-bank-struct-v3.0.txt",
    _BANK,
    "e01d58ff8b5bf086056d14bcac47bca83de8f2cd3b8f47532864e6a64138fdc9",
)
BIO_TRAIN = _pinned(
    "amr/amr-release-training-bio.txt",
    _BANK,
    "a77d61dc9337ed2aa1182876d3b9c76e8923499441380845449ca95c8bd0b30d",
)
BIO_DEV = _pinned(
    "amr/amr-release-dev-bio.txt",
    _BANK,
    "979139d60ce736ab03f4a18f1ffbff30bc8779dd98f5eb429eead22d309c8d72",
)
BIO_TEST = _pinned(
    "amr/amr-release-test-bio.txt",
    _BANK,
    "8d1d70602a878e91956078c05cfbdcba98345518a7cc60f4e2b5ace86124c425",
)
DIALOGUE = _pinned(
    "amr/amr_dialogue_corpus.penman",
    _WISER,
    "82ad7c6c98bee0ffc584e8adfd500b20a6585923c0a231acf1c003374d4fcfa9",
)
QUESTIONS = _pinned(
    "amr/qald-9-amr-train.txt",
    _QALD,
    "dcb39529b456e0b61d375ed2dd3e8ad3a17cee6306fc656bafb825251d9082a8",
)
SILVER = [
    _pinned(f"amr-silver/{name}.amr", _BAMBOO, sha256)
    for name, sha256 in {
        "src.dev": "7d60385cfe82fc8836add874be78aeb12c7c036e73f686e362337a261fc66ae9",
        "src.test": "b339bf34943ee6a400785f13f536b4911de301319816e2e4107a61f5035cbdb2",
        "src.train": "f88e5e2710982360c113ed4952c3905efd53774d16cffc6c4f31828a636defae",
        "tgt.dev": "38c3d7020335707861c15af48d1befe48b361214ab9cd7d84de53b377f3e9746",
        "tgt.test": "e11f5f58348734e0bad1a7c1df50fa4833f77b5871c03ad6ad21addacf4dede7",
        "tgt.train": "6bc998f0fddd205b164fd91d217ae7e853dcdcbdcc355dbbddfe4fe92c46ec3e",
    }.items()
]
BIO_TRAIN_GRAPHS = 838  # The pinned file is cut off inside the next graph.

WORD_LISTS = {
    "frames": _pinned(
        "amr-lists/propbank-amr-frames-arg-descr.txt",
        _LISTS,
        "7f447486e868d03a5b030ad0f1b8c6a4346a0c84013693602471f2d708f005dc",
    ),
    "verbalizations": _pinned(
        "amr-lists/verbalization-list-v1.06.txt",
        _LISTS,
        "32d01441d57cac2a0d79617a47fc11cc60d534f016a08ce67bdf4d67eef9e274",
    ),
    "morphology": _pinned(
        "amr-lists/morph-verbalization-v1.01.txt",
        _LISTS,
        "5c6c0489a11ee2bf4e002e97a223e6c8669151ebda2b5e6a937a8d91382bab29",
    ),
    "relation_roles": _pinned(
        "amr-lists/have-rel-role-91-roles-v1.06.txt",
        _LISTS,
        "32f6938182e6fd9115bad258c660edb37a7e32b2d9f139a994cc8b1aec891400",
    ),
    "organization_roles": _pinned(
        "amr-lists/have-org-role-91-roles-v1.01.txt",
        _BOXER,
        "a4589178725cff06cc197b3dfe041c164e8b7748e562daf26f06004c54efef45",
    ),
}


def plain(text: str) -> str:
    """The same string for sentences that differ only in capitals, spaces and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


class Corpus(NamedTuple):
    """Sentences with graphs, without `:wiki` links.

    Attributes:
      dev: The dev sets by name. The first is the main one.
      test: Empty if the corpus has no test set.
    """

    train: list[AmrExample]
    dev: dict[str, list[AmrExample]]
    test: list[AmrExample]

    def held_out(self) -> set[str]:
        """The dev and test sentences, as `plain` writes them."""
        return {plain(e.text) for part in (*self.dev.values(), self.test) for e in part}

    def digest(self) -> str:
        """A hash of the training and dev data, for `Workdir.pin` and for a stage's settings."""
        parts = [[(e.text, e.tree.node) for e in part] for part in (self.train, *self.dev.values())]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _report(message: str) -> None:
    print(message, file=sys.stderr)


def _iter_pairs(path: str | os.PathLike) -> Iterator[AmrExample]:
    skipped: list[FormatError] = []
    example = None
    for example in parse_amr(read_lines(path), path, wiki=False, on_error=skipped.append):
        if not example.text.strip():
            raise FormatError("this graph has no `# ::snt` sentence above it", path, example.line)
        yield example
    if example is None:
        raise skipped[0] if skipped else FormatError("there is no PENMAN graph in this file", path)
    for error in skipped:
        _report(f"Skipped a graph: {error}")


def read_pairs(path: str | os.PathLike) -> list[AmrExample]:
    """A file's graphs without `:wiki` links. Each must have its sentence.

    A graph that is wrong inside, as when it defines a variable twice, is reported and skipped.
    """
    return list(_iter_pairs(path))


def _sample() -> Corpus:
    examples = read_pairs(SAMPLE)
    train, dev = ([e for e in examples if e.id.startswith(part)] for part in ("train", "dev"))
    return Corpus(train, {"sample": dev}, [])


def _little_prince() -> Corpus:
    examples = read_pairs(fetch(LITTLE_PRINCE))
    return Corpus(examples[288:], {"little_prince": examples[:145]}, examples[145:288])


def _bio_train() -> list[AmrExample]:
    return list(itertools.islice(iter_amr(fetch(BIO_TRAIN), wiki=False), BIO_TRAIN_GRAPHS))


def _bio() -> Corpus:
    train, dev = _bio_train(), {"bio": read_pairs(fetch(BIO_DEV))}
    if os.environ.get("CCG_DATA") and not find_local(BIO_TEST.name):
        _report(f"CCG_DATA has no {BIO_TEST.name}, so this run has no test set")
        return Corpus(train, dev, [])
    return Corpus(train, dev, read_pairs(fetch(BIO_TEST)))


def _open() -> Corpus:
    train, dev, test = _little_prince()
    train += _bio_train() + read_pairs(fetch(DIALOGUE)) + read_pairs(fetch(QUESTIONS))
    return Corpus(train, dev | {"bio": read_pairs(fetch(BIO_DEV))}, test)


def _guidelines() -> Corpus:
    train, dev = guidelines.read_split()
    distinct = {plain(example.text): example for graph in dev for example in graph}
    unseen = (graph for graph in train if all(plain(e.text) not in distinct for e in graph))
    return Corpus([*itertools.chain(*unseen)], {"guidelines": [*distinct.values()]}, [])


def _all() -> Corpus:
    """`open`, ISI's examples and the SCOUT dialogues. Of the last two, each sentence comes once."""
    (train, dev, test), isi = _open(), _guidelines()
    in_guidelines = isi.held_out()
    corpus = Corpus([e for e in train if plain(e.text) not in in_guidelines], dev | isi.dev, test)
    scout = read_pairs(fetch(*pinned("amr/Standard-AMR-all")))
    new, known = {plain(e.text): e for e in (*scout, *isi.train)}, corpus.held_out()
    corpus.train.extend(example for key, example in new.items() if key not in known)
    return corpus


CORPORA: dict[str, Callable[[], Corpus]] = {
    "sample": _sample,
    "little_prince": _little_prince,
    "bio": _bio,
    "open": _open,
    "guidelines": _guidelines,
    "all": _all,
}
DEV_SETS: dict[str, Callable[[], list[AmrExample]]] = {
    "little_prince": lambda: _little_prince().dev["little_prince"],
    "bio": lambda: read_pairs(fetch(BIO_DEV)),
    "guidelines": lambda: _guidelines().dev["guidelines"],
}
# These are trained on in the conventions of AMR 3. Any other corpus keeps its own, as its dev does.
IN_AMR_3 = frozenset(CORPORA) - {"sample", "bio"}


def split_sources(sources: str) -> list[str]:
    """The comma-separated parts of a config's field, unless it is a path that has a comma."""
    parts = [sources] if os.path.exists(sources) else map(str.strip, sources.split(","))
    return [part for part in parts if part]


def iter_files(pattern: str, names: Iterable[str] = CORPORA) -> Iterator[AmrExample]:
    """The graphs in a file, a glob pattern or a folder. An error offers the corpora in `names`."""
    if os.path.exists(pattern := os.path.expanduser(pattern)):
        pattern = glob.escape(pattern) + ("/*" if os.path.isdir(pattern) else "")
    if not (paths := sorted(filter(os.path.isfile, glob.glob(pattern)))):
        raise CcgError(f"no file matches {pattern}; the named corpora are {', '.join(names)}")
    for path in paths:
        yield from _iter_pairs(path)


def _read_all(patterns: str) -> list[AmrExample]:
    return [example for pattern in split_sources(patterns) for example in iter_files(pattern)]


def _release_files(folder: Path) -> list[Path]:
    """The files of one part of a split. Beside the LDC's own, any others are tools' copies."""
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    return [path for path in files if _LDC_FILE.fullmatch(path.name)] or files


def _own(source: str) -> Corpus:
    """The user's training files, or an LDC release (1.0, 2.0 or 3.0) with its standard split."""
    proxy, root = source.startswith(PROXY), source.removeprefix(PROXY)
    for inner in "data/amrs/split", "data/split", "amrs/split", "split", ".":
        split = Path(os.path.expanduser(root), inner)
        if os.path.isdir(split / "training"):
            parts = [_release_files(split / part) for part in ("training", "dev", "test")]
            parts = [[p for p in paths if not proxy or "proxy" in p.name] for paths in parts]
            if not parts[0]:
                raise CcgError(f"{split / 'training'} has no {'proxy' if proxy else 'AMR'} file")
            train, dev, test = ([e for path in paths for e in read_pairs(path)] for paths in parts)
            return Corpus(train, {"dev": dev} if dev else {}, test)
    if proxy:
        raise CcgError(f"{root} is not an LDC release: it has no split/training folder")
    return Corpus(_read_all(source), {}, [])


def load_corpus(config: ConfigDict) -> Corpus:
    """The corpus that a config names.

    `config.corpus` is a name in `CORPORA`, an LDC release folder, `proxy:` and such a folder, or
    training files. The optional `config.dev_files` and `config.test_files` replace its dev and test
    sets.
    """
    train, dev, test = CORPORA[config.corpus]() if config.corpus in CORPORA else _own(config.corpus)
    if config.get("dev_files"):
        dev = {"dev": _read_all(config.dev_files)}
    if config.get("test_files"):
        test = _read_all(config.test_files)
    if not dev:
        if len(train) < HELD_OUT:
            raise CcgError(f"{config.corpus} is too small to split; name --config.dev_files")
        dev = {"dev": train[HELD_OUT - 1 :: HELD_OUT]}
        del train[HELD_OUT - 1 :: HELD_OUT]
        _report(f"No dev_files: holding out {len(dev['dev'])} training sentences as dev")
    return Corpus(train, dev, test)
