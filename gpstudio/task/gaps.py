"""Whether a row with a gap in an input is left out or filled in, as the training rows decide it.

Leaving rows out biases a model only as far as the gaps depend on the target, beyond what the inputs say. A filled value
is a wrong one, which does harm only as far as the target follows that input. So an input of a precise law loses its
rows, and one that hardly matters, or whose gaps say something about the target, keeps them.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.columns.names import new_identifier
from gpstudio.data.steps import Indicator
from gpstudio.data.table import Table
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of

# By what factor not knowing an input may multiply the variance of the errors, for its gaps to be filled.
_HARMLESS, _BEARABLE = 1.25, 100.0  # the second, if they depend on the target
_TELLING = 3.0  # standard errors
_FEWEST_TELLING_ROWS = 5
_MOST_ROWS, _MOST_TERMS, _ROWS_FOR_A_TERM, _HIGHEST_DEGREE = (
    2000,
    150,
    4,
    5,
)  # of the polynomial that stands in for a model


@dataclass(frozen=True)
class GapFill:
    """Part of every model that uses the input or its flag."""

    column: str  # the input's identifier
    value: float  # its median on the training rows
    flag: str | None = None  # a further input, which is 1 in a gap and otherwise 0


def may_fill_gaps(recipe: Recipe) -> bool:
    """A typed line leaves rows out as other programs do, and a series has its own ways to fill them."""
    task = task_of(recipe)
    is_open = task.is_free or task.has_free_log_odds
    return is_open and not (recipe.looks_across_rows or recipe.others or recipe.group or task.can_simulate)


def source_of(recipe: Recipe, name: str) -> str:
    """The text column behind a category's input, and otherwise the input itself."""
    return next((one.column for one in recipe.steps if isinstance(one, Indicator) and one.name == name), name)


def planned_fills(table: Table, recipe: Recipe, used: BoolArray, training: BoolArray) -> tuple[GapFill, ...]:
    """For those inputs with a gap on a used row that are to be filled. `table` is the prepared one."""
    gappy = [name for name in recipe.used_inputs if np.isnan(table[name].values[used]).any()]
    if not gappy:
        return ()
    rows = np.flatnonzero(training)
    rows = np.sort(np.random.default_rng(0).permutation(rows)[: _MOST_ROWS * 10])
    target, inputs = table[recipe.target].values[rows], {name: table[name].values[rows] for name in recipe.used_inputs}
    medians = {
        name: float(np.nanquantile(column, 0.5, method="lower"))
        for name, column in inputs.items()
        if not np.isnan(column).all()
    }
    blocks: dict[str, list[str]] = {}
    for name in filter(medians.__contains__, gappy):
        blocks.setdefault(source_of(recipe, name), []).append(name)
    if not blocks:
        return ()
    gaps = [np.isnan(inputs[names[0]]) for names in blocks.values()]
    filled = {name: np.nan_to_num(inputs[name], nan=median) for name, median in medians.items()}
    harms = [1.0] * len(blocks)
    if recipe.gaps == "auto" and not task_of(recipe).has_classes:
        complete = np.flatnonzero(~np.any(gaps, axis=0))[:_MOST_ROWS]
        known = {name: column[complete] for name, column in filled.items()}
        harms = _harms(known, target[complete], list(blocks.values()), is_most=2 * np.any(gaps, 0).sum() < len(rows))
    fills, taken = [], set(table.identifiers)
    for (source, names), is_telling, harm in zip(blocks.items(), _telling(filled, target, gaps), harms, strict=True):
        if harm < (_BEARABLE if is_telling else _HARMLESS):
            taken.add(flag := new_identifier(f"{source}_missing", taken))
            fills += [GapFill(name, medians[name], flag if is_telling and name == names[0] else None) for name in names]
    return tuple(fills)


