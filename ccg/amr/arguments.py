"""Who did what, and where in the text: each node's whole phrase, and a table of roles.

A node comes from one word, but its *phrase* is all that the derivation builds around that word. In
"The old farmer and his wife sold it", the node `and` has the phrase "The old farmer and his wife".
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ccg.amr.fillers import FRAME
from ccg.english import morphology as english
from ccg.errors import CcgError
from ccg.result import Parse, Span
from ccg.semantics.grammar import replay
from ccg.semantics.task import Source

# A phrase leaves out the words that only link it to the rest, unless they made a node.
_OPENERS = english.PREPOSITIONS | english.RELATIVIZERS | english.word_set("and but or")
_CLOSERS = _OPENERS | english.COPULAS | english.POSSESSIVE_MARKS | english.ARTICLES
_PAIRS = {"(": ")", "[": "]", ")": "(", "]": "[", '"': '"'}


def _projections(source: Source) -> dict[int, Span]:
    """For the first token of each leaf, the largest tree of the derivation that it heads."""
    grammar, actions, _ = source
    heads, found = list[int](), {}
    for step, (_, head) in zip(replay(actions), grammar.signs(actions), strict=True):
        child = step.left if step.left >= 0 and not head else step.right
        heads.append(step.start if child < 0 else heads[child])
        found[heads[-1]] = step.start, step.end
    return found


def phrases(
    source: Source, mentions: Mapping[str, Sequence[Span]], own: Mapping[str, Span]
) -> dict:
    """The tokens of each variable's phrase, given its `own` tokens and all its `mentions`."""
    words, largest = [token.lower() for token in source[2]], _projections(source)
    meaningful = {at for spans in mentions.values() for span in spans for at in range(*span)}

    def is_spare(at: int, links: frozenset[str], inside: Sequence[str]) -> bool:
        if at in meaningful or _PAIRS.get(words[at], "") in inside[1:-1]:
            return False
        return words[at] in links or english.is_punctuation(words[at])

    found = {}
    for variable, span in own.items():
        start, end = largest.get(span[0], span)
        while start < span[0] and is_spare(start, _OPENERS, words[start:end]):
            start += 1
        while end > span[1] and is_spare(end - 1, _CLOSERS, words[start:end]):
            end -= 1
        found[variable] = start, max(end, span[1])
    return found


def records(parse: Parse) -> list[dict[str, Any]]:
    """A plain record for each role of each predicate, in the order of the predicates in the text.

    A predicate is a node whose concept is a frame, such as `sell-01`. A constant, such as the `-`
    of a negation, has no text.
    """
    if (graph := parse.amr) is None:
        raise CcgError("only an AMR parse has predicates and arguments; see Parse.dependencies")
    concepts = {variable: concept for variable, _, concept in graph.instances()}
    words, whole, origin = parse.offsets, parse.phrases, parse.span[0]

    def placed(prefix: str, span: Span | None) -> dict[str, Any]:
        start, end = (origin + span[0], origin + span[1]) if span else (None, None)
        text = parse.text[slice(*span)] if span else None
        return {f"{prefix}_text": text, f"{prefix}_start": start, f"{prefix}_end": end}

    found = [
        {"id": parse.id, "predicate": concepts[source], **placed("predicate", words[source])}
        | {"role": role[1:], "argument": concepts.get(target, target)}
        | placed("argument", whole.get(target))
        for source, role, target in graph.triples
        if role != ":instance" and FRAME.fullmatch(concepts[source])
    ]
    return sorted(found, key=lambda record: record["predicate_start"])
