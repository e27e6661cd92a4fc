"""Checks that graphs are well formed, independently of the search that should ensure it.

    python -m training.amr.suites.well_formed amr-large

That command parses the sentences of the English Web Treebank's dev set, and prints each fault.
The check shares no code with the parser. It is given only the roles that each frame has.

>>> graph = penman.decode("(g / go-02 :ARG0 (b / boy :ARG1 g) :ARG0 g)")
>>> for fault in faults(graph, {"go-02": 0b11}):
...     print(fault)
boy is not a frame, but has :ARG1
go-02 is its own :ARG0
go-02 has :ARG0 2 times
"""

import collections
import re
import sys
from collections.abc import Mapping, Sequence

import penman

import ccg
from ccg.textio import read_lines
from models.parser import Parser
from training.amr.corpora.word_lists import load_word_table
from training.conversion.corpus import EWT
from training.core.downloads import fetch

_NUMBERED = re.compile(r":ARG(\d+)")
_SINGLE = re.compile(
    r":(ARG\d+|op\d+|value|unit|mode"
    r"|calendar|century|day|dayperiod|decade|era|month|quarter|season|timezone|weekday|year2?)"
)
_UNLISTED_VERB_ROLES = 0b111  # A frame such as `reboot-00` has ARG0 to ARG2.


def faults(graph: penman.Graph, frames: Mapping[str, int]) -> list[str]:
    """A description of each rule that a graph breaks.

    Args:
      graph: The graph, whose edges may be written in either direction.
      frames: Each frame's roles: bit n is set if it has ARGn.
    """
    concepts = {variable: str(concept) for variable, _, concept in graph.instances()}
    found, uses = [], collections.Counter[tuple[str, str]]()
    for source, role, target in graph.triples:
        if role == ":instance":
            continue
        if role.endswith("-of") and _SINGLE.fullmatch(role[:-3]):
            source, role, target = str(target), role[:-3], source
        concept = concepts.get(source, source)
        if source == target:
            found.append(f"{concept} is its own {role}")
        if number := _NUMBERED.fullmatch(role):
            roles = frames.get(concept, _UNLISTED_VERB_ROLES if concept.endswith("-00") else None)
            if roles is None:
                found.append(f"{concept} is not a frame, but has {role}")
            elif not roles >> int(number[1]) & 1:
                found.append(f"{concept} has {role}, which its frame lacks")
        if _SINGLE.fullmatch(role) or (role, concept) == (":time", "date-entity"):
            uses[source, role] += 1
    repeated = [(concepts.get(node, node), role, n) for (node, role), n in uses.items() if n > 1]
    return found + [f"{concept} has {role} {n} times" for concept, role, n in repeated]


def check_parser(
    parser: Parser, texts: Sequence[str], frames: Mapping[str, int]
) -> list[tuple[str, list[str]]]:
    """The sentences whose graphs have faults, each with its faults."""
    graphs = ((parse.text, parse.amr) for parse in parser.parse(list(texts)))
    return [(text, found) for text, graph in graphs if graph and (found := faults(graph, frames))]


def main(model: str) -> None:
    lines = read_lines(fetch(EWT["dev"]))
    texts = [
        line.removeprefix("# text = ").strip() for line in lines if line.startswith("# text =")
    ]
    faulty = check_parser(ccg.load(model), texts, load_word_table().frames)
    for text, found in faulty:
        print(text, *found, sep="\n    ")
    print(f"{len(faulty)} of {len(texts)} graphs have a fault")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
