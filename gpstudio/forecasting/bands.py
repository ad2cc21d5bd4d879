"""The bands of a forecast, from simulated futures. Each has its own form, constants and shocks."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.fitting.noise_learning import likelihood_at
from gpstudio.fitting.objective import Objective
from gpstudio.forecasting.history import History
from gpstudio.forecasting.one_step_fit import OneStepFit
from gpstudio.forecasting.recursion import Recursion
from gpstudio.forecasting.shocks import Shocks
from gpstudio.task.dataset import Dataset

LEVELS = (0.95, 0.8, 0.5)
_MOST_PATHS, _FEWEST_PATHS = 4000, 200  # for each series
_MOST_VALUES = 20_000_000  # of all paths together, unless that leaves too few
_MOST_VALUES_AT_ONCE = 1_000_000  # that the paths look back on
_MOST_SYSTEMS = 8
_MOST_ROWS = 2**15  # of each series, the latest, that say how the model errs
_FEWEST_SPARE_ROWS = 2


class Rivalry(NamedTuple):
    """The other forms that one equation may have."""

    dataset: Dataset  # that they were fitted to
    rivals: Sequence[Model]  # each with its support


@dataclass(frozen=True, eq=False)
class _System:
    """One form for each equation, with the errors that they have made together."""

    recursion: Recursion
    fits: Sequence[OneStepFit]
    trained: Sequence[BoolArray]  # which rows of each fit its constants come from
    shocks: Shocks
    groups: IntArray  # the place of each of the future's groups among those of the fits

    def futures(self, origins: IntArray, rows: int, rng: np.random.Generator) -> Iterator[FloatArray]:
        history = self.recursion.history
        groups = self.groups[history.groups[1][origins]]
        sizes, shocks = self.shocks.sizes[:, None] * self.shocks.doubts(groups, rng), self.shocks.drawn(groups, rng)
        changes = {
            name: size[:, None] * fit.drawn(trained, groups, rng)
            for name, fit, trained, size in zip(history.targets, self.fits, self.trained, sizes, strict=True)
        }

        def disturb(name: str, values: FloatArray) -> FloatArray:
            place = history.targets.index(name)
            return self.fits[place].disturbed(values, sizes[place] * errors[place])

        errors = next(shocks)
        for values in self.recursion.steps(origins, rows, changes, disturb):
            yield values
            errors = next(shocks)


@np.errstate(all="ignore")
def bands(
    past: History,
    future: History,
    models: Sequence[Model],
    rivalries: Sequence[Rivalry],
    origins: IntArray,
    central: FloatArray,
) -> FloatArray:
    """The edges around the `central` forecasts, by side, level, target, series and step. NaN where unknown.

    `past` holds the rows that the models were fitted and tested on.
    """
    rows, rng = central.shape[-1], np.random.default_rng(0)
    systems = [
        (share, system)
        for chosen, share in _forms(future, models, rivalries, origins, rows).items()
        if (system := _system(past, future, chosen, rivalries))
    ]
    edges = np.full((2, len(LEVELS), *central.shape), np.nan)
    if not systems:
        return edges
    paths = min(max(_MOST_VALUES // (rows * len(origins)), _FEWEST_PATHS), _MOST_PATHS)
    counts = [math.ceil(paths * share / sum(share for share, _ in systems)) for share, _ in systems]
    at_once = max(_MOST_VALUES_AT_ONCE // (paths * max(16, *(one.recursion.depth for _, one in systems))), 1)
    shares = np.array([[(1 - level) / 2, (1 + level) / 2] for level in LEVELS]).T
    for start in range(0, len(origins), at_once):
        batch = slice(start, start + at_once)
        runs = [
            system.futures(np.repeat(origins[batch], count), rows, rng)
            for (_, system), count in zip(systems, counts, strict=True)
        ]
        for step, values in enumerate(zip(*runs, strict=True)):
            pooled = [one.reshape(len(models), -1, count) for one, count in zip(values, counts, strict=True)]
            edges[:, :, :, batch, step] = _quantiles(np.concatenate(pooled, axis=-1), shares)
    for place, fit in enumerate(systems[0][1].fits):
        edges[:, :, place] = _widening(edges[:, :, place], central[place], fit)
    return edges


def _forms(
    future: History, models: Sequence[Model], rivalries: Sequence[Rivalry], origins: IntArray, rows: int
) -> dict[tuple[Model, ...], int]:
    """Systems of rival forms, each with its share. The chosen one comes first, and has at least as much as any."""
    rng, picks = np.random.default_rng(0), []
    for model, rivalry in zip(models, rivalries, strict=True):
        forms = [model, *(rival for rival in rivalry.rivals if rival != model)]
        shares = np.array([one.support or 0.0 for one in forms])
        shares[0] = shares.max() or 1.0
        picks.append([forms[at] for at in rng.choice(len(forms), 1000, p=shares / shares.sum())])
    counts = Counter(zip(*picks, strict=True)).most_common(_MOST_SYSTEMS)

    def can_run(chosen: Sequence[Model]) -> bool:
        recursion = Recursion(future, [model.tree for model in chosen])
        return not any(recursion.obstacle(range(origin, origin + rows)) for origin in origins.tolist())

    others = {chosen: count for chosen, count in counts if chosen != tuple(models) and can_run(chosen)}
    return {tuple(models): counts[0][1]} | others


def _system(past: History, future: History, models: Sequence[Model], rivalries: Sequence[Rivalry]) -> _System | None:
    """None if too few rows show how it errs."""
    usable = np.flatnonzero(past.is_usable & (past.ends - np.arange(past.row_count) <= _MOST_ROWS))
    if not len(usable):
        return None
    fits = [_fit(past, rivalry.dataset, model, usable) for model, rivalry in zip(models, rivalries, strict=True)]
    rows = usable[np.all([np.isin(usable, fit.rows) for fit in fits], axis=0)]
    freedom = len(rows) - max(fit.constant_count for fit in fits)
    if freedom < _FEWEST_SPARE_ROWS:
        return None
    shocks = Shocks(past, rows, np.array([fit.residuals[np.isin(fit.rows, rows)] for fit in fits]), freedom)
    trained = [~past.held_out[fit.rows] | model.fitted_on_all_rows for fit, model in zip(fits, models, strict=True)]
    places = {label: place for place, label in enumerate(past.groups[0])}
    groups = np.array([*(places.get(label, len(places)) for label in future.groups[0]), len(places)])
    return _System(Recursion(future, [model.tree for model in models]), fits, trained, shocks, groups)


def _fit(past: History, dataset: Dataset, model: Model, rows: IntArray) -> OneStepFit:
    """Whatever the constants were fitted under, a band has to follow noise that grows with the series."""
    task = dataset.task
    if not task.noise.sets_the_scale:
        dataset = replace(dataset, task=replace(task, recipe=task.recipe.changed(loss="auto")))
    objective = Objective.of(dataset)
    if objective.noise.is_learnt and not model.noise and (likelihood := likelihood_at(objective, model.tree)):
        model = replace(model, noise=likelihood.estimate)
    fit = OneStepFit(past, objective, model, rows)
    if dataset.groups and objective.noise.is_learnt:  # groups that differ in their noise pass for noise that grows
        plain = OneStepFit(past, objective, replace(model, noise=None), rows)
        return min(fit, plain, key=lambda one: one.misfit_within_groups)
    return fit


def _quantiles(values: FloatArray, shares: FloatArray) -> FloatArray:
    """Along the last axis, among the paths that are still defined. NaN once most are not."""
    values = np.sort(values, axis=-1)
    counts = (~np.isnan(values)).sum(axis=-1, keepdims=True)
    picked = np.take_along_axis(values, np.round(shares.ravel() * (counts - 1)).astype(np.int64), axis=-1)
    picked = np.where(2 * counts > values.shape[-1], picked, np.nan)
    return np.moveaxis(picked, -1, 0).reshape(*shares.shape, *values.shape[:-1])


def _widening(edges: FloatArray, central: FloatArray, fit: OneStepFit) -> FloatArray:
    """They hold the forecast, and on the scale of the noise never narrow, as those of a finite sample would."""
    edges = np.array([np.minimum(edges[0], central), np.maximum(edges[1], central)])
    if fit.is_multiplicative and not (edges <= 0).any():
        widths = np.log(edges[1] / edges[0])
        return edges * np.exp(np.multiply.outer([-0.5, 0.5], np.fmax.accumulate(widths, axis=-1) - widths))
    scatter = fit.scatter(central.ravel()).reshape(central.shape)
    widths = (edges[1] - edges[0]) / scatter
    return edges + np.multiply.outer([-0.5, 0.5], (np.fmax.accumulate(widths, axis=-1) - widths) * scatter)
