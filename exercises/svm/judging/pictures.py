"""Draw a student's classifier beside the reference's, for a report."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from grading.api import PALETTE
from reference_impl import fit_kernel_svm
from reference_impl.arrays import Matrix, Vector

from .instances import Kernel

Values = Mapping[str, Any]
Label = Callable[[str], str]

CLASSES = ((1, PALETTE.blue, "o", "y = +1"), (-1, PALETTE.vermilion, "^", "y = −1"))
MARGIN_STYLES = {-1: "dashed", 0: "solid", 1: "dashed"}


def panels(figure: Figure, label: Label) -> list[Axes]:
    """Return two axes, the student's above the reference's, so that both stay readable on a phone."""
    figure.set_figheight(6.2)
    both = list(figure.subplots(2, 1))
    for axes, title in zip(both, ("label-yours", "label-reference"), strict=True):
        axes.set_title(label(title))
    return both


def circle_support_vectors(axes: Axes, x: Vector, y: Vector, alpha: Vector, label: Label) -> None:
    support = np.abs(alpha) > 1e-3 * np.abs(alpha).max()
    style: dict[str, Any] = {"facecolors": "none", "edgecolors": PALETTE.black, "linewidths": 0.7}
    axes.scatter(x[support], y[support], s=80, label=label("label-support"), **style)


def drawable(values: Any) -> Any:
    """Return the values made finite, so that an absurd answer can be plotted."""
    return np.clip(np.nan_to_num(values), -1e9, 1e9)


@np.errstate(all="ignore")
def boundary(figure: Figure, values: Values, label: Label) -> None:
    """Plot the decision boundary if the data has two columns, and otherwise each row's score."""
    X = values.get("X")
    y = values["y"]
    kernel = Kernel(str(values.get("kernel_name", "linear")), float(values.get("gamma", 0)))
    K = values["K"] if "K" in values else kernel.gram(values["X"])
    best_alpha, best_b = fit_kernel_svm(K, y, float(values.get("C", np.inf)), tol=1e-4)
    models = ((values.get("alpha"), values.get("w"), values["b"]), (best_alpha, None, best_b))
    both = panels(figure, label)
    for axes, (alpha, w, b) in zip(both, models, strict=True):
        if X is not None and X.shape[1] == 2:
            grid = np.stack(np.meshgrid(*np.linspace(X.min(0) - 0.5, X.max(0) + 0.5, 80).T), axis=-1)
            points = grid.reshape(-1, 2)
            scores = kernel(points, X) @ (alpha * y) if w is None else points @ w
            _draw_plane(axes, grid, drawable(scores + b).reshape(grid.shape[:2]), label)
            horizontal, vertical = X.T
        else:
            scores = K @ (alpha * y) if w is None else X @ w
            horizontal = drawable(scores + b)
            vertical = np.arange(len(y))
            for level, style in MARGIN_STYLES.items():
                axes.axvline(level, color=PALETTE.black, linestyle=style, linewidth=1)
            axes.set(xlabel=label("label-score"), ylabel=label("label-row"))
        for sign, colour, marker, name in CLASSES:
            axes.scatter(horizontal[y == sign], vertical[y == sign], s=16, color=colour, marker=marker, label=name)
        if alpha is not None:
            circle_support_vectors(axes, horizontal, vertical, alpha, label)
    lines = [
        Line2D([], [], color=PALETTE.black, linewidth=1, linestyle="solid", label="f = 0"),
        Line2D([], [], color=PALETTE.black, linewidth=1, linestyle="dashed", label="f = ±1"),
    ]
    handles = [*both[1].get_legend_handles_labels()[0], *lines]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, columnspacing=1, handletextpad=0.4)


def _draw_plane(axes: Axes, grid: Matrix, scores: Matrix, label: Label) -> None:
    x, y = grid[..., 0], grid[..., 1]
    axes.contourf(x, y, scores, [-2e9, 0, 2e9], colors=[PALETTE.vermilion, PALETTE.blue], alpha=0.08)
    for level, style in MARGIN_STYLES.items():
        if scores.min() < level < scores.max():
            axes.contour(x, y, scores, [level], colors=PALETTE.black, linestyles=style, linewidths=1)
    axes.set(xlabel=label("label-radius"), ylabel=label("label-texture"))


def pair_step(figure: Figure, values: Values, label: Label) -> None:
    """Plot a step in the plane of its two multipliers. `points` are the start, the right end and the student's."""
    axes = figure.subplots()
    points = drawable(values["points"])
    ceiling = min(float(values["ceiling"]), 1.2 * max(np.abs(points).max(), values["ends"].max()))
    axes.fill_between([0, ceiling], 0, ceiling, color=PALETTE.sky, alpha=0.15, linewidth=0)
    axes.plot(*values["ends"].T, color=PALETTE.sky, linewidth=4, label=label("label-allowed"), zorder=1)
    marks = (("before", PALETTE.black, "o"), ("right", PALETTE.blue, "s"), ("your-step", PALETTE.vermilion, "X"))
    for point, (name, colour, marker) in zip(points, marks, strict=False):
        axes.scatter(point[0], point[1], s=70, color=colour, marker=marker, label=label(f"label-{name}"))
    arrow = {"arrowstyle": "->", "shrinkA": 6, "shrinkB": 6}
    axes.annotate("", xy=points[-1], xytext=points[0], arrowprops=arrow)
    axes.set(xlabel=str(values["first"]), ylabel=str(values["second"]))
    figure.legend(loc="outside lower center", ncols=2, columnspacing=1)
