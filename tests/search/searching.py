"""Short, seeded searches for the tests."""

import numpy as np

from gpstudio.data.dataset import Dataset
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings


def dataset_of(y, held_out=None, **inputs):
    columns = {name: np.asarray(column, float) for name, column in (inputs | {"y": y}).items()}
    flags = np.zeros(len(y), bool) if held_out is None else held_out
    return Dataset("y", tuple(inputs), columns, {name: name for name in columns}, flags)


def limits(generations, jobs=None):
    return Limits(max_time=None, generations=generations, jobs=jobs)


def search(dataset, generations=25, **settings):
    snapshot = Run(dataset, SearchSettings.checked(**settings)).finish(limits(generations))
    assert snapshot.failure is None
    return snapshot


def formulas(snapshot):
    return [model.formula for model in snapshot.front]
