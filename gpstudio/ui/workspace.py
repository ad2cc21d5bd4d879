"""Everything that the window shows, in one place. Views read it, observe its signals, and ask it for changes."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from gpstudio.data.dataset import Dataset
from gpstudio.data.goals import Goal
from gpstudio.data.preparing import build_dataset
from gpstudio.data.recipe import Recipe
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.export.selection import Selection
from gpstudio.expression.tree import Node
from gpstudio.project.project import Project, RunRecord
from gpstudio.search.results import Ending, Model, Snapshot
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.ui.background import Background
from gpstudio.ui.searching import Activity, Search
from gpstudio.ui.subject import Subject

_MOST_COMPARED = 4  # as many as have a colour of their own


class Workspace(QObject):
    opened = Signal()  # another project; every other signal follows
    data_changed = Signal()
    settings_changed = Signal()
    runs_changed = Signal()  # which runs there are, which is shown, or which are compared
    advanced = Signal()  # a new snapshot
    models_changed = Signal()
    selection_changed = Signal()
    activity_changed = Signal()
    modified = Signal()  # something that a save would keep
    part_pointed = Signal(object)  # a subtree of the selected model, or None
    exclusion_requested = Signal(int)  # with a row of the table
    news = Signal(str)  # a few words on what was just done
    failed = Signal(Exception)

    def __init__(self, parent: QObject, history: QUndoStack) -> None:
        super().__init__(parent)
        self.history = history
        self.project: Project | None = None
        self.run: RunRecord | None = None  # the one shown
        self.models: tuple[Model, ...] = ()
        self.selected: Model | None = None
        self.comparing = True
        self._chosen: Model | None = None  # by the user; else the selection follows the recommendation
        self._dataset: Dataset | Exception | None = None
        self.search = Search(self)
        self.search.advanced.connect(self._show_progress)
        self.search.activity_changed.connect(self.activity_changed)
        self.search.failed.connect(self.failed)
        self._preparing, self.fitting, self.writing = Background(self), Background(self), Background(self)
        self._preparing.failed.connect(self._take_dataset)
        self.fitting.failed.connect(self.failed)
        self.writing.failed.connect(self.failed)

    # What is shown

    @property
    def activity(self) -> Activity:
        return self.search.activity

    @property
    def snapshot(self) -> Snapshot:
        return self.run.snapshot if self.run else Snapshot()

    @property
    def following(self) -> bool:
        return self._chosen is None

    @property
    def subject(self) -> Subject | None:
        """Models are always shown on the data that they were fitted to."""
        if self.project and self.run and self.models:
            recipe = self.project.recipe if self.run.table is self.project.table else self.run.recipe
            return Subject(self.run.dataset, self.selected, recipe.excluded_rows)
        return Subject(self._dataset) if isinstance(self._dataset, Dataset) else None

    @property
    def goal(self) -> Goal:
        """Of what is shown."""
        source = self.run if self.models else self.project
        return source.recipe.goal if source else None

    @property
    def compared(self) -> dict[str, Snapshot]:
        return {self.name_of(run): run.snapshot for run in self.comparable_runs() if self.comparing}

    @property
    def is_outdated(self) -> bool:
        """Whether the data has changed since the run that is shown."""
        return bool(self.project and self.run and not self.project.has_data_of(self.run))

    @property
    def can_continue(self) -> bool:
        at_rest = self.activity is Activity.IDLE and self.snapshot.ending is not Ending.EXACT
        return bool(at_rest and self.project and self.run and self.project.can_continue(self.run))

    def name_of(self, run: RunRecord) -> str:
        assert self.project
        return f"Run {self.project.runs.index(run) + 1}"

    def comparable_runs(self) -> list[RunRecord]:
        """The latest other runs whose errors are in the same units."""
        if not (self.project and self.run):
            return []
        others = [run for run in self.project.runs if run is not self.run and run.snapshot.front]
        others = [run for run in others if run.recipe.goal == self.run.recipe.goal]
        return [run for run in others if run.recipe.target == self.run.recipe.target][-_MOST_COMPARED:]

    def selection(self, everything: bool) -> Selection:
        """The selected model, or all of them, for an exporter."""
        assert self.run
        return self.run.selection(self.selected, everything)

    def is_own(self, model: Model) -> bool:
        return model not in self.snapshot.front and self.run is not None and model in self.run.own_models

    # The project and its settings

    def open(self, project: Project) -> None:
        assert self.activity is Activity.IDLE
        self.project, self.run = project, None
        self.fitting.cancel()
        self._prepare()
        self._show_latest_run()
        for signal in (self.opened, self.data_changed, self.settings_changed, self.activity_changed):
            signal.emit()

    def set_data(self, table: Table, recipe: Recipe) -> None:
        assert self.project
        self.project.table, self.project.recipe = table, recipe
        self._prepare()
        self.data_changed.emit()
        self.modified.emit()

    def request_exclusion(self, row: int) -> None:
        """Of a row that is shown, or its return."""
        assert self.project
        if self.run and self.models and self.run.table is not self.project.table:
            self.news.emit("These points are from an earlier reading of the file. Press Run to plot the present one.")
        else:
            self.exclusion_requested.emit(row)

    def set_settings(self, settings: SearchSettings) -> None:
        assert self.project
        self.project.settings = settings
        self.settings_changed.emit()
        self.modified.emit()

    def set_limits(self, limits: Limits) -> None:
        assert self.project
        self.project.limits = limits
        self.modified.emit()

    def write(self, path: Path, save: Callable[[Path], None], then: Callable[[], None] = lambda: None) -> None:
        """Save a file in the background, after any that is still being written."""

        def saved(_: None) -> None:
            then()
            self.news.emit(f"Saved {path.name}.")

        self.writing.wait()
        self.writing.request(partial(save, path), saved)

    def _prepare(self) -> None:
        assert self.project
        self._dataset = None
        self._preparing.request(partial(build_dataset, self.project.table, self.project.recipe), self._take_dataset)

    def _take_dataset(self, dataset: Dataset | Exception) -> None:
        self._dataset = dataset
        self.data_changed.emit()

    def current_dataset(self) -> Dataset:
        """The data as it is now prepared. Raises what is wrong with it, if anything is."""
        self._preparing.wait()
        if isinstance(self._dataset, Exception):
            raise self._dataset
        assert self._dataset
        return self._dataset

    # Runs and models

    def show_run(self, run: RunRecord | None) -> None:
        self.run, self._chosen = run, None
        self._list_models()
        for signal in (self.runs_changed, self.advanced, self.models_changed, self.selection_changed):
            signal.emit()

    def _show_latest_run(self) -> None:
        self.show_run(self.project.runs[-1] if self.project and self.project.runs else None)

    def delete_run(self) -> None:
        assert self.project and self.run and self.activity is Activity.IDLE
        self.project.runs.remove(self.run)
        self._show_latest_run()
        self.modified.emit()

    def compare(self, comparing: bool) -> None:
        self.comparing = comparing
        self.runs_changed.emit()

    def new_run(self) -> RunRecord:
        """Show a run on the data and settings as they are now. One that holds only the user's formulas will do."""
        project, dataset = self.project, self.current_dataset()
        assert project
        if not dataset.inputs:
            raise InputError("No input is chosen. Tick at least one under Data.")
        if self.run and not self.snapshot.front and not self.is_outdated:
            run = self.run
            run.settings, run.snapshot, run.state = project.settings, Snapshot(), None
        else:
            run = project.new_run()
            run.dataset = dataset
            project.runs.append(run)
        self.show_run(run)
        self.modified.emit()
        return run

    def select(self, model: Model | None) -> None:
        """With None, follow the recommended model."""
        self._chosen = model
        self._list_models()
        self.models_changed.emit()

    def step(self, places: int) -> None:
        if self.selected and 0 <= (index := self.models.index(self.selected) + places) < len(self.models):
            self.select(self.models[index])

    def set_own_models(self, run: RunRecord, models: Iterable[Model], selected: Model | None) -> None:
        run.own_models = tuple(models)
        if run is not self.run and self.activity is Activity.IDLE and self.project and run in self.project.runs:
            self.show_run(run)
        if run is self.run:
            self.select(selected)
        self.modified.emit()

    def _list_models(self) -> None:
        own = self.run.own_models if self.run else ()
        # A model that the user is looking at stays, even after the search has bettered it.
        shown = dict.fromkeys(filter(None, (*self.snapshot.front, *own, self._chosen)))
        models = tuple(sorted(shown, key=lambda model: (model.complexity, -model.training.rmse)))
        selected = self._chosen or self.snapshot.recommended or next(iter(own), None)
        changes = [(self.models_changed, models != self.models), (self.selection_changed, selected != self.selected)]
        self.models, self.selected = models, selected
        for signal, changed in changes:
            if changed:
                signal.emit()

    # Searching

    def start(self, seeds: Iterable[Node] = ()) -> None:
        self.new_run()
        self.carry_on(seeds)

    def carry_on(self, seeds: Iterable[Node] = ()) -> None:
        assert self.project and self.run
        self.search.start(self.run, self.project.limits, seeds)

    def _show_progress(self) -> None:
        self._list_models()
        self.advanced.emit()
        self.modified.emit()
