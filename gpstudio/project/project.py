"""A project in memory. It holds only immutable values, so a shallow copy can be saved from another thread."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from gpstudio.data.dataset import Dataset
from gpstudio.data.preparing import build_dataset
from gpstudio.data.recipe import Recipe
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.export.selection import Selection
from gpstudio.search.results import Model, Snapshot
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.search.state import RunState

if TYPE_CHECKING:
    from gpstudio.search.run import Run


@dataclass(eq=False)
class RunRecord:
    """One search, with the question that it answered. Its table, recipe and settings never change."""

    table: Table
    recipe: Recipe
    settings: SearchSettings
    snapshot: Snapshot = field(default_factory=Snapshot)
    own_models: tuple[Model, ...] = ()  # typed, edited or refitted by the user
    state: RunState | None = None  # from which the search continues

    @cached_property
    def dataset(self) -> Dataset:
        return build_dataset(self.table, self.recipe)

    @property
    def models(self) -> tuple[Model, ...]:
        """The front and the user's own models, by rising size."""
        distinct = dict.fromkeys((*self.snapshot.front, *self.own_models))
        return tuple(sorted(distinct, key=lambda model: (model.complexity, model.training.rmse)))

    def model(self, size: int | None = None) -> Model:
        """The best model of a size, or else the recommended one."""
        if not self.models:
            raise InputError("The run has found no model yet.")
        if size is None:
            return self.snapshot.recommended or self.models[0]
        for model in self.models:
            if model.complexity == size:
                return model
        sizes = ", ".join(dict.fromkeys(str(model.complexity) for model in self.models))
        raise InputError(f"There is no model of size {size}. The sizes are {sizes}.")

    def engine(self) -> "Run":
        """The search, ready to start or to continue where it was left."""
        from gpstudio.search.run import Run

        return Run(self.dataset, self.settings, self.state)

    def selection(self, chosen: Model | None = None, everything: bool = False) -> Selection:
        """What an exporter needs, for one model (by default the recommended one) or for all of them."""
        chosen = chosen or self.model()
        models = self.models if chosen in self.models else (*self.models, chosen)
        return Selection(self.dataset, chosen, models, everything, self.snapshot, self.settings, self.table.name)


@dataclass(eq=False)
class Project:
    """The recipe, settings and limits are those for the next search.

    A run keeps its own table, which is another one if the file has been read again with other options.
    """

    table: Table
    recipe: Recipe
    settings: SearchSettings = field(default_factory=SearchSettings.checked)
    limits: Limits = field(default_factory=Limits.checked)
    runs: list[RunRecord] = field(default_factory=list)  # oldest first

    def new_run(self) -> RunRecord:
        """A record for a search with the present recipe and settings. Append it to `runs` once it has started."""
        return RunRecord(self.table, self.recipe, self.settings)

    def has_data_of(self, run: RunRecord) -> bool:
        return run.table is self.table and run.recipe == self.recipe

    def can_continue(self, run: RunRecord) -> bool:
        """Whether the run has a state, and still answers the present question."""
        return run.state is not None and self.has_data_of(run) and run.settings == self.settings

    def run(self, number: int | None = None) -> RunRecord:
        """A run by its number from 1, or else the latest."""
        if not self.runs:
            raise InputError("The project holds no search yet. Run one first.")
        if number is not None and not 1 <= number <= len(self.runs):
            raise InputError(f"There is no run {number}. The project's runs go from 1 to {len(self.runs)}.")
        return self.runs[-1 if number is None else number - 1]

    def copy(self) -> Self:
        """The project as it is now, which later changes leave alone."""
        return replace(self, runs=[copy(run) for run in self.runs])
