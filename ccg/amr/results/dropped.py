"""Finds the content words of a sentence for which its graph has nothing."""

from collections.abc import Mapping, Sequence

from ccg.amr.graph import Node, nodes
from ccg.english import morphology as english
from ccg.lexicon import Entry
from ccg.result import Sentence
from ccg.semantics.grammar import Action

_NEAR = 3  # How many tokens away a concept may be from a silent word that it spells in full.


def _is_spelled(word: str, at: int, concepts: Sequence[tuple[str, Node]]) -> bool:
    """Whether another word's concept has this word, as `turn-off-07` has "off"."""
    forms = {word, *english.analyze(word).lemmas}
    for concept, node in concepts:
        parts = [part for part in concept.split("-") if not part.isdigit()]
        is_near = node.start - _NEAR <= at < node.end + _NEAR
        if (is_near or (parts[1:] and at > node.start)) and not forms.isdisjoint(parts):
            return True
    return False


def dropped_words(
    root: Node, types: Mapping[Node, str], actions: Sequence[Action], sentence: Sentence
) -> list[str]:
    """The content words that were skipped, or had an entry that wrote no concept and no constant.

    Args:
      root: The graph, before it is resolved.
      types: The types that stage two gave its names.
      actions: Its derivation.
      sentence: The sentence as it was parsed.
    """
    tokens, at, doubtful = sentence.tokens, 0, []
    for entry in actions:
        if type(entry) is Entry:
            words, filler, _ = entry.lexeme
            if filler is None:
                own = range(at, at + len(words))
                doubtful += [(at, n, "") for n in own if english.is_content_word(tokens[n])]
            elif getattr(filler, "type", "") == "i":  # A fragment that is only a number is lost.
                doubtful.append((at, at, filler.name))  # type: ignore[union-attr]
            at += len(words)
    if not doubtful:
        return []
    order = nodes(root)
    constants = [edge for node in order for edge in node.edges if type(edge.target) is str]
    writers = {node.start for node in order} | {edge.token for edge in constants}
    values = {edge.target.strip('"') for edge in constants}
    concepts = [(types.get(node, node.concept), node) for node in order]
    return [
        sentence.text[slice(*sentence.offsets[at])]
        for first, at, number in doubtful
        if first not in writers
        and not (number and number in values)
        and not _is_spelled(tokens[at].lower(), at, concepts)
    ]
