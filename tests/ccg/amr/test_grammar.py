import penman
import pytest

from ccg.amr.binding import from_term
from ccg.amr.grammar import AmrGrammar
from ccg.amr.graph import from_tree, identity, to_tree
from ccg.amr.recovery import recover
from ccg.errors import FormatError
from ccg.lexicon import parse_entry
from ccg.semantics.combination import ABSORB_LEFT, CLOSE, EXTEND, FIRST_UNARY, OPEN, combinator

GRAMMAR = AmrGrammar()
BARE, FROM_S, FROM_N, FROM_NP = range(FIRST_UNARY, FIRST_UNARY + 4)
FA, BA, FX = combinator(forward=True), combinator(forward=False), combinator(forward=True, degree=1)
ROLE, A = ":<e,<e,t>>", "a:<id,<<e,t>,e>> na:id"


def noun(word):
    return parse_entry(f"{word} :- N[pl] : {word}:<e,t>")


def verb(word):
    return parse_entry(
        rf"{word} :- S\NP : (lambda $0:e (lambda $1:e (and:<t*,t> ({word}:<e,t> $1) (c_ARG0{ROLE} $1 $0))))"  # noqa: E501
    )


AND, WILL = parse_entry("and :- C : and:<e,t>"), parse_entry("will :- X/X")
CAN = parse_entry(
    f"can :- S/S : (lambda $0:<e,t> (lambda $1:e (and:<t*,t> (possible:<e,t> $1) (c_ARG1{ROLE} $1 ({A} $0)))))"  # noqa: E501
)
NOT = parse_entry(
    f"not :- P/P : (lambda $0:<e,t> (lambda $1:e (and:<t*,t> ($0 $1) (c_polarity{ROLE} $1 -:e))))"
)


def text(root):
    return penman.format(to_tree(root)[0], indent=None)


def derive(actions):
    words = [action.lexeme.tokens[0] for action in actions if not isinstance(action, int)]
    return GRAMMAR.derivation(actions, words)


def trees(actions):
    return GRAMMAR.graphs(actions, [sign for sign, _ in GRAMMAR.signs(actions)])


def test_composition_carries_a_subject_past_a_modal_and_schemata_take_their_category():
    actions = [noun("fox"), BARE, CAN, NOT, WILL, verb("swim"), ABSORB_LEFT, FX, FX, BA, FROM_S]
    derivation = derive(actions)
    assert [str(leaf.category) for leaf in derivation.leaves()] == [
        "N[pl]",
        "S/S",
        r"(S\NP)/(S\NP)",
        r"(S\NP)/(S\NP)",
        r"S\NP",
    ]
    expected = "(p / possible :ARG1 (s / swim :ARG0 (f / fox) :polarity -))"
    assert text(from_term(derivation.semantics)) == text(trees(actions)[0].value) == expected


def test_a_list_has_any_length():
    actions = [*map(noun, "wxy"), AND, noun("z"), OPEN, EXTEND, EXTEND, CLOSE, FROM_N]
    assert (
        text(trees(actions)[0].value)
        == "(a / and :op1 (w / w) :op2 (x / x) :op3 (y / y) :op4 (z / z))"
    )


def test_coordinated_functions_share_their_argument():
    derivation = derive([verb("swim"), AND, verb("run"), OPEN, CLOSE])
    assert str(derivation.category) == r"S\NP" and str(derivation.semantics).count("$0)") == 2


def test_fragments_are_closed_and_joined():
    actions = [NOT, verb("swim"), noun("fox")]
    assert (
        text(recover(GRAMMAR, trees(actions), conjoin=True))
        == "(a / and :op1 (s / swim) :op2 (f / fox) :polarity -)"
    )
    assert (
        text(recover(GRAMMAR, trees(actions), conjoin=False))
        == "(s / swim :polarity - :REL (f / fox))"
    )
    unfit = trees([verb("swim"), CAN, NOT, verb("run")])
    expected = "(p / possible :ARG1 (r / run :polarity - :ARG0 (s / swim)))"
    assert identity(recover(GRAMMAR, unfit, conjoin=False)) == identity(
        from_tree(penman.parse(expected))
    )
    assert recover(GRAMMAR, trees([NOT]), conjoin=False) is None


@pytest.mark.parametrize(
    "entry",
    [
        "two :- N : (lambda $0:e (and:<t*,t> (fox:<e,t> $0) (dog:<e,t> $0)))",
        "over :- N/N : (lambda $0:<e,t> (lambda $1:e (and:<t*,t> ($0 $1) (dog:<e,t> $1))))",
        f"none :- N : (lambda $0:e (c_mod{ROLE} $0 -:e))",
        "either :- N : (lambda $0:e (or:<t*,t> (fox:<e,t> $0) (dog:<e,t> $0)))",
        "symbol :- NP : -:e",
        "typed :- NP : fox:<e,t>",
        "atom :- PP : fox:<e,t>",
    ],
)
def test_an_entry_that_could_make_an_invalid_graph_is_refused(entry):
    with pytest.raises(FormatError):
        GRAMMAR.sign(parse_entry(entry).template)
