"""The exceptions by which a check, or a call into the sandbox, fails."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grading.reports import message

# Ids of the failures with which the student's function never ran.
SYNTAX_ERRORS = {"syntax-error", "pasted-character", "newer-python", "mixed-tabs"}
BEFORE_RUNNING = {
    "definition-failed",
    "function-ambiguous",
    "function-missing",
    "function-misnamed",
    "import-refused",
    "module-missing",
    "not-implemented",
    *SYNTAX_ERRORS,
}


class Picture:
    """A request to draw `name(figure, values, label)`, from the exercise's figures.py, when the report is read."""

    def __init__(self, name: str, /, **values: ArrayLike) -> None:
        self.name = name
        self.values = values


class Failure(Exception):
    """The check does not hold on this case. `message_id` names a template under [messages], which `values` fill.

    `shortfall` is how far the answer is from the optimum, as a share of the optimum, where the check can say.
    `credit` is the share of the check's marks that the answer still deserves. A check earns the least of its cases'.
    """

    lines: Sequence[int] = ()  # of the student's traceback

    def __init__(
        self,
        message_id: str,
        /,
        *,
        mistake: str | None = None,
        picture: Picture | None = None,
        shortfall: float | None = None,
        credit: float = 0,
        **values: object,
    ) -> None:
        super().__init__(message_id)
        self.credit = credit
        self.message = message(message_id, **values)
        self.mistake = mistake
        self.picture = picture
        self.shortfall = None if shortfall is None else float(min(np.nan_to_num(shortfall, nan=1e12), 1e12))


class Skip(Failure):
    """The check cannot be judged until something else is fixed. It earns nothing."""


class CallFailure(Failure):
    """A function gave no usable answer: it is missing, it raised, it ran out of time, or the shape is wrong."""

    def __init__(self, message_id: str, lines: Sequence[int] = (), /, **values: Any) -> None:
        super().__init__(message_id, **values)
        self.lines = lines
