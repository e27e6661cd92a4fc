r"""Reads the suites, and says which requirements of a case a parse does not meet.

In a suite's file, a line that starts with `#` names a kind, and may add `, depth N`. Each other
line has a sentence, a bar, and its requirements. These do not depend on which way an edge is
written, and `:domain` counts as the inverse of `:mod`.

| Requirement | Meaning |
| --- | --- |
| `give(Ann,_,Tom)` | `give` has Ann as its ARG0 and Tom as its ARG2 |
| `go.time=ever`, `go.4=park` | an edge with this role; a number is short for ARGn |
| `dog~big` | any edge between the two |
| `-go` | `go` has `:polarity -` |
| `hotel` | there is such a node |
| `!go.0=Tom` | the graph has no such edge, or no such node |
| `negations=2` | the graph has this many `-` constants |
| `only` | no node that has a required ARGn or opN has any other |
| `the:NP/N`, `=S` | a word's category, or the sentence's, without attributes |
| `differs` | the derivation ends in another form than that of the case before |

A node is named by its concept, with or without the sense; by its name (`Tom_Lee`); by both
(`city/Paris`); by its role noun (`mother`); by what it does (`teach+er`); or, for
a `person`, by the word that made it (`surgeon`). `*` is any node, and
`a|b` is either. A term stands for the same node throughout a case, and `give#2` for a second one.

>>> graph = penman.decode("(w / want-01 :ARG0 (b / boy :ARG0-of (g / go-02)) :ARG1 g)")
>>> unmet(["want(boy,go-02)", "go(boy)", "-go", "!boy"], graph)
['-go', '!boy']
"""

import collections
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import penman

from ccg.english.morphology import analyze

SUITES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.txt"))}
_CALL = re.compile(r"(.+)\((.*)\)")
_EDGE = re.compile(r"([^.]+)\.([^=]+)=(.+)")
_OF_THE_PARSE = re.compile(r"=.*|.+:.+|differs")
_CORE_ROLE = re.compile(r"\d+|op\d+")

Triple = tuple[str, str, str]
Binding = dict[str, str]  # The node for which each term stands.


class Case(NamedTuple):
    """A sentence of a suite. Its depth is 0 if its heading gives none."""

    kind: str
    depth: int
    text: str
    required: tuple[str, ...]


def read_cases(path: Path) -> list[Case]:
    """The cases, in the file's order."""
    cases, kind, depth = [], "", ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            kind, _, depth = line.lstrip("# ").partition(", depth ")
        elif line:
            text, required = line.split(" | ")
            cases.append(Case(kind, int(depth or 0), text, tuple(required.split())))
    return cases


def _patterns(requirement: str) -> list[Triple]:
    """The edges that a requirement asks for. The role `~` is any, and `/` is a node's own."""
    if call := _CALL.fullmatch(requirement):
        return [(call[1], str(n), term) for n, term in enumerate(call[2].split(",")) if term != "_"]
    if edge := _EDGE.fullmatch(requirement):
        return [(edge[1], edge[2], edge[3])]
    if "~" in requirement:
        return [requirement.partition("~")]
    if requirement.startswith("-"):
        return [(requirement[1:], "polarity", "-")]
    return [(requirement, "/", "*")]


class _Facts:
    """A graph's edges, and the labels by which a case may name each node."""

    def __init__(self, graph: penman.Graph, words: Mapping[str, str]):
        concepts = {variable: str(concept) for variable, _, concept in graph.instances()}
        self.edges: list[Triple] = []
        for source, role, target in graph.edges() + graph.attributes():
            role, target = role[1:].removeprefix("ARG"), str(target)
            self.edges.append((source, role, target))
            if role in ("mod", "domain"):
                self.edges.append((target, "mod" if role == "domain" else "domain", source))
        self.labels = collections.defaultdict[str, set[str]](set)
        for node, concept in concepts.items():
            stem = re.sub(r"-\d\d$", "", concept)
            self.labels[node] |= {concept, stem}
            if concept == "person" and node in words:
                self.labels[node] |= {*analyze(words[node].lower()).lemmas}
            for name in self._targets(node, "name"):
                parts = [
                    t.strip('"') for s, r, t in sorted(self.edges) if s == name and r[:2] == "op"
                ]
                self.labels[node] |= {"_".join(parts), f"{concept}/{'_'.join(parts)}"}
            for doer in self._targets(node, "0"):
                roles = self._targets(node, "2") if stem.endswith("-role") else []
                self.labels[doer] |= {f"{stem}+er", *(concepts.get(role, role) for role in roles)}

    def _targets(self, node: str, role: str) -> list[str]:
        return [target for source, label, target in self.edges if (source, label) == (node, role)]

    def _bind(self, term: str, node: str, binding: Binding) -> Binding | None:
        """`binding` extended so that the term stands for the node, if it can."""
        names = term.partition("#")[0]
        if term == "*":
            return binding
        if not (self.labels.get(node) or {node.strip('"')}) & {*names.split("|")}:
            return None
        if term in binding:
            return binding if binding[term] == node else None
        taken = any(n == node and t.partition("#")[0] == names for t, n in binding.items())
        return None if taken else binding | {term: node}

    def matches(self, patterns: Sequence[Triple], binding: Binding) -> Iterator[Binding]:
        """Each way in which all the patterns hold together."""
        if not patterns:
            yield binding
            return
        first, roles, second = patterns[0]
        if roles == "/":
            pairs = [(node, node) for node in self.labels]
        elif roles == "~":
            pairs = [pair for s, _, t in self.edges for pair in ((s, t), (t, s))]
        else:
            pairs = [(s, t) for s, role, t in self.edges if role in roles.split("|")]
        for source, target in dict.fromkeys(pairs):
            half = self._bind(first, source, binding)
            if half is not None and (whole := self._bind(second, target, half)) is not None:
                yield from self.matches(patterns[1:], whole)

    def hold(self, patterns: Sequence[Triple], only: bool = False) -> bool:
        """Whether the patterns hold; with `only`, as all the arguments of their predicates."""
        wanted = collections.Counter(s for s, role, _ in {*patterns} if _CORE_ROLE.match(role))
        found = collections.Counter(s for s, role, _ in self.edges if _CORE_ROLE.match(role))
        return any(
            not only or all(found[binding[term]] == count for term, count in wanted.items())
            for binding in self.matches(patterns, {})
        )


def unmet(
    required: Sequence[str],
    graph: penman.Graph,
    shown: Collection[str] = (),
    words: Mapping[str, str] = {},
) -> list[str]:
    """The requirements that are not met, in order.

    Args:
      required: A case's requirements.
      graph: The parse's graph.
      shown: What the derivation shows: its categories, and `differs`.
      words: The words that made each node.
    """
    facts, failed, patterns = _Facts(graph, words), list[str](), list[Triple]()
    for requirement in required:
        if requirement == "only":
            met = bool(failed) or facts.hold(patterns, only=True)
        elif requirement.startswith("negations="):
            met = (
                requirement
                == f"negations={sum(t == '-' for _, r, t in facts.edges if r != 'wiki')}"
            )
        elif _OF_THE_PARSE.fullmatch(requirement):
            met = requirement in shown
        elif requirement.startswith("!"):
            met = not facts.hold(_patterns(requirement[1:]))
        elif met := facts.hold(patterns + _patterns(requirement)):
            patterns += _patterns(requirement)
        if not met:
            failed.append(requirement)
    return failed
