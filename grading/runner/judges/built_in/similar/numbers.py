"""Draw a number or an array like one of an example's: with its shape, type, decimals and order, in the same range."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MAX_CLASSES = 10
MAX_DECIMALS = 4  # numbers with more are not rounded
MAX_FACTORED = 100  # rows of a positive definite matrix
FURTHER_INTEGERS = 4  # above the examples' largest: an honest method may take exponential time
SMALL_INTEGER = 13


@dataclass(frozen=True)
class Draw:
    """The choices that all the arguments of one input share."""

    rng: np.random.Generator
    keeps_rows: bool  # each row stays near the example's, with its label, so that y still depends on X
    is_wide: bool  # the examples' ranges have proved too narrow


def similar_number(number: float, peers: Sequence[float], draw: Draw) -> float:
    """Return a number of the same type and sign. `peers` are those in its place in all the examples."""
    is_constant = len(set(peers)) == 1 and not (draw.is_wide and len(peers) == 1)
    if is_constant or number == 0 or not abs(number) < 2**53:
        return number
    sizes = [abs(peer) for peer in peers if peer * number > 0 and abs(peer) < 2**53]
    low, high = min(sizes), max(sizes)
    is_whole = all(size == int(size) for size in sizes)
    if isinstance(number, int) or (is_whole and high > 1):
        if draw.is_wide:
            low, high = max(min(low, 2), low // 2), max(high + FURTHER_INTEGERS, SMALL_INTEGER)
        size = float(draw.rng.integers(int(np.ceil(low)), int(high), endpoint=True))
    else:
        low = low / 2 if draw.is_wide else low
        size = float(np.clip(float(f"{np.exp(draw.rng.uniform(np.log(low), np.log(high))):.3g}"), low, high))
    return type(number)(size if number > 0 else -size)


def similar_array(array: Array, peers: Sequence[Array], draw: Draw) -> Array:
    """Return an array of numbers like this one. A matrix is drawn by columns, each in its own range."""
    if not array.size:
        return array
    if array.ndim != 2:
        flat = _similar_vector(array.ravel(), [peer.ravel() for peer in peers], draw)
        return _normalised_like(array, flat.reshape(array.shape))
    if np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():  # one-hot
        return np.eye(array.shape[1], dtype=array.dtype)[similar_labels(array.argmax(axis=1), draw)]
    if _is_fractional_covariance(array):
        return _similar_covariance(array, draw.rng)
    columns = []
    for number, column in enumerate(array.T):
        alike = [peer[:, number] for peer in peers if peer.shape[1:] == array.shape[1:]]
        if len(array) <= 3 and not (len(array) > 1 and (column == 1).all()):  # too short to have a range of its own
            columns.append(_similar_measures(column, np.concatenate([peer.ravel() for peer in peers]), draw))
        else:
            columns.append(_similar_vector(column, alike, draw))
    drawn = np.column_stack(columns)
    if len(array) > 2 and (array[:, :-1] < array[:, 1:]).all():  # as intervals are
        drawn.sort(axis=1)
    return _normalised_like(array, _shaped_like(array, drawn) if len(array) == len(array.T) else drawn)


def similar_labels(labels: Array, draw: Draw) -> Array:
    """Return labels of any type, in which every one of these appears."""
    if draw.keeps_rows:
        return labels
    _classes, firsts = np.unique(labels.astype(str), return_index=True)
    others = draw.rng.integers(len(labels), size=len(labels) - len(firsts))
    return np.asarray(labels[draw.rng.permutation(np.concatenate([firsts, others]))])


def has_labels(vector: Array) -> bool:
    """Whether these numbers name classes: they are ±1, or count up from 0 or 1 with repeats."""
    classes = np.unique(vector).tolist()
    counts_up = classes in (list(range(len(classes))), list(range(1, len(classes) + 1)))
    return classes in ([0, 1], [-1, 1]) or (counts_up and len(classes) <= min(MAX_CLASSES, len(vector) - 1))


def _similar_vector(vector: Array, peers: Sequence[Array], draw: Draw) -> Array:
    pool = np.concatenate(peers)
    if len(vector) > 1 and (vector == vector[0]).all():
        return vector
    is_ascending, is_descending = (vector[:-1] <= vector[1:]).all(), (vector[:-1] >= vector[1:]).all()
    if has_labels(vector):
        drawn = similar_labels(vector, draw)
    elif has_labels(pool):
        drawn = draw.rng.choice(pool, len(vector)).astype(vector.dtype)
    elif np.array_equal(np.sort(vector), np.arange(len(vector))) and not is_ascending:
        drawn = draw.rng.permutation(vector)
    else:
        drawn = _similar_measures(vector, pool, draw)
    if is_ascending or is_descending:
        return np.sort(drawn)[:: 1 if is_ascending else -1].copy()
    if np.array_equal(vector, vector[::-1]):
        return np.where(np.arange(len(drawn)) < len(drawn) / 2, drawn, drawn[::-1])
    return drawn


def _similar_measures(vector: Array, pool: Array, draw: Draw) -> Array:
    """Return the numbers, or a sample of them, with noise. Missing and infinite ones stay where they are."""
    is_known = np.isfinite(vector)
    known, pool = vector[is_known].astype(float), pool[np.isfinite(pool)].astype(float)
    if not known.size or np.abs(pool).max() >= 2**53:
        return vector
    decimals = 0 if vector.dtype.kind != "f" else _decimals(pool)
    step = 0 if decimals is None else 10.0**-decimals
    low, high = _range(known, pool, step, draw)
    spread = known.std() if len(known) > 8 and not draw.is_wide else (high - low) / 3
    centres = known if draw.keeps_rows else draw.rng.choice(known, len(known))
    drawn = centres + draw.rng.normal(0, max(spread * (0.4 if draw.keeps_rows else 0.7), step / 2), len(known))
    drawn = np.clip(high - np.abs(high - low - np.abs(drawn - low)), low, high)  # reflected, not to pile up at the ends
    result = vector.copy()
    result[is_known] = drawn if decimals is None else drawn.round(decimals) + 0.0  # the sum turns -0.0 into 0.0
    return result


def _range(known: Array, pool: Array, step: float, draw: Draw) -> tuple[float, float]:
    """Return the examples' range. A wider one keeps the sign, and keeps fractions within ±1."""
    if known.min() >= 0:
        pool = pool[pool > 0 if known.min() > 0 else pool >= 0]
    low, high = pool.min(), pool.max()
    if not draw.is_wide or np.isin(pool, (0, 1)).all():
        return low, high
    margin = max(high - low, 3 * step) if high > low else max(abs(high) / 2, 3 * step)
    limit = 1 - step if step < 1 and np.abs(pool).max() <= 1 else np.inf
    floor = -limit if low < 0 else max(low / 2, step)
    ceiling = limit if high > 0 else min(high / 2, -step)
    return min(low, max(low - margin, floor)), max(high, min(high + margin, ceiling))


