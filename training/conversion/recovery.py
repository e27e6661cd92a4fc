"""Measures how many of UD's attachments a derivation's dependencies keep."""

import collections

from ccg.derivation import Derivation
from ccg.syntax.dependencies import dependencies
from training.conversion.tree import Word

# The relations that the CLAS metric leaves out (Nivre and Fang 2017).
FUNCTION_RELATIONS = ("aux", "case", "cc", "clf", "cop", "det", "mark", "punct")


def _is_function_word(word: Word) -> bool:
    return word.relation.partition(":")[0] in FUNCTION_RELATIONS


def attachments(
    words: list[Word], derivation: Derivation, *, links: bool = True
) -> dict[int, bool]:
    """For each content word that depends on another, whether the derivation connects the two.

    They are connected by one dependency, in either direction, or by a chain of dependencies
    through function words alone: their own, their relative pronouns, and those of the conjuncts
    of either. So "sat" and "mat" are connected if "on" modifies "sat" and takes "mat".

    Args:
      words: The UD sentence.
      derivation: Its conversion.
      links: Count the dependencies of coordinators and of type-changed adjuncts.
    """
    neighbours = collections.defaultdict(set)
    for dependency in dependencies(derivation, links=links):
        neighbours[dependency.predicate].add(dependency.argument)
        neighbours[dependency.argument].add(dependency.predicate)
    helpers = collections.defaultdict(set)  # Each content word's function words.
    for at, word in enumerate(words):
        owner = word.head
        if word.relation == "fixed" and _is_function_word(words[owner]):
            helpers[words[owner].head].add(at)
        elif _is_function_word(word) or word.xpos in ("WDT", "WP", "WRB"):
            helpers[owner].add(at)
            if owner >= 0 and words[owner].relation == "conj":
                helpers[words[owner].head].add(at)

    def connected(word: int, head: int) -> bool:
        allowed, reached = helpers[word] | helpers[head], [word]
        for at in reached:
            reached += (neighbours[at] & allowed).difference(reached)
        return any(head in neighbours[at] for at in reached)

    return {
        at: connected(at, word.head)
        for at, word in enumerate(words)
        if word.head >= 0
        and not _is_function_word(word)
        and not _is_function_word(words[word.head])
    }
