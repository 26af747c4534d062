"""Cut a function's arguments down to a few rows and columns, so that a report can show them whole."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.runner.judges.built_in.nested import leaves, replace_leaves
from grading.runner.judges.call_plans import CallPlan

COUNT = 4
MAX_CLASSES = 4  # a vector with so few values holds labels, and keeps each of them
DIGITS = 3


def shrunk_plans(
    plans: Sequence[CallPlan], rng: np.random.Generator, rows: int = 8, columns: int = 2
) -> Iterator[CallPlan]:
    """Yield small versions of a few plans. All axes of one length are cut alike, so shapes that agreed still do."""
    for number in range(COUNT):
        plan = plans[number * len(plans) // COUNT]
        arrays = {path: leaf for path, leaf in leaves(plan.values).items() if _is_array(leaf)}
        if not arrays:
            continue
        kept = _kept_positions(list(arrays.values()), rng, rows, columns)
        cut = {path: _rounded(array[np.ix_(*map(kept.__getitem__, array.shape))]) for path, array in arrays.items()}
        values = replace_leaves(plan.values, cut)
        yield plan.model_copy(update={"values": values, "example": 0, "is_drawn": True, "stands_alone": False})


def _is_array(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray) and leaf.dtype.kind in "bif" and leaf.ndim > 0 and leaf.size > 0


def _kept_positions(arrays: list[NDArray[Any]], rng: np.random.Generator, rows: int, columns: int) -> dict[int, Any]:
    """Return the positions to keep along an axis, by its length. The commonest long first axis holds the rows."""
    lengths = [len(array) for array in arrays]
    count = max(lengths, key=lambda length: (length > rows, lengths.count(length) > 1, length))
    kept = {length: np.arange(min(length, columns)) for array in arrays for length in array.shape}
    for array in arrays:
        if array.ndim == 2 and np.isin(array, (0, 1)).all():  # it may be one-hot
            kept[array.shape[1]] = np.arange(array.shape[1])
    order = rng.permutation(count)
    for array in arrays:
        if array.shape == (count,) and len(firsts := np.unique(array[order], return_index=True)[1]) <= MAX_CLASSES:
            order = np.concatenate([order[firsts], np.delete(order, firsts)])
    kept[count] = np.sort(order[:rows])
    return kept


def _rounded(array: NDArray[Any]) -> NDArray[Any]:
    largest = np.abs(array[np.isfinite(array)]).max(initial=0) if array.dtype.kind == "f" else 0
    return array.round(max(DIGITS - 1 - int(np.floor(np.log10(largest))), 0)) if largest else array
