"""Draw figures as SVG in the house style. matplotlib is imported only when something is drawn."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Palette(NamedTuple):
    """Okabe and Ito's colours, which colour-blind readers can tell apart. Use them by name or in order."""

    blue: str = "#0072B2"
    vermilion: str = "#D55E00"
    green: str = "#009E73"
    purple: str = "#CC79A7"
    orange: str = "#E69F00"
    sky: str = "#56B4E9"
    grey: str = "#666666"
    black: str = "#000000"


PALETTE = Palette()

# At 4.4 inches (317 points) wide, a point is about a pixel on a phone.
STYLE: dict[Any, Any] = {
    "figure.figsize": (4.4, 3.6),
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "axes.titlesize": 11,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "margem",
}

# matplotlib's settings are global to the process.
_drawing = threading.Lock()


def render_svg(draw: Callable[[Figure], None]) -> bytes:
    """Hand `draw` an empty figure and return what it drew. The same drawing gives the same bytes.

    Keep the figure's width, so that its text stays readable on a phone; `figure.set_figheight` makes room for panels.
    """
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    svg = io.BytesIO()
    with _drawing, style.context(["default", STYLE, {"axes.prop_cycle": cycler(color=list(PALETTE))}]):
        figure = Figure()
        draw(figure)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return svg.getvalue()
