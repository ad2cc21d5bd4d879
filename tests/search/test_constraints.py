import ast
import re
from dataclasses import replace

import numpy as np
import pytest

from gpstudio.errors import InputError
from gpstudio.expression.algebra import to_sum
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.expression.target_line import with_constant_names
from gpstudio.expression.tree import Constant, call, free_constants, size, variables, walk
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.scoring import refit
from gpstudio.search.constraints.seeds import check_seed
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from tests.search.constrained_laws import HILL, LAWS, Law
from tests.search.searching import asked, formulas, limits, search
from tests.tables import dataset_of

A, B, C = np.random.default_rng(0).uniform(1, 5, (3, 120))
NOISE = np.random.default_rng(1).normal(size=120)


def by_name(model):
    return format_formula(with_constant_names(model.tree), 6)


def numbers_in(formula):
    """As a reader counts them: all but 0, 1 and the exponents."""

    def numbers(node):
        if isinstance(node, ast.Constant):
            return [node.value] * (node.value not in (0, 1))
        is_power = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
        if is_power and not re.search("[a-z]", ast.unparse(node.right)):
            return numbers(node.left)
        return [number for child in ast.iter_child_nodes(node) for number in numbers(child)]

    return numbers(ast.parse(formula))


def nestings_in(formula):
    calls = [node for node in ast.walk(ast.parse(formula)) if isinstance(node, ast.Call)]
    pairs = ((inner, outer) for outer in calls for inner in ast.walk(outer) if inner in calls and inner is not outer)
    return {f"{inner.func.id} in {outer.func.id}" for inner, outer in pairs}


def scales_with_its_units(tree, dataset, dimensions):
    """Measuring in other units must change the result as it changes the target."""
    factors = {name: np.prod(np.power([1.7, 0.6], powers)) for name, powers in dimensions.items()}
    rescaled = {name: column * factors[name] for name, column in dataset.columns.items()}
    before, after = (evaluate(tree, columns, dataset.row_count) for columns in (dataset.columns, rescaled))
    return np.isclose(after, before * factors["y"], rtol=1e-5, atol=1e-6, equal_nan=True).mean() > 0.9


@pytest.mark.parametrize("law", [law for laws in LAWS.values() for law in laws[:2]], ids=lambda law: law.formula)
def test_a_law_that_keeps_to_the_constraints_is_still_found(law):
    dataset = law.dataset()
    snapshot = search(dataset, 120, constraints=law.constraints)
    assert snapshot.ending is Ending.EXACT
    assert snapshot.recommended.training.rmse < 1e-10 * dataset.columns["y"].std()


@pytest.mark.parametrize("seed", range(30))
def test_no_model_breaks_a_random_set_of_constraints(seed):
    random = np.random.default_rng(seed)

    def some(choices, most):
        return random.choice(choices, random.integers(1, most + 1), replace=False).tolist()

    curves = ["exp", "log", "sin", "cos", "sqrt"]
    offered = {
        "max_size": int(random.integers(12, 25)),
        "max_constants": int(random.integers(0, 4)),
        "whole_numbers": True,
        "required_inputs": some(["a", "b", "c"], 2),
        "costs": dict.fromkeys(some([*curves, "div"], 3), 3),
        "forbidden_nestings": some([f"{inner} in {outer}" for inner in curves for outer in curves], 20),
        "named_constants": ["g = 9.81"],
        "definitions": ["lorentz(u) = 1/(1 + u**2)"],
        "strict_units": True,
    }
    rules = {name: offered[name] for name in some(list(offered), 5)}
    y = [2.7 * A * np.exp(-np.exp(B / 4)) + 9, 9.81 * A / (1.3 + B * C), np.sqrt(1.5 + np.sin(A * C)) * B][seed % 3]
    line = ["y = f(a, b, c)", "y = f(a, b) + h(a, b, c)", "y = a*f(b, c, a)"][seed % 5 % 3]
    loss = [None, None, None, "huber"][seed % 4]
    dataset = asked(line, loss, a=A, b=B, c=C, y=y + 0.02 * (seed % 2) * NOISE)
    dataset = replace(dataset, units={"a": "m", "b": "s", "c": "m/s", "y": "m"})
    front = search(dataset, 4, seed=seed, constraints=rules, gp={"population": 512}).front

    assert front
    for model in front:
        text = format_formula(with_constant_names(model.tree)) if "named_constants" in rules else model.formula
        extra = sum(2 * text.count("/" if name == "div" else f"{name}(") for name in rules.get("costs", ()))
        assert model.complexity == size(model.tree) + extra <= rules.get("max_size", 1000)
        assert max(len(numbers_in(text)), len(free_constants(model.tree))) <= rules.get("max_constants", 99)
        assert set(rules.get("required_inputs", ())) <= set(variables(model.tree))
        assert nestings_in(text).isdisjoint(rules.get("forbidden_nestings", ()))
        if "whole_numbers" in rules:
            assert not re.search(r"\d\.\d|e-|pi", text) and not free_constants(model.tree)
        if "strict_units" in rules:
            dimensions = {"a": (1, 0), "b": (0, 1), "c": (1, -1), "y": (1, 0)}
            assert scales_with_its_units(model.tree, dataset, dimensions), text


