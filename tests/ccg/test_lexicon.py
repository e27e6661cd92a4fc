import random

import pytest

from ccg.amr.names import name_filler
from ccg.errors import FormatError
from ccg.lexicon import Entry, Lexeme, Lexicon, Template, factor, parse_entry
from ccg.terms import parse_term

PADDLES = r"paddles :- S\NP : (lambda $0:e (lambda $1:e (and:<t*,t> (paddle-01:<e,t> $1) (c_ARG0:<e,<e,t>> $1 $0))))"  # noqa: E501


def test_a_template_serves_another_lexeme():
    swims = Entry(Lexeme(("swims",), parse_term("swim-01:<e,t>")), parse_entry(PADDLES).template)
    assert str(swims) == PADDLES.replace("paddles", "swims").replace("paddle-01", "swim-01")


def test_a_name_is_one_filler():
    entry = Entry(
        Lexeme(("port", "ellen"), name_filler("city", ("Port", "Ellen"))),
        parse_entry(PADDLES).template,
    )
    assert "Port++Ellen:txt" in str(entry)
    assert (
        factor(entry.lexeme.tokens, Template(entry.category, entry.form), entry.lexeme.filler)
        == entry
    )


def test_text_and_json_read_back():
    lexicon = Lexicon.parse(
        [
            "// A comment.",
            "",
            f"{PADDLES} // why",
            "marsh :- N[sg] : lake:<e,t>",
            ", :- PUNCT",
            ", :- PUNCT",
        ]
    )
    assert sorted(lexicon.counts.values()) == [1, 1, 2]
    assert Lexicon.parse(str(lexicon).splitlines()).counts == lexicon.counts
    assert Lexicon.from_json(lexicon.to_json()).counts == lexicon.counts


def test_a_bad_line_is_named():
    with pytest.raises(FormatError, match="mine.txt:2: .*no type"):
        Lexicon.parse([PADDLES, "marsh :- N : lake"], "mine.txt")


def test_damaged_lines_are_read_or_refused():
    rng, refused = random.Random(0), 0
    for _ in range(500):
        at = rng.randrange(len(PADDLES))
        line = (
            PADDLES[:at]
            + rng.choice(["", "(", ")", '"', " ", ":", "<", "$", " // 2x "])
            + PADDLES[at + rng.randrange(4) :]
        )
        try:
            assert len(Lexicon.parse([line])) == (not line.startswith(" //"))
        except FormatError:
            refused += 1
    assert refused > 200
