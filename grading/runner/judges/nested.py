"""Work with nested results: tuples, lists and dicts, whose leaves are numbers, arrays or anything else."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grading.runner.execution.failures import CallFailure
from grading.runner.judges.results import as_numbers, require_finite
from grading.sandbox.wire import Opaque

Path = tuple[Any, ...]  # the keys and positions that lead to a leaf
Results = dict[str, Any]  # by name
Vector = NDArray[np.float64]


def with_arrays(value: Any) -> Any:
    """Return the value with each rectangular list of numbers as an array."""
    if isinstance(value, dict):
        return {key: with_arrays(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if isinstance(value, list) and all(isinstance(leaf, int | float) for leaf in leaves(value).values()):
        with suppress(ValueError):
            if (array := np.array(value)).dtype.kind in "bif":
                return array
    return type(value)(map(with_arrays, value))


def leaves(value: Any, path: Path = ()) -> dict[Path, Any]:
    if not isinstance(value, dict | list | tuple):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {inner: leaf for key, item in items for inner, leaf in leaves(item, (*path, key)).items()}


def replace_leaves(value: Any, changes: Mapping[Path, Any], path: Path = ()) -> Any:
    if path in changes:
        return changes[path]
    if isinstance(value, dict):
        return {key: replace_leaves(item, changes, (*path, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(replace_leaves(item, changes, (*path, key)) for key, item in enumerate(value))
    return value


def label(path: Path) -> str:
    """Return how a report names a leaf of some results, such as `dW[1]`."""
    name, *keys = path
    return str(name) + "".join(f"[{key!r:.40}]" for key in keys)


def is_numeric(leaf: Any, kinds: str = "bif") -> bool:
    """Whether it is a number or an array, of one of these kinds of NumPy's."""
    return isinstance(leaf, int | float | np.ndarray) and np.asarray(leaf).dtype.kind in kinds


def like(value: Any, model: Any, path: Path) -> Any:
    """Return a submission's result in the form of the solution's, or raise CallFailure if its shape is another."""
    name = label(path)
    if is_numeric(model):
        return _numbers_like(value, np.asarray(model), name)
    if not isinstance(model, dict | list | tuple):
        return value
    if value is None:
        raise CallFailure("none-came-back", name=name)
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    if not (isinstance(value, dict) if isinstance(model, dict) else is_sequence):
        found = value.type_name if isinstance(value, Opaque) else type(value).__name__
        raise CallFailure("wrong-type", name=name, found=found, expected=type(model).__name__)
    if isinstance(model, dict):
        for key in (key for key in model if key not in value):
            raise CallFailure("lacks-member", name=name, member=repr(key))
        return {key: like(value[key], item, (*path, key)) for key, item in model.items()}
    if len(value) != len(model):
        raise CallFailure("wrong-length", name=name, found=len(value), expected=len(model))
    return type(model)(like(value[index], item, (*path, index)) for index, item in enumerate(model))


def _numbers_like(value: Any, model: NDArray[Any], name: str) -> Any:
    numbers = None
    if model.ndim == 2 and 1 in model.shape:  # a vector will do for a row or a column
        with suppress(CallFailure):
            numbers = as_numbers(value, (model.size,), name).reshape(model.shape)
    if numbers is None:
        numbers = np.asarray(as_numbers(value, model.shape, name))
    if np.isfinite(model).all():
        require_finite(numbers, name)
    return _in_type_of(numbers, model)


def like_at_any_length(value: Any, model: Any) -> Any:
    """Return a result with its numbers in the form of the solution's, wherever they differ at most in length."""
    value = with_arrays(value)
    if is_numeric(model) and not is_numeric(value, "b"):  # a mask is no list of indices
        with suppress(CallFailure):
            return _in_type_of(np.asarray(as_numbers(value, (None,) * np.ndim(model), "")), np.asarray(model))
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: like_at_any_length(item, model.get(key)) for key, item in value.items()}
    if isinstance(value, list | tuple) and isinstance(model, list | tuple) and model:
        models = chain(model, repeat(model[-1]))
        return type(value)(map(like_at_any_length, value, models))
    return value


def _in_type_of(numbers: NDArray[Any], model: NDArray[Any]) -> Any:
    with np.errstate(invalid="ignore"):
        if np.array_equal(converted := numbers.astype(model.dtype), numbers):
            numbers = converted
    return numbers if model.ndim else numbers.item()


class Layout:
    """The places of all the floats of some results in one vector."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._shapes = {path: np.shape(leaf) for path, leaf in leaves(results).items() if is_numeric(leaf, "f")}
        self.blocks: dict[Path, slice] = {}
        self.size = 0
        for path, shape in self._shapes.items():
            start, self.size = self.size, self.size + int(np.prod(shape))
            self.blocks[path] = slice(start, self.size)
        self.is_continuous = self.size > 0 and len(self.blocks) == len(leaves(results))

    def fits(self, results: Results) -> bool:
        return Layout(results)._shapes == self._shapes

    def vector(self, results: Results) -> Vector:
        found = leaves(results)
        return np.concatenate([np.empty(0), *(np.ravel(found[path]) for path in self.blocks)])

    def results(self, vector: Vector) -> Results:
        """Return the results with these floats. Their other leaves stay."""
        parts = {path: vector[block].reshape(self._shapes[path]) for path, block in self.blocks.items()}
        changes = {path: part if part.ndim else float(part) for path, part in parts.items()}
        return dict(replace_leaves(self._results, changes))