def test_a_binding_limit_gives_the_best_model_within_it():
    dataset = dataset_of(2.5 * A * B + 1.3 * C + 4, a=A, b=B, c=C)
    snapshot = search(dataset, 30, constraints={"max_constants": 1})
    assert snapshot.ending is Ending.GENERATIONS
    assert snapshot.front[-1].training.r2 > 0.99


def test_an_exact_fit_that_cannot_be_written_in_whole_numbers_does_not_end_the_search():
    snapshot = search(dataset_of(2.71828 * A, a=A), 12, constraints={"whole_numbers": True, "max_size": 5})
    assert snapshot.ending is Ending.GENERATIONS
    assert formulas(snapshot)[-1] == "19*a/7"


def test_whole_numbers_are_found_under_noise_and_stay_whole_in_a_refit():
    dataset = dataset_of(3 * A / (2 + 5 * B) + 0.002 * NOISE, a=A, b=B)
    model = search(dataset, 8, constraints={"whole_numbers": True}).recommended
    assert model.formula == refit(model.tree, dataset, on_all_rows=True).formula == "3*a/(2 + 5*b)"


def test_a_cost_decides_between_two_ways_of_writing_a_law():
    dataset = dataset_of(np.sin(A) ** 2, a=A)
    assert "sin" in search(dataset, constraints={"costs": {"cos": 12}}).recommended.formula
    assert "sin" not in search(dataset, constraints={"costs": {"sin": 12}}).recommended.formula


@pytest.mark.parametrize(
    ("y", "shown"),
    [
        (2 * np.pi * np.sqrt(A / 9.81), "2*pi*sqrt(a/g)"),
        (4.905 * A**2 + 0.05 * NOISE, "g*a**2/2"),
        (-9.81 * A, "-g*a"),
        (3.3 * A, "3.3*a"),
    ],
)
def test_a_plain_multiple_of_a_named_constant_is_shown_with_it(y, shown):
    model = search(dataset_of(y, a=A), 8, constraints={"named_constants": {"g": 9.81}}, known_curves=False).recommended
    assert by_name(model) == shown
    assert np.allclose(eval(model.formula, vars(np) | {"a": A}), y, atol=0.2)


def test_a_named_constant_is_a_terminal_when_other_numbers_are_off():
    rules = {"named_constants": "g = 9.81", "max_size": 7, "forbidden_nestings": "exp in exp"}
    model = search(dataset_of(9.81 * A + B, a=A, b=B), 40, constants=False, constraints=rules).recommended
    assert model.training.rmse < 1e-12
    assert {node.name for node in walk(model.tree) if isinstance(node, Constant)} == {"g"}


