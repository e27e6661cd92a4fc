import functools

import pytest

from ccg.categories import parse_category as c
from ccg.derivation import branch, join_fragments, leaf
from ccg.syntax.dependencies import LINK, dependencies
from ccg.syntax.grammar import CCGBANK, normal_form, rule_class, unary_normal_form

LEXICON = {
    "Ann Bob Cy it": "NP",
    "the": "NP[nb]/N",
    "'s": r"(NP[nb]/N)\NP",
    "book cat": "N",
    "old red": "N/N",
    "very": "(N/N)/(N/N)",
    "and": "conj",
    "slept": r"S[dcl]\NP",
    "go": r"S[b]\NP",
    "saw wrote": r"(S[dcl]\NP)/NP",
    "read": r"(S[b]\NP)/NP",
    "written": r"S[pss]\NP",
    "will": r"(S[dcl]\NP)/(S[b]\NP)",
    "help": r"(S[b]\NP)/(S[b]\NP)",
    "to": r"(S[to]\NP)/(S[b]\NP)",
    "asked promised": r"((S[dcl]\NP)/(S[to]\NP))/NP",
    "is": r"(S[dcl]\NP)/(S[adj]\NP)",
    "easy": r"(S[adj]\NP)/((S[to]\NP)/NP)",
    "not": r"(S\NP)\(S\NP)",
    "in": r"((S\NP)\(S\NP))/NP",
    "who": r"(NP\NP)/(S[dcl]\NP)",
    "that": r"(NP\NP)/(S[dcl]/NP)",
    "which": "(S[wq]/(S[q]/NP))/N",
    "did": r"(S[q]/(S[b]\NP))/NP",
    "said": r"(S[dcl]\S[dcl])\NP",
}
CATEGORIES = {word: c(text) for words, text in LEXICON.items() for word in words.split()}


def parses(sentence, constrained=True):
    words = sentence.split()

    def kind(step):
        return rule_class(step.rule, step.category)

    @functools.cache
    def span(start, end):
        found = [leaf(CATEGORIES[words[start]], words[start], start)] if end == start + 1 else []
        for middle in range(start + 1, end):
            found += [
                branch(step.category, step.rule, left, right)
                for left in span(start, middle)
                for right in span(middle, end)
                for step in CCGBANK.binary(left.category, right.category)
                if step.kind != "lp"
                and (not constrained or normal_form(step.kind, kind(left), kind(right)))
            ]
        for child in found:
            found += [
                branch(step.category, step.rule, child)
                for step in CCGBANK.unary(child.category)
                if unary_normal_form(step.kind, kind(child))
            ]
        return found

    return [tree for tree in span(0, len(words)) if CCGBANK.is_root(tree.category)]


def named(tree, **options):
    words = [step.word for step in tree.leaves()]
    return {
        f"{words[d.predicate]}.{d.slot}={words[d.argument]}" for d in dependencies(tree, **options)
    }


CASES = {
    "Ann saw the very old cat": "saw.1=Ann saw.2=cat the.1=cat old.1=cat very.2=old",
    "Ann 's cat slept": "'s.1=cat 's.2=Ann slept.1=cat",
    "Ann slept in it": "slept.1=Ann in.2=slept in.3=it",
    "Ann will not go": "will.1=Ann will.2=go not.2=will go.1=Ann",
    "Ann will help go": "will.1=Ann will.2=help help.1=Ann help.2=go go.1=Ann",
    "Ann asked Bob to go": "asked.1=Ann asked.2=to asked.3=Bob to.2=go go.1=Bob",
    "Ann promised Bob to go": "promised.1=Ann promised.2=to promised.3=Bob to.2=go go.1=Ann",
    "it is easy to read": "is.1=it is.2=easy easy.1=it easy.2=to to.2=read read.2=it",
    "the cat who slept": "the.1=cat who.1=cat who.2=slept slept.1=cat",
    "the book that Ann will read": "the.1=book that.1=book that.2=will will.1=Ann will.2=read "
    "read.1=Ann read.2=book",
    "the book written": "the.1=book written.1=book",
    "which book did Ann read": "which.1=did which.2=book did.1=read did.2=Ann read.1=Ann "
    "read.2=book",
    "Ann and Bob saw and wrote it": "saw.1=Ann saw.1=Bob saw.2=it wrote.1=Ann wrote.1=Bob "
    "wrote.2=it",
    "the old and red cat": "the.1=cat old.1=cat red.1=cat",
    "Ann saw and Bob wrote it": "saw.1=Ann saw.2=it wrote.1=Bob wrote.2=it",
    "Ann slept Bob said": "slept.1=Ann said.1=slept said.2=Bob",
}


@pytest.mark.parametrize("sentence", CASES)
def test_dependencies(sentence):
    assert set(CASES[sentence].split()) in [named(tree) for tree in parses(sentence)]


@pytest.mark.parametrize(
    "sentence", ["Ann asked Bob to read the book", "which book did Ann help read"]
)
def test_every_derivation_of_a_reading_has_the_same_dependencies(sentence):
    trees = [
        tree
        for tree in parses(sentence, constrained=False)
        if not any(step.rule == "un" for step in tree.steps())
    ]
    assert len(trees) > 1
    assert len({tuple(dependencies(tree)) for tree in trees}) == 1


def test_links_are_given_on_request():
    (tree,) = parses("Ann and Bob")
    assert named(tree) == set()
    assert named(tree, links=True) == {f"and.{LINK}=Ann", f"and.{LINK}=Bob"}


def test_fragments_keep_their_own_dependencies():
    (clause,) = parses("Ann slept")
    assert named(join_fragments([clause, leaf(c("N/N"), "old", 2)])) == {"slept.1=Ann"}
