r"""The Parallel Meaning Bank's files: derivations in Boxer's Prolog, and supertags in CoNLL.

Categories are respelled as CCGbank's, and otherwise kept.

>>> print(parse_pmb_category(r"(s:dcl\np)/np"))
(S[dcl]\NP)/NP
"""

import functools
import re
from collections.abc import Iterator
from os import PathLike
from typing import NamedTuple

from ccg.categories import Category, parse_category
from ccg.derivation import Derivation, branch, leaf
from ccg.errors import FormatError
from ccg.formats.auto import MAX_DEPTH
from ccg.syntax.grammar import head_child
from ccg.syntax.treebank import name_step
from ccg.textio import read_lines

_ATOM = re.compile(r"([a-z]+)(?::(\w+))?")
_CATEGORY = r"(,|[^\s,]+),"
_QUOTED = r"'((?:[^'\\]|\\.)*+)'"
_LEAF = re.compile(
    rf"t\({_CATEGORY}\s*{_QUOTED},\s*\[((?:[^'\]\[]|'(?:[^'\\]|\\.)*+'|\[[^\]]*+\])*+)\]\)"
)
_UNARY = re.compile(rf"(?:lx|tr|ftr|btr)\({_CATEGORY}(?: *[^\s,]+,(?=\s))?")
_BINARY = re.compile(rf"[a-z]+\({_CATEGORY}")
_POS = re.compile(r"pos:'([^']*)'")
_SKIPPED = re.compile(r"[\s,]*")


class PmbSentence(NamedTuple):
    """A sentence's tokens and supertags. `~` joins the words of a multiword token."""

    id: str
    tokens: tuple[str, ...]
    supertags: tuple[Category, ...]


@functools.lru_cache(maxsize=1 << 12)
def parse_pmb_category(text: str) -> Category:
    """Reads a category in Boxer's spelling."""

    def respell(match: re.Match) -> str:
        name = match[1] if match[1] == "conj" else match[1].upper()
        return f"{name}[{match[2]}]" if match[2] else name

    return parse_category(_ATOM.sub(respell, text))


def read_conll(path: str | PathLike) -> Iterator[PmbSentence]:
    """The sentences of a file with the token in column 1 and the supertag in column 5."""
    name = ""
    tokens: list[str] = []
    tags: list[Category] = []
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split("\t")
        if line.startswith("# newdoc id ="):
            name = line.partition("=")[2].strip()
        elif not line.strip() and tokens:
            yield PmbSentence(name, tuple(tokens), tuple(tags))
            tokens, tags = [], []
        elif line.strip() and not line.startswith(("# ", "###")):
            try:
                if len(fields) < 5:
                    raise FormatError("expected at least 5 tab-separated columns")
                tags.append(parse_pmb_category(fields[4]))
            except FormatError as error:
                raise FormatError(error.reason, path, number) from None
            tokens.append(fields[0])
    if tokens:
        yield PmbSentence(name, tuple(tokens), tuple(tags))


def read_prolog(path: str | PathLike) -> Iterator[tuple[str, Derivation]]:
    """Each `ccg(N, ...)` term, with the id in the last `% id:` comment, or else its number."""
    name, first = "", 0
    term: list[str] = []
    for number, line in enumerate(read_lines(path), 1):
        if line.startswith("% id:"):
            name = line.partition(":")[2].strip()
        elif term or line.lstrip().startswith("ccg("):
            first = first if term else number
            term.append(line)
            if line.rstrip().endswith(")."):
                index, _, text = "\n".join(term).partition(",")
                yield name or index.strip()[4:], _parse_term(text.rstrip()[:-2], path, first)
                term = []
    if term:
        raise FormatError("the file ends inside a derivation", path, first)


def _parse_term(text: str, path: str | PathLike, first: int) -> Derivation:
    top: list[Derivation] = []
    children = top
    opened: list[tuple[Category, list[Derivation]]] = []
    at = position = 0
    try:
        while (at := _SKIPPED.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if match := _LEAF.match(text, at):
                word, pos = re.sub(r"\\(.)", r"\1", match[2]), _POS.search(match[3])
                children.append(
                    leaf(parse_pmb_category(match[1]), word, position, pos[1] if pos else "")
                )
                at, position = match.end(), position + 1
            elif match := _UNARY.match(text, at) or _BINARY.match(text, at):
                if len(opened) == MAX_DEPTH:
                    raise FormatError(f"a derivation is nested more than {MAX_DEPTH} deep")
                opened.append((parse_pmb_category(match[1]), children))
                children, at = [], match.end()
            elif text[at] == ")" and opened and len(children) in (1, 2):
                category, siblings = opened.pop()
                rule, given = name_step(category, children), [c.category for c in children]
                head = head_child(rule, *given) if len(given) == 2 else 0
                siblings.append(branch(category, rule, *children, head=head))
                children, at = siblings, at + 1
            else:
                raise FormatError(f"expected a rule or a word, found {text[at : at + 30]!r}")
        if opened or len(top) != 1:
            raise FormatError("the term does not hold exactly one whole derivation")
    except FormatError as error:
        raise FormatError(error.reason, path, first + text.count("\n", 0, at)) from None
    return top[0]
