"""Show output, in a notebook or a terminal."""

from __future__ import annotations

import html
import importlib
import sys
from typing import Any


def ipython() -> Any:
    """Return the running IPython shell, or None."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


class Screen:
    """Shows messages. In a notebook each one replaces the last, and in a terminal they follow one another."""

    def __init__(self) -> None:
        self.is_rich = hasattr(ipython(), "kernel")
        self._output: Any = None
        self._last = ""

    def show(self, text: str, markup: str = "") -> None:
        bundle = {"text/plain": text, "text/html": markup or f"<p>{html.escape(text)}</p>"}
        if self._output:
            self._output.update(bundle, raw=True)
        elif self.is_rich:
            self._output = importlib.import_module("IPython.display").display(bundle, raw=True, display_id=True)
        elif text and text != self._last:
            print(text, end="\n\n", flush=True)
        self._last = text
