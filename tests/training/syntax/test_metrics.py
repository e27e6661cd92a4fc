from ccg.formats.auto import parse_auto
from training.syntax.corpora import Example
from training.syntax.metrics import count, gain, summarise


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


def test_the_gain_is_in_labelled_f1():
    found = gain([WRONG] * 100, [RIGHT, WRONG] * 50)
    assert 15 < found["low"] < found["gain"] == 25 < found["high"] < 35


def test_the_breakdown_tells_modifiers_from_arguments():
    def sentence(verb):
        return parse_auto(
            rf"(<T S 1 2> (<L NP X X I _>) (<T S\NP 0 2> (<L {verb} X X ran _>)"
            r" (<T (S\NP)\(S\NP) 0 2> (<L ((S\NP)\(S\NP))/NP X X to _>) (<L NP X X it _>) ) ) )"
        )

    tally = count(Example("1", sentence(r"S[dcl]\NP")), sentence(r"S[pss]\NP"), parts=True)
    assert summarise([tally])["breakdown"] == {"arguments": 50, "modifiers": 100, "distant": None}
