"""Two classes, and sums of many small effects."""

import numpy as np
import pytest

from gpstudio.analysis.baseline import linear_baseline
from gpstudio.analysis.classes import class_scores, judge_classes
from gpstudio.expression.functions import DEFAULT_FUNCTIONS
from gpstudio.expression.tree import functions_used, variables
from gpstudio.fitting.stepwise import Stepwise
from gpstudio.kernels.evaluation import evaluate
from gpstudio.noise.model import NoiseModel
from tests.search.searching import asked, search

ROWS = 1000
RANDOM = np.random.default_rng(0)
INPUTS = {f"x{number}": RANDOM.uniform(0.2, 4, ROWS) for number in range(20)}
NOISE, LOTS = RANDOM.normal(size=ROWS), RANDOM.logistic(size=ROWS)
MANY_EFFECTS = sum((-1) ** number * INPUTS[f"x{number}"] for number in range(16))
QUICK = {"gp": {"population": 128}}


def test_stepwise_regression_finds_transforms_and_products_within_the_building_blocks():
    law = 3 * np.log(INPUTS["x0"]) + INPUTS["x1"] * INPUTS["x2"] - 2 / INPUTS["x3"]
    noise = NoiseModel(law + 0.3 * NOISE)
    tree = Stepwise(INPUTS, noise, DEFAULT_FUNCTIONS).path(60)[2].tree
    np.testing.assert_allclose(evaluate(tree, INPUTS, ROWS), law, atol=0.15)
    assert functions_used(Stepwise(INPUTS, noise, ("add", "mul")).path(60)[-1].tree) == {"add", "mul"}


def test_many_small_effects_are_all_kept_unless_the_size_is_limited():
    dataset = asked("y = f(...)", **INPUTS, y=MANY_EFFECTS + 3 * NOISE)
    assert set(variables(search(dataset, 1, **QUICK).recommended.tree)) >= set(list(INPUTS)[:16])
    assert search(dataset, 1, gp={"population": 128, "max_size": 20}).front[-1].complexity <= 20


def test_a_few_strong_effects_bring_no_others_along():
    # By chance, NOISE itself follows x14 by three standard errors.
    dataset = asked("y = f(...)", **INPUTS, y=3 * INPUTS["x0"] - 2 * INPUTS["x1"] + NOISE[::-1])
    assert set(variables(search(dataset, 1, **QUICK).recommended.tree)) == {"x0", "x1"}


def test_two_classes_match_logistic_regression_and_every_model_has_an_intercept():
    is_one = 0.5 * MANY_EFFECTS + 1 > LOTS
    dataset = asked("y = logistic(f(...))", **INPUTS, y=is_one * 1.0)
    snapshot, baseline = search(dataset, 9, **QUICK), class_scores(linear_baseline(dataset), is_one, np.ones(ROWS))
    assert judge_classes(snapshot.recommended, dataset)[0].auc > baseline.auc - 0.005
    for model in snapshot.front:
        assert evaluate(model.tree, dataset.columns, ROWS).mean() == pytest.approx(is_one.mean(), abs=1e-3)


@pytest.mark.parametrize(("line", "target"), [("y = f(...)", NOISE), ("y = logistic(f(...))", (LOTS > 1) * 1.0)])
def test_wide_noise_is_no_relation(line, target):
    assert not variables(search(asked(line, **INPUTS, y=target), 2, **QUICK).recommended.tree)
