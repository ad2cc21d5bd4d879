"""Models as searches give them, saved, opened and run in every language: systems, forms, classes and own names."""

import numpy as np
import pytest

from gpstudio.export.formats import FORMATS
from gpstudio.expression.definitions import read_with_own_names
from gpstudio.expression.target_line import constant_names
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.scoring import score
from gpstudio.project.storage import load_project, save_project
from gpstudio.search.settings import Limits, SearchSettings
from tests.export.runners import RUNNERS, exported
from tests.trajectories import project_asking

# Constants are named like a word of Python's, a constant of Lisp's, a column in another case, and the exports' own.
EQUATIONS = [
    "y = A*exp(-lambda*x) + t*sinh(X*x/9) + predict, X = 2",
    "log(Y) = f(x) + k*u",
    "passed = logistic(g(x, u))",
    "D(wave, time) = h(lag(wave, 2), u)",
    "own = f5(u, x)",
]
CONSTRAINTS = {"named_constants": ["G = 9.81", "nil = 2.5"], "definitions": ["hill(u) = u^2/(nil + u^2)"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng = np.random.default_rng(0)
    time, (x, u) = np.linspace(0, 6, 50), rng.uniform(1, 4, (2, 50))
    columns = {"time": time, "x": x, "u": u, "wave": np.sin(time), "own": 9.81 * u**2 / (2.5 + u**2) + x}
    columns |= {"y": 3 * np.exp(-0.7 * x) + 0.5 * np.sinh(x / 4.5) + 1, "Y": np.exp(np.sqrt(x) + 0.3 * u)}
    project = project_asking("; ".join(EQUATIONS), columns | {"passed": x + rng.normal(0, 0.5, 50) > u})
    project.settings = SearchSettings.checked(gp={"population": 64}, constraints=CONSTRAINTS)
    project.runs.append(run := project.new_run())
    run.finish(Limits(max_time=None, generations=3, jobs=1))
    last, rules = run.equations[-1], project.settings.constraints
    typed = read_with_own_names("G*hill(1.5*u) + x", last.dataset.inputs, rules.named, rules.defined)
    last.own_models = (score(typed, last.dataset),)
    path = tmp_path_factory.mktemp("found") / "system.gpstudio"
    save_project(project, path)
    return load_project(path).run()


def test_the_models_hold_the_awkward_names(run):
    names = {name for equation in run.equations for model in equation.models for name in constant_names(model.tree)}
    assert names >= {"lambda", "t", "X", "predict", "k", "G", "nil"}


@pytest.mark.parametrize("language", RUNNERS)
def test_each_equation_of_the_export_is_its_model(language, run, tmp_path, program):
    bundle = run.bundle(everything=True)
    results = RUNNERS[language](bundle, tmp_path, program)
    for (model, dataset), found in zip(exported(bundle), results, strict=True):
        expected = evaluate(model.tree, dataset.columns, dataset.row_count)
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12, err_msg=model.formula)


def test_sympy_gives_each_chosen_model(run):
    exec(FORMATS["sympy"].text(run.bundle()), names := {})
    expressions = [value for name, value in names.items() if name.startswith("model")]
    for expression, equation in zip(expressions, run.equations, strict=True):
        columns = equation.dataset.columns
        found = expression.subs({symbol: columns[symbol.name][0] for symbol in expression.free_symbols})
        assert float(found) == pytest.approx(evaluate(equation.model().tree, columns, 1)[0], rel=1e-9)


def test_the_report_typesets_and_names_the_constants(run):
    page = FORMATS["html"].text(run.bundle())
    assert "A*exp(-lambda*x)" in page and "lambda = 0.7" in page and page.count('class="equation"') == len(EQUATIONS)
