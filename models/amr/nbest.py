"""A sentence's n best graphs, over both stage one's forms and stage two's choices in each."""

import copy
import dataclasses
import heapq
import itertools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from ccg.amr.graph import Reference, identity, nodes
from ccg.amr.resolution import resolve
from ccg.errors import FormatError
from ccg.result import Sentence
from models.semantic_parser import Form

_TRIES = 20  # For each place in the list, how many readings may be tried.


def _copied(form: Form) -> Form:
    """The form with a graph of its own, since resolving a graph changes it."""
    meaning, resolution = copy.deepcopy((form.meaning, form.resolution))
    return dataclasses.replace(form, meaning=meaning, resolution=resolution)


def _variants(form: Form, sentence: Sentence, weight: float) -> Iterator[Form]:
    """The form under each resolution, the best first."""
    stage_two: Any = form.stage.stage_two
    [resolutions] = stage_two.resolutions([(form.meaning, sentence, form.hypothesis)])
    best = next(resolutions).log_probability
    yield form
    for other in resolutions:
        score = form.score + weight * (other.log_probability - best)
        yield dataclasses.replace(form, resolution=other, score=score)


def _graph_key(form: Form, sentence: Sentence) -> Hashable:
    """Equal for forms that resolve to the same graph."""
    own = _copied(form)
    own.resolution.sentence = sentence
    root = resolve(own.meaning, own.resolution)
    edges = ((node, edge) for node in nodes(root) for edge in node.edges)
    references = ((n, e.role, e.target.node) for n, e in edges if type(e.target) is Reference)
    links = frozenset((identity(a), role, identity(b)) for a, role, b in references if b)
    return identity(root), links


def readings(forms: Sequence[Form], sentence: Sentence, weight: float, count: int) -> list[Form]:
    """The best `count` readings of some ranked forms that give different graphs."""
    variants = (_variants(form, sentence, weight) for form in forms)
    ordered = heapq.merge(*variants, key=lambda form: (bool(form.reason), -form.score))
    found: dict[Hashable, Form] = {}
    try:
        for form in itertools.islice(ordered, _TRIES * count):
            if (key := _graph_key(form, sentence)) not in found:
                found[key] = _copied(form)
            if len(found) == count:
                break
    except (FormatError, RecursionError):  # The parse itself will say what is wrong.
        return [*found.values()] or [forms[0]]
    return [*found.values()]
