"""Judging formulas on millions of rows, where one pass over the table takes longer than a generation.

Candidates compete on a fixed share of the rows. Only those that are listed are then measured on all of them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from gpstudio.analysis.model import Model
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.objective import MOST_FITTED_ROWS
from gpstudio.fitting.problem import fixed_choice
from gpstudio.model_selection.candidates import Candidate
from gpstudio.model_selection.scoring import Scorer
from gpstudio.model_selection.verdict import Verdict
from gpstudio.task.dataset import Dataset

_VERDICT_SECONDS_A_ROW = 1.2e-7  # for a dozen models


def is_long(dataset: Dataset) -> bool:
    task = dataset.task
    return dataset.row_count > 4 * MOST_FITTED_ROWS and task.fits_target and not (task.is_curve_fit or dataset.groups)


def seconds_for_a_verdict(dataset: Dataset) -> float:
    """What a time limit has to leave for measuring the last models."""
    return _VERDICT_SECONDS_A_ROW * dataset.row_count * is_long(dataset)


class LateMeasuring:
    def __init__(self, formulation: Formulation) -> None:
        dataset = formulation.dataset
        rows = fixed_choice(dataset.row_count, MOST_FITTED_ROWS)
        weights, errors = (None if part is None else part[rows] for part in (dataset.weights, dataset.errors))
        columns = {name: column[rows] for name, column in dataset.columns.items()}
        share = replace(dataset, columns=columns, held_out=dataset.held_out[rows], weights=weights, errors=errors)
        self.rough_scorer = Scorer(Formulation(share))
        self._on_all_rows = lru_cache(512)(Scorer(formulation).score)

    def verdict(self, candidates: Sequence[Candidate], judge: Callable[[list[Candidate]], Verdict]) -> Verdict:
        """If a listed model turns out to be undefined on some row, they are judged again."""
        known = list(candidates)
        while True:
            rough = judge(known)
            measured = {model: self._measured(model) for model in (*rough.front, *rough.alternatives)}
            spoilt = {old.tree: new for old, new in measured.items() if new.flaw != old.flaw}
            revised = [one._replace(model=spoilt.get(one.model.tree, one.model)) for one in known]
            if [one.model for one in revised] == [one.model for one in known]:
                break
            known = revised
        recommended = rough.recommended and measured[rough.recommended]
        front = _with_falling_errors([measured[model] for model in rough.front], recommended)
        alternatives = tuple(measured[model] for model in rough.alternatives)
        return replace(rough, front=front, recommended=recommended, alternatives=alternatives)

    def _measured(self, model: Model) -> Model:
        whole = self._on_all_rows(model.tree)
        is_defined = all(math.isfinite(part.rmse) for part in (whole.training, whole.held_out) if part)
        flaw = model.flaw if is_defined else whole.flaw
        return replace(model, training=whole.training, held_out=whole.held_out, flaw=flaw)


def _with_falling_errors(front: list[Model], recommended: Model | None) -> tuple[Model, ...]:
    """A gain that showed on a share of the rows may be none on all of them."""
    kept: list[Model] = []
    for model in front:
        if model is recommended:
            kept = [*(one for one in kept if one.training.error > model.training.error), model]
        elif not kept or model.training.error < kept[-1].training.error:
            kept.append(model)
    return tuple(kept)
