"""Names as fillers: made from tokens, taken apart, and spelled as the text spells them.

>>> filler = name_filler("person", ("de", "gaulle"))
>>> name_parts(respelled(filler, ["De", "Gaulle"])), name_parts(respelled(filler, ["Charles"]))
(('De', 'Gaulle'), ('de', 'gaulle'))
"""

import functools
import itertools
import re
from collections.abc import Callable, Hashable, Sequence
from numbers import Integral
from typing import NamedTuple

from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import ROLE_PREFIX, head_of, predicate
from ccg.english import morphology as english
from ccg.errors import FormatError
from ccg.result import Sentence
from ccg.semantics.proposals import MAX_NAME_TOKENS
from ccg.terms import Constant, Lambda, Literal, Term, operands, subterms

_NAME_ROLE = ROLE_PREFIX + "name"
_ANY_NAME = ("Name",)
_DEMONYM_ENDING = re.compile(r".{3,}(?:ans?|ese|ish|is?|ern|iots?|ic|ards?)")
_IRREGULAR_DEMONYMS = english.word_set(
    """afghan american british briton buddhist catholic christian czech dane danish dutch english
    filipino finn french german greek hindu irish jew jewish kazakh muslim pole saudi serb somali
    soviet swede swiss thai turk uzbek welsh"""
)


@functools.lru_cache(maxsize=1 << 14)
def name_filler(entity_type: str, parts: tuple[str, ...]) -> Term:
    """The predicate of a named entity. Names of one type share all of it that they can."""
    if parts != _ANY_NAME and parts and all(part and "+" not in part for part in parts):
        return _with_text(name_filler(entity_type, _ANY_NAME), "++".join(parts))
    name = Node("name", [Edge(f"op{n}", f'"{part}"') for n, part in enumerate(parts, start=1)])
    return predicate(Node(entity_type, [Edge("name", name)]))


def _with_text(term: Term, text: str) -> Term:
    """A name's term with another last constant, which is its text."""
    if isinstance(term, Lambda):
        return Lambda(term.type, _with_text(term.body, text))
    if isinstance(term, Literal):
        return Literal(term.predicate, (*term.arguments[:-1], _with_text(term.arguments[-1], text)))
    return Constant(text, "txt")


@functools.lru_cache(maxsize=1 << 16)
def name_parts(filler: Term | None) -> tuple[str, ...]:
    """The words of a named entity's name; none for any other filler."""
    for said in operands(filler.body) if isinstance(filler, Lambda) else ():
        if isinstance(said, Literal) and getattr(said.predicate, "name", "") == _NAME_ROLE:
            found = (
                c for c in subterms(said) if isinstance(c, Constant) and c.type in ("txt", "i")
            )
            return tuple(part for constant in found for part in constant.name.split("++"))
    return ()


def respelled(filler: Term, tokens: Sequence[str]) -> Term:
    """A name with the capitals of the tokens, if they spell it; otherwise the filler as it is."""
    parts, text = name_parts(filler), "".join(tokens)
    own = "".join(parts)
    if not parts or own == text or len(own) != len(text) or own.lower() != text.lower():
        return filler
    ends = [0, *itertools.accumulate(map(len, parts))]
    return name_filler(head_of(filler), tuple(text[a:b] for a, b in itertools.pairwise(ends)))


def letters_of(text: str) -> str:
    """A text's letters and digits, without case."""
    return re.sub(r"[\W_]", "", text.casefold())


def may_stand_for(words: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether words can be a name: they spell it, or look like a demonym, as "Dutch" does.

    >>> may_stand_for(["French"], ["France"]), may_stand_for(["Beta"], ["beta-actin"])
    (True, False)
    """
    text, name = letters_of("".join(words)), letters_of("".join(parts))
    if name in text or not _IRREGULAR_DEMONYMS.isdisjoint((text, text[:-1])):
        return True
    is_respelled = name.startswith(text) or name[-2:] == text[-2:]
    return name[:3] == text[:3] and not is_respelled and bool(_DEMONYM_ENDING.fullmatch(text))


def folded(filler: Term | None) -> Hashable:
    """The same value for names that differ only in capitals."""
    parts = name_parts(filler)
    return (head_of(filler), *map(str.lower, parts)) if parts else filler


def name_runs(
    sentence: Sentence, at: int, may_be_name: Callable[[int], bool], *, hyphens: bool
) -> list[tuple[int, tuple[str, ...]]]:
    """The names that may start at a token, shortest first: each one's length and its words.

    With `hyphens`, any word may follow a short prefix, as in "c-myc".
    """
    _, tokens, offsets = sentence
    parts = [tokens[at]]
    spans = [(1, tuple(parts))]
    for end in range(at + 1, min(len(tokens), at + MAX_NAME_TOKENS)):
        token, glued = tokens[end], offsets[end][0] == offsets[end - 1][1]
        joins = token in (english.NAME_MARKS if glued else english.NAME_LINKS)
        ends = may_be_name(end) or (token.isascii() and token.isdigit())
        ends |= hyphens and token.isalpha() and parts[-1][-1] == "-" and len(parts[-1]) < 5
        if not (joins or ends):
            break
        parts = [*parts[:-1], parts[-1] + token] if glued else [*parts, token]
        if ends:
            spans.append((end + 1 - at, tuple(parts)))
    return spans


class KnownName(NamedTuple):
    """A name that the user has marked: its end in tokens, its words, and its type if it has one."""

    end: int
    parts: tuple[str, ...]
    type: str


def known_names(sentence: Sentence) -> dict[int, KnownName]:
    """The sentence's `names` by their first tokens. Raises `FormatError` for a bad one."""
    text, tokens, offsets = sentence
    found: dict[int, KnownName] = {}
    for name in sentence.names:
        if len(name) not in (2, 3) or not all(isinstance(edge, Integral) for edge in name[:2]):
            raise FormatError(f"a name is (start, end) or (start, end, type), not {name!r:.60}")
        first, last, kind = name[0], name[1], name[2] if name[2:] else None
        own = [at for at, (start, end) in enumerate(offsets) if start < last and first < end]
        if not (own and 0 <= first < last <= len(text)):
            raise FormatError(f"the name ({first}, {last}) holds no word of the text")
        beyond = text[offsets[own[0]][0] : first] + text[last : offsets[own[-1]][1]]
        if beyond.strip("."):  # The name "Acme Inc" may take its token's full stop.
            raise FormatError(f"the name {text[first:last]!r:.60} starts or ends inside a word")
        if kind and not re.fullmatch(r"[^\W\d][\w-]*", str(kind)):
            raise FormatError(f"the type of a name is a concept, such as city, not {kind!r:.60}")
        if any(start <= own[-1] and own[0] < other.end for start, other in found.items()):
            raise FormatError(f"the name {text[first:last]!r:.60} overlaps another")
        spaced = [" " * (offsets[at][0] != offsets[at - 1][1]) + tokens[at] for at in own]
        if not (parts := re.sub(r'["\\]', "", "".join(spaced)).split()):
            raise FormatError(f"the name ({first}, {last}) holds no word of the text")
        found[own[0]] = KnownName(own[-1] + 1, tuple(parts), kind or "")
    return found
