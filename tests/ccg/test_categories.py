import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccg import rules
from ccg.categories import Atom, Conjunct, Functor, parse_category, strip, substitute, unify
from ccg.errors import FormatError

c = parse_category
seeded = settings(derandomize=True, max_examples=100, deadline=None)
atoms = st.builds(Atom, st.sampled_from(["S", "NP", "N"]), st.sampled_from(["", "sg", "pl"]))
categories = st.recursive(
    atoms, lambda inner: st.builds(Functor, inner, st.sampled_from("/\\"), inner), max_leaves=6
)


@seeded
@given(categories)
def test_a_printed_category_reads_back_as_the_same_object(category):
    assert c(str(category)) is category
    assert c(str(Conjunct(category))) is Conjunct(category)


@seeded
@given(categories, categories)
def test_unification_without_variables_is_symmetric_and_ignores_missing_attributes(a, b):
    assert (unify(a, b) is None) == (unify(b, a) is None)
    assert unify(a, strip(a)) == {}


@seeded
@given(categories, categories, categories)
def test_composing_then_applying_is_applying_twice(x, y, z):
    f, g = Functor(x, "/", y), Functor(y, "/", z)
    composed = rules.Combinator(forward=True, degree=1)(f, g)
    apply = rules.FORWARD_APPLICATION
    assert apply(composed, z) is apply(f, apply(g, z)) is x


def test_an_agreement_variable_takes_one_value():
    assert unify(c("N[x]/N[x]"), c("N[sg]/N[pl]")) is None
    verb = c(r"(S\NP[x])/N[x]")
    assert substitute(verb.result, unify(verb.argument, c("N[pl]"))) is c(r"S\NP[pl]")
    assert rules.BACKWARD_APPLICATION(c("NP[sg]"), c(r"S\NP[pl]")) is None


def test_steps_are_named_by_direction_degree_and_crossing():
    step = rules.Combinator(forward=False, degree=2)
    assert step(c(r"(S\NP)/NP"), c(r"S\S")) is c(r"(S\NP)/NP")
    assert step.name(c(r"(S/NP)/NP"), c(r"S\S")) == "gbx"
    assert rules.Combinator(forward=True, degree=1).name(c("S/S"), c("S/NP")) == "fc"


@pytest.mark.parametrize(
    "text", ["", "S/", "(S", "S)", "S[", "S NP", "(" * 60 + "S" + ")" * 60, "S" + "/S" * 60]
)
def test_a_malformed_or_too_deep_category_is_refused(text):
    with pytest.raises(FormatError):
        c(text)
