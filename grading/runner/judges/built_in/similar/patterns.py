"""Find the patterns that honest code may rely on, in one argument and between two. A drawn input must keep them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, permutations
from typing import Any

import numpy as np

from grading.runner.judges.built_in.similar.numbers import Array
from grading.runner.judges.built_in.similar.parts import Parts, is_numbers

Pattern = tuple[Any, ...]  # a name, and the paths of the parts that have it

MAX_RELATED = 12  # parts
MAX_DECOMPOSED = 20_000  # entries of a matrix
WELL_CONDITIONED = 1e3


def own_patterns(parts: Parts) -> set[Pattern]:
    """Return the patterns of the arrays. Those of one example are kept in the inputs that are made from it."""
    arrays = {path: part for path, part in parts.items() if isinstance(part, np.ndarray) and part.size > 1}
    found: set[Pattern] = {(name, path) for path, array in arrays.items() for name in _array_patterns(array)}
    for (path, X), (other, y) in permutations(islice(arrays.items(), MAX_RELATED), 2):
        if _is_decomposable(X) and y.shape == X.shape[:1] and is_numbers(y) and len(np.unique(y)) == 2:
            found.add(("separable" if _is_separable(X, y) else "overlapping", path, other))
    return found


def shared_patterns(examples: Sequence[Parts]) -> set[Pattern]:
    """Return the patterns of single numbers, and between arguments, that all the examples have."""
    shared = set.intersection(*map(relations_in, examples))
    return {pattern for pattern in shared if len(examples) > 1 or pattern[0] != "power of 2"}  # one may be by chance


def relations_in(parts: Parts) -> set[Pattern]:
    related = dict(islice(parts.items(), MAX_RELATED))
    found: set[Pattern] = set()
    for path, part in related.items():
        if type(part) is int:
            found |= {(name, path) for name, holds in _INTEGER_PATTERNS.items() if holds(part)}
    for (path, part), (other, other_part) in permutations(related.items(), 2):
        found |= {(name, path, other) for name in _relations(part, other_part)}
    for path, part in related.items():
        for other, other_part in related.items():
            for axis, length in enumerate((len(other_part),) if isinstance(other_part, str) else _shape(other_part)):
                found |= {(name, path, other, axis) for name in _relations_to_length(part, length)}
    return found


_INTEGER_PATTERNS: dict[str, Callable[[int], bool]] = {
    "odd": lambda number: number % 2 == 1,
    "even": lambda number: number % 2 == 0,
    "power of 2": lambda number: number > 2 and number.bit_count() == 1,
}


def _shape(part: Any) -> tuple[int, ...]:
    return part.shape if isinstance(part, np.ndarray) else ()


def _array_patterns(array: Array) -> Iterator[str]:
    if not is_numbers(array):
        if len(np.unique(array.astype(str))) == array.size:
            yield "distinct"
        return
    for axis in range(array.ndim):
        is_tied = np.diff(np.sort(array, axis), axis=axis) == 0
        # Long columns of rounded measures are bound to repeat, and a wide matrix's rows to do so by chance.
        if not is_tied.any() and (array.shape[axis] <= 3 or (array.ndim == 1 and array.size <= 30)):
            yield f"distinct along {axis}"
        if not is_tied.all(axis).any():
            yield f"varied along {axis}"
    if (array > 0).all() or (array.ndim == 1 and array.size <= 30 and array.all()):
        yield "no zeros"
    if np.isfinite(array).all():
        yield "finite"
    if _is_decomposable(array):
        yield from _matrix_patterns(array.astype(float))


def _matrix_patterns(matrix: Array) -> Iterator[str]:
    if len(np.unique(matrix, axis=0)) == len(matrix):
        yield "distinct rows"
    for name, columns in (("", matrix), ("centred ", matrix - matrix.mean(axis=0))):
        if np.linalg.cond(columns / (np.abs(columns).max(axis=0) + 1e-300)) < WELL_CONDITIONED:
            yield f"{name}well conditioned"
    if len(matrix) == len(matrix.T):
        if np.allclose(matrix, matrix.T):
            yield "symmetric"
            least = np.linalg.eigvalsh(matrix)[0] / (np.abs(matrix).max() or 1)
            yield from (name for name, bound in (("semi-definite", -1e-9), ("definite", 1e-9)) if least > bound)
        if (2 * np.abs(matrix.diagonal()) > np.abs(matrix).sum(axis=1)).all():
            yield "diagonally dominant"


def _is_decomposable(array: Array) -> bool:
    return array.ndim == 2 and array.size <= MAX_DECOMPOSED and is_numbers(array) and bool(np.isfinite(array).all())


def _is_separable(X: Array, y: Array) -> bool:
    """Whether a plane parts the two classes. A perceptron needs one, and a logistic fit with no penalty needs none."""
    from scipy.optimize import linprog  # slow to import, and seldom needed

    rows = np.column_stack([X, np.ones(len(X))]) * np.where(y == y[0], 1, -1)[:, None]
    return bool(linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(X)), bounds=(None, None)).status == 0)


def _relations(part: Any, other: Any) -> Iterator[str]:
    if isinstance(part, str) and isinstance(other, str | np.ndarray) and part in other:
        yield "member"
    if not (is_numbers(part) and is_numbers(other) and np.size(part) and np.size(other)):
        return
    if np.shape(part) == np.shape(other):
        yield from (name for name, holds in (("<", part < other), ("<=", part <= other)) if np.all(holds))
    elif np.ndim(part) == 0:
        if np.ndim(other) == 1 and part in other:
            yield "member"
        if type(part) is int and other.dtype.kind != "f" and other.max() < part:  # as a number of classes is
            yield "one above" if other.max() + 1 == part else "above"
        if np.ndim(other) == 1 and other.min() <= part <= other.max():
            yield "within"


def _relations_to_length(part: Any, length: int) -> Iterator[str]:
    if type(part) is int:
        holds = {"<": abs(part) < length, "<=": abs(part) <= length, "=": part == length}
        holds["divides"] = part > 0 and length % part == 0
        yield from (name for name in holds if holds[name])
    elif (
        isinstance(part, np.ndarray) and part.dtype.kind == "i" and part.size and 0 <= part.min() <= part.max() < length
    ):
        yield "indexes"
