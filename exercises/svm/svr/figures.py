"""Draw the student's ε-tube beside the reference's, for a report."""

import numpy as np
from matplotlib.figure import Figure

from grading.api import PALETTE
from reference_impl import fit_svr

from ..judging.pictures import Label, Values, circle_support_vectors, drawable, pair_step, panels

__all__ = ["pair_step", "tube"]


@np.errstate(all="ignore")
def tube(figure: Figure, values: Values, label: Label) -> None:
    """Plot the targets against the predictions, where the tube is a straight band whatever the number of columns."""
    K, y, epsilon = values["K"], values["y"], float(values["epsilon"])
    models = (
        (values["alpha"], values["alpha_star"], values["b"]),
        fit_svr(K, y, float(values["C"]), epsilon, tol=1e-4),
    )
    both = panels(figure, label)
    for axes, (alpha, alpha_star, b) in zip(both, models, strict=True):
        f = drawable(K @ (alpha - alpha_star) + b)
        ends = np.array([f.min() - 0.2, f.max() + 0.2])
        axes.fill_between(ends, ends - epsilon, ends + epsilon, color=PALETTE.sky, alpha=0.3, label=label("label-tube"))
        axes.plot(ends, ends, color=PALETTE.black, linewidth=1, label="y = f")
        axes.scatter(f, y, s=16, color=PALETTE.blue)
        circle_support_vectors(axes, f, y, alpha - alpha_star, label)
        axes.set(xlabel=label("label-prediction"), ylabel=label("label-target"))
    figure.legend(*both[1].get_legend_handles_labels(), loc="outside lower center", ncols=3, columnspacing=1)
