"""Lay out a trace's three charts as SVG coordinates: the variables, the objective and the lesson's plot."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from grading.reports import Layer, Point, StoredFrame, StoredPlot, StoredTrace, Traced

FOLLOWING = 3  # frames after the one at which the slider opens, which an axis always has room for
MAX_GROWTH = 2  # of an axis at each end, by later frames
MAX_LABELS = 12
MAX_NUMBERED = 20  # points
# Each is drawn from its point. A circle is a line of no length with round ends.
GLYPHS = {"circles": "h0", "triangles": "m0-4l3.6 6.4h-7.2z", "rings": "m-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0"}


class Axis(NamedTuple):
    """Maps the values from `low` to `high` onto the places from `start` to `end`."""

    low: float
    high: float
    start: float = 100
    end: float = 0

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def clamped(self, value: float) -> float:
        return self(min(max(value, self.low), self.high))

    @property
    def ticks(self) -> list[float]:
        """Two to five round values."""
        least = (self.high - self.low) / 5
        step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10 ** math.floor(math.log10(least))) >= least)
        return [step * number for number in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def _extent(frames: list[list[float]], opening: int, fixed: Iterable[float], padding: float) -> Axis:
    """Return an axis for the values of all frames, but for later ones that blow up and would flatten the others."""
    early = [*fixed, *chain.from_iterable(frames[: opening + 1 + FOLLOWING])] or [0]
    low, high = min(early), max(early)
    reach = MAX_GROWTH * (high - low) or math.inf
    later = [value for value in chain.from_iterable(frames[opening:]) if low - reach <= value <= high + reach]
    low, high = min(early + later), max(early + later)
    margin = padding * (high - low) if high - low > 1e-9 * abs(high) else max(abs(high) / 10, 1)
    return Axis(low - margin, high + margin)


class Bars:
    """A bar for each entry of the variables, in a picture that is `count` wide and 100 high."""

    def __init__(self, trace: StoredTrace, opening: int) -> None:
        self.variables = trace.variables
        self.count = sum(variable.size for variable in self.variables)
        bounds = [bound for variable in self.variables for bound in (variable.low, variable.high) if bound is not None]
        values = [[*frame.values, *frame.right.values()] for frame in trace.frames]
        self.y = _extent(values, opening, [0, *bounds], 0.06)

    def spans(self) -> Iterator[tuple[Traced, int]]:
        """Yield each variable with the place of its first entry."""
        first = 0
        for variable in self.variables:
            yield variable, first
            first += variable.size

    def labels(self) -> Iterator[tuple[float, str]]:
        """Yield the indices that fit under the bars, each with its place in percent."""
        for variable, first in self.spans():
            for index in range(0, variable.size, 1 if self.count <= MAX_LABELS else math.ceil(self.count / 5)):
                yield (
                    round(100 * (first + index + 0.5) / self.count, 1),
                    str(index) if variable.size > 1 else variable.name,
                )

    def bars(self, frame: StoredFrame, places: Iterable[int]) -> str:
        heights = ((place, self.y.clamped(frame.values[place])) for place in places if frame.values[place])
        return "".join(f"M{place}.5 {self.y(0):g}V{height:g}" for place, height in heights)

    def columns(self, frame: StoredFrame) -> str:
        """Return the background of the bars that moved, where they are few: one that fell to zero shows nothing."""
        return "".join(f"M{place}.5 0V100" for place in frame.before) if 3 * len(frame.before) <= self.count else ""

    def levels(self, values: dict[int, float]) -> str:
        return "".join(f"M{place}.08 {self.y.clamped(value):g}h.84" for place, value in values.items())


class Curve:
    """The objective at each frame, in a picture of 100 by 100."""

    def __init__(self, trace: StoredTrace, opening: int) -> None:
        values = [[] if frame.objective is None else [frame.objective] for frame in trace.frames]
        self.x = Axis(0, len(values) - 1, 3, 97)
        self.y = _extent(values, opening, [] if trace.best is None else [trace.best], 0.1)
        self.points = {index: (self.x(index), self.y(value[0])) for index, value in enumerate(values) if value}

    def until(self, last: int) -> str:
        return _polyline((x, min(max(y, -1e4), 1e4)) for index, (x, y) in self.points.items() if index <= last)


class PlotChart:
    """The lesson's plot, in a picture of `width` by `height` whose axes have room to the left and below."""

    width, height = 260, 210

    def __init__(self, plot: StoredPlot, count: int, opening: int) -> None:
        marked = [layer for layer in plot.layers if layer.mark in GLYPHS] or plot.layers
        frames = [[point for layer in marked for point in _points(layer, index)] for index in range(count)]
        x, y = (_extent([[point[axis] for point in points] for points in frames], opening, [], 0.14) for axis in (0, 1))
        if plot.is_to_scale:
            unit = max((x.high - x.low) / self.width, (y.high - y.low) / self.height)
            x, y = _widened(x, unit * self.width), _widened(y, unit * self.height)
        self.x = x._replace(start=0, end=self.width)
        self.y = y._replace(start=self.height, end=0)

    def path(self, layer: Layer, index: int) -> str:
        places = self._places(_points(layer, index))
        if glyph := GLYPHS.get(layer.mark):
            return "".join(f"M{x:g} {y:g}{glyph}" for x, y in places)
        return _polyline(places)

    def numbers(self, layer: Layer, index: int) -> dict[Point, list[int]]:
        """Return the rows at each place, if they are few enough to read."""
        rows: dict[Point, list[int]] = {}
        for row, place in enumerate(self._places(_points(layer, index))):
            rows.setdefault(place, []).append(row)
        return rows if len(_points(layer, index)) <= MAX_NUMBERED else {}

    def _places(self, points: Sequence[Point]) -> list[Point]:
        return [(self.x(x), self.y(y)) for x, y in points]


def _points(layer: Layer, index: int) -> list[Point]:
    return layer.points[index if len(layer.points) > 1 else 0]


def _widened(axis: Axis, span: float) -> Axis:
    middle = (axis.low + axis.high) / 2
    return Axis(middle - span / 2, middle + span / 2)


def _polyline(points: Iterable[Point]) -> str:
    places = "L".join(f"{x:g} {y:g}" for x, y in points)
    return places and f"M{places}"
