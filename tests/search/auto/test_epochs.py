"""The queue of epochs. Its lengths are scaled down here, so that a short search has restarts and forks in it."""

import json

import numpy as np
import pytest

from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.search.auto import archipelago, method
from gpstudio.search.run import Run
from gpstudio.search.settings import GPSettings, SearchSettings
from gpstudio.search.state import RunState
from tests.search.searching import limits
from tests.tables import dataset_of

RNG = np.random.default_rng(0)
A, B = RNG.uniform(1, 5, (2, 150))
TABLES = {
    "restart": dataset_of(30 * A + np.sqrt(1 + 2 * A * B**3) / np.log(3 + A * B), a=A, b=B),
    "fork": dataset_of(A * B + 2 * RNG.normal(size=150), a=A, b=B),
}
SETTINGS = SearchSettings(gp=GPSettings(population=32, max_size=20), known_curves=False)


@pytest.fixture(autouse=True)
def short_epochs(monkeypatch):
    for name, candidates in {
        "_OPENING": 128,
        "_LONGEST_EPOCH": 96,
        "_USUAL_RESTART": 64,
        "_LONGEST_RESTART": 160,
    }.items():
        monkeypatch.setattr(archipelago, name, candidates)
    monkeypatch.setattr(method, "_NOISE_REVIEW", 320)


def saved(run):
    state = run.state()
    return RunState(json.loads(json.dumps(state.values)), state.arrays)


def course(run):
    state = saved(run)
    arrays = {name: array.tolist() for name, array in state.arrays.items() if name != "curves"}
    return state.values["method"], state.values["candidates"], repr(arrays)


def after(generations, role="restart", jobs=1):
    run = Run(TABLES[role], SETTINGS)
    assert run.finish(limits(generations, jobs)).generation == generations
    return run


@pytest.mark.parametrize("role", TABLES)
def test_workers_and_saves_within_an_epoch_change_nothing(role):
    run, queues = Run(TABLES[role], SETTINGS), []
    for generations, jobs in [(33, 3), (41, 8), (1, 1), (25, 2)]:
        run.finish(limits(generations, jobs))
        queues.append(saved(run).values["method"])
        run = Run(TABLES[role], SETTINGS, saved(run))
    assert any(queue["taken"] for queue in queues)
    assert role in {order["role"] for order in queues[-1]["queue"]}
    assert course(run) == course(after(100, role))


def test_the_queue_grows_with_the_search():
    run = after(20)
    early = len(saved(run).values["method"]["queue"])
    run.finish(limits(230))
    assert early <= 4 and len(saved(run).values["method"]["queue"]) >= 16


def test_a_suggestion_does_not_wait_for_the_queue():
    law = np.sin(3.1 * A * B + B**2 / A)
    run = Run(dataset_of(law, a=A, b=B), SETTINGS.changed(gp=GPSettings(population=16)))
    assert run.finish(limits(200)).recommended.training.rmse > 0.01
    run.suggest(parse_formula("sin(3.1*a*b + b**2/a)"))
    assert run.finish(limits(11)).recommended.training.rmse < 1e-10


@pytest.mark.parametrize("damage", [{"island": 4}, {"max_cost": 10**6}, {"size": 0}, {"role": "other"}])
def test_a_damaged_queue_never_reaches_the_kernels(damage):
    state = saved(after(6))
    state.values["method"]["queue"][0] |= damage
    with pytest.raises(InputError, match="damaged"):
        Run(TABLES["restart"], SETTINGS, state)
