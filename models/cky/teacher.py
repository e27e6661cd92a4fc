"""The teacher: a log-linear CKY parser after Artzi et al. (2015).

An entry's score is its log probability under lexical features of the words around it. Rules add
features of the two signs, the two head words and the span.

Axes: T tokens, M proposals, P templates, Q parts, L leaves.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from ml_collections import ConfigDict

from ccg.lexicon import Entry
from ccg.result import Sentence
from ccg.search.cky import chart as cky
from ccg.search.cky import loglinear
from ccg.search.cky.loglinear import LogLinear, atom
from ccg.search.cky.trees import BestTrees
from ccg.semantics.grammar import Action
from ccg.semantics.inventory import SKIP_TEMPLATE, Inventory
from ccg.semantics.proposals import Fields, Proposed
from ccg.semantics.task import Hypothesis
from models.layers.encoder import word_shape
from models.stage_one import StageOne

_OFFSETS = {"ppp": -3, "pp": -2, "p": -1, "n": 1, "nn": 2, "nnn": 3}
_WORD_COLUMNS = (
    *("word", "lemma", "tag", "ending", "shape", "last", "verbs_before", "verbs_after"),
    *(f"{place}_{name}" for place in _OFFSETS for name in ("word", "tag")),
)
_WORD_FEATURES = """
    ; word; lemma; tag; ending; shape p_tag; p_word; n_word; p_tag; n_tag; pp_tag; nn_tag; pp_word;
    nn_word; p_word word; word n_word; p_tag word; word n_tag; p_word tag; tag n_word; p_tag tag;
    tag n_tag; pp_tag p_tag tag; tag n_tag nn_tag; p_tag tag n_tag; pp_word p_word; n_word nn_word;
    ppp_tag tag; tag nnn_tag; word last; tag verbs_before; tag verbs_after; word verbs_before;
    word verbs_after; tag pp_word; tag nn_word"""
_PROPOSAL_COLUMNS = (*Fields._fields, *_WORD_COLUMNS)
_LEXEME_FEATURES = """
    origin; origin kind; origin tag; origin shape; word_evidence; word_evidence origin;
    lemma_evidence origin; word_evidence lemma_evidence; frequency origin; length origin;
    concept word; concept p_word; concept n_word; kind p_word; kind n_word; kind ending; kind word;
    kind tag p_tag; kind tag n_tag; concept word n_word; concept word p_word; concept nn_word"""
_PAIR_FEATURES = "concept; kind; origin slot_type; kind p_tag; kind n_tag; kind tag"
_LEAF_COLUMNS = ("concept", "kind", "template", "word", "tag")
_EDGE_COLUMNS = (*cky.EDGE_COLUMNS, *_LEAF_COLUMNS, *(f"other_{name}" for name in _LEAF_COLUMNS))
_EDGE_FEATURES = """
    rule left right; rule left right distance; rule left right width; rule left right after;
    rule left right before; rule left right opener; rule concept; rule template other_template;
    rule left right concept; rule left right other_concept; rule concept other_concept;
    rule left right kind other_kind; rule concept opener; rule template opener;
    rule left right tag other_tag; rule template other_word; rule other_template word;
    rule kind opener distance"""
WEIGHTS = "teacher.safetensors"
MODELS = ("word", "lexeme", "pair", "edge")
_SKIP_SCORE = -12.0
_CELL_BUDGET = 3000  # The beam times the sentence's length is at most this, which bounds the time.


class Rows(NamedTuple):
    """A sentence's atoms: `words` [T, A], and `proposals` [N, A] for its N proposals at `where`."""

    words: np.ndarray
    proposals: np.ndarray
    where: np.ndarray  # [N, 2] A token and a proposal's number.

    @classmethod
    def of(cls, sentence: Proposed, inventory: Inventory) -> "Rows":
        words = [token.lower() for token in sentence.tokens]
        plain = [(atom(word), inventory.word_class(word)) for word in words] + [(0, 0)] * 3
        lemmas, tags, _ = zip(*map(inventory.task.word_features, words), strict=True)
        verbs = ["VERB" in own or "AUX" in own for own in tags]
        rows = []
        for at, (token, word) in enumerate(zip(sentence.tokens, words, strict=True)):
            own = lemmas[at], word[-3:], word_shape(token)[:2]
            row = [
                plain[at][0],
                atom(own[0]),
                plain[at][1],
                *map(atom, own[1:]),
                plain[len(words) - 1][0],
            ]
            row += [min(sum(verbs[:at]), 2), min(sum(verbs[at + 1 :]), 2)]
            rows.append(row + [x for offset in _OFFSETS.values() for x in plain[at + offset]])
        table, where = np.array(rows, np.int64), np.argwhere(sentence.fields[..., 0] > 0)
        return cls(table, np.hstack([sentence.fields[tuple(where.T)], table[where[:, 0]]]), where)


