"""Which inputs the selected model rests on, and how it responds to each."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QProgressBar, QRadioButton, QSlider, QWidget

from gpstudio.analysis.ranges import training_ranges
from gpstudio.charts.fit import response_chart
from gpstudio.charts.subject import Subject
from gpstudio.expression.tree import variables
from gpstudio.ui import numbers
from gpstudio.ui.panels.behaviour import Behaviour
from gpstudio.ui.panels.panel import NO_MODEL, Panel, PlotPanel
from gpstudio.ui.widgets import STRETCH, column, label, menu_text, row, scrolling, show_text
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import listed

_SLIDER_STEPS = 200


@dataclass(frozen=True)
class Input:
    name: str
    share: float
    low: float
    high: float
    typical: float


class InputRow(QWidget):
    """An input's importance, and the value at which it is held while another one is plotted."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.input, self.value = Input("", 0, 0, 0, 0), 0.0
        self.plotted = QRadioButton()
        self.bar, self.share = QProgressBar(textVisible=False), label()
        self.slider, self._shown = QSlider(Qt.Orientation.Horizontal), label(role="muted")
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.valueChanged.connect(self._move)
        self.plotted.toggled.connect(self._show_value)
        self.bar.setFixedWidth(110)
        for text, widest in ((self.share, "100%"), (self._shown, "held at −0.0000000")):
            text.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest))
            text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(
            column(row(self.plotted, STRETCH, self.bar, self.share), row(self.slider, self._shown), spacing=2)
        )

    def show_input(self, shown: Input, title: str, value: float) -> None:
        self.input, self.value = shown, value
        self.plotted.setText(menu_text(title))
        self.plotted.setAccessibleName(f"Plot the response to {title}")
        self.slider.setAccessibleName(f"Value at which {title} is held")
        self.bar.setAccessibleName(f"Importance of {title}")
        self.bar.setValue(round(100 * shown.share))
        self.share.setText(f"{shown.share:.0%}")
        self.slider.blockSignals(True)
        self.slider.setValue(round(_SLIDER_STEPS * (value - shown.low) / ((shown.high - shown.low) or 1)))
        self.slider.blockSignals(False)
        self._show_value()

    def _move(self, step: int) -> None:
        self.value = self.input.low + (self.input.high - self.input.low) * step / _SLIDER_STEPS
        self._show_value()
        self.moved.emit()

    def _show_value(self) -> None:
        self.slider.setEnabled(not self.plotted.isChecked())
        self._shown.setText("plotted" if self.plotted.isChecked() else f"held at {numbers.short(self.value, 4)}")


class InputsPanel(Panel):
    changed = Signal()  # which input is plotted, or where the others are held

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Which inputs matter")
        self.rows: list[InputRow] = []  # those in use; spare ones are hidden, for the next model
        self._all_rows: list[InputRow] = []
        self._choice = QButtonGroup(self)
        self._choice.buttonClicked.connect(self.changed)
        self._list = column(spacing=12)
        self.note = label(role="muted", wrap=True)
        self.behaviour = Behaviour(workspace)
        self.arrange(scrolling(column(self._list, self.note, self.behaviour, STRETCH, spacing=12)))
        self.observe(workspace.selection_changed, workspace.settings_changed)

    @property
    def plotted(self) -> str | None:
        return next((one.input.name for one in self.rows if one.plotted.isChecked()), None)

    @property
    def held(self) -> dict[str, float]:
        return {one.input.name: one.value for one in self.rows}

    def refresh(self) -> None:
        subject = self.workspace.subject
        self.behaviour.refresh()
        if subject and subject.model:
            self.analyse(partial(_study, subject), partial(self._show_inputs, subject))
        else:
            self.background.cancel()
            self._show_inputs(None, [])

    def _show_inputs(self, subject: Subject | None, inputs: list[Input]) -> None:
        plotted, held = self.plotted, self.held
        while len(self._all_rows) < len(inputs):
            self._all_rows.append(added := InputRow())
            added.moved.connect(self.changed)
            self._choice.addButton(added.plotted)
            self._list.addWidget(added)
        self.rows = self._all_rows[: len(inputs)]
        for one in self._all_rows:
            one.setVisible(one in self.rows)
        for one, shown in zip(self.rows, inputs, strict=True):
            value = held.get(shown.name, shown.typical)
            title = subject.label(shown.name) if subject else ""
            one.show_input(shown, title, value if shown.low <= value <= shown.high else shown.typical)
            if one is self.rows[0] or shown.name == plotted:
                one.plotted.setChecked(True)
        show_text(self.note, _note(subject, self.held) if subject else NO_MODEL)
        self.changed.emit()


def _study(subject: Subject) -> list[Input]:
    from gpstudio.analysis.influence import input_importance, typical_inputs

    model, dataset = subject.model, subject.dataset
    assert model
    ranges, typical = training_ranges(model, dataset), typical_inputs(model, dataset)
    return [
        Input(name, share, *ranges[name], typical[name]) for name, share in input_importance(model, dataset).items()
    ]


def _note(subject: Subject, used: dict[str, float]) -> str:
    unused = [subject.label(name) for name in subject.dataset.inputs if name not in used]
    meaning = "A bar is an input's share of how far the predictions move when one input is shuffled." if used else ""
    return "\n\n".join(filter(None, (meaning, f"This model does not use {listed(unused)}." if unused else "")))


class ResponsePanel(PlotPanel):
    def __init__(self, workspace: Workspace, inputs: InputsPanel) -> None:
        super().__init__(workspace, "Response")
        self._inputs = inputs
        self.arrange(self.plot, controls=[self.picture_button(self.plot)])
        self.observe(inputs.changed)

    def refresh(self) -> None:
        subject, name = self.workspace.subject, self._inputs.plotted
        if not (subject and subject.model):
            self.show_message(NO_MODEL)
        elif name in variables(subject.model.tree):
            self.work_out(partial(response_chart, subject, str(name), self._inputs.held))
        else:
            self.show_message(
                "" if variables(subject.model.tree) else "This model is a constant, so it responds to no input."
            )
