"""Reads ISI's word lists, PropBank and a list of countries into the table that a model keeps."""

import collections
import json
import re
from collections.abc import Mapping, Sequence

from ml_collections import ConfigDict

from ccg.amr.fillers import FRAME
from ccg.amr.words.table import WordTable
from ccg.english.morphology import FUNCTION_WORDS
from ccg.textio import read_lines
from training.amr.corpora.named import WORD_LISTS
from training.amr.corpora.propbank import Roleset, load_rolesets
from training.core.downloads import Download, fetch, github

COUNTRIES = Download(
    "amr-lists/countries.json",
    github("mledoze/countries", "5e9f370050f83ad2ba4cb885f75d66114badf72c", "countries.json"),
    "69e45428770b8750c89a54ac6e6c91131c56cac930ec63551f9ee6d2a179f2da",
)
# The places that the list of countries lacks, or that AMR names in another way, with their types
# and demonyms.
_OTHER_PLACES = {
    "Africa": ("continent", "african"),
    "Antarctica": ("continent", "antarctic"),
    "Asia": ("continent", "asian"),
    "Europe": ("continent", "european"),
    "North America": ("continent", "north american"),
    "South America": ("continent", "south american"),
    "Latin America": ("world-region", "latin american"),
    "Middle East": ("world-region", "middle eastern"),
    "America": ("country", "american"),
    "Britain": ("country", "british"),
    "England": ("country", "english"),
    "Scotland": ("country", "scottish"),
    "Wales": ("country", "welsh"),
    "Korea": ("country", "korean"),
    "Turkey": ("country", "turkish"),
    "Argentina": ("country", "argentinian"),
    "Soviet Union": ("country", "soviet"),
}
_ABBREVIATIONS = {"us": "country", "usa": "country", "uk": "country", "uae": "country"}


def word_table_for(config: ConfigDict) -> WordTable:
    """The word lists, unless the config does without them."""
    uses_lists = config.induction.word_lists and config.corpus != "sample"
    return load_word_table() if uses_lists else WordTable({}, {}, {})


def _lines(name: str) -> list[str]:
    found = read_lines(fetch(WORD_LISTS[name]))
    return [line for line in found if line.strip() and not line.startswith("#")]


def _lemma(frame: str) -> str:
    return frame.rpartition("-")[0]


def _unused(rolesets: Sequence[Roleset], in_amr: Mapping[str, int]) -> list[str]:
    """The frames outside AMR, except a verb's where AMR has no frame for that verb."""
    lemmas = set(map(_lemma, in_amr)) | FUNCTION_WORDS
    return [
        frame
        for frame, _, _, aliases, _ in rolesets
        if frame not in in_amr and (_lemma(frame) in lemmas or (_lemma(frame), "v") not in aliases)
    ]


def _related(rolesets: Sequence[Roleset], in_amr: Mapping[str, int]) -> dict[str, list[str]]:
    """The frames and verbs behind derived words: by ISI's lists, then by PropBank's aliases."""
    related = collections.defaultdict[str, list[str]](list)
    for kind, word, _, *graph in map(str.split, _lines("verbalizations")):
        if kind != "DO-NOT-VERBALIZE":
            related[word] += filter(FRAME.fullmatch, graph)
    for frame, _, _, aliases, _ in rolesets:
        for word, part_of_speech in aliases:
            # A light verb's alias, such as "make-decision", adds nothing to its noun's.
            if frame in in_amr and word != _lemma(frame) and part_of_speech != "l":
                related[word].append(frame)
    for line in _lines("morphology"):
        verb, *nouns = re.findall(r'"([^"]+)"', line)
        for noun in nouns:
            if verb not in map(_lemma, related[noun]):  # An alias has told which sense it is.
                related[noun].append(verb)
    return {word: list(dict.fromkeys(others)) for word, others in related.items() if others}


def _synonyms(rolesets: Sequence[Roleset], in_amr: Mapping[str, int]) -> dict[str, str]:
    """For each frame, the first sense of the word that opens its gloss, if their roles agree."""
    first = {_lemma(frame): frame for frame in sorted(in_amr, reverse=True)}
    found = {}
    for frame, gloss, roles, _, _ in rolesets:
        openings = re.findall(r"(?:^|[,;/] ?)(?:to |be )?([a-z]+)", gloss.lower())
        for word in openings:
            is_light = word in FUNCTION_WORDS or word in ("make", "become", "cause", "get", "act")
            if word in first and word != _lemma(frame) and not is_light:
                if in_amr[first[word]] & 0b11 == roles & 0b11:
                    found[frame] = first[word]
                break
    return found


def _places() -> tuple[dict[str, str], dict[str, str]]:
    """The types of places, and the places of demonyms."""
    countries = json.loads("\n".join(read_lines(fetch(COUNTRIES))))
    types, demonyms = dict[str, str](), dict[str, str]()
    # The last to claim a word keeps it: "French" is of France, and not of its islands.
    for country in sorted(countries, key=lambda c: (bool(c["independent"]), c["area"])):
        name = country["name"]["common"]
        types |= dict.fromkeys(country["capital"], "city")
        types |= dict.fromkeys([name, country["name"]["official"]], "country")
        types.setdefault(country["subregion"], "world-region")
        demonyms |= dict.fromkeys(re.split(", ?|/", country["demonyms"]["eng"]["m"].lower()), name)
    for name, (kind, demonym) in _OTHER_PLACES.items():
        types[name], demonyms[demonym] = kind, name
    places = {name.lower().replace(".", ""): kind for name, kind in types.items() if name}
    demonyms = {word: name for word, name in demonyms.items() if word and word not in places}
    return places | _ABBREVIATIONS, demonyms


def load_word_table() -> WordTable:
    """The frames of both ISI's list and PropBank, and what the other lists say of words."""
    rolesets = load_rolesets()
    frames = {
        line.split()[0]: sum({1 << int(n) for n in re.findall(r"\bARG(\d):", line)})
        for line in _lines("frames")
    }
    in_amr = frames | {roleset.frame: roleset.roles for roleset in rolesets if roleset.in_amr}
    for roleset in rolesets:
        frames[roleset.frame] = frames.get(roleset.frame, 0) | roleset.roles
    role_nouns = {
        line.split()[1]: kind
        for kind, name in ((1, "organization_roles"), (2, "relation_roles"))
        for line in _lines(name)
        if line.startswith("USE-")
    }
    places, demonyms = _places()
    return WordTable(
        frames=frames,
        related=_related(rolesets, in_amr),
        role_nouns=role_nouns,
        unused=_unused(rolesets, in_amr),
        synonyms=_synonyms(rolesets, in_amr),
        places=places,
        demonyms=demonyms,
    )
