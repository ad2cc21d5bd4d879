"""Names that were free in release 0.1.0 and are now those of building blocks: erf, gamma, hinge, sinh and cosh."""

import numpy as np
import pytest

from gpstudio.export.formats import FORMATS
from gpstudio.expression.definitions import read_with_own_names
from gpstudio.expression.equations import read_equation
from gpstudio.expression.functions import UNRESERVED_FUNCTIONS
from gpstudio.expression.tree import functions_used
from gpstudio.kernels.evaluation import evaluate
from gpstudio.project.prediction import predict
from gpstudio.project.storage import load_project
from gpstudio.search.constraints.settings import Constraints
from gpstudio.search.results import Ending
from gpstudio.search.settings import Limits
from gpstudio.task.lines.reading import read_line
from gpstudio.task.lines.writing import line_of
from tests.project.make_sample import SAMPLES
from tests.search.searching import search
from tests.tables import dataset_of, default_recipe_of, project_of

NAMES = sorted(UNRESERVED_FUNCTIONS)
X = np.linspace(0.5, 3, 30)


@pytest.mark.parametrize(
    ("place", "evolved"), [(0, []), (1, ["erf_", "hinge_"]), (2, ["gamma_"]), (3, [])], ids=range(4)
)
def test_a_project_of_the_release_that_uses_them_predicts_and_continues(place, evolved):
    """Its runs define sinh(u) and hinge(u, v), evolve erf, hinge and gamma, and fit constants of these names."""
    project = load_project(SAMPLES / "version-1-later-names.gpstudio")
    run = project.runs[place]
    (equation,), saved = run.equations, run.chosen()[0]
    statement = equation.dataset.task.statement
    assert [one.function for one in (statement.unknowns if statement else ())] == evolved
    misses = predict(run, run.chosen(), project.table).values - project.table.find("y").values
    assert np.mean(misses**2) == pytest.approx(saved.loss)
    run.finish(Limits(max_time=None, generations=1, jobs=1))
    assert equation.snapshot.ending is not Ending.FAILED
    assert min(model.loss for model in equation.snapshot.front) <= saved.loss * 1.001


@pytest.mark.parametrize("name", NAMES)
def test_a_column_keeps_its_name_in_programs_that_do_not_call_the_function(name):
    project = project_of({name: X, "y": 2 * X}, [f"2*{name}"])
    assert project.table.identifiers == (name, "y")
    assert f"double predict(double {name})" in FORMATS["c"].text(project.run().bundle())
    assert f"predict({name})" in FORMATS["matlab"].text(project.run().bundle())


@pytest.mark.parametrize(
    ("line", "constants", "evolved"),
    [
        ("y = gamma*x + erf*hinge", ("gamma", "erf", "hinge"), ()),
        ("y = a*erf(x) + hinge(x - b)", ("a", "b"), ()),
        ("y = x**k/gamma(k)", ("k",), ()),
        ("y = a*Γ(x)", ("a",), ()),
        ("y = gamma(x)*t", (), ("gamma_",)),
        ("y = erf(x, t) + hinge(...)", (), ("erf_", "hinge_")),
        ("y = Gamma(x) + t", (), ("Gamma",)),
    ],
)
def test_a_line_tells_its_own_names_from_the_functions(line, constants, evolved):
    table, usual = default_recipe_of({"x": X, "t": np.sin(X), "y": X**2})
    reading = read_line(table, usual, line)
    assert (reading.constants, reading.functions) == (constants, evolved)
    assert read_line(table, usual, line_of(reading.recipe)).recipe == reading.recipe


def test_gamma_of_a_column_offers_the_gamma_function():
    (doubt,) = read_line(*default_recipe_of({"x": X, "y": X**2}), "y = a*gamma(x)").doubts
    assert doubt.corrected("y = a*gamma(x)") == "y = a*Γ(x)"


@pytest.mark.parametrize("name", NAMES)
def test_a_defined_function_takes_the_place_of_the_built_in_one(name):
    constraints = Constraints.checked(definitions=[f"{name}(u, v) = u/(1 + v^2)", f"twice(u) = 2*{name}(u, u)"])
    tree = read_with_own_names(f"twice(x) + {name}(3, 1)", ["x"], {}, constraints.defined)
    np.testing.assert_allclose(evaluate(tree, {"x": X}, len(X)), 2 * X / (1 + X**2) + 1.5)


def test_a_defined_function_and_the_built_in_one_are_bred_side_by_side():
    dataset = dataset_of(np.tanh(X) + np.sinh(X), x=X)
    constraints = {"definitions": ["sinh(u) = tanh(u)"]}
    snapshot = search(dataset, generations=80, functions=("add", "mul", "sinh"), constraints=constraints)
    assert snapshot.ending is Ending.EXACT
    assert {"sinh", "tanh"} <= functions_used(snapshot.recommended.tree)


@pytest.mark.parametrize(
    ("text", "unknown", "called"),
    [
        ("gamma' = -gamma", "gamma", set()),
        ("gamma(x + 1) = 2*gamma(x)", "gamma", set()),
        ("hinge'(t) = hinge(t)", "hinge", set()),
        ("erf^2 = 2", "erf", set()),
        ("erf(x) = 0.5", "x", {"erf"}),
        ("Γ(x) = 24", "x", {"gamma"}),
        ("y' = gamma(x) + 2hinge(y)", "y", {"gamma", "hinge"}),
    ],
)
def test_an_equation_tells_its_unknown_from_the_functions(text, unknown, called):
    equation = read_equation(text)
    assert (equation.unknown, functions_used(equation.residual) & UNRESERVED_FUNCTIONS) == (unknown, called)
