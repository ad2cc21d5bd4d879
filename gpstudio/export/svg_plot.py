"""A plot of lines, points and bands, as SVG. A plotting library would take longer to load than an export may."""

import math
from dataclasses import dataclass, field
from enum import Enum
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.printer import format_number
from gpstudio.ticks import ticks

# In pixels.
_WIDTH, _HEIGHT = 460, 320
_LETTER, _LINE = 7, 16  # about the room that text takes
_FAR_OUTSIDE = 1e5
_MARGIN = 0.05  # of an axis, beyond what is drawn
_LARGEST = 8e307  # so that no length overflows


class Mark(Enum):
    """Each has the attributes of its path."""

    LINE = 'fill="none" stroke="{colour}" stroke-width="{size}" stroke-linejoin="round"'
    DASHES = LINE + ' stroke-dasharray="6 3"'
    DOTS = LINE + ' stroke-dasharray="1.5 3"'
    RINGS = 'fill="none" stroke="{colour}" stroke-width="1.3"'
    CIRCLES = 'fill="{colour}"'
    TRIANGLES = 'fill="{colour}" stroke="none"'
    BAND = 'fill="{colour}" fill-opacity="{size}"'


@dataclass(frozen=True, eq=False)
class _Layer:
    mark: Mark
    colour: str
    size: float
    name: str
    x: FloatArray
    y: FloatArray  # NaN leaves a gap. An infinite coordinate of a rule stands for the plot's edge.

    def path(self, x: FloatArray, y: FloatArray) -> str:
        """Through these pixels. A band's go along one edge and then along the other."""
        points = np.array([f"{across:.1f} {down:.1f}" for across, down in zip(x, y, strict=True)], object)
        known, radius = np.isfinite(x) & np.isfinite(y), self.size / 2
        if self.mark is Mark.BAND:
            lower, upper = points.reshape(2, -1)
            stretches = _stretches(known[: len(lower)] & known[len(lower) :])
            steps = [f"M{' '.join([*lower[part], *upper[part][::-1]])}z" for part in stretches]
        elif self.mark is Mark.TRIANGLES:
            steps = [f"M{point}m0 {-radius}l{radius} {self.size}h{-self.size}z" for point in points[known]]
        elif self.mark in (Mark.CIRCLES, Mark.RINGS):
            arc = f"a{radius} {radius} 0 0 0"
            steps = [f"M{point}m{-radius} 0{arc} {self.size} 0{arc} {-self.size} 0" for point in points[known]]
        else:
            steps = [f"M{' '.join(points[part])}" for part in _stretches(known)]
        return f'<path d="{"".join(steps)}" {self.mark.value.format(colour=self.colour, size=self.size)}/>'

    def sample(self, left: float, middle: float) -> str:
        """For the legend."""
        if self.mark is Mark.BAND:
            return self.path(left + np.array([0, 16, 0, 16]), middle + np.array([4, 4, -4, -4]))
        across = np.array([0, 16] if self.mark in (Mark.LINE, Mark.DASHES, Mark.DOTS) else [8])
        return self.path(left + across, np.full(len(across), middle))


