"""The accumulator against the plain interpreter, to the last bit."""

from types import SimpleNamespace

import numpy as np
import pytest

from gpstudio.expression.calculus import substituted
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Constant, Variable, call, free_constants
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.frames import build_frame, slot_name
from gpstudio.kernels.machine import rows_to_fit
from gpstudio.search.paper_settings import NestedDESettings
from gpstudio.search.trees.fitness import unfitted_losses
from gpstudio.search.trees.forest import forest_of
from gpstudio.search.trees.gp_de import evolve_constants
from tests.random_trees import random_columns, random_tree

BRIEFLY = NestedDESettings(generations=3, start_range=3)
HALT = np.zeros(1, np.bool_)


def losses(tree, problem, seed=0):
    """The best that evolution found, and the interpreter's for the same constants."""
    forest = forest_of([tokenise(tree, problem.names)])
    return evolve_constants(forest, problem, BRIEFLY, seed, HALT)[0], unfitted_losses(forest, problem)[0]


@pytest.mark.parametrize("functions", [("add", "sub", "mul", "div", "pow"), tuple(FUNCTIONS)], ids=len)
def test_random_trees_have_the_interpreters_loss(functions):
    rng, defined = np.random.default_rng(0), 0
    for seed in range(1200):
        tree, columns = random_tree(rng, functions), random_columns(rng)
        if free_constants(tree):
            found, expected = losses(tree, Problem(columns, rng.normal(size=70)), seed)
            assert found == expected, tree
            defined += np.isfinite(found)
    assert defined > 200


@pytest.mark.parametrize("text", ["1.5**(400*x)*2.5", "(2.5*x)*(2.5*x) - 1.5/x", "1.5", "(1.5*1.5 + 1)**(x*x) - x"])
def test_extreme_and_constant_trees_have_it_too(text):
    x = np.linspace(-2, 2, 300)
    found, expected = losses(parse_formula(text), Problem({"x": x}, np.sin(x)))
    assert found == expected


def test_so_has_a_tree_whose_fixed_values_do_not_fit_the_table():
    x, tree = np.linspace(1, 2, 4096), Constant(1.0)
    for number in range(135):
        tree = call("sub", tree, call("add", Variable("x"), Constant(float(number), fixed=True)))
    found, expected = losses(tree, Problem({"x": x}, x * x))
    assert found == expected < np.inf


def test_evolution_gives_what_the_plain_interpreter_gave():
    x = np.arange(-50, 50) / 25 + 0.01
    forest = forest_of([tokenise(parse_formula("1.5*x*x + 1.5/(x + 1.5) + 1.5**x"), "x")])
    _, history = evolve_constants(forest, Problem({"x": x}, x * x * x), NestedDESettings(), 5, HALT)
    assert (len(history), history[40]) == (251, pytest.approx(0.04625410999616409, rel=1e-12))


@pytest.mark.parametrize("text", ["1.5**(2.5*x) + 0.5", "sin(1.5*x)/(2.5 + x*x)", "1.5*x"])
def test_so_has_a_tree_inside_the_frame_of_an_equation(text):
    x = np.linspace(0.1, 2, 100)
    residual = parse_formula("second + x*value - value**2")
    slots = {"value": Variable(slot_name(0, 0)), "second": Variable(slot_name(0, 2))}
    frame = build_frame(substituted(residual, slots), [(Variable("x"), 2)], ["x"], is_linear=False)
    forest, rows = forest_of([tokenise(parse_formula(text), "x")]), rows_to_fit([x], np.cos(x), 1.0, frame)
    problem = SimpleNamespace(rows=rows, sample=SimpleNamespace(rows=rows), spread=1.0, exact_loss=0.0)
    assert evolve_constants(forest, problem, BRIEFLY, 0, HALT)[0] == unfitted_losses(forest, problem)[0] < np.inf
