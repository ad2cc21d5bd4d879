"""What a dataset's error is called, wherever it is listed or plotted."""

from gpstudio.data.choices.goals import Equation
from gpstudio.data.choices.losses import LOSSES
from gpstudio.data.dataset import Dataset
from gpstudio.data.recipe import Recipe


def counts_errors_alike(one: Recipe, other: Recipe) -> bool:
    """Whether their errors can share an axis."""

    def way(recipe: Recipe) -> object:
        return recipe.loss, recipe.weighting, bool(recipe.form and recipe.form.is_logistic)

    return way(one) == way(other)


def error_name(dataset: Dataset) -> str:
    """Of `Metrics.error`."""
    if isinstance(dataset.goal, Equation):
        return "Residual"
    name = LOSSES[dataset.loss].error
    is_weighted = dataset.weights is not None or dataset.errors is not None
    return f"{name} (weighted)" if is_weighted else name
