r"""CCG rules with their semantics, and the replay of a parser's actions.

A syntactic category fixes its semantic type, so a rule that fits the categories never fails on
the meanings. Searches therefore look at categories alone and return a list of actions. `replay`
says which trees each action joins, and a `Grammar` builds their signs and meanings afterwards.

>>> from ccg.lexicon import parse_entry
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
from ccg.categories import (
    Atom,
    Category,
    Conjunct,
    Functor,
    atoms,
    map_atoms,
    parse_category,
    strip,
)
from ccg.derivation import Derivation, branch, join_fragments
from ccg.errors import FormatError
from ccg.lexicon import Entry, Template, parse_template
from ccg.semantics.reduction import Value, compose, evaluate, read_back
from ccg.terms import Arrow, Term, Type, type_of

COORDINATOR = Atom("C", "")
PUNCTUATION = Atom("PUNCT", "")
SKIPPED = Atom("EMPTY", "")  # A word that the second pass leaves out.
# Schemata for a word that adds no meaning, such as an auxiliary: the identity at any category X.
FORWARD_IDENTITY, BACKWARD_IDENTITY = parse_category("X/X"), parse_category("X\\X")
SILENT = (PUNCTUATION, SKIPPED, FORWARD_IDENTITY, BACKWARD_IDENTITY)  # These have no form.
_MARKS = (PUNCTUATION, SKIPPED)
_BEFORE, _AFTER = (*_MARKS, FORWARD_IDENTITY), (*_MARKS, BACKWARD_IDENTITY)
# In a functor, P stands for either kind of predicate, so one entry modifies nouns and clauses.
ANY_PREDICATE, PREDICATES = Atom("P", ""), ("N", "S")
SKIP = Template(SKIPPED, None)

# A rule is an index: the combinators, five more binary rules, then a grammar's unary rules.
MAX_DEGREE = 3
COMBINATORS = tuple(
    rules.Combinator(forward, degree)
    for degree in range(MAX_DEGREE + 1)
    for forward in (True, False)
)
OPEN, EXTEND, CLOSE, ABSORB_RIGHT, ABSORB_LEFT, FIRST_UNARY = range(
    len(COMBINATORS), len(COMBINATORS) + 6
)
_NAMES = {
    OPEN: rules.OPEN_COORDINATION,
    EXTEND: rules.EXTEND_COORDINATION,
    CLOSE: rules.CLOSE_COORDINATION,
    ABSORB_RIGHT: rules.RIGHT_PUNCTUATION,
    ABSORB_LEFT: rules.LEFT_PUNCTUATION,
}

Action = Entry | int  # SHIFT of an entry, or the rule of a BINARY or UNARY action.


def combinator(*, forward: bool, degree: int = 0) -> int:
    """The index of application (degree 0) or composition."""
    return 2 * degree + (not forward)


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


class Sign(NamedTuple):
    """All that the rules need to know of a tree.

    Attributes:
      passes: Bit n is set if the nth argument, counted from the outermost, supplies the head word,
        as the argument of a modifier, a determiner or a preposition does.
    """

    category: Category
    passes: int = 0


def innermost(category: Category) -> str:
    """The name of the atom that a category gives in the end."""
    while isinstance(category, Functor):
        category = category.result
    return category.name if isinstance(category, Atom) else ""


def _specialize(category: Category, name: str) -> Category:
    return map_atoms(category, lambda atom: Atom(name, "") if atom is ANY_PREDICATE else atom)


def _predicate_taken(primary: Category, secondary: Category) -> str | None:
    """The atom that P stands for when a functor takes it as its next argument."""
    takes = isinstance(primary, Functor) and primary.argument is ANY_PREDICATE
    return name if takes and (name := innermost(secondary)) in PREDICATES else None


def combine(rule: int, left: Sign, right: Sign) -> tuple[Sign, int] | None:
    """What a binary rule makes of two signs, and which of them (0 or 1) holds the head word."""
    if rule < OPEN:
        if left.category in SILENT or right.category in SILENT:
            return None
        step = COMBINATORS[rule]
        primary, secondary = (left, right) if step.forward else (right, left)
        # Composing with a modifier or a function word only re-brackets another derivation.
        if step.degree and secondary.passes:
            return None
        functor = primary.category
        if name := _predicate_taken(functor, secondary.category):
            functor = _specialize(functor, name)
        pair = (functor, right.category) if step.forward else (left.category, functor)
        if (category := step(*pair)) is None:
            return None
        passes = primary.passes >> 1 << step.degree
        return Sign(category, passes), int(step.forward == bool(primary.passes & 1))
    if rule == ABSORB_RIGHT:
        takes = _MARKS if left.category in SILENT or isinstance(left.category, Conjunct) else _AFTER
        return (left, 0) if rules.absorb(left.category, right.category, takes) else None
    if rule == ABSORB_LEFT:
        kept = right.category not in (*SILENT, COORDINATOR) and not isinstance(
            right.category, Conjunct
        )
        return (right, 1) if kept and rules.absorb(right.category, left.category, _BEFORE) else None
    if rule == OPEN:
        opened = rules.open_coordination(left.category, strip(right.category), (COORDINATOR,))
        return (Sign(opened, right.passes), 0) if opened and right.category not in SILENT else None
    closed = rules.close_coordination(strip(left.category), right.category)
    if closed is None or left.passes != right.passes:
        return None
    return (right if rule == EXTEND else Sign(closed, right.passes)), 1


_remembered = functools.lru_cache(maxsize=1 << 14)(combine)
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
        return Sign(category, (1 << category.arity) - 1)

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
                values.append(self.apply(action, sign, values[left], values[right], form_fn))
            else:
                values.append(None if action.template.form is None else shift_fn(action, start))
        return values

    def logical_form(self, actions: Sequence[Action], signs: Sequence[Sign]) -> Term:
        """The meaning of a finished derivation, whose actions make these signs."""
        value = self.meanings(replay(actions), signs)[-1]
        return read_back(value, self.semantic_type(signs[-1].category))

    def apply(
        self, rule: int, sign: Sign, left: Value, right: Value, form_fn: Callable[[Term], Value]
    ) -> Value:
        """The meaning of the tree with this sign that a rule makes. A unary rule ignores `left`."""
        if rule < OPEN:
            return compose(right, left, rule >> 1) if rule & 1 else compose(left, right, rule >> 1)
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
        trees = list[Derivation]()
        for own, (sign, head), value in zip(steps, signs, values, strict=True):
            action = own.action
            if own.right < 0:
                word = " ".join(tokens[own.start : own.end])
                step = Derivation(sign.category, rules.LEXICAL, own.start, own.end, word=word)
            elif own.left < 0:
                step = branch(sign.category, rules.UNARY, trees[own.right])
            else:
                left, right = trees[own.left], trees[own.right]
                name = _NAMES.get(action) or COMBINATORS[action].name(left.category, right.category)
                if left.category is FORWARD_IDENTITY and action == ABSORB_LEFT:
                    left, name = self._instantiate(left, right.category), "fa"
                elif right.category is BACKWARD_IDENTITY:
                    right, name = self._instantiate(right, left.category), "ba"
                elif action < OPEN and action & 1:
                    right = _specialized(right, _predicate_taken(right.category, left.category))
                elif action < OPEN:
                    left = _specialized(left, _predicate_taken(left.category, right.category))
                step = branch(sign.category, name, left, right, head=head)
            if isinstance(value, tuple):
                value = self.close(value, sign, evaluate)
            form = None if value is None else read_back(value, self.semantic_type(sign.category))
            trees.append(step._replace(semantics=form and self.shown(form)))
        return join_fragments([trees[at] for at in stack_at(steps, len(steps) - 1)])

    def _instantiate(self, step: Derivation, argument: Category) -> Derivation:
        """A tree whose category is an identity schema, as the identity at `argument`."""
        assert isinstance(step.category, Functor)
        category = Functor(argument, step.category.slash, argument)
        form = read_back(lambda value: value, self.semantic_type(category))
        children = list(step.children)
        if children:
            children[step.head] = self._instantiate(children[step.head], argument)
        return step._replace(category=category, semantics=form, children=tuple(children))


def _specialized(step: Derivation, name: str | None) -> Derivation:
    """A functor's tree with P replaced by the atom that it met."""
    if name is None or ANY_PREDICATE not in atoms(step.category):
        return step
    children = tuple(_specialized(child, name) for child in step.children)
    return step._replace(category=_specialize(step.category, name), children=children)
