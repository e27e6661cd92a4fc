r"""CCG rules with their semantics, and the replay of a parser's actions.

A syntactic category fixes its semantic type, so a rule that fits the categories never fails on
the meanings. Searches therefore look at categories alone and return a list of actions, which
`Grammar.replay` and `Grammar.derivation` turn into a meaning afterwards.
"""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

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
from ccg.semantics.reduction import Value, compose, evaluate, read_back, symbol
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
        target, form = parse_template(rest)
        if form is None:
            raise FormatError("a unary rule is written `syntax => syntax : form`")
        return cls(parse_template(source).category, target, form)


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


class Tree(NamedTuple):
    """A tree on the stack after a replay: its meaning, and its tokens `start` to `end`."""

    value: Value
    category: Category
    start: int
    end: int


class Grammar(abc.ABC):
    """The binary rules, some unary rules, and a task's types and coordination."""

    root: ClassVar[Atom]  # The category of a finished parse.
    atom_types: ClassVar[Mapping[str, Type]]

    def __init__(self, unary_rules: Iterable[UnaryRule]):
        self.unary_rules = tuple(dict.fromkeys(unary_rules))

    @abc.abstractmethod
    def coordination(self, sign: Sign, count: int) -> Term:
        """A function of a coordinator's meaning and of `count` conjuncts that have this sign."""

    @abc.abstractmethod
    def passes(self, template: Template) -> int:
        """`Sign.passes` for a template. Raises `FormatError` if its meaning is not valid."""

    def coordinates(self, category: Atom) -> bool:
        """Whether a search tries to coordinate phrases of this category."""
        return category not in (*SILENT, COORDINATOR, self.root)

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
        stack: list[Sign] = []
        for action in actions:
            result: tuple[Sign, int] | None
            if isinstance(action, Entry):
                result = Sign(action.category, self.sign(action.template).passes), 0
            elif action >= FIRST_UNARY:
                changed = self.change(action, stack.pop())
                result = (changed, 0) if changed else None
            else:
                right = stack.pop()
                result = combine(action, stack.pop(), right)
            if result is None:
                raise FormatError(f"rule {action} does not apply at step {len(made) + 1}")
            made.append(result)
            stack.append(result[0])
        return made

    def replay(
        self,
        actions: Sequence[Action],
        signs: Sequence[Sign],
        shift_fn: Callable[[Entry, int], Value],
        form_fn: Callable[[Term], Value],
        made: list[Value] | None = None,
    ) -> list[Tree]:
        """The stack that the actions leave, with meanings under some interpretation.

        Args:
          actions: A derivation, or the start of one.
          signs: The sign that each action makes.
          shift_fn: The value of an entry that starts at a token.
          form_fn: The value of a rule's form.
          made: Receives the value of every step. An open coordination is a tuple.
        """
        stack: list[Tree] = []
        end = 0
        for action, sign in zip(actions, signs, strict=True):
            if type(action) is not int:
                assert isinstance(action, Entry)
                start, end = end, end + len(action.lexeme.tokens)
                value = None if action.template.form is None else shift_fn(action, start)
            else:
                right, _, start, _ = stack.pop()
                left, _, start, _ = (
                    stack.pop() if action < FIRST_UNARY else (None, None, start, end)
                )
                value = self.apply(action, sign, left, right, form_fn)
            stack.append(Tree(value, sign.category, start, end))
            if made is not None:
                made.append(value)
        return stack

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

    def derivation(self, actions: Sequence[Action], tokens: Sequence[str]) -> Derivation:
        """The tree of the actions, with a logical form at each step. Fragments are joined."""
        signs, values = self.signs(actions), list[Value]()
        self.replay(actions, [sign for sign, _ in signs], _symbolic_entry, evaluate, values)
        stack: list[Derivation] = []
        for action, (sign, head), value in zip(actions, signs, values, strict=True):
            if isinstance(action, Entry):
                start = stack[-1].end if stack else 0
                end = start + len(action.lexeme.tokens)
                word = " ".join(tokens[start:end])
                step = Derivation(sign.category, rules.LEXICAL, start, end, word=word)
            elif action >= FIRST_UNARY:
                step = branch(sign.category, rules.UNARY, stack.pop())
            else:
                right, left = stack.pop(), stack.pop()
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
            stack.append(step._replace(semantics=form))
        return join_fragments(stack)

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


def _symbolic_entry(entry: Entry, _: int) -> Value:
    assert entry.form is not None
    return evaluate(entry.form, symbol)
