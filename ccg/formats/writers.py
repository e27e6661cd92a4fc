"""Every output format, by name. Each takes n-best lists, and writes something for a failure."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ccg.derivation import FRAGMENT, Derivation, leaf
from ccg.errors import CcgError
from ccg.formats import auto, candc, latex, page, penman
from ccg.formats.parg import format_parg
from ccg.formats.proof import format_text, printable
from ccg.formats.trace import shift_reduce_trace
from ccg.result import Analysis, Parse, Sentence

# Takes a parse, its number, and its rank, which is None unless n-best lists are written. The
# number is its id, unless it has one of its own.
ParseWriter = Callable[[Parse, int, int | None], str]


def to_record(parse: Parse) -> dict[str, Any]:
    """The parse as plain JSON values."""
    text, tokens, offsets = parse.sentence
    record = {"text": text, "span": parse.span, "tokens": list(tokens), "offsets": offsets}
    return (
        record
        | _analysis_record(parse)
        | {"alternatives": [_analysis_record(other) for other in parse.alternatives]}
    )


def _analysis_record(parse: Parse) -> dict[str, Any]:
    record: dict[str, Any] = {"status": parse.status, "score": parse.score, "reason": parse.reason}
    if (tree := parse.analysis.amr_tree) is not None:
        form, characters = parse.logical_form, parse.offsets
        return record | {
            "amr": penman.format_graph(tree),
            "logical_form": None if form is None else str(form),
            "alignments": {
                node: {"tokens": span, "characters": characters[node]}
                for node, span in (parse.alignments or {}).items()
            },
            "mentions": parse.mentions,
            "phrases": parse.phrases,
            "confidence": parse.confidence,
            "confidences": parse.confidences,
        }
    if parse.analysis.is_semantic:
        return record | {"logical_form": _logical_form(parse) or None}
    derivation = parse.derivation
    leaves = derivation.leaves() if derivation else []
    return record | {
        "supertags": [step.category.text for step in leaves],
        "pos": [step.pos for step in leaves],
        "auto": derivation and auto.format_auto(derivation),
        "dependencies": [
            found._asdict() | {"category": found.category.text}
            for found in parse.dependencies or ()
        ],
        "optimal": parse.optimal,
        "explored": parse.explored,
    }


def _steps(parse: Parse) -> Derivation | None:
    """The derivation for a format that shows no meanings, and so need not resolve them."""
    unresolved = getattr(parse.analysis, "unresolved", None)
    return unresolved() if unresolved else parse.derivation


def _tree(parse: Parse) -> Derivation:
    """The derivation. A failure is one leaf over the whole text, for formats that need a tree."""
    return _steps(parse) or leaf(FRAGMENT, " ".join(parse.sentence.tokens) or "_", 0)


def _id(parse: Parse, number: int) -> Any:
    return number if parse.id is None else parse.id


def _name(parse: Parse, number: int, rank: int | None = None) -> str:
    """The id as text on one line, with the rank if there is one."""
    return printable(str(_id(parse, number))) + (f".{rank}" if rank else "")


def _span(parse: Parse) -> str:
    """`start-end` for a sentence that was cut out of a document, and otherwise nothing."""
    return "" if parse.sentence.start is None else "{}-{}".format(*parse.span)


def _penman(parse: Parse, number: int, rank: int | None) -> str:
    _, rest = penman.format_parse(parse, number).split("\n", 1)
    known = {"rank": rank, "span": _span(parse)}
    fields = "".join(f" ::{key} {value}" for key, value in known.items() if value)
    return f"# ::id {_name(parse, number).replace('::', '∶∶')}{fields}\n{rest}\n\n"


def _plain(value: Any) -> Any:
    """A JSON value for an id of another type, such as a NumPy integer or a UUID."""
    return value.item() if hasattr(value, "item") else str(value)


def _jsonl(parse: Parse, number: int, _: int | None) -> str:
    return json.dumps({"id": _id(parse, number)} | to_record(parse), default=_plain) + "\n"


def _auto(parse: Parse, number: int, rank: int | None) -> str:
    header = f"ID={auto.escape(_name(parse, number, rank))} PARSER=ccg NUMPARSE=1"
    score = "" if parse.score is None else f" SCORE={parse.score:.4f}"
    span = _span(parse) and f" SPAN={_span(parse)}"
    return f"{header} STATUS={parse.status}{score}{span}\n{auto.format_auto(_tree(parse))}\n"


def _one_line(content_fn: Callable[[Parse], str]) -> ParseWriter:
    def write(parse: Parse, number: int, rank: int | None) -> str:
        columns = [_name(parse, number)] if rank or parse.id is not None else []
        if rank:
            columns += [str(rank), "" if parse.score is None else f"{parse.score:.4f}"]
        return "\t".join([*columns, content_fn(parse)]) + "\n"

    return write


def _logical_form(parse: Parse) -> str:
    return "" if parse.logical_form is None else str(parse.logical_form)


def _supertags(parse: Parse) -> str:
    return " ".join(
        f"{auto.escape(step.word).replace('|', '-BAR-')}|{step.pos or auto.NO_POS}|{step.category}"
        for step in _tree(parse).leaves()
    )


def _dependencies(parse: Parse, number: int, rank: int | None) -> str:
    return format_parg(_name(parse, number, rank), parse.tokens, parse.dependencies or ())


def _xml(parse: Parse, number: int, rank: int | None) -> str:
    attributes = {"sentence": number, "id": rank or 1, "status": parse.status}
    known = {"input": parse.id, "characters": _span(parse) or None}
    attributes |= {key: value for key, value in known.items() if value is not None}
    return candc.format_xml(_tree(parse), **attributes) + "\n"


def _headed(
    mark: str,
    body_fn: Callable[[Parse, Derivation], str],
    tree_fn: Callable[[Parse], Derivation | None] = lambda parse: parse.derivation,
) -> ParseWriter:
    def write(parse: Parse, number: int, rank: int | None) -> str:
        name = _name(parse, number, rank)
        heading = printable(f"{mark} {name} ({page.summary(parse)}): {parse.text}")
        body = f"{body_fn(parse, tree)}\n" if (tree := tree_fn(parse)) else ""
        return f"{heading}\n{body}\n"

    return write


class Format(NamedTuple):
    """An output format.

    Attributes:
      holds: Whether it can hold the results of a parser, given any analysis of that parser's.
      nested: Whether the best parse's entry holds its alternatives.
    """

    write_parse: ParseWriter
    holds: Callable[[Analysis], bool] = lambda _: True
    header: str = ""
    footer: str = ""
    nested: bool = False

    def write(self, parse: Parse, number: int, ranked: bool = False) -> str:
        """The text for one input. With `ranked`, that of its whole n-best list."""
        if self.nested or not ranked:
            return self.write_parse(parse, number, None)
        parses = enumerate((parse, *parse.alternatives), 1)
        return "".join(self.write_parse(each, number, rank) for rank, each in parses)


FORMATS = {
    "penman": Format(_penman, lambda analysis: analysis.amr_tree is not None),
    "jsonl": Format(_jsonl, nested=True),
    "lf": Format(_one_line(_logical_form), lambda analysis: analysis.is_semantic),
    "auto": Format(_auto),
    "supertags": Format(_one_line(_supertags)),
    "deps": Format(_dependencies, lambda analysis: not analysis.is_semantic),
    "xml": Format(_xml, header=candc.HEADER, footer=candc.FOOTER),
    "text": Format(_headed("#", lambda parse, tree: format_text(parse.tokens, tree))),
    "latex": Format(
        _headed("%", lambda parse, tree: latex.format_latex(parse.tokens, tree)),
        header=latex.HEADER,
        footer=latex.FOOTER,
    ),
    "html": Format(
        lambda parse, *place: page.format_html(parse, f"{_name(parse, *place)}.") + "\n",
        header=page.HEADER,
        footer=page.FOOTER,
    ),
    "trace": Format(
        _headed("#", lambda parse, tree: "\n".join(shift_reduce_trace(parse.tokens, tree)), _steps)
    ),
}


def agenda_format(trace_fn: Callable[[Sentence], Iterable[str]]) -> Format:
    """The `trace` format of a parser that reports its own search: one trace for each input."""
    write = _headed("#", lambda parse, _: "\n".join(map(printable, trace_fn(parse.sentence))))
    return Format(write, nested=True)


def find_format(name: str | None, analysis: Analysis) -> Format:
    """The named format, or the default one, for the parser that gave an analysis."""
    offered = [key for key, found in FORMATS.items() if found.holds(analysis)]
    name = name or next(key for key in ("penman", "lf", "auto") if key in offered)
    if name not in offered:
        raise CcgError(f"this model has no format {name!r}; choose from {', '.join(offered)}")
    return FORMATS[name]


def write_document(parses: Sequence[Parse], name: str | None = None) -> str:
    """A whole document of parses from one parser. Those with no id are numbered from 1."""
    if not parses:
        return ""
    found = find_format(name, parses[0].analysis)
    ranked = any(parse.alternatives for parse in parses)
    entries = (found.write(parse, number, ranked) for number, parse in enumerate(parses, 1))
    return found.header + "".join(entries) + found.footer
