"""Reads PropBank 3.4's frames, which it calls rolesets, with their aliases, glosses and roles."""

import hashlib
import json
import re
import tarfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from ccg.amr.fillers import FRAME
from ccg.errors import CcgError
from training.core.downloads import Download, fetch

# GitHub does not keep an archive's bytes the same, so the hash is of the rolesets that are read.
ARCHIVE = Download(
    "amr-lists/propbank-frames.tar.gz",
    "https://github.com/propbank/propbank-frames/archive/"
    "c66e0ccf28b53f00051b187db83e937b5bee2e32.tar.gz",
    "",
)
_ROLESETS_SHA256 = "0f82fda3b22f7ed9b78dbc84456932d1c9190196e3e7529d2d8d87416701fc9a"


class Roleset(NamedTuple):
    """One sense of a word.

    Attributes:
      frame: Its name as AMR spells it, such as `turn-off-07`.
      gloss: A few words on what it means.
      roles: Bit n is set if it has ARGn.
      aliases: The words that express it, each with PropBank's letter for its part of speech.
      in_amr: Whether AMR uses it.
    """

    frame: str
    gloss: str
    roles: int
    aliases: list[tuple[str, str]]
    in_amr: bool


def _hyphenated(text: str) -> str:
    return re.sub(r"[_. ]", "-", text.strip().lower())


def _roleset(element: ElementTree.Element) -> Roleset:
    numbers = {role.get("n", "") for role in element.iterfind("roles/role")}
    aliases = element.iterfind("aliases/alias")
    return Roleset(
        _hyphenated(element.get("id", "")),
        element.get("name", ""),
        sum(1 << int(number) for number in numbers if number.isdigit()),
        [(_hyphenated(alias.text), alias.get("pos", "")) for alias in aliases if alias.text],
        element.find("usagenotes/usage[@resource='AMR'][@inuse='+']") is not None,
    )


def read_rolesets(path: Path) -> list[Roleset]:
    """The rolesets of an archive's `frames` folder that AMR can spell, in order of their names."""
    found: list[Roleset] = []
    try:
        with tarfile.open(path, "r|gz") as archive:
            for member in archive:
                if Path(member.name).match("frames/*.xml") and (xml := archive.extractfile(member)):
                    found += map(_roleset, ElementTree.parse(xml).iter("roleset"))
    except (tarfile.TarError, ElementTree.ParseError) as error:
        raise CcgError(f"{path} is damaged ({error}); get it again from {ARCHIVE.url}") from None
    return sorted(roleset for roleset in found if FRAME.fullmatch(roleset.frame))


def load_rolesets() -> list[Roleset]:
    """The rolesets of the pinned PropBank."""
    rolesets = read_rolesets(path := fetch(ARCHIVE))
    if hashlib.sha256(json.dumps(rolesets).encode()).hexdigest() != _ROLESETS_SHA256:
        raise CcgError(f"{path} has other frames than expected; get it again from {ARCHIVE.url}")
    return rolesets