def test_a_users_function_is_written_out_and_its_repeated_constant_stays_one():
    dataset = dataset_of(3 * (0.7 * A) ** 2 / (1 + (0.7 * A) ** 2), a=A)
    rules = {"definitions": HILL, "costs": {"hill": 2}}
    model = search(dataset, functions=["add", "mul"], constraints=rules).recommended
    assert by_name(model) == "3*((k1*a)**2/(1 + (k1*a)**2))"
    assert [abs(constant.value) for constant in free_constants(model.tree)] == [pytest.approx(0.7)]
    assert model.complexity == 7


def test_the_line_itself_is_exempt_but_nothing_evolved_may_nest_wrongly_in_it():
    dataset = asked("y = 2.5*exp(f(a))*exp(exp(-b))", a=A, b=B, y=2.5 * np.exp(np.exp(-A / 2)) * np.exp(np.exp(-B)))
    front = search(dataset, 5, constraints={"forbidden_nestings": "exp in exp", "whole_numbers": True}).front
    assert front and all(model.formula.count("exp") == 3 and "2.5" in model.formula for model in front)


def test_the_size_limit_counts_the_line_too():
    dataset = asked("log(y) = f(a) + k*b", a=A, b=B, y=np.exp(np.sin(A) + A**2 / 9 + 0.3 * B))
    assert 8 <= max(size(model.tree) for model in search(dataset, 6, constraints={"max_size": 9}).front) <= 9


def test_a_named_constant_brings_the_unit_that_strict_units_lack():
    rules = {"strict_units": True, "named_constants": "g = 9.81 m/s^2"}
    for line in ("y = f(a)", "y = f(a) + k*b"):
        dataset = asked(line, a=A, b=B, y=2 * np.pi * np.sqrt(A / 9.81) + 0.3 * B * ("k" in line))
        model = search(replace(dataset, units={"a": "m", "b": "kg", "y": "s"}), constraints=rules).recommended
        assert by_name(model).startswith("2*pi*sqrt(a/g)")


def test_strict_units_allow_kilometres_beside_metres_and_a_fitted_power_of_a_ratio():
    dataset = Law("1000*a*(b/c)**0.37", {}, "km s min m").dataset(noise=0.01)
    model = search(dataset, 8, constraints={"strict_units": True}).recommended
    assert re.fullmatch(r"[\d.]+\*a[*/]\((b/c|c/b)\)\*\*\(?-?0\.3[67]\d*\)?", model.short_formula)


def test_a_constrained_search_goes_on_from_its_state_as_if_it_had_never_stopped():
    dataset = Law("a*sin(b*c/a) + 0.3*a", {}, "m s m/s m").dataset(noise=0.01)
    settings = SearchSettings.checked(constraints={"strict_units": True, "definitions": HILL, "max_constants": 2})
    first = Run(dataset, settings)
    first.finish(limits(2, 1))
    continued = Run(dataset, settings, first.state()).finish(limits(2, 2))
    assert formulas(continued) == formulas(Run(dataset, settings).finish(limits(4)))


@pytest.mark.parametrize(
    ("line", "settings", "cause"),
    [
        ("", {"method": "koza", "constraints": {"max_size": 9}}, "koza.*Size limit"),
        ("", {"functions": ["mul"], "constraints": {"whole_numbers": True}}, "addition, multiplication"),
        ("", {"constraints": {"required_inputs": "z"}}, "z is required, but is not an input"),
        ("", {"constraints": {"required_inputs": ["a", "b", "c"], "max_size": 4}}, "at least 5"),
        ("y = f(a)*exp(-k*b)", {"constraints": {"max_size": 6}}, "line alone has a size of at least 7"),
        ("y = k*a", {"constraints": {"required_inputs": "b"}}, "b is required"),
        ("", {"constraints": {"named_constants": "a = 2"}}, "a is a column"),
        ("y = g*a + f(b)", {"constraints": {"named_constants": "g = 9.81"}}, "end the line with"),
        ("", {"constraints": {"definitions": "w(u) = exp(exp(u))", "forbidden_nestings": "exp in exp"}}, "w has exp"),
        ("y = f(b, c)", {"constraints": {"strict_units": True}}, r"No combination of b \(s\) and c \(kg\)"),
        ("", {"constraints": {"strict_units": True, "required_inputs": "c"}}, "no other input can cancel"),
        ("y = f(a) + b", {"constraints": {"strict_units": True}}, "line itself do not agree"),
        ("y = f(a)*g(b)", {"constraints": {"strict_units": True}}, "leaves the unit of f and g open"),
    ],
)
def test_what_cannot_be_met_is_refused_before_the_run_with_its_cause(line, settings, cause):
    dataset = asked(line, a=A, b=B, c=C, y=A) if line else dataset_of(A, a=A, b=B, c=C)
    with pytest.raises(InputError, match=cause):
        Run(replace(dataset, units={"a": "m", "b": "s", "c": "kg", "y": "km"}), SearchSettings.checked(**settings))


