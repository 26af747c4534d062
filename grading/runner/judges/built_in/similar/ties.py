"""Tell whether an input has a tie or lies on an edge, where two right methods may give different results.

The input is changed in ways that leave the result of its example as it is. Its own result must then stay too.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from grading.runner.judges.built_in.similar.numbers import Array, has_labels
from grading.runner.judges.built_in.similar.parts import Parts, is_numbers, parts_of, with_parts
from grading.runner.judges.call_plans import CallPlan
from grading.runner.judges.comparing import agree
from grading.runner.judges.nested import Path

NUDGE = 1e-10  # as a share of a number
MIN_TOLERANCE = 1e-7  # so that the nudge itself is within it
MAX_PROBED = 8  # parts

Solve = Callable[[CallPlan], Any]  # returns an object that agrees with nothing where the solution fails
Probe = Callable[[Parts, Any], tuple[Parts, Any]]  # from an input's parts and result, to changes and the new result


class TieFinder:
    def __init__(self, example: CallPlan, result: Any, solve: Solve, tolerance: float) -> None:
        self._solve = solve
        self._tolerance = max(tolerance, MIN_TOLERANCE)
        parts = dict(list(parts_of(example.values).items())[:MAX_PROBED])
        holds = partial(self._holds, example, result)
        smooth = [path for path, part in parts.items() if is_numbers(part) and all(map(holds, _nudges([path])))]
        vectors = {path: part for path, part in parts.items() if isinstance(part, np.ndarray) and part.ndim}
        groups = [_reorderings(length) for length in sorted({*map(len, vectors.values())})]
        groups += [[partial(_relabelled, path)] for path, part in vectors.items() if _has_classes(part)]
        self._probes = _nudges(smooth) if smooth else []
        self._probes += [probe for group in groups if all(map(holds, group)) for probe in group]

    def has_tie(self, plan: CallPlan, result: Any) -> bool:
        return not all(self._holds(plan, result, probe) for probe in self._probes)

    def _holds(self, plan: CallPlan, result: Any, probe: Probe) -> bool:
        changes, expected = probe(parts_of(plan.values), result)
        return agree(self._solve(plan.with_values(with_parts(plan.values, changes))), expected, self._tolerance)


def _nudges(paths: Sequence[Path]) -> list[Probe]:
    """Return a tiny change and its opposite. Whichever way a tie was broken, one of them breaks it the other way."""
    return [partial(_nudged, paths, sign) for sign in (1, -1)]


def _nudged(paths: Sequence[Path], sign: int, parts: Parts, result: Any) -> tuple[Parts, Any]:
    rng = np.random.default_rng(0)
    noise = {path: sign * NUDGE * rng.uniform(-1, 1, np.shape(parts[path])) for path in paths if path in parts}
    return {path: parts[path] * (1 + noise[path]) + (parts[path] == 0) * noise[path] for path in noise}, result


def _reorderings(length: int) -> list[Probe]:
    """Return two orders of the rows, which show a tie that goes to the first. One alone may keep a result by chance."""
    rows = np.arange(length)
    return [partial(_reordered, order) for order in (rows[::-1], np.roll(rows, -1))]


def _reordered(order: Array, parts: Parts, result: Any) -> tuple[Parts, Any]:
    arrays = {path: part for path, part in parts.items() if isinstance(part, np.ndarray)}
    return {path: array[order] for path, array in arrays.items() if array.shape[:1] == order.shape}, result


def _has_classes(part: Any) -> bool:
    return part.ndim == 1 and (part.dtype.kind == "U" or (is_numbers(part) and has_labels(part)))


def _relabelled(path: Path, parts: Parts, result: Any) -> tuple[Parts, Any]:
    """Reverse the order of the classes, in the result too, which shows a tie that goes to the least."""
    classes = np.unique(parts[path]).tolist()
    opposite = dict(zip(classes, reversed(classes), strict=True))

    def relabel(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            return np.array([relabel(label) for label in part.ravel().tolist()]).reshape(part.shape)
        return opposite.get(part, part) if isinstance(part, int | float | str) else part

    in_result = {inner: relabel(part) for inner, part in parts_of(result).items() if np.asarray(part).dtype != object}
    return {path: relabel(parts[path])}, with_parts(result, in_result)
