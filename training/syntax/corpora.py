"""The treebanks that the syntactic parser trains on and is scored against."""

import collections
import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ccg.categories import Category
from ccg.derivation import Derivation
from ccg.errors import CcgError, FormatError
from ccg.formats.auto import parse_entries
from ccg.formats.parg import read_parg
from ccg.syntax.dependencies import Dependency, dependencies
from ccg.syntax.treebank import mark_coordination
from ccg.textio import read_lines
from training.core.downloads import find_local

CORPORA = ("sample", "ewt", "ud_english", "ccgbank", "auto")
SAMPLE = Path(__file__).with_name("sample.auto")
CCGBANK_SECTIONS = {"train": range(2, 22), "dev": range(1), "test": range(23, 24)}
MIN_SLOT_COUNT = 10  # The A* paper scores a category's slot only if training has it this often.


@dataclasses.dataclass(frozen=True)
class Example:
    """A sentence with its derivation, and with the treebank's own dependencies if it has them.

    Attributes:
      listed: Its dependencies in a copy of CCGbank.
      parg: The PARG folder of that copy.
    """

    id: str
    derivation: Derivation
    listed: Sequence[Dependency] | None = None
    parg: Path | None = None

    @functools.cached_property
    def tokens(self) -> tuple[str, ...]:
        return tuple(step.word for step in self.derivation.leaves())

    @functools.cached_property
    def supertags(self) -> tuple[Category, ...]:
        return tuple(step.category for step in self.derivation.leaves())

    @functools.cached_property
    def pos(self) -> tuple[str, ...]:
        return tuple(step.pos for step in self.derivation.leaves())

    @functools.cached_property
    def dependencies(self) -> Sequence[Dependency]:
        return dependencies(self.derivation) if self.listed is None else self.listed


class Tagged(NamedTuple):
    """A sentence with no derivation. An unknown supertag is None, and an unknown POS empty."""

    id: str
    tokens: tuple[str, ...]
    supertags: tuple[Category | None, ...]
    pos: tuple[str, ...]


class Corpus(NamedTuple):
    """A treebank's splits, its test sets by name, and more training text for the tagger alone."""

    train: list[Example]
    dev: list[Example]
    tests: dict[str, list[Example]]
    tagged: Sequence[Tagged] = ()


def read_examples(path: str | PathLike, *, skip_bad: bool = False) -> list[Example]:
    """The sentences of an AUTO file, or of the `.auto` files under a folder.

    A file in a copy of CCGbank gets the dependencies of its PARG file.

    Args:
      path: The file or folder.
      skip_bad: Report and skip lines that cannot be read, where the default is an error.
    """
    files = _auto_files(Path(path)) if Path(path).is_dir() else [path]
    examples: list[Example] = []
    skipped: list[FormatError] = []
    for file in files:
        examples += parse_examples(read_lines(file), file, skipped.append if skip_bad else None)
    if not examples:
        raise skipped[0] if skipped else FormatError("there is no derivation to read", path)
    if skipped:
        message = f"Skipped {len(skipped)} unreadable derivation(s); the first: {skipped[0]}"
        print(message, file=sys.stderr)
    return examples


def parse_examples(
    lines: Iterable[str],
    path: str | PathLike,
    on_error: Callable[[FormatError], None] | None = None,
) -> Iterator[Example]:
    """The sentences in the lines of one AUTO file; see `read_examples`."""
    parg = _parg_file(Path(path))
    listed, folder = (dict(read_parg(parg)), parg.parents[1]) if parg else ({}, None)
    for name, derivation in parse_entries(lines, path, on_error):
        if parg and name not in listed:
            raise FormatError(f"sentence {name} is missing", parg)
        yield Example(name, mark_coordination(derivation), listed.get(name), folder)


@functools.cache
def frequent_slots(parg: Path) -> frozenset[tuple[Category, int]] | None:
    """The categories and slots that the A* paper scores, from CCGbank's PARG folder.

    None if the folder lacks a training section.
    """
    sections = [sorted((parg / f"{at:02}").glob("*.parg*")) for at in CCGBANK_SECTIONS["train"]]
    if not all(sections):
        return None
    sentences = (found for files in sections for file in files for _, found in read_parg(file))
    counts = collections.Counter((d.category, d.slot) for found in sentences for d in found)
    return frozenset(slot for slot, count in counts.items() if count >= MIN_SLOT_COUNT)


