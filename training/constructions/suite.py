"""The test suite of constructions: sentences, and the dependencies that their parses must have.

    python -m training.constructions.suite syntax

In `suite.txt`, a line that starts with `#` names a construction. Each other line has a sentence,
a bar, and its requirements. `read.2=book` says that "book" fills slot 2 of "read", `cuts:N`
gives a word's supertag, and `=S[dcl]` gives the whole sentence's category.
"""

import collections
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import ccg
from ccg.english.tokenizer import tokenize
from ccg.result import Parse
from models.parser import Parser

SUITE = Path(__file__).with_name("suite.txt")


class Case(NamedTuple):
    """A sentence of the suite."""

    construction: str
    text: str
    required: frozenset[str]

    @property
    def tokens(self) -> tuple[str, ...]:
        return tokenize(self.text).tokens


def read_suite(path: Path = SUITE) -> list[Case]:
    """The cases, in the file's order."""
    cases, construction = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            construction = line.lstrip("# ")
        elif line:
            text, required = line.split(" | ")
            cases.append(Case(construction, text, frozenset(required.split())))
    return cases


def facts(parse: Parse) -> set[str]:
    """All that a parse shows, spelled as the requirements are."""
    words, tree = parse.tokens, parse.derivation
    if tree is None:
        return set()
    found = {f"{words[d.predicate]}.{d.slot}={words[d.argument]}" for d in parse.dependencies or ()}
    return (
        found | {f"{leaf.word}:{leaf.category}" for leaf in tree.leaves()} | {f"={tree.category}"}
    )


def score_suite(parser: Parser, path: Path = SUITE) -> dict[str, Any]:
    """The percentage of sentences that meet every requirement, in all and by construction."""
    cases = read_suite(path)
    passed, failures = collections.defaultdict(list), {}
    for case, parse in zip(cases, parser.parse([case.text for case in cases]), strict=True):
        missing = case.required - facts(parse)
        passed[case.construction].append(not missing)
        if missing:
            failures[case.text] = " ".join(sorted(missing))
    return {
        "sentences": len(cases),
        "passed": round(100 * (1 - len(failures) / len(cases)), 1),
        "by_construction": {name: round(100 * sum(x) / len(x), 1) for name, x in passed.items()},
        "missing": failures,
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(json.dumps(score_suite(ccg.load(sys.argv[1])), indent=1))
