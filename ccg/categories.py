r"""Syntactic categories, shared by both parsers.

Categories are interned, so equality and hashing are by identity.

>>> determiner = parse_category("NP[x]/N[x]")
>>> bindings = unify(determiner.argument, parse_category("N[pl]"))
>>> print(substitute(determiner.result, bindings))
NP[pl]
>>> print(parse_category(r"S[dcl]\NP/NP"))
(S[dcl]\NP)/NP
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator

from ccg.errors import FormatError

FORWARD, BACKWARD, EITHER = "/", "\\", "|"
VARIABLES = frozenset("xX")  # The agreement variable, in SPF's and in CCGbank's spelling.
MAX_LENGTH = 10_000  # Characters in a category.
MAX_DEPTH = 50  # Its levels of nesting.

Bindings = dict[str, str]


class _Interned(type):
    """Makes a class return one object for each list of constructor arguments."""

    @functools.cache  # noqa: B019 (classes live as long as the process)
    def __call__(cls, *args: object) -> object:
        return super().__call__(*args)


class Atom(metaclass=_Interned):
    """An atomic category. The empty attribute matches any other."""

    __slots__ = ("name", "attribute", "text")
    arity = depth = 0

    def __init__(self, name: str, attribute: str, /):
        self.name, self.attribute = name, attribute
        self.text = f"{name}[{attribute}]" if attribute else name

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple:
        return Atom, (self.name, self.attribute)


class Functor(metaclass=_Interned):
    """A category that seeks `argument` on the side of its slash and gives `result`."""

    __slots__ = ("result", "slash", "argument", "arity", "depth", "text")

    def __init__(self, result: Category, slash: str, argument: Category, /):
        self.result, self.slash, self.argument = result, slash, argument
        self.arity: int = result.arity + 1
        self.depth: int = max(result.depth, argument.depth) + 1
        self.text: str = slash.join(
            f"({part})" if isinstance(part, Functor) else part.text for part in (result, argument)
        )

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple:
        return Functor, (self.result, self.slash, self.argument)


class Conjunct(metaclass=_Interned):
    """An open coordination, `X[conj]`: a coordinator and the conjuncts found so far."""

    __slots__ = ("category", "text")
    arity = depth = 0

    def __init__(self, category: Category, /):
        self.category = category
        self.text: str = f"{category}[conj]"

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple:
        return Conjunct, (self.category,)


Category = Atom | Functor | Conjunct

_ATOM = re.compile(r"([^\s()\[\]/\\|]+)(?:\[([^\s()\[\]/\\|]+)\])?")


@functools.lru_cache(maxsize=1 << 16)
def parse_category(text: str) -> Category:
    """Reads a category. Slashes associate to the left, and a final `[conj]` marks the whole."""
    if len(text) > MAX_LENGTH:
        raise FormatError(f"a category is longer than {MAX_LENGTH} characters")
    if text.endswith("[conj]") and not text.endswith("[conj][conj]"):
        return Conjunct(parse_category(text.removesuffix("[conj]")))

    def operand(at: int, depth: int) -> tuple[Category, int]:
        if depth > MAX_DEPTH:
            raise FormatError(f"a category is nested more than {MAX_DEPTH} deep")
        if text.startswith("(", at):
            inner, at = chain(at + 1, depth + 1)
            if text.startswith(")", at):
                return inner, at + 1
        elif match := _ATOM.match(text, at):
            return Atom(match[1], match[2] or ""), match.end()
        raise FormatError(f"{text!r} is not a category")

    def chain(at: int, depth: int) -> tuple[Category, int]:
        category, at = operand(at, depth)
        while text.startswith((FORWARD, BACKWARD, EITHER), at):
            argument, end = operand(at + 1, max(depth, category.depth + 1))
            category, at = Functor(category, text[at], argument), end
        return category, at

    category, end = chain(0, 0)
    if end != len(text):
        raise FormatError(f"{text!r} is not a category")
    return category


def atoms(category: Category) -> Iterator[Atom]:
    """The atoms of a category, in written order."""
    if isinstance(category, Atom):
        yield category
    elif isinstance(category, Conjunct):
        yield from atoms(category.category)
    else:
        yield from atoms(category.result)
        yield from atoms(category.argument)


def map_atoms(category: Category, change: Callable[[Atom], Category]) -> Category:
    """The category with each atom replaced by `change(atom)`."""
    if isinstance(category, Atom):
        return change(category)
    if isinstance(category, Conjunct):
        return Conjunct(map_atoms(category.category, change))
    result, argument = map_atoms(category.result, change), map_atoms(category.argument, change)
    return Functor(result, category.slash, argument)


@functools.cache
def strip(category: Category) -> Category:
    """The category without its attributes."""
    return map_atoms(category, lambda atom: Atom(atom.name, ""))


def is_modifier(category: Category) -> bool:
    r"""Whether the category is `X/X` or `X\X`."""
    return isinstance(category, Functor) and category.result is category.argument


def unify(wanted: Category, given: Category) -> Bindings | None:
    """The values that `given` sets for the variables of `wanted`, or None if they clash.

    A variable takes one value across a category. A missing attribute matches anything.
    """
    bindings: Bindings = {}

    def match(a: Category, b: Category) -> bool:
        if isinstance(a, Atom):
            if not isinstance(b, Atom) or a.name != b.name:
                return False
            if not a.attribute or not b.attribute or b.attribute in VARIABLES:
                return True
            if a.attribute in VARIABLES:
                return bindings.setdefault(a.attribute, b.attribute) == b.attribute
            return a.attribute == b.attribute
        if isinstance(a, Conjunct):
            return isinstance(b, Conjunct) and match(a.category, b.category)
        return (
            isinstance(b, Functor)
            and (a.slash == b.slash or EITHER in (a.slash, b.slash))
            and match(a.result, b.result)
            and match(a.argument, b.argument)
        )

    return bindings if match(wanted, given) else None


def substitute(category: Category, bindings: Bindings) -> Category:
    """The category with its bound variables replaced by their values."""
    if not bindings:
        return category
    return map_atoms(category, lambda a: Atom(a.name, bindings.get(a.attribute, a.attribute)))
