"""When a search with no limit ends. The first look comes early here, so that the searches are short."""

import numpy as np
import pandas as pd
import pytest

from gpstudio import SymbolicClassifier, SymbolicRegressor
from gpstudio.expression.parser import parse_formula
from gpstudio.fitting.formulations import formulate
from gpstudio.model_selection.scoring import Scorer
from gpstudio.noise.structure import structure_in
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import GPSettings, Limits, SearchSettings
from gpstudio.search.settling import Settling
from gpstudio.search.stretch import Stretch
from tests.search.searching import limits
from tests.tables import dataset_of

pytestmark = pytest.mark.usefixtures("early_looks")

RNG = np.random.default_rng(0)
A, B, C, D = RNG.uniform(1, 5, (4, 200))
NOISE = RNG.normal(size=200)
MEASURED = np.round(3 * A + 0.3 * NOISE, 2)
SMALL = SearchSettings(gp=GPSettings(population=256))


def looks_until_settled(target, formulas, **inputs):
    formulation = formulate(dataset_of(target, **inputs or {"a": A}))
    settling, scorer = Settling(formulation, 256, 0), Scorer(formulation)
    answers = [settling.has_settled(scorer.score(parse_formula(formula))) for formula in formulas]
    return answers.index(True) + 1 if any(answers) else None


def test_it_settles_in_one_generation_on_any_workers_and_continue_goes_further():
    dataset = dataset_of(MEASURED, a=A)
    run = Run(dataset, SMALL)
    settled = run.finish(Limits(jobs=1))
    *_, live = Run(dataset, SMALL).advance(Limits(jobs=3))
    replayed = Run(dataset, SMALL).finish(limits(settled.generation))
    assert (settled.ending, settled.generation) == (live.ending, live.generation) == (Ending.SETTLED, 8)
    assert settled.front == live.front == replayed.front
    further = run.finish(Limits())
    assert (further.ending, further.generation) == (Ending.SETTLED, 32)


def test_a_given_limit_keeps_its_meaning():
    def reached(**given):
        return SymbolicRegressor(gp={"population": 256}, n_jobs=1, **given).fit(A[:, None], MEASURED).generation_

    assert (reached(), reached(generations=12)) == (8, 12)
    for name in ("max_time", "generations", "stall_limit"):
        assert not (Limits(**{name: 30}).until_settled or Limits().changed(**{name: 30}).until_settled)
    assert Limits().changed(jobs=2).until_settled
    assert Limits.model_validate_json(Limits().model_dump_json()).until_settled


def test_a_recommendation_that_moves_has_to_last_anew():
    assert looks_until_settled(MEASURED, ["3*a"] * 9) == 2
    assert looks_until_settled(MEASURED, ["9", "2.9*a", *["3*a"] * 9]) == 4


def test_a_pattern_left_in_precise_data_means_go_on():
    assert looks_until_settled(np.round(3 * A + 0.1 * np.sin(9 * A), 3), ["3*a"] * 9) is None
    assert looks_until_settled(3 * A + 2 * np.sin(9 * A), ["3*a"] * 9) is None


def test_each_doubt_asks_for_a_longer_search():
    assert looks_until_settled(np.round(MEASURED + np.sin(9 * A), 2), ["3*a"] * 9) == 3
    assert looks_until_settled(3 * A + 0.3 * NOISE, ["3*a"] * 9) == 3
    assert looks_until_settled(MEASURED, ["3*a"] * 9, a=A, b=B, c=C, d=D) == 3


def test_noise_has_the_scores_of_a_standard_normal_whatever_its_tails():
    scores = [structure_in(RNG.standard_cauchy(200), [A, np.round(B)]) for _ in range(200)]
    assert abs(np.mean(scores)) < 0.3 and 0.85 < np.std(scores) < 1.15
    assert structure_in(np.sin(A * B) + 0.5 * NOISE, [A, B]) > 4


@pytest.mark.parametrize(
    ("kind", "asked", "target"),
    [
        (SymbolicClassifier, {}, A + NOISE > 3),
        (SymbolicRegressor, {"group": "batch"}, np.round(A * (1 + (B > 3)) + 0.3 * NOISE, 2)),
        (
            SymbolicRegressor,
            {"target": "y = f(lag(y, 1))"},
            np.round(np.convolve(NOISE, 0.7 ** np.arange(20))[:200], 2),
        ),
    ],
    ids=["classes", "groups", "forecast"],
)
def test_other_kinds_of_task_settle_too(kind, asked, target, monkeypatch):
    monkeypatch.setattr(Stretch, "interruption", lambda _: None)  # so that nothing else can end it
    table = pd.DataFrame({"a": A} | ({"batch": np.where(B > 3, "late", "early")} if "group" in asked else {}))
    search = kind(gp={"population": 256}, known_curves=False, n_jobs=1, **asked).fit(table, target)
    assert search.generation_ in (8, 16, 32, 64, 128)
