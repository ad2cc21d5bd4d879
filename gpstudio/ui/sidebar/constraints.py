"""The Constraints section of the sidebar."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.functions import SELECTABLE_FUNCTIONS
from gpstudio.expression.printer import format_number
from gpstudio.search.constraints.settings import HIGHEST_COST, NESTABLE_FUNCTIONS, NO_CONSTRAINTS, Constraints
from gpstudio.search.settings import SearchSettings
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe
from gpstudio.task.shapes import FINITE, TRENDS
from gpstudio.ui.background import Background, with_engine
from gpstudio.ui.sidebar.entries import EntryList
from gpstudio.ui.sidebar.form import SettingRow, SettingsForm
from gpstudio.ui.widgets import column, label, narrow_choice, offer, show_text
from gpstudio.ui.workspace import Workspace

_USUAL_CONSTANTS = (
    "g = 9.81 m/s^2",
    "c = 299792458 m/s",
    "G = 6.6743e-11 m^3/(kg s^2)",
    "R = 8.314462618 J/(mol K)",
    "kB = 1.380649e-23 J/K",
    "h = 6.62607015e-34 J s",
    "eps0 = 8.8541878e-12 F/m",
)
_USUAL_FUNCTIONS = (
    "hill(u) = u^2/(1 + u^2)",
    "gauss(u) = exp(-u^2/2)",
    "softplus(u) = log(1 + exp(u))",
    "hypot(u, v) = sqrt(u^2 + v^2)",
)
_MOST_SUGGESTED = 30  # inputs
_LISTS = ("shapes", "ranges", "required_inputs", "costs", "forbidden_nestings", "named_constants", "definitions")


class ConstraintsPanel(QWidget):
    edited = Signal(object)  # with the new constraints

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.form = SettingsForm(NO_CONSTRAINTS, leave_out=(*_LISTS, "strict_units"))
        self.required, self.priced = narrow_choice("Input to require"), narrow_choice("Function to give a cost")
        self.cost = QSpinBox(minimum=1, maximum=HIGHEST_COST, value=3)
        self.cost.setAccessibleName("Its cost")
        self.inner, self.outer = narrow_choice("Inner function"), narrow_choice("Outer function")
        for choice in (self.required, self.priced, self.inner, self.outer):
            choice.setPlaceholderText("Choose…")
        self.constant = _typed_or_chosen("Named constant to add", _USUAL_CONSTANTS)
        self.definition = _typed_or_chosen("Function to add", _USUAL_FUNCTIONS)
        self.shape = _typed_or_chosen("Shape to add", ["increasing in x"])
        self.range = _typed_or_chosen("Range to add", ["x = 0..30"])
        adders: tuple[tuple[Sequence[QWidget], Callable[[], str]], ...] = (
            ([self.shape], self.shape.currentText),
            ([self.range], self.range.currentText),
            ([self.required], self.required.currentText),
            ([self.priced, self.cost], lambda: f"{self.priced.currentText()} = {self.cost.value()}"),
            (
                [self.inner, label("in"), self.outer],
                lambda: f"{self.inner.currentText()} in {self.outer.currentText()}",
            ),
            ([self.constant], self.constant.currentText),
            ([self.definition], self.definition.currentText),
        )
        self.lists = {
            name: EntryList(Constraints.model_fields[name], *adder, partial(self._change, name))
            for name, adder in zip(_LISTS, adders, strict=True)
        }
        shapes, ranges, *others = self.lists.values()
        self.setLayout(column(shapes, ranges, self.form, *others, spacing=10))
        self.form.edited.connect(self.edited)
        workspace.opened.connect(self._start_afresh)
        workspace.settings_changed.connect(self._show)
        workspace.data_changed.connect(self._show)

    def problems(self) -> list[str]:
        """Take in what is being typed, and tell what cannot be used."""
        parts: list[SettingRow | EntryList] = [*self.form.all_rows(), *self.lists.values()]
        for part in parts:
            part.commit_typing()
        return [part.problem.text() for part in parts if part.problem.text()]

    def _change(self, name: str, value: Any) -> None:
        self.edited.emit(self.form.settings.changed(**{name: value}))

    def _start_afresh(self) -> None:
        assert self._workspace.project
        self.form.show_settings(self._workspace.project.settings.constraints)
        for entries in self.lists.values():
            entries.clear_typing()

    def _show(self) -> None:
        if not (project := self._workspace.project):
            return
        self.form.settings = constraints = project.settings.constraints
        for name, entries in self.lists.items():
            entries.show_entries(getattr(constraints, name))
        self._suggest_shapes(project.recipe)
        # What is set stays in sight, so that it can be taken out.
        can_have_shapes = project.task.fits_target and not project.task.varies_by_group
        self.lists["shapes"].setVisible(can_have_shapes or bool(constraints.shapes))
        self.lists["ranges"].setVisible(constraints.has_shapes)
        _offer(self.required, [name for name in project.recipe.used_inputs if name not in constraints.required_inputs])
        own = [definition.name for definition in constraints.defined.values()]
        _offer(self.priced, list(dict.fromkeys([*SELECTABLE_FUNCTIONS, *own])))
        for choice in (self.inner, self.outer):
            _offer(choice, list(dict.fromkeys([*NESTABLE_FUNCTIONS, *own])))

    def _suggest_shapes(self, recipe: Recipe) -> None:
        """Each can be edited before it is added."""
        target, inputs = recipe.target, recipe.used_inputs[:_MOST_SUGGESTED]
        trends = [f"{trend} in {name}" for name in inputs for trend in TRENDS]
        limits = [f"{target} >= 0", f"0 <= {target} <= 1", *(f"{target} = 0 at {name} = 0" for name in inputs[:1])]
        _suggest(self.shape, [*trends, *limits, FINITE])
        columns = self._workspace.subject.dataset.columns if self._workspace.subject else {}
        ends = ((name, float(columns[name].min()), float(columns[name].max())) for name in inputs if name in columns)
        _suggest(self.range, [f"{name} = {format_number(low)}..{format_number(high)}" for name, low, high in ends])


class Refusal(QWidget):
    """Says why the constraints cannot be met as soon as that is so, or that the data goes against them."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._background = workspace, Background(self)
        self.text = label(role="error", wrap=True)
        self.text.setAccessibleName("Why the constraints cannot be met")
        self.doubt = label(role="warning", wrap=True)
        layout = column(self.text, self.doubt)
        layout.setContentsMargins(10, 0, 10, 0)
        self.setLayout(layout)
        self.hide()
        workspace.settings_changed.connect(self._check)
        workspace.data_changed.connect(self._check)

    def _check(self) -> None:
        project = self._workspace.project
        if project and project.settings.constraints:
            work = partial(_refusal, project.table, project.recipe, project.settings)
            self._background.request(with_engine(work), self._show)
        else:
            self._background.cancel()
            self._show(("", ""))

    def _show(self, sentences: tuple[str, str]) -> None:
        for place, sentence in zip((self.text, self.doubt), sentences, strict=True):
            show_text(place, sentence)
        self.setVisible(any(sentences))


