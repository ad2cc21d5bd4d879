"""How well the data pin down a model's constants, and so its curve. All of it assumes that the form is right."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gpstudio.analysis.noise import Method, Noise, study_noise
from gpstudio.analysis.ranges import Fitted, training_rows
from gpstudio.arrays import BoolArray, FloatArray, root_mean_square
from gpstudio.data.dataset import Dataset
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import Constant, Node, Path, walk_with_paths
from gpstudio.kernels.evaluation import evaluate, jacobian
from gpstudio.wording import listed

LEVEL = 0.95
ASSUMPTION = "They assume that the form of the equation is right."
_NOT_FITTED = "There are no error bars, since the constants are not at their least-squares values. A refit gives them."

_REDUNDANT = 1e-10  # a direction whose singular value is below this share of the largest changes nothing
_ENTANGLED = 0.9999  # the correlation past which two constants trade off almost freely


@dataclass(frozen=True)
class ConstantEstimate:
    path: Path
    name: str  # the user's name for it, or else c1, c2, ... from left to right
    value: float
    stderr: float | None  # None if the data do not determine it
    interval: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class Bands:
    """One value a row. The edges are `fit` plus and minus a half-width, which is NaN where it is unknown."""

    fit: FloatArray
    confidence: FloatArray  # where the true curve lies
    prediction: FloatArray  # where a new measurement falls


@dataclass(frozen=True, eq=False)
class Uncertainty:
    tree: Node
    constants: tuple[ConstantEstimate, ...] = ()  # the free ones, left to right
    noise: Noise | None = None  # None if nothing can be said; the warning then gives the cause
    warning: str | None = None  # a sentence, such as on constants that cannot be told apart
    root: FloatArray | None = None  # the covariance of the constants is root @ root.T

    @property
    def method(self) -> Method | None:
        return self.noise.method if self.noise else None

    @property
    def explanation(self) -> str:
        """The method, its assumption and any warning, for showing beside the intervals."""
        named = f"{LEVEL:.0%} intervals by {self.method.value}. {ASSUMPTION}" if self.method else None
        return " ".join(filter(None, (named, self.warning)))

    def bands(self, columns: Mapping[str, FloatArray], row_count: int) -> Bands:
        """At any points, such as the data's rows or a grid."""
        fit = evaluate(self.tree, columns, row_count)
        if self.noise is None or self.root is None:
            return Bands(fit, np.full(row_count, np.nan), np.full(row_count, np.nan))
        with np.errstate(all="ignore"):
            of_curve = np.hypot.reduce(jacobian(self.tree, columns, row_count) @ self.root, axis=1, initial=0.0)
            of_curve[np.isnan(fit)] = np.nan
            confidence = _quantile(self.noise.freedom) * of_curve
            scatter = _quantile(self.noise.scatter_freedom) * self.noise.scatter(fit)
            return Bands(fit, confidence, np.hypot(confidence, scatter))


def estimate_uncertainty(model: Fitted, dataset: Dataset) -> Uncertainty:
    """From the rows that the model was fitted on, by linearising it around its constants."""
    tree = model.tree
    if dataset.goal:
        return Uncertainty(tree, warning="Error bars are only for a formula that is fitted to the target itself.")
    free = [(path, node) for path, node in walk_with_paths(tree) if isinstance(node, Constant) and not node.fixed]
    names = [node.name or f"c{number}" for number, (_, node) in enumerate(free, 1)]

    def estimates(stderrs: list[float], reach: float = 0.0) -> tuple[ConstantEstimate, ...]:
        return tuple(
            ConstantEstimate(path, name, node.value, error, (node.value - reach * error, node.value + reach * error))
            if math.isfinite(error)
            else ConstantEstimate(path, name, node.value, None, None)
            for (path, node), name, error in zip(free, names, stderrs, strict=True)
        )

    columns, observed = training_rows(model, dataset)
    fit = evaluate(tree, columns, len(observed))
    with np.errstate(over="ignore"):
        residuals = observed - fit
    unknown = estimates([math.nan] * len(free))
    if not np.isfinite(residuals).all():
        return Uncertainty(tree, unknown, warning="There are no error bars, since the model is undefined on some rows.")
    # Each column is scaled to length 1, so that the size and unit of a constant play no part.
    slopes = np.nan_to_num(jacobian(tree, columns, len(observed)), posinf=0.0, neginf=0.0)
    lengths = np.array([root_mean_square(slope) * math.sqrt(len(observed)) or 1.0 for slope in slopes.T])
    basis, singular, directions = np.linalg.svd(slopes / lengths, full_matrices=False)
    rank = int(np.count_nonzero(singular > _REDUNDANT * singular.max(initial=0.0)))
    if len(observed) <= rank:
        return Uncertainty(
            tree, unknown, warning="There are no error bars, since there are no more rows than constants."
        )
    if _is_off_its_best_fit(basis[:, :rank], residuals, fit):
        return Uncertainty(tree, unknown, warning=_NOT_FITTED)

    noise = study_noise(basis[:, :rank], residuals, fit)
    shape = directions[:rank].T / singular[:rank]
    root = shape @ noise.root / lengths[:, None]
    undetermined = np.square(directions[:rank]).sum(axis=0) < 1 - 1e-8
    stderrs = np.where(undetermined, np.nan, np.hypot.reduce(root, axis=1, initial=0.0))
    shown = [f"{name} = {format_number(node.value, 4)}" for name, (_, node) in zip(names, free, strict=True)]
    warning = _warning(shown, undetermined, shape, stderrs / [abs(node.value) or 1.0 for _, node in free])
    return Uncertainty(tree, estimates(stderrs.tolist(), _quantile(noise.freedom)), noise, warning, root)


def _is_off_its_best_fit(basis: FloatArray, residuals: FloatArray, fit: FloatArray) -> bool:
    """Whether a refit would move the constants by over a standard error, as it may for ones that evolved at random."""
    scale = root_mean_square(residuals)
    return scale > 1e-9 * root_mean_square(fit) and bool(np.linalg.norm(basis.T @ (residuals / scale)) > 1)


def _quantile(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + LEVEL) / 2))


def _warning(shown: list[str], undetermined: BoolArray, shape: FloatArray, relative_errors: FloatArray) -> str | None:
    def those(flags: BoolArray) -> str:
        return listed([text for text, flag in zip(shown, flags, strict=True) if flag])

    if undetermined.sum() == 1:
        return f"The constant {those(undetermined)} has no effect on these rows, so the data do not determine it."
    if undetermined.any():
        return f"The constants {those(undetermined)} cannot be told apart: other values fit the data just as well."
    unit = shape / np.linalg.norm(shape, axis=1, keepdims=True)
    correlation = np.abs(unit @ unit.T - np.eye(len(unit)))
    entangled = (correlation > _ENTANGLED).any(axis=1) & (relative_errors > 0.25)
    if entangled.sum() > 1:
        return f"The constants {those(entangled)} can hardly be told apart: a change in one is made up by another."
    return None
