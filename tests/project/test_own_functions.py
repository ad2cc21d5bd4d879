"""Release 0.1.0 saved this sample, after six generations with hump(u) = u/(1 + u**2) and ramp(u) = u*tanh(u)."""

import numpy as np
import pytest

from gpstudio.data.table import Table
from gpstudio.project.prediction import predict
from gpstudio.project.storage import load_project
from gpstudio.search.settings import Limits
from tests.project.make_sample import SAMPLES


@pytest.fixture
def run():
    return load_project(SAMPLES / "version-1-own-functions.gpstudio").runs[0]


def test_it_predicts_as_it_did(run):
    a, b = np.array([[0.5, 2.0], [1.0, 2.5]])
    predicted = predict(run, run.chosen(), Table.from_arrays([a, b], ["a", "b"])).values
    np.testing.assert_allclose(predicted, 3.5880253715733486 * (a / (1 + a**2)) ** 2 + 2.209041341367006 * b)


def test_its_saved_genomes_still_mean_the_same_functions(run):
    assert {34, 35} <= set(run.equations[0].state.arrays["champions_gene_function"])
    saved = run.chosen()[0]  # it calls hump
    run.finish(Limits(max_time=None, generations=1, jobs=1))  # this spells the front anew from the genomes
    assert saved.loss in [pytest.approx(model.loss, rel=1e-9) for model in run.equations[0].snapshot.front]


def test_it_continues_to_the_law(run):
    run.finish(Limits(max_time=None, generations=30, jobs=1))
    assert run.equations[0].snapshot.generation == 36
    assert "tanh(b)" in run.chosen()[0].formula
    assert run.chosen()[0].loss < 2e-4  # the noise has a variance of 1e-4
