"""The error page: one self-contained HTML file that shows where predictions go wrong."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from ccg.formats.proof import printable
from training.core.scores import percent, total, totals
from training.evaluation.comparison import Comparison, System
from training.evaluation.kind import Confusion, Difference, Entry, Marked

MAX_DRAWN = 500  # Derivations are most of the page's size, so only the worst sentences have them.
MAX_CONFUSIONS = 10  # Under each heading.
LENGTH_STEP, LONGEST = 10, 50  # Scores by length are in bands of this size, up to this length.

_FOLDER = Path(__file__).parent


def _text(text: object) -> str:
    return escape("\n".join(map(printable, str(text).split("\n"))))


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def _table(name: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose first column names its rows."""
    lines = ["".join(f"<th>{_text(head)}</th>" for head in heads)]
    lines += ["".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows]
    return f'<table id="{name}"><tr>{"</tr><tr>".join(lines)}</tr></table>'


def _scores(comparison: Comparison, labels: Sequence[str]) -> str:
    """Every metric of each system, with the second's gain on the first."""
    sums = [totals(system.tallies) for system in comparison.systems]
    rows = []
    for metric in sums[0]:
        rows.append([metric, *(_number(percent(counts[metric])) for counts in sums)])
        if gain := comparison.gains.get(metric):
            interval = f"{gain['low']:+.2f} to {gain['high']:+.2f}"
            rows[-1] += [f"{gain['gain']:+.2f}", interval, f"{gain['p']:.4f}"]
    heads = ["B − A", "95% interval", "p"] if comparison.gains else []
    return _table("scores", ["", *labels, *heads], rows)


