"""From the arrays that an estimator is given to a table and its recipe."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.label_units import meant_unit, split_unit
from gpstudio.data.columns.names import new_identifier
from gpstudio.data.columns.time_order import direction
from gpstudio.data.table import Column, Table
from gpstudio.errors import InputError
from gpstudio.expression.target_line import read_equations
from gpstudio.expression.tree import variables
from gpstudio.task.lines.reading import Reading, read_marked_line
from gpstudio.task.recipe import Recipe, Weighting
from gpstudio.task.task import task_of

_MOST_ROWS_TO_REORDER = 10_000


def sample_table(
    inputs: FloatArray, labels: Sequence[str] | None, target: FloatArray, name: object, line: str | None
) -> Table:
    """The target comes last. It goes by its own name if it has one, and by `y` unless an input does."""
    table = Table.from_arrays(inputs.T, labels)
    taken = {*table.identifiers, *(column.label for column in table.columns)}
    usual = "y" if "y" not in taken else new_identifier("target", taken)
    label = name if isinstance(name, str) and name.strip() and name not in taken else usual
    own, unit = split_unit(label)
    identifier = usual if usual in _names_on_the_left(line) else new_identifier(own, taken)
    return table.with_column(
        Column(label, identifier, np.array(target, dtype=np.float64), unit=meant_unit(label, unit))
    )


def sample_reading(table: Table, recipe: Recipe, line: str) -> Reading:
    """Refuses a line that is about anything but the table's last column."""
    reading = read_marked_line(table, recipe, line)
    *inputs, target = table.columns
    refuse_law(reading.recipe)
    if reading.recipe.others:
        raise InputError("This estimator's line can hold only one equation. For several, use SymbolicSystem.")
    is_input = any(reading.recipe.target == column.identifier for column in inputs)
    if is_input or {target.identifier, target.label}.isdisjoint(_names_on_the_left(line)):
        raise InputError(f"The first column in the line must be the target, which is called {target.identifier}.")
    # The caller splits the data, whatever the line asks.
    return replace(reading, recipe=reading.recipe.changed(holdout=recipe.holdout))


def refuse_law(recipe: Recipe) -> None:
    if task_of(recipe).is_implicit:
        raise InputError("For a law with no target, use SymbolicInvariant.")


def weighted(
    table: Table, recipe: Recipe, weights: FloatArray | None, errors: FloatArray | None
) -> tuple[Table, Recipe]:
    """With a further column for whichever of the two is given."""
    if weights is not None and errors is not None:
        raise InputError("Give either sample_weight or errors, not both.")
    if errors is None and (order := _standard_order(table, recipe, weights)) is not None:
        table = replace(table, columns=tuple(replace(one, values=one.values[order]) for one in table.columns))
        weights = None if weights is None else weights[order]
    label, values = ("sample_weight", weights) if errors is None else ("errors", errors)
    if values is None:
        return table, recipe
    made = (step.writes() or "" for step in recipe.steps)
    column = Column(label, new_identifier(f"the {label}", {*table.identifiers, *made}), np.array(values))
    weighting = Weighting(column=column.identifier, kind="weights" if errors is None else "errors")
    return table.with_column(column), recipe.changed(weighting=weighting)


def _names_on_the_left(line: str | None) -> tuple[str, ...]:
    try:
        return variables(read_equations(line)[0].left) if line else ()
    except InputError:
        return ()  # it is reported when the line is read against the table


def _standard_order(table: Table, recipe: Recipe, weights: FloatArray | None) -> IntArray | None:
    """A search's path turns on the last digit of a sum. So that a whole weight gives the very same model as that
    many copies of its row, wherever they stand, rows that count unequally go in one order. A sequence keeps its own.
    """
    weights = np.ones(table.row_count) if weights is None else weights
    if recipe.looks_across_rows or weights.min() < 0 or table.row_count > _MOST_ROWS_TO_REORDER:
        return None
    used = np.flatnonzero(weights)
    rows = np.nan_to_num(np.column_stack([column.values[used] for column in table.columns]), nan=-np.pi)
    _, firsts, distinct = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    if np.ptp(np.bincount(distinct, weights[used])) == 0 or _is_sequence(rows[np.sort(firsts)]):
        return None
    # Shuffled, since neighbours that are alike would pass for serially correlated errors.
    shuffled = np.random.default_rng(0).permutation
    return used[np.concatenate([shuffled(firsts), shuffled(np.setdiff1d(np.arange(len(used)), firsts))])]


def _is_sequence(rows: FloatArray) -> bool:
    """Whether an input runs one way, or the target follows its own past by three standard errors."""
    target = rows[:, -1] / (np.abs(rows[:, -1]).max() or 1.0)
    target -= target.mean()
    follows_its_past = target[1:] @ target[:-1] > 3 * (target @ target) / np.sqrt(len(rows))
    return bool(follows_its_past) or any(direction(Column("", "", values)) for values in rows.T[:-1])
