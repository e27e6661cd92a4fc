import itertools
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.english.layout import MAX_CHARACTERS
from ccg.english.sentences import segment


def texts(document):
    return [sentence.text for sentence in segment(document)]


PROSE = [
    ["He left.", "She stayed!", "Did anyone know why?", "No.", "Nobody did."],
    ["It costs $1,299.50 at example.org today.", "(That is a lot.)", "3 people paid."],
    ["Mr. J. Lee met Dr. Wu on Dec. 25, e.g. at St. Paul's.", "“Why?” she asked.", "“Go.”"],
    ["Wait... what?", "Really?!", "Zoë knows.", "He paused . . . and left.", "Well...", "No."],
    ["Acme bought Beta Inc.", "The deal closed in Washington, D.C.", "They praised it."],
    ["Lt. Col. Ray Adams sued.", "We chose plan B.", "Then it rained.", "So did I.", "Ann left."],
    ["The U.S. Army met at 5 p.m. Tuesday in St. Paul, Minn. and left at 6 p.m.", "Bob stayed."],
    ["See 42 U.S.C. § 1983 and Smith v. Jones, 410 U.S. 113 (1973).", "It is No. 4 on p. 12."],
    ["Cells divide (see Fig. 2A; Lee et al. 2010).", "E. coli grew at 37 °C.", "Samples froze."],
    ["J. K. Rowling and John F. Kennedy met.[1]", "mRNA rose approx. 5-fold, i.e. a lot."],
    ['"Where are you going?" Tom asked.', '"Home.', 'I am tired," she said.', '"Wait!" he cried.'],
    ["i went there.", "it was ok!", "would you go?", "Sure. :)", "It is OK.", "Friends agree."],
    ["**Fast.**", "It runs on Node.js and ASP.NET, e.g. The Shop.", "Call `a. B` now."],
    ["See the [user guide](https://example.com/guide.html?Q=The).", "Or [this. Now](http://a.b)."],
    ["How many?", "7.", "That is all.", "Yahoo! Inc. (YHOO) rose."],
]


@pytest.mark.parametrize("sentences", PROSE)
def test_sentences_on_one_line_or_on_several(sentences):
    assert texts(" ".join(sentences)) == sentences
    assert texts("\n".join(sentences)) == sentences


def test_a_missing_space():
    assert texts("Is it late?We should go.Then we sleep.") == [
        "Is it late?",
        "We should go.",
        "Then we sleep.",
    ]


@pytest.mark.parametrize("width", range(30, 100, 3))
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_hard_wrapping_changes_no_sentence(width, ending):
    sentences = [
        "The committee that was set up last spring by the mayor and President Obama met on Monday"
        " to discuss the plan, which was first proposed in 1990.",
        "It was rejected by ten votes to two, as is shown on page 12.",
        "Dr. Wu of the U.S. Navy spoke for an hour - or so it felt - about Acme Inc. and Leeds.",
        "Nobody clapped and then I left.",
    ]
    lines = textwrap.wrap(" ".join(sentences), width)
    found = texts(line + ending for line in lines)
    assert [text.replace(ending, " ") for text in found] == sentences


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            "The Tenant agrees:\n1. The Tenant pays.\n2. Pets are banned by Sec. 4 of the lease.",
            [
                (None, "The Tenant agrees:"),
                ("1", "The Tenant pays."),
                ("2", "Pets are banned by Sec. 4 of the lease."),
            ],
        ),
        (
            "We agree: 1. Ann pays. She is rich. 2. Bob cooks.",
            [(None, "We agree:"), ("1", "Ann pays."), (None, "She is rich."), ("2", "Bob cooks.")],
        ),
        (
            "# Features\n- Users can log in\n- Admins can ban users\n  and delete posts",
            [
                (None, "Features"),
                (None, "Users can log in"),
                (None, "Admins can ban users\n  and delete posts"),
            ],
        ),
        (
            "## 2. Pets\n(a) cats; and\n(b) dogs, save as in clause\n(c) below.\n2.1 Rent is due.",
            [
                ("2", "Pets"),
                ("a", "cats; and"),
                ("b", "dogs, save as in clause\n(c) below."),
                ("2.1", "Rent is due."),
            ],
        ),
        (
            "i. one\nii. two\n• three\n* [x] four",
            [("i", "one"), ("ii", "two"), (None, "three"), (None, "four")],
        ),
        (
            "Title\n=====\n> Quoted text that is\n> wrapped.\n> More.\n\n---\n",
            [(None, "Title"), (None, "Quoted text that is\n> wrapped."), (None, "More.")],
        ),
    ],
)
def test_marks_lie_outside_the_sentences(document, expected):
    assert [(sentence.mark, sentence.text) for sentence in segment(document)] == expected


