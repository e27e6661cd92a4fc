"""Reads ISI's word lists into the table that a model keeps."""

import collections
import re

from ml_collections import ConfigDict

from ccg.amr.fillers import FRAME
from ccg.amr.proposals import WordTable
from ccg.textio import read_lines
from training.amr.corpora.named import WORD_LISTS
from training.core.downloads import fetch


def word_table_for(config: ConfigDict) -> WordTable:
    """The word lists, unless the config does without them."""
    uses_lists = config.induction.word_lists and config.corpus != "sample"
    return load_word_table() if uses_lists else WordTable({}, {}, {})


def load_word_table() -> WordTable:
    """PropBank's frames, the verbs and frames behind derived words, and the role nouns."""

    def lines(name: str) -> list[str]:
        found = read_lines(fetch(WORD_LISTS[name]))
        return [line for line in found if line.strip() and not line.startswith("#")]

    frames = {
        line.split()[0]: sum({1 << int(n) for n in re.findall(r"\bARG(\d):", line)})
        for line in lines("frames")
    }
    related = collections.defaultdict[str, list[str]](list)
    for kind, word, _, *graph in map(str.split, lines("verbalizations")):
        if kind != "DO-NOT-VERBALIZE":
            related[word] += filter(FRAME.fullmatch, graph)
    for line in lines("morphology"):
        verb, *nouns = re.findall(r'"([^"]+)"', line)
        for noun in nouns:
            related[noun].append(verb)
    role_nouns = {
        line.split()[1]: kind
        for kind, name in ((1, "organization_roles"), (2, "relation_roles"))
        for line in lines(name)
        if line.startswith("USE-")
    }
    return WordTable(frames, {w: list(dict.fromkeys(r)) for w, r in related.items()}, role_nouns)
