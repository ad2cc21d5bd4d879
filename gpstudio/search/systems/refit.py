"""Fitting a system that the user has put together to the trajectories, on all their rows."""

from collections.abc import Sequence

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.search.settings import SearchSettings
from gpstudio.search.systems.search import SystemSearch
from gpstudio.search.systems.verdict import models_of
from gpstudio.task.dataset import Dataset
from gpstudio.task.recipe import Recipe


def refit_system(
    table: Table, recipe: Recipe, datasets: Sequence[Dataset], settings: SearchSettings, models: Sequence[Model]
) -> dict[int, Model]:
    """With a dataset and a model for each equation. The result has the differential ones, by their places."""
    search = SystemSearch(table, recipe, datasets, settings, models, on_all_rows=True)
    own = [models[place] for place in search.system.equations]
    starts = next((one.trajectory.starts[0].values for one in own if one.trajectory), np.nan)
    if not (entries := search.refitted(tuple(one.tree for one in own), np.array(starts))):
        raise InputError("These equations cannot be simulated along the data, so they cannot be fitted to it.")
    if not search.keeps_shapes(entries[0]):
        raise InputError("Fitted to all rows, these equations cannot be proven to keep the shape constraints.")
    return dict(zip(search.system.equations, models_of(search, entries[0].shot), strict=True))