def _refusal(table: Table, recipe: Recipe, settings: SearchSettings) -> tuple[str, str]:
    """The cause of a refusal, and any doubt."""
    from gpstudio.search.constraints.satisfiability import check_constraints, doubt_of_constraints

    doubt = ""
    try:
        for equation in recipe.equations:
            check_constraints(dataset := build_dataset(table, equation), settings)
            doubt = doubt or doubt_of_constraints(dataset, settings.constraints)
    except InputError as error:
        return str(error), ""
    return "", doubt


def _typed_or_chosen(name: str, examples: Sequence[str]) -> QComboBox:
    choice = narrow_choice(name)
    choice.setEditable(True)
    choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    choice.setCompleter(None)  # type: ignore[arg-type]
    if line := choice.lineEdit():
        line.setAccessibleName(name)
    _suggest(choice, examples)
    return choice


def _suggest(choice: QComboBox, examples: Sequence[str]) -> None:
    """What is being typed stays."""
    if examples and list(examples) != [choice.itemText(place) for place in range(choice.count())]:
        typed = choice.currentText()
        offer(choice, {text: text for text in examples}, None)
        choice.setEditText(typed)
        if line := choice.lineEdit():
            line.setPlaceholderText(f"Such as {examples[0]}")


def _offer(choice: QComboBox, names: Sequence[str]) -> None:
    """The name that is chosen stays so."""
    offer(choice, {name: name for name in names}, choice.currentText())
