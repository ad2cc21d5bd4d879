"""Short searches on formulas, for the tests of this folder."""

import numpy as np

from gpstudio.expression.parser import parse_formula
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from tests.tables import dataset_of


def data_from(formula, names="uvw", rows=60):
    columns = dict(zip(names, np.random.default_rng(0).uniform(-2, 2, (len(names), rows)), strict=True))
    return dataset_of(evaluate(parse_formula(formula), columns, rows), **columns)


def finish(run, generations, jobs=1):
    snapshot = run.finish(Limits(max_time=None, generations=generations, jobs=jobs))
    assert snapshot.ending is not Ending.FAILED, snapshot.failure
    return snapshot


def search(dataset, generations, **settings):
    return finish(Run(dataset, SearchSettings.checked(**settings)), generations)
