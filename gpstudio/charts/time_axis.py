"""Times and dates as numbers to plot along."""

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.steps import SECONDS_IN, fitting_unit
from gpstudio.data.table import Column, Kind


def time_axis(time: Column) -> tuple[FloatArray, str]:
    """The positions, and the label of the axis."""
    if time.kind is not Kind.DATE:
        return time.values, time.label
    start, end = float(np.nanmin(time.values)), float(np.nanmax(time.values))
    unit = fitting_unit(end - start)
    if unit == "years":
        return 1970 + time.values / SECONDS_IN[unit], "Year"
    return (time.values - start) / SECONDS_IN[unit], f"{unit.capitalize()} since {time.spell(start)}"
