"""Gold-constrained parsing: the entries and attachments that give a sentence its gold form.

The constructed derivation fixes what each word contributes and which word it attaches to. Any
template that contributes the same may stand in, whatever its atoms, and so may any order of
attachment. Every tree in the constrained chart therefore has the same underspecified form.
"""

import collections
import functools

import numpy as np

from ccg.amr.grammar import Description, describe
from ccg.categories import FORWARD, Functor
from ccg.lexicon import Template
from ccg.search.cky import chart as cky
from ccg.semantics.grammar import UnaryRule, replay
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import SLOT_TYPES, Fields, Proposed
from models.cky.teacher import Teacher
from training.amr.induction.derive import Derived
from training.amr.induction.phrases import Change
from training.cky.genmaxcky import CorrectTrees


class ConstrainedTrees(CorrectTrees):
    """A sentence's correct trees, as the CKY search finds them under a constraint.

    Attributes:
      wants: [L] For each entry, as in `cky.Leaves`.
      misses: [L] How far each is from the constructed entry; 0 if it means the same.
      constructed: [L] Whether it is the constructed entry.
      constraint: Its `bonus` is 1 over the spans of the constructed derivation.
    """

    wants: np.ndarray
    misses: np.ndarray
    constructed: np.ndarray
    constraint: cky.Constraint

    def chart(
        self, teacher: Teacher, scores: np.ndarray, bonus: float = 0.0
    ) -> tuple[cky.Leaves, cky.Chart]:
        leaves = teacher.leaves(self.rows, self.entries, scores + bonus * self.constructed)
        leaves.items[:, cky.WANTS] = self.wants
        constraint = self.constraint._replace(bonus=bonus * self.constraint.bonus)
        return leaves, teacher.chart(leaves, constraint)


def _frame(template: Template) -> tuple:
    """What a template must share with another to stand in its place."""
    found = describe(template)
    is_silent = template.slot_type is None and template.category.arity == 1
    slashes = "any" if is_silent else tuple(argument[0] for argument in found.arguments)
    return template.slot_type, found.passes, slashes, template.form is None


def _distance(a: Description, b: Description) -> int:
    if a.shape == b.shape:
        return 0
    roles = sum(x.split()[1] != y.split()[1] for x, y in zip(a.arguments, b.arguments, strict=True))
    return max(roles + len({*a.references, *a.rest} ^ {*b.references, *b.rest}), 1)


def _as_template(rule: UnaryRule) -> Template:
    return Template(Functor(rule.target, FORWARD, rule.source), rule.form)


class Constrainer:
    """Builds constraints under one inventory."""

    def __init__(self, inventory: Inventory):
        self.inventory = inventory
        self._by_frame = collections.defaultdict(list)
        for number, template in enumerate(inventory.templates[1:], start=1):
            self._by_frame[_frame(template)].append(number)
        self._nearest = functools.cache(self._nearest_templates)

    def _nearest_templates(self, template: Template, tolerance: int) -> list[tuple[int, int]]:
        wanted, templates = describe(template), self.inventory.templates
        found = [
            (n, _distance(wanted, describe(templates[n]))) for n in self._by_frame[_frame(template)]
        ]
        return [(number, distance) for number, distance in found if distance <= tolerance]

    def __call__(
        self, derived: Derived, sentence: Proposed, tolerance: int = 0
    ) -> ConstrainedTrees:
        """With a `tolerance`, entries that are that near the right ones are allowed too."""
        trees = ConstrainedTrees(sentence, self.inventory)
        row_of = trees.row_numbers()
        slot_types = sentence.fields[..., Fields._fields.index("slot_type")]
        found = []
        for at, (lexeme, template), wants, *_ in derived.leaves:
            packed = sum(word + 1 << 8 * n for n, word in enumerate(wants))
            number, wrong = sentence.find(at, lexeme), 0
            if number is None:  # The lexicon has no such lexeme: any other of its type will do.
                same = slot_types[at, : len(sentence.proposals[at])] == SLOT_TYPES.index(
                    template.slot_type
                )
                number, wrong = int(same.argmax()), 1
                if not same.any():
                    continue
            for other, distance in self._nearest(template, tolerance):
                is_own = self.inventory.templates[other] == template
                found.append((row_of[at, number], other, packed, distance + wrong, is_own))
        table = np.array(found, np.int64).reshape(-1, 5)
        trees.entries, trees.wants = table[:, :2], table[:, 2].copy()
        trees.misses, trees.constructed = table[:, 3], table[:, 4] > 0
        trees.constraint = self._constraint(derived, len(sentence.tokens), tolerance)
        return trees

    def _constraint(self, derived: Derived, length: int, tolerance: int) -> cky.Constraint:
        rules = self.inventory.grammar.unary_rules
        constraint = cky.Constraint.free(length, self.inventory.tables)
        constraint.unary[:, [isinstance(rule.target, Functor) for rule in rules]] = -1
        constraint.coordinator[:] = -1
        for step, replayed in zip(derived.steps, replay(*derived.as_example().trees), strict=True):
            if replayed.left >= 0:
                constraint.bonus[replayed.start, replayed.end] = 1.0
            elif isinstance(step, Change) and step.wants >= 0:
                own = _as_template(step.rule)
                options = [
                    (_distance(describe(own), describe(_as_template(rule))), number)
                    for number, rule in enumerate(rules)
                    if _frame(_as_template(rule)) == _frame(own)
                ]
                least = min(options, default=(0, 0))[0]
                allowed = [n for distance, n in options if distance == least <= tolerance]
                constraint.unary[step.head, allowed] = step.wants + 1
        for leaf in derived.leaves:
            constraint.coordinator[list(leaf.conjuncts)] = leaf.start
        return constraint
