"""The trees here are invented and model-labelled. A word is `form/tag/head/relation`."""

import os
import random

import pytest

from ccg.errors import CcgError, FormatError
from ccg.syntax.dependencies import dependencies
from ccg.syntax.grammar import CCGBANK
from training.conversion.convert import LANGUAGES, Report, convert
from training.conversion.corpus import EWT
from training.conversion.derive import derive
from training.conversion.recovery import attachments
from training.conversion.tree import Unconvertible, Word
from training.core.downloads import fetch

UPOS = {"NN": "NOUN", "VB": "VERB", "MD": "AUX", "JJ": "ADJ", "RB": "ADV", "PR": "PRON"}
UPOS |= {"WP": "PRON", "WD": "PRON", "EX": "PRON", "DT": "DET", "IN": "ADP", "WR": "ADV"}
LEMMAS = {"has": "have", "is": "be", "was": "be"}


def words(text):
    rows = [word.split("/") for word in text.split()]
    return [
        Word(f, LEMMAS.get(f, f.lower()), UPOS.get(tag[:2], "X"), tag, {}, int(head) - 1, rel, ())
        for f, tag, head, rel in rows
    ]


def conllu(text):
    return "".join(
        f"{at}\t{w.form}\t{w.lemma}\t{w.upos}\t{w.xpos}\t_\t{w.head + 1}\t{w.relation}\t_\t_\n"
        for at, w in enumerate(words(text), 1)
    )


PLAIN = "The/DT/2/det dog/NN/3/nsubj sat/VBD/0/root on/IN/5/case mats/NNS/3/obl !/./3/punct"
CASES = {
    PLAIN: r"NP[nb]/N N S[dcl]\NP ((S\NP)\(S\NP))/NP N .",
    "She/PRP/5/nsubj:pass has/VBZ/5/aux not/RB/5/advmod been/VBN/5/aux:pass seen/VBN/0/root": (
        r"NP (S[dcl]\NP)/(S[pt]\NP) (S\NP)\(S\NP) (S[pt]\NP)/(S[pss]\NP) S[pss]\NP"
    ),
    "It/PRP/4/nsubj is/VBZ/4/cop very/RB/4/advmod old/JJ/0/root": (
        r"NP (S[dcl]\NP)/(S[adj]\NP) (S[adj]\NP)/(S[adj]\NP) S[adj]\NP"
    ),
    "I/PRP/2/nsubj asked/VBD/0/root him/PRP/2/obj to/TO/5/mark go/VB/2/xcomp": (
        r"NP ((S[dcl]\NP)/(S[to]\NP))/NP NP (S[to]\NP)/(S[b]\NP) S[b]\NP"
    ),
    "I/PRP/2/nsubj know/VBP/0/root that/IN/6/mark it/PRP/6/nsubj is/VBZ/6/aux going/VBG/2/ccomp": (
        r"NP (S[dcl]\NP)/S[em] S[em]/S[dcl] NP (S[dcl]\NP)/(S[ng]\NP) S[ng]\NP"
    ),
    "What/WP/4/obj did/VBD/4/aux you/PRP/4/nsubj buy/VB/0/root ?/./4/punct": (
        r"S[wq]/(S[q]/NP) (S[q]/(S[b]\NP))/NP NP (S[b]\NP)/NP ."
    ),
    "Who/WP/0/root is/VBZ/1/cop she/PRP/1/nsubj ?/./1/punct": r"S[wq]/(S[q]/NP) (S[q]/NP)/NP NP .",
    "books/NNS/0/root which/WDT/5/obj we/PRP/5/nsubj can/MD/5/aux read/VB/1/acl:relcl": (
        r"N (NP\NP)/(S[dcl]/NP) NP (S[dcl]\NP)/(S[b]\NP) (S[b]\NP)/NP"
    ),
    "people/NNS/0/root who/WP/3/nsubj left/VBD/1/acl:relcl": r"N (NP\NP)/(S[dcl]\NP) S[dcl]\NP",
    "men/NNS/0/root I/PRP/3/nsubj spoke/VBD/1/acl:relcl to/IN/3/obl": (
        r"N NP (S[dcl]\NP)/PP PP/NP"
    ),
    "Ann/NNP/3/nmod:poss 's/POS/1/case cat/NN/0/root ,/,/5/punct dogs/NNS/3/conj "
    "and/CC/8/cc a/DT/8/det hen/NN/3/conj": r"N (NP[nb]/N)\NP N , N conj NP[nb]/N N",
    "We/PRP/2/nsubj cut/VBD/0/root and/CC/4/cc ate/VBD/2/conj it/PRP/2/obj": (
        r"NP (S[dcl]\NP)/NP conj (S[dcl]\NP)/NP NP"
    ),
    "There/EX/2/expl is/VBZ/0/root tea/NN/2/nsubj": r"NP[thr] (S[dcl]\NP[thr])/NP N",
}


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:20])
def test_english_follows_ccgbank(text):
    tree = derive(words(text), LANGUAGES["english"]())
    assert " ".join(step.category.text for step in tree.leaves()) == CASES[text]
    assert all(map(CCGBANK.licenses, tree.steps()))
    assert all(attachments(words(text), tree).values())


