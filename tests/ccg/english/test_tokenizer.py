import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.english.cleaning import clean
from ccg.english.tokenizer import tokenize


def test_split_text_stays_as_it_is():
    text = "Do n't you see - - the grown - ups ' cat 's 1,000 toys ... ? \""
    assert tokenize(text).tokens == tokenize(text, tokenized=True).tokens == tuple(text.split())


def test_typography_does_not_change_the_tokens():
    plain = tokenize('Zoë said "I can\'t".').tokens
    assert plain == ("Zoë", "said", '"', "I", "ca", "n't", '"', ".")
    assert tokenize(unicodedata.normalize("NFD", "Zoë\u00a0said\t“I can’t”.")).tokens == plain


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_offsets_are_ordered_and_leave_out_only_space(text):
    end = 0
    for start, stop in tokenize(text).offsets:
        assert end <= start < stop
        assert not clean(text[end:start]).text.strip()
        end = stop


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("I don´t know. I don`t know.", "I don't know. I don't know."),
        ("We didn 't buy it, I can ' t and he didnt.", "We didn't buy it, I can't and he didn't."),
        ("He wants to \ufb01nd the o\ufb03ce.", "He wants to find the office."),
        ("govern\u00adment \u200eof\u2060fice\u200bs", "government offices"),
        ("``We won,'' she said. «Go»", '"We won," she said. "Go"'),
        ("It is \u22125 in 3\u20134 non\u2011stop\u2014so…", "It is -5 in 3-4 non-stop--so..."),
        ("Ｗｉｄｅ １２ and 𝐛𝐨𝐥𝐝", "Wide 12 and bold"),
        ("I donâ€™t like the cafÃ©.", "I don't like the café."),
        ("AT&amp;T isn&#39;t&nbsp;here", "AT&T isn't here"),
        (unicodedata.normalize("NFD", "été 한국 Łódź"), "été 한국 Łódź"),
    ],
)
def test_pasted_text_has_the_tokens_of_its_clean_form(pasted, plain):
    assert tokenize(pasted).tokens == tokenize(plain).tokens


def test_offsets_refer_to_the_text_as_given():
    text, _, offsets = tokenize("``The o\ufb03ce didn 't re\u00adopen''")
    found = [text[start:end] for start, end in offsets]
    assert found == ["``", "The", "o\ufb03ce", "did", "n 't", "re\u00adopen", "''"]


@pytest.mark.parametrize(
    "token",
    ["AT&T", "R&D", ".5", "-0.5", "10²", "1½", "example.org/a?b=1", "https://a.org/B_(c)", "want"],
)
def test_what_stays_one_token(token):
    assert tokenize(f"See ({token}).").tokens == ("See", "(", token, ")", ".")


def test_treebank_tokens_are_kept():
    text = "`` I do nt '' &amp; 1\\/2 -LRB- dont"
    assert tokenize(text, tokenized=True).tokens == tuple(text.split())
