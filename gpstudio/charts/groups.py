"""A colour and a curve for each group."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.charts.chart import CURVE_POINTS, Style, Trace, points_where
from gpstudio.charts.subject import Subject
from gpstudio.colours import group_colour
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import fitted_groups

MOST_COLOURED = 24  # more would only hide each other
_MOST_NAMED, _MOST_BANDED = 12, 4
_LONGEST_LABEL = 20


def group_points(subject: Subject, x: FloatArray, y: FloatArray, held_out: BoolArray) -> Iterator[Trace]:
    groups, codes = subject.dataset.groups, subject.dataset.columns[GROUP]
    assert groups
    coloured, points = (
        coloured_groups(subject),
        Trace("", Style.CIRCLES, "disabled", x, y, keys=subject.table_rows, size=5),
    )
    yield points_where(~np.isin(codes, coloured), replace(points, name="Other groups", size=3))
    for place, group in enumerate(coloured):
        name = groups.labels[group][:_LONGEST_LABEL] * (len(coloured) <= _MOST_NAMED)
        own = replace(points, colour=group_colour(place))
        yield points_where((codes == group) & ~held_out, replace(own, name=name))
        yield points_where((codes == group) & held_out, replace(own, style=Style.TRIANGLES, size=7))


def group_curves(subject: Subject, axis: str, with_bands: bool) -> tuple[list[Trace], list[Trace]]:
    """The bands and the curves, of a model that has no other input. Among many groups, the band is a new one's."""
    from gpstudio.kernels.evaluation import evaluate

    assert subject.model
    tree, along = subject.model.tree, subject.dataset.columns[axis]
    x, fitted = np.linspace(along.min(), along.max(), CURVE_POINTS), set(fitted_groups(tree).values())
    coloured, bands, curves = coloured_groups(subject), [], []

    def add(group: float, curve: Trace, band: str | None) -> None:
        columns = {axis: x, GROUP: np.full(len(x), group)}
        y = evaluate(tree, columns, len(x))
        curves.append(replace(curve, y=y))
        if with_bands and band is not None:
            half = subject.uncertainty().bands(columns, len(x)).confidence
            bands.extend([Trace(band, Style.BAND, curve.colour, x, y - half, y + half)] * bool(np.isfinite(half).any()))

    is_few = len(coloured) <= _MOST_BANDED
    for place, group in enumerate(coloured):
        if group in fitted:
            band = ("" if bands else "95% confidence") if is_few else None
            add(group, Trace("", Style.LINE, group_colour(place), x, x, size=1.4), band)
    if not (is_few and fitted.issuperset(coloured)):
        add(np.nan, Trace("Typical", Style.DASHES, "model", x, x), "95% of new groups")
    return bands, curves


def coloured_groups(subject: Subject) -> list[int]:
    return [int(group) for group in np.unique(subject.dataset.columns[GROUP])[:MOST_COLOURED]]