@numba.njit(cache=True, fastmath=True)
def _entry_scores(
    by_part: np.ndarray,
    by_lexeme: np.ndarray,
    tokens: np.ndarray,
    slots: np.ndarray,
    forced: np.ndarray,
    parts: np.ndarray,
    slot_types: np.ndarray,
) -> np.ndarray:
    """[N, P] Log probabilities among the entries that start at the same token."""
    scores = np.full((len(tokens), len(parts)), -1e9, np.float32)
    totals = np.zeros(tokens[-1] + 1)
    for row in range(len(tokens)):
        for template in range(len(parts)):
            if slot_types[template] == slots[row] and forced[row] in (0, template):
                score = by_lexeme[row]
                for part in parts[template]:
                    score += by_part[row, part]
                scores[row, template] = score
                totals[tokens[row]] += np.exp(np.float64(score))
    for row in range(len(tokens)):
        scores[row] -= np.log(totals[tokens[row]] + 1e-300)
    return scores


class Teacher(StageOne):
    def __init__(
        self,
        inventory: Inventory,
        config: ConfigDict,
        arrays: Mapping[str, np.ndarray] | None = None,
    ):
        super().__init__(inventory, config)
        if arrays is None:
            self.models = {
                "word": LogLinear.create(_WORD_COLUMNS, _WORD_FEATURES, bits=22),
                "lexeme": LogLinear.create(_PROPOSAL_COLUMNS, _LEXEME_FEATURES, bits=19),
                "pair": LogLinear.create(_PROPOSAL_COLUMNS, _PAIR_FEATURES, bits=21),
                "edge": LogLinear.create(_EDGE_COLUMNS, _EDGE_FEATURES, bits=20),
            }
        else:
            self.models = {name: LogLinear.from_arrays(arrays, name) for name in MODELS}

    @property
    def width(self) -> int:
        """How many parts of templates have weights. Fine-tuning adds to them."""
        return len(self.inventory.vocabularies.parts) + 1

    def files(self) -> dict[str, Any]:
        parts = [model.to_arrays(name).items() for name, model in self.models.items()]
        return {WEIGHTS: dict(itertools.chain(*parts))}

    def entry_scores(self, rows: Rows) -> np.ndarray:
        """[N, P] The log probability of each proposal with each template."""
        tokens = rows.where[:, 0]
        by_part = loglinear.score(self.models["pair"], rows.proposals, self.width)
        by_part += loglinear.score(self.models["word"], rows.words, self.width)[tokens]
        by_part[:, 0] = 0  # A part that training never saw.
        by_lexeme = loglinear.score(self.models["lexeme"], rows.proposals, 1)[:, 0]
        slots, forced = (
            rows.proposals[:, Fields._fields.index(n)] for n in ("slot_type", "forced")
        )
        parts, slot_types = self.inventory.parts, self.inventory.slot_types
        return _entry_scores(by_part, by_lexeme, tokens, slots, forced, parts, slot_types)

    def best_entries(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        """[L, 2] The row and the template of each token's likeliest entries."""
        settings = self.config.teacher
        found = np.argwhere(scores > -settings.entry_margin)
        tokens = rows.where[found[:, 0], 0]
        order = np.lexsort((-scores[tuple(found.T)], tokens))
        rank = np.arange(len(order)) - np.searchsorted(tokens[order], tokens[order])
        return found[order[rank < settings.entries]]

    def leaves(self, rows: Rows, entries: np.ndarray, scores: np.ndarray) -> cky.Leaves:
        """The chart's input for some entries [L, 2] with their scores [L]."""
        templates, starts = entries[:, 1], rows.where[entries[:, 0], 0]
        column = dict(zip(_PROPOSAL_COLUMNS, rows.proposals[entries[:, 0]].T, strict=True))
        column["template"] = self.inventory.parts[templates, 0]
        items = np.zeros((len(entries), 5), np.int64)
        items[:, cky.START] = starts
        items[:, cky.END] = starts + np.where(templates == SKIP_TEMPLATE, 1, column["length"])
        items[:, cky.SIGN] = self.inventory.tables.lexical[templates, column["attribute"]]
        atoms = np.stack([column[name] for name in _LEAF_COLUMNS], axis=1)
        words = np.append(rows.words[:, 0], 0)
        return cky.Leaves(items, scores.astype(np.float64), atoms, words, self.inventory.syntax)

    def chart(
        self, leaves: cky.Leaves, constraint: cky.Constraint | None = None, beam: int | None = None
    ) -> cky.Chart:
        """Parses. A constrained chart is pruned much less, so that it keeps a correct tree."""
        tables, settings = self.inventory.tables, self.config.teacher
        beam = beam or (settings.gold_beam if constraint else settings.beam)
        beam = beam if constraint else min(beam, _CELL_BUDGET // len(leaves.words))
        margin = np.inf if constraint else float(settings.cell_margin)
        constraint = constraint or cky.Constraint.free(len(leaves.words) - 1, tables)
        chart = cky.parse(tables, leaves, self.models["edge"], constraint, beam, margin)
        if self.operations is not None:
            self.operations.append(chart.operations)
        return chart

    def leaf_entry(self, sentence: Proposed, rows: Rows, leaf: np.ndarray) -> Entry:
        """The entry of a row and a template."""
        at, proposal = rows.where[leaf[0]]
        return self.entry(sentence, at, proposal, leaf[1])

    def hypothesis(
        self,
        sentence: Proposed,
        rows: Rows,
        entries: np.ndarray,
        chart: cky.Chart,
        score: float,
        edges: list[int],
    ) -> Hypothesis:
        """The actions of some edges of a chart."""
        actions: list[Action] = []
        for _, rule, leaf, _ in chart.edges[edges].tolist():
            if rule == cky.LEAF:
                rule = self.leaf_entry(sentence, rows, entries[leaf])
            actions.append(rule)
        signs = chart.items[chart.edges[edges, cky.PARENT], cky.SIGN].tolist()
        return Hypothesis(score, actions, [self.inventory.signs[number] for number in signs])

    def search(
        self, sentences: Sequence[Sentence], beam: int | None, count: int, margin: float
    ) -> list[list[Hypothesis]]:
        return [self._search(sentence, beam, count, margin) for sentence in sentences]

    def _search(
        self, text: Sentence, beam: int | None, count: int, margin: float
    ) -> list[Hypothesis]:
        sentence = self.propose(text)
        rows = Rows.of(sentence, self.inventory)
        scores = self.entry_scores(rows)
        entries = self.best_entries(rows, scores)
        chart = self.chart(self.leaves(rows, entries, scores[tuple(entries.T)]), beam=beam)
        if not len(chart.roots) and self.config.search.second_pass:  # It may skip words.
            _, firsts = np.unique(rows.where[:, 0], return_index=True)
            scores[firsts, SKIP_TEMPLATE] = _SKIP_SCORE
            entries = np.vstack([entries, np.column_stack([firsts, 0 * firsts + SKIP_TEMPLATE])])
            chart = self.chart(self.leaves(rows, entries, scores[tuple(entries.T)]), beam=beam)
        found = BestTrees(chart)
        trees = list(itertools.islice(found.best(chart.roots, margin), count))
        trees = trees or [found.fragments(len(text.tokens), self.config.search.fragment_cost)]
        return [self.hypothesis(sentence, rows, entries, chart, *tree) for tree in trees]
