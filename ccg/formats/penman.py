"""Reads AMR corpora and writes parses, in PENMAN notation.

The penman library parses each graph. This module finds the graphs in a file, so that an error has
its line, and refuses what the library would pass over in silence.
"""

import functools
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import NamedTuple

import penman
from penman.models.amr import model
from penman.tree import Node

from ccg.errors import FormatError
from ccg.result import Parse
from ccg.textio import read_lines

MAX_DEPTH = 100  # Levels of nesting in a graph that is read.

_STRING = r'"(?:[^"\\]|\\.)*+"'
_PIECE = re.compile(rf'{_STRING}|(?<![^\s()])#.*|[()"]')
_TYPOGRAPHY = re.compile(rf'({_STRING})|“([^“”"]*+)”|\s')
# ISI's examples have `; comments`, and times without their quotes. A role's value may be `;`.
_LOOSE = re.compile(
    rf"{_STRING}|#.*|(?::\S+|/)\s+;|(?<![^\s()])(?:(?P<comment>;.*)|(?P<time>\d+(?::\d\d)+)(?![^\s)]))"
)
_MAYBE_LOOSE = re.compile(r";|\d:\d")
_APOSTROPHES = str.maketrans("‘’ʼ", "'''")
_KEY = re.compile(r"(?<![^\s#])::(\S+)\s?")
_SURFACE_ALIGNMENT = re.compile(r"~(?:[a-z]\.?)?\d+(?:,\d+)*$")
_MARKED_TOKEN = re.compile(r"^@([-:/_])@?$|^([-:/_])@$")  # ISI's `@-@`, a mark inside a word.
_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_inverts = functools.lru_cache(maxsize=1 << 10)(model.is_role_inverted)


class AmrExample(NamedTuple):
    """A graph with its sentence.

    Attributes:
      id: Its `::id`, or else its line number.
      text: Its `::snt`, or else its `::tok`; empty if it has neither.
      tokens: Its `::tok`, if it has one.
      tree: The graph as it was written, without `~e.N` marks. All metadata is in `tree.metadata`.
      graph: Its triples, under penman's AMR model, where `:consist-of` is not an inverse.
      line: Where the graph starts in `path`.
    """

    id: str
    text: str
    tokens: tuple[str, ...] | None
    tree: penman.Tree
    graph: penman.Graph
    path: str
    line: int


def read_amr(path: str | PathLike, *, wiki: bool = True) -> list[AmrExample]:
    """Every graph in a PENMAN file; with `wiki=False`, without its `:wiki` links.

    Raises:
      FormatError: The file is malformed or truncated, or has no graph.
    """
    if not (examples := list(iter_amr(path, wiki=wiki))):
        raise FormatError("there is no PENMAN graph in this file", path)
    return examples


def iter_amr(path: str | PathLike, *, wiki: bool = True) -> Iterator[AmrExample]:
    """Like `read_amr`, but lazy."""
    return parse_amr(read_lines(path), path, wiki=wiki)


def parse_amr(
    source: Iterable[str],
    path: str | PathLike,
    *,
    wiki: bool = True,
    first_line: int = 1,
    on_error: Callable[[FormatError], None] | None = None,
) -> Iterator[AmrExample]:
    """The graphs in some lines of a file.

    Args:
      source: The lines.
      path: The file's name, for errors.
      wiki: Whether to keep `:wiki` links.
      first_line: The number of the first line.
      on_error: Takes the error of a graph that is whole but wrong inside, as when it defines a
        variable twice. That graph is then skipped. By default the error is raised.
    """
    metadata: dict[str, str] = {}
    lines: list[str] = []
    depth = start = opened = 0  # `opened` is the line of an `::id` or `::snt` with no graph yet.
    fields: dict[str, str] = {}  # Those of the line before.
    for number, line in enumerate(source, first_line):
        before, fields = fields, {}
        if line.lstrip().startswith("#"):
            fields = _read_fields(line)
            if keys := fields.keys() & {"id", "snt"}:
                if depth:
                    raise FormatError("this graph lacks a closing parenthesis", path, start)
                if keys & metadata.keys() and not _paraphrases(before, fields):
                    raise FormatError("this sentence has no graph", path, opened)
                opened = opened or number
            metadata |= fields
            line = ""
        line = line if line.isascii() else _plain(line)
        line = _LOOSE.sub(_strict, line) if _MAYBE_LOOSE.search(line) else line
        if not depth:
            if not line.strip():
                continue
            if not line.lstrip().startswith("("):
                raise FormatError(f"expected a PENMAN graph, not {line[:40]!r}", path, number)
            start = number
        lines.append(line)
        try:
            depth = _depth_after(line, depth)
        except FormatError as error:
            raise FormatError(error.reason, path, number) from None
        if not depth:
            try:
                yield _example("\n".join(lines), metadata, str(path), start, wiki)
            except FormatError as error:
                if on_error is None:
                    raise
                on_error(error)
            metadata, lines, opened = {}, [], 0
    if depth:
        raise FormatError("the file ends inside this graph; is it truncated?", path, start)
    if opened:
        raise FormatError("this sentence has no graph; is the file truncated?", path, opened)


