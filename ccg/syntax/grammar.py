r"""The syntactic parser's grammar: CCGbank's rules, a treebank's own, and the normal form.

The rules and the normal form follow Lee, Lewis and Zettlemoyer (2016) and EasyCCG, but
coordination is CCGbank's: `conj X => X[conj]`, then `X X[conj] => X`.

>>> from ccg.categories import parse_category as c
>>> CCGBANK.binary(c(r"S[X]/(S[X]\NP)"), c(r"(S[dcl]\NP)/NP"))
(Step(category=S[dcl]/NP, rule='fc', kind='fc', head=1),)
>>> normal_form("fa", "fc", "lex")
False
"""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from ccg import rules
from ccg.categories import (
    BACKWARD,
    FORWARD,
    Atom,
    Category,
    Conjunct,
    Functor,
    is_modifier,
    map_atoms,
    parse_category,
    strip,
    unify,
)
from ccg.derivation import FRAGMENT, Derivation
from ccg.errors import CcgError, FormatError
from ccg.syntax.treebank import (
    BINARY_CHANGE,
    CONJ,
    MARKS,
    PUNCTUATION,
    find_combinator,
    is_cluster,
    is_raised,
    is_topic,
    name_binary,
    name_unary,
)

# What the normal form and the global model know of a step. `fc` and `bx` stand for forward and
# backward composition, crossed or not. `ftr` raises a phrase over a functor that seeks it on the
# left, as a subject is, and `btr` over one that seeks it on the right, as an object or a topic is.
RULE_CLASSES = (
    *("lex", "fa", "ba", "fc", "bx", "gfc", "gbx", "conj", "coord"),
    *("lp", "rp", "ftr", "btr", "un", "tc"),
)
_FORWARD_COMPOSED, _BACKWARD_COMPOSED, _RAISED = ("fc", "gfc"), ("bx", "gbx"), ("ftr", "btr")
_CLASS_OF_RULE = {"fx": "fc", "gfx": "gfc", "bc": "bx", "gbc": "gbx"}
_COORDINATORS = frozenset({CONJ, Atom(",", ""), Atom(";", "")})
_NOUNS = (Atom("N", ""), Atom("NP", ""))


class Step(NamedTuple):
    """What a rule gives: its name, its class in `RULE_CLASSES`, and which child is the head."""

    category: Category
    rule: str
    kind: str
    head: int


def normal_form(kind: str, left: str, right: str) -> bool:
    """Whether a binary rule of class `kind` may take children made by these classes.

    Composition and raising serve only where application cannot (Eisner 1996; Hockenmaier and
    Bisk 2010). Lists branch to the right. A mark joins the largest constituent that ends before
    it, and marks that open the sentence join last.
    """
    if right in ("lp", "rp") or (left == "lp" and kind not in ("lp", "rp")):
        return False
    if left == "conj" or (right == "conj" and kind not in ("coord", "tc")):
        return False
    if kind in ("fa", *_FORWARD_COMPOSED) and left in _FORWARD_COMPOSED:
        return False
    if kind in ("ba", *_BACKWARD_COMPOSED) and right in _BACKWARD_COMPOSED:
        return False
    match kind:
        case "fa":
            return left != "ftr"
        case "ba":
            return right != "btr"
        case "fc":
            return (left, right) != ("ftr", "gbx")
        case "bx":
            return (left, right) != ("gfc", "btr")
        case "coord":
            return left not in ("coord", *_RAISED)
        case "conj" | "lp":
            return right not in _RAISED
        case "rp":
            return left not in _RAISED
    return True


def unary_normal_form(kind: str, child: str) -> bool:
    """Whether a unary rule of class `kind` may take a child made by the class `child`."""
    if child in ("conj", "lp", *_RAISED):
        return False
    return kind in _RAISED or child not in ("un", "rp")


def rule_class(rule: str, category: Category) -> str:
    """The class of the step that is named `rule` and gives `category`."""
    if rule == rules.TYPE_RAISING:
        forward = isinstance(category, Functor) and category.slash == FORWARD
        return "ftr" if forward and not is_topic(category) else "btr"
    return _CLASS_OF_RULE.get(rule, rule)


