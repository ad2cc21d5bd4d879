"""Shape constraints, judged on fine grids that the search knows nothing of."""

import numpy as np
import pytest
from scipy.optimize import minimize

from gpstudio.analysis.behaviour import quirks_of
from gpstudio.errors import InputError
from gpstudio.estimators.regressor import SymbolicRegressor
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.target_line import named_values
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.constraints.satisfiability import doubt_of_constraints
from gpstudio.search.constraints.settings import Constraints
from gpstudio.search.run import Run
from gpstudio.search.settings import GPSettings, SearchSettings
from gpstudio.task.lines.reading import read_line
from tests.search.searching import asked, limits, search
from tests.tables import project_of

RNG = np.random.default_rng(0)
X, Z, NOISE = np.sort(RNG.uniform(0.5, 10, 40)), RNG.uniform(1, 3, 40), RNG.normal(0, 1, 40)
SATURATING = 5 * X / (2 + X) + 0.15 * NOISE
SMALL = GPSettings.checked(population=128)


def shaped(dataset, shapes, ranges=(), generations=5, **settings):
    constraints = {"shapes": shapes, "ranges": ranges} | settings.pop("constraints", {})
    return search(dataset, generations, gp=SMALL, constraints=constraints, **settings)


def on_grid(model, high, low=0.0):
    """A row for each of some values of z, along x."""
    x, z = np.meshgrid(np.linspace(low, high, 2001), np.linspace(Z.min(), Z.max(), 7))
    return evaluate(model.tree, {"x": x.ravel(), "z": z.ravel()}, x.size).reshape(x.shape)


def listed_models(snapshot):
    return [*snapshot.front, *snapshot.alternatives]


@pytest.mark.parametrize(
    ("line", "loss"),
    [
        ("y = f(x, z)", None),
        ("y = f(x, z)", "absolute"),
        ("y = f(x, z)", "logarithmic"),
        ("log(y) = f(x, z)", None),
        ("y = z*f(x) + c", None),
    ],
)
def test_every_listed_model_keeps_the_shapes_far_beyond_the_rows(line, loss):
    y = Z * 4 / (1 + X) * np.exp(0.1 * NOISE)
    shapes = ["decreasing in x", "convex in x", "increasing in z", "0 < y <= 15"]
    snapshot = shaped(asked(line, loss, x=X, z=Z, y=y), shapes, "x = 0..50")
    for values in (on_grid(model, 50) for model in listed_models(snapshot)):
        assert values.min() > 0 and values.max() <= 15
        assert np.diff(values).max() < 1e-9 and np.diff(values, 2).min() > -1e-9
        assert np.diff(values, axis=0).min() > -1e-9
    assert snapshot.recommended.training.r2 > 0.85


def test_known_curves_and_bred_forms_pass_through_a_point_on_a_bound():
    snapshot = shaped(asked("y = f(x)", x=X, y=SATURATING + 1), ["y = 1 at x = 0", "y >= 1", "concave in x"])
    for values in (on_grid(model, X.max()) for model in listed_models(snapshot)):
        assert values[0, 0] == pytest.approx(1, abs=1e-8) and values.min() >= 1 and np.diff(values, 2).max() < 1e-9
    assert snapshot.recommended.training.rmse < 0.17


def test_a_point_that_leaves_out_an_input_holds_for_all_its_values():
    snapshot = shaped(asked("y = f(x, z)", x=X, z=Z, y=Z * SATURATING), "y = 0 at x = 0")
    assert all(np.abs(on_grid(model, 10)[:, 0]).max() < 1e-8 for model in listed_models(snapshot))
    assert snapshot.recommended.training.r2 > 0.97


def test_the_chance_of_a_class_keeps_its_shape():
    x = np.linspace(0, 10, 200)
    y = (np.random.default_rng(1).random(200) < 0.1 + 0.8 * np.exp(-(((x - 7) / 3) ** 2))).astype(float)
    snapshot = shaped(asked("y = logistic(f(x))", x=x, y=y), ["increasing in x", "y <= 0.9"])
    for values in (on_grid(model, 10) for model in listed_models(snapshot)):
        assert np.diff(values).min() > -1e-9 and values.max() <= 0.9
    assert np.ptp(on_grid(snapshot.recommended, 10)) > 0.4