def split_entries(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, str], list[str]]]:
    """Cuts a file that may hold broken graphs into entries, so that each can be read alone.

    A graph's lines end at the next metadata or at a graph that is not indented, whether or not
    its parentheses are balanced. Each entry is its first line's number, its metadata and its lines.

    >>> [lines for _, _, lines in split_entries(["(a / ask-01 :ARG0", "ERROR", "(b / boy)"])]
    [['(a / ask-01 :ARG0'], ['ERROR'], ['(b / boy)']]
    """
    first, depth, has_graph = 1, 0, False
    metadata: dict[str, str] = {}
    fields: dict[str, str] = {}
    entry: list[str] = []
    for number, line in enumerate(lines, 1):
        mark, indented = line.lstrip()[:1], line[:1].isspace()
        before, fields = fields, _read_fields(line) if mark == "#" else {}
        if mark == "#":
            keys = fields.keys() & {"id", "snt"}
            repeats = bool(keys & metadata.keys()) and not _paraphrases(before, fields)
            starts = bool(keys or depth <= 0) if has_graph else repeats
        else:
            continues = mark in ("", ":", ")") or (indented and (mark != "(" or depth > 0))
            starts = has_graph and not continues
        if starts:
            yield first, metadata, entry
            first, depth, has_graph, metadata, entry = number, 0, False, {}, []
        entry.append(line)
        metadata |= fields
        if mark not in ("", "#"):
            pieces = _PIECE.findall(line)
            has_graph, depth = True, depth + pieces.count("(") - pieces.count(")")
    if has_graph or metadata.keys() & {"id", "snt"}:
        yield first, metadata, entry


def _paraphrases(before: dict[str, str], fields: dict[str, str]) -> bool:
    """Whether two adjacent comments give two sentences for one graph. The last one is kept."""
    return "snt" in before and fields.keys() == {"snt"}


def _strict(match: re.Match) -> str:
    """What a match of `_LOOSE` is in standard PENMAN."""
    return "" if match["comment"] else f'"{match[0]}"' if match["time"] else match[0]


def _read_fields(comment: str) -> dict[str, str]:
    """A comment's `::key value` pairs. A sentence runs to the end of its line."""
    fields, match = {}, _KEY.search(comment)
    while match:
        following = None if match[1] in ("snt", "tok") else _KEY.search(comment, match.end())
        fields[match[1]] = comment[match.end() : following.start() if following else None].rstrip()
        match = following
    return fields


def _plain(line: str) -> str:
    """A graph's line with the accents, quotes and spaces that the tokenizer gives its sentence."""
    line = unicodedata.normalize("NFC", line).translate(_APOSTROPHES)
    return _TYPOGRAPHY.sub(lambda m: m[1] or (" " if m[2] is None else f'"{m[2]}"'), line)


def _depth_after(line: str, depth: int) -> int:
    """How many parentheses are open after `line`."""
    for match in _PIECE.finditer(line):
        if match[0] == '"':
            raise FormatError("a string lacks its closing quotation mark")
        depth += (match[0] == "(") - (match[0] == ")")
        if depth > MAX_DEPTH:
            raise FormatError(f"the graph is nested more than {MAX_DEPTH} deep")
        if not depth:
            if (rest := line[match.end() :].strip()) and not rest.startswith("#"):
                raise FormatError(f"the graph has ended, but {rest[:40]!r} follows")
            break
    return depth


