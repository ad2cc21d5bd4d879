"""The Statistics page, and the bands and the inverse on the Predict page."""

from gpstudio.ui.panels.predict import TypedValuesPanel
from gpstudio.ui.panels.statistics import ChecksPanel, ComparisonPanel, DerivedPanel
from gpstudio.ui.panels.validation import ValidationPanel
from tests.inference.test_statistics import X, Y
from tests.tables import project_of


def opened(user):
    project = project_of({"x": X, "y": Y}, ["1.3875 + 0.8136*x", "11.684*x/(4.5166 + x)", "1.105*x"])
    user.workspace.open(project)


def test_a_model_is_tested_compared_and_derived_from(user):
    opened(user)
    assert "Lack of fit" in user.panel(ChecksPanel).failed.text()
    comparison = user.panel(ComparisonPanel)
    assert "F(1, 13)" in comparison.verdict.text() and "optimistic" in comparison.verdict.text()
    comparison.other.activated.emit(1)
    user.settle()
    assert "no F-test" in comparison.verdict.text()

    derived = user.panel(DerivedPanel)
    for typed in ("<b>a = 1", "at_two = curve(2)"):
        derived.field.setText(typed)
        derived.add.trigger()
        user.settle()
        assert ("needs a name" in derived.problem.text()) == ("<" in typed)
    assert user.workspace.equation.derived == ("at_two = curve(2)",)
    assert derived.table.topLevelItem(0).text(1).startswith("3.0")
    derived.table.topLevelItem(0).setSelected(True)
    derived.remove.trigger()
    assert user.workspace.equation.derived == ()


def test_a_run_is_cross_validated_and_a_validation_can_be_stopped(user):
    user.open_noisy_law()
    user.search(1)
    panel = user.panel(ValidationPanel)
    panel.count.setValue(40)
    panel.button.click()
    user.wait_until(lambda: "cannot make 40 folds" in panel.problem.text())
    panel.count.setValue(2)
    for _ in range(2):
        panel.button.click()
    assert not panel.work.busy and user.workspace.equation.validation is None
    panel.button.click()
    user.wait_until(lambda: panel.table.topLevelItemCount())
    assert panel.table.topLevelItem(0).text(1) == str(user.workspace.equation.validation.scores["error"])
    assert "2 folds of random rows" in panel.status.text() and not panel.problem.isVisible()


def test_a_typed_value_is_read_forwards_and_backwards(user):
    opened(user)
    user.workspace.select(user.workspace.snapshot.front[1])
    panel = user.panel(TypedValuesPanel)
    panel.fields["x"].setText("2")
    user.settle()
    assert panel.result.text().startswith("3.58") and panel.band.text().startswith("95% of new measurements")
    panel.backwards.setChecked(True)
    user.settle()
    panel.fields["y"].setText("3.586")
    user.settle()
    assert panel.result.text().startswith("2.000") and panel.band.text().startswith("95% interval: 1.")
