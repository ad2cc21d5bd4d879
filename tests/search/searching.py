"""Short, seeded searches for the tests."""

from gpstudio.data.table import Table
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.holdout import Holdout
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset


def limits(generations, jobs=None):
    return Limits(max_time=None, generations=generations, jobs=jobs)


def search(dataset, generations=25, **settings):
    snapshot = Run(dataset, SearchSettings.checked(**settings)).finish(limits(generations))
    assert snapshot.failure is None, snapshot.failure
    return snapshot


def formulas(snapshot):
    return [model.formula for model in snapshot.front]


def asked(line, loss=None, weighting=None, **columns):
    """The dataset of a target line, with no rows held out."""
    table = Table.from_arrays(columns.values(), list(columns))
    recipe = read_line(table, default_recipe(table, holdout_fraction=0), line).recipe
    return build_dataset(table, recipe.changed(loss=loss, weighting=weighting, holdout=Holdout()))
