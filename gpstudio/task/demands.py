"""What shape constraints demand of one equation's models, in terms of its own columns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import root_mean_square
from gpstudio.errors import InputError
from gpstudio.task.dataset import Dataset
from gpstudio.task.shapes import Shape, read_range, read_shape
from gpstudio.wording import listed, quoted

Box = Mapping[str, tuple[float, float]]  # the least and greatest value of each input

# In spreads of the target: how far a model may miss a point, or move the wrong way over its whole range.
_POINT_TOLERANCE, _SLOPE_TOLERANCE = 1e-9, 1e-8
_ROUNDING = 1e-13  # of a point's own value


@dataclass(frozen=True)
class Demand:
    """That all over a box, a model's value or one of its derivatives lies within limits. They allow for rounding."""

    shape: Shape
    box: Box
    low: float
    high: float
    input: str = ""
    unit: float = 1.0  # the size that the quantity would ordinarily have

    @property
    def order(self) -> int:
        return self.shape.order

    @property
    def is_point(self) -> bool:
        return bool(self.shape.at)


@dataclass(frozen=True)
class Demands:
    box: Box  # on which a model must be finite
    each: tuple[Demand, ...]


def demands_on(dataset: Dataset, shapes: Sequence[str], ranges: Sequence[str]) -> Demands:
    """Raises InputError if a name is unknown."""
    own = [_of_the_target(read_shape(text), dataset) for text in shapes]
    places = [{_input(name, shape.text, dataset): (at, at) for name, at in shape.at} for shape in own]
    box = box_of(dataset, ranges, places)
    spread, each = spread_of(dataset), []
    least = max((shape.low for shape in own if not (shape.order or shape.at)), default=-math.inf)
    most = min((shape.high for shape in own if not (shape.order or shape.at)), default=math.inf)
    for shape, place in zip(own, places, strict=True):
        if len(place) < len(shape.at):
            raise InputError(f"{quoted(shape.text)} names an input twice.")
        if shape.order:
            name = _input(shape.input, shape.text, dataset)
            width = (box[name][1] - box[name][0]) or 1.0
            unit = spread / width / width ** (shape.order - 1)
            slack = _SLOPE_TOLERANCE * unit
            each.append(Demand(shape, box, shape.low - slack, shape.high + slack, name, unit))
        elif shape.at:
            slack = _POINT_TOLERANCE * spread + _ROUNDING * abs(shape.low)
            low, high = shape.low - slack, shape.high + slack
            if least <= shape.low <= most:  # a point on a bound may be missed on one side only
                low, high = max(low, least), min(high, most)
            each.append(Demand(shape, box | place, low, high, unit=spread))
        elif math.isfinite(shape.low) or math.isfinite(shape.high):
            each.append(Demand(shape, box, shape.low, shape.high, unit=spread))
    return Demands(box, tuple(each))


def box_of(dataset: Dataset, ranges: Sequence[str], places: Sequence[Box] = ()) -> dict[str, tuple[float, float]]:
    """An input with no stated range has that of all the rows, stretched to reach the places."""
    box = {}
    for name in dataset.inputs:
        ends = [dataset.columns[name].min(), dataset.columns[name].max(), *(at[name][0] for at in places if name in at)]
        box[name] = float(min(ends)), float(max(ends))
    for text in ranges:
        name, stated = read_range(text)
        box[_input(name, text, dataset)] = stated
    return box


def spread_of(dataset: Dataset) -> float:
    """Of the target, on the training rows."""
    target = dataset.columns[dataset.target][~dataset.held_out]
    return root_mean_square(target - target.mean()) or float(np.abs(target).max()) or 1.0


def _of_the_target(shape: Shape, dataset: Dataset) -> Shape:
    names = ("", dataset.target, dataset.labels.get(dataset.target), *["y"] * ("y" not in dataset.inputs))
    if shape.target not in names:
        raise InputError(
            f"{quoted(shape.text)} is about {quoted(shape.target)}, but the target is {dataset.target}. "
            "A shape concerns the target of every equation. To limit an input, give it a range."
        )
    return shape


def _input(name: str, text: str, dataset: Dataset) -> str:
    identifier = name if name in dataset.inputs else {dataset.labels.get(one): one for one in dataset.inputs}.get(name)
    if identifier is None:
        inputs = listed(dataset.inputs, most=20)
        raise InputError(f"{quoted(text)} names {quoted(name)}, which is not an input. The inputs are {inputs}.")
    return identifier
