"""The ways of counting a model's error that a user can choose from, and what weighs each row."""

from typing import Literal, NamedTuple

from gpstudio.data.value import Value
from gpstudio.errors import InputError

Loss = Literal["squared", "absolute", "huber", "relative", "logarithmic", "worst-case", "log-loss"]


class LossWords(NamedTuple):
    title: str
    error: str  # what the listed figure is called
    explanation: str


LOSSES: dict[Loss, LossWords] = {
    "squared": LossWords("Squared error", "RMSE", "The usual choice, for noise of about one size on every row."),
    "absolute": LossWords("Absolute error", "MAE", "A few wild values hardly move the fit."),
    "huber": LossWords("Huber", "Huber error", "Squared for ordinary rows and absolute for wild ones."),
    "relative": LossWords("Relative error", "Relative RMSE", "Errors count as a share of the target."),
    "logarithmic": LossWords("Logarithmic error", "Log RMSE", "For a positive target that spans decades."),
    "worst-case": LossWords("Worst-case error", "Largest error", "Only the largest error counts."),
    "log-loss": LossWords("Log loss", "Log loss", "For two classes: the formula gives the chance of one."),
}


def without_two_classes(target: str) -> InputError:
    return InputError(f"Log loss needs a target of two classes, and a line such as {target} = logistic(f(x)).")


class Weighting(Value):
    """A row of weight 2 counts as two rows. Measurement errors are standard deviations, and divide the residuals."""

    column: str
    kind: Literal["weights", "errors"] = "weights"
