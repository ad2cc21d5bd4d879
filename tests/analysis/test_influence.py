import numpy as np
import pytest

from gpstudio.analysis.edits import prune, replace_node, round_node, roundings
from gpstudio.analysis.influence import input_importance, node_impacts, response_curve
from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import subtree, walk_with_paths
from gpstudio.model_selection.scoring import refit, score
from tests.tables import dataset_of

A, B, C = np.random.default_rng(0).permuted(np.tile(np.linspace(1, 3, 101), (3, 1)), axis=1)
DATASET = dataset_of(a=A, b=B, c=C, y=3 * A + B)


def model(formula):
    return score(parse_formula(formula), DATASET)


def test_importance_is_each_inputs_share():
    shares = input_importance(model("b + 3*a"), DATASET)
    assert list(shares) == ["a", "b"]
    assert shares == pytest.approx({"a": 0.75, "b": 0.25}, abs=0.02)
    assert input_importance(model("5"), DATASET) == {}


def test_a_response_curve_runs_past_the_data_with_the_others_held():
    curve = response_curve(model("3*a + b*c"), DATASET, "a", {"b": 10})
    assert (curve.training_range, curve.x[0], curve.x[-1]) == ((1, 3), 0.5, 3.5)
    assert curve.y == pytest.approx(3 * curve.x + 20)


def test_impact_singles_out_the_parts_that_matter():
    impacts = node_impacts(model("3*a + 0.001*sin(b)"), DATASET)
    assert len(impacts) == 8
    assert min(impacts[()], impacts[0,], impacts[0, 0], impacts[0, 1]) > 0.9
    assert max(impact for path, impact in impacts.items() if path[:1] == (1,)) < 0.001


@pytest.mark.parametrize(
    ("formula", "path", "pruned"),
    [
        ("3*a + b + 0.1", (1,), "3*a + b"),
        ("3*a + b", (1,), "3*a + 2"),
        ("1 + 3*a + b", (1,), "1 + 3*a"),
        ("3*a*b", (1,), "3*a"),
        ("a + 3*b**2", (1, 1, 0), "a + 12"),
        ("a**1.01", (1,), "a"),
        ("0.1 - a", (0,), "-a"),
        ("a*b/b", (), "2"),
    ],
)
def test_pruning_leaves_no_idle_constant(formula, path, pruned):
    assert format_formula(prune(model(formula), path, DATASET), 6) == pruned


@pytest.mark.parametrize("formula", ["2/a - exp(-0.5*b)**c", "log(a - 2) + where(b > 2, 1, c)", "5"])
def test_every_node_can_be_pruned_or_says_why_not(formula):
    original = model(formula)
    assert all(0 <= impact <= 1 for impact in node_impacts(original, DATASET).values())
    for path, _ in walk_with_paths(original.tree):
        try:
            pruned = prune(original, path, DATASET)
        except InputError as error:
            assert "cannot be taken out" in str(error)
        else:
            assert refit(pruned, DATASET).complexity <= original.complexity


def test_a_replaced_node_is_refitted():
    edited = refit(replace_node(model("2*c + b").tree, (0, 1), "a", DATASET), DATASET)
    assert edited.short_formula == "3*a + b"
    with pytest.raises(InputError, match="no column named y"):
        replace_node(edited.tree, (1,), "y", DATASET)


def test_a_rounded_constant_survives_a_refit_and_remembers_its_value():
    rounded = refit(round_node(model("3.9*a + 0.5*b").tree, (0, 0)), DATASET)
    assert (subtree(rounded.tree, (0, 0)).value, subtree(rounded.tree, (0, 0)).estimate) == (4, 3.9)
    assert [format_formula(choice) for choice in roundings(6.27)] == ["6", "6.5", "6.3", "6.27", "2*pi"]
    assert [format_formula(choice) for choice in roundings(6.674e-11)] == ["7e-11", "6.7e-11", "6.67e-11"]


@pytest.mark.parametrize("formula", ["2.9*a + b**1.1", "logistic(a)*7.123456789012345 - minimum(b, 1e-7)"])
def test_a_displayed_model_can_be_pasted_back(formula):
    shown = refit(parse_formula(formula), DATASET)
    assert model(shown.formula).loss == pytest.approx(shown.loss, rel=1e-9, abs=1e-25)
