import os
import random

import numpy as np
import pytest
from ml_collections import ConfigDict

from ccg.amr.graph import identity
from ccg.amr.logical_form import head_of
from ccg.amr.proposals import WordTable
from ccg.amr.task import AmrTask
from ccg.amr.values.stand_ins import VALUE
from ccg.lexicon import Entry, Lexicon
from configs.sr_amr import get_config
from models.cky.teacher import Teacher
from training.amr.corpora.named import load_corpus
from training.amr.corpora.word_lists import load_word_table
from training.amr.induction.derive import derive
from training.amr.metrics import ceilings
from training.amr.with_teacher import constrain
from training.cky.genmaxcky import genmaxcky
from training.shift_reduce.examples import build_inventory
from training.shift_reduce.recombination import Parsed, recombine


def untrained(corpus, table, **teacher_settings):
    """Induction, and the correct trees of a teacher that has no preferences."""
    config = get_config()
    config.teacher.update(teacher_settings)
    derived = [
        one
        for one in derive(load_corpus(ConfigDict({"corpus": corpus})).train, table, 8)
        if one.steps
    ]
    teacher = Teacher(build_inventory(AmrTask(table), [d.as_example() for d in derived]), config)
    correct = constrain(teacher, derived)
    return (
        derived,
        teacher,
        correct,
        [genmaxcky(teacher, one, random.Random(0)) for one in correct],
    )


@pytest.fixture(scope="module")
def sample():
    return untrained("sample", WordTable(), max_trees=8)


def test_the_sample_derives_its_gold_graphs(sample):
    derived, teacher, _, trees = sample
    reach = ceilings.ceiling(teacher, derived, [own[0] if own else None for own in trees])
    assert reach["exact"] > 95 and reach["oracle_smatch"] > 98


def test_correct_trees_are_distinct_capped_and_have_one_form(sample):
    _, teacher, _, trees = sample
    assert max(map(len, trees)) == 8
    for own in trees:
        assert len({tuple(tree.actions) for tree in own}) == len(own)
        assert len({identity(ceilings.underspecified(teacher, tree)) for tree in own}) <= 1


def test_ties_are_sampled(sample):
    _, teacher, correct, trees = sample
    again = [genmaxcky(teacher, one, random.Random(1)) for one in correct[:60]]
    assert again != trees[:60]


def test_the_lexicon_is_made_of_short_entries_and_reads_back_from_text(sample):
    lexicon = sample[1].inventory.lexicon
    assert {"want-01", "possible-01", "-"} <= {head_of(entry.lexeme.filler) for entry in lexicon}
    assert np.mean([len(entry.lexeme.tokens) for entry in lexicon]) < 1.2
    assert str(Lexicon.parse(str(lexicon).splitlines())) == str(lexicon)


def test_a_recombined_sentence_is_a_derivation_of_its_words(sample):
    _, teacher, correct, trees = sample
    old = [
        Parsed(one.sentence, own[0].actions) for one, own in zip(correct, trees, strict=True) if own
    ]
    new = recombine(old, teacher.inventory, 2.0, np.random.default_rng(0))
    assert (
        sum(a.sentence.tokens != b.sentence.tokens for a, b in zip(old, new, strict=True))
        > len(old) / 2
    )
    for sentence, actions in new:
        assert teacher.inventory.grammar.signs(actions)[-1][0].category.text == "A"
        words = [word for a in actions if isinstance(a, Entry) for word in a.lexeme.tokens]
        pairs = zip(words, sentence.tokens, strict=True)
        assert all(word in (token.lower(), VALUE) for word, token in pairs)


@pytest.mark.skipif("CCG_DATA" not in os.environ, reason="needs the corpora")
def test_the_little_prince_derives_its_gold_graphs():
    derived, teacher, _, trees = untrained("little_prince", load_word_table(), max_trees=1)
    reach = ceilings.ceiling(teacher, derived, [own[0] if own else None for own in trees])
    assert reach["exact"] * len(derived) / 1274 >= 80 and reach["oracle_smatch"] >= 95
    for lexeme, _ in teacher.inventory.lexicon:
        assert len(lexeme.tokens) <= 3 or ":txt" in str(lexeme.filler) or ":i" in str(lexeme.filler)
