"""Cut a function's arguments down to a few rows and columns, so that a report can show them whole."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.runner.judges.nested import is_numeric, leaves, replace_leaves
from grading.sandbox.wire import is_table

MAX_CLASSES = 4  # a vector with so few values holds labels, and keeps each of them
DIGITS = 3

Positions = NDArray[np.intp]


def shrink(values: Mapping[str, Any], rng: np.random.Generator, rows: int, columns: int = 0) -> dict[str, Any] | None:
    """Return the arguments with some of their rows and, if it is given, their first `columns`, in rounded numbers.

    All axes of one length are cut alike, so shapes that agreed still do. With no rows to drop, return None.
    """
    # A list of arrays may be a network's layers. Any other is data.
    lists = {name for name, value in values.items() if isinstance(value, list) and not any(map(_is_array, value))}
    parts = leaves({name: value for name, value in values.items() if name not in lists})
    parts |= {(name,): values[name] for name in lists}
    shapes = {path: shape for path, part in parts.items() if (shape := _shape(part))}
    lengths = [shape[0] for shape in shapes.values()]
    count = max(lengths, key=lambda length: (length > rows, lengths.count(length) > 1, length), default=0)
    if count <= rows:
        return None
    kept = {length: np.arange(length)[: columns or None] for shape in shapes.values() for length in shape}
    for part in parts.values():
        if _is_array(part) and part.ndim == 2 and np.isin(part, (0, 1)).all():  # it may be one-hot
            kept[part.shape[1]] = np.arange(part.shape[1])
    kept[count] = _choose_rows([parts[path] for path in shapes if shapes[path] == (count,)], count, rng)[:rows]
    changes = {path: _cut(parts[path], [kept[length] for length in shape]) for path, shape in shapes.items()}
    changes |= {path: rows for path, part in parts.items() if type(part) is int and part == count}
    return dict(replace_leaves(dict(values), changes))


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0


def _shape(value: Any) -> tuple[int, ...]:
    return (len(value),) if isinstance(value, list) else tuple(getattr(value, "shape", ()))


def _choose_rows(vectors: list[Any], count: int, rng: np.random.Generator) -> Positions:
    """Return the rows in random order, but with one of each class first."""
    order = rng.permutation(count)
    for vector in filter(_is_array, vectors):
        if is_numeric(vector) and len(firsts := np.unique(vector[order], return_index=True)[1]) <= MAX_CLASSES:
            order = np.concatenate([order[firsts], np.delete(order, firsts)])
    return order


def _cut(value: Any, kept: list[Positions]) -> Any:
    rows = np.sort(kept[0])  # data may have to stay in order
    if isinstance(value, list):
        return [value[row] for row in rows]
    if is_table(value):
        return value.iloc[rows].reset_index(drop=True) if value.index.dtype.kind == "i" else value.iloc[rows]
    array = value[np.ix_(*map(np.sort, kept))]
    largest = np.abs(array[np.isfinite(array)]).max(initial=0) if array.dtype.kind == "f" else 0
    return array.round(max(DIGITS - 1 - int(np.floor(np.log10(largest))), 0)) if largest else array
