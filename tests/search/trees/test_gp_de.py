import numpy as np
import pytest

from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Call, free_constants, walk
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.assembler import tokenise
from gpstudio.search.paper_settings import NestedDESettings
from gpstudio.search.results import Ending
from gpstudio.search.settings import SearchSettings
from gpstudio.search.trees.forest import forest_of
from gpstudio.search.trees.gp_de import GPDEMethod, evolve_constants
from tests.benchmarks.random_problems import random_problems
from tests.search.trees.numpy_de import numpy_de
from tests.search.trees.searches import data_from, search

X = np.linspace(-2, 2, 100)
PROBLEM = Problem({"x": X}, 312.5 * X * X - 47.1 * X)
HALT = np.zeros(1, np.bool_)
SHORT = {"method": "gp-de", "nested_de": {"generations": 10}}


def evolved(formula, seed=0, **settings):
    forest = forest_of([tokenise(parse_formula(formula), "x")])
    _, history = evolve_constants(forest, PROBLEM, NestedDESettings(**settings), seed, HALT)
    return forest.tokens["number"][forest.tokens["is_free"]], history * PROBLEM.spread**2


def test_the_kernel_converges_like_the_same_algorithm_in_numpy():
    def errors(c):
        return np.mean((c[..., :1] * X * X - c[..., 1:] * X - PROBLEM.target) ** 2, axis=-1)

    ours = [evolved("1*x*x - 1*x", seed) for seed in range(15)]
    twins = [numpy_de(errors, 2, NestedDESettings(), seed) for seed in range(15)]
    for constants, history in ours:
        np.testing.assert_allclose(constants, [312.5, 47.1], rtol=1e-5)
        assert history[-1] <= 1e-8 < history[-2]
    lengths = [np.mean([len(history) for _, history in runs]) for runs in (ours, twins)]
    assert lengths[0] == pytest.approx(lengths[1], rel=0.1)


def test_constants_are_placeholders_that_nothing_but_de_fits():
    constants, history = evolved("312.5*x*x - 47.1*x", generations=1, start_range=1)
    assert len(history) == 2 and np.abs(constants).max() < 20 and history[-1] > 1e5


def test_de_gives_up_after_25_generations_without_improvement():
    assert len(evolved("(x - x)*1")[1]) == 26


@pytest.mark.parametrize(("names", "population"), [("u", 150), ("uv", 200), ("uvw", 250)])
def test_the_population_follows_the_number_of_variables(names, population):
    assert search(data_from("sin(u)", names), 1, **SHORT).candidates == population


def test_parsimony_starts_once_the_error_has_halved():
    settings = SearchSettings.checked(method="gp-de", gp_de={"population": 3, "initial_depth": 1})
    method = GPDEMethod(PROBLEM, settings)
    method.absorb(0, [batch() for batch in method.batches(0, HALT)])
    method.population = forest_of([tokenise(parse_formula(text), "x") for text in ("x + x + x", "x")])
    method.fitness = np.array([1.0, 1.02])
    elites = []
    for share in (0.51, 0.49):
        method.hall_of_fame.admit(
            method.population.chosen(np.array([1])), np.array([share * method.state().values["first_loss"]])
        )
        elites.append(method.next_plan(np.random.default_rng(0)).parents[-1])
    assert elites == [0, 1]


def test_it_finds_large_constants_and_tells_how_de_converged():
    snapshot = search(data_from("312.5*u*u - 47.1*u", "u"), 10, method="gp-de")
    model = snapshot.recommended
    assert snapshot.ending is Ending.ERROR_LIMIT and model.loss < 1e-8
    assert list(model.convergence) == sorted(model.convergence, reverse=True)
    assert model.convergence[0] > 1 and model.convergence[-1] == pytest.approx(model.training.rmse, rel=1e-3)


def test_random_constants_are_never_fitted_and_the_run_stalls():
    settings = {"gp_de": {"constants": "random", "stall_limit": 3}, "nested_de": {"start_range": 0.5}}
    snapshot = search(data_from("312.5*u*u - 47.1*u", "u"), None, method="gp-de", **settings)
    assert snapshot.ending is Ending.STALLED
    assert 0 < max(abs(c.value) for model in snapshot.front[1:] for c in free_constants(model.tree)) <= 0.5


def test_powers_of_absolute_values_are_shown_as_such():
    gp_de = {"negative_base": "absolute value"}
    model = search(data_from("abs(u)**2.5", "u"), 3, method="gp-de", gp_de=gp_de).recommended
    powers = [node for node in walk(model.tree) if isinstance(node, Call) and node.function == "pow"]
    assert model.loss < 1e-8 and {node.arguments[0].function for node in powers} == {"abs"}


def test_the_extrapolation_test_tells_a_solution_from_a_near_miss():
    problem = random_problems()[0]
    assert problem.is_solved_by(Call("mul", (parse_formula("1.009"), problem.tree)))
    assert not problem.is_solved_by(Call("mul", (parse_formula("1.011"), problem.tree)))
    assert not problem.is_solved_by(Call("add", (parse_formula("0*sqrt(3 - x0)"), problem.tree)))
