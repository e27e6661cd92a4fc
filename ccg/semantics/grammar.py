r"""CCG rules with their semantics, and the replay of a parser's actions.

A syntactic category fixes its semantic type, so a rule that fits the categories never fails on
the meanings. Searches therefore look at categories alone and return a list of actions. `replay`
says which trees each action joins, and a `Grammar` builds their signs and meanings afterwards.

>>> from ccg.lexicon import parse_entry
>>> from ccg.semantics.combination import combinator
>>> ann, runs = parse_entry("Ann :- NP : ann:e"), parse_entry(r"runs :- S\NP : run:<e,t>")
>>> actions = [ann, runs, combinator(forward=False)]
>>> [(step.start, step.end, step.left, step.right) for step in replay(actions)]
[(0, 1, -1, -1), (1, 2, -1, -1), (0, 2, 0, 1)]
>>> class Logic(Grammar):
...     root, atom_types = Atom("A", ""), {"NP": "e", "S": "t", "A": "t"}
>>> print(Logic([]).derivation(actions, ["Ann", "runs"]).semantics)
(run:<e,t> ann:e)
"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from ccg import rules
from ccg.categories import Atom, Category, Conjunct, Functor, is_modifier
from ccg.derivation import Derivation, join_fragments
from ccg.errors import FormatError
from ccg.lexicon import Entry, Template, parse_template
from ccg.semantics.combination import (
    ABSORB_RIGHT,
    CLOSE,
    FIRST_UNARY,
    MAX_DEGREE,
    NOUN_PHRASE,
    OPEN,
    SILENT,
    SKIPPED,
    Sign,
    combine,
    predicate_taken,
)
from ccg.semantics.proofs import ProofWriter
from ccg.semantics.reduction import Value, compose, evaluate, lift, read_back
from ccg.terms import Arrow, Term, Type, type_of

SKIP = Template(SKIPPED, None)

Action = Entry | int  # SHIFT of an entry, or the rule of a BINARY or UNARY action.


class UnaryRule(NamedTuple):
    """Changes the category `source` to `target`, applying `form` to its meaning."""

    source: Category
    target: Category
    form: Term

    def __str__(self) -> str:
        return f"{self.source} => {self.target} : {self.form}"

    @classmethod
    def parse(cls, text: str) -> "UnaryRule":
        source, _, rest = text.partition(" => ")
        target, form = parse_template(rest, is_normal=True)
        if form is None:
            raise FormatError("a unary rule is written `syntax => syntax : form`")
        return cls(parse_template(source).category, target, form)


Operation = Entry | UnaryRule | int  # An action that names its unary rule, so any grammar reads it.


class Step(NamedTuple):
    """An action, and the tree over the tokens `start` to `end` that it leaves on top of the stack.

    The other fields number earlier steps, and are -1 where there is none.

    Attributes:
      left, right: The steps that made its children. A unary rule has only `right`.
      below: The step that made the next tree down the stack.
    """

    action: Any
    start: int
    end: int
    left: int
    right: int
    below: int


def replay(actions: Iterable[Operation]) -> list[Step]:
    """Runs shift-reduce actions on an empty stack. The last step's tree is on top at the end."""
    steps, new, end = list[Step](), tuple.__new__, 0  # `new` is twice as fast as `Step`.
    for top, action in enumerate(actions, start=-1):
        if type(action) is Entry:
            start, end = end, end + len(action.lexeme.tokens)
            steps.append(new(Step, (action, start, end, -1, -1, top)))
        else:
            left = steps[top].below if type(action) is int and action < FIRST_UNARY else -1
            first = steps[left]  # With no left child, this is the top tree.
            steps.append(new(Step, (action, first.start, end, left, top, first.below)))
    return steps


def stack_at(steps: Sequence[Step], top: int) -> list[int]:
    """The steps whose trees are on the stack after the step `top`, from the bottom."""
    stack = []
    while top >= 0:
        stack.append(top)
        top = steps[top].below
    return stack[::-1]


_remembered = functools.lru_cache(maxsize=1 << 14)(combine)
_taken = functools.lru_cache(maxsize=1 << 14)(predicate_taken)
_sign = functools.lru_cache(maxsize=1 << 12)(lambda grammar, template: grammar.sign(template))


