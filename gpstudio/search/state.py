"""A search between two generations, in a form that can be saved without pickling."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class RunState:
    values: dict[str, Any]  # plain JSON
    arrays: dict[str, np.ndarray]
