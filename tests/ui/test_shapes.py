import numpy as np
import pytest

from gpstudio.kernels.evaluation import evaluate
from gpstudio.ui.panels.inputs import InputsPanel


@pytest.fixture
def panel(user):
    x = np.linspace(0.5, 10, 40)
    user.open(user.write_table(x=x, y=5 * x / (2 + x) + np.random.default_rng(0).normal(0, 0.05, 40)))
    user.set("Cores", "1")
    user.set("Genetic programming: Population", "64")
    user.click("Constraints section")
    return user.window.sidebar.constraints


def rises(model, high):
    return np.diff(evaluate(model.tree, {"x": np.linspace(0.5, high, 500)}, 500)).min() >= -1e-9


def test_a_turn_is_forbidden_in_one_click_and_edits_and_refits_then_keep_to_that(user, panel):
    assert not rises(user.try_formula("1 + 2*x - 3*x**2"), 10)
    behaviour = user.panel(InputsPanel).behaviour
    user.click("Add the constraint “increasing in x”")
    user.settle()
    assert panel.lists["shapes"].entries == ("increasing in x",)
    assert panel.range.itemText(0) == "x = 0.5..10"
    user.type(panel.range.lineEdit(), "x = 0.5..20")
    user.search(3)
    assert rises(user.try_formula("1 + 2*x - 3*x**2"), 20)
    user.click("Refit on all rows")
    user.settle()
    assert user.workspace.selected.fitted_on_all_rows
    assert all(rises(model, 20) for model in user.workspace.models)
    assert behaviour.note.text() == "Proven over x = 0.5..20: increasing in x; finite."
    listed = user.workspace.models
    user.set("Try my formula", "sin(x)")
    assert "breaks “increasing in x” near x = " in user.message()
    assert user.workspace.models == listed


def test_shapes_that_cannot_be_read_or_met_or_that_the_data_goes_against_are_told_at_once(user, panel):
    refusal = user.window.sidebar.refusal
    assert not panel.lists["ranges"].isVisible()
    user.type(panel.shape.lineEdit(), "wiggly")
    assert "“wiggly” is not a shape" in panel.lists["shapes"].problem.text()
    panel.shape.setCurrentIndex(panel.shape.findText("decreasing in x"))
    user.click("Add to shapes")
    user.settle()
    assert refusal.doubt.isVisible() and "goes against “decreasing in x”" in refusal.doubt.text()
    user.type(panel.shape.lineEdit(), "increasing in x")
    assert refusal.text.isVisible() and "Only a model without x" in refusal.text.text()
