"""Gives the words of speech transcripts and headlines their usual capitals.

The models learnt from ordinary text, where a capital is the main sign of a name. So a sentence in
lower case, in Title Case or in CAPITALS is shown to them as it would usually be written. The
lexicon tells which words are usually names.

>>> from ccg.amr.fillers import concept
>>> counts = {Lexeme(("cook",), concept("cook-01")): 5}
>>> casing = Casing(counts, WordTable(places={"new zealand": "country"}))
>>> casing.usual("i met okonkwo in new zealand".split())
['I', 'met', 'Okonkwo', 'in', 'New', 'Zealand']
>>> casing.usual("NASA Cooks Dinner For Okonkwo".split())
['NASA', 'cooks', 'dinner', 'for', 'Okonkwo']
"""

import collections
import dataclasses
import functools
import re
from collections.abc import Container, Mapping, Sequence

from ccg.amr.names import name_parts
from ccg.amr.values.stand_ins import Abridged, phrases_of
from ccg.amr.words.table import WordTable
from ccg.english import morphology as english
from ccg.english.affixes import negated_base, stems
from ccg.english.numerals import is_number_word
from ccg.lexicon import Lexeme
from ccg.result import Sentence

_ALWAYS_CAPITAL = english.word_set(
    """i monday tuesday wednesday thursday friday saturday sunday january february april june july
    august september october november december mr mr. mrs mrs. ms. dr dr."""
)
_NEVER_CAPITAL = english.COPULAS | english.word_set("the an of to for and not has have had did")
_SYMBOL = re.compile(r"[a-z]+\d[a-z\d]*")  # As of a gene or a product: "erk1", "a380".
_TERM_LETTERS = 9  # An unknown word of this length is more often a technical term than a name.
_LONGEST_PHRASE = 4  # In tokens, of the names that are looked up whole.


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Recased(Abridged):
    """A sentence whose tokens have other capitals than its text.

    Attributes:
      written: Its tokens with the capitals of the text, which its names must keep.
    """

    written: tuple[str, ...]


class Casing:
    """Restores capitals.

    Args:
      counts: How often training used each lexeme.
      table: The word lists, for the names of places.
    """

    def __init__(self, counts: Mapping[Lexeme, int], table: WordTable):
        self._table = table
        self._as_name, self._as_word = collections.Counter[str](), collections.Counter[str]()
        self._spellings: dict[str, str] = {}  # Of names such as "NATO" and "iPhone".
        self._phrases = {tuple(name.split()) for name in (*table.places, *table.demonyms)}
        for (words, filler, _), count in counts.items():
            parts = name_parts(filler)
            if not words[1:]:
                (self._as_name if parts else self._as_word)[words[0]] += count
            elif parts and count > 1:
                self._phrases.add(words)
            for part in parts:
                if part[1:] != part[1:].lower() and not english.analyze(part.lower()).classes:
                    self._spellings.setdefault(part.lower(), part)
        self._is_name = functools.lru_cache(maxsize=1 << 16)(self._is_usually_name)

    def _is_usually_name(self, word: str) -> bool:
        if word in _ALWAYS_CAPITAL:
            return True
        if not (word.isalpha() and english.is_content_word(word)) or word in english.FUNCTION_WORDS:
            return False
        as_name, as_word = self._as_name[word], self._as_word[word]
        classes = english.analyze(word).classes
        if self._table.place_of(word) or word in self._table.places:
            return "VERB" not in classes and (as_word <= as_name or not classes)
        if as_name or as_word or classes:
            return as_name > as_word + bool(classes)
        is_derived = negated_base(word) or any(english.analyze(s).classes for s in stems(word))
        return len(word) > 2 and not (is_derived or is_number_word(word) or word.endswith("ing"))

    def _is_term(self, token: str) -> bool:
        """Whether a token is long, new and in lower case, as "ubiquitination" is."""
        if len(token) < _TERM_LETTERS or not token.islower() or token in _ALWAYS_CAPITAL:
            return False
        table = self._table
        return not (self._as_name[token] or token in table.places or table.place_of(token))

    def _is_headline(self, tokens: Sequence[str]) -> bool:
        """Whether every content word has a capital, though it is a sentence and not one name."""
        content = [t for t in tokens if t.isalpha() and english.is_content_word(t)]
        if not content or any(token.islower() for token in content):
            return False
        if any(token.istitle() and token.lower() in _NEVER_CAPITAL for token in tokens[1:]):
            return True
        common = [w for w in map(str.lower, content[1:]) if not self._is_name(w)]
        has_verb = any("VERB" in english.analyze(word).classes for word in common)
        return has_verb and len(common) >= max(2, len(content) / 2)

    def usual(self, tokens: Sequence[str], keep: Container[int] = ()) -> list[str]:
        """The tokens with their usual capitals, if they lack them; except those to `keep`."""
        own = [token for at, token in enumerate(tokens) if token != "I" and at not in keep]
        text = "".join(own)
        is_shouted = text.isupper() and sum(len(t) > 1 and t.isalpha() for t in tokens) > 1
        if not (text.islower() or is_shouted or self._is_headline(own)):
            return list(tokens)
        words = [token.lower() for token in tokens]
        is_name = [self._is_name(t.lower()) and not self._is_term(t) for t in tokens]
        for start in range(len(words)):
            for end in range(start + 2, min(start + _LONGEST_PHRASE, len(words)) + 1):
                if tuple(words[start:end]) in self._phrases:
                    is_name[start:end] = (w not in english.NAME_LINKS for w in words[start:end])
        found = []
        for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
            is_plain = token.islower() or token.istitle() or (is_shouted and len(word) > 1)
            if at not in keep and token.islower() and _SYMBOL.fullmatch(token):
                found.append(self._spellings.get(word, word.upper()))
            elif at in keep or (word != "a" and not is_plain) or any(map(str.isdigit, word)):
                found.append(token)
            elif is_name[at]:
                found.append(self._spellings.get(word, word.capitalize()))
            else:
                found.append(word if at else word.capitalize())
        return found

    def __call__(self, sentence: Sentence, keep: Container[str] = ()) -> Sentence:
        """The sentence with its usual capitals. Stand-ins, marked names and `keep` stay."""
        phrases, written = phrases_of(sentence), sentence.tokens
        kept = {at for at, token in enumerate(written) if token.lower() in keep} if keep else set()
        for first, last, *_ in sentence.names:
            kept.update(at for at, (a, b) in enumerate(sentence.offsets) if a < last and first < b)
        if (tokens := tuple(self.usual(written, kept.union(phrases)))) == written:
            return sentence
        return Recased(
            sentence.text,
            tokens,
            sentence.offsets,
            names=sentence.names,
            whole=getattr(sentence, "whole", sentence),
            phrases=dict(phrases),
            starts=getattr(sentence, "starts", list(range(len(tokens) + 1))),
            written=written,
        )
