"""Take a call's arguments apart into numbers, texts, arrays and columns, and put changed parts back."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from grading.runner.judges.nested import Path, leaves
from grading.sandbox.wire import is_table

Parts = dict[Path, Any]


def parts_of(value: Any, path: Path = ()) -> Parts:
    """Return the parts by their paths. A set, a column or a rectangular list of numbers or of texts is one array."""
    if (array := _as_array(value)) is not None:
        return {path: array}
    if is_table(value):
        return {(*path, number): np.asarray(value.iloc[:, number]) for number in range(value.shape[1])}
    if not isinstance(value, dict | list | tuple):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {inner: part for key, item in items for inner, part in parts_of(item, (*path, key)).items()}


def with_parts(value: Any, changes: Mapping[Path, Any], path: Path = ()) -> Any:
    """Return the value with some parts replaced, in its own containers."""
    if path in changes and changes[path] is not value:
        return _in_form_of(value, changes[path])
    if is_table(value) and value.ndim == 2:
        table = value.copy()
        for number in range(value.shape[1]):
            if (*path, number) in changes:
                table.isetitem(number, _in_form_of(value.iloc[:, number], changes[*path, number]).array)
        return table
    if isinstance(value, dict):
        return {key: with_parts(item, changes, (*path, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(with_parts(item, changes, (*path, key)) for key, item in enumerate(value))
    return value


def is_numbers(part: Any) -> bool:
    """Whether it is a number or an array of them. Truth values are not."""
    return isinstance(part, int | float | np.ndarray) and np.asarray(part).dtype.kind in "iuf"


def _as_array(value: Any) -> Any:
    if isinstance(value, np.ndarray) or (is_table(value) and value.ndim == 1):
        return np.asarray(value)
    if isinstance(value, list | tuple | set):
        items = sorted(value, key=repr) if isinstance(value, set) else value
        types = {type(leaf) for leaf in leaves(items).values()}
        is_record = isinstance(value, tuple) and len(types) > 1
        if types in ({str}, {bool}) or (types <= {int, float} and not is_record):
            with suppress(ValueError):  # it is ragged
                array = np.array(items)
                if array.dtype != object and (array.ndim == 1 or not isinstance(value, set)):
                    return array
    return None


def _in_form_of(model: Any, part: Any) -> Any:
    if is_table(model):
        return type(model)(part, model.index, "category" if model.dtype == "category" else None, model.name)
    if isinstance(model, set):
        return set(part.tolist())
    if isinstance(model, list | tuple):
        return type(model)(_in_form_of(item, inner) for item, inner in zip(model, part, strict=True))
    return part.item() if isinstance(part, np.generic) else part