def _example(text: str, metadata: dict[str, str], path: str, line: int, wiki: bool) -> AmrExample:
    if "#" in text:
        text = _PIECE.sub(lambda match: "" if match[0][0] == "#" else match[0], text)
    variables: set[str] = set()

    def check(node: Node) -> Node:
        variable, branches = node
        if not branches or branches[0][0] != "/":
            raise FormatError(f"the node {variable or '()'} has no concept", path, line)
        if variable in variables:
            raise FormatError(f"the variable {variable} is defined twice", path, line)
        variables.add(variable)
        kept = []
        for role, target in branches:
            if target is None:
                raise FormatError(f"nothing follows {role} in the node {variable}", path, line)
            target = _unmarked(target) if isinstance(target, str) else check(target)
            if (role := _unmarked(role)) != ":wiki" or wiki:
                kept.append((role, target))
        return variable, kept

    try:
        tree = penman.Tree(check(next(penman.iterparse(text.split("\n"))).node), metadata)
        sentence = json.loads(metadata["snt-json"]) if "snt-json" in metadata else None
    except penman.DecodeError as error:
        at = line + (error.lineno or 1) - 1
        raise FormatError(f"malformed graph ({error.message})", path, at) from None
    except (ValueError, RecursionError):
        raise FormatError("::snt-json is not a JSON string", path, line) from None
    tokens = tuple(_MARKED_TOKEN.sub(r"\1\2", token) for token in metadata.get("tok", "").split())
    if not isinstance(sentence, str):
        sentence = metadata.get("snt", " ".join(tokens))
    graph = penman.interpret(tree, model)
    return AmrExample(
        metadata.get("id", str(line)), sentence, tokens or None, tree, graph, path, line
    )


def _unmarked(symbol: str) -> str:
    return _SURFACE_ALIGNMENT.sub("", symbol) if "~" in symbol else symbol


def format_graph(tree: penman.Tree) -> str:
    """A graph without its metadata, one role a line.

    >>> print(format_graph(penman.parse("(g / go-02 :ARG0 (b / boy) :polarity -)")))
    (g / go-02
        :ARG0 (b / boy)
        :polarity -)
    """
    return _format_node(tree.node, "\n    ")


def _format_node(node: Node, indent: str) -> str:
    text = f"({node[0]}"
    for role, target in node[1]:
        if isinstance(target, tuple):
            target = _format_node(target, indent + "    ")
        text += f" / {target}" if role == "/" else f"{indent}{role} {target}"
    return text + ")"


def triples_of(tree: penman.Tree) -> list[tuple[str, str, str]]:
    """A tree's triples as `penman.interpret` orders and spells them, in a fraction of its time.

    A constant may not stand under an inverse role.

    >>> triples_of(penman.parse("(b / boy :ARG0-of (g / go-02))"))
    [('b', ':instance', 'boy'), ('g', ':ARG0', 'b'), ('g', ':instance', 'go-02')]
    """
    found = []

    def visit(variable: str, branches: list) -> None:
        for role, target in branches:
            far = target[0] if type(target) is tuple else target
            if role == "/":
                found.append((variable, ":instance", far))
            else:
                found.append(
                    (far, role[:-3], variable) if _inverts(role) else (variable, role, far)
                )
                if far is not target:
                    visit(*target)

    visit(*tree.node)
    return found


def _comment(text: str) -> str:
    """`text`, at the same length, with nothing that would end a comment or start another key."""
    return _LINE_BREAK.sub(" ", text).replace("::", "∶∶")


def format_parse(parse: Parse, number: int, rank: int | None = None) -> str:
    """A parse's graph and metadata, as `smatch.py` and `read_amr` read them.

    Args:
      parse: A semantic parse.
      number: Its `::id`.
      rank: Its place in an n-best list.
    """
    text, tokens, _ = parse.sentence
    tree, spans = parse.analysis.amr_tree, parse.alignments
    assert tree is not None, "only semantic parses have graphs"
    lines = [f"# ::id {number}" + (f" ::rank {rank}" if rank else ""), f"# ::snt {_comment(text)}"]
    if lines[1][8:] != text:
        lines.append("# ::snt-json " + json.dumps(text).replace(":", r"\u003a"))
    lines.append(f"# ::tok {_comment(' '.join(tokens))}")
    lines.append(f"# ::status {parse.status}")
    if parse.score is not None:
        lines.append(f"# ::score {parse.score:.4f}")
    if parse.confidence is not None:
        lines.append(f"# ::confidence {parse.confidence:.4f}")
    if parse.reason:
        lines.append(f"# ::reason {_comment(parse.reason)}")
    if spans:
        by_token = [f"{node}={start}-{end}" for node, (start, end) in spans.items()]
        by_character = [f"{node}={start}-{end}" for node, (start, end) in parse.offsets.items()]
        lines.append(f"# ::alignments {' '.join(by_token)}\n# ::offsets {' '.join(by_character)}")
    lines.append(format_graph(tree))
    return "\n".join(lines)