def test_an_exact_law_is_found_if_it_keeps_the_shapes_and_never_listed_if_not():
    dataset = asked("y = f(x)", x=X, y=X * (24 - X))
    assert shaped(dataset, "increasing in x", generations=12).recommended.training.rmse < 1e-10
    snapshot = shaped(dataset, "increasing in x", "x = 0..20")
    assert all(np.diff(on_grid(model, 20)).min() > -1e-7 for model in listed_models(snapshot))
    assert snapshot.recommended.training.r2 > 0.999


def test_shapes_combine_with_limits_on_numbers_and_do_not_depend_on_the_workers():
    constraints = {"shapes": ["increasing in x", "y <= 5"], "ranges": "x = 0..99", "whole_numbers": True}
    dataset, settings = asked("y = f(x)", x=X, y=SATURATING), SearchSettings.checked(gp=SMALL, constraints=constraints)
    one, two = (Run(dataset, settings).finish(limits(4, jobs)) for jobs in (1, 2))
    assert one.front == two.front and len(one.front) > 1
    assert all(on_grid(model, 99).max() <= 5 and "." not in model.formula for model in one.front)


def test_a_typed_curve_gets_the_best_constants_that_keep_the_shapes():
    snapshot = shaped(asked("y = a + b*x + c*x**2 + d*x**3", x=X, y=SATURATING), "concave in x", "x = 0..12")
    powers = np.vander(X, 4, increasing=True)
    at_both_ends = {"type": "ineq", "fun": lambda p: -np.array([2 * p[2], 2 * p[2] + 72 * p[3]])}
    best = minimize(
        lambda p: np.square(powers @ p - SATURATING).mean(), np.zeros(4), constraints=at_both_ends, tol=1e-14
    )
    assert [named_values(snapshot.recommended.tree)[name] for name in "abcd"] == pytest.approx(best.x, rel=2e-3)
    assert "The shape constraints hold them back." in snapshot.reason and not snapshot.recommended.flaw


def test_a_fit_far_from_the_free_one_is_still_the_best_under_learnt_noise():
    x = np.geomspace(0.5, 300, 40)
    y = 0.7 / (1 + 0.25 * x) * np.exp(0.4 * NOISE)
    model = shaped(asked("y = a/(1 + k*x)", "auto", x=x, y=y), "0 <= y <= 0.1", "x = 0..400").recommended
    assert named_values(model.tree)["a"] == pytest.approx(0.1, rel=1e-4)


def test_a_typed_curve_keeps_its_bounds_too_and_says_when_no_constants_will_do():
    dataset = asked("y = V*x/(K + x), K >= 1.5", x=X, y=SATURATING)
    values = named_values(shaped(dataset, "y <= 4", "x = 0..98.5").recommended.tree)
    assert values == pytest.approx({"V": 4 * 100 / 98.5, "K": 1.5}, rel=1e-4)
    snapshot = shaped(asked("y = a + b/x", x=X, y=SATURATING), [], "x = 0..10")
    assert not snapshot.front and snapshot.reason == "No model was found that can be proven to keep the shapes."


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ({"shapes": "rising"}, "is not a shape"),
        ({"shapes": "y >= 1e999"}, "too large"),
        ({"shapes": "increasing in w"}, "“w”, which is not an input"),
        ({"shapes": "x >= 0"}, "the target is y"),
        ({"shapes": "y = 1 at x = 0, x = 1"}, "names an input twice"),
        ({"ranges": "x = 0..inf"}, "a number at each end"),
        ({"ranges": "x = 3..1"}, "from a lower number"),
        ({"shapes": ["increasing in x", "decreasing in x"]}, "Only a model without x"),
        ({"shapes": "2 <= y <= 1"}, "No model can keep “2 <= y <= 1”."),
        ({"shapes": ["y > 0", "y = 0 at x = 0"]}, "No model can keep “y > 0” and “y = 0 at x = 0”."),
        ({"shapes": ["y = 1 at x = 1", "y = 2 at x = 1, z = 2"]}, "at once"),
        ({"shapes": ["y >= 0", "increasing in x", "y = 2 at x = 1", "y = 1 at x = 2"]}, "keep “increasing in x”, "),
        ({"shapes": ["convex in x", "y = 0 at x = 0", "y = 1 at x = 1", "y <= 5"]}, "“y <= 5” at once"),
    ],
)
def test_impossible_demands_are_refused_beforehand(constraints, cause):
    with pytest.raises(InputError, match=cause):
        Run(asked("y = f(x, z)", x=X, z=Z, y=SATURATING), SearchSettings.checked(constraints=constraints))


