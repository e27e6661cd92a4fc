"""Writes derivations as LaTeX tables in the CCG proof style, with standard packages only."""

import collections
import re
from collections.abc import Sequence

from ccg.derivation import Derivation
from ccg.formats.proof import lay_out, printable, split_proof

HEADER = r"""\documentclass{article}
\usepackage[landscape,margin=1cm]{geometry}
\usepackage{graphicx}
\pagestyle{empty}
\setlength{\parindent}{0pt}
\setlength{\tabcolsep}{3pt}
\newsavebox{\ccgbox}
\newcommand{\ccgrule}[1]{\hrulefill\raisebox{-.4ex}{\scriptsize #1}}
\newcommand{\ccgform}[1]{{\footnotesize\begin{tabular}[t]{@{}c@{}}#1\end{tabular}}}
\newenvironment{ccgproof}[1]{\begin{lrbox}{\ccgbox}\begin{tabular}{*{#1}{c}}}
  {\end{tabular}\end{lrbox}\par
   \ifdim\wd\ccgbox>\linewidth\sbox{\ccgbox}{\resizebox{\linewidth}{!}{\usebox{\ccgbox}}}\fi
   \ifdim\dimexpr\ht\ccgbox+\dp\ccgbox>.95\textheight
     \sbox{\ccgbox}{\resizebox*{!}{.95\textheight}{\usebox{\ccgbox}}}\fi
   \usebox{\ccgbox}\par\bigskip}
\begin{document}
\mbox{}
"""
FOOTER = "\\end{document}\n"

_COMMANDS = {
    "\\": r"$\backslash$", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "λ": r"$\lambda$", "∧": r"$\wedge$", "∨": r"$\vee$", '"': r'\texttt{"}', "`": r"\`{}",
    **{mark: f"${mark}$" for mark in "<>|"},
    **{mark: f"\\{mark}" for mark in "{}$&#%_"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After `\\`, these would start an argument.
}  # fmt: skip
_SPECIAL = re.compile(f"[{re.escape(''.join(_COMMANDS))}]")


def escape(text: str) -> str:
    r"""LaTeX that prints the text.

    >>> print(escape(r"50% of \input{x}"))
    50\% of $\backslash$input\{x\}
    """
    return _SPECIAL.sub(lambda match: _COMMANDS[match[0]], printable(text))


def format_latex(tokens: Sequence[str], derivation: Derivation) -> str:
    """A `ccgproof` environment, as `HEADER` defines it, or one for each part of a long proof."""
    return "\n".join(_format_part(*part) for part in split_proof(tokens, derivation))


def _format_part(label: str, tokens: Sequence[str], derivation: Derivation) -> str:
    levels = collections.defaultdict(list)
    reached = [0] * len(tokens)
    for box in lay_out(tokens, derivation).boxes:
        start, end = box.step.start, box.step.end
        level = max(reached[start:end])
        reached[start:end] = [level + 1] * (end - start)
        form = r"\\".join(map(escape, box.form))
        rule, category = rf"\ccgrule{{{escape(box.symbol)}}}", escape(box.step.category.text)
        levels[level].append((start, end, [rule, category, form and rf"\ccgform{{{form}}}"]))
    rows = [" & ".join(rf"\textbf{{{escape(token)}}}" for token in tokens)]
    for steps in levels.values():
        for line in range(3):
            cells, at = [], 0
            for start, end, texts in steps:
                cells += [""] * (start - at) + [
                    rf"\multicolumn{{{end - start}}}{{c}}{{{texts[line]}}}"
                ]
                at = end
            if any(texts[line] for _, _, texts in steps):
                rows.append(" & ".join(cells))
    if label:
        rows.insert(0, rf"\multicolumn{{{len(tokens)}}}{{l}}{{{label}}}")
    body = " \\\\\n".join(rows)
    return f"\\begin{{ccgproof}}{{{len(tokens)}}}\n{body}\n\\end{{ccgproof}}"
