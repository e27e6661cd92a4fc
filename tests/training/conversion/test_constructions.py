"""The trees here are invented and model-labelled. A word is `form/tag/head/relation`."""

import os

import pytest

from ccg.syntax.dependencies import dependencies
from ccg.syntax.grammar import LONG_RANGE
from tests.training.conversion.test_convert import words
from training.astar.oracle import Oracle
from training.conversion.convert import Report, convert
from training.conversion.corpus import EWT
from training.conversion.derive import derive
from training.conversion.english.conventions import English
from training.core.downloads import fetch, find_local

CASES = {
    "Al/NNP/2/nsubj grows/VBZ/0/root and/CC/5/cc Di/NNP/5/nsubj sells/VBZ/2/conj figs/NNS/2/obj": (
        "grows.2=figs sells.2=figs sells.1=Di"
    ),
    "Al/NNP/3/nsubj can/MD/3/aux grow/VB/0/root and/CC/7/cc Di/NNP/7/nsubj will/MD/7/aux "
    "sell/VB/3/conj figs/NNS/3/obj": "grow.2=figs sell.2=figs grow.1=Al",
    "Figs/NNS/3/nsubj are/VBP/3/cop hard/JJ/0/root to/TO/5/mark grow/VB/3/ccomp": "grow.2=Figs",
    "Figs/NNS/3/nsubj are/VBP/3/cop hard/JJ/0/root for/IN/7/mark us/PRP/7/nsubj to/TO/7/mark "
    "grow/VB/3/advcl": "grow.2=Figs grow.1=us",
    "Who/WP/5/nsubj did/VBD/4/aux Al/NNP/4/nsubj say/VB/0/root won/VBD/4/ccomp": "won.1=Who",
    "men/NNS/0/root Al/NNP/3/nsubj said/VBD/1/acl:relcl won/VBD/3/ccomp": "won.1=men",
    "figs/NNS/0/root that/WDT/4/obj Al/NNP/4/nsubj gave/VBD/1/acl:relcl to/IN/6/case "
    "Di/NNP/4/obl": "gave.3=figs gave.2=to",
    "men/NNS/0/root Al/NNP/3/nsubj spoke/VBD/1/acl:relcl to/IN/3/obl": "to.1=men",
    "Who/WP/4/obj did/VBD/4/aux Al/NNP/4/nsubj urge/VB/0/root to/TO/6/mark go/VB/4/xcomp": (
        "urge.3=Who go.1=Who"
    ),
    "What/WP/5/nmod is/VBZ/5/cop he/PRP/5/nsubj the/DT/5/det king/NN/0/root of/IN/1/case": (
        "of.1=king of.2=What"
    ),
    "Figs/NNS/4/obj ,/,/4/punct we/PRP/4/nsubj grow/VBP/0/root": "grow.2=Figs",
    "We/PRP/2/nsubj sent/VBD/0/root Al/NNP/2/iobj figs/NNS/2/obj and/CC/6/cc Di/NNP/2/conj "
    "nuts/NNS/6/orphan": "sent.3=Al sent.3=Di sent.2=figs sent.2=nuts",
    "We/PRP/2/nsubj sold/VBD/0/root figs/NNS/2/obj in/IN/5/case May/NN/2/obl and/CC/7/cc "
    "nuts/NNS/2/conj on/IN/9/case Monday/NN/7/orphan": "sold.2=figs sold.2=nuts on.2=sold",
    "It/PRP/3/expl was/VBD/3/cop Al/NNP/0/root who/WP/5/nsubj won/VBD/3/acl:relcl": (
        "won.1=Al was.2=who"
    ),
    "men/NNS/0/root some/DT/5/nsubj of/IN/4/case whom/WP/2/nmod won/VBD/1/acl:relcl": (
        "won.1=some of.2=men"
    ),
    "towns/NNS/0/root in/IN/3/case which/WDT/5/obl we/PRP/5/nsubj won/VBD/1/acl:relcl": (
        "in.2=towns"
    ),
    "How/WRB/2/advmod many/JJ/3/amod figs/NNS/6/obj did/VBD/6/aux we/PRP/6/nsubj eat/VB/0/root": (
        "eat.2=figs many.1=figs"
    ),
    "To/IN/2/case whom/WP/5/obl did/VBD/5/aux we/PRP/5/nsubj write/VB/0/root": "write.2=To",
    "more/JJR/2/amod figs/NNS/0/root than/IN/5/mark we/PRP/5/nsubj ate/VBD/1/advcl": "ate.2=figs",
    "more/JJR/3/advmod than/IN/1/fixed six/NUM/4/nummod figs/NNS/0/root": "than.3=more",
}


@pytest.mark.parametrize("text", CASES, ids=CASES.values())
def test_a_construction_gets_its_dependencies_and_a_normal_form_derivation(text):
    tree, forms = derive(words(text), English()), [word.form for word in words(text)]
    found = {f"{forms[d.predicate]}.{d.slot}={forms[d.argument]}" for d in dependencies(tree)}
    assert set(CASES[text].split()) <= found
    assert all(map(LONG_RANGE.licenses, tree.steps()))
    assert Oracle(LONG_RANGE)(tree)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "We/PRP/2/nsubj left/VBD/0/root days/NNS/4/obl:npmod ago/RB/2/advmod",
            "We/PRP/2/nsubj left/VBD/0/root days/NNS/4/obl:unmarked ago/RB/2/advmod",
        ),
        (
            "Odds/NNS/2/nsubj are/VBP/0/root that/IN/5/mark we/PRP/5/nsubj won/VBD/2/ccomp",
            "Odds/NNS/5/nsubj:outer are/VBP/5/cop that/IN/5/mark we/PRP/5/nsubj won/VBD/0/root",
        ),
        (
            "King/NNP/3/nsubj Al/NNP/1/flat won/VBD/0/root",
            "King/NNP/2/nmod:desc Al/NNP/3/nsubj won/VBD/0/root",
        ),
    ],
)
def test_old_and_new_relations_give_one_derivation(old, new):
    assert derive(words(old), English()) == derive(words(new), English())


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="needs CCG_DATA")
def test_ewt_2_16_converts_as_2_9_does():
    def supertags(path, report=None):
        trees = (tree.leaves() for _, tree in convert(path, report=report))
        return {tuple(s.word for s in tree): [s.category for s in tree] for tree in trees}

    report = Report()
    old, new = (
        supertags(fetch(EWT["dev"])),
        supertags(find_local("ud/en_ewt-2.16-dev.conllu"), report),
    )
    same = [a is b for key in old.keys() & new for a, b in zip(old[key], new[key], strict=True)]
    assert report.to_json()["converted_percent"] >= 99.5
    assert sum(same) / len(same) > 0.98