@pytest.mark.parametrize(
    ("settings", "cause"), [({"method": "koza"}, "follows its paper"), ({"constants": False}, "must")]
)
def test_a_search_that_cannot_keep_shapes_refuses_them(settings, cause):
    with pytest.raises(InputError, match=cause):
        shaped(asked("y = f(x)", x=X, y=SATURATING), "finite", **settings)


@pytest.mark.parametrize(
    ("shape", "is_contradicted"),
    [
        *((shape, True) for shape in ("decreasing in x", "convex in x", "y <= 3", "y = 0 at x = 5")),
        *((shape, False) for shape in ("increasing in x", "concave in x", "y <= 4.2", "y = 0 at x = 0", "convex in z")),
    ],
)
def test_only_a_shape_that_the_data_plainly_goes_against_is_pointed_out(shape, is_contradicted):
    doubt = doubt_of_constraints(asked("y = f(x, z)", x=X, z=Z, y=SATURATING), Constraints.checked(shapes=shape))
    assert (shape in doubt) == is_contradicted


def test_the_estimator_takes_shapes_and_the_result_says_what_the_data_goes_against():
    fitted = SymbolicRegressor(
        constraints={"shapes": "y <= 3", "ranges": {"x0": "0..20"}}, generations=2, max_time=None
    )
    assert fitted.fit(X[:, None], SATURATING).predict(np.linspace(0, 20, 999)[:, None]).max() <= 3
    assert "goes against “y <= 3”" in shaped(asked("y = f(x)", x=X, y=SATURATING), "y <= 3", generations=1).reason


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + x*z", []),
        ("x*(16 - x)", [("It mostly rises with x, but turns near x = 8", "increasing in x", "")]),
        ("9 - x", [("It changes sign near x = 9", "y >= 0", "")]),
        ("z/sqrt(x)", [("Just beyond the rows, it may blow up or be undefined near x = 0.", "finite", "x = 0..12.2")]),
        (
            "z*log(x - 0.75)**2",
            [("It may blow up or be undefined near x = 0.5.", "finite", ""), ("It mostly", "increasing in x", "")],
        ),
    ],
)
def test_turns_changes_of_sign_and_poles_are_told_with_what_forbids_them(formula, expected):
    quirks = quirks_of(parse_formula(formula), asked("y = f(x, z)", x=np.linspace(0.5, 9.9, 40), z=Z, y=SATURATING))
    assert [(one.shape, one.range) for one in quirks] == [tuple(rest) for _, *rest in expected]
    assert all(one.sentence.startswith(start) for one, (start, *_) in zip(quirks, expected, strict=True)), quirks


@pytest.mark.parametrize(("shape", "is_shot"), [("concave in x", True), ("y <= 0.2", False)])
def test_a_fit_to_the_trajectory_is_listed_only_if_it_keeps_the_shapes(shape, is_shot):
    t = np.linspace(0, 8, 40)
    project = project_of({"t": t, "x": 1 / (1 + np.exp(4 - t)) + 0.002 * NOISE})
    project.recipe = read_line(project.table, project.recipe, "D(x, t) = r*x*(1 - x/K)").recipe
    project.settings = SearchSettings.checked(constraints={"shapes": shape})
    (run := project.new_run()).finish(limits(4, 1))
    (model,) = run.equations[0].snapshot.front
    assert bool(model.trajectory) == is_shot
    assert on_grid(model, 0.9, 0.1).max() == pytest.approx(0.25 if is_shot else 0.2, rel=0.02)
