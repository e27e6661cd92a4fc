import numpy as np
import pytest
import scipy.stats

from ccg.errors import CcgError
from training.core.scores import Counts, paired_bootstrap


def system(rng, gold, skill):
    """[3, sentence] Counts whose errors grow with the sentence."""
    predicted = gold + rng.integers(-2, 3, len(gold))
    return np.array([rng.binomial(np.minimum(predicted, gold), skill), predicted, gold])


def tallies(counts):
    rows = counts.T.tolist()
    return [{"f1": Counts(*row), "exact": Counts(int(row[0] == row[2]), 1, 1)} for row in rows]


METRICS = {
    "f1": lambda c: 200 * c[0].sum(-1) / (c[1] + c[2]).sum(-1),
    "exact": lambda c: 100 * (c[0] == c[2]).mean(-1),
}


@pytest.mark.parametrize("skill", [0.76, 0.8, 0.82, 0.9])
def test_the_bootstrap_agrees_with_scipys(skill):
    rng = np.random.default_rng(1)
    gold = rng.integers(3, 30, 150)
    a, b = system(rng, gold, 0.8), system(rng, gold, skill)
    found = paired_bootstrap(tallies(a), tallies(b))
    for name, metric in METRICS.items():

        def gain(*columns, axis, metric=metric):
            return metric(columns[3:]) - metric(columns[:3])

        theirs = scipy.stats.bootstrap((*a, *b), gain, paired=True, method="percentile")
        low, high = theirs.confidence_interval
        near = 0.15 if name == "f1" else 0.7  # One sentence is 0.67 points of `exact`.
        assert found[name]["gain"] == round(metric(b) - metric(a), 2)
        assert [found[name]["low"], found[name]["high"]] == pytest.approx([low, high], abs=near)
        samples = theirs.bootstrap_distribution
        p = min(2 * min(np.mean(samples <= 0), np.mean(samples >= 0)), 1)
        assert found[name]["p"] == pytest.approx(p, abs=0.06)


def test_the_order_of_the_systems_changes_only_the_sign():
    rng = np.random.default_rng(0)
    gold = rng.integers(3, 30, 50)
    a, b = tallies(system(rng, gold, 0.7)), tallies(system(rng, gold, 0.75))
    up, down = paired_bootstrap(a, b)["f1"], paired_bootstrap(b, a)["f1"]
    assert down == {"gain": -up["gain"], "low": -up["high"], "high": -up["low"], "p": up["p"]}
    assert paired_bootstrap(a, a)["f1"] == {"gain": 0, "low": 0, "high": 0, "p": 1}
    with pytest.raises(CcgError, match="same sentences"):
        paired_bootstrap(a, b[1:])
