import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from gpstudio.expression.tree import size
from gpstudio.ui.panels.figures import ConstantsPanel
from gpstudio.ui.searching import Activity


@pytest.fixture
def sidebar(user):
    user.open_noisy_law()
    user.click("Constraints section")
    user.click("Units section")
    return user.window.sidebar


def type_unit(user, place, text):
    table = user.window.sidebar.units.table
    table.setCurrentCell(place, 0)
    user.qtbot.keyClick(table, Qt.Key_F2)
    (line,) = [line for line in table.findChildren(QLineEdit) if line.isVisible()]
    user.type(line, text)
    user.wait_until(lambda: not any(line.isVisible() for line in table.findChildren(QLineEdit)))
    user.settle()


def test_constraints_are_set_by_clicks_and_every_model_keeps_them(user, sidebar):
    panel = sidebar.constraints
    user.set("Size limit", "9")
    user.click("Whole numbers only")
    panel.required.setCurrentText("b")
    panel.priced.setCurrentText("div")
    for choice in (panel.inner, panel.outer):
        choice.setCurrentText("exp")
    for title in ("required inputs", "costs", "forbidden nestings"):
        user.click(f"Add to {title}")
    panel.constant.lineEdit().insert("three = 3")  # and not added: Run takes it in
    user.search(6)

    constraints = user.workspace.equation.settings.constraints
    assert (constraints.forbidden_nestings, list(constraints.named)) == (("exp in exp",), ["three"])
    assert all("b" in model.formula and model.complexity <= 9 for model in user.workspace.models)
    assert (user.workspace.selected.formula, user.workspace.selected.complexity) == ("3*a/b", 7)
    mine = user.try_formula("three/b")
    assert (mine.formula, mine.complexity) == ("3/b", size(mine.tree) + 2)
    assert user.button("Constraints section").text() == "Constraints (6 set)"
    user.click("Remove div = 3")
    assert user.workspace.project.settings.constraints.costs == ()


def test_what_cannot_be_read_or_met_is_said_in_place_and_stops_the_run(user, sidebar):
    user.type(sidebar.constraints.definition.lineEdit(), "hill(u) = v")
    assert "uses v" in sidebar.constraints.lists["definitions"].problem.text()
    user.click("Run")
    assert "uses v" in user.message()
    user.type(sidebar.constraints.definition.lineEdit(), "hill(u) = u/(1 + u)")
    user.click("Strict units")
    user.settle()
    assert "none for y, a and b" in sidebar.refusal.text.text() and sidebar.refusal.isVisible()
    user.click("Run")
    assert "none for y, a and b" in user.message()


def test_typed_units_reach_the_constants_and_can_be_undone(user, sidebar):
    for place, unit in enumerate(("km", "widgets", "m")):
        type_unit(user, place, unit)
    assert "“widgets”" in sidebar.units.note.text()
    user.try_formula("2*a/b")
    assert user.panel(ConstantsPanel).table.topLevelItem(0).text(1).endswith(" m·widgets/km")
    for _ in ("the formula", "the last unit"):
        sidebar.data.editor.undo_stack.undo()
    assert sidebar.units.table.item(2, 0).text() == ""


def test_a_seed_that_breaks_a_constraint_is_refused_before_it_is_handed_over(user, sidebar):
    for choice in (sidebar.constraints.inner, sidebar.constraints.outer):
        choice.setCurrentText("exp")
    user.click("Add to forbidden nestings")
    assert np.isfinite(user.try_formula("a/b*exp(exp(-a))").training.rmse)
    user.click("Search from this model")
    assert "It has exp inside exp" in user.message()
    assert user.workspace.activity is Activity.IDLE and not user.workspace.snapshot.front
