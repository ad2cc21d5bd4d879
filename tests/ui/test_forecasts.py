import numpy as np
from PySide6.QtCore import Qt

from gpstudio.ui.forecasts import panels
from tests.series import simulated
from tests.ui.test_dynamics import ask_for, pages
from tests.ui.user import drawn


def test_a_forecast_is_compared_with_no_change_and_runs_past_the_data(user):
    user.open(user.write_table(year=1950 + np.arange(50), y=100 * 1.02 ** np.arange(50)))
    assert ask_for(user, "A forecast").startswith("y = f(lag(y, 1), lag(y, 2), ")
    user.set("Cores", "1")
    user.search(2)
    assert pages(user) & {"Simulation", "Forecast"} == {"Forecast"}
    panel = user.panel(panels.ForecastPanel)
    panel.rows.setValue(3)
    user.settle()
    line = drawn(panel)["Forecast"]
    assert {"No change", "One step", "Recursive"} < set(drawn(user.panel(panels.BacktestPanel)))
    np.testing.assert_allclose([line.x, line.y], [[1999, 2000, 2001, 2002], 100 * 1.02 ** np.r_[49:53]])
    assert user.panel(panels.ForecastErrorsPanel).table.topLevelItem(1).text(0) == "No change"


def test_the_order_of_a_forecast_is_shown_and_can_be_chosen(user):
    steps = np.random.default_rng(0).permutation(40)
    user.open(user.write_table(k=steps % 20, pot=steps // 20, y=(1 + steps // 20) * 0.9 ** (steps % 20)))

    def choose(dialog):
        assert dialog.order.text() == "Earlier rows are those higher up in the file."
        dialog.order_by.setCurrentText("k")
        assert dialog.order.text() == "Earlier rows are those with an earlier k, within each pot."

    ask_for(user, "A forecast", choose)
    user.set("Cores", "1")
    user.search(2)
    panel = user.panel(panels.ForecastPanel)
    user.wait_until(lambda: panel.table)
    k, y, _, _, pot = (column.values for column in panel.table.columns)
    assert set(pot) == {0, 1}
    np.testing.assert_allclose(y, (1 + pot) * 0.9**k)


def test_a_scenario_is_typed_where_the_model_needs_one_and_the_fan_opens(user):
    rate = np.random.default_rng(0).normal(5, 1, 80)
    user.open(user.write_table(t=np.arange(80), rate=rate, y=simulated("AR(1)", 80) + 10 * rate))
    ask_for(user, "A forecast", lambda dialog: dialog.drivers.items_by_name["rate"].setCheckState(Qt.Checked))
    user.set("Cores", "1")
    user.search(2)
    panel, ahead = user.panel(panels.ForecastPanel), user.panel(panels.AheadPanel)
    assert "later values of rate" in panel.plot.chart.message and not panel.save.isEnabled()
    user.type(ahead.fields["rate"], "four")
    assert "needs numbers" in panel.plot.chart.message
    user.type(ahead.fields["rate"], "5, 9")
    user.settle()
    fan, line = drawn(panel)["50%, 80% and 95% bands"], drawn(panel)["Forecast"]
    np.testing.assert_allclose(line.y[[1, -1]], [60, 100], atol=5)
    widths = fan.upper - fan.y
    assert 0 == widths[0] < widths[1] < widths[-1]
    assert [column.label for column in panel.table.columns] == ["t", "forecast y", "y lower 95%", "y upper 95%"]
