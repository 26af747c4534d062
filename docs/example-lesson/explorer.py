from collections.abc import Callable

from matplotlib.figure import Figure

from grading.api import PALETTE

from .figures import gini_curve


def explore(setting: dict[str, str], label: Callable[..., str]) -> tuple[Callable, str, list[tuple[str, str]]]:
    p = float(setting["share"])
    impurity = 2 * p * (1 - p)

    def draw(figure: Figure) -> None:
        gini_curve(figure, label)
        figure.axes[0].plot(p, impurity, "o", color=PALETTE.vermilion)

    return draw, label("marked", p=p), [(label("impurity"), label("value", value=impurity))]
