r"""Builds derivations from words and phrases, finding the rule for each step.

Categories may be abbreviated: `VP[dcl]` is `S[dcl]\NP`, `VP` is `S\NP` and `AP` is `S[adj]\NP`.

>>> clause = join(word("we", "NP"), word("can", "VP[dcl]/VP[b]"), word("see", "VP[b]/NP"))
>>> clause.category, [step.rule for step in clause.steps() if step.children]
(S[dcl]/NP, ['tr', 'fc', 'fc'])
"""

import functools
import itertools
import re

from ccg import rules
from ccg.categories import BACKWARD, FORWARD, Category, Functor, parse_category
from ccg.derivation import Derivation, branch, leaf
from ccg.syntax.grammar import Grammar, Step
from ccg.syntax.treebank import rebuild
from training.conversion.derive import raised

_RULES = Grammar((), (), ())
_PREFERRED = ("fa", "ba", "rp", "conj", "coord", "fc", "bx", "gbx", "bc")
_FUNCTION_WORDS = {
    "WP": "who whom what whoever whatever",
    "WDT": "which whichever",
    "WP$": "whose",
    "WRB": "how where when why",
    "TO": "to",
    "CC": "and or but",
    "IN": "as at by for from if in of on than that whether with",
    "DT": "a an the this some all both each none neither",
    "RB": "not n't too very",
    "PRP": "it me",
    ",": ",",
    ".": ". ? !",
}
_PART_OF_SPEECH = {w: pos for pos, words in _FUNCTION_WORDS.items() for w in words.split()}


@functools.cache
def category(text: str) -> Category:
    """The category that `text` abbreviates."""
    return parse_category(re.sub(r"VP(\[\w+])?", r"(S\1\\NP)", text.replace("AP", "VP[adj]")))


def word(form: str, tag: str, pos: str = "") -> Derivation:
    """A word with the category `tag`. Common function words have their usual part of speech."""
    return leaf(category(tag), form, 0, pos or _PART_OF_SPEECH.get(form, ""))


@functools.cache
def _step(left: Category, right: Category) -> Step | None:
    steps = {step.rule: step for step in _RULES.binary(left, right)}
    return next((steps[name] for name in _PREFERRED if name in steps), None)


def _pair(left: Derivation, right: Derivation) -> Derivation:
    if _step(left.category, right.category) is None:  # It is a subject, and its verb has a gap.
        left = raised(left, category("S"), FORWARD, BACKWARD)
    if (step := _step(left.category, right.category)) is None:
        raise ValueError(f"no rule joins {left.children[0].category} and {right.category}")
    return branch(step.category, step.rule, left, right, head=step.head)


def join(*parts: Derivation) -> Derivation:
    """The parts as one phrase, joined from the right, as a chain of heads and complements is."""
    return functools.reduce(lambda right, left: _pair(left, right), reversed(parts))


def extend(*parts: Derivation) -> Derivation:
    """The parts as one phrase, joined from the left, as a head and its dependents are."""
    return functools.reduce(_pair, parts)


def change(phrase: Derivation, result: str) -> Derivation:
    """The phrase under a type-changing rule."""
    return branch(category(result), rules.UNARY, phrase)


def seeking_verb(argument: Derivation, rest: str = "VP") -> Derivation:
    """The argument, raised to take a verb on its left and give `rest`."""
    return raised(argument, category(rest), BACKWARD, FORWARD)


def with_form(verb: Category, form: str) -> str:
    r"""The category of a verb in another form.

    >>> with_form(category("(VP[b]/PP)/NP"), "pt")
    '((S[pt]\\NP)/PP)/NP'
    """
    assert isinstance(verb, Functor)
    return re.sub(r"S\[\w+]", f"S[{form}]", verb.text, count=1)


def finish(sentence: Derivation) -> Derivation:
    """The sentence with its words numbered in order, and a capital letter."""
    positions = itertools.count()

    def place(step: Derivation) -> Derivation:
        if step.children:
            return step._replace(start=step.children[0].start, end=step.children[-1].end)
        at = next(positions)
        form = step.word if at else step.word[0].upper() + step.word[1:]
        return step._replace(start=at, end=at + 1, word=form)

    return rebuild(sentence, place)
