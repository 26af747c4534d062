"""Send the figures that a student draws to the grader, as pixels. Only a Run has the real matplotlib."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from grading.sandbox import MAX_PLOT_PIXELS, MAX_PLOTS
from grading.sandbox.inside.faults import error_summary
from grading.sandbox.inside.stubs import Inert

DOTS_PER_INCH = 110


def preload_matplotlib() -> None:
    """Import matplotlib in the fork server, and draw once, so that a child needs no other library's files."""
    os.environ.update(MPLCONFIGDIR=os.environ["TMPDIR"], MPLBACKEND="agg", MPL_IGNORE_SYSTEM_FONTS="1")
    import matplotlib
    from matplotlib import font_manager, pyplot

    # A child can read only matplotlib's own fonts. Before 3.11, the system's are listed whatever the variable says.
    fonts = font_manager.fontManager.ttflist
    fonts[:] = [font for font in fonts if Path(font.fname).is_relative_to(matplotlib.get_data_path())]
    pyplot.colorbar(pyplot.contourf(np.eye(2)))
    _pixels(pyplot.gcf())
    pyplot.close()
    Path(os.environ["TMPDIR"], f"fontlist-v{font_manager.FontManager.__version__}.json").unlink(missing_ok=True)


class PlotSender:
    """Sends a figure when it is shown or saved, and those that are still open when a call ends, as a notebook does."""

    def __init__(self, send: Callable[[dict[str, Any]], None]) -> None:
        self._send = send
        self._sent: set[bytes] = set()
        self._pyplot = pyplot = sys.modules["matplotlib.pyplot"]
        self._figure_numbers, self._figure, self._close = pyplot.get_fignums, pyplot.figure, pyplot.close
        vars(sys.modules["matplotlib"])["use"] = Inert()
        vars(pyplot)["show"] = vars(pyplot)["pause"] = lambda *_arguments, **_options: self._send_open_figures()
        pyplot.Figure.show = pyplot.Figure.savefig = lambda figure, *_arguments, **_options: self._send_figure(figure)

    def flush(self) -> None:
        """Send the open figures. One that cannot be drawn fails no call, since grading would not draw it."""
        try:
            self._send_open_figures()
        except Exception as error:
            print(error_summary(error))

    def _send_open_figures(self) -> None:
        try:
            for number in self._figure_numbers():
                self._send_figure(self._figure(number))
        finally:
            self._close("all")

    def _send_figure(self, figure: Any) -> None:
        if not figure.axes or len(self._sent) > MAX_PLOTS:
            return
        width, height, pixels = _pixels(figure)
        if pixels not in self._sent:
            self._sent.add(pixels)
            self._send({"type": "plot", "width": width, "height": height, "pixels": pixels})
        if len(self._sent) > MAX_PLOTS:  # a solver that plots at each step goes on as quickly as in grading
            functions = [name for name, value in vars(self._pyplot).items() if callable(value) and name.islower()]
            vars(self._pyplot).update({name: getattr(Inert(), name) for name in functions if name[0] != "_"})


def _pixels(figure: Any) -> tuple[int, int, bytes]:
    """Return the figure's width, height and RGBA bytes."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure.set_dpi(min(DOTS_PER_INCH, MAX_PLOT_PIXELS / max(figure.get_size_inches())))
    canvas = figure.canvas if isinstance(figure.canvas, FigureCanvasAgg) else FigureCanvasAgg(figure)
    pixels, (width, height) = canvas.print_to_buffer()
    return width, height, pixels
