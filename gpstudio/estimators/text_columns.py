"""Columns of text among an estimator's inputs: categories, or the labels of groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from gpstudio.data.table import Column, Kind, Table
from gpstudio.task.categories import MOST_CATEGORIES, with_input
from gpstudio.task.changes import without_inputs
from gpstudio.task.recipe import Recipe

Categories = dict[int, tuple[str, ...]]  # by each text column's place


def with_text_as_codes(X: Any, known: Sequence[Column] = ()) -> tuple[Any, Categories]:
    """For scikit-learn's checks, which take only numbers. What was text among the `known` columns stays so."""
    has_names, texts = hasattr(X, "columns"), {place for place, one in enumerate(known) if one.kind is Kind.TEXT}
    if not has_names:
        array = X if issparse(X) else np.asarray(X)
        if issparse(X) or array.ndim != 2 or not (texts or array.dtype.kind in "OSU"):
            return X, {}
    frame = pd.DataFrame({name: np.asarray(X[name]) for name in X.columns} if has_names else np.array(X, object))
    categories: Categories = {}
    for place, name in enumerate(frame.columns):
        numbers = pd.to_numeric(frame[name], errors="coerce")
        unread = frame[name][numbers.isna() & frame[name].notna()]
        if place in texts or any(isinstance(one, str) for one in unread):
            codes, labels = pd.factorize(frame[name].map(str, na_action="ignore"), sort=True)
            frame[name], categories[place] = np.where(codes < 0, np.nan, codes), tuple(labels)
        elif unread.empty:
            frame[name] = numbers
    return (X if not categories else frame if has_names else frame.to_numpy()), categories


def with_categories(table: Table, categories: Categories) -> Table:
    """A column without any holds numbers."""
    columns = (
        replace(one, kind=Kind.TEXT if place in categories else Kind.NUMBER, categories=categories.get(place, ()))
        for place, one in enumerate(table.columns)
    )
    return replace(table, columns=tuple(columns))


def with_text_inputs(table: Table, recipe: Recipe, group: str | None, line: str | None) -> Recipe:
    """With an input for each category. Text with too many is refused, unless it may be there for another purpose."""
    texts = [column for column in table.columns if column.kind is Kind.TEXT]
    recipe = without_inputs(recipe, [column.identifier for column in texts])
    for column in texts:
        is_group = group is not None and column is table.find(str(group))
        if not (is_group or (line and len(column.categories) > MOST_CATEGORIES)):
            recipe = with_input(table, recipe, column.identifier)
    return recipe
