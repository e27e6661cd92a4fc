"""Takes out of aligned graphs what a lexicon should not learn from them.

An entry may copy a name or a number, or turn a demonym into its place: "French" to
France. Any other would be invented wherever the entry was used again.
"""

import collections
import re
from collections.abc import Sequence

from ccg.amr.fillers import concept, numeral_fillers
from ccg.amr.logical_form import NAMED, head_of
from ccg.amr.names import folded, letters_of, may_stand_for, name_filler, name_parts, respelled
from ccg.amr.values.stand_ins import phrases_of
from ccg.terms import Constant, Lambda, Term, subterms
from training.amr.alignment.gold import Gold, Relation

_IMPLIED = ("1", "-1")  # As in "every day" and "the last".
_MAY_NEGATE = re.compile(r"(?:un|i[nmlr]|dis|mis|no|ne(?=ver|ither)).*|.*(?:less|free).*")
_USUAL_NEGATION = 6  # How often any other word must make a negation, for its entry to keep it.


def _constants(filler: Term, kind: str) -> list[str]:
    return [c.name for c in subterms(filler) if isinstance(c, Constant) and c.type == kind]


def _words(gold: Gold, node: int) -> tuple[str, ...]:
    return tuple(token.lower() for token in gold.sentence.tokens[slice(*gold.spans[node])])


def _is_spelled(filler: Term, words: Sequence[str]) -> bool:
    numerals = [own for own, _ in numeral_fillers(words[0].capitalize())]
    numbers = {*words, *(number for own in numerals for number in _constants(own, "i"))}
    text = letters_of("".join(_constants(filler, "txt")))
    return text in letters_of("".join(words)) and set(_constants(filler, "i")) <= numbers


def _copied(filler: Term, tokens: Sequence[str]) -> Term | None:
    """The nearest filler that the tokens do spell."""
    if name_parts(filler) and all(letters_of(t) and not {*'"\\'} & {*t} for t in tokens):
        return name_filler(head_of(filler), tuple(tokens))
    for own, _ in numeral_fillers(tokens[0]):
        if head_of(own) == head_of(filler) == "date-entity":
            return own
    return concept(head_of(filler)) if isinstance(filler, Lambda) else None


def _remove(gold: Gold, node: int) -> bool:
    """Merges a node without a word into the next one of its fragment, if there is one."""
    own = [r for r in gold.relations if node in (r.source, r.target)]
    beside = [r.source + r.target - node for r in own]
    inside = [n for n in beside if n != node and gold.anchor[n] == gold.anchor[node]]
    if not inside:
        return False
    heir = gold.anchor[node] if gold.anchor[node] in inside else inside[0]
    if gold.is_constant(heir) and (node == 0 or len(own) > 1):
        return False
    order = [n for n in range(len(gold.fillers)) if n != node]
    if node == 0:
        order.sort(key=lambda n: n != heir)
    new = {old: number for number, old in enumerate(order)}
    new[node] = new[heir]
    moved = (Relation(new[a], role, new[b], *rest) for a, role, b, *rest in gold.relations)
    gold.relations = [r for r in moved if r.source != r.target]
    gold.fillers = [gold.fillers[n] for n in order]
    gold.anchor = [new[gold.anchor[n]] for n in order]
    gold.entity = [new[n if gold.entity[n] == node else gold.entity[n]] for n in order]
    gold.spans = {new[n]: span for n, span in gold.spans.items()}
    return True


def _event(gold: Gold, node: int) -> tuple:
    """A node that has no word, with the roles that join it to the rest of its fragment."""
    roles = {
        (r.role, r.source == node)
        for r in gold.relations
        if node in (r.source, r.target) and gold.anchor[r.source] == gold.anchor[r.target]
    }
    return gold.fillers[node], frozenset(roles)


def _unspoken(gold: Gold) -> list[int]:
    return [node for node in range(len(gold.fillers)) if node not in gold.spans]


def _is_invented(filler: Term) -> bool:
    return bool(_constants(filler, "txt") or set(_constants(filler, "i")) - {*_IMPLIED})


def _hidden_negation(gold: Gold, node: int) -> str:
    """The word that makes a negation though it has no sign of one; empty for any other node."""
    if head_of(gold.fillers[node]) != "-":
        return ""
    word = gold.sentence.tokens[gold.position(node)].lower()
    return "" if _MAY_NEGATE.fullmatch(word) else word


def _mend_fillers(golds: Sequence[Gold]) -> None:
    pairs = [
        (gold, node, _words(gold, node))
        for gold in golds
        for node, (start, _) in gold.spans.items()
        if start not in phrases_of(gold.sentence)
    ]
    uses = collections.Counter(words for _, _, words in pairs)

    def meaning(filler: Term) -> object:
        return tuple(map(str.lower, name_parts(filler))) or folded(filler)

    seen = collections.Counter((words, meaning(g.fillers[node])) for g, node, words in pairs)
    for gold, node, words in pairs:
        filler, tokens = gold.fillers[node], gold.sentence.tokens[slice(*gold.spans[node])]
        if _is_invented(filler) and not _is_spelled(filler, words):
            is_usual = seen[words, meaning(filler)] >= max(2, uses[words] / 3)
            if parts := name_parts(filler):
                is_usual |= words[0][:3] == parts[0][:3].lower()
                is_usual &= may_stand_for(words, parts)
            if not is_usual or _constants(filler, "i"):
                text = letters_of("".join(tokens))
                filler = _copied(filler, tokens) or Constant(text or "-", "txt" if text else "e")
        gold.fillers[node] = respelled(filler, tokens)


def clean(golds: Sequence[Gold], min_count: int) -> None:
    """Leaves no invented name or number, and no node without a word that is rarer than this."""
    _mend_fillers(golds)
    seen = collections.Counter(_event(gold, node) for gold in golds for node in _unspoken(gold))
    hidden = collections.Counter(_hidden_negation(g, node) for g in golds for node in _unspoken(g))

    def is_unwanted(gold: Gold, node: int) -> bool:
        if (
            (word := _hidden_negation(gold, node))
            and min_count > 1
            and hidden[word] < _USUAL_NEGATION
        ):
            return True
        return _is_invented(gold.fillers[node]) or 0 < seen[_event(gold, node)] < min_count

    for gold in golds:
        while any(is_unwanted(gold, n) and _remove(gold, n) for n in reversed(_unspoken(gold))):
            pass
        for node in _unspoken(gold):  # What could not go.
            if _is_invented(gold.fillers[node]) and not gold.is_constant(node):
                gold.fillers[node] = concept(head_of(gold.fillers[node]))


def leave_open(gold: Gold) -> None:
    """Leaves the types of named entities, and the core roles, to stage two."""
    gold.open_core = True
    for node, filler in enumerate(gold.fillers):
        if parts := name_parts(filler):
            gold.types[node], gold.fillers[node] = head_of(filler), name_filler(NAMED, parts)
