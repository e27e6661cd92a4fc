"""Gold-constrained parsing: the entries and attachments that give a sentence its gold form.

The constructed derivation fixes what each word contributes and which word it attaches to. Any
template that contributes the same may stand in, whatever its atoms, and so may any order of
attachment. Every tree in the constrained chart therefore has the same underspecified form.
"""

import collections
import functools
from collections.abc import Mapping, Sequence

import numpy as np

from ccg.amr.grammar import BASIC_RULES, Description, describe
from ccg.categories import FORWARD, Functor
from ccg.lexicon import Template
from ccg.search.cky import chart as cky
from ccg.semantics.combination import ABSORB_RIGHT, OPEN, Sign
from ccg.semantics.grammar import Step, UnaryRule, replay
from ccg.semantics.inventory import Inventory
from ccg.semantics.proposals import SLOT_TYPES, Fields, Proposed
from models.cky.teacher import Teacher
from training.amr.induction.derive import Derived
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


_NO_WORD = 255  # What an argument wants that is bound, and so is never applied to.


def _wants(steps: Sequence[Step], signs: Sequence[tuple[Sign, int]]) -> tuple[dict, dict, list]:
    """What a derivation's functors take, and who its conjuncts belong to.

    Returns:
      By step, the `cky.Leaves` WANTS of each entry and unary rule; by the token of a conjunct's
      head word, that of its coordinator; and the token of each step's head word.
    """
    heads, wanted, coordinators = list[int](), dict[tuple[int, int], int](), {}
    open_slots: list[list[tuple[int, int]]] = []  # For each step, from the outermost.
    for number, (step, (sign, head)) in enumerate(zip(steps, signs, strict=True)):
        rule, left, right = step.action, step.left, step.right
        heads.append(step.start if right < 0 else heads[right if head or left < 0 else left])
        slots = [(number, n) for n in range(sign.category.arity)]
        if left < 0:
            wanted |= dict.fromkeys(slots, _NO_WORD)
        elif rule >= ABSORB_RIGHT:
            slots = open_slots[right if head else left]
        elif rule >= OPEN:
            coordinators[heads[right if rule == OPEN else left]] = heads[-1]
        else:
            main, other = (right, left) if rule & 1 else (left, right)
            passed = open_slots[other][: rule >> 1]
            if open_slots[main]:
                wanted[open_slots[main][0]] = heads[other] + 1
                slots = passed + open_slots[main][1:]
            elif open_slots[other]:  # A raised subject.
                wanted[open_slots[other][-1]], slots = heads[main] + 1, passed
        open_slots.append(slots)
    packed = collections.Counter[int]()
    for (number, place), word in wanted.items():
        packed[number] += word << 8 * place
    return packed, coordinators, heads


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
        self._atomic = [sign.category.arity == 0 for sign in inventory.signs]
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
        grammar, steps = derived.grammar, replay(derived.steps)
        actions = grammar.actions(derived.steps)
        wants, coordinators, heads = _wants(replay(actions), grammar.signs(actions))
        for place, step in enumerate(steps):
            if step.right >= 0:
                continue
            at, (lexeme, template), packed = step.start, step.action, wants[place]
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
        trees.constraint = self._constraint(steps, wants, heads, tolerance)
        trees.constraint.coordinator[[*coordinators]] = [*coordinators.values()]
        return trees

    def _constraint(
        self, steps: Sequence[Step], wants: Mapping[int, int], heads: Sequence[int], tolerance: int
    ) -> cky.Constraint:
        rules = self.inventory.grammar.unary_rules
        constraint = cky.Constraint.free(steps[-1].end, self.inventory.tables)
        constraint.unary[:, len(BASIC_RULES) :] = constraint.coordinator[:] = -1
        constraint.atomic[:] = self._atomic
        for place, step in enumerate(steps):
            if step.left >= 0:
                constraint.bonus[step.start, step.end] = 1.0
            elif step.right >= 0 and step.action not in BASIC_RULES:
                own = _as_template(step.action)
                options = [
                    (_distance(describe(own), describe(_as_template(rule))), number)
                    for number, rule in enumerate(rules)
                    if _frame(_as_template(rule)) == _frame(own)
                ]
                least = min(options, default=(0, 0))[0]
                allowed = [n for distance, n in options if distance == least <= tolerance]
                constraint.unary[heads[place], allowed] = wants[place]
        return constraint
