"""Columns of text among an estimator's inputs, which only a column of groups may be."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gpstudio.data.table import Kind, Table

Categories = dict[int, tuple[str, ...]]  # by each text column's place


def with_text_as_codes(X: Any) -> tuple[Any, Categories]:
    """For scikit-learn's checks, which take only numbers."""
    has_names = hasattr(X, "columns")
    frame = pd.DataFrame({name: np.asarray(X[name]) for name in X.columns} if has_names else np.asarray(X))
    categories: Categories = {}
    for place, name in enumerate(frame.columns):
        if (pd.to_numeric(frame[name], errors="coerce").isna() & frame[name].notna()).any():
            codes, texts = pd.factorize(frame[name])
            frame[name], categories[place] = np.where(codes < 0, np.nan, codes), tuple(map(str, texts))
    return (X if not categories else frame if has_names else frame.to_numpy()), categories


def with_categories(table: Table, categories: Categories) -> Table:
    """A column without any holds numbers."""
    columns = (
        replace(one, kind=Kind.TEXT if place in categories else Kind.NUMBER, categories=categories.get(place, ()))
        for place, one in enumerate(table.columns)
    )
    return replace(table, columns=tuple(columns))
