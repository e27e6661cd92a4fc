"""The generated training graphs."""

import collections
import os
import random
import re

import penman
import pytest

from ccg.amr.proposals import WordTable
from training.amr import generation
from training.amr.corpora.word_lists import load_word_table
from training.amr.generation import nouns
from training.amr.generation.draft import Draft
from training.amr.generation.vocabulary import read_vocabulary
from training.amr.suites.cases import SUITES, Case, read_cases, unmet
from training.amr.suites.well_formed import faults

TABLE = WordTable({"unplug-01": 0b11})


@pytest.fixture(scope="module")
def examples():
    return generation.generate(1000, 0, TABLE)


def test_sentences_are_distinct_short_and_of_every_kind(examples):
    assert len({generation.fingerprint(example.text) for example in examples}) == 1000
    assert max(len(example.text.split()) for example in examples) <= generation.MAX_WORDS
    kinds = {example.id.split(".")[-1] for example in examples}
    assert kinds == {kind.__name__ for kind in generation.KINDS}


def test_the_seed_decides_the_corpus():
    def corpus(seed):
        return [(x.text, x.graph.triples) for x in generation.generate(30, seed, TABLE)]

    assert corpus(1) == corpus(1) != corpus(2)


def test_no_sentence_of_a_suite_is_generated(examples, monkeypatch):
    suites = {case.text for path in SUITES.values() for case in read_cases(path)}
    assert not suites & {example.text for example in examples}
    first = generation.generate(5, 0, TABLE)[0].text
    monkeypatch.setattr(generation, "read_cases", lambda _: [Case("", 0, first.upper(), ())])
    assert first not in {example.text for example in generation.generate(5, 0, TABLE)}


def test_graphs_repeat_no_role_and_number_only_the_roles_of_frames(examples):
    for example in examples:
        concepts = [concept for _, _, concept in example.graph.instances()]
        frames = {concept: -1 for concept in concepts if re.search(r"-\d\d$", concept)}
        assert not faults(example.graph, frames), example.text
        assert "unplug-00" not in concepts


def test_every_name_in_a_sentence_is_in_its_graph_once(examples):
    names = {w.lemma for w in read_vocabulary({})["name"] if w.subjects[0] in ("male", "female")}
    for example in examples:
        spoken = collections.Counter(w for w in re.findall(r"\w+", example.text) if w in names)
        written = (target.strip('"') for _, _, target in example.graph.attributes())
        assert spoken == collections.Counter(w for w in written if w in names), example.text


@pytest.mark.skipif("CCG_DATA" not in os.environ, reason="needs PropBank's frames")
def test_frames_and_roles_are_those_of_propbank():
    table = load_word_table()
    for example in generation.generate(1000, 1, table):
        assert not faults(example.graph, table.frames), example.text
    words = [word for words in read_vocabulary(table.frames).values() for word in words]
    frames = {word.concept for word in words if word.is_frame and word.part != "unlisted"}
    assert frames <= table.frames.keys()


def test_a_pronoun_agrees_with_its_referent_and_an_object_is_not_its_subject():
    draft = Draft(random.Random(0), read_vocabulary({}))
    man = nouns.person_name(draft, "male")
    assert nouns.refer(draft, "he", "person", "subject").node is man.node
    assert nouns.refer(draft, "she", "person", "subject").node.concept == "she"
    assert nouns.refer(draft, "he", "person", "object", subject=man).node.concept == "he"
    assert nouns.refer(draft, "he", "person", "subject") is None  # Now there are two men.


def test_a_gap_is_written_under_its_noun_at_any_depth():
    draft = Draft(random.Random(0), {})
    book = draft.node("book")
    draft.node("say-01", ARG0=draft.node("i"), ARG1=draft.node("read-01", ARG1=book))
    text = draft.penman(book)
    assert text == "(b / book :ARG1-of (r / read-01 :ARG1-of (s / say-01 :ARG0 (i / i))))"
    assert not unmet(["say(i,read)", "read(_,book)", "only"], penman.decode(text))