def _decimals(values: Array) -> int | None:
    return next((count for count in range(MAX_DECIMALS + 1) if (values.round(count) == values).all()), None)


def _shaped_like(square: Array, drawn: Array) -> Array:
    """Return the matrix made symmetric or triangular, or with a constant diagonal, where the example's is."""
    below = np.tri(len(square), k=-1, dtype=bool)
    if np.allclose(square, square.T):
        drawn = np.where(below, drawn.T, drawn)
    for side in (below, below.T):
        if not square[side].any():
            drawn[side] = 0
    if len(square) > 1 and np.isin(square[0, 0], (0, 1)) and (square.diagonal() == square[0, 0]).all():
        np.fill_diagonal(drawn, square[0, 0])
    return drawn


def _is_fractional_covariance(array: Array) -> bool:
    """Whether it is positive semi-definite, with so many decimals that noise in each entry would spoil that."""
    is_square = len(array) == len(array.T) <= MAX_FACTORED and array.dtype.kind == "f" and np.isfinite(array).all()
    if not (is_square and np.allclose(array, array.T) and _decimals(array) is None):
        return False
    return bool(np.linalg.eigvalsh(array)[0] > -1e-9 * np.abs(array).max())


def _similar_covariance(array: Array, rng: np.random.Generator) -> Array:
    """Return a positive semi-definite matrix of the same rank, with a diagonal of ones if this has one."""
    scales = np.sqrt(np.abs(array.diagonal())) + 1e-300
    mixing = np.eye(len(array)) + rng.uniform(0, 0.5, array.shape) / len(array)
    drawn = mixing @ (array / np.outer(scales, scales)) @ mixing.T
    scales = scales * (1 if np.allclose(scales, 1) else rng.uniform(0.7, 1.2, len(array))) / np.sqrt(drawn.diagonal())
    return np.asarray((drawn + drawn.T) / 2 * np.outer(scales, scales))


def _normalised_like(array: Array, drawn: Array) -> Array:
    """Return the floats rescaled to add up to 1, to be centred or to have length 1, along the example's axes."""
    if array.dtype.kind != "f" or _decimals(array) == 0:
        return drawn
    for axis in (*reversed(range(array.ndim)), None):
        if array.min() >= 0 and np.allclose(array.sum(axis), 1):
            return np.asarray(drawn / drawn.sum(axis, keepdims=True))
        if np.allclose(array.mean(axis), 0):
            drawn = drawn - drawn.mean(axis, keepdims=True)
            if np.allclose(deviation := array.std(axis, keepdims=True), deviation.flat[0]) and array.size > 2:
                is_standard = np.isclose(deviation.flat[0], 1) or np.allclose(array.std(axis, ddof=1), 1)
                return np.asarray(drawn * deviation / drawn.std(axis, keepdims=True)) if is_standard else drawn
        if np.allclose((array**2).sum(axis), 1):
            return np.asarray(drawn / np.sqrt((drawn**2).sum(axis, keepdims=True)))
    return drawn
