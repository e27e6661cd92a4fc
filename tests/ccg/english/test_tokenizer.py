import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.english.tokenizer import tokenize


def test_split_text_stays_as_it_is():
    text = "Do n't you see - - the grown - ups ' cat 's 1,000 toys ... ? \""
    assert tokenize(text).tokens == tokenize(text, tokenized=True).tokens == tuple(text.split())


def test_typography_does_not_change_the_tokens():
    clean = tokenize('Zoë said "I can\'t".').tokens
    assert clean == ("Zoë", "said", '"', "I", "ca", "n't", '"', ".")
    assert tokenize(unicodedata.normalize("NFD", "Zoë\u00a0said\t“I can’t”.")).tokens == clean


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_offsets_are_ordered_and_leave_out_only_space(text):
    end = 0
    for start, stop in tokenize(text).offsets:
        assert end <= start < stop
        assert not text[end:start].replace("\ufeff", "").replace("\u200b", "").strip()
        end = stop
