"""Gives each node that no word anchors to a neighbour's word, which then makes several nodes.

"Teacher" makes `person` with `teach-01`, "taller" makes `have-degree-91` and `more` with `tall`,
and "unsafe" makes a negation with `safe-01`.
"""

import collections
from collections.abc import Iterator, Sequence

from ccg.amr.fillers import FRAME
from ccg.amr.logical_form import head_of
from ccg.english import morphology as english
from training.amr.alignment.gold import Gold

# The roles whose word makes a frame that no word spells, the likeliest first.
CARRIERS = {
    "have-degree-91": ("ARG3", "ARG2"),
    "have-quant-91": ("ARG3", "ARG2"),
    "have-org-role-91": ("ARG2", "ARG3"),
    "have-rel-role-91": ("ARG2", "ARG3"),
}
_LINKED_BY_ARGUMENT = english.word_set("why reason reasons")  # They make their own `cause-01`.
_ASKED = {"who": "person", "whom": "person", "where": "location", "what": "thing", "how": "thing"}


def anchor_links(gold: Gold) -> None:
    """Anchors a frame that no word spells on the preposition or copula between its arguments.

    So "in" makes `be-located-at-91` in "She is in Rome", and "of" `cause-01` in "died of cold".
    """
    words = [token.lower() for token in gold.sentence.tokens]
    for node, filler in enumerate(gold.fillers):
        if node in gold.spans or (name := head_of(filler)) in CARRIERS or not FRAME.fullmatch(name):
            continue
        if any(gold.fillers[other] == filler for other in gold.spans):
            continue  # The verb is said once for two events: "gave Ann a pen and Bob a book".
        arguments = (r.target for r in gold.relations if r.source == node and r.role[:3] == "ARG")
        places = [gold.spans[n][0] for n in arguments if n in gold.spans]
        if len(places) != 2 or not _LINKED_BY_ARGUMENT.isdisjoint(words[at] for at in places):
            continue
        taken = {at for span in gold.spans.values() for at in range(*span)}
        free = [at for at in range(min(places), max(places)) if at not in taken]
        links = [at for at in free if words[at] in english.PREPOSITIONS]
        links = links or [at for at in free if words[at] in english.COPULAS and name[:3] == "be-"]
        if links:
            gold.spans[node] = links[-1], links[-1] + 1


def anchor_question_words(gold: Gold) -> None:
    """Gives the `person` of "know who won" its "who", which is no relative pronoun after a verb."""
    words = [token.lower() for token in gold.sentence.tokens]
    taken = {at for span in gold.spans.values() for at in range(*span)}
    for verb, role, asked, _, _ in gold.relations:
        if role not in ("ARG1", "ARG2") or verb not in gold.spans or asked in gold.spans:
            continue
        start, at = gold.spans[verb]
        at += words[at : at + 1] != [] and words[at] in english.PRONOUNS  # "Tell me who won."
        is_verb = head_of(gold.fillers[verb])[:-3] in english.analyze(words[start]).lemmas
        is_free = at < len(words) and at not in taken
        if is_verb and is_free and _ASKED.get(words[at]) == head_of(gold.fillers[asked]):
            gold.spans[asked] = at, at + 1
            taken.add(at)


def _joins(gold: Gold) -> Iterator[tuple[int, int, tuple, float]]:
    """How nodes without an anchor can join a neighbour: node, neighbour, event, prior."""
    anchor = gold.anchor
    for source, role, target, inverted, reentrant in gold.relations:
        if (anchor[source] < 0) == (anchor[target] < 0):
            continue
        node, neighbour = (source, target) if anchor[source] < 0 else (target, source)
        word = gold.sentence.tokens[gold.position(neighbour)].lower()
        name, is_child = head_of(gold.fillers[node]), (node == source) != inverted
        prior = 0.01 if reentrant or word in english.PRONOUNS else 0.2 if is_child else 0.1
        prior += 0.05 * (is_child and role in ("ARG2", "ARG3", "unit", "value"))
        prior -= role == "quant" and gold.is_constant(neighbour)  # The unit's word is better.
        prior -= 10 * (anchor[neighbour] in gold.values)  # A value is whole.
        if node == source and role in CARRIERS.get(name, ()):
            prior += 4 - 2 * CARRIERS[name].index(role)
        elif name == "you" and gold.is_command(neighbour):
            prior += 2
        elif role == "ARG0" and head_of(gold.fillers[neighbour]).endswith("-role-91"):
            prior += 1  # The `person` of "my mother" comes from "mother".
        elif name in ("person", "thing") and is_child and role[:3] == "ARG" and not reentrant:
            prior += 0.5 * ("NOUN" in english.analyze(word).classes)  # As "witness" is a person.
        yield node, neighbour, (word, name, role, node == source), prior


def grow_fragments(golds: Sequence[Gold]) -> None:
    """Gives each node without an anchor to the neighbour whose word most often has it."""
    words = collections.Counter(t.lower() for gold in golds for t in gold.sentence.tokens)
    for gold in golds:
        gold.anchor = [n if n in gold.spans else -1 for n in range(len(gold.fillers))]
    seen = collections.Counter(event for gold in golds for _, _, event, _ in _joins(gold))
    for gold in golds:
        while -1 in gold.anchor and (options := list(_joins(gold))):
            node, neighbour, _, _ = max(
                options, key=lambda o: o[3] + max(seen[o[2]] - 1, 0) / (words[o[2][0]] + 2)
            )
            gold.anchor[node] = gold.anchor[neighbour]