def _by_length(comparison: Comparison, labels: Sequence[str]) -> str:
    """The main metric for each band of lengths. Without sentences, the gold's size stands in."""
    metric, unit = comparison.kind.metric, "Words"
    lengths = [len(entry.text.split()) for entry in comparison.gold]
    if not all(lengths):
        unit, lengths = "Gold size", [tally[metric].gold for tally in comparison.systems[0].tallies]
    bands = collections.defaultdict(list)
    for at, length in enumerate(lengths):
        bands[min(max(length - 1, 0), LONGEST) // LENGTH_STEP * LENGTH_STEP].append(at)
    rows = []
    for low, members in sorted(bands.items()):
        name = f"over {low}" if low == LONGEST else f"{low + 1}–{low + LENGTH_STEP}"
        sums = (total(s.tallies[at][metric] for at in members) for s in comparison.systems)
        rows.append([name, len(members), *(_number(percent(counts)) for counts in sums)])
    return _table("lengths", [unit, "Sentences", *labels], rows)


def _confusions(
    differences: Sequence[Sequence[Difference]], labels: Sequence[str]
) -> tuple[str, dict[Confusion, int]]:
    """Tables of the commonest confusions, and the number by which sentences refer to each."""
    counts = [collections.Counter(c for d in found for c in d.confusions) for found in differences]
    groups = collections.defaultdict[tuple[str, bool], list[Confusion]](list)
    for confusion, _ in sum(counts, collections.Counter()).most_common():
        # Swaps get their own table, since what is merely missing or extra is far commoner.
        group = groups[confusion.topic, bool(confusion.gold and confusion.predicted)]
        group += [confusion] * (len(group) < MAX_CONFUSIONS)
    numbers: dict[Confusion, int] = {}
    tables = []
    for (topic, swapped), group in sorted(groups.items(), key=lambda g: (not g[0][1], g[0][0])):
        heads = "".join(f"<th>{label}</th>" for label in (labels if labels[1:] else ["Times"]))
        rows = [f"<tr><th>Gold</th><th>Predicted</th>{heads}</tr>"]
        for confusion in group:
            numbers[confusion] = len(numbers)
            sides = "".join(f"<td><code>{_text(side) or '–'}</code></td>" for side in confusion[1:])
            times = "".join(f"<td>{count[confusion]}</td>" for count in counts)
            rows.append(
                f'<tr data-confusion="{numbers[confusion]}" tabindex="0">{sides}{times}</tr>'
            )
        caption = f"{_text(topic)}: {'confused' if swapped else 'missing or extra'}"
        tables.append(
            f'<table class="confusions"><caption>{caption}</caption>{"".join(rows)}</table>'
        )
    return "".join(tables) or "<p>There are none.</p>", numbers


def _side(title: str, pieces: Marked, style: str) -> str:
    text = "".join(f"<mark>{_text(t)}</mark>" if marked else _text(t) for t, marked in pieces)
    return f'<div class="{style}"><h4>{title}</h4><pre>{text or "No analysis"}</pre></div>'


def _derivation(title: str, entry: Entry) -> str:
    return f"<details><summary>{title}</summary>{entry.draw()}</details>" if entry.draw else ""


def _sentence_score(system: System, metric: str, at: int) -> float:
    """A sentence with nothing to get wrong, such as one word with no dependency, scores 100."""
    score = percent(system.tallies[at][metric])
    return 100.0 * (system.entries[at].status != "failed") if score is None else score


def _sentence(
    comparison: Comparison,
    at: int,
    differences: Sequence[Difference],
    numbers: dict[Confusion, int],
    drawn: bool,
) -> str:
    gold, systems = comparison.gold[at], comparison.systems
    scores = [_sentence_score(system, comparison.kind.metric, at) for system in systems]
    titles = ["Predicted by A", "Predicted by B"] if systems[1:] else ["Predicted"]
    found = {numbers[c] for d in differences for c in d.confusions if c in numbers}
    parts = [
        f'<article data-order="{at}" data-score="{scores[-1]}" '
        f'data-gain="{scores[-1] - scores[0]:.2f}" data-confusions="{" ".join(map(str, found))}">',
        f'<h3><span class="score">{" → ".join(f"{score:.1f}" for score in scores)}</span> '
        f"{_text(gold.text)} <small>{_text(gold.id or at + 1)}</small></h3>",
    ]
    for title, system, difference in zip(titles, systems, differences, strict=True):
        entry = system.entries[at]
        note = "" if entry.status == "complete" else f" ({_text(entry.problem or entry.status)})"
        sides = _side("Gold", difference.gold, "gold") + _side(
            title + note, difference.predicted, "predicted"
        )
        parts.append(f'<div class="pair">{sides}</div>')
    if drawn:
        parts.append(_derivation("Gold derivation", gold))
        for title, system in zip(titles, systems, strict=True):
            parts.append(
                _derivation(title.replace("Predicted", "Derivation predicted"), system.entries[at])
            )
    return "".join(parts) + "</article>\n"


def write_page(comparison: Comparison) -> Iterator[str]:
    """The page, in pieces. Sentences run from the last system's worst to its best."""
    kind, gold, systems = comparison.kind, comparison.gold, comparison.systems
    labels = ["A", "B"] if systems[1:] else ["Score"]
    differences = [
        [
            kind.difference(found.value, wanted.value)
            for found, wanted in zip(s.entries, gold, strict=True)
        ]
        for s in systems
    ]
    confusions, numbers = _confusions(differences, labels)
    names = [
        f"<li>{f'{label}: ' if systems[1:] else ''}<code>{_text(system.name)}</code>, with "
        f"{system.scores['failed']}% failed ({system.scores['unreadable']} unreadable)</li>"
        for label, system in zip(labels, systems, strict=True)
    ]
    orders = {"score": "Worst first", "-score": "Best first", "order": "As in the gold file"}
    orders |= {"gain": "Where B loses most", "-gain": "Where B gains most"} if systems[1:] else {}
    options = "".join(f'<option value="{key}">{name}</option>' for key, name in orders.items())
    undrawn = any(entry.draw for entry in systems[-1].entries) and len(gold) > MAX_DRAWN
    yield f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>Errors on {_text(comparison.name)}</title>
<style>{(_FOLDER / "page.css").read_text(encoding="utf-8")}</style></head><body>
<h1>Errors on <code>{_text(comparison.name)}</code></h1><ul>{"".join(names)}</ul>
<div class="tables"><div><h2>Scores</h2>{_scores(comparison, labels)}</div>
<div><h2>{kind.metric} by length</h2>{_by_length(comparison, labels)}</div></div>
<h2>Commonest confusions</h2><p>Choose a row to see only its sentences.</p>
<div class="tables">{confusions}</div>
<h2 id="sentences">Sentences</h2>
<p>Marks show <span class="gold"><mark>what the prediction lacks</mark></span> and
<span class="predicted"><mark>what it has wrong</mark></span>.
{f"The worst {MAX_DRAWN} sentences have their derivations." if undrawn else ""}</p>
<nav><select aria-label="Order">{options}</select>
<input type="search" aria-label="Search" placeholder="A word, an id or a label"/>
<button hidden="">Show all</button> <output>{len(gold)} sentences</output></nav><main>
"""

    def badness(at: int) -> tuple[float, int]:
        return _sentence_score(systems[-1], kind.metric, at), -systems[-1].tallies[at][
            kind.metric
        ].gold

    for rank, at in enumerate(sorted(range(len(gold)), key=badness)):
        found = [each[at] for each in differences]
        yield _sentence(comparison, at, found, numbers, drawn=rank < MAX_DRAWN)
    script = (_FOLDER / "page.js").read_text(encoding="utf-8")
    yield f"</main><script>{script}</script></body></html>\n"