def with_fills(columns: Mapping[str, FloatArray], fills: Iterable[GapFill]) -> dict[str, FloatArray]:
    """With the gaps filled and flagged, in those of the inputs that are there."""
    result = dict(columns)
    for fill in (one for one in fills if one.column in columns):
        is_gap = np.isnan(columns[fill.column])
        result[fill.column] = np.where(is_gap, fill.value, columns[fill.column])
        if fill.flag:
            result[fill.flag] = is_gap.astype(np.float64)
    return result


def before_fills(needed: Iterable[str], fills: Iterable[GapFill]) -> tuple[str, ...]:
    """The inputs that these come from."""
    flagged = {fill.flag: fill.column for fill in fills}
    return tuple(dict.fromkeys(flagged.get(name, name) for name in needed))


def _telling(inputs: Mapping[str, FloatArray], target: FloatArray, gaps: Sequence[BoolArray]) -> list[bool]:
    """For each set of gaps, whether its rows' targets differ from what the inputs would give."""
    design = np.column_stack([np.ones(len(target)), *map(_ranks, inputs.values())])
    wanted = np.column_stack([_ranks(target), *gaps])
    residuals, *flags = (wanted - design @ np.linalg.lstsq(design, wanted)[0]).T
    spare_rows = max(len(target) - design.shape[1], 0)
    return [
        bool(
            gap.sum() >= _FEWEST_TELLING_ROWS
            and spare_rows * (flag @ residuals) ** 2 > _TELLING**2 * (flag @ flag) * (residuals @ residuals) + 1e-9
        )
        for gap, flag in zip(gaps, flags, strict=True)
    ]


def _harms(
    inputs: Mapping[str, FloatArray], target: FloatArray, blocks: Sequence[Collection[str]], is_most: bool
) -> list[float]:
    """For each block of inputs, by what factor the errors' variance grows without it, on the complete rows.

    Where those are too few to tell, they are kept to if they are most of the table.
    """
    if len(target) < 2 * len(inputs) + _ROWS_FOR_A_TERM:
        return [np.inf if is_most else 1.0] * len(blocks)
    # Plain values suit a sum of terms, and ranks a law that spans decades.
    scales: tuple[Callable[[FloatArray], FloatArray], ...] = (_within_one, _ranks)
    factors = []
    for scale in scales:
        terms = _polynomial({name: scale(column) for name, column in inputs.items()}, len(target))
        least, *others = (
            _variance_left([column for names, column in terms if names.isdisjoint(block)], scale(target))
            for block in ((), *blocks)
        )
        factors.append(np.array(others) / least)
    return list(np.max(factors, axis=0))


def _polynomial(inputs: Mapping[str, FloatArray], rows: int) -> list[tuple[set[str], FloatArray]]:
    """As many terms as the rows allow, the plainest first, each with the inputs that it holds."""

    def powers(degree: int) -> list[tuple[set[str], FloatArray]]:
        return [({name}, column**degree) for name, column in inputs.items()]

    terms, most = powers(1), min(rows // _ROWS_FOR_A_TERM, _MOST_TERMS)
    pairs = combinations(inputs if len(inputs) ** 2 < 2 * most else (), 2)
    products = [({first, second}, inputs[first] * inputs[second]) for first, second in pairs]
    for more in (powers(2), products, *map(powers, range(3, _HIGHEST_DEGREE + 1))):
        terms += more if len(terms) + len(more) <= most else []
    return terms


def _variance_left(columns: Sequence[FloatArray], target: FloatArray) -> float:
    design = np.column_stack([np.ones(len(target)), *columns])
    coefficients, _, rank, _ = np.linalg.lstsq(design.T @ design, design.T @ target, rcond=1e-12)
    return float(np.square(target - design @ coefficients).sum()) / max(len(target) - int(rank), 1) + 1e-12


def _within_one(values: FloatArray) -> FloatArray:
    half = float(values.max() / 2 - values.min() / 2)
    return (values - (values.min() + half)) / (half or 1.0)


def _ranks(values: FloatArray) -> FloatArray:
    """From -1 to 1. Ties share the middle of their places."""
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((2 * np.cumsum(counts) - counts) / len(values) - 1)[levels]
