r"""A grammar compiled into integer tables for A* search, and trees written as integers.

A tree is its *codes* in shift-reduce order: `~tag` for a leaf, and for a rule its index in
`RuleTable.steps`.

>>> from ccg.categories import parse_category as c
>>> from ccg.search.tables import steps_of
>>> from ccg.syntax.grammar import CCGBANK
>>> table = RuleTable(CCGBANK, [c("NP"), c(r"S[dcl]\NP")])
>>> [(_, ba, _)] = steps_of(table.rules.tables, 0, 1)
>>> table.derivation([~0, ~1, ba], ["Time", "flies"]).category
S[dcl]
"""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ccg.categories import Category, Conjunct, Functor, atoms, strip
from ccg.derivation import FRAGMENT, Derivation
from ccg.errors import CcgError
from ccg.rules import FRAGMENTS, LEFT_PUNCTUATION, LEXICAL
from ccg.search.tables import ALONE, RuleTables, tabulate
from ccg.syntax.grammar import RULE_CLASSES, Grammar, Step, normal_form, unary_normal_form
from ccg.syntax.treebank import MARKS

NONE = -1
JOIN = 0  # The code of the step that joins fragments.
UNKNOWN_CODE = np.iinfo(np.int32).min  # A tag or step that the table lacks.
LEAF_FORM = LEAF_KIND = 0
NEVER, AT_START, ANYWHERE = 0, 1, 2
MAX_CATEGORIES = 6000
UNARY_KINDS = ("un", "ftr", "btr")


class Rules(NamedTuple):
    """What the compiled searches read. There are C categories, K kinds and F forms.

    Attributes:
      tables: What the rules make of each category and pair. A step's rule is its code.
      kinds: [codes] Each code's kind of rule, as an index of `RULE_CLASSES`.
      forms: [codes] Its form. Kinds that the normal form cannot tell apart share one.
      allowed: [K, F, F] Where a kind of rule may take children of two forms. A step that starts
        at token `start` is in normal form if its entry exceeds `min(start, 1)`.
      roots: [C, F] What may span the sentence.
      spans: [T + 1, T + 1] The starts and ends that a subtree may have; empty for any.
    """

    tables: RuleTables
    kinds: np.ndarray
    forms: np.ndarray
    allowed: np.ndarray
    roots: np.ndarray
    spans: np.ndarray = np.zeros((0, 0), bool)


def _normal_form_tables() -> tuple[np.ndarray, np.ndarray]:
    """Each kind's form, and `Rules.allowed`."""
    size = len(RULE_CLASSES)
    allowed = np.zeros((size, size, size), np.int8)
    for (k, kind), (a, left), (b, right) in itertools.product(enumerate(RULE_CLASSES), repeat=3):
        fits = (
            unary_normal_form(kind, left) if kind in UNARY_KINDS else normal_form(kind, left, right)
        )
        allowed[k, a, b] = fits * (AT_START if kind == LEFT_PUNCTUATION else ANYWHERE)
    behaviour = [allowed[:, k].tobytes() + allowed[:, :, k].tobytes() for k in range(size)]
    examples = sorted({behaviour.index(each) for each in behaviour})
    forms = np.array([examples.index(behaviour.index(each)) for each in behaviour])
    return forms, np.ascontiguousarray(allowed[:, examples][:, :, examples])


def _sockets(category: Category, grammar: Grammar) -> Iterator[tuple[object, bool]]:
    """Keys that two categories must share to combine, one as a left and one as a right child."""
    bare = core = strip(category)
    yield from (((bare, "itself"), side) for side in (False, True))
    if isinstance(bare, Conjunct):
        yield (bare.category, "itself"), True
    if isinstance(bare, Functor):
        yield from (((bare.argument, side), side) for side in (False, True))
    for _ in range(3 if grammar.composable is None else 1):
        yield from (((core, not side), side) for side in (False, True))
        core = core.result if isinstance(core, Functor) else core


