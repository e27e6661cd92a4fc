"""The examples of constructions in ISI's AMR dictionary and guidelines.

Several sentences may share one graph. Every fourth graph, with all its sentences, is dev.
"""

import hashlib
import re
from pathlib import Path

from ccg.errors import CcgError
from ccg.formats.penman import AmrExample, parse_amr, split_entries
from ccg.textio import read_lines
from training.amr.corpora.sources import pinned
from training.core.downloads import fetch, find_local

DEV_EVERY = 4
# Of the dictionary's examples that are used, so that a copy without the others passes too.
_DICTIONARY_DIGEST = "d1b5545d17b23f6fdedd05a29a542b8c3b79a1cde92b81bd99d42a3284614322"
_SENTENCE = "# ::snt "
_REMARK = re.compile(r"\s+\((?:colloquially[^()]*|\?+)\)$")  # The authors' note on a sentence.


def _read(path: Path, prefix: str = "") -> list[list[AmrExample]]:
    """For each graph whose id starts with `prefix`, an example for each of its sentences."""
    found = []
    for first, metadata, lines in split_entries(read_lines(path)):
        if metadata.get("id", "").startswith(prefix):
            (example,) = parse_amr(lines, path, wiki=False, first_line=first)
            texts = [line[len(_SENTENCE) :].strip() for line in lines if line.startswith(_SENTENCE)]
            found.append([example._replace(text=_REMARK.sub("", text)) for text in texts if text])
    return found


def _dictionary() -> list[list[AmrExample]]:
    (file,) = pinned("amr/amr-dict-examples")
    path = find_local(file.name) or fetch(file)
    graphs = _read(path, "isi_")
    content = ascii([(e.id, e.text, e.tree.node) for graph in graphs for e in graph])
    if hashlib.sha256(content.encode()).hexdigest() != _DICTIONARY_DIGEST:
        raise CcgError(f"{path} does not have the expected examples; get it again from {file.url}")
    return graphs


def read_split() -> tuple[list[list[AmrExample]], list[list[AmrExample]]]:
    """The training graphs and the dev graphs, each as the examples of its sentences."""
    graphs = _dictionary() + _read(fetch(*pinned("amr/amr-guidelines")))
    dev = graphs[DEV_EVERY - 1 :: DEV_EVERY]
    del graphs[DEV_EVERY - 1 :: DEV_EVERY]
    return graphs, dev
