"""Following a recipe on the table that it was made for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray, root_mean_square
from gpstudio.data.columns.names import new_identifier
from gpstudio.data.columns.units import PURE
from gpstudio.data.steps import Fill
from gpstudio.data.steps.kinds import AcrossRows, Stage
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.expression.group_constant import GROUP
from gpstudio.noise.model import COARSEST_RESOLUTION
from gpstudio.task.assigned_units import column_units
from gpstudio.task.categories import class_labels
from gpstudio.task.copies import find_originals, without_copies
from gpstudio.task.dataset import Dataset
from gpstudio.task.gaps import GapFill, may_fill_gaps, planned_fills, source_of, with_fills
from gpstudio.task.groups import checked_groups, group_column
from gpstudio.task.holdout import Fold
from gpstudio.task.look_ahead import look_ahead, with_causal_fills
from gpstudio.task.ordering import clock_of, file_direction, held_out_rows, order_notes, series_rows
from gpstudio.task.recipe import CellEdit, Recipe, check_target
from gpstudio.task.series import traced
from gpstudio.task.task import task_of
from gpstudio.task.trajectories import grouped_trajectories, notes_on_shared_constants, with_stand_ins
from gpstudio.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Prepared:
    """Every row of the table, with the edits made and the new columns added."""

    table: Table
    kept: BoolArray  # neither excluded nor filtered out
    used: BoolArray  # kept, and with a value or a fill for the target and every input
    held_out: BoolArray
    notes: tuple[Note, ...]
    series: Sequence[IntArray]  # the rows of each, oldest first
    target_errors: FloatArray | None = None  # on each row, if the target is an estimate
    originals: IntArray | None = None  # if there are copies, the row that stands for each one in a dataset
    groups: Column | None = None  # as text
    fills: tuple[GapFill, ...] = ()  # `table` still has its gaps
    stand_ins: Table | None = None  # `table` with values for the states that lack them, if it is fitted by trajectories
    has_gaps: bool = False  # among the inputs, on rows that are kept

    @property
    def counted(self) -> BoolArray:
        """The rows that play some part. A trajectory is fitted also where it has no derivative."""
        return self.kept if self.stand_ins else self.used


def prepare(table: Table, recipe: Recipe, fold: Fold | None = None) -> Prepared:
    prepared = _split(table, recipe, fold)
    return _with_gaps_settled(prepared, recipe) if _keeps_gaps(recipe) else prepared


def _keeps_gaps(recipe: Recipe) -> bool:
    """Whether rows that lack an input stay until the split is made, so that the training rows can decide on them."""
    return recipe.gaps != "omit" and may_fill_gaps(recipe)


def _with_gaps_settled(prepared: Prepared, recipe: Recipe) -> Prepared:
    table, used = prepared.table, prepared.used
    fills = planned_fills(table, recipe, used, without_copies(used & ~prepared.held_out, prepared.originals))
    unfilled = (name for name in recipe.used_inputs if all(name != fill.column for fill in fills))
    gaps = {name: gap for name in unfilled if (gap := used & np.isnan(table[name].values)).any()}
    lost = np.any([np.zeros_like(used), *gaps.values()], axis=0)

    def labels(names: Iterable[str]) -> str:
        return listed(list(dict.fromkeys(table[source_of(recipe, name)].label for name in names)))

    notes = prepared.notes + _left_out(lost, f"with no value for {labels(gaps)}", warning=True)
    used = used & ~lost
    if count := int(np.sum(used & np.any([np.isnan(table[fill.column].values) for fill in fills], axis=0))):
        columns, flags = labels(fill.column for fill in fills), listed([fill.flag for fill in fills if fill.flag])
        text = f"Kept {counted(count, 'row')} with no value for {columns}: a gap counts as the training rows' median."
        notes += (Note(text + f" Gaps say something about the target, so formulas may use {flags}." * bool(flags)),)
    return replace(prepared, used=used, held_out=prepared.held_out & used, notes=notes, fills=fills)


def _split(table: Table, recipe: Recipe, fold: Fold | None) -> Prepared:
    kept = ~fold.unseen if fold else np.ones(table.row_count, dtype=bool)
    kept[[row for row in recipe.excluded_rows if 0 <= row < table.row_count]] = False
    table = edited_table(table, recipe.edits)
    series = series_rows(table, recipe)
    start = Stage(table, kept, np.zeros_like(kept), series, trajectories=grouped_trajectories(table, recipe))
    # The split depends on which rows are usable, and the steps that look across rows depend on the split.
    unsplit = _follow(start, recipe)
    if (originals := _originals(unsplit, recipe)) is not None:
        distinct = without_copies(unsplit.used, originals)
        held_out = (fold.tested if fold else held_out_rows(recipe, series, distinct))[originals] & unsplit.used
        notes = (*unsplit.notes, _copies_note(unsplit.used, distinct))
        return replace(unsplit, held_out=held_out, notes=notes, originals=originals)
    is_by_time = recipe.holdout.rule == "within-groups" and task_of(recipe).can_forecast
    if fold:
        held_out = fold.tested
    elif (groups := unsplit.groups) and recipe.holdout.needs_groups and not is_by_time:
        held_out = recipe.holdout.flags(unsplit.used, groups.values)
    else:
        held_out = held_out_rows(recipe, series, unsplit.used)
    if not (held_out.any() and recipe.looks_across_rows):
        return replace(unsplit, held_out=held_out & unsplit.used)
    split = _follow(replace(start, held_out=held_out), recipe)
    notes = unsplit.notes + _left_out(unsplit.used & ~split.used, "that would need held-out values")
    used = unsplit.used & split.used
    return replace(split, used=used, held_out=held_out & used, notes=notes)


def build_dataset(table: Table, recipe: Recipe, fold: Fold | None = None) -> Dataset:
    prepared = prepare(table, recipe, fold)
    if recipe.row_order and (reason := look_ahead(recipe)):
        raise InputError(reason)
    if not prepared.used.any():
        raise InputError(" ".join(["No row is left to search on.", *map(str, prepared.notes)]))
    if not (prepared.used & ~prepared.held_out).any():
        raise InputError("Every row is held out, so none is left to search on.")
    rows = np.flatnonzero(without_copies(prepared.used, prepared.originals))

    def used_values(column: Column) -> FloatArray:
        return column.values if len(rows) == table.row_count else column.values[rows]

    inputs = recipe.used_inputs
    columns = [(prepared.stand_ins or prepared.table)[name] for name in (*inputs, recipe.target)]
    labels = {column.identifier: column.label for column in columns}
    units = {name: unit for name, unit in column_units(table, recipe).items() if name in labels}
    values, target = {column.identifier: used_values(column) for column in columns}, recipe.target
    gaps = {fill.column: np.isnan(values[fill.column]) for fill in prepared.fills}
    flags = {
        one.flag: f"{prepared.table[source_of(recipe, one.column)].label} is missing"
        for one in prepared.fills
        if one.flag
    }
    values, inputs = with_fills(values, prepared.fills), (*inputs, *flags)
    labels, units = labels | flags, units | dict.fromkeys(flags, PURE)
    task = task_of(recipe.changed(inputs=(*recipe.inputs, *flags)) if flags else recipe, values[target])
    task.check(values[target], labels[target])
    if task.calculus:  # the formulas then give another quantity, which needs a name of its own
        name = f"d{target}_d{inputs[0]}" if task.calculus == "derivative" else f"integral_{target}"
        target = new_identifier(name, set(inputs))
        values[target], labels[target] = values.pop(recipe.target), f"{task.calculus} of {labels.pop(recipe.target)}"
        units.pop(recipe.target, None)
    if task.is_implicit:  # the target is a column like any other, and every row's distance from the law should be zero
        inputs, target = (*inputs, target), new_identifier("constant", set(values))
        values[target], labels[target] = np.zeros(len(rows)), "constant"
    time = clock_of(prepared.table, recipe) if file_direction(prepared.series) else None
    weighting = {recipe.weighting.kind: prepared.table[recipe.weighting.column]} if recipe.weighting else {}
    groups = checked_groups(prepared.groups, prepared.used) if prepared.groups else None
    groups = None if task.groups_are_trajectories else groups
    values |= {GROUP: used_values(prepared.groups)} if prepared.groups and groups else {}
    unmerged = recipe.changed(merges_copies=False)
    return Dataset(
        target=target,
        inputs=inputs,
        columns=values,
        labels=labels,
        held_out=prepared.held_out[rows],
        units=units,
        time=time and replace(time, values=used_values(time)),
        source=table,
        source_rows=rows,
        notes=prepared.notes,
        task=task,
        classes=class_labels(prepared.table, recipe, rows) if task.has_classes else None,
        weights=_weights(prepared, weighting.get("weights"), rows),
        errors=used_values(weighting["errors"]) if "errors" in weighting else None,
        originals=prepared.originals,
        with_its_copies=None if prepared.originals is None else partial(build_dataset, table, unmerged, fold),
        groups=groups,
        fills=prepared.fills,
        gaps=gaps,
        resolution=0.0 if task.is_implicit else _resolution(prepared, recipe.target),
    )


def _originals(prepared: Prepared, recipe: Recipe) -> IntArray | None:
    """A series keeps every row in its place, and a typed curve counts every row as other programs do."""
    task, table = task_of(recipe), prepared.table
    if recipe.looks_across_rows or recipe.group or task.is_curve_fit or not (task.fits_target and recipe.merges_copies):
        return None
    errors = [recipe.weighting.column] if recipe.weighting and recipe.weighting.kind == "errors" else []
    return find_originals(table, recipe.target, (*recipe.used_inputs, *errors), prepared.used)


def _copies_note(used: BoolArray, distinct: BoolArray) -> Note:
    left = int(distinct.sum())
    return Note(
        f"Merged {counted(int(used.sum()) - left, 'copied row')} into the weights of {counted(left, 'distinct row')}, "
        "since chance does not explain their being identical."
    )


def _weights(prepared: Prepared, column: Column | None, rows: IntArray) -> FloatArray | None:
    """Only their ratios matter, so equal ones are none."""
    if column is None and prepared.originals is None:
        return None
    weights = np.where(prepared.used, column.values if column else 1.0, 0.0)
    if prepared.originals is not None:
        weights = np.bincount(prepared.originals, weights).astype(np.float64)
    weights = weights[rows]
    return weights / weights.max() if weights.min() < weights.max() else None


def _resolution(prepared: Prepared, target: str) -> float:
    if prepared.target_errors is None:
        return 0.0
    training = prepared.used & ~prepared.held_out
    values = (prepared.stand_ins or prepared.table)[target].values[training]
    spread = root_mean_square(values - values.mean())
    return min(COARSEST_RESOLUTION * spread, root_mean_square(prepared.target_errors[training]))


def _follow(stage: Stage, recipe: Recipe) -> Prepared:
    start, causal = stage, with_causal_fills(recipe)
    notes = order_notes(stage.table, recipe, stage.series) + _on_looking_ahead(recipe, causal)
    notes += _left_out(~stage.kept, "that you excluded")
    for step in (causal if recipe.row_order else recipe).steps:
        before, stage = stage, step.apply(stage)
        notes += _left_out(before.kept & ~stage.kept, f"by the filter “{step.describe(stage.table)}”")
    check_target(stage.table[recipe.target])
    measured, task = stage.table, task_of(recipe)
    is_trajectory = task.is_rate and task.fits_trajectories
    stage, on_states = with_stand_ins(stage, recipe) if is_trajectory else (stage, ())
    notes += on_states + notes_on_shared_constants(recipe)
    used = stage.kept.copy()
    incomplete, is_lost = [], False
    sources = {step.writes(): step.column for step in recipe.steps if isinstance(step, AcrossRows)}
    weighting = recipe.weighting
    may_lack = set(recipe.used_inputs if _keeps_gaps(recipe) else ())
    for name in dict.fromkeys((recipe.target, *recipe.used_inputs, *([weighting.column] if weighting else []))):
        column = stage.column(name, Kind.NUMBER)
        missing = np.isnan(column.values) & stage.kept
        if missing.any() and (name not in may_lack or (weighting and name == weighting.column)):
            incomplete.append(stage.table[source_of(recipe, name)].label)
            used &= ~missing
            # That a lag or a derivative has no value at the ends is no cause for a warning.
            is_lost |= bool(np.isnan(stage.table[sources.get(name, name)].values[stage.kept]).any())
    if not is_trajectory:  # whose fit takes every measurement
        lacking = listed(list(dict.fromkeys(incomplete)))
        notes += _left_out(stage.kept & ~used, f"with no value for {lacking}", warning=is_lost)
    if groups := group_column(start.table, recipe):
        notes += _left_out(used & np.isnan(groups.values), f"with no value for {groups.label}", warning=True)
        used &= ~np.isnan(groups.values)
    if recipe.row_order:
        is_filled = used & filled_rows(start, recipe)
        notes += _left_out(is_filled, "whose target was filled in, and so cannot test a model")
        used &= ~is_filled
    if weighting:
        column = stage.table[weighting.column]
        is_unusable = used & (column.values < 0 if weighting.kind == "weights" else column.values <= 0)
        if is_unusable.any():
            row, least = int(is_unusable.argmax()), "zero or more" if weighting.kind == "weights" else "above zero"
            raise InputError(
                f"The {weighting.kind} in {column.label} must be {least}. Row {row + 1} has {column.text(row)}."
            )
        notes += _left_out(used & (column.values == 0), "with a weight of zero")
        used &= column.values != 0
    return Prepared(
        measured,
        stage.kept,
        used,
        stage.held_out,
        notes,
        stage.series,
        stage.errors.get(recipe.target),
        groups=groups,
        stand_ins=stage.table if is_trajectory else None,
        has_gaps=any(np.any(np.isnan(stage.table[name].values) & stage.kept) for name in recipe.used_inputs),
    )


def filled_rows(start: Stage, recipe: Recipe) -> BoolArray:
    """Those on which the target would have no value, had nothing been filled in."""
    steps = traced([recipe.target], recipe.steps)[1]
    if not any(isinstance(step, Fill) for step in steps):
        return np.zeros_like(start.kept)
    for step in steps:
        start = start if isinstance(step, Fill) else step.apply(start)
    return np.isnan(start.table[recipe.target].values)


def _on_looking_ahead(recipe: Recipe, causal: Recipe) -> tuple[Note, ...]:
    changed = (step for step in causal.steps if isinstance(step, Fill) and step not in recipe.steps)
    notes = [Note(reason, warning=True)] if (reason := look_ahead(recipe)) else []
    if gaps := listed([step.column for step in changed]):
        notes.append(
            Note(f"Gaps in {gaps} take the previous value, since a forecast cannot see later rows.")
            if recipe.row_order
            else Note(
                f"Gaps in {gaps} are filled from later rows, which flatters a forecast. Use the previous value.", True
            )
        )
    return tuple(notes)


def _left_out(rows: BoolArray, reason: str, warning: bool = False) -> tuple[Note, ...]:
    count = int(np.count_nonzero(rows))
    return (Note(f"Left out {counted(count, 'row')} {reason}.", warning),) if count else ()


def edited_table(table: Table, edits: tuple[CellEdit, ...]) -> Table:
    for identifier in dict.fromkeys(edit.column for edit in edits):
        column = table[identifier]
        values, categories = column.values.copy(), list(column.categories)
        for edit in (edit for edit in edits if edit.column == identifier):
            is_text = isinstance(edit.value, str)
            if edit.row >= len(values) or (edit.value is not None and is_text != (column.kind is Kind.TEXT)):
                raise InputError(f"The edit of row {edit.row + 1} does not fit the column {column.label}.")
            if isinstance(edit.value, str):
                if edit.value not in categories:
                    categories.append(edit.value)
                values[edit.row] = categories.index(edit.value)
            else:
                values[edit.row] = np.nan if edit.value is None else edit.value
        table = table.with_column(replace(column, values=values, categories=tuple(categories)))
    return table
