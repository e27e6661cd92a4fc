"""Keeps the entry of a number or a value from saying more than its words do.

A model picks a template for its category, and may pick one that makes 12,000 a percentage. Such a
template is exchanged for the commonest one of the same category that adds nothing, so the
derivation keeps its shape.
"""

import collections
import functools
from collections.abc import Sequence

from ccg.amr.grammar import describe
from ccg.amr.logical_form import builder, predicate
from ccg.amr.values.graphs import NUMBER, node
from ccg.amr.values.stand_ins import VALUE
from ccg.categories import Category
from ccg.english.numerals import is_number_word, read_number
from ccg.lexicon import SLOT, Entry, Lexicon, Template
from ccg.semantics.grammar import Action
from ccg.terms import Constant, Term, Type, type_of


def _is_plain(template: Template) -> bool:
    return all(SLOT in part for part in describe(template).rest)


class PlainTemplates:
    """Exchanges templates for plain ones of a trained lexicon."""

    def __init__(self, lexicon: Lexicon):
        self._lexicon = lexicon
        self._plain = functools.cache(self._find_plain)

    @functools.cached_property
    def _by_category(self) -> dict[Category, list[Template]]:
        """The templates that say nothing but their filler, the commonest first."""
        uses, templates = collections.Counter[int](), {}  # By `id`: a term is slow to hash.
        for (_, template), count in self._lexicon.counts.items():
            uses[id(template)] += count
            templates[id(template)] = template
        found = collections.defaultdict(list)
        for template in (templates[key] for key, _ in uses.most_common()):
            if _is_plain(template):
                found[template.category].append(template)
        return found

    def _find_plain(self, template: Template, slot_type: Type) -> Template | None:
        if template.slot_type == slot_type and _is_plain(template):
            return template
        own = describe(template)
        options = [
            other
            for other in self._by_category.get(template.category, ())
            if other.slot_type == slot_type and describe(other).passes == own.passes
        ]
        return max(options, key=lambda t: describe(t).arguments == own.arguments, default=None)

    def _with(self, entry: Entry, filler: Term) -> Entry | None:
        template = self._plain(entry.template, type_of(filler))
        return template and Entry(entry.lexeme._replace(filler=filler), template)

    def _number(self, entry: Entry, filler: Constant) -> Entry | None:
        """A number may count people or be an age, but is no price unless its words say so."""
        written, word = " ".join(describe(entry.template).rest), entry.lexeme.tokens[0]
        if is_number_word(word) and (number := read_number([word], 0)) and number.is_ordinal:
            ordinal = node("ordinal-entity", value=filler.name)
            return None if "-entity" in written else self._with(entry, predicate(ordinal))
        if "percentage" in written or "-quantity" in written.replace("temporal-quantity", ""):
            bare = predicate(node(NUMBER, quant=builder(filler)(-1, -1)))
            return self._with(entry, filler) or self._with(entry, bare)
        return None

    def __call__(self, actions: Sequence[Action], added: Lexicon) -> list[Action]:
        """A derivation's actions with plain templates. A user's `added` ones stay as they are."""
        found = list(actions)
        for step, entry in enumerate(actions):
            if type(entry) is Entry and type(filler := entry.lexeme.filler) is Constant:
                if filler.type == "i" and not any(e.lexeme.filler == filler for e in added):
                    found[step] = self._number(entry, filler) or entry
                elif entry.lexeme.tokens == (VALUE,):
                    found[step] = self._with(entry, filler) or entry
        return found
