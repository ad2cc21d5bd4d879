"""Error bars for a law with no target."""

import math

import numpy as np
from scipy.special import stdtrit

from gpstudio.analysis.model import Model
from gpstudio.analysis.uncertainty import ConstantEstimate, Uncertainty, named_constants
from gpstudio.fitting.formulations import implicit_formulation
from gpstudio.fitting.implicit import autocorrelation_of
from gpstudio.fitting.implicit_noise import inliers_of
from gpstudio.noise.covariance import LEVEL
from gpstudio.task.dataset import Dataset

_MOST_PERSISTENCE = 0.99


def law_uncertainty(model: Model, dataset: Dataset) -> Uncertainty:
    """Of the fitted constants and, without groups, of the right side. The noise may differ from row to row."""
    tree, rows = inliers_of(model.tree, implicit_formulation(dataset).sample(model.fitted_on_all_rows))
    listed = named_constants(tree)
    spare = rows.row_count - rows.group_count - len(listed)
    if model.flaw or spare < 1:
        return Uncertainty(tree, warning="A flawed law, or one with no rows to spare, has no error bars.")
    if isinstance(model.constant, float):
        listed.append(((), dataset.target, model.constant))
    persistence = min(max(autocorrelation_of(rows.predicted(tree)), 0.0), _MOST_PERSISTENCE)
    inflation = math.sqrt(rows.row_count / spare * (1 + persistence) / (1 - persistence))
    errors = inflation * np.hypot.reduce(rows.influences(tree), axis=1)
    reach = float(stdtrit(spare, (1 + LEVEL) / 2))
    constants = (
        ConstantEstimate(path, name, value, error, (value - reach * error, value + reach * error))
        for (path, name, value), error in zip(listed, errors.tolist(), strict=False)
    )
    return Uncertainty(tree, tuple(constants), method="the sandwich estimate for the rows' distances")
