"""The corpora of the lambda-calculus task: the embedded sample, Geo880, and a user's own files."""

import glob
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ml_collections import ConfigDict

from ccg.errors import CcgError
from ccg.logic.files import Listed, Pair, read_lexicon, read_pairs, read_types
from ccg.logic.types import Types
from training.core.downloads import Download, fetch, github

SAMPLE = Path(__file__).with_name("sample")
NO_FILES = "none"  # As `lexicon`, it leaves out a named corpus's own lexicons.
FOLDS = [f"fold{number}.ccg" for number in range(10)]

_SPF = github("lil-lab/spf", "master", "geoquery")
_GEO_HASHES = {
    "fold0.ccg": "6207a47857a015b7d307e0d84ec99975bac2fb5a566f2c9e76b269c1799038c2",
    "fold1.ccg": "a693218e701eb4974670e4a7d22730d84faa78b6d392514d0c01bec678c831e3",
    "fold2.ccg": "f9660440b22825dcd1535fb9492dd47c9b13911096a3198aaa5afc857eb1b67c",
    "fold3.ccg": "4021dee7887be76dff43d13bb53cb6c5fdc40e9e0960cd1f73a3624286cbd1a1",
    "fold4.ccg": "251947f7a80d955639d1d07f3604847e653368970eaa0464573e65d3eea4d12d",
    "fold5.ccg": "4265bdc7c6b38324b0141078c94686de835cb18d621026c84eb5a5f01d7433af",
    "fold6.ccg": "16a52369d337bae0dcbfc8697b870c81cd1cd139b3c4d7e4e3106782e5358c54",
    "fold7.ccg": "412a63371f402cebf2e35ae904a056f026b16b15342588a6605324ce72699b12",
    "fold8.ccg": "b3887143cb882fbda79adaa53e91942476a20d4a4c38e3656ad4edf4fae64477",
    "fold9.ccg": "f1059142c121c1f3920debdbdc1b50bd8fe9e4b992986860f06672e3c0093d7b",
    "test.ccg": "b1022ddeaa7776e34473d71064c789736750d7a1d636d27a92624266f5f23ff3",
    "np-list.lex": "1b6a9ff205956696b3c83f52519c18f914cf322ef7950b5bf2cf47bf17250811",
    "seed.lex": "343219d657443e0ee1abc4114cffe8bbaa08b5d52ecbafda70714895b9b3feed",
    "geo.types": "3820d706d7f3ae9d7de0e648a93b9effcd3eee960eac4ea15b3648f15eb43d39",
}


def geo_file(name: str) -> Path:
    """A file of Geo880, as Cornell SPF distributes it."""
    folder = "experiments/data" if name.endswith(".ccg") else "resources"
    return fetch(Download(f"geoquery/{name}", f"{_SPF}/{folder}/{name}", _GEO_HASHES[name]))


# The files of each named corpus, by the config's field that replaces them.
_NAMED: dict[str, tuple[Callable[[str], Path], dict[str, list[str]]]] = {
    "sample": (
        SAMPLE.joinpath,
        {
            "corpus": ["train.ccg"],
            "dev_files": ["dev.ccg"],
            "types": ["films.types"],
            "lexicon": ["names.lex"],
        },
    ),
    "geo880": (
        geo_file,
        {
            "corpus": FOLDS,
            "test_files": ["test.ccg"],
            "types": ["geo.types"],
            "lexicon": ["np-list.lex", "seed.lex"],
        },
    ),
}


class Corpus(NamedTuple):
    """Sentences with forms, their types, and the lexicons' entries. Dev and test may be empty."""

    train: list[Pair]
    dev: dict[str, list[Pair]]
    test: list[Pair]
    types: Types
    listed: list[Listed]

    def digest(self) -> str:
        """A hash of all that training reads, for `Workdir.pin` and for a stage's settings."""
        parts = [pair[:2] for pair in self.train], self.types.parents, self.listed
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _files(config: ConfigDict, field: str) -> list[str | Path]:
    """The files that a field names, or else those of the named corpus."""
    value = config[field]
    if config.corpus in _NAMED and (field == "corpus" or not value):
        find_fn, names = _NAMED[config.corpus]
        return [*map(find_fn, names.get(field, ()))]
    paths: list[str | Path] = []
    for pattern in [value] if os.path.exists(value) else value.split(",") * (value != NO_FILES):
        if os.path.isfile(pattern := os.path.expanduser(pattern.strip())):
            paths.append(pattern)
        elif pattern:
            if not (found := sorted(filter(os.path.isfile, glob.glob(pattern)))):
                hint = f"; the named corpora are {', '.join(_NAMED)}" * (field == "corpus")
                raise CcgError(f"{field}: no file matches {pattern}{hint}")
            paths += found
    return paths


def load_corpus(config: ConfigDict, types: Types | None = None) -> Corpus:
    """The config's corpus. `types` is the hierarchy to use if the config names none."""
    if len(hierarchies := _files(config, "types")) > 1:
        raise CcgError("types must be one file")
    types = read_types(hierarchies[0]) if hierarchies else types or Types()
    train, dev, test = (
        [pair for path in _files(config, field) for pair in read_pairs(path, types)]
        for field in ("corpus", "dev_files", "test_files")
    )
    if not train:
        raise CcgError(f"corpus must name training files, or be one of {', '.join(_NAMED)}")
    listed = [entry for path in _files(config, "lexicon") for entry in read_lexicon(path, types)]
    return Corpus(train, {"dev": dev} if dev else {}, test, types, listed)
