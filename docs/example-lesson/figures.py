from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from grading.api import PALETTE


def gini_curve(figure: Figure, label: Callable[..., str]) -> None:
    p = np.linspace(0, 1, 101)
    axes = figure.subplots()
    axes.plot(p, 2 * p * (1 - p), color=PALETTE.blue)
    axes.set(xlabel=label("share"), ylabel=label("impurity"))
