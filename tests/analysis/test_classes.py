import numpy as np
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from gpstudio.analysis.classes import class_scores


@pytest.mark.parametrize(("rows", "decimals"), [(20, 1), (300, 2), (20_000, 9)])
def test_scores_agree_with_scikit_learn_under_ties_and_weights(rows, decimals):
    random = np.random.default_rng(rows)
    chances, weights = random.random(rows).round(decimals), random.uniform(0.1, 3, rows)
    is_positive = random.random(rows) < chances
    scores = class_scores(chances, is_positive, weights)
    assert scores.accuracy == pytest.approx(accuracy_score(is_positive, chances > 0.5, sample_weight=weights))
    assert scores.auc == pytest.approx(roc_auc_score(is_positive, chances, sample_weight=weights))
    false, true = scores.roc
    assert (false[0], true[0], false[-1], true[-1]) == (0, 0, 1, 1) and len(false) <= 500
    assert np.trapezoid(true, false) == pytest.approx(scores.auc, abs=1e-3)


def test_an_undefined_row_counts_as_wrong_and_one_class_has_no_curve():
    chances, ones = np.array([0.1, 0.9, np.nan, np.nan]), np.ones(4)
    scores = class_scores(chances, np.array([False, True, False, True]), ones)
    assert (scores.accuracy, scores.auc, scores.found_at(0.1), scores.found_at(0.5)) == (0.5, 0.25, 0, 0.5)
    alike = class_scores(chances, np.ones(4, bool), ones)
    assert (alike.accuracy, alike.baseline, alike.auc, alike.roc) == (0.25, 1, None, None)
