"""Tell what may be wrong with a value, and describe it in brief."""

from typing import Any

import numpy as np

MAX_TEXT = 48


def is_empty(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.size == 0
    return isinstance(value, list | set | dict | range) and not value


def selects_nothing(value: Any) -> bool:
    is_mask = isinstance(value, np.ndarray) and value.dtype == bool
    is_indices = isinstance(value, tuple) and any(map(is_empty, value))  # as np.where returns them
    return is_empty(value) or is_indices or (is_mask and not value.any())


def is_finite(value: Any) -> bool:
    is_float = isinstance(value, float) or (isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f")
    return not is_float or bool(np.isfinite(value).all())


def describe(value: Any) -> tuple[str, str | float]:
    """Return how a value is best shown, and what is then shown of it."""
    if isinstance(value, np.ndarray):
        return "array", str(value.shape)
    if isinstance(value, list | tuple):
        return "list", str(len(value))
    if isinstance(value, float) and is_finite(value):
        return "plain", float(value)
    if value is None or isinstance(value, int | float | np.number | np.bool_):
        return "plain", str(value)[:MAX_TEXT]
    return "type", type(value).__name__[:MAX_TEXT]