class Tree(NamedTuple):
    """A tree that a search left on its stack: its meaning, and its tokens `start` to `end`."""

    value: Value
    category: Category
    start: int
    end: int


class Grammar:
    """The binary rules and some unary rules. A task's subclass sets `root` and `atom_types`."""

    root: ClassVar[Atom]  # The category of a finished parse, which a unary rule must make.
    atom_types: ClassVar[Mapping[str, Type]]  # The semantic type of each atomic category.
    max_degree: ClassVar[int] = MAX_DEGREE  # Of the composition that a search tries; 0 for none.
    # A function from a modifier of predicates to one of noun phrases. A grammar that has it also
    # raises noun phrases.
    phrase_modifier: ClassVar[Term | None] = None

    def __init__(self, unary_rules: Iterable[UnaryRule]):
        self.unary_rules = tuple(dict.fromkeys(unary_rules))

    def actions(self, operations: Iterable[Operation]) -> list[Action]:
        """The operations with this grammar's number for each unary rule."""
        number = self.unary_rules.index
        return [FIRST_UNARY + number(o) if isinstance(o, UnaryRule) else o for o in operations]

    def operations(self, actions: Iterable[Action]) -> list[Operation]:
        """The inverse of `actions`."""
        rules: dict[Any, UnaryRule] = dict(enumerate(self.unary_rules, start=FIRST_UNARY))
        return [a if isinstance(a, Entry) else rules.get(a, a) for a in actions]

    def passes(self, template: Template) -> int:
        """`Sign.passes` for a template. Raises `FormatError` if its meaning is not valid."""
        return 0

    def coordinates(self, category: Atom) -> bool:
        """Whether a coordinator, of category `C`, can join any number of such phrases."""
        return False

    def coordination(self, sign: Sign, count: int) -> Term:
        """A function of a coordinator's meaning and of `count` conjuncts that have this sign."""
        raise FormatError(f"{sign.category} does not coordinate")

    def commutes(self, sign: Sign) -> bool:
        """Whether functors with this sign may apply in any order without changing the meaning.

        Intersective adjectives do: `red(big(x))` is `big(red(x))`. Operators such as `not` and
        `always` do not. The beam merges trees that differ only in the order of those that do.
        """
        return False

    def semantic_type(self, category: Category) -> Type:
        """The type of every meaning of a category."""
        if isinstance(category, Functor):
            return Arrow(self.semantic_type(category.argument), self.semantic_type(category.result))
        if isinstance(category, Conjunct):
            return self.semantic_type(category.category)
        if category.name not in self.atom_types:
            raise FormatError(f"the category {category} has no meaning")
        return self.atom_types[category.name]

    def sign(self, template: Template) -> Sign:
        """The sign of a template. Raises `FormatError` if its form does not fit its category."""
        category, form = template
        if form is None and category in SILENT:
            return Sign(category)
        if form is None or type_of(form) != self.semantic_type(category):
            raise FormatError(f"{category} needs a form of type {self.semantic_type(category)}")
        return Sign(category, self.passes(template))

    def change(self, rule: int, sign: Sign) -> Sign | None:
        """What a unary rule makes of a sign."""
        source, target, _ = self.unary_rules[rule - FIRST_UNARY]
        category = rules.change_type(source, target, sign.category)
        if category is None or sign.passes:
            return None
        return Sign(category, 1 if is_modifier(category) else (1 << category.arity) - 1)

    def signs(self, actions: Sequence[Action]) -> list[tuple[Sign, int]]:
        """The sign that each action makes, and which child holds its head word."""
        made: list[tuple[Sign, int]] = []
        for action, _, _, left, right, _ in replay(actions):
            result: tuple[Sign, int] | None
            if right < 0:
                result = Sign(action.category, _sign(self, action.template).passes), 0
            elif left < 0:
                changed = self.change(action, made[right][0])
                result = (changed, 0) if changed else None
            else:
                result = _remembered(action, made[left][0], made[right][0])
            if result is None:
                raise FormatError(f"rule {action} does not apply at step {len(made) + 1}")
            made.append(result)
        return made

    def meanings(
        self,
        steps: Sequence[Step],
        signs: Sequence[Sign],
        shift_fn: Callable[[Any, int], Value] = lambda entry, _: evaluate(entry.form),
        form_fn: Callable[[Term], Value] = evaluate,
        forms: Mapping[int, Term] = {},
    ) -> list[Value]:
        """The meaning of each step's tree. That of an open coordination is a tuple.

        Args:
          steps: A replayed derivation, or the start of one.
          signs: The sign that each step makes.
          shift_fn: The value of an entry that starts at a token. By default, values are symbolic.
          form_fn: The value of a rule's form.
          forms: As in `derivation`.
        """
        values: list[Value] = []
        for (action, start, _, left, right, _), sign in zip(steps, signs, strict=True):
            if forms and (form := forms.get(len(values))):
                values.append(form_fn(form) if right < 0 else form_fn(form)(values[right]))
            elif right >= 0:
                parts = values[left], values[right], signs[left].category, signs[right].category
                values.append(self.apply(action, sign, *parts, form_fn))
            else:
                values.append(None if action.template.form is None else shift_fn(action, start))
        return values

    def logical_form(self, actions: Sequence[Action], signs: Sequence[Sign]) -> Term:
        """The meaning of a finished derivation, whose actions make these signs."""
        value = self.meanings(replay(actions), signs)[-1]
        return read_back(value, self.semantic_type(signs[-1].category))

    def apply(
        self,
        rule: int,
        sign: Sign,
        left: Value,
        right: Value,
        left_category: Category,
        right_category: Category,
        form_fn: Callable[[Term], Value],
    ) -> Value:
        """The meaning of the tree with this sign that a rule makes. A unary rule ignores `left`."""
        if rule < OPEN:
            functor, given = left_category, right_category
            if rule & 1:
                left, right, functor, given = right, left, given, functor
            if type(functor) is Atom:
                left, right = lift(left), lift(right) if rule & 1 else right
            elif _taken(functor, given) is NOUN_PHRASE and self.phrase_modifier:
                left = form_fn(self.phrase_modifier)(left)
            return compose(left, right, rule >> 1)
        if rule >= FIRST_UNARY:
            return form_fn(self.unary_rules[rule - FIRST_UNARY].form)(right)
        if rule >= ABSORB_RIGHT:
            return left if rule == ABSORB_RIGHT else right
        parts = (left, right) if rule == OPEN else (right[0], left, *right[1:])
        return self.close(parts, sign, form_fn) if rule == CLOSE else parts

    def close(self, parts: tuple, sign: Sign, form_fn: Callable[[Term], Value]) -> Value:
        """The meaning of a coordinator and its conjuncts."""
        category = sign.category.category if isinstance(sign.category, Conjunct) else sign.category
        value = form_fn(self.coordination(Sign(category, sign.passes), len(parts) - 1))
        for part in parts:
            value = value(part)
        return value

    def shown(self, form: Term) -> Term:
        """A logical form as a derivation shows it."""
        return form

    def derivation(
        self, actions: Sequence[Action], tokens: Sequence[str], forms: Mapping[int, Term] = {}
    ) -> Derivation:
        """The tree of the actions, with a logical form at each step. Fragments are joined.

        `forms` replaces the form of the entry or the unary rule of some actions, by their places.
        """
        steps, signs = replay(actions), self.signs(actions)
        values = self.meanings(steps, [sign for sign, _ in signs], forms=forms)
        write, trees = ProofWriter(self), list[Derivation]()
        for own, (sign, head), value in zip(steps, signs, values, strict=True):
            if own.right < 0:
                word = " ".join(tokens[own.start : own.end])
                step = Derivation(sign.category, rules.LEXICAL, own.start, own.end, word=word)
            elif own.left < 0:
                step = write.unary(sign.category, trees[own.right])
            else:
                step = write.binary(own.action, sign, head, trees[own.left], trees[own.right])
            if isinstance(value, tuple):
                value = self.close(value, sign, evaluate)
            trees.append(write.meaning(step, value))
        return join_fragments([trees[at] for at in stack_at(steps, len(steps) - 1)])
