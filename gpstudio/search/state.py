"""A search between two generations, in a form that can be saved without pickling."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np


class MissingEntry(ValueError):
    """A saved search lacks something. Unlike a KeyError, it cannot be mistaken for a bug."""


class _Entries(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise MissingEntry(f"it lacks {name}")


class RunState:
    def __init__(self, values: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.values: dict[str, Any] = _Entries(values)  # plain JSON
        self.arrays: dict[str, np.ndarray] = _Entries(arrays)
