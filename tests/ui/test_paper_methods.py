import pytest
from PySide6.QtCore import Qt

from gpstudio.expression.printer import format_formula
from gpstudio.search import warm_up
from gpstudio.ui.panels.progress import CurvesPanel
from gpstudio.ui.panels.simplified import SimplifiedForm
from gpstudio.ui.panels.tree import TreePanel


@pytest.fixture(scope="module", autouse=True)
def tree_kernels():
    warm_up.start(with_plain_trees=True).done.result()


def test_an_evolved_program_has_its_simplified_form_under_its_tree(user, qtbot):
    user.open_noisy_law()
    qtbot.keyClick(user.window.sidebar.search.rows["method"].editor, Qt.Key_End)
    user.search(12)
    form = user.panel(TreePanel).findChild(SimplifiedForm)
    model = next(model for model in user.workspace.models if model.simplified)
    user.workspace.select(model)
    user.settle()
    assert form.isVisible() and form.equation.terms
    assert form.equation.accessibleDescription() == format_formula(model.simplified)
    user.workspace.select(user.workspace.models[0])
    assert not form.isVisible()


def test_gp_de_shows_how_the_selected_models_constants_converged(user, qtbot):
    user.open_noisy_law()
    qtbot.keyClick(user.window.sidebar.search.rows["method"].editor, Qt.Key_Down)
    user.search(1)
    panel = user.panel(CurvesPanel)
    user.click("DE")
    user.settle()
    errors = panel.plot.chart.traces[0].y
    assert len(errors) > 25 and errors[-1] == pytest.approx(user.workspace.selected.training.rmse)
