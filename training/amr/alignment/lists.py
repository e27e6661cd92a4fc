"""Anchors each coordination between its last two conjuncts, on punctuation if no word is there."""

import collections

from ccg.amr.logical_form import head_of
from ccg.english.morphology import SEPARATORS
from training.amr.alignment.gold import Gold


def _gaps(gold: Gold) -> dict[int, range]:
    """For each list, the tokens between the words of its last two conjuncts."""
    children, members = collections.defaultdict(list), collections.defaultdict(list)
    for source, role, target, inverted, reentrant in gold.relations:
        if not reentrant:
            children[target if inverted else source].append(source if inverted else target)
            if role[:2] == "op" and role[2:].isdigit() and not inverted:
                members[source].append((int(role[2:]), target))

    def tokens(node: int) -> list[int]:
        below = [node]
        for member in below:
            below += children[member]
        return sorted(at for n in below if n in gold.spans for at in range(*gold.spans[n]))

    found = {}
    for node, conjuncts in members.items():
        if head_of(gold.fillers[node]) in SEPARATORS and len(conjuncts) > 1:
            left, right = (tokens(member) for _, member in sorted(conjuncts)[-2:])
            if left and right and left[-1] < right[0]:
                found[node] = range(left[-1] + 1, right[0])
    return found


def anchor_lists(gold: Gold) -> None:
    """Moves or adds the spans of `and`, `or` and `multi-sentence` nodes."""
    if not any(head_of(filler) in SEPARATORS for filler in gold.fillers):
        return
    words, gaps = [token.lower() for token in gold.sentence.tokens], _gaps(gold)
    earlier = {node: gold.spans.pop(node)[0] for node in gaps if node in gold.spans}
    taken = {at for span in gold.spans.values() for at in range(*span)}

    def place(node: int, options: list[int]) -> None:
        if free := [at for at in options if at not in taken]:
            gold.spans[node] = free[0], free[0] + 1
            taken.add(free[0])

    for node, gap in gaps.items():
        options = [
            at
            for word in SEPARATORS[head_of(gold.fillers[node])]
            for at in reversed(gap)
            if (words[at] == word if word else at == earlier.get(node))  # The token that EM chose.
        ]
        place(node, options)
    for node, at in earlier.items():
        if node not in gold.spans:
            place(node, [at])