def test_an_object_relative_uses_raising_and_composition():
    text = next(text for text in CASES if text.startswith("books"))
    tree = derive(words(text), LANGUAGES["english"]())
    assert {"tr", "fc"} <= {step.rule for step in tree.steps()}
    assert (4, 2, 0) in {(d.predicate, d.slot, d.argument) for d in dependencies(tree)}


def test_a_verb_final_language_gets_plain_categories():
    text = "neko/NN/5/nsubj ga/IN/1/case sakana/NN/5/obj o/IN/3/case taberu/VB/0/root"
    tree = derive(words(text), LANGUAGES["plain"]())
    assert [s.category.text for s in tree.leaves()] == ["NP", r"PP\NP"] * 2 + [r"(S\PP)\PP"]


def test_a_wrong_attachment_is_not_counted_as_recovered():
    tree = derive(words(PLAIN), LANGUAGES["english"]())
    assert attachments(words(PLAIN.replace("3/obl", "2/nmod")), tree) == {1: True, 4: False}


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_tree_converts_or_has_a_cause(language):
    rng = random.Random(0)
    pool = [word for text in CASES for word in words(text)]
    relations = [word.relation for word in pool if word.relation != "root"]
    relations += ["flat", "fixed", "appos", "parataxis", "advcl", "compound", "amod", "csubj"]
    converted = 0
    for _ in range(1500):
        order = rng.sample(range(size := rng.randint(1, 8)), size)
        sentence = rng.choices(pool, k=size)
        for rank, at in enumerate(order):
            head, relation = (
                (rng.choice(order[:rank]), rng.choice(relations)) if rank else (-1, "root")
            )
            sentence[at] = sentence[at]._replace(head=head, relation=relation)
        try:
            tree = derive(sentence, LANGUAGES[language]())
        except Unconvertible:
            continue
        converted += 1
        assert [step.word for step in tree.leaves()] == [word.form for word in sentence]
        assert all(CCGBANK.licenses(step) for step in tree.steps() if len(step.children) == 2)
        assert attachments(sentence, tree).keys() <= set(range(size))
    assert converted > 1000


def test_a_bad_sentence_is_counted_and_the_rest_are_written(tmp_path):
    path, counts = tmp_path / "a.conllu", Report()
    cycle = conllu("a/NN/2/nsubj b/NN/1/obj")
    path.write_text(f"{cycle}\n# sent_id = good\n1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n{conllu(PLAIN)}")
    assert [name for name, _ in convert(path, "auto", counts)] == ["good"]
    report = counts.to_json()
    assert (report["language"], report["sentences"], report["converted"]) == ("english", 2, 1)
    assert list(report["failures"].values()) == [1]


@pytest.mark.parametrize("row", ["2 dog", "x" + "\t_" * 9, "2\ta\ta\tX\t_\t_\tone\tdep\t_\t_"])
def test_a_bad_row_is_located(tmp_path, row):
    (tmp_path / "a.conllu").write_text(conllu("Hi/UH/0/root") + row)
    with pytest.raises(FormatError, match=r"a\.conllu:2: "):
        list(convert(tmp_path / "a.conllu", "auto", None))
    with pytest.raises(CcgError, match="language"):
        list(convert(tmp_path / "a.conllu", "fr", None))


@pytest.mark.skipif(not os.environ.get("CCG_DATA"), reason="needs CCG_DATA")
def test_ewt_dev_converts():
    report = Report()
    trees = [tree for _, tree in convert(fetch(EWT["dev"]), report=report)]
    assert report.to_json()["converted_percent"] >= 95
    assert report.to_json()["attachments_recovered_percent"] >= 95
    assert all(CCGBANK.licenses(s) for tree in trees for s in tree.steps() if len(s.children) == 2)
