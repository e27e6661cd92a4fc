r"""Maps the Parallel Meaning Bank's supertags to CCGbank's conventions.

1. Nouns take no `PP`: `N/PP` is `N`, and the preposition that it took modifies the `NP`.
2. What follows a noun modifies its `NP`: `N\N` is `NP\NP`.
3. Particles are adverbs: `PR` is `(S\NP)\(S\NP)`, and verbs lose `/PR`.
4. Modifiers have no attributes but `adj`, and determiners are `NP[nb]/N`. In "a very old man",
   "old" is `N/N` and "very" modifies that.
5. Punctuation has its own categories.
6. A multiword token is split, and its last word has its supertag.
7. "What is the capital?" is inverted, and "how" takes "many" or "much" as `NP/N`.

>>> from ccg.formats.pmb import PmbSentence, parse_pmb_category
>>> tags = tuple(map(parse_pmb_category, "np/n n/pp pp/np n".split()))
>>> map_sentence(PmbSentence("", ("the", "mayor", "of", "New~York"), tags)).supertags
(NP[nb]/N, N, (NP\NP)/NP, None, N)
"""

from ccg.categories import BACKWARD, FORWARD, Atom, Category, Functor, parse_category
from ccg.formats.pmb import PmbSentence
from ccg.syntax.coindexation import modifies, target
from training.conversion.english.conventions import English
from training.conversion.tree import Word
from training.syntax.corpora import Tagged

N, NP, PP, PR = (Atom(name, "") for name in ("N", "NP", "PP", "PR"))
_ADVERB, _AFTER_NOUN = parse_category(r"(S\NP)\(S\NP)"), parse_category(r"NP\NP")
_ADJECTIVE, _QUANTIFIER, _DETERMINER = map(parse_category, ("N/N", "NP/N", "NP[nb]/N"))
_AS_SUBJECT = parse_category(r"S[wq]/(S[dcl]\NP)"), parse_category(r"(S[dcl]\NP)/NP")
_INVERTED = parse_category("S[wq]/(S[q]/NP)"), parse_category("(S[q]/NP)/NP")
_GRADED = parse_category(r"(N/N)/(S[adj]\NP)"), parse_category(r"S[adj]\NP")
_COPULAS = ("is", "'s", "are", "was", "were")
_ENGLISH = English()
_MARKS = frozenset('.,;:!?"()-')


def _relational(category: Category) -> int:
    """How many `PP`s a noun takes; 0 for anything else."""
    count = 0
    while isinstance(category, Functor) and category.argument is PP:
        category, count = category.result, count + 1
    return count if category in (N, NP) else 0


def _map(category: Category) -> Category:
    if not isinstance(category, Functor):
        return _ADVERB if category is PR else category
    if category.argument is PR or _relational(category):
        return _map(category.result)
    mapped = Functor(_map(category.result), category.slash, _map(category.argument))
    if mapped is Functor(N, BACKWARD, N):
        return _AFTER_NOUN
    return _ENGLISH.modified(mapped) if modifies(mapped) else mapped


def _with_target(category: Category, result: Category) -> Category:
    if not isinstance(category, Functor):
        return result
    return Functor(_with_target(category.result, result), category.slash, category.argument)


def _fills_noun(category: Category) -> bool:
    """Whether the word takes a noun with its `PP` unfilled, and fills it: "my", "'s"."""
    while isinstance(category, Functor):
        if _relational(category.argument) > _relational(category.result):
            return True
        category = category.result
    return False


def _map_question(words: list[str], tags: list[Category | None]) -> None:
    """Changes the supertags of the two kinds of question that the PMB analyses in several ways."""
    for at in range(len(words) - 1):
        first, second = tags[at : at + 2]
        if words[at + 1] in _COPULAS and (first, second) == _AS_SUBJECT:
            tags[at : at + 2] = _INVERTED
        elif words[at] == "how" and words[at + 1] in ("many", "much") and first:
            takes_noun = isinstance(first, Functor) and first.argument is N
            if isinstance(first, Functor) and takes_noun and second in (N, _ADJECTIVE):
                tags[at] = Functor(first.result if second is N else first, FORWARD, _QUANTIFIER)
            tags[at + 1] = _QUANTIFIER if takes_noun or second is _DETERMINER else second


def map_sentence(sentence: PmbSentence) -> Tagged:
    """The sentence in CCGbank's conventions. The first words of a multiword have no supertag."""
    tokens: list[str] = []
    tags: list[Category | None] = []
    filled = seeking = quoted = False
    for token, given in zip(sentence.tokens, sentence.supertags, strict=True):
        tag = _ENGLISH.lexical(_map(given))
        if token == '"':
            tag, quoted = Atom("RQU" if quoted else "LQU", ""), not quoted
        elif set(token) <= _MARKS:
            tag = _ENGLISH.punctuation(Word(token, "", "", "", {}, -1, "", ()))
        elif seeking and target(given) is PP:
            tag = _with_target(tag, _AFTER_NOUN)
        seeking = _relational(given) > filled
        filled = _fills_noun(given) or filled and not _relational(given)
        words = [word for word in token.split("~") if word] or [token]
        tokens += words
        tags += [None] * (len(words) - 1) + [tag]
    for at in range(len(tags) - 1):
        if (tags[at], tags[at + 1]) == _GRADED:
            tags[at : at + 2] = Functor(_ADJECTIVE, FORWARD, _ADJECTIVE), _ADJECTIVE
    _map_question([token.lower() for token in tokens], tags)
    return Tagged(sentence.id, tuple(tokens), tuple(tags), ("",) * len(tokens))
