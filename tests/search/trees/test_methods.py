"""What every method on plain trees has to do."""

import json

import numpy as np
import pytest

from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import functions_used
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState
from gpstudio.search.trees.forest import has_numbers
from tests.search.trees.searches import data_from, finish, search

HARD = data_from("sin(3*u)*v + 1.7/(2.5 + w)")
METHODS = {
    "no constants": {"constants": False, "gp": {"population": 300}},
    "no addition": {"functions": ("sub", "mul", "sin"), "gp": {"population": 200}},
    "koza": {"method": "koza"},
    "gp-de": {"method": "gp-de", "gp_de": {"population": 30}, "nested_de": {"generations": 15}},
}


@pytest.fixture(params=METHODS)
def settings(request):
    return SearchSettings.checked(**METHODS[request.param])


def test_a_saved_run_on_three_workers_gives_the_same_as_an_unbroken_one_on_one(settings):
    unbroken = finish(Run(HARD, settings), 8)
    first = Run(HARD, settings)
    finish(first, 4, jobs=3)
    state = first.state()
    continued = finish(Run(HARD, settings, RunState(json.loads(json.dumps(state.values)), state.arrays)), 4, jobs=3)
    assert continued.front == unbroken.front
    assert [(p.best_error, p.median_error, p.hits) for p in continued.curves] == [
        (p.best_error, p.median_error, p.hits) for p in unbroken.curves
    ]


def test_a_run_can_be_saved_before_its_first_generation(settings):
    assert finish(Run(HARD, settings, Run(HARD, settings).state()), 1).front == finish(Run(HARD, settings), 1).front


def test_results_use_only_what_is_ticked(settings):
    front = finish(Run(HARD, settings), 12).front
    assert len(front) > 2
    for model in front:
        assert functions_used(model.tree) <= {*settings.functions, "neg"}
        assert settings.constants or not has_numbers(model.tree)


def test_damaged_trees_are_refused(settings):
    run = Run(HARD, settings)
    finish(run, 8)
    state = run.state()

    def with_field(tokens, field, value):
        tokens = tokens.copy()
        tokens[field] = value
        return tokens

    for name, array in state.arrays.items():
        damages = []
        if name.endswith("_tokens"):
            fields = {"op": 200, "arity": 2, "column": 3, "is_free": True, "number": np.nan}
            damages = [array[::-1], array[1:], array["op"], *(with_field(array, *item) for item in fields.items())]
        elif name.endswith(("_sizes", "_losses")):
            damages = [array[1:], -array, array[:, None]]
        for damaged in damages if len(array) else ():  # with no suggestions waiting, there is nothing to damage
            with pytest.raises(InputError, match="damaged"):
                Run(HARD, settings, RunState(state.values, state.arrays | {name: damaged}))


def test_a_suggestion_joins_the_search_only_if_it_keeps_to_what_is_ticked(settings):
    run = Run(data_from("u*v*(w - u*u)*(v - w) - u"), settings)
    run.suggest(parse_formula("abs(u) + u*v*(w - u*u)*(v - w) - u - abs(u)"))
    assert finish(run, 1).front[-1].loss > 1e-3
    run.suggest(parse_formula("u*v*(w - u*u)*(v - w) - u"))
    assert finish(run, 1).front[-1].loss < 1e-20


@pytest.mark.parametrize(
    ("formula", "chosen", "expected"),
    [
        ("u*v + sin(w)", {"constants": False}, "u*v + sin(w)"),
        ("u + u", {"constants": False, "functions": ("add", "mul")}, "u + u"),
        ("2.5*u*exp(-0.7*v)/w", {"functions": ("mul", "div", "exp")}, "2.5*u*exp(-0.7*v)/w"),
        ("3.2 - sin(2.3*u)*v", {"functions": ("sub", "mul", "sin")}, "3.2 - v*sin(2.3*u)"),
    ],
)
def test_auto_finds_laws_without_sums_of_products(formula, chosen, expected):
    snapshot = search(data_from(formula), 300, **chosen)
    assert snapshot.ending is Ending.EXACT
    assert sorted(snapshot.recommended.formula) == sorted(expected)  # in any order of terms


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_fit_is_shortened_before_the_search_ends(seed):
    run = Run(data_from("u*u*v + w"), SearchSettings.checked(constants=False, seed=seed))
    run.suggest(parse_formula("sqrt(u**2)**2*v + w + sin(v - v)"))
    assert finish(run, 100).recommended.complexity == 6


def test_a_method_brings_its_own_functions_unless_some_were_chosen():
    assert SearchSettings.checked(method="koza").functions == ("add", "sub", "mul", "exp", "pdiv", "rlog")
    assert SearchSettings().changed(method="gp-de").functions == ("add", "sub", "mul", "div", "pow")
    assert SearchSettings.checked(method="koza").changed(method="auto") == SearchSettings()
    assert SearchSettings.checked(functions=["add"]).changed(method="koza").functions == ("add",)
