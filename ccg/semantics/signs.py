r"""Numbers the signs that a lexicon can derive, and compiles the grammar's rules over them.

A sign is a category together with how it passes on head words: all that the rules need to know of
a tree. The searches work on these numbers alone.

>>> from ccg.lexicon import parse_template
>>> from ccg.search.tables import steps_of
>>> class Logic(Grammar):
...     root, atom_types = Atom("A", ""), {"NP": "e", "S": "t", "A": "t"}
>>> templates = [parse_template("NP : ann:e"), parse_template(r"S\NP : run:<e,t>")]
>>> tables, signs = compile_rules(Logic([]), templates)
>>> [(made, _, _)] = steps_of(tables.rules, *tables.lexical[:, 0])
>>> signs[made].category
S

Axes: S signs, P templates, A attributes, U unary rules.
"""

import collections
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ccg.categories import Atom, Conjunct, Functor, strip
from ccg.lexicon import Template, with_attribute
from ccg.search.tables import ALONE, RuleTables, tabulate
from ccg.semantics.combination import (
    ABSORB_LEFT,
    ABSORB_RIGHT,
    ANY_PREDICATE,
    CLOSE,
    CLUSTER,
    COORDINATOR,
    EXTEND,
    FIRST_UNARY,
    OPEN,
    PREDICATES,
    SILENT,
    Sign,
    combinator,
    combine,
    innermost,
)
from ccg.semantics.grammar import Grammar

NONE = 0  # The sign of nothing: no rule applies to it, and a rule that fails gives it.
ROOT = 1  # The sign of a finished parse.
ATTRIBUTES = ("", "sg", "pl")
RULES_PER_PAIR = 2  # The most binary rules that may combine the same two signs.


class SignTables(NamedTuple):
    """A semantic grammar as the shift-reduce and CKY searches read it.

    Attributes:
      rules: What each rule makes of each sign and each pair.
      lexical: [P, A] The sign of a template with a lexeme's attribute.
      unary: [S, U] The unary steps by their rule, since the network scores every rule at once.
      commutes: [S] Whether functors with this sign give the same meaning in any order.
    """

    rules: RuleTables
    lexical: np.ndarray
    unary: np.ndarray
    commutes: np.ndarray


def compile_rules(
    grammar: Grammar,
    templates: Sequence[Template],
    composed: Sequence[Sign] = (),
    *,
    raising: bool = True,
) -> tuple[SignTables, list[Sign]]:
    """The tables, and the sign that each index stands for.

    The signs are those of the templates and all that application, coordination and the unary rules
    make of them. Composition alone would make endlessly many, so it may only give one of those,
    or one of the `composed` signs. So may type raising, and the coordination of functors. Without
    `raising`, no noun phrase is raised or modified.
    """
    raising = raising and grammar.phrase_modifier is not None
    modified = (*PREDICATES, "NP") if raising else PREDICATES
    signs = [Sign(Atom("-", "")), Sign(grammar.root)]
    index = {sign: number for number, sign in enumerate(signs)}

    def intern(sign: Sign | None) -> int:
        if sign is not None and sign not in index:
            index[sign] = len(signs)
            signs.append(sign)
        return NONE if sign is None else index[sign]

    lexical = [
        [intern(Sign(with_attribute(t.category, a), grammar.sign(t).passes)) for a in ATTRIBUTES]
        for t in templates
    ]
    unary_rules = range(FIRST_UNARY, FIRST_UNARY + len(grammar.unary_rules))
    unary = [[NONE] * len(unary_rules)] * 2
    found = collections.defaultdict[tuple[int, int], list](list)
    by_result, by_argument = (collections.defaultdict[str, list[Sign]](list) for _ in range(2))
    composable = []

    def record(rule: int, left: Sign, right: Sign, *, known_only: bool = False) -> None:
        made = combine(rule, left, right)
        if made is not None and (made[0] in index or not known_only):
            steps = found[index[left], index[right]]
            steps[RULES_PER_PAIR - 1 :] = [(intern(made[0]), rule, made[1])]

    def meet(primary: Sign, secondary: Sign) -> None:
        assert isinstance(primary.category, Functor)
        degree = secondary.category.arity - primary.category.argument.arity
        for forward in (True, False):
            rule = combinator(forward=forward, degree=degree)
            pair = (primary, secondary) if forward else (secondary, primary)
            if degree == 0:
                record(rule, *pair)
            elif 0 < degree <= grammar.max_degree:
                composable.append((rule, *pair))

    silent = [signs[intern(Sign(category))] for category in SILENT]
    coordinator = signs[intern(Sign(COORDINATOR))]
    for sign in composed:
        intern(sign)
    while len(unary) < len(signs):  # Each sign meets the earlier ones; new signs join the end.
        sign = signs[len(unary)]
        category = sign.category
        unary.append([intern(grammar.change(rule, sign)) for rule in unary_rules])
        by_result[innermost(category)].append(sign)
        for primary in by_argument[innermost(category)]:
            meet(primary, sign)
        if isinstance(category, Functor):
            wanted = category.argument
            for name in modified if wanted is ANY_PREDICATE else [innermost(wanted)]:
                by_argument[name].append(sign)
                for secondary in by_result[name]:
                    meet(sign, secondary)
        for mark in silent:
            record(ABSORB_RIGHT, sign, mark)
            record(ABSORB_LEFT, mark, sign)
        opened = Sign(Conjunct(strip(category)), sign.passes)
        if opened in index or (isinstance(category, Atom) and grammar.coordinates(category)):
            record(OPEN, coordinator, sign)
            record(EXTEND, sign, opened)
            record(CLOSE, sign, opened)
    for phrase in by_result["NP"] if raising else ():
        if isinstance(phrase.category, Atom):
            others = by_result["NP"] + by_result["PP"]
            composable += [(CLUSTER, phrase, own) for own in others if not own.category.arity]
            composable += [
                (combinator(forward=True, degree=verb.category.arity - 1), phrase, verb)
                for verb in by_result["S"]
                if 1 < verb.category.arity <= grammar.max_degree + 1
            ]
    for rule, left, right in composable:
        record(rule, left, right, known_only=True)
    for number, results in enumerate(unary):
        if steps := [(made, r, 0) for r, made in zip(unary_rules, results, strict=True) if made]:
            found[number, ALONE] = steps
    arrays = np.array(lexical, np.int32), np.array(unary, np.int32)
    commutes = np.array([grammar.commutes(sign) for sign in signs])
    return SignTables(tabulate(found, len(signs)), *arrays, commutes), signs
