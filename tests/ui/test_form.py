from typing import Literal

import pytest
from pydantic import Field
from PySide6.QtCore import Qt

from gpstudio.data.value import Value
from gpstudio.search.settings import DESettings, GPSettings, Limits, SearchSettings
from gpstudio.ui.sidebar.blocks import BuildingBlocks
from gpstudio.ui.sidebar.form import SettingsForm


def shown(qtbot, settings, **options):
    form = SettingsForm(settings, **options)
    qtbot.addWidget(form)
    form.show()
    return form


def type_in(qtbot, setting, text):
    setting.editor.selectAll()
    qtbot.keyClick(setting.editor, Qt.Key_Delete)
    qtbot.keyClicks(setting.editor, text)
    qtbot.keyClick(setting.editor, Qt.Key_Return)


def test_every_parameter_is_there_with_an_explanation(qtbot):
    form = shown(qtbot, SearchSettings.checked(), leave_out=BuildingBlocks.FIELDS)
    assert form.groups["gp"].rows.keys() == GPSettings.model_fields.keys()
    assert form.groups["de"].rows.keys() == DESettings.model_fields.keys()
    assert all(setting.editor.accessibleDescription() for setting in form.all_rows())


def test_a_nested_value_is_changed_and_reset(qtbot):
    form = shown(qtbot, SearchSettings.checked(), leave_out=BuildingBlocks.FIELDS)
    tolerance = form.groups["de"].rows["tolerance"]
    assert not tolerance.reset.isEnabled()
    type_in(qtbot, tolerance, "2.5e-12")
    type_in(qtbot, form.rows["seed"], "4294967295")
    assert (form.settings.de.tolerance, form.settings.seed) == (2.5e-12, 4294967295)
    qtbot.mouseClick(tolerance.reset, Qt.LeftButton)
    assert form.settings == SearchSettings.checked(seed=4294967295)
    assert float(tolerance.editor.text()) == form.settings.de.tolerance


def test_an_empty_limit_is_no_limit(qtbot):
    form = shown(qtbot, Limits.checked())
    type_in(qtbot, form.rows["max_time"], "")
    assert form.settings.max_time is None


@pytest.mark.parametrize("text", ["0", "-3", "1,5", "soon", "nan", "inf"])
def test_a_bad_value_is_explained_and_not_taken(qtbot, text):
    form = shown(qtbot, Limits.checked())
    type_in(qtbot, form.rows["max_time"], text)
    assert form.settings == Limits.checked()
    assert form.rows["max_time"].problem.text() == "Time limit must be a number such as 0.5, above 0."


def test_choices_and_switches_need_no_code_of_their_own(qtbot):
    class Later(Value):
        loss: Literal["squared", "absolute"] = Field("squared", title="Loss")
        strict: bool = Field(False, title="Strict")

    form = shown(qtbot, Later())
    qtbot.keyClick(form.rows["loss"].editor, Qt.Key_Down)
    qtbot.keyClick(form.rows["strict"].editor, Qt.Key_Space)
    assert form.settings == Later(loss="absolute", strict=True)
