"""The trace of a solver's steps, which a student replays with a slider, and its downsampling for a report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grading.reports.report import Colour, Layer, Mark, Message, StoredFrame, StoredPlot, StoredTrace, Traced
from grading.runner.judges.checks import Case
from grading.runner.judges.report_builder import describe_case

MAX_FRAMES = 48
MIN_FRAMES = 12
MAX_NUMBERS = 6000  # in all the stored frames, unless MIN_FRAMES of them hold more
NEIGHBOURS = 3  # kept on each side of the first wrong step
LARGEST = 1e15

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Frame:
    """The variables, in one row, at the start (`number` 0), after a step, or as they were returned (None)."""

    number: int | None
    values: Array
    lines: Sequence[int] = ()  # that wrote them
    before: Mapping[int, float] = field(default_factory=dict)  # the entries that the step changed, by place
    right: Mapping[int, float] = field(default_factory=dict)  # where a right step would have ended
    is_right: bool = False
    fault: Sequence[Message] = ()  # what the audit proved wrong in this step
    note: Message | None = None


class Shape(NamedTuple):
    """Points that are marked one by one, joined by a line, or filled."""

    mark: Mark
    points: ArrayLike  # rows of x and y
    colour: Colour = "ink"
    label: Message | None = None


@dataclass(frozen=True)
class Plot:
    """A picture of each frame. `draw` returns the same shapes for all of them, with no points in one that is absent."""

    title: Message
    axes: tuple[Message, Message]
    draw: Callable[[Frame], Sequence[Shape]]
    is_to_scale: bool = False  # a unit is as long on both axes
    note: Message | None = None


@dataclass(frozen=True)
class Trace:
    """The frames of a run on a case that may be shown. `objective` takes their values as rows."""

    case: Case
    variables: Sequence[Traced]
    frames: Sequence[Frame]
    objective_name: Message
    objective: Callable[[Array], ArrayLike]
    best: float | None = None
    plot: Plot | None = None
    has_gaps: bool = False  # the run had other steps too


Tracer = Callable[[], Trace | None]


def store_trace(trace: Trace) -> StoredTrace | None:
    """Return the trace, downsampled and rounded, or None if there is nothing to step through."""
    frames = [frame for frame in trace.frames if (np.abs(frame.values) < LARGEST).all()]
    last_step = next((frame for frame in reversed(frames) if frame.number or frame.fault), None)
    if last_step is None or len(frames) < 2:
        return None
    drawn = sum(np.size(shape.points) for shape in trace.plot.draw(last_step)) if trace.plot else 0
    size = len(last_step.values) + 2 * len(last_step.before) + drawn
    wrong = next((index for index, frame in enumerate(frames) if frame.fault), None)
    count = min(max(MAX_NUMBERS // size, MIN_FRAMES), MAX_FRAMES)
    kept = [frames[index] for index in sample_indices(len(frames), count, wrong)]
    objectives = np.asarray(trace.objective(np.array([frame.values for frame in kept])))
    return StoredTrace(
        case=describe_case(trace.case),
        variables=list(trace.variables),
        frames=list(map(_store_frame, kept, objectives)),
        has_gaps=trace.has_gaps or len(kept) < len(trace.frames),
        objective=trace.objective_name,
        best=None if trace.best is None else _rounded(trace.best),
        plot=_store_plot(trace.plot, kept) if trace.plot else None,
    )


def sample_indices(total: int, count: int, centre: int | None) -> list[int]:
    """Return `count` of `total` indices: the ends, those around `centre`, and others, of which most are early."""
    if total <= count:
        return list(range(total))
    kept = {0, total - 2, total - 1}
    if centre is not None:
        kept.update(range(max(centre - NEIGHBOURS, 0), min(centre + NEIGHBOURS + 1, total)))
    others = [index for index in range(total) if index not in kept]
    room = count - len(kept)
    # The cube spaces the picks closely at first, where a solver changes most.
    places = np.arange(room) + (len(others) - room) * (np.arange(room) / room) ** 3
    return sorted(kept | {others[int(place)] for place in places})


def _store_frame(frame: Frame, objective: float) -> StoredFrame:
    return StoredFrame(
        number=frame.number,
        values=list(map(_rounded, frame.values)),
        objective=_rounded(objective) if np.isfinite(objective) else None,
        lines=list(dict.fromkeys(filter(None, frame.lines))),
        before={place: _rounded(value) for place, value in frame.before.items()},
        right={place: _rounded(value) for place, value in frame.right.items()},
        is_right=frame.is_right,
        fault=list(frame.fault),
        note=frame.note,
    )


def _store_plot(plot: Plot, frames: list[Frame]) -> StoredPlot:
    layers = []
    for shapes in zip(*map(plot.draw, frames), strict=True):
        arrays = (np.reshape(shape.points, (-1, 2)) for shape in shapes)
        points = [[(_rounded(x), _rounded(y)) for x, y in rows] if np.isfinite(rows).all() else [] for rows in arrays]
        is_constant = all(rows == points[0] for rows in points)
        mark, _, colour, label = shapes[0]
        if any(points):
            layers.append(Layer(mark=mark, colour=colour, label=label, points=points[:1] if is_constant else points))
    return StoredPlot(title=plot.title, axes=plot.axes, is_to_scale=plot.is_to_scale, note=plot.note, layers=layers)


def _rounded(value: float) -> float:
    """Round to five significant digits. Floating-point noise becomes zero."""
    return float(f"{np.clip(value, -LARGEST, LARGEST):.5g}") if abs(value) > 1e-12 else 0.0
