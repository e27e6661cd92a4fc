import pytest

from ccg.amr.proposals import Proposer, WordTable
from ccg.amr.values.stand_ins import VALUE
from ccg.formats.penman import read_amr
from ccg.lexicon import Entry
from ccg.result import Sentence
from ccg.semantics.grammar import replay
from training.amr.induction.derive import derive

CORPUS = """
# ::snt She paid $2.5 million on May 5.
(p / pay-01 :ARG0 (s / she) :ARG1 (m / monetary-quantity :quant 2500000 :unit (d / dollar))
   :time (d2 / date-entity :month 5 :day 5))

# ::snt Between four and five thousand boys came.
(c / come-01 :ARG1 (b / boy :quant (b2 / between :op1 4000 :op2 5000)))

# ::snt The 15-year-old law helped two hundred people.
(h / help-01 :ARG0 (l / law :age (t / temporal-quantity :quant 15 :unit (y / year)))
   :ARG1 (p / person :quant 200))

# ::snt He left three years ago.
(l / leave-11 :ARG0 (h / he)
   :time (b / before :op1 (n / now) :quant (t / temporal-quantity :quant 3 :unit (y / year))))

# ::snt He won $5.
(w / win-01 :ARG0 (h / he))
"""


@pytest.fixture(scope="module")
def derived(tmp_path_factory):
    (path := tmp_path_factory.mktemp("values") / "own.amr").write_text(CORPUS)
    return derive(list(read_amr(path)), WordTable(), 4)


def test_induction_uses_the_lexemes_that_the_search_offers_for_values(derived):
    proposer, found = Proposer({}, WordTable(), []), []
    for one in derived[:-1]:
        proposals, _ = proposer(Sentence(*one.gold.sentence))  # As a saved example holds it.
        for step in replay(one.grammar.actions(one.steps)):
            if isinstance(step.action, Entry) and step.start in one.gold.sentence.phrases:
                (proposal,) = proposals[step.start]
                wanted = (VALUE,), proposal.lexeme.filler
                assert step.action.lexeme[:2] == proposal.lexeme[:2] == wanted
                found.append(proposal.lexeme.filler.name)
    assert found == ["monetary-quantity", "date-entity", "many", "age-01", "200", "before"]


def test_a_graph_that_lacks_a_value_has_no_derivation(derived):
    assert not derived[-1].steps