def test_strict_units_name_the_columns_that_lack_a_unit():
    with pytest.raises(InputError, match="none for y and b"):
        search(replace(dataset_of(A, a=A, b=B), units={"a": "m"}), constraints={"strict_units": True})


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ({"costs": "exp = 0"}, "from 1 to 20"),
        ({"costs": "expo = 2"}, "cannot name “expo”"),
        ({"forbidden_nestings": "exp"}, "Write a nesting as"),
        ({"forbidden_nestings": 3}, "Write a nesting as"),
        ({"forbidden_nestings": "add in exp"}, "cannot name “add”"),
        ({"named_constants": "g = 9**9**9**9"}, "needs a number"),
        ({"named_constants": "exp = 2"}, "cannot be used as a name"),
        ({"named_constants": ["g = 1", "g = 2"]}, "given twice"),
        ({"definitions": "f(u) = u + v"}, "uses v"),
        ({"definitions": "f(u, v) = exp(u)"}, "does not use its argument v"),
        ({"definitions": "f(u) = f(u)"}, "neither built in nor defined"),
        ({"definitions": ["d(u) = u*u*u*u", f"e(u) = {'d(' * 30}u{')' * 30}"]}, "more than the limit"),
        ({"definitions": "f = 2"}, "begins with its name"),
    ],
)
def test_a_constraint_that_cannot_be_read_is_explained(constraints, cause):
    with pytest.raises(InputError, match=cause):
        SearchSettings.checked(constraints=constraints)


@pytest.mark.parametrize(
    ("formula", "settings", "cause"),
    [
        ("exp(exp(a))", {"constraints": {"forbidden_nestings": "exp in exp"}}, "exp inside exp"),
        ("a*b + a*a", {"gp": {"max_size": 5}}, "7 nodes"),
        ("sin(" * 36 + "a" + ")" * 36, {}, "too many terms and functions"),
        ("tanh(a)", {}, "tanh"),
        ("2*a", {"constants": False}, "constants are not ticked"),
        ("2*a", {"constraints": {"required_inputs": "b"}}, "required input b"),
    ],
)
def test_a_seed_that_the_search_would_drop_is_refused(formula, settings, cause):
    dataset = dataset_of(A * B + NOISE, a=A, b=B)
    check_seed(parse_formula("a*b"), dataset, SearchSettings.checked(**settings))
    with pytest.raises(InputError, match=cause):
        check_seed(parse_formula(formula), dataset, SearchSettings.checked(**settings))


def test_under_the_tightest_size_limit_the_required_inputs_alone_are_still_offered():
    dataset = dataset_of(7 * A**2 * np.sqrt(B) / C**3, a=A, b=B, c=C)
    front = search(dataset, 1, constraints={"required_inputs": ["a", "b", "c"], "max_size": 5}).front
    assert [(model.complexity, len(variables(model.tree))) for model in front] == [(5, 3)]


def test_a_constant_target_is_no_exact_fit_if_the_constraints_rule_out_its_value():
    snapshot = search(dataset_of(np.full(len(A), np.e), a=A), 3, constraints={"whole_numbers": True, "max_size": 3})
    assert (snapshot.ending, snapshot.front[0].formula) == (Ending.GENERATIONS, "3")


def test_a_users_function_of_a_constant_is_refused_as_a_value_and_not_as_a_failed_lookup():
    with pytest.raises(ValueError, match="hill of a constant"):
        to_sum(call("hill", Constant(2.0)))
