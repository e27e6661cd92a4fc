r"""The grammar of the lambda-calculus task: application, and the unary rules that training finds.

A category is a semantic type without subtypes, with a direction for each argument: `NP` is `e`, `S`
is `t`, and `N` is `<e,t>`. A relation that is itself an argument is `N|NP`, with either slash.

>>> from ccg.logic.files import parse_listed
>>> from ccg.logic.types import Types
>>> listed = parse_listed(r"borders :- (S\NP)/NP : (lambda $0:e (next_to:<lo,<lo,t>> $0))", Types())
>>> print(*converted(listed))
borders :- N/NP : (lambda $0:e (lambda $1:e (next_to:<lo,<lo,t>> $0 $1)))
"""

import functools
from collections.abc import Mapping, Sequence

from ccg.categories import EITHER, Atom, Category, Functor
from ccg.derivation import Derivation
from ccg.errors import FormatError
from ccg.lexicon import SLOT, Entry, Lexeme, Template
from ccg.logic.files import Listed
from ccg.logic.forms import ATOMS, category_of, constants_of, normal_form
from ccg.logic.types import NOT, erase
from ccg.semantics.combination import BACKWARD_IDENTITY, FIRST_UNARY, FORWARD_IDENTITY, Sign
from ccg.semantics.grammar import Action, Grammar, UnaryRule
from ccg.terms import (
    AND,
    PREDICATE,
    Arrow,
    Constant,
    Lambda,
    Literal,
    Term,
    Type,
    Variable,
    declared_type,
    map_constants,
    operands,
)

ROOT = Atom("ROOT", "")
SILENT_BEFORE, SILENT_AFTER = Template(FORWARD_IDENTITY, None), Template(BACKWARD_IDENTITY, None)


def root_rule(form: Term) -> UnaryRule:
    """The rule that makes a finished parse of a phrase with this form's type."""
    of_type = erase(declared_type(form))
    return UnaryRule(category_of(of_type), ROOT, normal_form(Lambda(of_type, Variable(0))))


def split_entry(words: tuple[str, ...], whole: Template, filler: Constant | None) -> Entry:
    """Factors an entry. The slot has no subtypes, so rivers and states share their templates."""
    if filler is None or whole.form is None:
        return Entry(Lexeme(words), whole)
    slot = Constant(SLOT, erase(filler.type))
    form = map_constants(whole.form, lambda constant: slot if constant == filler else constant)
    return Entry(Lexeme(words, filler), Template(whole.category, form))


def abstracted(whole: Template) -> Template:
    """The shape of an entry: its category and form, with only a type for each constant."""
    assert whole.form is not None
    form = map_constants(whole.form, lambda c: c if c == AND else Constant("#", erase(c.type)))
    return Template(whole.category, form)


def _directed(category: Category, of_type: Type) -> Category:
    """This grammar's category for a type, with the slashes of another grammar's category."""
    if not isinstance(category, Functor) or not isinstance(of_type, Arrow) or of_type == PREDICATE:
        return category_of(of_type, EITHER)
    result = _directed(category.result, of_type.result)
    return Functor(result, category.slash, category_of(of_type.argument))


def converted(listed: Listed) -> list[Entry]:
    """A user's entry in this grammar, whatever atoms it was written with.

    An identity function becomes a word that is silent on either side.
    """
    form = normal_form(listed.form)
    of_type = erase(declared_type(form))
    if isinstance(of_type, Arrow) and form == normal_form(Lambda(of_type.argument, Variable(0))):
        return [Entry(Lexeme(listed.tokens), silent) for silent in (SILENT_BEFORE, SILENT_AFTER)]
    whole = Template(_directed(listed.category, of_type), form)
    return [split_entry(listed.tokens, whole, next(iter(constants_of(form)), None))]


@functools.cache
def _passes(template: Template) -> int:
    body, count = template.form, 0
    while isinstance(body, Lambda):
        body, count = body.body, count + 1
    if not isinstance(body, Literal):
        return 0
    if body.predicate == NOT:
        body = body.arguments[0]
    elif isinstance(first := body.arguments[0], Lambda):  # Such as what `argmax` picks from.
        body, count = first.body, count + 1
    else:
        return 0
    for part in operands(body):
        if isinstance(part, Literal) and isinstance(part.predicate, Variable):
            number = count - 1 - part.predicate.distance
            if part.arguments == (Variable(0),) and number < template.category.arity:
                return 1 << number
    return 0


class LambdaGrammar(Grammar):
    """A finished parse may have any type: its meaning is that of the phrase under the root."""

    root = ROOT
    atom_types = {atom.name: of_type for of_type, atom in ATOMS.items()}
    max_degree = 0

    def passes(self, template: Template) -> int:
        """The head of "the longest river" is "river", and that of "not in Ohio" is "in"."""
        return _passes(template)

    def sign(self, template: Template) -> Sign:
        if template.form is None:
            return super().sign(template)
        if erase(declared_type(template.form)) != (wanted := self.semantic_type(template.category)):
            raise FormatError(f"{template.category} needs a form of type {wanted}")
        return Sign(template.category, self.passes(template))

    def derivation(
        self, actions: Sequence[Action], tokens: Sequence[str], forms: Mapping[int, Term] = {}
    ) -> Derivation:
        last = actions[-1]
        is_rooted = isinstance(last, int) and last >= FIRST_UNARY
        is_rooted = is_rooted and self.unary_rules[last - FIRST_UNARY].target is ROOT  # type: ignore[operator]
        return super().derivation(actions[: len(actions) - is_rooted], tokens, forms)
