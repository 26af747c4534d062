"""Read what a function returned: split it into named results, and give each its expected shape."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.runner.execution.failures import CallFailure
from grading.sandbox.wire import Opaque, is_table

MAX_REORDERED_RESULTS = 5

Shape = tuple[int | None, ...]  # None stands for any length
Reader = Callable[[Any], Any]  # gives a result its expected form, or raises CallFailure


def read_results(value: Any, function: str, readers: Mapping[str, Reader]) -> dict[str, Any]:
    """Return the parts of a returned tuple or dict by name, each through its reader, or raise Failure."""
    parts = split_results(value, function, list(readers))

    def fits(order: Iterable[str]) -> bool:
        try:
            for name, part in zip(order, parts.values(), strict=True):
                readers[name](part)
        except CallFailure:
            return False
        return True

    try:
        return {name: read(parts[name]) for name, read in readers.items()}
    except CallFailure:
        orders = itertools.permutations(parts) if len(parts) <= MAX_REORDERED_RESULTS else ()
        if order := next(filter(fits, orders), None):
            raise CallFailure("misordered", function=function, names=", ".join(parts), found=", ".join(order)) from None
        raise


def require_finite(numbers: Any, name: str) -> None:
    if not np.isfinite(numbers).all():
        raise CallFailure("not-finite", name=name, value="nan" if np.isnan(numbers).any() else "inf")


def as_numbers(value: Any, shape: Shape, name: str) -> Any:
    """Read what a submission sent as a float (shape `()`) or a float array, or raise Failure. NaN is let through.

    A row or column matrix counts as a vector, and an array of one element as a number.
    """
    if is_table(value):
        value = value.to_numpy().tolist()
    if wrong_type := _first_non_numeric_type(value):
        raise CallFailure("not-numbers", name=name, type=wrong_type)
    array = as_float_array(value, name)
    found = array.shape
    if len(shape) < 2 and sum(length != 1 for length in found) <= len(shape):
        array = array.reshape([array.size] * len(shape))
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        expected = str(shape).replace("None", "n")
        raise CallFailure("wrong-shape" if shape else "not-one-number", name=name, found=found, expected=expected)
    return array if shape else float(array)


def as_float_array(value: Any, name: str) -> NDArray[np.float64]:
    """Convert a result to a float array of any shape, or raise Failure."""
    try:
        return np.array(value, dtype=float)
    except (ValueError, TypeError, OverflowError) as error:
        wrong_type = _first_non_numeric_type(value)
        raise CallFailure("not-numbers" if wrong_type else "ragged", name=name, type=wrong_type) from error


def _first_non_numeric_type(value: Any) -> str | None:
    if isinstance(value, list | tuple):
        return next(filter(None, map(_first_non_numeric_type, value)), None)
    if isinstance(value, Opaque):
        return value.type_name or "object"
    if isinstance(value, int | float | np.ndarray | np.number):
        return None
    return "None" if value is None else type(value).__name__


def split_results(value: Any, function: str, names: Sequence[str]) -> dict[str, Any]:
    """Return the parts of a returned tuple or dict by name, or raise Failure."""
    if isinstance(value, dict):
        by_name = {str(key).lower(): part for key, part in value.items()} | value
        if missing := [name for name in names if name not in by_name and name.lower() not in by_name]:
            raise CallFailure("wrong-keys", function=function, name=missing[0], names=", ".join(names))
        return {name: by_name[name if name in by_name else name.lower()] for name in names}
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    if value is None:
        raise CallFailure("no-result", function=function, names=", ".join(names))
    if not is_sequence or len(value) != len(names):
        count = len(value) if isinstance(value, list | tuple) else 1
        raise CallFailure("wrong-count", function=function, names=", ".join(names), expected=len(names), found=count)
    return dict(zip(names, value, strict=True))
