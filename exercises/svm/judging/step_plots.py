"""What the slider draws of a model at each step."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from grading.api import Case, Frame, Message, Plot, Shape, message
from reference_impl.arrays import Matrix, Vector

from .dual import DualAnswer

FAR = 100  # beyond the edge of any picture

AnswerOf = Callable[[Frame], DualAnswer]


def dual_plot(case: Case, answer_of: AnswerOf) -> Plot:
    """Return the plot of a regression's tube, of a linear classifier in the plane, or else of each row's score."""
    dual = case._dual
    X = case._for_picture.get("X", getattr(case, "X", None))

    def scores_of(frame: Frame) -> Vector:
        answer = answer_of(frame)
        return np.asarray((dual.p - answer.residuals + answer.b)[: dual.rows])

    if dual.epsilon is not None:
        plot = _tube_plot(case, scores_of)
    elif X is not None and X.shape[1] == 2 and np.allclose(X @ X.T, dual.K):
        plot = _plane_plot(X, case, answer_of)
    else:
        plot = score_plot(case.y, scores_of, moves_rows=True)
    return replace(plot, note=message("trace-bias"))


def score_plot(y: Vector, scores_of: Callable[[Frame], Vector], *, moves_rows: bool = False) -> Plot:
    """Return the plot of each row's score, in which the boundary and the margins are the same in any dimension."""

    def upright(score: float) -> Matrix:
        return np.array([[score, -FAR * len(y)], [score, FAR * len(y)]])

    def draw(frame: Frame) -> list[Shape]:
        points = np.column_stack([scores_of(frame), np.arange(len(y))])
        moved = [_moved(points, frame)] if moves_rows else []
        return [*_boundary(upright, np.array([1.0, 0.0])), *classes(points, y), *moved]

    return Plot(message("trace-scores"), (message("label-score"), message("label-row")), draw)


def _plane_plot(X: Matrix, case: Case, answer_of: AnswerOf) -> Plot:
    def level_lines(answer: DualAnswer) -> tuple[Callable[[float], Matrix], Vector]:
        w = (answer.alpha * case.y) @ X
        length = np.linalg.norm(w)
        normal = w / length if length > 1e-6 else w * np.nan  # then there is no boundary
        along = FAR * np.outer([-1, 1], [-normal[1], normal[0]])
        return lambda score: normal * np.clip((score - answer.b) / length, -FAR / 2, FAR / 2) + along, normal

    best = Shape("dotted", level_lines(case._dual.solution)[0](0), "accent", message("trace-best-boundary"))

    def draw(frame: Frame) -> list[Shape]:
        lines = _boundary(*level_lines(answer_of(frame)))
        return [*lines, best, *classes(X, case.y), _moved(X, frame), Shape("numbers", X)]

    return Plot(message("trace-boundary"), (_name("x₁"), _name("x₂")), draw, is_to_scale=True)


def _tube_plot(case: Case, predictions_of: Callable[[Frame], Vector]) -> Plot:
    diagonal = FAR * np.array([[-1, -1], [1, 1]])
    edge = np.array([0, case.epsilon])
    tube = Shape("area", np.vstack([diagonal + edge, diagonal[::-1] - edge]), "blue", message("label-tube"))

    def draw(frame: Frame) -> list[Shape]:
        points = np.column_stack([predictions_of(frame), case.y])
        rows = [Shape("circles", points, "blue"), _moved(points, frame), Shape("numbers", points)]
        return [tube, Shape("solid", diagonal, label=_name("y = f")), *rows]

    return Plot(message("trace-tube"), (message("label-prediction"), message("label-target")), draw)


def _boundary(line_at: Callable[[float], Matrix], towards_positive: Vector) -> Iterator[Shape]:
    """Yield the two sides of the boundary, the boundary and the margins, from the line on which f has each value."""
    line = line_at(0)
    yield Shape("area", np.vstack([line, line[::-1] + FAR * towards_positive]), "blue")
    yield Shape("area", np.vstack([line, line[::-1] - FAR * towards_positive]), "orange")
    yield Shape("solid", line, label=_name("f = 0"))
    yield Shape("dashed", line_at(1), label=_name("f = ±1"))
    yield Shape("dashed", line_at(-1))


def classes(points: Matrix, y: Vector) -> Iterator[Shape]:
    yield Shape("circles", points[y > 0], "blue", _name("y = +1"))
    yield Shape("triangles", points[y < 0], "orange", _name("y = −1"))


def _moved(points: Matrix, frame: Frame) -> Shape:
    """Return rings around the rows of a step that moves one pair."""
    rows = sorted({place % len(points) for place in frame.before})
    return Shape("rings", points[rows if len(rows) <= 2 else []], "accent", message("trace-pair"))


def _name(name: str) -> Message:
    return message("trace-name", name=name)