def _auto_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.name.endswith((".auto", ".auto.gz")))


def _parg_file(auto: Path) -> Path | None:
    """`PARG/00/wsj_0001.parg` for `AUTO/00/wsj_0001.auto`, if it exists."""
    section = auto.resolve().parent
    if section.parent.name != "AUTO":
        return None
    parg = section.parent.with_name("PARG") / section.name / auto.name.replace(".auto", ".parg")
    return parg if parg.is_file() else None


def load_corpus(name: str, path: str = "") -> Corpus:
    """A corpus by its name in `CORPORA`.

    Args:
      name: `sample` is embedded. `ewt` is Tran and Miyao's conversion of EWT and PUD, found under
        `path` or `CCG_DATA`. `ud_english` is downloaded and converted. `ccgbank` is the copy at
        `path`. `auto` is the user's: a folder with train, dev and test files, or one file.
      path: Where the corpus is.
    """
    if name not in CORPORA:
        raise CcgError(f"unknown corpus {name!r}; the corpora are {', '.join(CORPORA)}")
    if name == "sample":
        return _split(read_examples(SAMPLE), every=5)
    if name == "ewt":
        return _ewt(path)
    if name == "ud_english":
        from training.conversion.corpus import load_ud_english

        return load_ud_english()
    if not path or not Path(path).exists():
        raise CcgError(f"the corpus {name} needs the path of your copy; {path!r} is not one")
    return _ccgbank(Path(path)) if name == "ccgbank" else _own(Path(path))


def _split(examples: list[Example], every: int) -> Corpus:
    """Holds out each `every`th sentence as dev."""
    if len(examples) < 2:
        raise CcgError("a corpus needs at least two sentences")
    train = [example for at, example in enumerate(examples) if at % every]
    return Corpus(train, examples[::every], {})


def _ewt(path: str) -> Corpus:
    def read(stem: str) -> list[Example]:
        name = f"{stem}.auto"
        given = (file for file in (Path(path, name), Path(path, f"{name}.gz")) if file.is_file())
        file = next(given, None) if path else find_local(f"ccg/{name}")
        if file is None:
            raise CcgError(
                f"the corpus ewt has no download, and {path or '$CCG_DATA/ccg'} has no {name}; "
                "the corpus ud_english is converted from public files"
            )
        return read_examples(file, skip_bad=True)  # A few categories are thousands of letters long.

    train, dev, test = (read(f"en_ewt-ud-{split}") for split in ("train", "dev", "test"))
    return Corpus(train, dev, {"test": test, "pud": read("en_pud-ud-test")})


def _ccgbank(root: Path) -> Corpus:
    places = (root, root / "AUTO", root / "data" / "AUTO", root / "ccgbank_1_1" / "data" / "AUTO")
    auto = next((place for place in places if (place / "00").is_dir()), None)
    if auto is None:
        raise CcgError(f"{root} is not a copy of CCGbank: it has no data/AUTO/00")

    def read(sections: Iterable[int]) -> list[Example]:
        folders = [auto / f"{section:02}" for section in sections]
        if missing := [folder.name for folder in folders if not folder.is_dir()]:
            raise CcgError(f"{auto} lacks the section(s) {', '.join(missing)}")
        return [example for folder in folders for example in read_examples(folder, skip_bad=True)]

    train, dev, test = (read(sections) for sections in CCGBANK_SECTIONS.values())
    if any(example.listed is None for example in dev + test):
        raise CcgError(f"{auto.parent} lacks PARG files for sections 00 and 23, the gold standard")
    return Corpus(train, dev, {"test": test})


def _own(path: Path) -> Corpus:
    if not path.is_dir():
        return _split(read_examples(path), every=10)
    splits: dict[str, list[Example]] = {"train": [], "dev": [], "test": []}
    for file in _auto_files(path):
        named = [word for word in re.split(r"[\W_]", str(file.relative_to(path))) if word in splits]
        if not named:
            raise CcgError(f"{file}: the name must say train, dev or test")
        splits[named[-1]] += read_examples(file)
    if not splits["train"]:
        raise CcgError(f"{path} has no training file, such as train.auto")
    tests = {"test": splits["test"]} if splits["test"] else {}
    if not splits["dev"]:
        return _split(splits["train"], every=10)._replace(tests=tests)
    return Corpus(splits["train"], splits["dev"], tests)
