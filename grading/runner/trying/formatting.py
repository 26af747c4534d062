"""Format the values and figures of a student's code as short text and small PNGs."""

import base64
import io
import reprlib
from typing import Any

import numpy as np
from PIL import Image

from grading.reports.report import storable
from grading.reports.run import StudentPlot
from grading.sandbox.process import Pixels
from grading.sandbox.wire import Handle, Opaque, Typed, is_table

MAX_PNG_BYTES = 200_000
MAX_ENTRIES = 6
MAX_CHARACTERS = 200


def as_plot(pixels: Pixels) -> StudentPlot:
    """Encode the pixels as a PNG on white, at a lower resolution if it would be too large."""
    drawn = Image.frombytes("RGBA", (pixels.width, pixels.height), pixels.rgba)
    image = Image.alpha_composite(Image.new("RGBA", drawn.size, "white"), drawn).convert("RGB")
    while True:
        file = io.BytesIO()
        image.save(file, "PNG", compress_level=3)
        if file.tell() <= MAX_PNG_BYTES:
            return StudentPlot(png=base64.b64encode(file.getvalue()).decode(), width=pixels.width, height=pixels.height)
        image = image.resize((1 + image.width * 2 // 3, 1 + image.height * 2 // 3))


def short_text(value: Any) -> str:
    """Return a value in one line: a large array by its shape and first entries."""
    return storable(_ShortRepr().repr(value)[:MAX_CHARACTERS])


class _ShortRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.fillvalue = "…"
        self.maxlevel = 3

    def repr1(self, value: Any, level: int) -> str:
        if isinstance(value, Typed):
            return self.repr1(value.values, level - 1)
        if is_table(value) and value.ndim == 2:
            return f"DataFrame {value.shape} {self.repr1(list(value.columns), level)}"
        if is_table(value) or isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value)
            if array.size <= MAX_ENTRIES and array.size:
                return self.repr1(array.tolist(), level)
            return f"{self.repr1(array.ravel()[: MAX_ENTRIES + 1].tolist(), level)} shape={array.shape}"
        if isinstance(value, Handle | Opaque) or callable(value):
            return f"<{getattr(value, 'type_name', 'function' if callable(value) else 'object')}>"
        return f"{value + 0.0:.5g}" if isinstance(value, float) else super().repr1(value, level)
