import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.english.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["He left.", "She stayed!", "Did anyone know why?", "No."],
        ["It costs $1,299.50 at example.org today.", "(That is a lot.)", "3 people paid."],
        ["Mr. J. Lee met Dr. Wu on Dec. 25, e.g. at St. Paul's.", "“Why?” she asked.", "“Go.”"],
        ["Wait... what?", "Really?!", "Zoë knows."],
    ],
)
def test_sentences_on_one_line_or_on_several(sentences):
    text = " ".join(sentences)
    assert list(split_sentences([text])) == sentences
    assert list(split_sentences(sentences)) == sentences


def test_a_wrapped_sentence_is_joined():
    lines = ["She met Dr.", "Wu in the", "park. He left", "", "A heading"]
    assert list(split_sentences(lines)) == ["She met Dr. Wu in the park.", "He left", "A heading"]


def test_endless_text_is_answered():
    assert next(split_sentences(itertools.repeat("Go on."))) == "Go on."
    assert next(split_sentences(itertools.repeat("and on and on"))).startswith("and on")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text(st.sampled_from('.?") Aa') | st.characters(), max_size=20), max_size=4))
def test_no_text_is_lost(lines):
    assert " ".join(split_sentences(lines)).split() == " ".join(lines).split()
