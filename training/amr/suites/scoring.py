"""Scores a parser on a suite."""

import collections
import re
from collections.abc import Iterable, Sequence
from typing import Any

from models.parser import Parser
from training.amr.suites.cases import Case, unmet
from training.constructions.suite import facts


def failures(parser: Parser, cases: Sequence[Case]) -> list[list[str]]:
    """For each case, the requirements that its parse does not meet."""
    found, last_form = [], ""
    for case, parse in zip(cases, parser.parse([case.text for case in cases]), strict=True):
        shown = {re.sub(r"\[.*?\]", "", fact) for fact in facts(parse)}
        shown |= (
            {f"={step.category}" for step in parse.derivation.children}
            if parse.derivation
            else set()
        )
        form = str(parse.derivation.semantics) if parse.derivation else ""
        if form != last_form:
            shown.add("differs")
        last_form, graph = form, parse.amr
        assert graph is not None, "the suites are for parsers of AMR"
        words = {node: parse.text[slice(*span)] for node, span in parse.offsets.items()}
        found.append(unmet(case.required, graph, shown, words))
    return found


def score_suite(parser: Parser, cases: Sequence[Case]) -> dict[str, Any]:
    """The percentage of cases that pass, in all, by kind and by depth; and what each one lacks."""
    results = list(zip(cases, failures(parser, cases), strict=True))

    def shares(keys: Iterable[Any]) -> dict[Any, float]:
        passed = collections.defaultdict(list)
        for key, (_, lacking) in zip(keys, results, strict=True):
            passed[key].append(not lacking)
        return {key: round(100 * sum(x) / len(x), 1) for key, x in sorted(passed.items()) if key}

    return {
        "sentences": len(cases),
        **shares("passed" for _ in cases),
        "by_kind": shares(case.kind for case in cases),
        "by_depth": shares(case.depth for case in cases),
        "unmet": {case.text: " ".join(lacking) for case, lacking in results if lacking},
    }
