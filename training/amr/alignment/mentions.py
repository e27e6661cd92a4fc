"""Gives a node of its own to each word that mentions an entity again, such as a pronoun.

In "John loves his dog", the graph has one node for John with two edges. The `:poss` edge moves to
a new node `he` on "his", and stage two learns to merge that node with John's.
"""

import collections
from collections.abc import Container, Iterator, Sequence

from scipy.cluster.hierarchy import DisjointSet

from ccg.amr.fillers import FRAME, concept
from ccg.amr.logical_form import head_of
from ccg.english import morphology as english
from training.amr.alignment.gold import Gold

_SUBJECTS = english.word_set("i he she we they")
_OBJECTS = english.word_set(
    "me him us them myself yourself himself herself itself ourselves yourselves themselves"
)
_NEAR = 5  # The most that it may cost for a doubtful pronoun to take an edge.


def _is_bridge(gold: Gold, index: int) -> bool:
    """Whether the graph, or a word's fragment, falls apart without a relation."""
    source, _, target, _, _ = gold.relations[index]
    within = gold.anchor[source] == gold.anchor[target]
    joined = DisjointSet(range(len(gold.fillers)))
    for other in gold.relations[:index] + gold.relations[index + 1 :]:
        if not within or gold.anchor[other.source] == gold.anchor[other.target]:
            joined.merge(other.source, other.target)
    return not joined.connected(source, target)


def _cost(words: Sequence[str], at: int, role: str, head: int) -> float:
    """How badly the word at `at` suits a role of the word at `head`: by distance and by case."""
    word, is_after, cost = words[at], at > head, float(abs(at - head))
    is_possessive = word in english.POSSESSIVES
    if word == "her":
        is_possessive = at + 1 < len(words) and english.is_noun_or_adjective(words[at + 1])
    if is_possessive:
        return cost + 4 * is_after - (role in ("poss", "part"))
    if word in _SUBJECTS:
        return cost + 3 * is_after + 0.5 * (role != "ARG0") + 3 * (role == "poss")
    if word in _OBJECTS or word == "her":
        return cost + 1.5 * (not is_after) + 1.5 * (role == "ARG0") + 3 * (role == "poss")
    return cost + 1.5 * (is_after and role == "ARG0")


def _options(
    gold: Gold, entities: Container[int], spelled: Container[tuple[int, int]]
) -> Iterator[tuple[float, int, str, int]]:
    """Each way for a free word to take over an edge: its cost, the edge, its end and the token."""
    words = [token.lower() for token in gold.sentence.tokens]
    taken = {token for start, end in gold.spans.values() for token in range(start, end)}
    free = [(at, english.PRONOUNS.get(word)) for at, word in enumerate(words) if at not in taken]
    for index, (source, role, target, _, _) in enumerate(gold.relations):
        for end, node, other in (("target", target, source), ("source", source, target)):
            if node not in entities:
                continue
            head, name = gold.position(other), head_of(gold.fillers[node])
            old = _cost(words, gold.position(node), role, head)
            for at, pronoun in free:
                is_same = pronoun == name or (node, at) in spelled
                if not (is_same or english.may_name(pronoun, name)):
                    continue
                cost = _cost(words, at, role, head)
                # "It" may refer to nothing, and other words to something that the graph lacks.
                is_sure = pronoun not in (None, "it") and (
                    is_same or (pronoun in ("he", "she", "they") and not FRAME.fullmatch(name))
                )
                if pronoun == "it" and name == "person":
                    continue
                if is_sure or (cost < old and (is_same or cost < _NEAR)):
                    # The first mention keeps the edges that suit it better.
                    yield cost + 2 * (cost >= old) - 0.5 * is_same, index, end, at


def add_mentions(gold: Gold, spelled: Container[tuple[int, int]]) -> None:
    """Turns re-entrant edges into nodes where a free word mentions the entity.

    Args:
      gold: A graph whose nodes all belong to words.
      spelled: The pairs of a node and a token that surely spells it.
    """
    gold.entity = list(range(len(gold.fillers)))
    spare = collections.Counter(
        r.source if r.inverted else r.target for r in gold.relations if r.reentrant
    )
    roles = collections.Counter(r.target for r in gold.relations)
    for node in roles if spare else ():  # The tree may write the cycle from an entity's side.
        if roles[node] > 1 and not FRAME.fullmatch(head_of(gold.fillers[node])):
            spare[node] = max(spare[node], roles[node] - 1)
    taken = set()
    for _, index, end, token in sorted(_options(gold, spare, spelled)) if spare else ():
        node, mention = getattr(gold.relations[index], end), len(gold.fillers)
        if spare[node] <= 0 or token in taken or _is_bridge(gold, index):
            continue
        pronoun = english.PRONOUNS.get(gold.sentence.tokens[token].lower())
        gold.fillers.append(concept(pronoun) if pronoun else gold.fillers[node])
        gold.anchor.append(mention)
        gold.entity.append(node)
        gold.spans[mention] = token, token + 1
        moved: dict = {end: mention, "reentrant": False}
        gold.relations[index] = gold.relations[index]._replace(**moved)
        spare[node] -= 1
        taken.add(token)
