"""Shows parses as HTML with inline SVG, for notebooks and for one self-contained page."""

from html import escape

from ccg.formats.penman import format_graph
from ccg.formats.proof import printable
from ccg.result import Parse

HEADER = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<title>CCG parses</title>
<style>body {font-family: sans-serif; margin: 2em} section {margin-bottom: 2em}</style>
</head>
<body>
"""
FOOTER = "</body>\n</html>\n"


def summary(parse: Parse) -> str:
    """The status, and whatever else the parse says about its search."""
    notes = [
        parse.status,
        parse.score is not None and f"score {parse.score:.2f}",
        parse.confidence and f"confidence {parse.confidence:.2f}",
        parse.optimal and "certified optimal",
        parse.explored is not None and f"{parse.explored} subtrees explored",
        parse.reason,
    ]
    return ", ".join(note for note in notes if isinstance(note, str) and note)


def format_html(parse: Parse, name: str = "") -> str:
    """One `<section>` with the sentence and its pictures. A wide picture scrolls."""
    heading = escape(printable(f"{name} {parse.text}".strip()))
    parts = [f"<p><b>{heading}</b><br/><small>{escape(printable(summary(parse)))}</small></p>"]
    if parse.derivation is not None:
        parts.append(_scrolling(parse.derivation_svg()))
        if (tree := parse.analysis.amr_tree) is not None:
            graph = "\n".join(map(printable, format_graph(tree).split("\n")))
            parts.append(_scrolling(parse.graph_svg()))
            parts.append(f"<details><summary>PENMAN</summary><pre>{escape(graph)}</pre></details>")
    return "\n".join(["<section>", *parts, "</section>"])


def _scrolling(svg: str) -> str:
    # Notebook themes shrink an SVG to its container, which would make a long proof unreadable.
    return f'<div style="overflow-x:auto"><div style="width:max-content">{svg}</div></div>'
