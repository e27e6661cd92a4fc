"""A whole task, written against `Task` alone: quantifiers, negation and `always`.

"Every dog does not always bark" means `every(dog, λx. not(always(bark(x))))`.
"""

import itertools
import random
from typing import NamedTuple

from ccg.categories import Atom
from ccg.english.tokenizer import tokenize
from ccg.lexicon import parse_entry
from ccg.semantics.combination import combinator
from ccg.semantics.grammar import Grammar, UnaryRule
from ccg.terms import parse_term, parse_type
from training.shift_reduce.examples import Example
from training.task import TrainableTask

QUANTIFIER = "<<e,t>,<<e,t>,t>>"
NOUNS, VERBS = ("dog", "cat", "bird", "fox"), ("bark", "sleep", "sing")
OPERATORS = (), ("not",), ("always",), ("not", "always"), ("always", "not")
FINISH = UnaryRule.parse("S => A : (lambda $0:t $0)")


class Logic(Grammar):
    root = Atom("A", "")
    atom_types = {"A": "t", "S": "t", "NP": "e", "N": parse_type("<e,t>")}


class Corpus(NamedTuple):
    train: list
    dev: dict
    test: list

    def digest(self):
        return "toy"


def meaning(words):
    """The gold form, written without the grammar."""
    quantifier, noun, *operators, verb = words
    body = f"({verb}:<e,t> $1)"
    for operator in reversed(operators):
        body = f"({operator}:<t,t> {body})"
    restriction = f"(lambda $0:e ({noun}:<e,t> $0))"
    return parse_term(f"({quantifier}:{QUANTIFIER} {restriction} (lambda $1:e {body}))")


def entry(word, category, form, filler):
    return parse_entry(f"{word} :- {category} : {form.format(filler)}", filler)


class ToyTask(TrainableTask):
    name = "toy"
    metric = "exact_match"

    def grammar(self, unary_rules):
        return Logic(unary_rules)

    def load_corpus(self, config):
        parts = itertools.product(("every", "some", "no"), NOUNS, OPERATORS, VERBS)
        pairs = [
            (quantifier, noun, *operators, verb) for quantifier, noun, operators, verb in parts
        ]
        random.Random(0).shuffle(pairs)
        return Corpus(pairs[:80], {"dev": pairs[80:120]}, pairs[120:])

    def induce(self, pairs, config):
        apply, compose = combinator(forward=True), combinator(forward=True, degree=1)
        over_verb = "(lambda $0:<e,t> (lambda $1:e ({} ($0 $1))))"
        examples = []
        for words in pairs:
            quantifier, noun, *operators, verb = words
            subject = [
                entry(quantifier, r"(S/(S\NP))/N", "{}", f"{quantifier}:{QUANTIFIER}"),
                entry(noun, "N", "{}", f"{noun}:<e,t>"),
                apply,
            ]
            adverbs = [entry(o, r"(S\NP)/(S\NP)", over_verb, f"{o}:<t,t>") for o in operators]
            last = entry(verb, r"S\NP", "{}", f"{verb}:<e,t>")
            trees = [[*subject, *adverbs, last, *[apply] * (len(adverbs) + 1), FINISH]]
            if adverbs[1:]:  # The two adverbs may also compose first.
                trees.append([*subject, *adverbs, compose, last, apply, apply, FINISH])
            examples.append(Example(tokenize(" ".join(words)), trees))
        return examples

    def score(self, parser, pairs, beam=None, *, parts=False):
        parses = parser.parse([" ".join(words) for words in pairs], beam=beam)
        right = [p.logical_form == meaning(words) for p, words in zip(parses, pairs, strict=True)]
        return {"exact_match": 100 * sum(right) / len(right)}
