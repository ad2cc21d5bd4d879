"""Later values of the other columns that a model needs, as the user supposes them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gpstudio.arrays import IntArray
from gpstudio.errors import InputError
from gpstudio.expression.target_line import read_number
from gpstudio.forecasting.history import History
from gpstudio.wording import quoted

Scenario = Mapping[str, ArrayLike]  # by a column's name, its values from the first row ahead; the last one stays


def read_scenario(lines: Iterable[str]) -> dict[str, list[float]]:
    """Each is like `rate = 5, 4.5, 4`, and semicolons part several."""
    scenario = {}
    for line in filter(str.strip, ";".join(lines).split(";")):
        name, _, values = (part.strip() for part in line.rpartition("="))
        if not name:
            raise InputError(f"A scenario is a column and its values, as in rate = 5, 4.5, 4. This is {quoted(line)}.")
        if name in scenario:
            raise InputError(f"The scenario names {name} twice.")
        scenario[name] = read_values(name, values)
    return scenario


def read_values(name: str, text: str) -> list[float]:
    texts = text.strip(", ").split(",")
    values = [read_number(one) for one in texts]
    for one, value in zip(texts, values, strict=True):
        if not math.isfinite(value):
            raise InputError(f"The scenario for {name} needs numbers with commas between, not {quoted(one.strip())}.")
    return values


def with_scenario(history: History, scenario: Scenario, origins: IntArray, rows: int) -> History:
    """It holds for every series, and overrides the table."""
    columns = dict(history.columns)
    for name, given in scenario.items():
        column, values = history.table.find(name), np.ravel(np.asarray(given, dtype=np.float64))
        if column.identifier in (*history.targets, *history.known_in_advance):
            why = "is what is forecast" if column.identifier in history.targets else "is known in advance"
            raise InputError(f"{column.label} {why}, so it takes no scenario.")
        if not (len(values) and np.isfinite(values).all()):
            raise InputError(f"The scenario for {column.label} needs one or more finite numbers.")
        columns[column.identifier] = changed = columns[column.identifier].copy()
        changed[origins[:, None] + np.arange(rows)] = values[np.minimum(np.arange(rows), len(values) - 1)]
    return replace(history, columns=columns)
