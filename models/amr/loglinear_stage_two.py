"""The paper's stage two: a log-linear model of roles, and one of references."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ccg.amr.logical_form import REL_OF, placeholder
from ccg.amr.words.table import WordTable
from ccg.search.cky import loglinear
from ccg.search.cky.loglinear import LogLinear, atom
from models.amr.placeholders import Placeholders
from models.amr.places import LINK_COLUMNS, ROLE_COLUMNS, as_rows
from models.amr.stage_two import MASKED, AmrStageTwo, Scores, log_softmax

_ROLE_FEATURES = """
    role; role maker side; role marker; role marker side; role concept; role child_concept;
    role concept child_concept; role concept marker; role child_concept marker;
    role kind marker; role child_kind marker; role kind child_kind maker side;
    role child_word; role word; role child_ending side; role child_classes side classes;
    role before; role before child_kind; role after child_kind; role before concept;
    role concept has; role kind has marker; role child_has child_kind; role child_concept child_has;
    role concept maker side; role child_concept kind; role concept child_kind;
    role marker child_has; role child_concept side maker; role parent_role kind side;
    preposition; slot_of_concept; slot_of_frame; preposition child_kind"""
_LINK_FEATURES = """
    query; query path; query path role; query distance; query rank; query same; query role;
    query other_concept; query other_kind; query other_kind role; query concept other_concept;
    query path role own_role; query path role above; query same distance; query same concept;
    query word rank; query word path; query word other_kind; query other_ending;
    query own_role rank; query path other_kind; query concept path; query rank role;
    query other_classes; query own_above path role; query own_role other_concept;
    query above role path; query above role; query word other_concept;
    agreement; command; rivals; agreement rank"""


class LogLinearStageTwo(AmrStageTwo):
    def __init__(
        self,
        roles: Sequence[str],
        table: WordTable,
        arrays: Mapping[str, np.ndarray] | None = None,
    ):
        super().__init__(roles, (), table, joint=False)
        if arrays is None:
            self.role_model = LogLinear.create(ROLE_COLUMNS, _ROLE_FEATURES, bits=21)
            self.link_model = LogLinear.create(LINK_COLUMNS, _LINK_FEATURES, bits=19)
        else:
            self.role_model = LogLinear.from_arrays(arrays, "roles")
            self.link_model = LogLinear.from_arrays(arrays, "links")
        self._is_inverse = np.array([placeholder(role) == REL_OF for role in self.labels])

    def files(self) -> dict[str, Any]:
        """What to save, as `save_model` takes it."""
        arrays = self.role_model.to_arrays("roles") | self.link_model.to_arrays("links")
        return {"roles.json": self.labels, "stage_two.safetensors": arrays} | super().files()

    def role_log_probabilities(
        self, rows: np.ndarray, model: LogLinear | None = None
    ) -> np.ndarray:
        """[R, roles] for the rows [R, A] of some edges."""
        scores = loglinear.score(model or self.role_model, rows, len(self.labels))
        scores[(rows[:, :1] == atom(REL_OF)) != self._is_inverse] = MASKED
        return log_softmax(scores)

    def scores(self, asked: Sequence[Placeholders], states: Sequence[Any]) -> Scores:
        scores = self.role_log_probabilities(as_rows([r for q in asked for r in q.edge_rows]))
        links = loglinear.score(
            self.link_model, as_rows([r for q in asked for r in q.link_rows]), 1
        )
        return Scores(scores, links[:, 0])