def is_determiner(category: Category) -> bool:
    """Whether the category is `NP/N`, with any attributes."""
    return strip(category) is Functor(_NOUNS[1], FORWARD, _NOUNS[0])


def head_child(rule: str, left: Category, right: Category) -> int:
    """The functor's side, unless the functor is a modifier, a determiner or raised."""
    if rule in (rules.RIGHT_PUNCTUATION, rules.CLOSE_COORDINATION, rules.FRAGMENTS):
        return 0
    if rule in (rules.LEFT_PUNCTUATION, rules.OPEN_COORDINATION, BINARY_CHANGE):
        return int(left in MARKS)
    side = int(not rule.removeprefix("g").startswith("f"))
    functor = (left, right)[side]
    passes = (is_modifier, is_determiner, is_raised, is_topic, is_cluster)
    return 1 - side if any(test(functor) for test in passes) else side


def make_step(category: Category, rule: str, left: Category, right: Category) -> Step:
    """The step `left right => category` of the named rule."""
    return Step(category, rule, rule_class(rule, category), head_child(rule, left, right))


@functools.cache
def plain(category: Category) -> Category:
    """The category without `[nb]`, which takes no part in combination."""
    return map_atoms(category, lambda a: Atom(a.name, "") if a.attribute == "nb" else a)


def _compositions(
    left: Category, right: Category, clusters: bool
) -> Iterable[tuple[Category, str]]:
    """Forward harmonic and backward crossed composition, of degree 1 and 2.

    With `clusters`, a raised argument also composes with the argument or adjunct after it.
    """
    backward = rules.Combinator(forward=False, degree=1)
    if clusters and is_cluster(left) and (cluster := backward(left, right)):
        yield cluster, backward.name(left, right)
    for degree in (1, 2):
        for forward in (True, False):
            combinator = rules.Combinator(forward, degree)
            result = combinator(left, right)
            if result is None or combinator.crosses(left, right) == forward:
                continue
            if forward or (isinstance(right, Functor) and strip(right.argument) not in _NOUNS):
                yield result, combinator.name(left, right)


