import pytest

from ccg.errors import CcgError
from ccg.formats.auto import parse_auto
from training.syntax.corpora import Example
from training.syntax.metrics import count, paired_bootstrap, summarise


def tree(verb):
    return parse_auto(
        rf"(<T S 1 2> (<T NP 1 2> (<L NP/N X X A _>) (<L N X X dog _>) ) (<L {verb} X X ran _>) )"
    )


GOLD = Example("1", tree(r"S[dcl]\NP"))
RIGHT, WRONG, FAILED = (count(GOLD, t) for t in (GOLD.derivation, tree(r"S[pss]\NP"), None))


def test_a_wrong_category_costs_only_labelled_f1():
    scores = summarise([WRONG])
    assert (scores["labelled_f1"], scores["unlabelled_f1"]) == (50, 100)
    assert scores["supertag_accuracy"] == 66.67


def test_a_failure_costs_recall():
    scores = summarise([RIGHT, FAILED])
    assert (scores["labelled_precision"], scores["labelled_recall"]) == (100, 50)


def test_the_bootstrap_tells_a_gain_from_noise():
    gain = paired_bootstrap([WRONG] * 100, [RIGHT, WRONG] * 50, samples=500)
    assert 15 < gain["low"] < gain["gain"] == 25 < gain["high"] < 35
    assert gain["p"] == 0
    noise = paired_bootstrap([WRONG, RIGHT] * 50, [RIGHT, WRONG] * 50, samples=500)
    assert noise["low"] < noise["gain"] == 0 < noise["high"]
    with pytest.raises(CcgError):
        paired_bootstrap([RIGHT], [])
