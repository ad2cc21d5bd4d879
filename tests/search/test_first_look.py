import threading

import numpy as np

from gpstudio.search import warm_up
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from tests.tables import dataset_of


def test_known_curves_are_shown_while_the_breeder_compiles_and_change_no_result(monkeypatch):
    x = np.linspace(0.05, 4, 40)
    dataset = dataset_of(212 * x / (0.6 + x) + np.random.default_rng(0).normal(0, 1, 40), x=x)
    limits, settings = Limits(max_time=None, generations=2, jobs=1), SearchSettings.checked(gp={"population": 64})
    expected = Run(dataset, settings).finish(limits)

    is_compiled = threading.Event()
    slow = warm_up.WarmUp(lambda: is_compiled.wait(60), 2)
    slow.count()
    monkeypatch.setattr(warm_up, "start", lambda *_: slow)
    snapshots = Run(dataset, settings).advance(limits)
    first = next(snapshots)
    is_compiled.set()
    assert first.compiling and "Michaelis" in first.recommended.name
    assert list(snapshots)[-1].front == expected.front