@pytest.mark.parametrize(
    "lines",
    [
        [
            "[10:02] Ann: are you there",
            "[10:03] bob: what for",
            "10:04 Ann: lunch",
            "10:05 Bob: ok",
        ],
        ["12/03/24, 10:06 p.m. - Ann: bye and", "Ann (10:07): one more", "<bob> no"],
        ["ann: what is it for", "bob: no idea", "Dr. Wu: Hello there"],
        ["Subject: Budget for next year", "Dear Mr. Lee,", "I agree.", "Best regards,", "Ann Lee"],
        ["Introduction", "Cells divide.", "Our new product line", "We sell many things."],
        ["Police arrest three men after bank raid", "Storm brings floods to northern England"],
        ["Shopping list", "milk", "brown eggs", "2 cups flour", "1 tsp. salt"],
        ["A. Smith wrote it.", "-5 degrees is cold.", "3.5 million came.", "2.5 GB is enough."],
        ["| name | age |", "| Ann | 4 |", "```python", "# One. Two.", "print(x)", "```", "Done."],
    ],
)
def test_each_line_is_a_sentence(lines):
    assert texts("\n".join(lines)) == lines


def test_a_wrapped_sentence_is_joined():
    lines = ["She met Dr.", "Wu in the", "park. He left", "", "A heading"]
    assert texts("\n".join(lines)) == ["She met Dr.\nWu in the\npark.", "He left", "A heading"]
    assert len(texts("She gave\nhim a book\nlast week.")) == 1


@pytest.mark.parametrize("line", ["He left.\n", "# Heading\n", "He left. She\n"])
def test_a_sentence_does_not_wait_for_the_next_line(line):
    lines = iter([line, "unread"])
    next(segment(lines))
    assert list(lines) == ["unread"]


@pytest.mark.parametrize("piece", ["and on and on\n", "and on ", "x", "Go on. ", "item\n", "("])
def test_endless_text_is_answered(piece):
    for sentence in itertools.islice(segment(itertools.repeat(piece)), 3):
        assert 0 < len(sentence.text) <= MAX_CHARACTERS


def test_a_very_long_line_splits_like_a_short_one():
    sentences = [text for group in PROSE[:10] for text in group] * 20
    assert texts(" ".join(sentences)) == sentences


FRAGMENTS = [*'.?!")( \n\r\t#->:…。*', "\r\n", "\n\n", "He ", "left", "Dr.", "1. ", "(a) ", "```"]
DOCUMENTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=40).map("".join)
MARKS = re.compile(r"(?:\[[xX]\]|\d+(?:\.\d+)+|(?:\d+|[A-Za-z]|[ivxIVX]+)[.)\]]|o\t|[\W_])*+")


@settings(max_examples=500, derandomize=True, deadline=None)
@given(DOCUMENTS, st.integers(1, 9))
def test_spans_cut_out_the_text_and_only_marks_lie_between(document, size):
    sentences = list(segment(document))
    position = 0
    for text, (start, end), _ in sentences:
        assert position <= start < end
        assert document[start:end] == text == text.strip()
        assert MARKS.fullmatch(document[position:start])
        assert not set(document[position:start]) & set('?!"…。')
        position = end
    assert MARKS.fullmatch(document[position:])
    pieces = [document[at : at + size] for at in range(0, len(document), size)]
    assert list(segment(pieces)) == sentences
