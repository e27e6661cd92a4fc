"""Fits the weights of a model's confidence on dev graphs, and measures how reliable it is.

A triple is right if Smatch's best mapping matches it. Training fits the weights as it saves a
model. The command fits them again for a saved model, and prints the reliability on the `--test`
graphs; without those, each half of the dev graphs is rated with weights fitted on the other half.

    python -m training.amr.metrics.calibration --model=runs/mine --output=runs/mine --curve=a.svg

Axes: N triples, F features.
"""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from absl import app, flags, logging
from scipy.optimize import minimize
from scipy.special import expit

from ccg.amr.results.confidence import DEFAULT_WEIGHTS, EDGE_KINDS, NODE_KINDS, Rater, Row, Weights
from ccg.errors import CcgError
from ccg.formats.penman import AmrExample
from ccg.formats.svg import draw_reliability
from ccg.textio import write_atomically
from models.amr.parser import AmrParser, calibrated
from models.parser import Parser
from models.runtime.loading import find_model
from training.amr.corpora.named import load_corpus, read_pairs
from training.amr.metrics import smatch

SURE = 0.9
_PRIOR = 5.0  # The precision of a normal prior around the default weights, for small dev sets.
_BINS = 10


class Judged(NamedTuple):
    """A parse's rater, and whether each of its triples is right."""

    rater: Rater
    right: list[bool]


def judge(parser: Parser, examples: Sequence[AmrExample]) -> list[Judged]:
    """Parses some sentences and marks their triples. Failures are left out."""
    found = []
    for parse, example in zip(parser.parse([e.text for e in examples]), examples, strict=True):
        if (rater := getattr(parse.analysis, "rater", None)) and (graph := parse.amr):
            mapping, gold = smatch.align(graph, example.graph).mapping, smatch.facts(example.graph)
            variables, right = graph.variables(), []
            for source, role, target in graph.triples:
                relation = role != ":instance" and target in variables
                far = mapping.get(str(target)) if relation else target
                own = smatch.fact(mapping.get(source, ""), role, far, relation=relation)
                right.append(own in gold)
            found.append(Judged(rater, right))
    return found


def _regression(features: np.ndarray, right: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The most probable weights [F] of a logistic regression."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, moved = features @ weights, weights - prior
        total = np.logaddexp(0, logits).sum() - logits @ right + _PRIOR / 2 * moved @ moved
        return total, (expit(logits) - right) @ features + _PRIOR * moved

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x


def fit(judged: Sequence[Judged]) -> dict[str, list[float]]:
    """The weights that best predict which triples are right: the nodes', and then the edges'."""
    weights = {kind: list(own) for kind, own in DEFAULT_WEIGHTS.items()}
    right = np.array([one for own in judged for one in own.right], float)
    for kinds in NODE_KINDS, EDGE_KINDS:
        rows: list[Row] = []
        for own in judged:
            own.rater(weights, rows)
        for kind in kinds:
            if chosen := [n for n, row in enumerate(rows) if row[0] == kind]:
                features = np.array([rows[n][1] for n in chosen], float)
                fitted = _regression(features, right[chosen], np.array(weights[kind], float))
                weights[kind] = fitted.round(3).tolist()
    return weights


class DevCalibration(Mapping[str, Sequence[float]]):
    """Weights that are fitted when they are first read, so that only a saved model pays for it."""

    def __init__(self, parser: Parser, examples: Sequence[AmrExample]):
        self._weights = functools.cache(lambda: fit(judge(parser, examples)))

    def __getitem__(self, kind: str) -> Sequence[float]:
        return self._weights()[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(DEFAULT_WEIGHTS)

    def __len__(self) -> int:
        return len(DEFAULT_WEIGHTS)


def rated(judged: Sequence[Judged], weights: Weights) -> np.ndarray:
    """[N, 2] Each triple's confidence, and 1 if it is right."""
    pairs = [pair for own in judged for pair in zip(own.rater(weights), own.right, strict=True)]
    return np.array(pairs, float).reshape(-1, 2)


def cross_rated(judged: Sequence[Judged]) -> np.ndarray:
    """Like `rated`, for each half of the graphs with weights that were fitted on the other."""
    return np.vstack([rated(judged[half::2], fit(judged[1 - half :: 2])) for half in (0, 1)])


def reliability(triples: np.ndarray) -> dict[str, Any]:
    """How well the confidence of `rated` triples agrees with the share that is right.

    `bins` has, for each tenth of the scale that is used, the mean confidence, the share that is
    right, and the share of all triples. `error` is the mean gap between the first two.
    """
    chances, right = triples.T
    numbers = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    members = (numbers == number for number in np.unique(numbers))
    bins = np.array([(chances[m].mean(), right[m].mean(), m.mean()) for m in members])
    is_sure = chances >= SURE
    shares = {
        "right": right.mean(),
        "sure": is_sure.mean(),
        "sure_right": right[is_sure].sum() / max(is_sure.sum(), 1),
        "error": abs(bins[:, 0] - bins[:, 1]) @ bins[:, 2],
    }
    percent = {name: round(100 * float(share), 2) for name, share in shares.items()}
    return {"triples": len(triples), **percent, "bins": bins.round(4).tolist()}


def recalibrate(
    model: str, dev: Sequence[str] = (), test: Sequence[str] = (), output: str = ""
) -> dict[str, Any]:
    """Fits a model's confidence, saves the model if there is an `output`, and gives `reliability`.

    Args:
      model: A model's name or folder.
      dev: Files of graphs to fit on; by default, the dev sets of the model's own corpus.
      test: Files of other graphs to measure on.
      output: The folder to save in, which may be the model's own.
    """
    parser = AmrParser.restore(find_model(model))
    sets = [*map(read_pairs, dev)] or load_corpus(parser.config).dev.values()
    judged = judge(parser, [example for own in sets for example in own])
    if len(judged) < 2:
        raise CcgError("calibration needs at least two dev graphs; name their files with --dev")
    weights = fit(judged)
    if output:
        AmrParser(calibrated(parser.first_stages[0], weights)).save(output)
    if not test:
        return reliability(cross_rated(judged))
    return reliability(rated(judge(parser, [e for own in test for e in read_pairs(own)]), weights))


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.ERROR)  # Otherwise penman logs every graph.
    given = flags.FLAGS
    try:
        found = recalibrate(given.model, given.dev, given.test, given.output)
    except CcgError as error:
        raise SystemExit(f"error: {error}") from None
    if given.curve:
        write_atomically(given.curve, draw_reliability(found["bins"]) + "\n")
    print(json.dumps(found))


if __name__ == "__main__":
    flags.DEFINE_string("model", None, "An AMR model's name or folder.", required=True)
    flags.DEFINE_list("dev", [], "Graphs to fit on; by default, its corpus's dev sets.")
    flags.DEFINE_list("test", [], "Graphs to measure on; by default, each half of dev in turn.")
    flags.DEFINE_string("output", "", "The folder in which to save the recalibrated model.")
    flags.DEFINE_string("curve", "", "An SVG file for the reliability curve.")
    app.run(main)
