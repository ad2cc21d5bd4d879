"""The interface of a noise model, and its plainest case."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.tree import Node

if TYPE_CHECKING:
    from gpstudio.noise.covariance import Covariance


class WorkingFit(NamedTuple):
    """A weighted least-squares problem that stands in for a likelihood."""

    target: FloatArray
    weights: FloatArray | None  # multiply the residuals


class Whitened(NamedTuple):
    """A fit as the ordinary least squares that behaves like it, so that one theory of errors serves every loss."""

    weights: FloatArray  # multiply the model's derivatives
    residuals: FloatArray


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """How the measurements on some rows scatter about a model. This class is normal noise, and so least squares.

    The class says what a kind of noise is called and what it can do. An instance holds the rows. Methods take
    `fitted`, the model's values after the link function, if there is one.
    """

    title: ClassVar[str] = "Squared error"
    error_name: ClassVar[str] = "RMSE"  # of the figure that models are listed with
    explanation: ClassVar[str] = "The usual choice, for noise of about one size on every row."
    is_least_squares: ClassVar[bool] = True  # whether one weighted fit maximises the likelihood
    sharpnesses: ClassVar[Sequence[float]] = ()  # if not, one for each round of reweighting; a smooth loss comes first
    allows_outliers: ClassVar[bool] = False
    sets_the_scale: ClassVar[bool] = False  # so that it cannot be combined with measurement errors or a transform
    no_error_bars: ClassVar[str] = ""  # why there are none, if so

    target: FloatArray
    weights: FloatArray | None = None  # multiply the residuals; they hold the counts too, and have a mean square of one
    counts: FloatArray | None = None  # how many rows each one stands for
    spread: float = 1.0  # of the target, against which errors are given

    # What it makes of the rows

    @staticmethod
    def check(target: FloatArray, label: str) -> None:
        """Raises InputError if such noise could not have given these values."""

    @staticmethod
    def deviations(target: FloatArray, errors: FloatArray | None) -> FloatArray | None:
        """Each row's standard deviation, up to a common factor. None if they are all alike."""
        return errors

    @staticmethod
    def transform(target: Node) -> Node | None:
        """A function of both the target and the model, on whose scale the noise lies."""
        return None

    @staticmethod
    def link(model: Node) -> Node | None:
        """A function of the model alone, as in a generalised linear model."""
        return None

    # Likelihood

    @staticmethod
    def size_of(residuals: FloatArray, counts: FloatArray | None) -> float:
        """The scale of the noise that is likeliest to leave these residuals."""
        return root_mean_square(residuals if counts is None else residuals * np.sqrt(counts / counts.mean()))

    def error(self, fitted: FloatArray) -> float:
        """Falls as the likelihood rises. It is relative to the spread, and infinite where the model is undefined."""
        residuals = self.residuals(fitted) / self.spread
        return self.size_of(residuals, self.counts) if np.isfinite(residuals).all() else math.inf

    @classmethod
    def listed_error(
        cls, predicted: FloatArray, observed: FloatArray, counts: FloatArray | None, errors: FloatArray | None
    ) -> float:
        """The figure that a model is listed with, from its values for the target itself."""
        residuals = cls.listed_residuals(predicted, observed)
        if errors is not None:  # scaled so that equal errors change nothing
            residuals = residuals / errors / root_mean_square(1 / errors)
        return cls.size_of(residuals, counts) if np.isfinite(residuals).all() else math.inf

    @staticmethod
    def listed_residuals(predicted: FloatArray, observed: FloatArray) -> FloatArray:
        return predicted - observed

    # Working weights

    def for_breeding(self) -> WorkingFit:
        """The least squares on which forms are bred, before any model is known."""
        return WorkingFit(self.target, self.weights)

    def working_fit(self, fitted: FloatArray, sharpness: float) -> WorkingFit:
        """One round of iteratively reweighted least squares."""
        return WorkingFit(self.target, self.weights)

    # Whitening and covariance

    @cached_property
    def row_scales(self) -> FloatArray | float:
        """The weights without the counts: one over each row's standard deviation."""
        scales = 1.0 if self.weights is None else self.weights
        return scales if self.counts is None else scales / np.sqrt(self.counts / self.counts.mean())

    def residuals(self, fitted: FloatArray) -> FloatArray:
        """Each on the scale of its row's error."""
        return self.row_scales * (fitted - self.target)

    def whitened(self, fitted: FloatArray) -> Whitened:
        weights, residuals = np.ones(len(fitted)) if self.weights is None else self.weights, -self.residuals(fitted)
        pulls = self.influence(residuals) if np.isfinite(residuals).all() else residuals
        return Whitened(weights, pulls * (weights / self.row_scales))

    @staticmethod
    def influence(residuals: FloatArray) -> FloatArray:
        """How hard each residual pulls on the fit (the influence function of robust statistics)."""
        return residuals

    def covariance(self, basis: FloatArray, residuals: FloatArray, predicted: FloatArray) -> "Covariance":
        """Of a fit, in an orthonormal basis of its whitened derivatives."""
        from gpstudio.noise.covariance import sandwich  # SciPy is slow to import

        return sandwich(basis, residuals, predicted)

    def scatter_per_residual(self, predicted: FloatArray) -> FloatArray:
        """How far a new measurement scatters about these values for each unit of the whitened residuals."""
        return np.ones(len(predicted))
