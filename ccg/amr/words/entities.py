"""The named entities that may start at a token: runs of capitalised words, and demonyms' places."""

import collections
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ccg.amr.fillers import is_name
from ccg.amr.logical_form import NAMED, head_of
from ccg.amr.names import name_filler, name_runs
from ccg.amr.words.table import WordTable
from ccg.english import morphology as english
from ccg.lexicon import Lexeme
from ccg.result import Sentence
from ccg.semantics.proposals import Origin
from ccg.terms import Term

_NAME_TOKEN = re.compile(r"\w[\w.'&]*")
_DEFAULT_TYPES = ("person", "thing", "organization")


def _has_digits(words: Iterable[str]) -> bool:
    """Whether a name has digits, as symbols of genes and products do."""
    return any(map(str.isdigit, "".join(words)))


class Entities:
    """Proposes names.

    Args:
      counts: How often training used each lexeme.
      table: The word lists.

    Attributes:
      untyped: Whether stage two gives names their types, as it does in a joint model.
    """

    def __init__(self, counts: Mapping[Lexeme, int], table: WordTable):
        self._table = table
        self._types = collections.defaultdict[bool, collections.Counter](collections.Counter)
        for words, filler, _ in counts:
            if is_name(filler):
                self._types[_has_digits(words)][head_of(filler)] += 1
        self.untyped = any(NAMED in types for types in self._types.values())

    def may_be_name(self, token: str, *, was_name: bool) -> bool:
        """Whether a token can be part of a name, given whether training saw it as one."""
        word = token.lower()
        is_known = bool(english.analyze(word).classes)
        shouted = token.isupper() and len(token) > 3 and is_known
        if (
            _NAME_TOKEN.fullmatch(token)
            and (token != word or (word[0].isalpha() and _has_digits([word])))
            and not (shouted or word == "i")
        ):
            return True
        if not self.untyped or not word.isalnum() or word.isdigit():
            return False
        is_open = word not in english.FUNCTION_WORDS
        return was_name or (is_open and (not is_known or (shouted and token.isalpha())))

    def types(self, name: Sequence[str]) -> list[str]:
        """The four likeliest types of a name; only the placeholder if stage two chooses."""
        if self.untyped:
            return [NAMED]
        common = [kind for kind, _ in self._types[_has_digits(name)].most_common(4)]
        listed = [self._table.name_type(name)] if self._table.places else []
        return list(dict.fromkeys(filter(None, [*listed, *common, *_DEFAULT_TYPES])))[:4]

    def place_of(self, words: Sequence[str]) -> Term | None:
        """The place that a lower-cased demonym is of, as "chileans" is of Chile."""
        name = self._table.place_of(" ".join(words)).split()
        return name_filler(self.types(name)[0], tuple(name)) if name else None

    def names(
        self, sentence: Sentence, words: Sequence[str], at: int, may_be_name: Callable[[int], bool]
    ) -> Iterator[tuple[int, Term, Origin]]:
        """The longest runs of capitalised tokens from `at`. An empty word ends a run."""
        token = sentence.tokens[at]
        if words[at] in english.FUNCTION_WORDS and not token[1:].isupper():
            return
        spans = name_runs(sentence, at, may_be_name, hyphens=self.untyped)
        spans = [span for span in spans if all(words[at : at + span[0]])]
        if not self.untyped:
            for rank, (length, name) in enumerate(spans[:-3:-1]):
                for entity_type in self.types(name)[: 2 if rank else 4]:
                    origin = Origin.PART_OF_NAME if rank else Origin.NAME
                    yield length, name_filler(entity_type, name), origin
            return
        for length, name in dict([spans[-1], *spans[:4]]).items():
            if place := self.place_of(words[at : at + length]):
                yield length, place, Origin.LISTED
            else:
                origin = Origin.NAME if length == spans[-1][0] else Origin.PART_OF_NAME
                yield length, name_filler(NAMED, name), origin
        is_adjective = token.endswith("an") and token.istitle() and not self.place_of([words[at]])
        if is_adjective or (token[-1] == "s" and token[:-1].isupper()):  # "Californian", "MPs".
            yield 1, name_filler(NAMED, (token[:-1],)), Origin.STEM