def _close(grammar: Grammar, tags: Sequence[Category]) -> dict[tuple, tuple[Step, ...]]:
    """The steps of every category, and pair of categories, that the tags can derive."""
    listed: dict[tuple[Category, bool], list[object]] = collections.defaultdict(list)
    for pair in [
        *sorted(grammar.composable or (), key=str),
        *(rule[:2] for rule in grammar.binary_rules),
    ]:
        bare = tuple(map(strip, pair))
        listed[bare[0], False].append(bare)
        listed[bare[1], True].append(bare)
    # Free composition could grow categories for ever; none needs to outgrow the largest tag much.
    largest = 4 + max(len(list(atoms(tag))) for tag in tags)
    known, queue = set(tags), collections.deque(tags)
    holders: dict[tuple[object, bool], list[Category]] = collections.defaultdict(list)
    found: dict[tuple, tuple[Step, ...]] = {}
    while queue:
        category = queue.popleft()
        sockets = list(_sockets(category, grammar))
        for side in (False, True):
            sockets += [(key, side) for key in listed.get((strip(category), side), ())]
            sockets.append((("mark", not side), side))
            if category in MARKS:
                sockets.append((("mark", side), side))
        children: list[tuple] = [(category,)]
        for key, side in dict.fromkeys(sockets):
            holders[key, side].append(category)
            others = holders.get((key, not side), ())
            children += [(other, category) if side else (category, other) for other in others]
        for given in dict.fromkeys(children):
            steps = grammar.unary(*given) if len(given) == 1 else grammar.binary(*given)
            for step in steps:
                fits = step.category in known or len(list(atoms(step.category))) <= largest
                if fits and step.category not in known and len(known) < MAX_CATEGORIES:
                    known.add(step.category)
                    queue.append(step.category)
            if steps := tuple(step for step in steps if step.category in known):
                found[given] = steps
    return found


class RuleTable:
    """Every step that a grammar can take from an inventory of supertags.

    Attributes:
      categories: All derivable categories. The tags come first, so a tag's id is its category's.
      steps: The distinct steps, by code.
      rules: The tables.
    """

    def __init__(self, grammar: Grammar, tags: Sequence[Category]):
        self.grammar, self.tags = grammar, list(tags)
        found = _close(grammar, tags)
        made = [step for steps in found.values() for step in steps]
        derived = {step.category for step in made}.difference(tags)
        self.categories = [*tags, *sorted(derived, key=lambda c: (len(c.text), c.text))]
        self.ids = {category: at for at, category in enumerate(self.categories)}
        self.steps = [Step(FRAGMENT, FRAGMENTS, FRAGMENTS, 0), *dict.fromkeys(made)]
        self._codes = {step[:2] + (step.head,): code for code, step in enumerate(self.steps)}
        self._decoding = [(s.category, s.rule, s.kind in UNARY_KINDS, s.head) for s in self.steps]
        self.forms, allowed = _normal_form_tables()
        numbered = {
            (self.ids[given[0]], self.ids[given[1]] if given[1:] else ALONE): [
                (self.ids[s.category], self._codes[s.category, s.rule, s.head], s.head)
                for s in steps
            ]
            for given, steps in found.items()
        }
        kinds = np.array([0, *(RULE_CLASSES.index(step.kind) for step in self.steps[1:])], np.int8)
        roots = np.array([[grammar.is_root(c)] * allowed.shape[1] for c in self.categories])
        tables = tabulate(numbered, len(self.categories))
        self.rules = Rules(tables, kinds, self.forms[kinds].astype(np.int8), allowed, roots)

    def with_roots(self, roots: Iterable[Category]) -> Rules:
        """The tables with other root categories."""
        allowed = np.zeros_like(self.rules.roots)
        for root in roots:
            if root not in self.ids:
                raise CcgError(f"the grammar cannot derive the root category {root}")
            allowed[self.ids[root]] = True
        return self.rules._replace(roots=allowed)

    def derivation(
        self, codes: Iterable[int], words: Sequence[str], pos: Sequence[str] | None = None
    ) -> Derivation:
        """The tree that the codes spell."""
        new, tags, decoding = tuple.__new__, self.categories, self._decoding  # A hot loop.
        stack: list[Derivation] = []
        end = 0
        for code in codes:
            if code < 0:
                tag = pos[end] if pos else ""
                leaf = (tags[~code], LEXICAL, end, end + 1, (), words[end], tag, 0, None)
                stack.append(new(Derivation, leaf))
                end += 1
                continue
            category, rule, unary, head = decoding[code]
            children = (stack[-1],) if unary else (stack[-2], stack.pop())
            step = (category, rule, children[0][2], end, children, "", "", head, None)
            stack[-1] = new(Derivation, step)
        return stack[0]

    def code(self, step: Derivation) -> int:
        """The code of a tree's top step, or UNKNOWN_CODE."""
        if step.children:
            return self._codes.get((step.category, step.rule, step.head), UNKNOWN_CODE)
        tag = self.ids.get(step.category, len(self.tags))
        return ~tag if tag < len(self.tags) else UNKNOWN_CODE
