from dataclasses import replace

import numpy as np
import pytest

from gpstudio.analysis.baseline import baseline_of, baseline_warning
from gpstudio.expression.parser import parse_formula
from gpstudio.model_selection.scoring import refit, score
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import Task
from tests.tables import dataset_of, turning_columns

TIME, TURNING = turning_columns().values()


def warning(formula, dataset):
    return baseline_warning(score(parse_formula(formula), dataset), dataset)


@pytest.mark.parametrize(
    ("loss", "constant"), [("auto", 22.2), ("absolute", 3), ("logarithmic", 3000**0.2), ("worst-case", 50.5)]
)
def test_the_constant_is_the_best_on_the_training_rows_by_the_chosen_loss(loss, constant):
    dataset = dataset_of([1, 2, 3, 5, 100, 7000], held_out=np.arange(6) == 5, x=range(6))
    dataset = replace(dataset, task=Task(Recipe(target="y", inputs=("x",), loss=loss)))
    assert baseline_of(dataset).constant == pytest.approx(constant, rel=1e-6)


def test_a_trend_that_turns_is_warned_of():
    assert "worse on the held-out rows than a constant" in warning("t", dataset_of(TURNING, held_out=0.2, t=TIME))


def test_a_constant_and_a_model_without_held_out_rows_are_not():
    assert warning("1000", dataset_of(TURNING, held_out=0.2, t=TIME)) is None
    assert warning("t", dataset_of(TURNING, t=TIME)) is None


def test_a_negative_held_out_r2_is_no_cause_while_the_training_rows_constant_does_worse():
    dataset = dataset_of(np.minimum(TIME, 50), held_out=0.2, t=TIME)
    assert score(parse_formula("t"), dataset).held_out.r2 < 0
    assert warning("t", dataset) is None


def test_one_more_wild_row_among_the_held_out_is_no_cause():
    y = 2 * TIME + np.random.default_rng(0).normal(0, 0.5, 60)
    y[[5, 20, 55]] += [-3000, 3000, -3000]
    dataset = dataset_of(y, held_out=0.2, t=TIME)
    model = refit(parse_formula("2.0*t"), dataset)
    assert model.held_out.error > baseline_of(dataset).held_out.error
    assert baseline_warning(model, dataset) is None