@dataclasses.dataclass(frozen=True)
class Grammar:
    """Which categories combine, and into what.

    Attributes:
      unary_rules: Pairs of source and target, for type changing and type raising.
      binary_rules: A treebank's own steps, as left, right and result.
      roots: The categories that a whole sentence may have.
      composable: If set, only these pairs compose; they have no attributes.
      combinable: If set, only these pairs combine, punctuation aside; they have no attributes.
      clusters: Arguments compose into clusters, as in "gave Mary a book and John a record".
    """

    unary_rules: tuple[tuple[Category, Category], ...]
    binary_rules: tuple[tuple[Category, Category, Category], ...]
    roots: tuple[Category, ...]
    composable: frozenset[tuple[Category, Category]] | None = None
    combinable: frozenset[tuple[Category, Category]] | None = None
    clusters: bool = True

    @functools.cached_property
    def _listed(self) -> dict[tuple[Category, Category], list[Category]]:
        listed = collections.defaultdict(list)
        for left, right, result in self.binary_rules:
            listed[left, right].append(result)
        return dict(listed)

    def is_root(self, category: Category) -> bool:
        """Whether a derivation of the whole sentence may have this category."""
        return plain(category) in self.roots

    def unary(self, child: Category) -> tuple[Step, ...]:
        """The steps that unary rules make from a category."""
        child, steps = plain(child), {}
        for source, target in self.unary_rules:
            if source is child:
                rule = name_unary(child, target)
                steps[target] = Step(target, rule, rule_class(rule, target), 0)
        return tuple(steps.values())

    def binary(self, left: Category, right: Category) -> tuple[Step, ...]:
        """The steps that binary rules make from two categories, whatever made those."""
        marks = [(left, rules.RIGHT_PUNCTUATION)] if right in PUNCTUATION else []
        if left in MARKS and right not in PUNCTUATION and not isinstance(right, Conjunct):
            marks.append((right, rules.LEFT_PUNCTUATION))
        left, right = plain(left), plain(right)
        found = [(plain(kept), rule) for kept, rule in marks] + self._general(left, right)
        for result in self._listed.get((left, right), ()):
            found.append((result, name_binary(left, right, result)))
        return tuple(make_step(result, rule, left, right) for result, rule in dict.fromkeys(found))

    def _general(self, left: Category, right: Category) -> list[tuple[Category, str]]:
        if right in PUNCTUATION:
            return []
        pair = strip(left), strip(right)
        if self.combinable is not None and pair not in self.combinable:
            return []
        if left in _COORDINATORS:
            opened = rules.open_coordination(left, right, _COORDINATORS)
            return [(opened, rules.OPEN_COORDINATION)] if opened else []
        if isinstance(right, Conjunct):
            closed = rules.close_coordination(left, right)
            return [(closed, rules.CLOSE_COORDINATION)] if closed else []
        found = [
            (result, rule.name(left, right))
            for rule in (rules.FORWARD_APPLICATION, rules.BACKWARD_APPLICATION)
            if (result := rule(left, right))
        ]
        if self.composable is None or pair in self.composable:
            found += _compositions(left, right, self.clusters)
        return found

    def licenses(self, step: Derivation) -> bool:
        """Whether a rule makes this step from its children, up to attributes left unsaid."""
        given = [child.category for child in step.children]
        if not given:
            return True
        made = self.unary(*given) if len(given) == 1 else self.binary(*given)
        return any(unify(plain(step.category), found.category) is not None for found in made)

    @classmethod
    def induce(
        cls, derivations: Iterable[Derivation], *, min_count: int = 2, seen: str = "composition"
    ) -> Grammar:
        """The general rules, with a treebank's roots, unary rules and special binary rules.

        Args:
          derivations: Training trees, with coordination marked as in CCGbank.
          min_count: How often a root or a rule must occur. A special binary rule must also occur
            once in 2,000 sentences; one between two phrases applies almost anywhere, so once in 50.
          seen: Which general rules are kept to the category pairs of the trees: `composition`,
            `all` or `none`.
        """
        if seen not in ("composition", "all", "none"):
            raise CcgError(f"seen rules must be composition, all or none, not {seen!r}")
        roots: collections.Counter[Category] = collections.Counter()
        counts: collections.Counter[tuple[Category, ...]] = collections.Counter()
        for derivation in derivations:
            roots[plain(derivation.category)] += 1
            for step in derivation.steps():
                if step.children:
                    counts[tuple(plain(s.category) for s in (*step.children, step))] += 1
        unary, binary, composed, combined = [], [], set(), set()
        general = cls((), (), ())
        for categories, count in counts.most_common():
            if FRAGMENT in categories:
                continue
            if len(categories) == 2:
                child, parent = categories
                if count >= min_count and child is not parent:
                    unary.append((child, _raised_with_variable(child, parent)))
                continue
            left, right, parent = categories
            combined.add((strip(left), strip(right)))
            combinator = find_combinator(left, right, parent)
            if combinator and combinator.degree and left is not right:
                composed.add((strip(left), strip(right)))
            if any(strip(s.category) is strip(parent) for s in general.binary(left, right)):
                continue
            if name_binary(left, right, parent) == rules.LEFT_PUNCTUATION:
                continue  # The normal form gives the mark to the constituent before it.
            anchored = left in MARKS or right in MARKS or isinstance(right, Conjunct)
            if count >= max(min_count, roots.total() / (2000 if anchored else 50)):
                binary.append((left, right, parent))
        common = [root for root, count in roots.most_common() if count >= min_count] or list(roots)
        return cls(
            tuple(dict.fromkeys(unary)),
            tuple(binary),
            tuple(root for root in common if root is not FRAGMENT),
            composable=None if seen == "none" else frozenset(composed),
            combinable=frozenset(combined) if seen == "all" else None,
        )

    def to_json(self) -> dict[str, Any]:
        """The grammar as lists of strings, a rule's categories joined by spaces."""

        def write(rows: Iterable[tuple[Category, ...]]) -> list[str]:
            return [" ".join(category.text for category in row) for row in rows]

        return {
            "unary_rules": write(self.unary_rules),
            "binary_rules": write(self.binary_rules),
            "roots": [root.text for root in self.roots],
            "composable": None if self.composable is None else sorted(write(self.composable)),
            "combinable": None if self.combinable is None else sorted(write(self.combinable)),
            "clusters": self.clusters,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Grammar:
        """The inverse of `to_json`."""

        def read(key: str, width: int) -> Any:
            rows = tuple(tuple(map(parse_category, row.split())) for row in data[key])
            if any(len(row) != width for row in rows):
                raise FormatError(f"each of a grammar's {key} must have {width} categories")
            return rows

        try:
            pairs = {
                key: None if data.get(key) is None else frozenset(read(key, 2))
                for key in ("composable", "combinable")
            }
            roots = tuple(root for (root,) in read("roots", 1))
            # A model's weights fit the rules that it was trained with, and older ones lack this.
            clusters = bool(data.get("clusters"))
            lists = read("unary_rules", 2), read("binary_rules", 3), roots
            return cls(*lists, pairs["composable"], pairs["combinable"], clusters)
        except (KeyError, TypeError, AttributeError) as error:
            raise FormatError(f"not a grammar ({error})") from None


def _raised_with_variable(child: Category, parent: Category) -> Category:
    r"""CCGbank writes `S/(S\NP)` for `S[X]/(S[X]\NP)`, in treebanks whose `S` has attributes."""
    if name_unary(child, parent) != rules.TYPE_RAISING or not isinstance(parent, Functor):
        return parent
    target = map_atoms(parent.result, lambda a: Atom("S", "X") if a is Atom("S", "") else a)
    assert isinstance(parent.argument, Functor)
    return Functor(target, parent.slash, Functor(target, parent.argument.slash, child))


CCGBANK = Grammar.from_json(
    {
        "unary_rules": [
            "N NP",
            *(rf"S[{form}]\NP NP\NP" for form in ("pss", "ng", "adj", "to")),
            r"S[dcl]/NP NP\NP",
            r"S[to]\NP N\N",
            *(rf"S[{form}]\NP S/S" for form in ("pss", "ng", "to")),
            r"S[ng]\NP S\S",
            r"S[ng]\NP NP",
            r"NP S[X]/(S[X]\NP)",
            *(rf"{phrase} (S[X]\NP)\((S[X]\NP)/{phrase})" for phrase in ("NP", "PP")),
        ],
        "binary_rules": [
            r"S[dcl] S[em]\S[em] S[dcl]",
            *(rf", S[{form}]\NP (S\NP)\(S\NP)" for form in ("ng", "pss")),
            r", S[dcl]/S[dcl] (S\NP)/(S\NP)",
        ],
        "roots": ["S[dcl]", "S[wq]", "S[q]", r"S[b]\NP", "NP"],
        "clusters": True,
    }
)


def _raising(phrase: str, target: str, outer: str = BACKWARD) -> tuple[Category, Category]:
    inner = BACKWARD if target == "NP" else FORWARD
    return parse_category(phrase), parse_category(f"({target}){outer}(({target}){inner}({phrase}))")


# `CCGBANK` has EasyCCG's lists. This adds the type raising that rarer constructions need.
LONG_RANGE = dataclasses.replace(
    CCGBANK,
    unary_rules=(
        *CCGBANK.unary_rules,
        _raising("NP", "S[X]", FORWARD),  # "Beans, I like."
        _raising("NP", "NP", FORWARD),  # "some of whom"
        _raising("NP", r"(S[X]\NP)/NP"),  # "gave Mary a book and John a record"
        _raising("NP", r"(S[X]\NP)/PP"),
        _raising(r"S[adj]\NP", r"S[X]\NP"),  # "the door that we painted red"
        _raising(r"S[to]\NP", r"S[X]\NP"),
    ),
)
