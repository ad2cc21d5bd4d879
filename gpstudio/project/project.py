"""A project in memory. It holds only immutable values, so a shallow copy can be saved from another thread."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Self

from gpstudio.analysis.model import Model
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.export.selection import Selection
from gpstudio.search.control import Control
from gpstudio.search.results import Ending, Snapshot
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.search.state import RunState
from gpstudio.search.turns import advance_in_turn
from gpstudio.task.dataset import Dataset
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import Task, task_of
from gpstudio.wording import counted

if TYPE_CHECKING:
    from gpstudio.dynamics.simulation import Simulation
    from gpstudio.search.run import Run


@dataclass(eq=False)
class RunRecord:
    """One search, with the question that it answered. Its table, recipe and settings never change.

    For a system it is the search for the first equation, and it holds a record for each further one.
    """

    table: Table
    recipe: Recipe
    settings: SearchSettings
    snapshot: Snapshot = field(default_factory=Snapshot)
    own_models: tuple[Model, ...] = ()  # typed, edited or refitted by the user
    state: RunState | None = None  # from which the search continues
    others: tuple["RunRecord", ...] = ()

    @property
    def equations(self) -> tuple["RunRecord", ...]:
        return (self, *self.others)

    @property
    def last_word(self) -> Snapshot:
        """The snapshot that tells how the whole run stands: of an equation that goes on, else of the worst ending."""
        rank = [*Ending, None].index
        return max((one.snapshot for one in self.equations), key=lambda one: (rank(one.ending), one.elapsed))

    @cached_property
    def task(self) -> Task:
        return task_of(self.recipe)

    @cached_property
    def dataset(self) -> Dataset:
        return build_dataset(self.table, self.recipe)

    @property
    def models(self) -> tuple[Model, ...]:
        """The front and the user's own models, by rising size."""
        distinct = dict.fromkeys((*self.snapshot.front, *self.own_models))
        return tuple(sorted(distinct, key=lambda model: (model.complexity, model.training.error)))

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

    def chosen(self, sizes: Sequence[int] | None = None) -> tuple[Model, ...]:
        """A model for each equation: those of these sizes, or else the recommended ones."""
        count = len(self.equations)
        if sizes and len(sizes) != count:
            raise InputError(f"The run has {counted(count, 'equation')}. Give one size for each.")
        wanted: Sequence[int | None] = sizes or count * (None,)
        return tuple(map(RunRecord.model, self.equations, wanted))

    def engine(self) -> "Run":
        """The search, ready to start or to continue where it was left."""
        from gpstudio.search.run import Run

        return Run(self.dataset, self.settings, self.state)

    def finish(self, limits: Limits) -> None:
        """Search on every equation until a limit is met, and keep the results."""
        engines = [equation.engine() for equation in self.equations]
        for place, snapshot in advance_in_turn(engines, limits, Control()):
            if refusal := refusal_in(snapshot):
                raise refusal
            if snapshot.ending:
                self.equations[place].snapshot, self.equations[place].state = snapshot, engines[place].state()

    def simulated(self, sizes: Sequence[int] | None = None) -> "Simulation":
        from gpstudio.dynamics.simulation import simulate  # SciPy's integrators are slow to import

        return simulate(self.table, self.recipe, self.chosen(sizes))

    def selection(self, chosen: Model | None = None, everything: bool = False) -> Selection:
        """What an exporter needs, for one model (by default the recommended one) or for all of them."""
        chosen = chosen or self.model()
        models = self.models if chosen in self.models else (*self.models, chosen)
        return Selection(self.dataset, chosen, models, everything, self.snapshot, self.settings, self.table.name)

    def whole_selection(self, models: Sequence[Model], everything: bool = False) -> Selection:
        """The same, with a model for each equation."""
        first, *others = (one.selection(model, everything) for one, model in zip(self.equations, models, strict=True))
        return replace(first, others=tuple(others))

    def copy(self) -> Self:
        duplicate = copy(self)
        duplicate.others = tuple(map(copy, self.others))
        return duplicate


def refusal_in(snapshot: Snapshot) -> InputError | None:
    """A search that fails before its first generation was never possible, so its question is what needs changing."""
    is_refused = snapshot.ending is Ending.FAILED and not snapshot.generation
    return InputError(str(snapshot.failure)) if is_refused else None


def regrouped(equations: Iterable[RunRecord]) -> list[RunRecord]:
    """The runs, from the records of all their equations in order. Raises ValueError if those do not fit together."""
    remaining, runs = iter(equations), []
    for run in remaining:
        run.others = tuple(islice(remaining, len(run.recipe.others)))
        if [(one.table, one.recipe) for one in run.others] != [(run.table, one) for one in run.recipe.equations[1:]]:
            raise ValueError("a system lacks one of its equations")
        runs.append(run)
    return runs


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

    @property
    def task(self) -> Task:
        return task_of(self.recipe)

    def new_run(self) -> RunRecord:
        """A record for a search with the present recipe and settings. Append it to `runs` once it has started."""
        others = tuple(RunRecord(self.table, recipe, self.settings) for recipe in self.recipe.equations[1:])
        return RunRecord(self.table, self.recipe, self.settings, others=others)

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
        return replace(self, runs=[run.copy() for run in self.runs])
