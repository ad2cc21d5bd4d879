"""Models that the user makes from others or from text. Each is fitted in the background, and can be undone."""

from collections.abc import Callable
from dataclasses import replace
from types import ModuleType

from PySide6.QtGui import QUndoCommand

from gpstudio.analysis.model import Model
from gpstudio.errors import InputError
from gpstudio.expression.definitions import read_with_own_names
from gpstudio.expression.parser import FormulaError
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import Node, Path, variables
from gpstudio.search.constraints.settings import NO_CONSTRAINTS, Constraints
from gpstudio.task.dataset import Dataset
from gpstudio.ui.background import with_engine
from gpstudio.ui.dynamics.refitting import refit_selected_system
from gpstudio.ui.searching import Activity
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import listed


def try_formula(workspace: Workspace, text: str) -> None:
    """The text may begin with the target and an equals sign, as the equation is shown."""
    fresh = workspace.activity is Activity.IDLE and (workspace.equation is None or workspace.is_outdated)
    dataset = workspace.current_dataset() if fresh or not workspace.equation else workspace.equation.dataset
    assert workspace.project
    settings = (workspace.project if fresh or not workspace.equation else workspace.equation).settings
    tree = read_formula(text, dataset, settings.constraints)
    # Text does not say which constants were snapped, so a listed model that is pasted back stands for itself.
    typed = format_formula(tree)
    tree = next((model.tree for model in workspace.models if typed in (model.formula, model.short_formula)), tree)
    if fresh:
        workspace.new_run()
    _add(workspace, "my formula", lambda dataset: _scoring().refit(tree, dataset))


def read_formula(text: str, dataset: Dataset, constraints: Constraints = NO_CONSTRAINTS) -> Node:
    left, equals, right = text.partition("=")
    if dataset.task.is_implicit:  # its constant is worked out anew
        text, equals = left, ""
    if equals and left.strip() != dataset.target:
        raise FormulaError(f"Only the target, {dataset.target}, can stand before the equals sign.")
    # Blanks keep the position of any error true to what was typed.
    return read_with_own_names(
        " " * len(left + equals) + right if equals else text, dataset.inputs, constraints.named, constraints.defined
    )


def refit_on_all_rows(workspace: Workspace) -> None:
    model, recommended = _selected(workspace), workspace.snapshot.recommended
    if recommended and recommended.trajectory and workspace.all_selected:
        refit_selected_system(workspace)
        return

    def refitted(dataset: Dataset) -> Model:
        fit: Model = _scoring().refit(model.tree, dataset, on_all_rows=True)
        return replace(fit, name=model.name)

    _add(workspace, "refit on all rows", refitted)


def undo_snap(workspace: Workspace, model: Model, path: Path) -> None:
    _add(workspace, "freeing of a constant", lambda dataset: _scoring().undo_snap(model, path, dataset))


def change_tree(workspace: Workspace, model: Model, what: str, change: Callable[[Dataset], Node]) -> None:
    _add(workspace, what, lambda dataset: _scoring().refit(change(dataset), dataset, model.fitted_on_all_rows))


def search_from(workspace: Workspace, model: Model) -> None:
    """Let the search breed from this model, and get it going if it is not. One that it would drop is refused."""
    assert workspace.project and workspace.equation
    equation, searching = workspace.equation, workspace.activity is not Activity.IDLE
    dataset = equation.dataset if searching else workspace.current_dataset()
    settings = (equation if searching else workspace.project).settings
    if missing := set(variables(model.tree)) - set(dataset.inputs):
        raise InputError(f"This model uses {listed(sorted(missing))}, which is no longer an input.")

    def check() -> None:
        from gpstudio.search.constraints.seeds import check_seed

        check_seed(model.tree, dataset, settings)

    def hand_over(_: None) -> None:
        if workspace.equation is not equation:
            return
        if workspace.activity is not Activity.IDLE:
            workspace.search.suggest(model.tree)
        elif workspace.can_continue:
            workspace.carry_on([model.tree])
        else:
            workspace.start([model.tree])

    workspace.fitting.request(with_engine(check), hand_over)


def remove(workspace: Workspace, model: Model) -> None:
    assert workspace.equation
    others = [other for other in workspace.equation.own_models if other != model]
    workspace.history.push(_OwnModelsChange(workspace, "removal of a model", others, None))


def _selected(workspace: Workspace) -> Model:
    if workspace.selected is None:
        raise InputError("No model is selected.")
    return workspace.selected


def _scoring() -> ModuleType:
    from gpstudio.model_selection import scoring  # brings in Numba, which the window must not wait for

    return scoring


def _add(workspace: Workspace, what: str, make: Callable[[Dataset], Model]) -> None:
    equation = workspace.equation
    assert equation

    def made() -> Model:
        from gpstudio.expression.signs import with_plain_signs
        from gpstudio.search.constraints.shape_keeper import held_to_shapes

        model = held_to_shapes(make(equation.dataset), equation.dataset, equation.settings.constraints)
        tree = with_plain_signs(model.tree)
        return replace(model, tree=tree, cost=equation.settings.constraints.cost(tree))

    def keep(model: Model) -> None:
        workspace.news.emit("")
        if workspace.equation is equation:
            models = list(dict.fromkeys([*equation.own_models, model]))
            workspace.history.push(_OwnModelsChange(workspace, what, models, model))

    workspace.news.emit("Fitting…")
    workspace.fitting.request(with_engine(made), keep)


class _OwnModelsChange(QUndoCommand):
    def __init__(self, workspace: Workspace, what: str, models: list[Model], selected: Model | None) -> None:
        super().__init__(what)
        assert workspace.equation
        self._workspace, self._equation = workspace, workspace.equation
        self._before = (list(self._equation.own_models), None if workspace.following else workspace.selected)
        self._after = (models, selected)

    def redo(self) -> None:
        self._workspace.set_own_models(self._equation, *self._after)

    def undo(self) -> None:
        self._workspace.set_own_models(self._equation, *self._before)
