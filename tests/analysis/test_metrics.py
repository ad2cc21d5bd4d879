import numpy as np

from gpstudio.analysis.metrics import measure


def test_the_mean_has_an_r2_of_exactly_zero():
    for observed in np.random.default_rng(0).normal(5, 1, (50, 20)):
        assert measure(np.full(20, round(observed.mean(), 7)), observed).r2 == 0