@dataclass
class Plot:
    x_label: str
    y_label: str
    whole_x: bool = False  # x counts something
    log_y: bool = False  # if every value is above zero
    y_limits: tuple[float, float] = (-math.inf, math.inf)  # what lies beyond is cut off, unless everything does
    _layers: list[_Layer] = field(default_factory=list)

    def add(self, mark: Mark, x: ArrayLike, y: ArrayLike, colour: str, size: float, name: str = "") -> None:
        """`size` is a line's width, a point's diameter or a band's opacity. A `name` goes into the legend."""
        self._layers.append(_Layer(mark, colour, size, name, _finite(x), _finite(y)))

    def band(self, x: FloatArray, lower: FloatArray, upper: FloatArray, colour: str, opacity: float, name: str) -> None:
        self.add(Mark.BAND, np.tile(x, 2), np.append(lower, upper), colour, opacity, name)

    def rule(self, mark: Mark, colour: str, name: str = "", *, x: float | None = None, y: float | None = None) -> None:
        """A line right across the plot, at this `x` or this `y`."""
        across, up = (np.array([-math.inf, math.inf] if place is None else [place] * 2, float) for place in (x, y))
        self._layers.append(_Layer(mark, colour, 1, name, across, up))

    def svg(self) -> str:
        all_x, all_y = (np.concatenate([[], *(getattr(layer, name) for layer in self._layers)]) for name in "xy")
        is_log = self.log_y and bool((all_y[np.isfinite(all_y)] > 0).all())
        scaled = np.log10 if is_log else np.asarray
        x_range, y_range = _range(all_x), _range(scaled(all_y), *self.y_limits)

        y_ticks = {tick: _tick_text(tick, is_log) for tick in ticks(*y_range, 6, is_log)}
        left, right = 2 * _LINE + _LETTER * max(map(len, y_ticks.values()), default=0), _WIDTH - 2 * _LINE
        legend, top = self._legend(left)
        bottom = _HEIGHT - 3 * _LINE
        longest = max((len(_tick_text(tick)) for tick in ticks(*x_range, 6)), default=0)
        x_ticks = ticks(*x_range, min(6, (right - left) / (1.5 * _LETTER * (longest + 2))), whole=self.whole_x)

        def across(values: ArrayLike) -> FloatArray:
            return _pixels(values, x_range, left, right)

        def down(values: ArrayLike) -> FloatArray:
            return _pixels(values, y_range, bottom, top)

        frame = f"M{left} {top}V{bottom}H{right}"
        frame += "".join(f"M{place:.1f} {bottom}v4" for place in across(x_ticks))
        frame += "".join(f"M{left} {place:.1f}h-4" for place in down(list(y_ticks)))
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="12">',
            f'<defs><clipPath id="in"><path d="M{left} {top}V{bottom}H{right}V{top}z"/></clipPath></defs>',
            '<g clip-path="url(#in)">',
            *(layer.path(across(layer.x), down(scaled(layer.y))) for layer in self._layers),
            f'</g><path d="{frame}" fill="none" stroke="#222"/>',
            *(_text(_tick_text(tick), float(across(tick)), bottom + 14, "middle") for tick in x_ticks),
            *(_text(text, left - 7, float(down(tick)), "end") for tick, text in y_ticks.items()),
            _text(self.x_label, (left + right) / 2, bottom + 34, "middle"),
            f'<g transform="rotate(-90)">{_text(self.y_label, -(top + bottom) / 2, _LINE / 2, "middle")}</g>',
            *legend,
            "</svg>",
        ]
        return "\n".join(parts)

    def _legend(self, left: float) -> tuple[list[str], float]:
        """In rows above the plot, where it hides nothing. Also gives where the plot may begin."""
        parts, place, middle = [], left, _LINE * 0.6
        for layer in self._layers:
            if layer.name:
                width = 30 + _LETTER * len(layer.name)
                if place + width > _WIDTH:
                    place, middle = left, middle + _LINE
                parts += [layer.sample(place, middle), _text(layer.name, place + 20, middle, "start")]
                place += width
        return parts, middle + _LINE


def _finite(values: ArrayLike) -> FloatArray:
    array = np.array(values, float, ndmin=1)
    return np.where(np.isfinite(array), array, math.nan)


def _stretches(known: BoolArray) -> list[slice]:
    edges = np.flatnonzero(np.diff(known, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def _range(values: FloatArray, lowest: float = -math.inf, highest: float = math.inf) -> tuple[float, float]:
    values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    if low < highest and lowest < high:
        low, high = max(low, lowest), min(high, highest)
    is_flat = high - low <= max(1e-13 * abs(high), 1e-300)
    margin = _MARGIN * (high - low) if not is_flat else _MARGIN * abs(high) if abs(high) > 1e-290 else 1.0
    return low - margin, high + margin


def _pixels(values: ArrayLike, shown: tuple[float, float], first: float, last: float) -> FloatArray:
    with np.errstate(over="ignore"):
        pixels = first + (np.asarray(values, float) - shown[0]) / (shown[1] - shown[0]) * (last - first)
    edges = np.where(np.less(values, 0), first, last)
    return np.where(np.isinf(values), edges, pixels.clip(-_FAR_OUTSIDE, _FAR_OUTSIDE))


def _tick_text(tick: float, is_log: bool = False) -> str:
    if is_log and abs(tick) > 308:
        return ""
    return (format_number(10.0**tick, 12) if is_log else format_number(tick + 0.0, 15)).replace("-", "−")


def _text(text: str, across: float, middle: float, anchor: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return f'<text x="{across:.1f}" y="{middle + 4:.1f}" text-anchor="{anchor}">{escape(printable)}</text>'
