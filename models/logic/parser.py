"""The parser from sentences to typed lambda terms.

It is the task-free `SemanticParser` with three additions.

- A form's score also counts how usual its combinations of types are: see `Conventions`.
- A narrow beam settles most sentences. Where its best form is not `search.sure`, the network
  searches again with a wide beam, and the CKY teacher votes too. The two make different mistakes.
- If no tree is whole and well typed, the answer is the largest phrase that is.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ccg.lexicon import Entry, Lexicon, Template
from ccg.logic.forms import NOUN_PHRASE, is_name
from ccg.logic.grammar import split_entry
from ccg.logic.proposals import GUESSED, SKIPPED
from ccg.logic.task import LambdaTask
from ccg.logic.tokens import tokenize
from ccg.result import Parse, Sentence
from ccg.semantics.combination import ABSORB_LEFT, ABSORB_RIGHT
from ccg.semantics.grammar import SKIP
from ccg.semantics.inventory import Inventory
from ccg.semantics.task import Hypothesis
from models.cky.teacher import WEIGHTS, Teacher
from models.runtime.storage import ModelFolder
from models.semantic_parser import Form, SemanticParser
from models.shift_reduce.parser import MAX_BEAM
from models.stage_one import StageOne

_VOTER = "voter.safetensors"  # The teacher's weights, in the folder of a network.
_ABSORBING = ABSORB_LEFT, ABSORB_RIGHT
_UNSURE_TREES, _UNSURE_MARGIN = 16, 8.0  # In place of `search.trees` and `search.margin`.
Trees = Sequence[Sequence[Hypothesis]]  # Those of one sentence, from each first stage.


class Voter(NamedTuple):
    """The teacher of a network. It takes the place of a stage two, and is saved like one."""

    teacher: Teacher

    def files(self) -> dict[str, Any]:
        return {_VOTER: self.teacher.files()[WEIGHTS]}


def _by_rank(form: Form) -> tuple[bool, float]:
    return bool(form.reason), -form.score


def _merged(trees: Sequence[Hypothesis]) -> Sequence[Hypothesis]:
    """Of the trees that differ only in their silent words, the best, with their summed probability.

    Reading a tree's form takes much longer than this.
    """
    if len(trees) < 2:
        return trees
    distinct: dict[tuple, Hypothesis] = {}
    for tree in trees:
        said = [
            (a.lexeme.filler, id(a.template)) if type(a) is Entry else a
            for a in tree.actions
            if (a.template.form is not None if type(a) is Entry else a not in _ABSORBING)
        ]
        if (first := distinct.setdefault(key := tuple(said), tree)) is not tree:
            distinct[key] = first._replace(score=float(np.logaddexp(first.score, tree.score)))
    return list(distinct.values())


def _is_sure(forms: Sequence[Form], least: float) -> bool:
    return bool(forms) and not forms[0].reason and math.exp(min(forms[0].score, 0)) >= least


def _doubts(stage: StageOne, tree: Hypothesis) -> list[tuple[str, str]]:
    """`SKIPPED` or `GUESSED`, with the word, for each leaf that nothing in training supports."""
    doubt_fn = stage.inventory.proposer.doubt  # type: ignore[attr-defined]
    leaves = (action for action in tree.actions if type(action) is Entry)
    found = ((SKIPPED if own is SKIP else doubt_fn(lexeme), lexeme) for lexeme, own in leaves)
    return [(kind, lexeme.tokens[0]) for kind, lexeme in found if kind]


class LambdaParser(SemanticParser):
    """Sentences to lambda terms, each of them well typed."""

    task: LambdaTask
    tokenize_fn = staticmethod(tokenize)

    @classmethod
    def restore_stage(cls, saved: ModelFolder, inventory: Inventory, **parts: Any) -> StageOne:
        stage = super().restore_stage(saved, inventory, **parts)
        if _VOTER not in saved:
            return stage
        return stage.changed(
            stage_two=Voter(Teacher(inventory, saved.config, saved.arrays(_VOTER)))
        )

    @property
    def lexicon(self) -> Lexicon:
        """The entries that training found, the names that it was given, and those added since."""
        lexicon = super().lexicon
        for words, name, _ in self.task.listing.lexemes:
            if is_name(name):
                lexicon.counts.setdefault(split_entry(words, Template(NOUN_PHRASE, name), name), 0)
        return lexicon

    def _scored(self, found: Trees, settings: dict) -> list[Form]:
        """One sentence's well-typed forms, the best first."""
        forms, weight = self._forms([*map(_merged, found)], settings), settings["stage_two_weight"]
        for form in forms:
            form.score += weight * self.task.conventions.score(form.meaning, self.task.types)
            for kind, word in _doubts(form.stage, form.hypothesis):
                is_new = not form.stage.inventory.proposer.knows((word,))  # type: ignore[attr-defined]
                form.score -= settings["doubt_cost"] * (kind == GUESSED or not is_new)
        return sorted(forms, key=_by_rank)

    def _search(
        self, sentences: Sequence[Sentence], beam: int | None, count: int, margin: float
    ) -> list[Trees]:
        """Each sentence's trees."""
        found = [stage.search(sentences, beam, count, margin) for stage in self.first_stages]
        return list(zip(*found, strict=True))

    def _with_votes(self, sentence: Sentence, forms: list[Form], settings: dict) -> list[Form]:
        """Mixes the teachers' probabilities of the forms into the networks'."""
        weight, mixed = settings["teacher_weight"], {form.meaning: form for form in forms}
        stages: list[Any] = [s for s in self.first_stages if s.stage_two and weight > 0]
        voters = [
            type(self)(s.stage_two.teacher.changed(inventory=s.inventory, config=s.config))
            for s in stages
        ]
        for parser in voters:
            (trees,) = parser._search([sentence], None, _UNSURE_TREES, _UNSURE_MARGIN)
            votes = parser._scored(trees, settings)
            total = float(np.logaddexp.reduce([vote.score for vote in votes]))
            for vote in votes:
                vote.score += math.log(weight / len(voters)) - total
                if (own := mixed.setdefault(vote.meaning, vote)) is not vote:
                    mixed[vote.meaning] = better = min(own, vote, key=_by_rank)
                    better.score = float(np.logaddexp(own.score, vote.score))
        for form in mixed.values() if voters else ():
            form.score -= math.log1p(weight)
        return sorted(mixed.values(), key=_by_rank)

    def _salvaged(self, sentence: Sentence, found: Trees, settings: dict) -> list[Form]:
        """The largest well-typed phrase of each first stage's best tree."""
        kept = []
        for stage, trees in zip(self.first_stages, found, strict=True):
            made = [
                self.task.salvage(stage.inventory.grammar, t, sentence.tokens) for t in trees[:1]
            ]
            kept.append([tree for tree in made if tree is not None])
        return self._scored(kept, settings)

    def rank(
        self, sentences: Sequence[Sentence], beam: int | None = None, nbest: int = 1
    ) -> list[list[Form] | None]:
        """Each sentence's best forms. A `beam` of 1 is the greedy network alone."""
        settings = self.config.search.to_dict()
        found = self._search(sentences, beam, settings["trees"], settings["margin"])
        ranked = [self._scored(trees, settings) for trees in found]
        sure = [_is_sure(forms, settings["sure"]) for forms in ranked]
        again = [at for at in range(len(sentences)) if beam != 1 and (nbest > 1 or not sure[at])]
        if again:
            wide = max(beam or 0, settings["unsure_beam"], nbest)
            sizes = _UNSURE_TREES * nbest, _UNSURE_MARGIN if nbest == 1 else math.inf
            results = self._search([sentences[at] for at in again], min(wide, MAX_BEAM), *sizes)
            for at, trees in zip(again, results, strict=True):
                found[at], ranked[at] = trees, self._scored(trees, settings)
                if not sure[at]:
                    ranked[at] = self._with_votes(sentences[at], ranked[at], settings)
        return [
            (forms or self._salvaged(sentence, trees, settings))[:nbest]
            for sentence, trees, forms in zip(sentences, found, ranked, strict=True)
        ]

    def _result(self, sentence: Sentence, form: Form) -> Parse:
        """A parse is partial too if it silences a word that never was silent, or guesses at one."""
        parse, reasons = super()._result(sentence, form), []
        doubts = _doubts(form.stage, form.hypothesis)
        for kind in SKIPPED, GUESSED:
            if words := [word for own, word in doubts if own == kind]:
                count = f"{len(words)} word{'s' * (len(words) > 1)}"
                reasons.append(f"{kind} {count}: {' '.join(words)}")
        if not reasons:
            return parse
        return dataclasses.replace(parse, status="partial", reason="; ".join(reasons))
