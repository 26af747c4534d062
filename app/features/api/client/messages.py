"""Translated messages, and the error that shows one."""

from __future__ import annotations

# The server fills these in when it serves this file.
LANGUAGE = "en"
TRANSLATIONS: dict[str, str] = {}


def _(message: str, **values: object) -> str:
    return TRANSLATIONS.get(message, message) % values


class MargemError(Exception):
    """A problem to show the student. `code` is the API's name for it, if it has one."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code

    def _render_traceback_(self) -> list[str]:
        """Make IPython show only the message. A traceback might put a token in the notebook."""
        return [str(self)]
